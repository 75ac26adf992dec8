//! Layer norm.

use burn::prelude::*;

use super::EPSILON;
use super::kernel::{self, Kernel};
use super::matrix::{Matrix, View};
use super::simd::{self, vectorised};

/// Gives each row a mean of 0 and a variance of 1, then applies `scale` and `shift`, `[1, width]` each.
pub fn layer_norm(x: Tensor<2>, scale: Tensor<2>, shift: Tensor<2>) -> Tensor<2> {
    let inputs = [x, scale, shift];
    if kernel::is_on_cpu(&inputs[0]) { kernel::run(LayerNorm, inputs) } else { plain(inputs) }
}

pub(super) fn plain([x, scale, shift]: [Tensor<2>; 3]) -> Tensor<2> {
    let centred = x.clone() - x.mean_dim(1);
    centred.clone() / (centred.square().mean_dim(1) + EPSILON).sqrt() * scale + shift
}

struct LayerNorm;

/// Writes the standardised `row` to `out`, and returns the inverse of its deviation.
#[inline(always)]
fn standardise(row: &[f32], out: &mut [f32]) -> f32 {
    let mean = simd::sum(row) / row.len() as f32;
    out.iter_mut().zip(row).for_each(|(out, x)| *out = x - mean);
    let inverse = (simd::dot(out, out) / row.len() as f32 + EPSILON).sqrt().recip();
    out.iter_mut().for_each(|out| *out *= inverse);
    inverse
}

#[inline(always)]
fn normalise(out: &mut [f32], x: &[f32], scale: &[f32], shift: &[f32]) {
    standardise(x, out);
    out.iter_mut().zip(scale).zip(shift).for_each(|((out, scale), shift)| *out = *out * scale + shift);
}

/// Turns `out` from the standardised row into the row's gradient, and adds the row's part of the scale's.
#[inline(always)]
fn pull_back(out: &mut [f32], of_scale: &mut [f32], scaled: &mut [f32], gradient: &[f32], scale: &[f32], inverse: f32) {
    for c in 0..out.len() {
        of_scale[c] += gradient[c] * out[c];
        scaled[c] = gradient[c] * scale[c];
    }
    let (level, slope) = (simd::sum(scaled) / out.len() as f32, simd::dot(scaled, out) / out.len() as f32);
    out.iter_mut().zip(scaled).for_each(|(out, scaled)| *out = (*scaled - level - *out * slope) * inverse);
}

impl Kernel<3> for LayerNorm {
    fn forward(&self, [x, scale, shift]: [View; 3]) -> Matrix {
        let width = x.width;
        Matrix::by_blocks(x.rows, width, |rows, out| {
            vectorised! {
                for width;
                for (x, out) in x.slice(rows).values().chunks_exact(width).zip(out.chunks_exact_mut(width)) {
                    normalise(&mut out[..width], &x[..width], &scale.row(0)[..width], &shift.row(0)[..width]);
                }
            }
        })
    }

    fn backward(&self, [x, scale, _]: [View; 3], _: View, gradient: View) -> [Matrix; 3] {
        let width = x.width;
        let (of_x, [of_scale, of_shift]) = Matrix::with_sums(x.rows, width, |rows, out| {
            let [mut of_scale, mut of_shift, mut scratch] = [(); 3].map(|()| Matrix::zeros(1, width));
            vectorised! {
                for width;
                let (of_scale, scratch) = (&mut of_scale.values[..width], &mut scratch.values[..width]);
                for (row, out) in rows.zip(out.chunks_exact_mut(width)) {
                    let (out, gradient) = (&mut out[..width], &gradient.row(row)[..width]);
                    let inverse = standardise(&x.row(row)[..width], out);
                    pull_back(out, of_scale, scratch, gradient, &scale.row(0)[..width], inverse);
                    simd::add(&mut of_shift.values[..width], gradient);
                }
            }
            [of_scale, of_shift]
        });
        [of_x, of_scale, of_shift]
    }
}
