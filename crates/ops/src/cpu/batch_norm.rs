//! Training batch norm and ReLU, over rows that each stand for several copies. Memory bounds it, so it makes few passes.

use std::ops::Range;

use burn::prelude::*;
use rayon::prelude::*;

use super::kernel::{self, Buffer, Kernel};
use super::matrix::{BLOCK, Matrix, View, pieces, tensor};
use super::simd::{self, vectorised};
use crate::resident::Resident;
use crate::types::{Activation, EPSILON, Moments};

pub fn batch_norm(inputs: [Tensor<2>; 3], copies: &Resident<f32>, activation: Activation) -> (Tensor<2>, Moments) {
    let (norm, moments) = BatchNorm::new(Buffer::of(&inputs[0]).view(), copies, activation);
    (kernel::run(norm, inputs), moments)
}

/// Each block's two sums for each column. They are in f32 within a block, and are to be added in f64 across blocks: one
/// running f32 sum would spoil the gradients.
fn block_sums(x: View, add: impl Fn(Range<usize>, [&mut [f32]; 2]) + Sync) -> Vec<[Vec<f32>; 2]> {
    let sum_block = |rows| {
        let mut sums = [(); 2].map(|()| vec![0.0; x.width]);
        vectorised! { add(rows, sums.each_mut().map(|sums| &mut sums[..])) };
        sums
    };
    Vec::from_iter(pieces(0..x.rows, BLOCK)).into_par_iter().map(sum_block).collect()
}

/// The sums of `term(block, column)` over the blocks.
fn totals<T>(blocks: &[T], width: usize, term: impl Fn(&T, usize) -> f64) -> Vec<f64> {
    let mut totals = vec![0.0; width];
    for block in blocks {
        totals.iter_mut().enumerate().for_each(|(column, total)| *total += term(block, column));
    }
    totals
}

pub(super) struct BatchNorm {
    copies: Resident<f32>,
    total: f64,
    mean: Vec<f32>,
    inverse_deviation: Vec<f32>,
    floor: f32,
}

impl BatchNorm {
    pub(super) fn new(x: View, copies: &Resident<f32>, activation: Activation) -> (Self, Moments) {
        let counts = Vec::from_iter(copies.chunks(BLOCK).map(|copies| copies.iter().sum::<f32>()));
        // A block's squares are about its own mean, so that they are summed while it is in cache.
        let blocks = block_sums(
            x,
            #[inline(always)]
            |rows, [mean, squares]| {
                let count = counts[rows.start / BLOCK];
                for row in rows.clone() {
                    simd::add_scaled(mean, x.row(row), copies[row] / count);
                }
                for row in rows {
                    let copies = copies[row];
                    for ((sum, x), mean) in squares.iter_mut().zip(x.row(row)).zip(&*mean) {
                        *sum += (x - mean) * (x - mean) * copies;
                    }
                }
            },
        );
        let counts = counts.into_iter().map(f64::from);
        let (total, blocks): (f64, Vec<_>) = (counts.clone().sum(), counts.zip(blocks).collect());
        let mean = totals(&blocks, x.width, |(count, [own, _]), c| count * f64::from(own[c]) / total);
        let squares = totals(&blocks, x.width, |(count, [own, squares]), c| {
            f64::from(squares[c]) + count * (f64::from(own[c]) - mean[c]).powi(2)
        });
        let over = |sums: &[f64], count: f64| Vec::from_iter(sums.iter().map(|sum| (sum / count) as f32));
        let row = |values| tensor(values, x.width, &Device::flex());
        let moments = Moments { mean: row(over(&mean, 1.0)), variance: row(over(&squares, (total - 1.0).max(1.0))) };
        let inverse_deviation =
            over(&squares, total).iter().map(|variance| (variance + EPSILON).sqrt().recip()).collect();
        let (copies, mean, floor) = (copies.clone(), over(&mean, 1.0), activation.floor());
        (Self { copies, total, mean, inverse_deviation, floor }, moments)
    }

    fn gain(&self, scale: View) -> Vec<f32> {
        scale.row(0).iter().zip(&self.inverse_deviation).map(|(scale, inverse)| scale * inverse).collect()
    }

