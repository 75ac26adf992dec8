//! What real sensors add to a shape must not be taken for creases, nor hide them.

use std::f64::consts::TAU;

use sfd_cloud::Mesh;
use sfd_cloud::vector::distance;
use sfdnet::{Curve, Detector, Point};

use crate::shapes::*;

/// The creases, and then the rims.
fn traced(points: &[Point]) -> (Vec<Curve>, Vec<Curve>) {
    Detector::load("scan").unwrap().curves(points).unwrap().curves.into_iter().partition(|curve| !curve.boundary)
}

fn sharp_share(points: &[Point]) -> f64 {
    share(&detect(points).sharp, points, |_| true)
}

/// The points of a depth image of 400 by 300 pixels.
fn unprojected(depth: impl Fn(usize, f64, f64) -> f64) -> Vec<Point> {
    let point = |pixel: usize| {
        let (u, v) = (((pixel % 400) as f64 - 200.0) / 600.0, ((pixel / 400) as f64 - 150.0) / 600.0);
        [u, v, 1.0].map(|value| value * depth(pixel, u, v))
    };
    (0..400 * 300).map(point).collect()
}

/// Such an image under a Gaussian blur.
fn blurred(image: Vec<f64>, sigma: f64) -> Vec<f64> {
    let reach = (4.0 * sigma) as isize;
    let weights: Vec<f64> = (-reach..=reach).map(|step| (-0.5 * (step as f64 / sigma).powi(2)).exp()).collect();
    [[1, 0], [0, 1]].iter().fold(image, |image, [across, down]| {
        let mean = |pixel: isize| {
            let at = |step: isize| {
                (pixel % 400 + step * across).clamp(0, 399) + 400 * (pixel / 400 + step * down).clamp(0, 299)
            };
            (-reach..=reach).zip(&weights).map(|(step, weight)| weight * image[at(step) as usize]).sum::<f64>()
        };
        (0..400 * 300).map(|pixel| mean(pixel) / weights.iter().sum::<f64>()).collect()
    })
}

fn white(sigma: f64) -> Vec<f64> {
    noisy(&vec![[0.0; 3]; 400 * 300], sigma).into_iter().map(|noise| noise[0]).collect()
}

#[test]
fn a_filled_volume_has_no_creases() {
    let bush: Vec<Point> = uniform(20_000).collect();
    let (share, curves) = (sharp_share(&bush), traced(&bush));
    assert!(share < 0.005 && curves == Default::default(), "{share}, {} and {}", curves.0.len(), curves.1.len());
}

#[test]
fn far_points_are_not_sharp() {
    let block = cube(20_000).into_iter().map(|[x, y, z]| [x, 0.7 * y, 0.5 * z]);
    let points: Vec<Point> = uniform(40).map(|point| point.map(|value| 18.0 * value - 9.0)).chain(block).collect();
    let found = detect(&points);
    assert!(!found.sharp[..40].contains(&true) && found.sharp.contains(&true));
}

#[test]
fn a_valley_along_noisy_scan_lines_is_one_line() {
    let point = |(index, noise): (usize, Point)| {
        let (x, y) = ((index % 1500) as f64 * 0.001, (index / 1500) as f64 * 0.05);
        [x, y, (y - 0.75).abs() + noise[0]]
    };
    let points: Vec<Point> = noisy(&vec![[0.0; 3]; 45_000], 0.01).into_iter().enumerate().map(point).collect();
    let (creases, _) = traced(&points);
    assert!(creases.len() == 1 && creases[0].kind() == "line" && creases[0].length() > 1.2, "{creases:?}");
    assert!(creases[0].points.iter().all(|&end| distance(end, [end[0], 0.75, 0.0]) < 0.03));
}

