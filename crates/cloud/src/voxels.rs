//! Thinning on a grid of cubes.

use rayon::prelude::*;

use crate::vector::{add, scale, squared_distance, sub};
use crate::{Point, is_finite};

/// Marks one finite row in each occupied cube of side `size`: the first of those nearest to the mean of its points.
/// The grid has a corner at the origin, so adjacent clouds share it.
pub fn one_per_voxel(points: &[Point], size: f64) -> Vec<bool> {
    // Adding zero turns -0 into 0.
    let voxel = |point: Point| point.map(|value| ((value / size).floor() + 0.0).to_bits());
    let finite = points.par_iter().enumerate().filter(|(_, point)| is_finite(point));
    let mut rows: Vec<([u64; 3], usize)> = finite.map(|(row, &point)| (voxel(point), row)).collect();
    rows.par_sort_unstable();
    let mut kept = vec![false; points.len()];
    for members in rows.chunk_by(|a, b| a.0 == b.0) {
        let offset = |row: usize| sub(points[row], points[members[0].1]);
        let mean =
            scale(members.iter().map(|member| offset(member.1)).fold([0.0; 3], add), (members.len() as f64).recip());
        let away = |row: usize| squared_distance(offset(row), mean);
        let nearest = members.iter().map(|member| member.1).min_by(|&a, &b| away(a).total_cmp(&away(b)));
        kept[nearest.expect("a voxel has points")] = true;
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_voxel_keeps_its_most_central_row() {
        let xs = [0.1, 0.4, 0.9, -0.0, -0.1, f64::NAN, 5e6 + 0.25, 5e6 + 0.25];
        let kept = one_per_voxel(&xs.map(|x| [x, 0.5, 0.5]), 1.0);
        assert_eq!(kept, [false, true, false, false, true, false, true, false]);
    }
}
