//! Training batch norm and ReLU, over rows that each stand for several copies.

use burn::prelude::*;
use rayon::prelude::*;

use super::kernel::{self, Buffer, Kernel};
use super::matrix::{BLOCK, Matrix, View, pieces, tensor};
use super::simd::{self, vectorised};
use crate::resident::Resident;
use crate::types::{Activation, EPSILON, Moments};

pub fn batch_norm(
    [x, scale, shift]: [Tensor<2>; 3],
    copies: &Resident<f32>,
    activation: Activation,
) -> (Tensor<2>, Moments) {
    let total: f64 = copies.iter().copied().map(f64::from).sum();
    let (mean, variance) = moments(Buffer::of(&x).view(), copies, total);
    let row = |values: &[f32]| tensor(values.to_vec(), values.len(), &Device::flex());
    let moments = Moments { mean: row(&mean), variance: row(&variance) * (total / (total - 1.0).max(1.0)) };
    let inverse_deviation = variance.iter().map(|variance| (variance + EPSILON).sqrt().recip()).collect();
    let kernel = BatchNorm { copies: copies.clone(), total, mean, inverse_deviation, floor: activation.floor() };
    (kernel::run(kernel, [x, scale, shift]), moments)
}

fn moments(x: View, copies: &[f32], total: f64) -> (Vec<f32>, Vec<f32>) {
    let average = |sums: Vec<f64>| sums.iter().map(|sum| (sum / total) as f32).collect::<Vec<_>>();
    let mean = average(sum_rows(
        x.rows,
        x.width,
        #[inline(always)]
        |row, sums| simd::add_scaled(sums, x.row(row), copies[row]),
    ));
    let variance = average(sum_rows(
        x.rows,
        x.width,
        #[inline(always)]
        |row, sums| {
            for ((sum, x), mean) in sums.iter_mut().zip(x.row(row)).zip(&mean) {
                *sum += (x - mean) * (x - mean) * copies[row];
            }
        },
    ));
    (mean, variance)
}

/// Sums in f32 within a block and in f64 across blocks: one running f32 sum would spoil the gradients.
fn sum_rows(rows: usize, width: usize, add: impl Fn(usize, &mut [f32]) + Sync) -> Vec<f64> {
    let blocks: Vec<_> = pieces(0..rows, BLOCK).collect();
    let sum_block = |rows: std::ops::Range<usize>| {
        let mut sums = vec![0.0; width];
        vectorised! {
            for row in rows {
                add(row, &mut sums);
            }
        }
        sums
    };
    let sums: Vec<Vec<f32>> = blocks.into_par_iter().map(sum_block).collect();
    (0..width).map(|column| sums.iter().map(|sums| f64::from(sums[column])).sum()).collect()
}

struct BatchNorm {
    copies: Resident<f32>,
    total: f64,
    mean: Vec<f32>,
    inverse_deviation: Vec<f32>,
    floor: f32,
}

impl BatchNorm {
    fn gain(&self, scale: View) -> Vec<f32> {
        scale.row(0).iter().zip(&self.inverse_deviation).map(|(scale, inverse)| scale * inverse).collect()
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

    fn backward(&self, [x, scale, _]: [View; 3], output: View, gradient: View) -> [Matrix; 3] {
        let (width, gain, floor) = (x.width, self.gain(scale), self.floor);
        let sums = sum_rows(
            x.rows,
            2 * width,
            #[inline(always)]
            |row, sums| {
                let (plain, centred) = sums.split_at_mut(width);
                let (centred, mean) = (&mut centred[..width], &self.mean[..width]);
                let (x, y, gradient) = (&x.row(row)[..width], &output.row(row)[..width], &gradient.row(row)[..width]);
                for c in 0..width {
                    let passed = simd::gate(y[c] - floor, gradient[c]);
                    plain[c] += passed;
                    centred[c] += passed * (x[c] - mean[c]);
                }
            },
        );
        let per_column = |value: &dyn Fn(usize) -> f64| (0..width).map(|c| value(c) as f32).collect::<Vec<_>>();
        let inverse = |c: usize| f64::from(self.inverse_deviation[c]);
        let level = per_column(&|c| sums[c] / self.total);
        let slope = per_column(&|c| sums[width + c] * inverse(c) * inverse(c) / self.total);
        let of_x = Matrix::by_blocks(x.rows, width, |rows, out| {
            vectorised! {
                let (mean, gain, level, slope) = (&self.mean[..width], &gain[..width], &level[..width], &slope[..width]);
                for (row, out) in rows.zip(out.chunks_exact_mut(width)) {
                    let (x, y, gradient) = (&x.row(row)[..width], &output.row(row)[..width], &gradient.row(row)[..width]);
                    let copies = self.copies[row];
                    for c in 0..width {
                        let through_moments = copies * (level[c] + (x[c] - mean[c]) * slope[c]);
                        out[c] = gain[c] * (simd::gate(y[c] - floor, gradient[c]) - through_moments);
                    }
                }
            }
        });
        let of_scale = per_column(&|c| sums[width + c] * inverse(c));
        [of_x, Matrix { values: of_scale, width }, Matrix { values: per_column(&|c| sums[c]), width }]
    }
}
