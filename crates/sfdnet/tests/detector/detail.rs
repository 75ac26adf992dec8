//! Fine detail and thin walls are no noise, and worn edges are creases.

use std::f64::consts::TAU;

use sfd_cloud::KdTree;
use sfdnet::{Detector, Point};

use crate::shapes::*;

#[test]
fn every_repeat_of_a_relief_has_its_creases() {
    // Ten by three tiles of square grooves, whose faces are 2.3 to 2.5 spacings wide.
    let ring = |x: f64, y: f64| (x % 24.0 - 12.0).abs().max((y % 24.0 - 12.0).abs());
    let lifted = |x: f64, y: f64| [x, y, 1.5 * ((ring(x, y) % 6.0 - 3.0).abs() - 1.0).clamp(0.0, 1.0)];
    let points = noisy(&Vec::from_iter(uniform(28_000).map(|[x, y, _]| lifted(240.0 * x, 72.0 * y))), 0.03);
    let sharp = detect(&points).sharp;
    let found = KdTree::new(&Vec::from_iter((0..points.len()).filter(|&row| sharp[row]).map(|row| points[row])));
    for (left, bottom) in (0..30).map(|tile| (24.0 * f64::from(tile % 10), 24.0 * f64::from(tile / 10))) {
        let on_ring = |half: f64| {
            let along = (-10..10).map(move |step| half * f64::from(step) / 10.0);
            along.flat_map(move |at| [(at, half), (-at, -half), (half, -at), (-half, at)])
        };
        let marks = [1.0, 2.0, 4.0, 5.0, 7.0, 8.0, 10.0, 11.0].into_iter().flat_map(on_ring);
        let hits = marks.filter(|(x, y)| found.nearest(lifted(left + 12.0 + x, bottom + 12.0 + y), 1)[0].1 < 1.0);
        let hits = hits.count() as f64 / 640.0;
        assert!(hits > 0.85, "{hits} at {left}, {bottom}");
    }
}

/// The vertices of a tube's two walls, which are 0.8 spacings apart.
fn thin_tube() -> Vec<Point> {
    let wall = |(radius, rings, around): (f64, u32, u32)| {
        (0..rings * around).map(move |index| {
            let (sin, cos) = (TAU * f64::from(index % around) / f64::from(around)).sin_cos();
            [radius * cos, radius * sin, 60.0 * f64::from(index / around) / f64::from(rings - 1)]
        })
    };
    [(20.0, 68, 126), (20.8, 61, 119)].into_iter().flat_map(wall).collect()
}

#[test]
fn a_thin_wall_is_no_noise() {
    let points = thin_tube();
    let found = Detector::load("abc").unwrap().detect(&points).unwrap();
    let false_alarms = share(&found.sharp, &points, |point| (3.0..57.0).contains(&point[2]));
    assert!(found.noise.unwrap() < 0.1 && false_alarms == 0.0, "{:?}, {false_alarms}", found.noise);
}

#[test]
fn a_thin_wall_or_a_noisy_patch_changes_no_label_elsewhere() {
    let part: Vec<Point> = noisy(&cube(6000), 0.004).iter().map(|point| point.map(|x| 30.0 * x + 150.0)).collect();
    let patch: Vec<Point> = noisy(&square(15_000), 0.005).iter().map(|point| point.map(|x| 120.0 * x - 60.0)).collect();
    for model in ["scan", "abc"] {
        let detector = Detector::load(model).unwrap();
        let alone = detector.detect(&part).unwrap();
        for other in [&thin_tube(), &patch] {
            let beside = detector.detect(&[&part[..], other].concat()).unwrap();
            let changed = alone.sharp.iter().zip(&beside.sharp).filter(|(a, b)| a != b).count();
            assert!(changed == 0 && beside.threshold == alone.threshold, "{model}: {changed}");
        }
    }
}

#[test]
fn a_worn_edge_with_crowded_vertices_is_a_crease() {
    // A right angle, unrolled. It is rounded by 1.4 of the faces' spacings, and the rows close up over the rounding.
    let rows = std::iter::successors(Some(0.2), |&along: &f64| Some(along + (0.4 * along).clamp(0.4, 1.0)));
    let rows = rows.take_while(|&along| along < 40.0).flat_map(|along| [along, -along]);
    let flat = rows
        .zip(0..)
        .flat_map(|(along, row)| (0..80).map(move |y| [along, f64::from(y) + 0.37 * f64::from(row % 3), 0.0]));
    let bent = |[along, y, _]: Point| {
        let turn = (along.abs() / 1.4).min(TAU / 8.0);
        let (straight, (sin, cos)) = (along.abs() - 1.4 * turn, turn.sin_cos());
        [along.signum() * (1.4 * sin + straight * cos), y, 1.4 * (1.0 - cos) + straight * sin]
    };
    let points = noisy(&Vec::from_iter(noisy(&Vec::from_iter(flat), 0.1).into_iter().map(bent)), 0.005);
    let sharp = detect(&points).sharp;
    let [edge, faces] =
        [0.0..0.4, 2.5..99.0].map(|span| share(&sharp, &points, |point| span.contains(&point[0].abs())));
    assert!(edge > 0.9 && faces == 0.0, "{edge}, {faces}");
}
