//! Small numerical tools.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use sfd_cloud::Point;
use sfd_cloud::simd::sort::{BLOCK, merge, sort};
use sfd_cloud::simd::{Simd, Wide};
use sfd_cloud::vector::{cross, dot, scale};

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

/// The same for several pairs.
#[inline(always)]
pub(crate) fn sines<S: Simd>(a: [Wide<S>; 3], b: [Wide<S>; 3]) -> Wide<S> {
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

/// The widest angle, as a share of a turn, in which none of the `offsets` lies, in the plane of two `axes`.
/// There are at most `BLOCKS` sorting blocks of them.
#[inline(always)]
pub(crate) fn widest_gap<const BLOCKS: usize, S: Simd>(offsets: &[[Wide<S>; 3]], axes: [[Wide<S>; 3]; 2]) -> Wide<S> {
    let none = axes[0][0].constant(2.0 * TAU);
    let mut blocks = [[none; BLOCK]; BLOCKS];
    for (angle, &offset) in blocks.as_flattened_mut().iter_mut().zip(offsets) {
        let (x, y) = (dot(offset, axes[0]), dot(offset, axes[1]));
        // A point straight above has no direction.
        *angle = (x * x + y * y).at_least(1e-6).select(atan2(y, x), none);
    }
    let order = std::convert::identity(
        #[inline(always)]
        |a: Wide<S>, b: Wide<S>| [a.min(b), b.max(a)],
    );
    for last in 0..BLOCKS {
        let (sorted, rest) = blocks.split_at_mut(last);
        sort(&mut rest[0], order);
        for block in sorted {
            merge(block, &mut rest[0], order);
        }
    }
    let (mut previous, mut widest, round) = (blocks[0][0], none.constant(0.0), blocks[0][0] + TAU);
    for &angle in &blocks.as_flattened()[1..offsets.len()] {
        let angle = angle.min(round);
        (widest, previous) = (widest.max(angle - previous), angle);
    }
    widest.max(round - previous) * TAU.recip()
}

/// Within 2e-5, by the series of Abramowitz and Stegun 4.4.47.
#[inline(always)]
fn atan2<S: Simd>(y: Wide<S>, x: Wide<S>) -> Wide<S> {
    let ratio = x.abs().min(y.abs()) / x.abs().max(y.abs());
    let square = ratio.square();
    let series =
        (((square * 0.020_835_1 - 0.085_133) * square + 0.180_141) * square - 0.330_299_5) * square + 0.999_866;
    let acute = y.abs().exceeds(x.abs()).select(x.constant(FRAC_PI_2) - ratio * series, ratio * series);
    let upper = x.at_least(0.0).select(acute, x.constant(PI) - acute);
    y.at_least(0.0).select(upper, upper * -1.0)
}

/// The value a quarter of the way up the first `count` values, none of which is negative. The rest must be zero.
/// It compares all pairs, which in SIMD is quicker than sorting.
#[inline(always)]
pub(crate) fn lower_quartile<const N: usize, S: Simd>(simd: S, values: &[f32; N], count: usize) -> f32 {
    const { assert!(N.is_multiple_of(48)) };
    let (zero, one, quarter) = (simd.splat_f32s(0.0), simd.splat_u32s(1), simd.splat_u32s(count as u32 / 4));
    let mut quartile = zero;
    for block in S::as_simd_f32s(values).0.as_chunks::<3>().0 {
        let mut below = [simd.splat_u32s(0); 3];
        for &other in &values[..count] {
            for (below, &value) in below.iter_mut().zip(block) {
                let is_below = simd.less_than_f32s(simd.splat_f32s(other), value);
                *below = simd.select_u32s(is_below, simd.add_u32s(*below, one), *below);
            }
        }
        for (&below, &value) in below.iter().zip(block) {
            quartile =
                simd.max_f32s(quartile, simd.select_f32s(simd.less_than_or_equal_u32s(below, quarter), value, zero));
        }
    }
    simd.reduce_max_f32s(quartile)
}

#[cfg(test)]
mod tests {
    use sfd_cloud::with_simd;

    use super::*;

    fn scattered(seed: usize) -> [f32; 24] {
        std::array::from_fn(|i| ((seed * 24 + i) as f64).powi(2).sin() as f32)
    }

    #[test]
    fn the_gap_is_that_of_sorted_angles() {
        for seed in 0..200 {
            let (xs, ys, count) = (scattered(seed + 1), scattered(seed + 500), 1 + seed % 24);
            let offsets: Vec<Point> = (0..count).map(|i| widen([xs[i], ys[i], 1.0])).collect();
            let mut angles: Vec<f64> = offsets.iter().map(|[x, y, _]| y.atan2(*x) / TAU).collect();
            angles.sort_by(f64::total_cmp);
            angles.push(angles[0] + 1.0);
            let plain = angles.windows(2).map(|pair| pair[1] - pair[0]).fold(0.0, f64::max);
            let gap = with_simd!(|simd| {
                let wide = |point: Point| Wide::gather(simd, |_| point);
                let offsets: Vec<_> = offsets.iter().copied().chain([[0.0, 0.0, 1.0]]).map(wide).collect();
                widest_gap::<2, _>(&offsets, [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0]].map(wide)).lane(0)
            });
            assert!((gap - plain).abs() < 1e-5);
        }
    }

    #[test]
    fn the_quartile_is_that_of_sorted_values() {
        for seed in 0..200 {
            let (values, count) = (scattered(seed).map(|value| (value * 9.0).abs().round()), 1 + seed % 24);
            let mut sorted = values[..count].to_vec();
            sorted.sort_by(f32::total_cmp);
            let padded: [f32; 48] = std::array::from_fn(|i| if i < count { values[i] } else { 0.0 });
            assert_eq!(with_simd!(|simd| lower_quartile(simd, &padded, count)), sorted[count / 4]);
        }
    }
}
