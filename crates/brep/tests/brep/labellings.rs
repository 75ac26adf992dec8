use rand::RngExt;
use sfd_brep::Vector;
use sfd_faces::Surface;

use crate::shapes::{block, noisy, segmented, solid_of, turned};

/// Balls of the surface get another face's label, a wrong surface of their own, or none.
#[test]
fn any_labelling_gives_a_valid_model() {
    let cup = turned(&[[0.0, 0.0], [14.0, 0.0], [17.0, 3.0], [17.0, 18.0], [9.0, 18.0], [9.0, 7.0], [0.0, 7.0]]);
    for (seed, shape) in (0..24).zip([cup, block([34.0, 26.0, 18.0])].iter().cycle()) {
        let (mut random, points) =
            (sfd_cloud::seeded(seed, "labelling"), noisy(shape, [0.0, 0.0, 0.1][seed as usize % 3]));
        let mut found = segmented(&points);
        let volume = solid_of(&points, &found).unwrap().volume();
        for _ in 0..=seed {
            let (middle, radius) =
                (found.nodes[random.random_range(0..found.nodes.len())], random.random_range(1.0..9.0));
            let normal = (middle.normal + Vector::from(random.random::<[f64; 3]>()) * 0.1).normalize();
            let surface = match random.random_range(0..3) {
                0 => Some(Surface::Plane { point: middle.at, normal }),
                1 => Some(Surface::Sphere { centre: middle.at - normal * 40.0, radius: 40.0 }),
                _ => None,
            };
            found.faces.push(sfd_faces::Face { surface, ..found.faces[0].clone() });
            let face = if random.random() { found.faces.len() - 1 } else { random.random_range(0..found.faces.len()) };
            // A face only claims points that lie near its surface.
            let is_near = |at: Vector| found.faces[face].surface.is_none_or(|surface| surface.distance(at).abs() < 1.0);
            found
                .nodes
                .iter_mut()
                .filter(|node| (node.at - middle.at).norm() < radius && is_near(node.at))
                .for_each(|node| node.face = face);
        }
        let solid = solid_of(&points, &found).unwrap();
        assert!((solid.volume() / volume - 1.0).abs() < 0.06, "seed {seed}: {} for {volume}", solid.volume());
    }
}

#[test]
fn points_on_no_face_at_all_give_one_too() {
    let points = block([30.0, 24.0, 18.0]);
    let solid =
        solid_of(&points, &sfd_faces::Segmentation { labels: vec![-1; points.len()], ..Default::default() }).unwrap();
    assert!((solid.volume() / (30.0 * 24.0 * 18.0) - 1.0).abs() < 0.06, "{}", solid.volume());
}
