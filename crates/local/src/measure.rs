//! Working something out around many of a level's points, several at a time.

use rayon::prelude::*;
use sfd_cloud::simd::{Simd, Wide};
use sfd_cloud::with_simd;

use crate::TASK;
use crate::graph::EDGES;
use crate::level::{Level, nearest_others};

/// Something that is worked out from a point's neighbours, for a point in each lane.
pub(crate) trait Measure: Sync {
    type Output: bytemuck::Zeroable + Send;

    /// Whether a tiny level's lists keep the repeats that fill them.
    const HAS_REPEATS: bool = false;

    /// It may overwrite the `offsets` to the neighbours. There is at least one, if only to the point itself.
    fn of<S: Simd>(
        &self,
        own: [Wide<S>; 3],
        lists: &[[u32; EDGES]],
        offsets: &mut [[Wide<S>; 3]],
        outputs: &mut [Self::Output],
    );
}

impl Level {
    /// Measures around some points, in parallel.
    pub(crate) fn measure<M: Measure>(&self, indices: &[u32], measure: M) -> Vec<M::Output> {
        let mut outputs = bytemuck::zeroed_vec(indices.len());
        let tasks = indices.par_chunks(TASK).zip(outputs.par_chunks_mut(TASK));
        tasks.for_each(|(indices, outputs)| with_simd!(|simd| self.measure_each(simd, indices, &measure, outputs)));
        outputs
    }

    #[inline(always)]
    fn measure_each<S: Simd, M: Measure>(&self, simd: S, indices: &[u32], measure: &M, outputs: &mut [M::Output]) {
        let count = if M::HAS_REPEATS { EDGES } else { self.degree().max(1) };
        let mut offsets = [[Wide::splat(simd, 0.0); 3]; EDGES];
        let lists = self.lists(indices);
        let batches = indices.chunks(S::F64_LANES).zip(lists.chunks(S::F64_LANES));
        for ((indices, lists), outputs) in batches.zip(outputs.chunks_mut(S::F64_LANES)) {
            let own = self.gather(simd, |lane| indices[lane.min(indices.len() - 1)]);
            for lane in 0..S::F64_LANES {
                let query = lane.min(indices.len() - 1);
                self.offsets(indices[query], &lists[query], lane, &mut offsets);
            }
            measure.of(own, lists, &mut offsets[..count], outputs);
        }
    }

    fn lists(&self, indices: &[u32]) -> Vec<[u32; EDGES]> {
        if self.neighbours.is_empty() {
            return self.map_nearest(self, indices, EDGES + 1, |_, near| nearest_others(near));
        }
        indices.iter().map(|&index| self.neighbours[index as usize]).collect()
    }
}
