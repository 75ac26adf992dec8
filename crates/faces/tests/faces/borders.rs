//! Where one face ends and the next starts, and what is no face.

use nalgebra::Rotation3;
use rand::RngExt;
use rand_distr::StandardNormal;
use sfd_cloud::{Point, seeded};
use sfd_faces::{Errors, Overlap, Surface, Vector};

use crate::shapes::*;

/// The top and the side of a drum of radius 40, with a `blend` that takes `width` from each.
fn edge(blend: Option<Profile>, width: f64) -> Vec<Profile> {
    let faces = [vec![[25.0, 15.0], [40.0 - width, 15.0]], vec![[40.0, 0.0], [40.0, 15.0 - width]]];
    faces.into_iter().chain(blend).collect()
}

#[test]
fn noisy_points_go_to_their_own_side_of_a_crease() {
    let (points, truth) = turned(&edge(None, 0.0), 0.3, 0);
    let found = segmented(&points);
    assert_eq!(found.faces.len(), 2);
    let top = kinds(&found).iter().position(|&kind| kind == "plane").unwrap() as i32;
    let wrong =
        |is_top: &dyn Fn(usize) -> bool| (0..points.len()).filter(|&row| is_top(row) != (truth[row] == 0)).count();
    let offsets = |row: usize| (points[row][2] - 15.0, points[row][0].hypot(points[row][1]) - 40.0);
    // No rule does better than the bisector of the true faces.
    let by_bisector = wrong(&|row| offsets(row).0 > offsets(row).1);
    let by_nearest = wrong(&|row| offsets(row).0.abs() < offsets(row).1.abs());
    let ours = wrong(&|row| found.labels[row] == top);
    assert!(3 * ours < 2 * by_bisector + by_nearest, "{ours}, between {by_bisector} and {by_nearest}");
}

#[test]
fn noise_as_large_as_the_spacing_leaves_the_faces() {
    let drum = [vec![[0.0, 50.0], [40.0, 50.0]], vec![[40.0, 50.0], [40.0, 0.0]], vec![[40.0, 0.0], [0.0, 0.0]]];
    for noise in [0.5, 0.7, 0.9, 1.1, 1.4] {
        let found = segmented(&turned(&drum, noise, 0).0);
        assert_eq!(kinds(&found), ["cylinder", "plane", "plane"], "{noise}");
        assert!(found.labels.iter().filter(|&&label| label < 0).count() < found.count / 50, "{noise}");
    }
}

#[test]
fn a_chamfer_or_a_fillet_a_spacing_wide_is_found_under_noise() {
    let chamfer = vec![[39.0, 15.0], [40.0, 14.0]];
    for (blend, width, kind) in [(chamfer, 1.0, "cone"), (quarter([38.5, 13.5], 1.5, 0.0), 1.5, "torus")] {
        let (points, truth) = turned(&edge(Some(blend), width), 0.2, 0);
        let found = segmented(&points);
        assert_eq!(kinds(&found)[2..], [kind]);
        let overlap = Overlap::of((&found.labels, &kinds(&found)), (&truth, &["plane", "cylinder", kind]), 50);
        assert!(overlap.iou.unwrap() > 0.85, "{kind}: {overlap:?}");
    }
}

#[test]
fn a_fillet_of_half_a_spacing_is_measured_without_noise() {
    let found = segmented(&turned(&edge(Some(quarter([39.5, 14.5], 0.5, 0.0)), 0.5), 0.0, 0).0);
    let [fillet] = &found.fillets[..] else { panic!("{:?}", found.faces) };
    assert!((fillet.radius - 0.5).abs() < 0.02, "{fillet:?}");
}

#[test]
fn a_sensor_that_smooths_its_noise_is_known_by_that() {
    let mut random = seeded(0, "blur");
    let noise: Vec<f64> = (0..20_000).map(|_| 0.1 * random.sample::<f64, _>(StandardNormal)).collect();
    for shared in [0.0, 0.4] {
        let point = |number: usize| {
            let (x, y) = (number % 100, number / 100);
            [x as f64, y as f64, noise[number] + shared * noise[10_000 + x / 4 + 100 * (y / 4)]]
        };
        assert_eq!(
            segmented(&(0..10_000).map(point).collect::<Vec<_>>()).faces[0].errors == Errors::Shared,
            shared > 0.0
        );
    }
}

#[test]
fn the_terraces_of_rounded_coordinates_are_one_plane() {
    let (mut random, turn) = (seeded(0, "terraces"), Rotation3::new(Vector::new(0.4, -1.1, 0.7)));
    let point = |_| -> Point {
        let [x, y] = random.random::<[f64; 2]>().map(|share| 80.0 * share);
        (turn * Vector::new(x, y, 0.1 * x + 0.03 * y).map(|value| (value / 0.6).round() * 0.6)).into()
    };
    let found = segmented(&(0..6400).map(point).collect::<Vec<_>>());
    let [Some(Surface::Plane { normal, .. })] = found.faces.iter().map(|face| face.surface).collect::<Vec<_>>()[..]
    else {
        panic!("{:?}", kinds(&found))
    };
    assert!(normal.dot(&(turn * Vector::new(-0.1, -0.03, 1.0).normalize())).abs() > 0.99999);
}

#[test]
fn a_clean_regular_grid_is_not_taken_for_rounded() {
    let floor = (0..40).flat_map(|x| (0..40).map(move |y| [f64::from(x), f64::from(y), 0.0]));
    let points: Vec<Point> = floor.flat_map(|[x, y, z]| [[x, y, z], [z, y, x]]).collect();
    let found = segmented(&points);
    assert!(found.errors([0, 1]) == Errors::None && kinds(&found) == ["plane"; 2]);
}

#[test]
fn uneven_ground_takes_in_under_a_tenth_of_the_leaves_above_it() {
    let mut random = seeded(0, "ground");
    let height = |x: f64, y: f64| 1.2 * (0.21 * x).sin() * (0.17 * y + 0.05 * x).cos();
    let mut point = |number: usize| {
        let ([x, y, z], noise): ([f64; 3], f64) = (random.random(), random.sample(StandardNormal));
        let [x, y, up] =
            if number < 20_000 { [140.0 * x, 140.0 * y, 0.05 * noise] } else { [140.0 * x, 140.0 * y, 0.8 + z] };
        [x, y, height(x, y) + up]
    };
    let found = segmented(&(0..20_400).map(&mut point).collect::<Vec<_>>());
    let on_faces = |labels: &[i32]| labels.iter().filter(|&&label| label >= 0).count();
    let (ground, leaves) = (on_faces(&found.labels[..20_000]), on_faces(&found.labels[20_000..]));
    assert!(ground > 19_800 && leaves < 40, "{ground} {leaves}");
}
