//! Self-attention within each of several sequences, over rows that each stand for several copies.
//!
//! A band of queries is taken at once, one in each lane. Its attention map stays in cache, and is never stored.

use std::ops::Range;

use burn::prelude::*;
use rayon::prelude::*;
use sfd_cloud::simd::{COLUMNS, Lanes, OnLanes, Simd, ZERO};
use sfd_cloud::with_simd;

use super::kernel::{self, Kernel};
use super::matrix::{Matrix, View};
use super::simd;
use super::tiles::{Tile, Tiles};
use crate::indices::Sequences;
use crate::types::Dropout;

pub fn attention(x: Tensor<2>, heads: usize, sequences: &Sequences, dropout: Option<Dropout>) -> Tensor<2> {
    kernel::run(Attention { heads, sequences: sequences.clone(), dropout }, [x])
}

struct Attention {
    heads: usize,
    sequences: Sequences,
    dropout: Option<Dropout>,
}

impl Attention {
    /// `N` matrices side by side, of which `part` gives each head's share. Sequences are taken in parallel.
    fn by_heads<const N: usize>(&self, x: View, part: impl Fn(&Head) -> [Tiles; N] + Sync) -> Matrix {
        let width = x.width / 3;
        let mut matrix = Matrix::zeros(x.rows, N * width);
        let mut rest = &mut matrix.values[..];
        let spans = self.sequences.spans.iter();
        let tasks: Vec<_> = spans
            .map(|span| (span.clone(), rest.split_off_mut(..span.len() * N * width).expect("spans cover the rows")))
            .collect();
        tasks.into_par_iter().for_each(|(span, out)| {
            for head in (0..self.heads).map(|head| Head::new(self, x, span.clone(), head)) {
                for (index, tiles) in part(&head).iter().enumerate() {
                    tiles.write(
                        out.chunks_exact_mut(N * width).map(|row| &mut row[index * width..][head.columns.clone()]),
                    );
                }
            }
        });
        matrix
    }
}

impl Kernel<1> for Attention {
    fn forward(&self, [x]: [View; 1]) -> Matrix {
        self.by_heads(x, |head| [with_simd!(|simd| head.forward(simd))])
    }

    fn backward(&self, [x]: [View; 1], output: View, gradient: View) -> [Matrix; 1] {
        [self.by_heads(x, |head| with_simd!(|simd| head.backward(simd, output, gradient)))]
    }
}

/// One head of one sequence.
struct Head<'a> {
    span: Range<usize>,
    columns: Range<usize>,
    queries: Tiles,
    keys: Tiles,
    values: Tiles,
    copies: &'a [f32],
    scale: f32,
    dropout: Option<Dropout>,
}

impl<'a> Head<'a> {
    fn new(attention: &'a Attention, x: View, span: Range<usize>, head: usize) -> Self {
        let width = x.width / 3;
        let depth = width / attention.heads;
        let columns = head * depth..(head + 1) * depth;
        let [queries, keys, values] = [0, width, 2 * width]
            .map(|start| Tiles::new(x.slice(span.clone()).columns(start + columns.start..start + columns.end)));
        Self {
            copies: &attention.sequences.copies[span.clone()],
            scale: (depth as f32).sqrt().recip(),
            dropout: attention.dropout.map(|draw| Dropout { seed: draw.seed.wrapping_add(head as u32), ..draw }),
            span,
            columns,
            queries,
            keys,
            values,
        }
    }

    fn zeros(&self) -> Tiles {
        Tiles::zeros(self.span.len(), self.columns.len())
    }

    #[inline(always)]
    fn forward(&self, simd: impl Simd) -> Tiles {
        let (queries, mut out) = (self.queries.each_transposed(), self.zeros());
        let mut map = vec![Tile::ZERO; self.span.len().div_ceil(COLUMNS)];
        for band in 0..map.len() {
            let (inverse, starts) = (self.exponentials(simd, queries.band(band), &mut map), self.starts(band));
            for (keys, shares) in map.iter_mut().enumerate() {
                self.drop_out(simd, shares, keys, &starts);
                for (out, values) in out.band_mut(band).iter_mut().zip(self.values.band(keys)) {
                    out.add_product::<true, _>(simd, values, shares);
                }
            }
            for out in out.band_mut(band) {
                multiply(simd, out, inverse);
            }
        }
        out.each_transposed()
    }

