//! Small numerical tools. Two of them compare all pairs, which in SIMD is quicker than sorting.

use std::f32::consts::{FRAC_PI_2, PI};

use sfd_cloud::vector::{cross, dot, scale};
use sfd_cloud::{Point, vectorised};

/// The network's inputs lie within this, either way.
pub(crate) const LIMIT: f32 = 4.0;

/// A direction, or an offset in units of a spacing.
pub(crate) type Vector = [f32; 3];

#[inline(always)]
pub(crate) fn narrow(vector: Point) -> Vector {
    [vector[0] as f32, vector[1] as f32, vector[2] as f32]
}

#[inline(always)]
pub(crate) fn widen(vector: Vector) -> Point {
    [vector[0].into(), vector[1].into(), vector[2].into()]
}

/// The sine of the angle between two normals.
#[inline(always)]
pub(crate) fn sine(a: Vector, b: Vector) -> f32 {
    let across = cross(a, b);
    dot(across, across).sqrt()
}

/// The sign, but passing smoothly through zero within about `width`, so that rounding cannot flip it.
#[inline(always)]
pub(crate) fn soft_sign(value: f32, width: f32) -> f32 {
    value / (value * value + width * width).sqrt()
}

/// The same way, and no longer than the network's inputs may be. What overflowed becomes zero.
#[inline(always)]
pub(crate) fn bounded(vector: Vector) -> Vector {
    let square = dot(vector, vector);
    let factor = if square > LIMIT * LIMIT { 0.999 * LIMIT / square.sqrt() } else { 1.0 };
    if square < f32::INFINITY { scale(vector, factor) } else { [0.0; 3] }
}

/// The widest angle, as a share of a turn, in which lies none of the first `count` directions.
pub(crate) fn widest_gap<const N: usize>(xs: &[f32; N], ys: &[f32; N], count: usize) -> f32 {
    vectorised(
        #[inline(always)]
        || {
            // With a turn of 2³², wrapping subtraction goes round the circle.
            let mut angles = [0u32; N];
            for lane in 0..N {
                angles[lane] = (3.0 + atan2(ys[lane], xs[lane]) * (0.999_999 / PI)).to_bits() << 9;
            }
            let mut gaps = [u32::MAX; N];
            for &other in &angles[..count] {
                for lane in 0..N {
                    gaps[lane] = gaps[lane].min(other.wrapping_sub(angles[lane]).wrapping_sub(1));
                }
            }
            *gaps[..count].iter().max().unwrap_or(&u32::MAX) as f32 / u32::MAX as f32
        },
    )
}

/// Within 2e-5, by the series of Abramowitz and Stegun 4.4.47, and without branches.
#[inline(always)]
fn atan2(y: f32, x: f32) -> f32 {
    let steep = y.abs() > x.abs();
    let ratio = if steep { x.abs() } else { y.abs() } / (if steep { y.abs() } else { x.abs() } + f32::MIN_POSITIVE);
    let square = ratio * ratio;
    let series =
        0.999_866 + square * (-0.330_299_5 + square * (0.180_141 + square * (-0.085_133 + square * 0.020_835_1)));
    let acute = if steep { FRAC_PI_2 - ratio * series } else { ratio * series };
    (if x < 0.0 { PI - acute } else { acute }).copysign(y)
}

/// The value a quarter of the way up the first `count` values, none of which is negative.
pub(crate) fn lower_quartile<const N: usize>(values: &[f32; N], count: usize) -> f32 {
    vectorised(
        #[inline(always)]
        || {
            let mut below = [0u32; N];
            for &other in &values[..count] {
                for lane in 0..N {
                    below[lane] = below[lane].wrapping_add(u32::from(other < values[lane]));
                }
            }
            let mut low = [0; N];
            for lane in 0..N {
                let counts = ((lane as u32) < count as u32) & (below[lane] <= count as u32 / 4);
                low[lane] = values[lane].to_bits() & u32::from(counts).wrapping_neg();
            }
            f32::from_bits(low.into_iter().fold(0, u32::max))
        },
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scattered(seed: usize) -> [f32; 24] {
        std::array::from_fn(|i| ((seed * 24 + i) as f64).powi(2).sin() as f32)
    }

    #[test]
    fn the_gap_is_that_of_sorted_angles() {
        for seed in 0..200 {
            let (xs, ys, count) = (scattered(seed + 1), scattered(seed + 500), 1 + seed % 24);
            let mut angles: Vec<f32> = (0..count).map(|i| ys[i].atan2(xs[i]) / (2.0 * PI)).collect();
            angles.sort_by(f32::total_cmp);
            angles.push(angles[0] + 1.0);
            let plain = angles.windows(2).map(|pair| pair[1] - pair[0]).fold(0.0, f32::max);
            assert!((widest_gap(&xs, &ys, count) - plain).abs() < 1e-5);
        }
    }

    #[test]
    fn the_quartile_is_that_of_sorted_values() {
        for seed in 0..200 {
            let (values, count) = (scattered(seed).map(|value| (value * 9.0).abs().round()), 1 + seed % 24);
            let mut sorted = values[..count].to_vec();
            sorted.sort_by(f32::total_cmp);
            assert_eq!(lower_quartile(&values, count), sorted[count / 4]);
        }
    }
}
