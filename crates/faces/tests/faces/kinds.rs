//! Each kind of face, and what is measured on it.

use std::f64::consts::TAU;

use rand::RngExt;
use sfd_cloud::{Point, seeded};
use sfd_faces::{Overlap, Surface, Vector};

use crate::shapes::*;

#[test]
fn a_bush_has_its_faces_its_bore_and_its_fillet() {
    let true_kinds = ["plane", "cone", "cylinder", "torus", "plane", "cylinder", "plane"];
    for (through, noise, least_iou) in [(true, 0.0, 0.99), (false, 0.0, 0.99), (true, 0.2, 0.9), (false, 0.2, 0.9)] {
        let (points, truth) = turned(&bush(through), noise, 0);
        let found = segmented(&points);
        let overlap = Overlap::of((&found.labels, &kinds(&found)), (&truth, &true_kinds), 50);
        assert!(overlap.iou.unwrap() > least_iou && overlap.right_kind > least_iou, "{overlap:?} {:?}", kinds(&found));

        let ([hole], [fillet]) = (&found.holes[..], &found.fillets[..]) else {
            panic!("{:?}", (found.holes, found.fillets))
        };
        let depth = if through { 30.0 } else { 20.0 };
        assert!(
            (hole.diameter - 18.0).abs() < 1e-3 + 0.2 * noise && (hole.depth - depth).abs() < 1e-3 + 0.5 * noise,
            "{hole:?}"
        );
        assert!(
            hole.through == Some(through) && hole.axis.z.abs() > 0.9999 && (through || hole.axis.z > 0.0),
            "{hole:?}"
        );
        assert!((fillet.radius - 6.0).abs() < 1e-2 + 1.5 * noise && fillet.convex == Some(true), "{fillet:?}");
    }
}

#[test]
fn a_dome_is_a_sphere_on_a_plane_that_faces_out() {
    let found = segmented(&turned(&[quarter([0.0; 2], 25.0, 0.0), vec![[0.0; 2], [25.0, 0.0]]], 0.1, 0).0);
    let surfaces: Vec<_> = found.faces.iter().map(|face| face.surface).collect();
    let [Some(Surface::Sphere { centre, radius }), Some(Surface::Plane { normal, .. })] = surfaces[..] else {
        panic!("{surfaces:?}")
    };
    assert!(centre.norm() < 0.03 && (radius - 25.0).abs() < 0.02 && normal.z < -0.9999, "{surfaces:?}");
    assert!(found.faces.iter().all(|face| (face.residual - 0.1).abs() < 0.01));
}

#[test]
fn an_open_tube_is_neither_a_bore_nor_a_shaft() {
    let points = turned(&[vec![[10.0, 0.0], [10.0, 40.0]]], 0.1, 0).0;
    let rims: Vec<bool> = points.iter().map(|point| !(1.0..39.0).contains(&point[2])).collect();
    let labelled =
        sfd_faces::Labelled { points: &points, sharp: &vec![false; points.len()], boundary: &rims, spacing: None };
    let inward: Vec<Point> = points.iter().map(|&[x, y, _]| [-x, -y, 0.0]).collect();
    let sides =
        [(None, None), (Some(&inward[..]), None), (None, Some([0.0, 0.0, 20.0])), (None, Some([30.0, 0.0, 20.0]))];
    let found = sides.map(|(normals, viewpoint)| {
        sfd_faces::segment(&labelled, &sfd_faces::Outside { normals, viewpoint }, &Default::default())
    });
    let expected = [(None, 0), (Some(false), 1), (Some(false), 1), (Some(true), 0)];
    assert_eq!(found.map(|found| (found.faces[0].convex, found.holes.len())), expected);
}

