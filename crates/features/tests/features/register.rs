use std::f64::consts::TAU;
use std::path::PathBuf;

use nalgebra::Vector3;
use sfd_cloud::Point;
use sfd_features::{Error, RegisterSettings, Registration, Result, register};

use crate::shapes::{BRACKET, Motion, error, motion, moved, noisy, sheet, solid, sphere};

fn align(source: &[Point], target: &[Point]) -> Result<Registration> {
    register(source, target, &RegisterSettings::default())
}

fn bracket(seed: u64, keep: impl Fn(&Point) -> bool) -> Vec<Point> {
    noisy(&solid(&BRACKET, 2500.0, seed).0.into_iter().filter(keep).collect::<Vec<_>>(), 0.002, seed)
}

#[test]
fn overlapping_crops_align_in_survey_coordinates() {
    let (source, target) = (bracket(0, |point| point[1] < 0.45), bracket(1, |point| point[1] + point[2] > 0.2));
    for (seed, keypoints) in [(0, false), (1, true)] {
        let truth = motion(seed, [5e5, 5e6, 100.0]);
        let found = register(&source, &moved(&target, &truth), &RegisterSettings { keypoints, ..Default::default() });
        let found = found.unwrap();
        let (angle, shift) = error(&found.transform, &truth, [0.5, 0.3, 0.2]);
        assert!(angle < 0.5 && shift < 0.003, "{angle} {shift}");
        assert!(
            (0.5..0.8).contains(&found.overlap) && (0.002..0.005).contains(&found.residual) && !found.round,
            "{found:?}"
        );
    }
}

#[test]
fn a_moved_copy_aligns_exactly() {
    let (cloud, truth) = (bracket(0, |_| true), motion(2, [1.0, 2.0, 3.0]));
    let found = align(&cloud, &moved(&cloud, &truth)).unwrap();
    assert!(
        error(&found.transform, &truth, [0.0; 3]).1 < 1e-6 && found.residual < 1e-6 && found.overlap > 0.95,
        "{found:?} {:?}",
        error(&found.transform, &truth, [0.0; 3])
    );
}

#[test]
fn unrelated_clouds_have_no_alignment() {
    let hills = sheet(4000, 0, |u, v| [u, v, 0.1 * (9.0 * u).sin() * (7.0 * v).cos()]);
    let other_hills = sheet(4000, 1, |u, v| [u, v, 0.15 * (5.0 * u + 8.0 * v * v).sin()]);
    let dust = |seed| noisy(&[[0.0; 3]; 3000], 0.3, seed);
    for (source, target) in [(bracket(0, |_| true), sphere(4000, 0)), (hills, other_hills), (dust(0), dust(1))] {
        let found = align(&source, &target);
        assert!(matches!(found, Err(Error::NoAlignment(_))), "{found:?}");
    }
}

#[test]
fn surfaces_that_slide_have_no_alignment() {
    let shapes: [fn(u64) -> Vec<Point>; 4] = [
        |seed| sheet(2500, seed, |u, v| [u, v, 0.0]),
        |seed| sheet(2500, seed, |u, v| [u, v, (v - 0.5).abs()]),
        |seed| sheet(2500, seed, |u, v| [0.2 * (TAU * u).cos(), 0.2 * (TAU * u).sin(), v]),
        |seed| sphere(2500, seed),
    ];
    for (shape, noise) in shapes.into_iter().flat_map(|shape| [(shape, 0.0), (shape, 0.006)]) {
        let found = align(&noisy(&shape(0), noise, 2), &moved(&noisy(&shape(1), noise, 3), &motion(0, [1.0; 3])));
        assert!(matches!(&found, Err(Error::NoAlignment(why)) if why.contains("slide")), "{found:?}");
    }
}

#[test]
fn a_turned_part_aligns_and_is_called_round() {
    let vase = |seed| {
        sheet(4000, seed, |u, v| {
            let radius = 0.3 + 0.1 * (8.0 * v * v).sin();
            [radius * (TAU * u).cos(), radius * (TAU * u).sin(), v]
        })
    };
    let truth = motion(0, [1.0; 3]);
    let found = align(&vase(0), &moved(&vase(1), &truth)).unwrap();
    assert!(found.round && [0.0, 1.0].iter().all(|&z| error(&found.transform, &truth, [0.0, 0.0, z]).1 < 0.005));
}