    /// The gradients of the queries, the keys and the values.
    #[inline(always)]
    fn backward(&self, simd: impl Simd, output: View, gradient: View) -> [Tiles; 3] {
        let [output, gradient] =
            [output, gradient].map(|all| Tiles::new(all.slice(self.span.clone()).columns(self.columns.clone())));
        let [queries, output, of_output] = [&self.queries, &output, &gradient].map(Tiles::each_transposed);
        let [mut of_queries, mut of_keys, mut of_values] = [(); 3].map(|()| self.zeros());
        let mut map = vec![Tile::ZERO; self.span.len().div_ceil(COLUMNS)];
        for band in 0..map.len() {
            let (inverse, starts) = (self.exponentials(simd, queries.band(band), &mut map), self.starts(band));
            let mut expected = ZERO;
            for (output, of_output) in output.band(band).iter().zip(of_output.band(band)) {
                for (&output, &of_output) in output.iter().zip(of_output.iter()) {
                    expected = simd.plus(expected, simd.times(output, of_output));
                }
            }
            for (keys, shares) in map.iter_mut().enumerate() {
                multiply(simd, shares, inverse);
                let (mut dropped, mut of_logits) = (*shares, dots(simd, self.values.band(keys), of_output.band(band)));
                self.drop_out(simd, &mut dropped, keys, &starts);
                for key in 0..COLUMNS {
                    let own = simd.times(of_logits[key], dropped[key]);
                    let centred = simd.fused(simd.times(expected, shares[key]), -1.0, own);
                    of_logits[key] = simd.times(centred, [self.scale; COLUMNS]);
                }
                for part in 0..gradient.band(band).len() {
                    of_queries.band_mut(band)[part].add_product::<true, _>(
                        simd,
                        &self.keys.band(keys)[part],
                        &of_logits,
                    );
                    of_keys.band_mut(keys)[part].add_product::<false, _>(
                        simd,
                        &of_logits,
                        &self.queries.band(band)[part],
                    );
                    of_values.band_mut(keys)[part].add_product::<false, _>(simd, &dropped, &gradient.band(band)[part]);
                }
            }
        }
        [of_queries.each_transposed(), of_keys, of_values]
    }

    /// Fills `map` with the softmax's numerators, a row for each key, and returns the inverse of its denominators.
    #[inline(always)]
    fn exponentials(&self, simd: impl Simd, queries: &[Tile], map: &mut [Tile]) -> Lanes {
        let (mut peak, mut total) = ([f32::MIN; COLUMNS], ZERO);
        for (keys, (logits, copies)) in map.iter_mut().zip(self.copies.chunks(COLUMNS)).enumerate() {
            *logits = dots(simd, self.keys.band(keys), queries);
            for &logits in &logits[..copies.len()] {
                peak = simd.larger(peak, logits);
            }
        }
        for (logits, copies) in map.iter_mut().zip(self.copies.chunks(COLUMNS)) {
            for logits in &mut logits[..copies.len()] {
                *logits = simd.times(simd.fused(peak, -1.0, *logits), [self.scale; COLUMNS]);
            }
            for logit in logits[..copies.len()].as_flattened_mut() {
                *logit = simd::exp(*logit);
            }
            for (shares, &copies) in logits.iter_mut().zip(copies) {
                *shares = simd.times(*shares, [copies; COLUMNS]);
                total = simd.plus(total, *shares);
            }
        }
        total.map(f32::recip)
    }

    /// The counters of dropout's mask, between a band of queries and the first band of keys.
    fn starts(&self, band: usize) -> [[u32; COLUMNS]; COLUMNS] {
        let start = |query| self.dropout.map_or(0, |dropout| dropout.start(self.span.start + band * COLUMNS + query));
        let starts: [u32; COLUMNS] = std::array::from_fn(start);
        std::array::from_fn(|key| starts.map(|start| start.wrapping_add(key as u32)))
    }

    #[inline(always)]
    fn drop_out(&self, simd: impl Simd, shares: &mut Tile, keys: usize, starts: &[[u32; COLUMNS]; COLUMNS]) {
        let Some(dropout) = self.dropout else { return };
        let (factor, mut factors) = (dropout.factors(), Tile::ZERO);
        for (out, &start) in factors.as_flattened_mut().iter_mut().zip(starts.as_flattened()) {
            *out = factor(start, keys * COLUMNS);
        }
        for ((shares, &factors), &copies) in shares.iter_mut().zip(factors.iter()).zip(&self.copies[keys * COLUMNS..]) {
            if copies == 1.0 {
                *shares = simd.times(*shares, factors);
            }
        }
    }
}

/// The dot product of each of a band's `rows` with each of the `columns`.
#[inline(always)]
fn dots(simd: impl Simd, rows: &[Tile], columns: &[Tile]) -> Tile {
    let mut sums = Tile::ZERO;
    for (rows, columns) in rows.iter().zip(columns) {
        sums.add_product::<false, _>(simd, rows, columns);
    }
    sums
}

#[inline(always)]
fn multiply(simd: impl Simd, tile: &mut Tile, factors: Lanes) {
    for row in tile.iter_mut() {
        *row = simd.times(*row, factors);
    }
}
