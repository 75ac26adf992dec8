//! Aggregating messages on the CPU.

use std::ops::Range;

use sfd_cloud::simd::{COLUMNS, Lanes, OnLanes, Simd, ZERO};
use sfd_cloud::with_simd;

use super::sender::{Edge, Sender};
use crate::cpu::matrix::Matrix;
use crate::types::{EDGE_FEATURES, EDGE_VALUES, SHORTEST};

impl Sender<'_> {
    pub fn forward(&self) -> Matrix {
        let (rows, width) = (self.own_vectors.len(), self.aggregated_runs() * COLUMNS);
        Matrix::by_blocks(rows, width, |rows, out| with_simd!(|simd| self.fill(simd, rows, out)))
    }

    #[inline(always)]
    fn fill(&self, simd: impl Simd, rows: Range<usize>, out: &mut [f32]) {
        let mut edges = vec![[0.0; EDGE_VALUES]; self.degree];
        for (row, out) in rows.zip(out.as_chunks_mut().0.chunks_exact_mut(self.aggregated_runs())) {
            self.unpack(row, &mut edges);
            self.aggregate::<true>(simd, [row, 0], &edges, out);
            for run in 1..self.runs {
                self.aggregate::<false>(simd, [row, run], &edges, out);
            }
        }
    }

    /// The maxima, the means, the lengths and three axes.
    #[inline(always)]
    fn aggregated_runs(&self) -> usize {
        2 * self.runs + 4
    }

    /// Fills in what one run of a row's messages gives.
    #[inline(always)]
    fn aggregate<const FIRST: bool>(&self, simd: impl Simd, [row, run]: [usize; 2], edges: &[Edge], out: &mut [Lanes]) {
        let (mut largest, mut sum, mut pulls, share) = (ZERO, ZERO, [ZERO; 3], 1.0 / self.degree as f32);
        self.send::<FIRST, _>(
            simd,
            [row, run],
            edges,
            #[inline(always)]
            |edge, source, message| {
                let message = simd.larger(ZERO, message);
                (largest, sum) = (simd.larger(largest, message), simd.plus(sum, message));
                for axis in 0..if FIRST { 3 } else { 0 } {
                    let pull =
                        simd.fused(message, edges[edge][EDGE_FEATURES + axis], self.source_vectors[source][axis]);
                    pulls[axis] = simd.plus(pulls[axis], pull);
                }
            },
        );
        (out[run], out[self.runs + run]) = (largest, simd.fused(sum, share, ZERO));
        if FIRST {
            let [lengths, vectors @ ..] = &mut out[2 * self.runs..][..4] else { unreachable!() };
            for axis in 0..3 {
                vectors[axis] = simd.fused(pulls[axis], share, self.own_vectors[row][axis]);
            }
            for c in 0..COLUMNS {
                let [x, y, z] = [vectors[0][c], vectors[1][c], vectors[2][c]];
                lengths[c] = (x * x + y * y + z * z + SHORTEST * SHORTEST).sqrt();
            }
        }
    }
}