#[test]
fn a_crease_turns_by_over_18_degrees() {
    let fold = |degrees: f64| {
        let slope = (degrees / 2.0).to_radians().tan();
        Vec::from_iter(square(20_000).into_iter().map(|[x, y, _]| [x, y, slope * (x - 0.5).abs()]))
    };
    for degrees in [4.0, 8.0, 12.0] {
        assert_eq!(sharp_share(&fold(degrees)), 0.0, "{degrees}°");
    }
    // Three degrees from the limit, a few points may pass, and make no line.
    assert!(sharp_share(&fold(15.0)) < 0.003 && traced(&fold(15.0)).0.is_empty());
    for degrees in [21.0, 25.0, 40.0] {
        assert_eq!(traced(&fold(degrees)).0.len(), 1, "{degrees}°");
    }
}

#[test]
fn a_cylinder_of_facets_has_two_circles() {
    let rim =
        |z: f64| (0..32).map(move |corner| (TAU * f64::from(corner) / 32.0).sin_cos()).map(move |(y, x)| [x, y, z]);
    let facet = |own: u32| {
        let next = (own + 1) % 32;
        [[own, next, 32 + own], [next, 32 + next, 32 + own], [64, next, own], [65, 32 + own, 32 + next]]
    };
    let vertices = rim(0.0).chain(rim(2.0)).chain([[0.0; 3], [0.0, 0.0, 2.0]]).collect();
    let mesh = Mesh { vertices, triangles: (0..32).flat_map(facet).collect() };
    let (creases, rims) = traced(&mesh.sample(100_000, &mut sfd_cloud::seeded(0, "facets")));
    assert_eq!((creases.iter().map(Curve::kind).collect::<Vec<_>>(), rims.len()), (vec!["circle"; 2], 0));
}

#[test]
fn rounded_coordinates_make_no_steps() {
    let slope =
        square(20_000).into_iter().map(|[x, y, _]| [x, y, 0.05 * x].map(|value| (100.0 * value).round() / 100.0));
    let share = sharp_share(&slope.collect::<Vec<_>>());
    assert!(share < 0.005, "{share}");
}

#[test]
fn terrain_in_whole_metres_has_its_four_sides() {
    let height = |x: f64, y: f64| (8.0 * (x / 57.0).sin() * (y / 73.0).cos() + x / 40.0).round();
    let cells = (0..316 * 316).map(|cell| (f64::from(cell % 316), f64::from(cell / 316)));
    let (creases, rims) = traced(&Vec::from_iter(cells.map(|(x, y)| [x, y, height(x, y)])));
    let from_side =
        |[x, y, _]: &Point| [x, y].map(|value| value.abs().min((value - 315.0).abs())).into_iter().fold(9.0, f64::min);
    let length: f64 = rims.iter().map(Curve::length).sum();
    assert!(creases.is_empty() && rims.iter().flat_map(|rim| &rim.points).all(|point| from_side(point) < 2.5));
    // A side may come in two pieces.
    assert!((4..=8).contains(&rims.len()) && (1250.0..1300.0).contains(&length), "{} of {length}", rims.len());
}

/// In millimetres. The camera looks at the step from 30° off the plates' normal, so that it sees the riser.
fn lap_joint(draw: usize) -> Vec<Point> {
    let (sin, cos) = 30f64.to_radians().sin_cos();
    let joint = unprojected(|_, u, _| {
        let [lower, upper] = [0.0, 3.0].map(|height| (400.0 * cos - height) / (cos - u * sin));
        (400.0 * sin / (sin + u * cos).max(1e-9)).clamp(upper, lower)
    });
    let (depths, bumps) = (blurred(joint.iter().map(|point| point[2]).collect(), 1.5), blurred(white(1.0), 1.5));
    let size = (bumps.iter().map(|bump| bump * bump).sum::<f64>() / bumps.len() as f64).sqrt();
    unprojected(|pixel, _, _| depths[pixel] + 0.3 * bumps[(pixel + 37 * draw) % bumps.len()] / size)
}

