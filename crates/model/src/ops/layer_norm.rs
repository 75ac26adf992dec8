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

impl Kernel<3> for LayerNorm {
    fn forward(&self, [x, scale, shift]: [View; 3]) -> Matrix {
        Matrix::by_blocks(x.rows, x.width, |rows, out| {
            vectorised! {
                for (row, out) in rows.zip(out.chunks_exact_mut(x.width)) {
                    standardise(x.row(row), out);
                    for ((out, scale), shift) in out.iter_mut().zip(scale.row(0)).zip(shift.row(0)) {
                        *out = *out * scale + shift;
                    }
                }
            }
        })
    }

    fn backward(&self, [x, scale, _]: [View; 3], _: View, gradient: View) -> [Matrix; 3] {
        let width = x.width;
        let (of_x, [of_scale, of_shift]) = Matrix::with_sums(x.rows, width, |rows, out| {
            let (mut of_scale, mut of_shift) = (Matrix::zeros(1, width), Matrix::zeros(1, width));
            let mut standard = vec![0.0; width];
            vectorised! {
                let (standard, of_scale, scale) = (&mut standard[..width], &mut of_scale.values[..width], &scale.row(0)[..width]);
                for (row, out) in rows.zip(out.chunks_exact_mut(width)) {
                    let (inverse, gradient) = (standardise(x.row(row), standard), &gradient.row(row)[..width]);
                    simd::add(&mut of_shift.values, gradient);
                    for c in 0..width {
                        of_scale[c] += gradient[c] * standard[c];
                        out[c] = gradient[c] * scale[c];
                    }
                    let (level, slope) = (simd::sum(out) / width as f32, simd::dot(out, standard) / width as f32);
                    for c in 0..width {
                        out[c] = (out[c] - level - standard[c] * slope) * inverse;
                    }
                }
            }
            [of_scale, of_shift]
        });
        [of_x, of_scale, of_shift]
    }
}
