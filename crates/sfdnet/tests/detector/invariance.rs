//! What must not change the labels.

use nalgebra::{Rotation3, Vector3};
use rand::seq::SliceRandom;
use sfdnet::Point;

use crate::shapes::*;

#[test]
fn pose_size_and_row_order_change_almost_nothing() {
    for sigma in [0.002, 0.02] {
        let points = noisy(&cube(10_000), sigma);
        let mut order: Vec<usize> = (0..points.len()).collect();
        order.shuffle(&mut sfd_cloud::seeded(1, "order"));
        let rotation = Rotation3::from_scaled_axis(Vector3::new(0.3, -1.1, 0.7));
        let moved = |&row: &usize| (rotation * Vector3::from(points[row]) * 37.0).add_scalar(5e6).into();
        let (before, after) = (detect(&points).sharp, detect(&order.iter().map(moved).collect::<Vec<Point>>()).sharp);
        let changed = order.iter().zip(after).filter(|&(&row, sharp)| before[row] != sharp).count();
        println!("{changed} labels changed");
        assert!(changed < 50, "{changed} of 10,000 labels changed");
    }
}

#[test]
fn threads_repeats_and_strays_change_nothing() {
    let points = noisy(&cube(10_000), 0.01);
    let on =
        |threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| detect(&points));
    let plain = on(1);
    assert!(on(3) == plain);

    let repeated = detect(&[&points[..], &points[..5000]].concat());
    assert!(repeated.score[..10_000] == plain.score && repeated.score[10_000..] == plain.score[..5000]);
    assert!(repeated.sharp[..10_000] == plain.sharp);

    for stray in [[50.0, 0.0, 0.0], [1e9, -1e9, 1e9], [f64::NAN, 0.0, 0.0], [f64::INFINITY, 0.0, 0.0]] {
        let found = detect(&[&[stray], &points[..]].concat());
        assert!(found.sharp[1..] == plain.sharp && found.boundary[1..] == plain.boundary, "{stray:?}");
    }
}