#[test]
fn a_lap_joints_plates_are_two_faces_under_any_noise() {
    let detector = Detector::load("scan").unwrap();
    for draw in 0..10 {
        let found = detector.faces(&lap_joint(draw)).unwrap().segmentation;
        let sizes = [0, 1].map(|face| found.labels.iter().filter(|&&label| label == face).count());
        assert!(sizes.iter().all(|size| (55_000..61_000).contains(size)), "{sizes:?} in draw {draw}");
        // The riser may come in pieces, but the noise's bumps are no faces.
        assert!(found.faces.len() <= 5, "{} in draw {draw}", found.faces.len());
    }
}

#[test]
fn a_lap_joint_is_a_line_along_its_whole_length() {
    let (creases, _) = traced(&lap_joint(0));
    let is_on_seam = |curve: &&Curve| curve.points.iter().all(|&point| distance(point, [0.0, point[1], 400.0]) < 4.0);
    let concave = Vec::from_iter(creases.iter().filter(|curve| curve.convex == Some(false)));
    assert!(matches!(concave[..], [foot] if foot.kind() == "line" && foot.length() > 190.0 && is_on_seam(&foot)));
    let elsewhere: f64 = creases.iter().filter(|curve| !is_on_seam(curve)).map(Curve::length).sum();
    assert!(elsewhere < 20.0, "{creases:?}");
}

#[test]
fn a_wall_seen_by_a_stereo_camera_has_its_four_sides() {
    let waves = blurred(white(1.0), 5.0);
    let size = (waves.iter().map(|wave| wave * wave).sum::<f64>() / waves.len() as f64).sqrt();
    let wall =
        unprojected(|pixel, _, v| (1000.0 * (1.5 / (1.0 + 0.5 * v) + 0.004 * waves[pixel] / size)).round() / 1000.0);
    let (creases, rims) = traced(&wall);
    assert_eq!((creases.len(), rims.len()), (0, 4));
}

#[test]
fn mixed_pixels_make_no_creases() {
    let card = unprojected(|_, u, v| if u.abs() < 0.12 && v.abs() < 0.1 { 1.5 } else { 2.0 });
    let (depths, noise) = (blurred(card.iter().map(|point| point[2]).collect(), 1.2), white(0.001));
    let (creases, rims) = traced(&unprojected(|pixel, _, _| depths[pixel] + noise[pixel]));
    assert!(creases.is_empty() && rims.len() >= 4, "{} creases, {} rims", creases.len(), rims.len());
}

#[test]
fn a_depth_cameras_blurred_edge_is_a_crease() {
    let roof = unprojected(|_, u, _| 1.0 / (1.0 - u.abs()));
    let (depths, noise) = (blurred(roof.iter().map(|point| point[2]).collect(), 2.5), blurred(white(0.006), 2.0));
    let (creases, _) = traced(&unprojected(|pixel, _, _| (500.0 * (depths[pixel] + noise[pixel])).round() / 500.0));
    let length: f64 = creases.iter().map(Curve::length).sum();
    let is_on_ridge = |point: &Point| distance(*point, [0.0, point[1], 1.0]) < 0.005;
    assert!(length > 0.45 && creases.iter().flat_map(|curve| &curve.points).all(is_on_ridge), "{creases:?}");
}

#[test]
fn a_clean_fillet_over_two_spacings_wide_stays_smooth() {
    // A right angle, unrolled so that the spacing is 1. The fillet's radius is in spacings.
    for radius in [3.0, 5.0, 10.0] {
        let bent = |[along, y, _]: Point| {
            let along = 100.0 * (along - 0.5);
            let turn = (along.abs() / radius).min(TAU / 8.0);
            let (straight, (sin, cos)) = (along.abs() - radius * turn, turn.sin_cos());
            [along.signum() * (radius * sin + straight * cos), 100.0 * y, radius * (1.0 - cos) + straight * sin]
        };
        assert!(sharp_share(&square(10_000).into_iter().map(bent).collect::<Vec<_>>()) < 0.001, "{radius}");
    }
}
