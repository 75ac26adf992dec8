//! The way back through pooled messages, which are made again instead of being kept.

use std::ops::Range;

use pulp::{Arch, Simd, WithSimd};
use rayon::prelude::*;
use sfd_local::graph::{EDGE_FEATURES, EDGE_VALUES};

use super::VECTORS;
use super::sender::{Axes, Link, Sender};
use crate::lanes::{COLUMNS, Lanes, OnLanes, ZERO};
use crate::matrix::{Matrix, View, add_product, parts, pieces};
use crate::simd::{self, vectorised};

/// Rows whose links' gradients are held at once, in the first levels of cache.
const ROWS: usize = 16;

/// Some rows, with the output and its gradient.
struct Part<'a>(&'a Sender<'a>, Range<usize>, [View<'a>; 2]);

/// Where one row's gradients go.
struct Receiver<'a> {
    own: &'a mut [Lanes],
    own_vectors: &'a mut Axes,
    links: &'a mut [Lanes],
    /// The row at which `theirs` and `their_vectors` begin.
    first_target: usize,
    theirs: &'a mut [Lanes],
    their_vectors: &'a mut [Axes],
}

impl WithSimd for Part<'_> {
    /// Its term of each input's gradient, and the row at which that begins.
    type Output = [(usize, Matrix); 5];

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Self::Output {
        let Self(sender, span, [output, gradient]) = self;
        let (width, fan, runs) = (sender.runs * COLUMNS, sender.fan, sender.runs);
        let targets = sender.targets[span.start * fan..span.end * fan].iter().map(|&target| target as usize);
        let (first_target, last) = targets.fold((usize::MAX, 0), |(low, high), at| (low.min(at), high.max(at)));
        let end = |rows: usize| [width, 3 * VECTORS].map(|width| Matrix::zeros(rows, width));
        let [[mut own, mut own_vectors], [mut theirs, mut their_vectors]] =
            [span.len(), last + 1 - first_target].map(end);
        let mut of_weight = Matrix::zeros(EDGE_FEATURES, width);
        let [mut links, mut of_links] = [EDGE_VALUES, width].map(|width| Matrix::zeros(ROWS * fan, width));
        for rows in pieces(span.clone(), ROWS) {
            let scratch = links.values.as_chunks_mut().0.chunks_exact_mut(fan);
            let scratch = scratch.zip(of_links.values.as_chunks_mut().0.chunks_exact_mut(fan * runs));
            for (row, (links, of_links)) in rows.clone().zip(scratch) {
                let mut into = Receiver {
                    own: own.row_mut(row - span.start).as_chunks_mut().0,
                    own_vectors: &mut own_vectors.values.as_chunks_mut().0.as_chunks_mut().0[row - span.start],
                    links: of_links,
                    first_target,
                    theirs: theirs.values.as_chunks_mut().0,
                    their_vectors: their_vectors.values.as_chunks_mut().0.as_chunks_mut().0,
                };
                let pooled = [output.row(row).as_chunks().0, gradient.row(row).as_chunks().0];
                sender.unpack(row, links);
                sender.unpool::<true>(simd, [row, 0], links, pooled, &mut into);
                for run in 1..runs {
                    sender.unpool::<false>(simd, [row, run], links, pooled, &mut into);
                }
            }
            let [links, of_links] = [&links, &of_links].map(|all| all.view().slice(0..rows.len() * fan));
            add_product(&mut of_weight.values, width, links.columns(0..EDGE_FEATURES).transposed(), of_links);
        }
        let (start, target) = (span.start, first_target);
        [(start, own), (start, own_vectors), (target, theirs), (target, their_vectors), (0, of_weight)]
    }
}

impl Sender<'_> {
    pub fn backward(&self, inputs: [View; 5], pooled: [View; 2]) -> [Matrix; 5] {
        let part = |rows| Arch::new().dispatch(Part(self, rows, pooled));
        let terms: Vec<_> = parts(inputs[0].rows).into_par_iter().map(part).collect();
        std::array::from_fn(|input| {
            let mut sum = Matrix::zeros(inputs[input].rows, inputs[input].width);
            for (first, term) in terms.iter().map(|terms| &terms[input]) {
                vectorised! { simd::add(&mut sum.values[first * sum.width..], &term.values) }
            }
            sum
        })
    }

    #[inline(always)]
    fn unpool<const FIRST: bool>(
        &self,
        simd: impl Simd,
        [row, run]: [usize; 2],
        links: &[Link],
        [output, gradient]: [&[Lanes]; 2],
        into: &mut Receiver,
    ) {
        let (runs, share) = (self.runs, 1.0 / self.fan as f32);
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
        self.send::<FIRST>(
            simd,
            [row, run],
            links,
            #[inline(always)]
            |link, target, message| {
                let (step, target) = (&links[link][EDGE_FEATURES..], target - into.first_target);
                let mut of_link = simd.plus(of_mean, simd.claim(&mut unclaimed, message, largest));
                for axis in 0..if FIRST { 3 } else { 0 } {
                    of_link = simd.fused(of_pulls[axis], step[axis], of_link);
                }
                let (of_link, of_target) = (simd.gate(message, of_link), &mut into.theirs[target * runs + run]);
                (of_own, *of_target) = (simd.plus(of_own, of_link), simd.plus(*of_target, of_link));
                into.links[link * runs + run] = of_link;
                for axis in 0..if FIRST { 3 } else { 0 } {
                    let of_target = &mut into.their_vectors[target][axis];
                    *of_target = simd.fused(of_link, step[axis], simd.plus(*of_target, of_pulls[axis]));
                    of_vectors[axis] = simd.fused(of_link, step[axis], of_vectors[axis]);
                }
            },
        );
        into.own[run] = of_own;
        if FIRST {
            *into.own_vectors = of_vectors;
        }
    }
}