#[test]
fn shallow_facets_are_one_cylinder_and_steep_ones_are_planes() {
    for (sides, expected) in [(24, vec!["cylinder"]), (8, vec!["plane"; 8])] {
        let mut random = seeded(0, "prism");
        let corner = |side: usize| (TAU * side as f64 / sides as f64).sin_cos();
        let point = |number: usize| {
            let ([along, up], from, to): ([f64; 2], _, _) = (random.random(), corner(number), corner(number + 1));
            [30.0 * (from.0 + along * (to.0 - from.0)), 30.0 * (from.1 + along * (to.1 - from.1)), 40.0 * up]
        };
        let found = segmented(&(0..8000).map(point).collect::<Vec<_>>());
        assert_eq!(kinds(&found), expected);
        assert!(found.labels.iter().all(|&label| label >= 0), "{sides}");
    }
}

#[test]
fn the_facets_of_a_densely_sampled_slot_are_two_cylinders_between_two_planes() {
    for (radius, facets) in [(30.0, 20), (35.0, 24), (45.0, 22), (60.0, 30)] {
        let corner = |number: usize| {
            let (end, step) = (number / (facets + 1) % 2, number % (facets + 1));
            let (sin, cos) = (TAU / 2.0 * (end as f64 + step as f64 / facets as f64)).sin_cos();
            Vector::new(radius * cos, radius * sin + [30.0, -30.0][end], 0.0)
        };
        let (mut random, mut points) = (seeded(0, "slot"), Vec::new());
        for [from, to] in (0..2 * facets + 2).map(|side| [corner(side), corner(side + 1)]) {
            let place = |_| Point::from(from.lerp(&to, random.random()) + Vector::z() * random.random_range(0.0..50.0));
            points.extend((0..(50.0 * (to - from).norm()) as usize).map(place));
        }
        assert_eq!(kinds(&segmented(&points)), ["cylinder", "cylinder", "plane", "plane"], "{radius}");
    }
}

#[test]
fn hills_are_one_free_form_face_and_a_bush_of_leaves_is_none() {
    let mut random = seeded(0, "hills");
    let volume: Vec<Point> = (0..8000).map(|_| random.random()).collect();
    let hills: Vec<Point> =
        volume.iter().map(|&[x, y, _]| [x, y, 0.06 * (9.0 * x).sin() * (7.0 * y + 2.0 * x).cos()]).collect();
    let found = segmented(&hills);
    assert!(kinds(&found)[0] == "freeform" && found.faces[0].count > 7600, "{:?}", found.faces);
    assert!(segmented(&volume).labels.iter().all(|&label| label == -1));
}

#[test]
fn overlap_matches_one_to_one_and_leaves_out_small_faces() {
    let truth = [vec![0; 100], vec![1; 60], vec![2; 40]].concat();
    let found = [vec![0; 160], vec![-1; 40]].concat();
    let truth = (&truth[..], &["plane", "cone", "plane"][..]);
    let overlap = Overlap::of((&found, &["plane"]), truth, 50);
    assert_eq!(overlap, Overlap { iou: Some(100.0 / 160.0 / 2.0), right_kind: 0.5, spurious: 0 });
    // A piece of the first face is spurious, and the small face is not.
    let found = [vec![0; 90], vec![1; 10], vec![2; 60], vec![3; 40]].concat();
    let overlap = Overlap::of((&found, &["plane"; 4]), truth, 50);
    assert_eq!(overlap, Overlap { iou: Some(0.95), right_kind: 0.7, spurious: 1 });
}

#[test]
fn all_of_wide_rolling_ground_is_on_a_face() {
    // The last is so dense that it strays from any one surface by several spacings.
    for (seed, side, count) in [(1, 480.0, 60_000), (5, 480.0, 60_000), (11, 480.0, 60_000), (8, 420.0, 1_000_000)] {
        let mut random = seeded(seed, "ground");
        let corner = if count > 60_000 { [(); 2].map(|_| random.random_range(0.0..3000.0)) } else { [230.0, 1530.0] };
        let mut point = || {
            let [x, y]: [f64; 2] = corner.map(|from| random.random_range(from..from + side));
            [x, y, 3.0 * (x / 170.0).sin() * (y / 230.0).cos() + random.random_range(-0.035..0.035)]
        };
        let found = segmented(&Vec::from_iter((0..count).map(|_| point())));
        let free = found.labels.iter().filter(|&&label| label == -1).count();
        assert!(free < count / 1000, "{free} with seed {seed}");
    }
}
