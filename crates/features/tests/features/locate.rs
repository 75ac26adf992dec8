use std::f64::consts::TAU;

use sfd_cloud::Point;
use sfd_cloud::vector::scale;
use sfd_features::{LocateSettings, locate};

use crate::shapes::{BRACKET, CROSS, Motion, error, motion, moved, noisy, sheet, solid, sphere};

const DENSITY: f64 = 1500.0;

/// A table with another part and a ball on it.
fn clutter() -> Vec<Point> {
    let ball: Vec<Point> = sphere(1700, 0).into_iter().map(|point| scale(point, 0.3)).collect();
    let cross = moved(&solid(&CROSS, DENSITY, 0).0, &motion(7, [0.0, 1.2, 0.3]));
    [sheet(9000, 0, |u, v| [3.0 * u - 1.5, 2.0 * v - 1.0, -0.7]), cross, moved(&ball, &motion(0, [0.0, -1.0, 0.0]))]
        .concat()
}

/// The clutter, and what is `kept` of the part in each pose.
fn scene(part: &[Point], kept: impl Fn(&Point) -> bool, poses: &[Motion]) -> Vec<Point> {
    let part: Vec<Point> = part.iter().copied().filter(kept).collect();
    noisy(&poses.iter().flat_map(|pose| moved(&part, pose)).chain(clutter()).collect::<Vec<_>>(), 0.002, 0)
}

#[test]
fn each_partly_hidden_instance_is_found_once() {
    let poses = [motion(1, [-1.3, 0.0, 0.4]), motion(2, [1.3, 0.0, 0.4]), motion(3, [0.0, 0.0, 1.8])];
    let scene = scene(&solid(&BRACKET, DENSITY, 1).0, |point| point[1] < 0.42, &poses);
    let found = locate(&solid(&BRACKET, DENSITY, 0).0, &scene, &LocateSettings::default()).unwrap();
    assert_eq!(found.len(), 3);
    assert!(
        found.is_sorted_by(|a, b| a.score >= b.score) && found.iter().all(|pose| (0.55..0.8).contains(&pose.overlap))
    );
    for truth in &poses {
        let mut errors = found.iter().map(|pose| error(&pose.transform, truth, [0.5, 0.3, 0.2]));
        assert!(errors.any(|(angle, shift)| angle < 1.0 && shift < 0.01));
    }
}

#[test]
fn a_part_that_is_not_there_is_not_found() {
    assert_eq!(locate(&solid(&BRACKET, DENSITY, 0).0, &clutter(), &LocateSettings::default()).unwrap(), []);
}

#[test]
fn a_flat_sheet_is_found_by_its_outline_and_not_in_the_table() {
    let is_cut_out = |&[x, y, _]: &Point| (x > 0.6 && y > 0.3) || (x - 0.25).hypot(y - 0.4) < 0.13;
    let plate = |seed| sheet(1800, seed, |u, v| [u, 0.7 * v, 0.0]).into_iter().filter(|point| !is_cut_out(point));
    let truth = motion(4, [0.9, 0.0, 0.4]);
    let scene = scene(&plate(1).collect::<Vec<_>>(), |point| point[0] + point[1] > 0.3, &[truth]);
    let found = locate(&plate(0).collect::<Vec<_>>(), &scene, &LocateSettings::default()).unwrap();
    let (angle, shift) = error(&found[0].transform, &truth, [0.5, 0.3, 0.0]);
    assert!(angle < 5.0 && shift < 0.024, "{angle} {shift}");
}

#[test]
fn the_equal_poses_of_one_ring_do_not_hide_the_other_rings() {
    let ring = |seed| {
        sheet(1500, seed, |u, v| {
            let radius = 0.25 + 0.08 * (TAU * v).cos();
            [radius * (TAU * u).cos(), radius * (TAU * u).sin(), 0.08 * (TAU * v).sin()]
        })
    };
    let poses: Vec<Motion> = (0..4).map(|at| motion(at, [0.75 * at as f64 - 1.0, 0.0, 0.0])).collect();
    let found = locate(&ring(0), &scene(&ring(1), |_| true, &poses), &LocateSettings::default()).unwrap();
    assert_eq!(found.len(), 4);
    assert!(poses.iter().all(|truth| found.iter().any(|pose| error(&pose.transform, truth, [0.0; 3]).1 < 0.01)));
}
