//! The way back through aggregated messages, which are made again instead of being kept.

use std::ops::Range;

use rayon::prelude::*;
use sfd_cloud::simd::{COLUMNS, Lanes, OnLanes, Simd, ZERO};
use sfd_cloud::with_simd;

use super::sender::{Axes, Edge, Sender};
use crate::cpu::matrix::{Matrix, View, add_product, parts, pieces};
use crate::cpu::simd::{self, vectorised};
use crate::types::{EDGE_FEATURES, EDGE_VALUES, VECTORS};

/// Rows whose edges' gradients are held at once, in the first levels of cache.
const ROWS: usize = 16;

/// Where one row's gradients go.
struct Receiver<'a> {
    own: &'a mut [Lanes],
    own_vectors: &'a mut Axes,
    edges: &'a mut [Lanes],
    /// The row at which `source_scalars` and `source_vectors` begin.
    first_source: usize,
    source_scalars: &'a mut [Lanes],
    source_vectors: &'a mut [Axes],
}

impl Sender<'_> {
    pub fn backward(&self, inputs: [View; 5], aggregated: [View; 2]) -> [Matrix; 5] {
        let part = |rows| with_simd!(|simd| self.terms(simd, rows, aggregated));
        let terms: Vec<_> = parts(inputs[0].rows).into_par_iter().map(part).collect();
        std::array::from_fn(|input| {
            let mut sum = Matrix::zeros(inputs[input].rows, inputs[input].width);
            for (first, term) in terms.iter().map(|terms| &terms[input]) {
                vectorised! { simd::add(&mut sum.values[first * sum.width..], &term.values) }
            }
            sum
        })
    }

    /// Some rows' term of each input's gradient, and the row at which that begins.
    #[inline(always)]
    fn terms(&self, simd: impl Simd, span: Range<usize>, [output, gradient]: [View; 2]) -> [(usize, Matrix); 5] {
        let (width, degree, runs) = (self.runs * COLUMNS, self.degree, self.runs);
        let sources = self.sources[span.start * degree..span.end * degree].iter().map(|&source| source as usize);
        let (first_source, last) = sources.fold((usize::MAX, 0), |(low, high), at| (low.min(at), high.max(at)));
        let end = |rows: usize| [width, 3 * VECTORS].map(|width| Matrix::zeros(rows, width));
        let [[mut own, mut own_vectors], [mut source_scalars, mut source_vectors]] =
            [span.len(), last + 1 - first_source].map(end);
        let mut of_weight = Matrix::zeros(EDGE_FEATURES, width);
        let [mut edges, mut of_edges] = [EDGE_VALUES, width].map(|width| Matrix::zeros(ROWS * degree, width));
        for rows in pieces(span.clone(), ROWS) {
            let scratch = edges.values.as_chunks_mut().0.chunks_exact_mut(degree);
            let scratch = scratch.zip(of_edges.values.as_chunks_mut().0.chunks_exact_mut(degree * runs));
            for (row, (edges, of_edges)) in rows.clone().zip(scratch) {
                let mut into = Receiver {
                    own: own.row_mut(row - span.start).as_chunks_mut().0,
                    own_vectors: &mut own_vectors.values.as_chunks_mut().0.as_chunks_mut().0[row - span.start],
                    edges: of_edges,
                    first_source,
                    source_scalars: source_scalars.values.as_chunks_mut().0,
                    source_vectors: source_vectors.values.as_chunks_mut().0.as_chunks_mut().0,
                };
                let aggregated = [output.row(row).as_chunks().0, gradient.row(row).as_chunks().0];
                self.unpack(row, edges);
                self.distribute::<true>(simd, [row, 0], edges, aggregated, &mut into);
                for run in 1..runs {
                    self.distribute::<false>(simd, [row, run], edges, aggregated, &mut into);
                }
            }
            let [edges, of_edges] = [&edges, &of_edges].map(|all| all.view().slice(0..rows.len() * degree));
            add_product(&mut of_weight.values, width, edges.columns(0..EDGE_FEATURES).transposed(), of_edges);
        }
        let (start, source) = (span.start, first_source);
        [(start, own), (start, own_vectors), (source, source_scalars), (source, source_vectors), (0, of_weight)]
    }

    #[inline(always)]
    fn distribute<const FIRST: bool>(
        &self,
        simd: impl Simd,
        [row, run]: [usize; 2],
        edges: &[Edge],
        [output, gradient]: [&[Lanes]; 2],
        into: &mut Receiver,
    ) {
        let (runs, share) = (self.runs, 1.0 / self.degree as f32);
        let (largest, mut unclaimed, of_mean) =
            (output[run], gradient[run], simd.fused(gradient[runs + run], share, ZERO));
        let (mut of_own, mut of_vectors, mut of_pulls) = (ZERO, [ZERO; 3], [ZERO; 3]);
        for axis in 0..if FIRST { 3 } else { 0 } {
            let (lengths, at) = (2 * runs, 2 * runs + 1 + axis);
            for c in 0..COLUMNS {
                into.own_vectors[axis][c] = gradient[at][c] + gradient[lengths][c] / output[lengths][c] * output[at][c];
            }
            (of_vectors[axis], of_pulls[axis]) =
                (into.own_vectors[axis], simd.fused(into.own_vectors[axis], share, ZERO));
        }
        self.send::<FIRST, _>(
            simd,
            [row, run],
            edges,
            #[inline(always)]
            |edge, source, message| {
                let (step, source) = (&edges[edge][EDGE_FEATURES..], source - into.first_source);
                let mut of_edge = simd.plus(of_mean, simd.claim(&mut unclaimed, message, largest));
                for axis in 0..if FIRST { 3 } else { 0 } {
                    of_edge = simd.fused(of_pulls[axis], step[axis], of_edge);
                }
                let (of_edge, of_source) = (simd.gate(message, of_edge), &mut into.source_scalars[source * runs + run]);
                (of_own, *of_source) = (simd.plus(of_own, of_edge), simd.plus(*of_source, of_edge));
                into.edges[edge * runs + run] = of_edge;
                for axis in 0..if FIRST { 3 } else { 0 } {
                    let of_source = &mut into.source_vectors[source][axis];
                    *of_source = simd.fused(of_edge, step[axis], simd.plus(*of_source, of_pulls[axis]));
                    of_vectors[axis] = simd.fused(of_edge, step[axis], of_vectors[axis]);
                }
            },
        );
        into.own[run] = of_own;
        if FIRST {
            *into.own_vectors = of_vectors;
        }
    }
}