    /// The gradients of `x`, the scale and the shift. `passed` writes that of a row's normalised values, and `sums` has
    /// them summed by blocks: as they are, and times the centred `x`.
    pub(super) fn gradients(
        &self,
        [x, scale]: [View; 2],
        sums: &[[Vec<f32>; 2]],
        passed: impl Fn(usize, &mut [f32]) + Sync,
    ) -> [Matrix; 3] {
        let (width, gain) = (x.width, self.gain(scale));
        let [plain, centred] = [0, 1].map(|kind| totals(sums, width, |block, c| f64::from(block[kind][c])));
        let per_column = |value: &dyn Fn(usize) -> f64| (0..width).map(|c| value(c) as f32).collect::<Vec<_>>();
        let inverse = |c: usize| f64::from(self.inverse_deviation[c]);
        let level = per_column(&|c| plain[c] / self.total);
        let slope = per_column(&|c| centred[c] * inverse(c) * inverse(c) / self.total);
        let of_x = Matrix::by_blocks(x.rows, width, |rows, out| {
            vectorised! {
                let (mean, gain, level, slope) = (&self.mean[..width], &gain[..width], &level[..width], &slope[..width]);
                for (row, out) in rows.zip(out.chunks_exact_mut(width)) {
                    passed(row, out);
                    let (x, copies) = (&x.row(row)[..width], self.copies[row]);
                    for c in 0..width {
                        out[c] = gain[c] * (out[c] - copies * (level[c] + (x[c] - mean[c]) * slope[c]));
                    }
                }
            }
        });
        let of_scale = per_column(&|c| centred[c] * inverse(c));
        [of_x, Matrix { values: of_scale, width }, Matrix { values: per_column(&|c| plain[c]), width }]
    }

    /// The `sums` for [`Self::gradients`], over the rows of `x`.
    pub(super) fn sums(&self, x: View, passed: impl Fn(usize, &mut [f32]) + Sync) -> Vec<[Vec<f32>; 2]> {
        let width = x.width;
        block_sums(
            x,
            #[inline(always)]
            |rows, [plain, centred]| {
                let (plain, centred, mean) = (&mut plain[..width], &mut centred[..width], &self.mean[..width]);
                let gradient = &mut vec![0.0; width][..width];
                for row in rows {
                    passed(row, gradient);
                    let x = &x.row(row)[..width];
                    for c in 0..width {
                        plain[c] += gradient[c];
                        centred[c] += gradient[c] * (x[c] - mean[c]);
                    }
                }
            },
        )
    }
}

impl Kernel<3> for BatchNorm {
    fn forward(&self, [x, scale, shift]: [View; 3]) -> Matrix {
        let (width, gain, floor) = (x.width, self.gain(scale), self.floor);
        Matrix::by_blocks(x.rows, width, |rows, out| {
            vectorised! {
                let (mean, gain, shift) = (&self.mean[..width], &gain[..width], &shift.row(0)[..width]);
                for (row, out) in rows.zip(out.chunks_exact_mut(width)) {
                    let x = &x.row(row)[..width];
                    for c in 0..width {
                        out[c] = simd::larger(floor, (x[c] - mean[c]) * gain[c] + shift[c]);
                    }
                }
            }
        })
    }

    fn backward(&self, [x, scale, shift]: [View; 3], _: View, gradient: View) -> [Matrix; 3] {
        let (width, gain, floor) = (x.width, self.gain(scale), self.floor);
        // The output is quicker to work out again than to read.
        let passed = std::convert::identity(
            #[inline(always)]
            |row: usize, out: &mut [f32]| {
                let (mean, gain, shift) = (&self.mean[..width], &gain[..width], &shift.row(0)[..width]);
                let (x, gradient, out) = (&x.row(row)[..width], &gradient.row(row)[..width], &mut out[..width]);
                for c in 0..width {
                    out[c] = simd::gate((x[c] - mean[c]) * gain[c] + shift[c] - floor, gradient[c]);
                }
            },
        );
        self.gradients([x, scale], &self.sums(x, passed), passed)
    }
}