#[test]
#[ignore = "needs SFD_TEST_DATA"]
fn the_room_scans_align_from_any_pose_and_with_nothing_else() {
    let scans = PathBuf::from(std::env::var_os("SFD_TEST_DATA").unwrap()).join("scans");
    let read = |name: &str| sfd_io::read(&scans.join(name), &Default::default()).unwrap().cloud.points;
    let (source, target) = (read("room_scan2.pcd"), read("room_scan1.pcd"));
    let truth = Motion::new([1.97, 0.06, 0.03].into(), Vector3::new(-0.4, 1.4, 40.8).map(f64::to_radians));
    for seed in 0..3 {
        let start = motion(seed, [30.0, -20.0, 10.0]);
        let found = align(&moved(&source, &start), &target).unwrap();
        let (angle, shift) = error(&found.transform, &(truth * start.inverse()), start.translation.into());
        assert!(angle < 1.5 && shift < 0.1, "{angle} {shift}");
    }
    assert!(matches!(align(&read("fragment.pcd"), &target), Err(Error::NoAlignment(_))));
}

#[test]
fn clean_clouds_of_one_surface_have_no_residual() {
    let (part, truth) = (solid(&BRACKET, 20_000.0, 1).0, motion(4, [1.0, 2.0, 3.0]));
    let (whole, sparse) = (solid(&BRACKET, 4000.0, 0).0, solid(&BRACKET, 700.0, 2).0);
    let half = whole.iter().copied().filter(|point| point[1] < 0.4).collect();
    for source in [whole, sparse, half] {
        let found = align(&source, &moved(&part, &truth)).unwrap();
        // A fiftieth of the target's spacing.
        assert!(found.residual < 1.4e-4 && error(&found.transform, &truth, [0.5, 0.3, 0.2]).1 < 2e-5, "{found:?}");
    }
}

#[test]
fn detail_that_is_finer_than_the_voxels_is_no_volume() {
    let tooth = |at: f64| 2.0 * (at.rem_euclid(1.0) - 0.5).abs();
    let around = |turn: f64, radius: f64, z: f64| [radius * (TAU * turn).cos(), radius * (TAU * turn).sin(), z];
    let lid = |seed| sheet(3000, seed, |u, v| around(u, 15.0 * v.sqrt(), 20.0));
    let cap = |seed: u64| {
        let knurl = |u: f64, v: f64| 15.0 + 2.0 * tooth(60.0 * u + 13.0 * v).min(tooth(60.0 * u - 13.0 * v));
        let thread = |u: f64, v: f64| 13.5 - 2.0 * tooth(u + 6.0 * v);
        let outer = sheet(6500, seed + 10, |u, v| around(u, knurl(u, v), 20.0 * v));
        [outer, sheet(6500, seed + 20, |u, v| around(u, thread(u, v), 20.0 * v)), lid(seed)].concat()
    };
    let finned = |seed: u64| {
        let fins = sheet(13_000, seed + 10, |u, v| around(u, 9.0 + 6.0 * (12.0 * v).fract(), 1.6 * (12.0 * v).floor()));
        [fins, lid(seed)].concat()
    };
    let truth = motion(5, [1.0, 2.0, 3.0]);
    for (shape, noise) in [(&cap as &dyn Fn(u64) -> Vec<Point>, 0.0), (&cap, 0.25), (&finned, 0.05)] {
        let poses = match align(&noisy(&shape(0), noise, 0), &moved(&noisy(&shape(1), noise, 1), &truth)) {
            Err(Error::Ambiguous(poses)) => poses,
            found => vec![found.unwrap().transform],
        };
        // Any turn about the axis fits alike.
        let is_right = |pose| [0.0, 20.0].iter().all(|&z| error(pose, &truth, [0.0, 0.0, z]).1 < 0.5);
        assert!(poses.iter().any(is_right), "{noise}: {poses:?}");
    }
}
