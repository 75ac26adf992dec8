//! How far apart a cloud's points are.

use std::f64::consts::PI;

use rayon::prelude::*;

use crate::vector::{add, scale, squared_distance, sub};
use crate::{KdTree, Point};

/// The typical spacing, about `sqrt(area / points)` on a surface. Repeats and rows that are not finite do not count.
/// `None` unless there are two distinct points.
pub fn spacing(points: &[Point]) -> Option<f64> {
    const SAMPLES: usize = 2000;
    const NEIGHBOURS: usize = 12;
    let (index, _) = KdTree::distinct(points);
    let count = index.points().len();
    let k = NEIGHBOURS.min(count.checked_sub(1).filter(|&others| others > 0)?);
    // Ranked by their distance from the mean, the same points are sampled in any pose.
    let offset = |point: Point| sub(point, index.points()[0]);
    let mean = scale(index.points().iter().copied().map(offset).fold([0.0; 3], add), (count as f64).recip());
    let mut ranked: Vec<_> =
        index.points().iter().map(|&point| squared_distance(offset(point), mean).to_bits()).zip(0u32..).collect();
    ranked.par_sort_unstable();
    let samples = ranked.iter().step_by(count.div_ceil(SAMPLES)).map(|&(_, place)| index.points()[place as usize]);
    let mut radii: Vec<f64> = samples.map(|point| index.nearest(point, k + 1)[k].1).collect();
    let middle = (radii.len() - 1) / 2;
    let radius = *radii.select_nth_unstable_by(middle, f64::total_cmp).1;
    Some(radius * (PI / k as f64).sqrt())
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;

    #[test]
    fn the_pose_does_not_matter() {
        let mut random = crate::seeded(0, "square");
        let square: Vec<Point> = (0..10_000).map(|_| [random.random(), random.random(), 0.0]).collect();
        let turned: Vec<Point> = square.iter().map(|&[x, y, _]| [0.6 * x - 0.8 * y, 5.0, 0.8 * x + 0.6 * y]).collect();
        let [plain, turned] = [square, turned].map(|points| spacing(&points).unwrap());
        assert!((plain / 0.01 - 1.0).abs() < 0.03 && (turned / plain - 1.0).abs() < 1e-9, "{plain} {turned}");
    }
}
