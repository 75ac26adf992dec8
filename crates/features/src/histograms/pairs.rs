//! The three angles of a pair of oriented points, and their bins, several pairs at once.
//!
//! The pair's frame stands on the normal `u` nearer to the unit line `e` between the points: `v = e × u` at unit
//! length, and `w = u × v`. With `n` the other normal, the features are `atan2(w·n, u·n)`, `v·n` and `u·e`.
//! All follow from four products of the normals and the line, and the arc tangent's bin from comparing cosines.

use std::f32::consts::PI;

use sfd_cloud::Point;
use sfd_cloud::vector::{cross, dot, scale, sub};

pub(super) const LANES: usize = 8;

type Vector = [f32; 3];

/// A few neighbours, by axis: their offsets from a nearby point, in radii, and their normals.
#[derive(Clone, Copy, Default)]
pub(super) struct Block {
    offsets: [[f32; LANES]; 3],
    normals: [[f32; LANES]; 3],
}

impl Block {
    #[inline(always)]
    pub fn gather(points: &[Point], normals: &[Point], centre: Point, radius: f64, near: &[u32]) -> Self {
        let (mut block, unit) = (Self::default(), radius.recip());
        for (lane, &other) in near.iter().enumerate().take(LANES) {
            let (offset, normal) = (sub(points[other as usize], centre), normals[other as usize]);
            for axis in 0..3 {
                block.offsets[axis][lane] = (offset[axis] * unit) as f32;
                block.normals[axis][lane] = normal[axis] as f32;
            }
        }
        block
    }

    /// One neighbour's offset and normal.
    #[inline(always)]
    pub fn lane(&self, lane: usize) -> (Vector, Vector) {
        let pick = |axes: &[[f32; LANES]; 3]| [axes[0][lane], axes[1][lane], axes[2][lane]];
        (pick(&self.offsets), pick(&self.normals))
    }

    /// The three bins of each neighbour's pair with one point, by feature.
    #[inline(always)]
    #[expect(clippy::needless_range_loop, reason = "the lane indexes the inner arrays")]
    pub fn bins(&self, (offset, normal): (Vector, Vector), binning: &impl Binning) -> [[u32; LANES]; 3] {
        let mut bins = [[0; LANES]; 3];
        for lane in 0..LANES {
            let (other_offset, other_normal) = self.lane(lane);
            let found = binning.bins(Angles::of(sub(other_offset, offset), normal, other_normal));
            [bins[0][lane], bins[1][lane], bins[2][lane]] = found;
        }
        bins
    }
}

/// The other normal in the pair's frame, and `u·e`.
pub(super) struct Angles {
    u: f32,
    v: f32,
    w: f32,
    slope: f32,
}

impl Angles {
    /// A pair without a frame has three features of zero, as in PCL.
    #[inline(always)]
    fn of(offset: Vector, first: Vector, second: Vector) -> Self {
        let line = scale(offset, dot(offset, offset).sqrt().recip());
        let (along_first, along_second) = (dot(first, line), dot(second, line));
        let swap = along_first.abs() < along_second.abs();
        let slope = if swap { -along_second } else { along_first };
        let other = if swap { -along_first } else { along_second };
        let (u, squared_sine) = (dot(first, second), 1.0 - slope * slope);
        let per_sine = squared_sine.sqrt().recip();
        let or_zero = |value: f32| if squared_sine > 4e-7 { value } else { 0.0 };
        Self {
            u: or_zero(u),
            v: or_zero(dot(line, cross(first, second)) * per_sine),
            w: or_zero((other - slope * u) * per_sine),
            slope: or_zero(slope),
        }
    }
}

/// A way to put each of the three features in a bin.
pub(super) trait Binning: Sync {
    fn bins(&self, angles: Angles) -> [u32; 3];
}

/// PCL's: `2 * SIDE + 1` equal bins over each feature's range. It holds the cosines of the first feature's edges.
pub(super) struct Signed<const SIDE: usize>([f32; SIDE]);

impl<const SIDE: usize> Signed<SIDE> {
    const BINS: f32 = (2 * SIDE + 1) as f32;

    pub fn new() -> Self {
        Self(std::array::from_fn(|edge| ((2 * edge + 1) as f32 * PI / Self::BINS).cos()))
    }
}

impl<const SIDE: usize> Binning for Signed<SIDE> {
    #[inline(always)]
    fn bins(&self, Angles { u, v, w, slope }: Angles) -> [u32; 3] {
        let (length, mut steps) = ((u * u + w * w).sqrt(), 0u32);
        for cosine in self.0 {
            steps = steps.wrapping_add(u32::from(u < cosine * length));
        }
        let turn = if w < 0.0 { (SIDE as u32).wrapping_sub(steps) } else { (SIDE as u32).wrapping_add(steps) };
        [turn, bin(0.5 * (v + 1.0), Self::BINS), bin(0.5 * (slope + 1.0), Self::BINS)]
    }
}

/// Eleven bins that are the same whichever way either normal points.
pub(super) struct Unsigned;

impl Binning for Unsigned {
    #[inline(always)]
    fn bins(&self, Angles { v, w, slope, .. }: Angles) -> [u32; 3] {
        [bin(w.abs(), 11.0), bin(v.abs(), 11.0), bin(slope.abs(), 11.0)]
    }
}

/// The bin of a share, or the nearest one if it is not between 0 and 1.
#[inline(always)]
fn bin(share: f32, bins: f32) -> u32 {
    // Past 2²³ a float's low bits are an integer. Unlike a cast, this compiles to SIMD.
    ((share * bins).floor().max(0.0).min(bins - 1.0) + 8_388_608.0).to_bits() & 0xff
}
