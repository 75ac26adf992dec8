//! Self-attention within each of several sequences, over rows that each stand for several copies.

use std::ops::Range;

use burn::prelude::*;
use rayon::prelude::*;

use super::kernel::{self, Kernel};
use super::matrix::{Matrix, View, add_product, pieces, set_product};
use super::simd::{self, vectorised};
use crate::indices::Sequences;
use crate::types::Dropout;

/// Queries handled at once: their attention map stays in cache, and is never stored.
const QUERIES: usize = 64;

pub fn attention(x: Tensor<2>, heads: usize, sequences: &Sequences, dropout: Option<Dropout>) -> Tensor<2> {
    kernel::run(Attention { heads, sequences: sequences.clone(), dropout }, [x])
}

struct Attention {
    heads: usize,
    sequences: Sequences,
    dropout: Option<Dropout>,
}

impl Attention {
    /// A matrix of `width` columns, filled by `fill(head, its sequence's rows)`, sequences in parallel.
    fn by_heads(&self, x: View, width: usize, fill: impl Fn(&Head, &mut [f32]) + Sync) -> Matrix {
        let mut matrix = Matrix::zeros(x.rows, width);
        let mut rest = &mut matrix.values[..];
        let spans = self.sequences.spans.iter();
        let tasks: Vec<_> = spans
            .map(|span| (span.clone(), rest.split_off_mut(..span.len() * width).expect("spans cover the rows")))
            .collect();
        tasks.into_par_iter().for_each(|(span, out)| {
            (0..self.heads).for_each(|head| fill(&Head::new(self, x, span.clone(), head), out));
        });
        matrix
    }
}

/// One head of one sequence.
struct Head<'a> {
    span: Range<usize>,
    columns: Range<usize>,
    queries: View<'a>,
    keys: View<'a>,
    values: View<'a>,
    keys_transposed: Matrix,
    copies: &'a [f32],
    scale: f32,
    dropout: Option<Dropout>,
}

impl<'a> Head<'a> {
    fn new(attention: &'a Attention, x: View<'a>, span: Range<usize>, head: usize) -> Self {
        let width = x.width / 3;
        let depth = width / attention.heads;
        let columns = head * depth..(head + 1) * depth;
        let [queries, keys, values] = [0, width, 2 * width]
            .map(|start| x.slice(span.clone()).columns(start + columns.start..start + columns.end));
        Self {
            keys_transposed: keys.transposed().to_matrix(),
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

    /// The attention of some queries to every key, before dropout.
    fn map(&self, queries: Range<usize>) -> Matrix {
        let mut map = Matrix::zeros(queries.len(), self.span.len());
        set_product(&mut map.values, self.queries.slice(queries), self.keys_transposed.view());
        vectorised! {
            for row in map.values.chunks_exact_mut(map.width) {
                let peak = simd::reduce(row, row, f32::MIN, |a, _| a, simd::larger);
                for (logit, copies) in row.iter_mut().zip(self.copies) {
                    *logit = simd::exp((*logit - peak) * self.scale) * copies;
                }
                let inverse = simd::sum(row).recip();
                row.iter_mut().for_each(|share| *share *= inverse);
            }
        }
        map
    }

    fn drop_out(&self, map: &mut Matrix, queries: Range<usize>) {
        let Some(dropout) = self.dropout else { return };
        vectorised! {
            for (query, row) in queries.zip(map.values.chunks_exact_mut(map.width)) {
                let factor = dropout.factors(self.span.start + query);
                for (key, (share, &copies)) in row.iter_mut().zip(self.copies).enumerate() {
                    let factor = factor(key);
                    *share *= if copies == 1.0 { factor } else { 1.0 };
                }
            }
        }
    }
}

impl Kernel<1> for Attention {
    fn forward(&self, [x]: [View; 1]) -> Matrix {
        let width = x.width / 3;
        self.by_heads(x, width, |head, out| {
            for queries in pieces(0..head.span.len(), QUERIES) {
                let mut map = head.map(queries.clone());
                head.drop_out(&mut map, queries.clone());
                add_product(&mut out[queries.start * width + head.columns.start..], width, map.view(), head.values);
            }
        })
    }

    fn backward(&self, [x]: [View; 1], output: View, gradient: View) -> [Matrix; 1] {
        let (width, stride) = (output.width, x.width);
        [self.by_heads(x, stride, |head, out| {
            let [output, gradient] =
                [output, gradient].map(|all| all.slice(head.span.clone()).columns(head.columns.clone()));
            let (values_transposed, column) = (head.values.transposed().to_matrix(), head.columns.start);
            for queries in pieces(0..head.span.len(), QUERIES) {
                let map = head.map(queries.clone());
                let mut dropped = map.clone();
                head.drop_out(&mut dropped, queries.clone());
                let mut of_logits = Matrix::zeros(queries.len(), map.width);
                set_product(&mut of_logits.values, gradient.slice(queries.clone()), values_transposed.view());
                vectorised! {
                    for (row, query) in queries.clone().enumerate() {
                        let expected = simd::dot(gradient.row(query), output.row(query));
                        let shares = map.view().row(row).iter().zip(dropped.view().row(row));
                        for (of_logit, (share, dropped)) in of_logits.row_mut(row).iter_mut().zip(shares) {
                            *of_logit = (*of_logit * dropped - expected * share) * head.scale;
                        }
                    }
                }
                let of_logits = of_logits.view();
                add_product(&mut out[queries.start * stride + column..], stride, of_logits, head.keys);
                add_product(
                    &mut out[width + column..],
                    stride,
                    of_logits.transposed(),
                    head.queries.slice(queries.clone()),
                );
                add_product(
                    &mut out[2 * width + column..],
                    stride,
                    dropped.view().transposed(),
                    gradient.slice(queries),
                );
            }
        })]
    }
}
