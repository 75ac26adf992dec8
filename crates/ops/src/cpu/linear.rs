//! A matrix product, a sum and a ReLU in one pass.

use std::ops::Range;

use burn::prelude::*;
use sfd_cloud::simd::{COLUMNS, Lanes, OnLanes, Simd, ZERO};
use sfd_cloud::with_simd;

use super::kernel::{self, Kernel};
use super::matrix::{Matrix, View, add_product, set_product};
use super::panels::Panels;
use super::simd::{self, vectorised};
use super::sparse;
use crate::types::Activation;

pub fn product(inputs: [Tensor<2>; 2]) -> Tensor<2> {
    kernel::run(Linear(Activation::Identity), inputs)
}

pub fn linear(inputs: [Tensor<2>; 3], activation: Activation) -> Tensor<2> {
    kernel::run(Linear(activation), inputs)
}

struct Linear(Activation);

impl Kernel<2> for Linear {
    fn forward(&self, [x, weight]: [View; 2]) -> Matrix {
        bare_product(x, weight)
    }

    fn backward(&self, [x, weight]: [View; 2], _: View, gradient: View) -> [Matrix; 2] {
        [input_gradient(weight, gradient), weight_gradient(x, gradient)]
    }
}

impl Kernel<3> for Linear {
    fn forward(&self, [x, weight, addend]: [View; 3]) -> Matrix {
        clipped_product(x, weight, addend, self.0.floor())
    }

    fn backward(&self, [x, weight, addend]: [View; 3], output: View, gradient: View) -> [Matrix; 3] {
        let passed = (self.0 == Activation::Relu).then(|| gated(output, gradient));
        let gradient = passed.as_ref().map_or(gradient, Matrix::view);
        let (of_x, of_weight) = (input_gradient(weight, gradient), weight_gradient(x, gradient));
        let copy = |rows, out: &mut [f32]| out.copy_from_slice(gradient.slice(rows).values());
        let of_addend = match (addend.rows == x.rows, self.0) {
            (false, _) => Some(column_sums(gradient)),
            (true, Activation::Identity) => Some(Matrix::by_blocks(x.rows, weight.width, copy)),
            (true, Activation::Relu) => passed,
        };
        [of_x, of_weight, of_addend.expect("a ReLU's gradient is gated")]
    }
}

/// The part of `gradient` that gets back through a ReLU whose result was `output`.
pub fn gated(output: View, gradient: View) -> Matrix {
    Matrix::by_blocks(output.rows, output.width, |rows, out| {
        let (output, gradient) = (output.slice(rows.clone()).values(), gradient.slice(rows).values());
        vectorised! {
            for ((out, &output), &gradient) in out.iter_mut().zip(output).zip(gradient) {
                *out = simd::gate(output, gradient);
            }
        }
    })
}

/// `gradient · weightᵀ`.
pub fn input_gradient(weight: View, gradient: View) -> Matrix {
    bare_product(gradient, weight.transposed())
}

/// `xᵀ · gradient`.
pub fn weight_gradient(x: View, gradient: View) -> Matrix {
    Matrix::sum_of_parts(x.rows, |rows| {
        let mut sum = Matrix::zeros(x.width, gradient.width);
        add_product(&mut sum.values, gradient.width, x.slice(rows.clone()).transposed(), gradient.slice(rows));
        sum
    })
}

fn bare_product(x: View, weight: View) -> Matrix {
    clipped_product(x, weight, Matrix::zeros(1, weight.width).view(), Activation::Identity.floor())
}

/// `max(floor, x · weight + addend)`, where `addend` has one row or one for each.
pub fn clipped_product(x: View, weight: View, addend: View, floor: f32) -> Matrix {
    let width = weight.width;
    if sparse::suits(x, weight) {
        return sparse::clipped_product(x, weight, addend, floor);
    }
    if Panels::suit(weight) {
        let product = Product { x, weight: Panels::new(weight), addend, floor };
        return Matrix::by_blocks(x.rows, width, |rows, out| with_simd!(|simd| product.multiply(simd, rows, out)));
    }
    let weight = weight.contiguous();
    Matrix::by_blocks(x.rows, width, |rows, out| {
        set_product(out, x.slice(rows.clone()), View::new(&weight, width));
        vectorised! {
            for (row, out) in rows.zip(out.chunks_exact_mut(width)) {
                let terms = out.iter_mut().zip(addend.row(row.min(addend.rows - 1)));
                terms.for_each(|(out, addend)| *out = simd::larger(floor, *out + addend));
            }
        }
    })
}

struct Product<'a> {
    x: View<'a>,
    weight: Panels,
    addend: View<'a>,
    floor: f32,
}

impl Product<'_> {
    #[inline(always)]
    fn multiply<S: Simd>(&self, simd: S, rows: Range<usize>, out: &mut [f32]) {
        let out = out.as_chunks_mut().0;
        // The sums of a tile fill the registers: 16 of AVX-512's, or 12 of AVX2's.
        match (S::F32_LANES, self.addend.width / COLUMNS % 2) {
            (COLUMNS, 0) => self.fill::<8, 2>(simd, rows, out),
            (COLUMNS, _) => self.fill::<8, 1>(simd, rows, out),
            _ => self.fill::<6, 1>(simd, rows, out),
        }
    }

    #[inline(always)]
    fn fill<const N: usize, const RUNS: usize>(&self, simd: impl Simd, rows: Range<usize>, out: &mut [Lanes]) {
        let (parts, whole) = (self.addend.width / COLUMNS, rows.len() / N * N);
        for part in (0..parts).step_by(RUNS) {
            for row in (0..whole).step_by(N) {
                self.tile::<N, RUNS>(simd, rows.start + row, part, &mut out[row * parts..]);
            }
            for row in whole..rows.len() {
                self.tile::<1, RUNS>(simd, rows.start + row, part, &mut out[row * parts..]);
            }
        }
    }

    #[inline(always)]
    fn tile<const N: usize, const RUNS: usize>(&self, simd: impl Simd, first: usize, part: usize, out: &mut [Lanes]) {
        let (addend, parts) = (self.addend.values().as_chunks().0, self.addend.width / COLUMNS);
        let stride = if self.addend.rows == 1 { 0 } else { parts };
        let mut sums = [[ZERO; RUNS]; N];
        for (row, sums) in sums.iter_mut().enumerate() {
            sums.copy_from_slice(&addend[(first + row) * stride + part..][..RUNS]);
        }
        let sums = self.weight.add_to(simd, sums, self.x.slice(first..first + N).values(), part);
        for (row, sums) in sums.into_iter().enumerate() {
            for (out, sum) in out[row * parts + part..][..RUNS].iter_mut().zip(sums) {
                *out = simd.larger([self.floor; COLUMNS], sum);
            }
        }
    }
}

pub fn column_sums(x: View) -> Matrix {
    Matrix::sum_of_parts(x.rows, |rows| {
        let mut sum = Matrix::zeros(1, x.width);
        vectorised! {
            for row in x.slice(rows).values().chunks_exact(x.width) {
                simd::add(&mut sum.values, row);
            }
        }
        sum
    })
}
