//! What a point's 16 nearest neighbours show.

use sfd_cloud::simd::{Simd, Wide};
use sfd_cloud::vector::{dot, scale, sub};
use sfd_cloud::{Eigen, Moments, Number};

use crate::graph::EDGES;
use crate::kernels::{Vector, sines};
use crate::level::spacing_of;
use crate::measure::Measure;

/// A neighbourhood's shape. Lengths are in its own spacing.
#[derive(Clone, Copy, bytemuck::Zeroable)]
pub(super) struct Shape {
    pub spacing: f64,
    pub normal: Vector,
    /// [`spread_out`], and in fixed point, since shapes are much of a large cloud's memory.
    steps: [u16; 16],
}

/// The fixed-point numbers in a unit.
const STEPS: f32 = 30_000.0;

impl Shape {
    #[inline(always)]
    pub fn values(&self) -> [f32; 16] {
        let mut values = [0.0; 16];
        for (value, &step) in values.iter_mut().zip(&self.steps) {
            *value = f32::from(step) * STEPS.recip();
        }
        values
    }
}

/// The fourth root spreads out the small values of smooth surfaces. What overflowed becomes the largest value, 2.
#[inline(always)]
pub(super) fn spread_out(mut values: [f32; 16]) -> [f32; 16] {
    for value in &mut values {
        *value = (if *value < 16.0 { *value } else { 16.0 } + 1e-3).sqrt().sqrt();
    }
    values
}

/// Measures the shapes around points.
pub(super) struct Shapes;

impl Measure for Shapes {
    type Output = Shape;

    const HAS_REPEATS: bool = true;

    #[inline(always)]
    fn of<S: Simd>(&self, own: [Wide<S>; 3], _: &[[u32; EDGES]], offsets: &mut [[Wide<S>; 3]], shapes: &mut [Shape]) {
        let (zero, one) = (own[0].constant(0.0), own[0].constant(1.0));
        let (mut distances, mut total) = ([zero; EDGES], zero);
        for (distance, &offset) in distances.iter_mut().zip(&*offsets) {
            *distance = dot(offset, offset).sqrt();
            total += *distance;
        }
        let spacing = spacing_of(total / EDGES as f64);
        let (unit, mut moments) = (spacing.recip(), Moments::starting_at(zero));
        moments.add_weighted([zero; 3], one);
        let mut planes = [Eigen { values: [zero; 3], axes: [[zero; 3]; 3] }; 3];
        for (plane, ranks) in planes.iter_mut().zip([0..5, 5..9, 9..EDGES]) {
            for offset in &mut offsets[ranks] {
                *offset = scale(*offset, unit);
                moments.add_weighted(*offset, one);
            }
            *plane = Eigen::wide(moments.covariance());
        }
        let [small, medium, large] = &planes;

        let (centroid, [normal, u, v], mut highest) = (moments.centroid(), large.axes, zero);
        for offset in &mut *offsets {
            let centred = sub(*offset, centroid);
            *offset = [dot(centred, normal), dot(centred, u), dot(centred, v)];
            highest = offset[0].square().max(highest);
        }
        let (quadric, height) = (quadric_residual(offsets), dot(centroid, normal).square());
        let values = [
            small.values[0].sqrt(),
            medium.values[0].sqrt(),
            large.values[0].sqrt(),
            quadric.sqrt(),
            (large.values[0] - quadric).max(zero).sqrt(),
            highest.sqrt(),
            width(small),
            width(medium),
            width(large),
            height.sqrt(),
            (dot(centroid, centroid) - height).max(zero).sqrt(),
            distances[0] * unit,
            distances[2] * unit,
            distances[7] * unit,
            distances[EDGES - 1] * unit,
            sines(small.axes[0], normal) * width(small),
        ];
        for (lane, shape) in shapes.iter_mut().enumerate() {
            (shape.spacing, shape.normal) = (spacing.lane(lane), Wide::narrow(&normal, lane));
            for (step, value) in shape.steps.iter_mut().zip(spread_out(Wide::narrow(&values, lane))) {
                // The sum has the nearest integer in its low bits.
                *step = (value * STEPS + 8_388_608.0).to_bits() as u16;
            }
        }
    }
}

/// Against its length.
#[inline(always)]
fn width<S: Simd>(plane: &Eigen<Wide<S>>) -> Wide<S> {
    (plane.values[1] / (plane.values[2] + 1e-30)).sqrt()
}

/// The mean square of the heights that no quadric in `u` and `v` explains: Gram-Schmidt, on the terms' inner products.
#[inline(always)]
fn quadric_residual<S: Simd>(points: &[[Wide<S>; 3]]) -> Wide<S> {
    let zero = points[0][0].constant(0.0);
    let mut products = [[zero; 7]; 7];
    for &[height, u, v] in points {
        let terms = [u.constant(1.0), u, v, u * u, u * v, v * v, height];
        for row in 0..7 {
            for column in row..7 {
                products[row][column] += terms[row] * terms[column];
            }
        }
    }
    for basis in 0..6 {
        // The small term lets a line, which has fewer independent columns, through.
        let per_square = (products[basis][basis] + 1e-3).recip();
        let share = per_square * (per_square * 1e-3 + 1.0);
        for row in basis + 1..7 {
            for column in row..7 {
                products[row][column] = products[row][column] - products[basis][row] * share * products[basis][column];
            }
        }
    }
    products[6][6].max(zero) / EDGES as f64
}

#[cfg(test)]
mod tests {
    use nalgebra::{DMatrix, DVector};
    use rand::RngExt;
    use sfd_cloud::simd::Scalar;

    use super::*;

    #[test]
    fn the_residual_is_that_of_least_squares() {
        let mut random = sfd_cloud::seeded(0, "quadric");
        for _ in 0..50 {
            let [heights, u, v]: [[f64; EDGES]; 3] =
                [(); 3].map(|()| [(); EDGES].map(|()| random.random_range(-2.0..2.0)));
            let term = |row: usize, column: usize| {
                [1.0, u[row], v[row], u[row] * u[row], u[row] * v[row], v[row] * v[row]][column]
            };
            let (terms, target) = (DMatrix::from_fn(EDGES, 6, term), DVector::from_row_slice(&heights));
            let fitted = &terms * terms.clone().svd(true, true).solve(&target, 1e-6).unwrap();
            let plain = (target - fitted).norm_squared() / EDGES as f64;
            let point = |row: usize| Wide::gather(Scalar, |_| [heights[row], u[row], v[row]]);
            assert!((quadric_residual(&Vec::from_iter((0..EDGES).map(point))).lane(0) - plain).abs() < 2e-3 * plain);
        }
    }
}
