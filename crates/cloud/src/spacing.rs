//! How far apart a cloud's points are.

use std::f64::consts::PI;

use crate::{Index, Point};

/// The typical spacing, about `sqrt(area / points)` on a surface. Repeats and rows that are not finite do not count.
/// `None` unless there are two distinct points.
pub fn spacing(points: &[Point]) -> Option<f64> {
    const SAMPLES: usize = 2000;
    const NEIGHBOURS: usize = 12;
    let (index, _) = Index::distinct(points);
    let count = index.points().len();
    let k = NEIGHBOURS.min(count.checked_sub(1).filter(|&others| others > 0)?);
    // An odd stride reaches every position within the leaves.
    let samples = index.points().iter().step_by((count / SAMPLES) | 1);
    let mut radii: Vec<f64> = samples.map(|&point| index.nearest(point, k + 1)[k].1).collect();
    let middle = (radii.len() - 1) / 2;
    let radius = *radii.select_nth_unstable_by(middle, f64::total_cmp).1;
    Some(radius * (PI / k as f64).sqrt())
}
