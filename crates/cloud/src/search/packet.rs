//! Squared distances from several queries at once, and how far rounding can take them.

use bytemuck::{bytes_of, cast, cast_slice, cast_slice_mut};

use crate::kd_tree::{LEAF, Node};
use crate::simd::Simd;
use crate::vector::sub;
use crate::{KdTree, Point};

/// Added to every squared distance, since arithmetic on subnormal numbers is slow.
const TINY: f32 = 1e-30;

/// The queries in single precision, from an origin among them. Distances are given as their bits, which sort alike.
pub(super) struct Packet<S: Simd> {
    pub simd: S,
    origin: Point,
    offsets: [S::f32s; 3],
    /// Rounding cannot take a squared distance `d` beyond `growth × d + slack` of a greater one.
    growth: f32,
    slack: S::f32s,
}

impl<S: Simd> Packet<S> {
    #[inline(always)]
    pub fn new(simd: S, queries: &[Point], slots: usize) -> Self {
        let (origin, mut lanes) = (queries[queries.len() / 2], [simd.splat_f32s(0.0); 4]);
        let values: &mut [f32] = cast_slice_mut(&mut lanes);
        for lane in 0..S::F32_LANES {
            let [x, y, z] = sub(queries[lane.min(queries.len() - 1)], origin).map(|length| length as f32);
            // A step of length s from an offset of length r is off by under 2⁻²³ r + 2⁻²³ s, and two of them
            // by 2⁻²¹ r s in the square, which is under 2⁻¹⁵ s² + 2⁻²⁹ r².
            for (row, value) in [x, y, z, (x * x + y * y + z * z) * 4e-9 + TINY].into_iter().enumerate() {
                values[row * S::F32_LANES + lane] = value;
            }
        }
        let [x, y, z, slack] = lanes;
        // The slot replaces the last bits of a key.
        Self { simd, origin, offsets: [x, y, z], growth: 1.0 + 4e-5 + 2.1 * slots as f32 * f32::EPSILON, slack }
    }

    #[inline(always)]
    pub fn relative(&self, points: &[Point]) -> [[f32; 3]; LEAF] {
        let (mut offsets, origins) = ([[0.0; 3]; LEAF], [self.origin; LEAF]);
        let pairs = points.as_flattened().iter().zip(origins.as_flattened());
        for (offset, (value, origin)) in offsets.as_flattened_mut().iter_mut().zip(pairs) {
            *offset = (value - origin) as f32;
        }
        offsets
    }

    #[inline(always)]
    pub fn squared_distance(&self, point: [f32; 3]) -> S::u32s {
        let (simd, mut sum) = (self.simd, self.simd.splat_f32s(TINY));
        for (&query, value) in self.offsets.iter().zip(point) {
            let step = simd.sub_f32s(query, simd.splat_f32s(value));
            sum = simd.mul_add_e_f32s(step, step, sum);
        }
        cast(sum)
    }

    /// No point of the node has a lesser [`squared_distance`](Self::squared_distance).
    #[inline(always)]
    pub fn squared_gap(&self, tree: &KdTree, node: Node) -> S::u32s {
        let (simd, bounds, mut sum) = (self.simd, tree.bounds(node), self.simd.splat_f32s(0.0));
        for (axis, &query) in self.offsets.iter().enumerate() {
            let low = simd.splat_f32s((bounds.min[axis] - self.origin[axis]) as f32);
            let high = simd.splat_f32s((bounds.max[axis] - self.origin[axis]) as f32);
            let step = simd.sub_f32s(query, simd.min_f32s(simd.max_f32s(query, low), high));
            sum = simd.mul_add_e_f32s(step, step, sum);
        }
        cast(sum)
    }

    /// The greatest key whose point may be as near as that of `key`.
    #[inline(always)]
    pub fn rival(&self, key: S::u32s) -> S::u32s {
        cast(self.simd.add_f32s(self.simd.mul_f32s(cast(key), self.simd.splat_f32s(self.growth)), self.slack))
    }

    #[inline(always)]
    pub fn rival_in(&self, lane: usize, key: u32) -> u32 {
        (f32::from_bits(key) * self.growth + cast_slice::<_, f32>(std::slice::from_ref(&self.slack))[lane]).to_bits()
    }

    #[inline(always)]
    pub fn any_within(&self, keys: S::u32s, limits: S::u32s) -> bool {
        bytes_of(&self.simd.less_than_or_equal_u32s(keys, limits)).iter().fold(0, |any, byte| any | byte) != 0
    }
}
