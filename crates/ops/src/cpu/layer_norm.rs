//! Layer norm.

use burn::prelude::*;
use sfd_cloud::simd::{COLUMNS, Lanes, OnLanes, Simd, ZERO};
use sfd_cloud::with_simd;

use super::kernel::{self, Kernel};
use super::matrix::{Matrix, View};
use crate::types::EPSILON;

pub fn layer_norm([x, scale, shift]: [Tensor<2>; 3]) -> Tensor<2> {
    if x.dims()[1].is_multiple_of(COLUMNS) {
        return kernel::run(LayerNorm, [x, scale, shift]);
    }
    let centred = x.clone() - x.mean_dim(1);
    centred.clone() / (centred.square().mean_dim(1) + EPSILON).sqrt() * scale + shift
}

struct LayerNorm;

impl Kernel<3> for LayerNorm {
    fn forward(&self, [x, scale, shift]: [View; 3]) -> Matrix {
        Matrix::by_blocks(x.rows, x.width, |rows, out| {
            with_simd!(|simd| forward(simd, [x.slice(rows), scale, shift], out))
        })
    }

    fn backward(&self, [x, scale, _]: [View; 3], _: View, gradient: View) -> [Matrix; 3] {
        let (of_x, [of_scale, of_shift]) = Matrix::with_sums(x.rows, x.width, |rows, out| {
            with_simd!(|simd| backward(simd, [x.slice(rows.clone()), scale, gradient.slice(rows)], out))
        });
        [of_x, of_scale, of_shift]
    }
}

/// Writes the standardised `row` to `out`, and returns the inverse of its deviation.
#[inline(always)]
fn standardise(simd: impl Simd, row: &[Lanes], out: &mut [Lanes]) -> f32 {
    let (share, mut sum, mut squares) = (1.0 / (row.len() * COLUMNS) as f32, ZERO, ZERO);
    for &run in row {
        sum = simd.plus(sum, run);
    }
    let less_mean = [-simd.total(sum) * share; COLUMNS];
    for (out, &run) in out.iter_mut().zip(row) {
        *out = simd.plus(run, less_mean);
        squares = simd.plus(squares, simd.times(*out, *out));
    }
    let inverse = (simd.total(squares) * share + EPSILON).sqrt().recip();
    for out in out {
        *out = simd.times(*out, [inverse; COLUMNS]);
    }
    inverse
}

/// `inputs` are some rows, the scale and the shift.
#[inline(always)]
fn forward(simd: impl Simd, inputs: [View; 3], out: &mut [f32]) {
    let [x, scale, shift] = inputs.map(|all| all.values().as_chunks().0);
    for (row, out) in x.chunks_exact(scale.len()).zip(out.as_chunks_mut().0.chunks_exact_mut(scale.len())) {
        standardise(simd, row, out);
        for ((out, &scale), &shift) in out.iter_mut().zip(scale).zip(shift) {
            *out = simd.plus(simd.times(*out, scale), shift);
        }
    }
}

/// `inputs` are some rows, the scale and the rows' output gradient. Writes their own gradient to `out`, and returns their
/// terms of the scale's and the shift's.
#[inline(always)]
fn backward(simd: impl Simd, inputs: [View; 3], out: &mut [f32]) -> [Matrix; 2] {
    let ([x, scale, gradient], width) = (inputs.map(|all| all.values().as_chunks().0), inputs[0].width);
    let (runs, mut sums) = (scale.len(), [(); 2].map(|()| Matrix::zeros(1, width)));
    let [of_scale, of_shift] = sums.each_mut().map(|sum| sum.values.as_chunks_mut().0);
    let rows = x.chunks_exact(runs).zip(gradient.chunks_exact(runs));
    for ((row, gradient), out) in rows.zip(out.as_chunks_mut().0.chunks_exact_mut(runs)) {
        let (inverse, mut level, mut slope) = (standardise(simd, row, out), ZERO, ZERO);
        for run in 0..runs {
            of_scale[run] = simd.plus(of_scale[run], simd.times(gradient[run], out[run]));
            of_shift[run] = simd.plus(of_shift[run], gradient[run]);
            let scaled = simd.times(gradient[run], scale[run]);
            (level, slope) = (simd.plus(level, scaled), simd.plus(slope, simd.times(scaled, out[run])));
        }
        let [level, slope] = [simd.total(level), simd.total(slope)].map(|sum| -sum / width as f32);
        for run in 0..runs {
            let levelled = simd.plus(simd.times(gradient[run], scale[run]), [level; COLUMNS]);
            out[run] = simd.times(simd.fused(out[run], slope, levelled), [inverse; COLUMNS]);
        }
    }
    sums
}
