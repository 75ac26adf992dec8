//! What must not matter, and what must hold whatever comes in.

use nalgebra::Rotation3;
use rand::RngExt;
use sfd_cloud::{Point, seeded};
use sfd_faces::Vector;

use crate::shapes::*;

#[test]
fn row_order_repeats_bad_rows_and_threads_change_nothing() {
    let points = turned(&bush(false), 0.2, 1).0;
    let messy: Vec<Point> = points.iter().chain(&points).copied().chain([[f64::NAN; 3]]).rev().collect();
    let on = |threads, points| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| segmented(points))
    };
    let (plain, messy) = (on(1, &points), on(3, &messy));
    assert_eq!((&plain.faces, &plain.holes, messy.labels[0]), (&messy.faces, &messy.holes, -1));
    assert!(plain.labels.iter().eq(messy.labels.iter().rev().take(points.len())));
}

#[test]
fn pose_and_units_change_next_to_nothing() {
    let (points, turn) = (turned(&bush(false), 0.2, 2).0, Rotation3::new(Vector::new(0.4, -1.1, 0.7)));
    let plain = segmented(&points);
    for (unit, origin) in [(1e-6, Vector::zeros()), (0.01, Vector::new(5e5, 5e6, 100.0)), (1e6, Vector::zeros())] {
        let moved = segmented(
            &points.iter().map(|&point| (turn * Vector::from(point) * unit + origin).into()).collect::<Vec<_>>(),
        );
        let changed = plain.labels.iter().zip(&moved.labels).filter(|(a, b)| a != b).count();
        assert!(kinds(&moved) == kinds(&plain) && 500 * changed < points.len(), "{unit}: {changed}");
        assert!((moved.holes[0].diameter / unit - plain.holes[0].diameter).abs() < 2e-3, "{unit}");
    }
}

#[test]
fn any_points_give_sound_faces() {
    let mut faces = 0;
    for seed in 0..80 {
        let mut random = seeded(seed, "nonsense");
        let sides = [(); 3].map(|()| [0.0, 1e-3, 8.0, 40.0, 40.0][random.random_range(0..5)]);
        let mut number = |size: f64| match random.random_range(0..1000) {
            0 => [f64::NAN, f64::INFINITY, 1e300, -1e30][random.random_range(0..4)],
            _ if seed % 3 == 0 => (size * random.random::<f64>()).round(),
            _ => size * random.random::<f64>(),
        };
        let points: Vec<Point> = (0..[0, 1, 21, 22, 400][seed as usize % 5]).map(|_| sides.map(&mut number)).collect();
        let found = segmented(&points);
        assert_eq!(found.labels.len(), points.len());
        for (face, number) in found.faces.iter().zip(0..) {
            let count = found.labels.iter().filter(|&&label| label == number).count();
            assert!(face.residual.is_finite() && (1..=count).contains(&face.count), "{seed}: {face:?}");
        }
        faces += found.faces.len();
    }
    assert!(faces > 5, "{faces}");
}
