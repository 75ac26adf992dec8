//! What a point's 16 nearest neighbours show.

use sfd_cloud::vector::{dot, sub};
use sfd_cloud::{Eigen, Moments, Symmetric, vectorised};

use crate::graph::EDGES;
use crate::kernels::{Vector, narrow, sine};
use crate::level::{Level, spacing_of};

/// One number for each neighbour.
type Lanes = [f32; EDGES];

/// A neighbourhood's shape. Lengths are in its own spacing.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub spacing: f64,
    pub normal: Vector,
    /// None is negative.
    pub values: [f32; 16],
}

impl Shape {
    pub fn new(level: &Level, index: u32) -> Self {
        vectorised(
            #[inline(always)]
            || Self::measure(level, index),
        )
    }

    #[inline(always)]
    fn measure(level: &Level, index: u32) -> Self {
        let (own, mut offsets, mut distances) = (level.point(index), [[0.0; EDGES]; 3], [0.0; EDGES]);
        for (lane, &other) in level.neighbours[index as usize].iter().enumerate() {
            [offsets[0][lane], offsets[1][lane], offsets[2][lane]] = sub(level.point(other), own);
        }
        for (lane, distance) in distances.iter_mut().enumerate() {
            let offset = [offsets[0][lane], offsets[1][lane], offsets[2][lane]];
            *distance = dot(offset, offset).sqrt();
        }
        let spacing = spacing_of(distances.iter().sum::<f64>() / EDGES as f64);
        let (unit, mut scaled) = (spacing.recip(), [[0.0; EDGES]; 3]);
        for (scaled, offset) in scaled.as_flattened_mut().iter_mut().zip(offsets.as_flattened()) {
            *scaled = offset * unit;
        }
        let (mut moments, mut covariances) = (Moments::default(), [Symmetric::default(); 3]);
        moments.add([0.0; 3]);
        for (covariance, lanes) in covariances.iter_mut().zip([0..5, 5..9, 9..EDGES]) {
            for lane in lanes {
                moments.add([scaled[0][lane], scaled[1][lane], scaled[2][lane]]);
            }
            *covariance = moments.covariance();
        }
        let [small, medium, large] = Eigen::of(covariances);

        let (centroid, normal) = (moments.centroid(), large.axes[0]);
        let mut along = [[0.0; EDGES]; 3];
        for (along, axis) in along.iter_mut().zip(large.axes) {
            for (lane, along) in along.iter_mut().enumerate() {
                *along = dot(sub([scaled[0][lane], scaled[1][lane], scaled[2][lane]], centroid), axis) as f32;
            }
        }
        let quadric = quadric_residual(along);
        let width = |shape: &Eigen| (shape.values[1] / (shape.values[2] + 1e-30)) as f32;
        let away = |rank: usize| (distances[rank - 1] * unit).powi(2) as f32;
        let height = dot(centroid, normal).powi(2);
        let squares = [
            small.values[0] as f32,
            medium.values[0] as f32,
            large.values[0] as f32,
            quadric,
            (large.values[0] as f32 - quadric).max(0.0),
            along[0].iter().fold(0.0, |highest, height| f32::max(highest, height * height)),
            width(&small),
            width(&medium),
            width(&large),
            height as f32,
            (dot(centroid, centroid) - height).max(0.0) as f32,
            away(1),
            away(3),
            away(8),
            away(EDGES),
            sine(narrow(small.axes[0]), narrow(normal)).powi(2) * width(&small),
        ];
        let mut values = [0.0; 16];
        for (value, square) in values.iter_mut().zip(squares) {
            *value = square.sqrt();
        }
        Self { spacing, normal: narrow(normal), values }
    }
}

/// The mean square of the heights that no quadric in `u` and `v` explains, by Gram-Schmidt.
#[inline(always)]
fn quadric_residual([heights, u, v]: [Lanes; 3]) -> f32 {
    let mut columns = [[1.0; EDGES], u, v, product(u, u), product(u, v), product(v, v), heights];
    for first in 0..6 {
        let basis = columns[first];
        // The small term lets a line, which has fewer independent columns, through.
        let per_square = (sum(product(basis, basis)) + 1e-3).recip();
        for column in &mut columns[first + 1..] {
            let share = sum(product(*column, basis)) * per_square;
            for lane in 0..EDGES {
                column[lane] -= share * basis[lane];
            }
        }
    }
    sum(product(columns[6], columns[6])) / EDGES as f32
}

#[inline(always)]
fn product(mut a: Lanes, b: Lanes) -> Lanes {
    for lane in 0..EDGES {
        a[lane] *= b[lane];
    }
    a
}

/// By halves, which vectorises and gives one result on every processor.
#[inline(always)]
pub(super) fn sum(mut lanes: Lanes) -> f32 {
    for half in [8, 4, 2, 1] {
        for lane in 0..half {
            lanes[lane] += lanes[lane + half];
        }
    }
    lanes[0]
}

#[cfg(test)]
mod tests {
    use nalgebra::{DMatrix, DVector};
    use rand::RngExt;

    use super::*;

    #[test]
    fn the_residual_is_that_of_least_squares() {
        let mut random = sfd_cloud::seeded(0, "quadric");
        for _ in 0..50 {
            let [heights, u, v]: [Lanes; 3] = [(); 3].map(|()| [(); EDGES].map(|()| random.random_range(-2.0..2.0)));
            let term = |row: usize, column: usize| {
                [1.0, u[row], v[row], u[row] * u[row], u[row] * v[row], v[row] * v[row]][column]
            };
            let (terms, target) = (DMatrix::from_fn(EDGES, 6, term), DVector::from_row_slice(&heights));
            let fitted = &terms * terms.clone().svd(true, true).solve(&target, 1e-6).unwrap();
            let plain = (target - fitted).norm_squared() / EDGES as f32;
            assert!((quadric_residual([heights, u, v]) - plain).abs() < 2e-3 * plain);
        }
    }
}
