//! Sorting a hundred keys by comparing all pairs, which in SIMD is quicker than branching.

use pulp::{Simd, WithSimd};

/// Counts, for each key, how many of the first `count` are smaller. The keys are padded to whole blocks.
pub(crate) struct Ranks<'a> {
    pub keys: &'a [i32],
    pub count: usize,
    pub ranks: &'a mut [u32],
}

impl Ranks<'_> {
    /// Two of the widest registers, or four of AVX2's.
    pub const BLOCK: usize = 32;

    #[inline(always)]
    fn in_registers<S: Simd, const REGISTERS: usize>(self, simd: S) {
        let keys = S::as_simd_i32s(self.keys).0.as_chunks::<REGISTERS>().0;
        for (block, ranks) in keys.iter().zip(S::as_mut_simd_u32s(self.ranks).0.as_chunks_mut().0) {
            let mut below = [simd.splat_u32s(0); REGISTERS];
            for &other in &self.keys[..self.count] {
                let other = simd.splat_i32s(other);
                for (below, &key) in below.iter_mut().zip(block) {
                    let minus_one = simd.select_u32s(
                        simd.greater_than_i32s(key, other),
                        simd.splat_u32s(u32::MAX),
                        simd.splat_u32s(0),
                    );
                    *below = simd.sub_u32s(*below, minus_one);
                }
            }
            *ranks = below;
        }
    }
}

impl WithSimd for Ranks<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        if S::I32_LANES > 8 { self.in_registers::<S, 2>(simd) } else { self.in_registers::<S, 4>(simd) }
    }
}
