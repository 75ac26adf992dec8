//! A matrix product, a sum and a ReLU in one pass.

use std::ops::Range;

use burn::prelude::*;
use burn::tensor::activation;
use pulp::{Arch, Simd, WithSimd};

use super::kernel::{self, Kernel};
use super::lanes::{COLUMNS, Lanes, OnLanes};
use super::matrix::{Matrix, View, add_product, set_product};
use super::panels::Panels;
use super::simd::{self, vectorised};

/// Six rows of sums fill AVX2's registers.
const ROWS: usize = 6;

/// What follows a linear map.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Activation {
    /// Nothing.
    Identity,
    /// `max(0, x)`.
    Relu,
}

impl Activation {
    /// The lowest value that it lets through.
    pub(super) fn floor(self) -> f32 {
        if self == Self::Relu { 0.0 } else { f32::NEG_INFINITY }
    }

    /// `x` after it.
    pub fn apply(self, x: Tensor<2>) -> Tensor<2> {
        if self == Self::Relu { activation::relu(x) } else { x }
    }
}

/// `activation(x · weight + addend)`: `[rows, in] · [in, out]`, plus a bias `[1, out]` or a residual `[rows, out]`.
pub fn linear(x: Tensor<2>, weight: Tensor<2>, addend: Tensor<2>, activation: Activation) -> Tensor<2> {
    let inputs = [x, weight, addend];
    if kernel::is_on_cpu(&inputs[0]) { kernel::run(Linear(activation), inputs) } else { plain(inputs, activation) }
}

pub(super) fn plain([x, weight, addend]: [Tensor<2>; 3], activation: Activation) -> Tensor<2> {
    activation.apply(x.matmul(weight) + addend)
}

struct Linear(Activation);

impl Kernel<3> for Linear {
    fn forward(&self, [x, weight, addend]: [View; 3]) -> Matrix {
        clipped_product(x, weight, addend, self.0.floor())
    }

    fn backward(&self, [x, weight, addend]: [View; 3], output: View, gradient: View) -> [Matrix; 3] {
        let width = weight.width;
        let pass = |rows: Range<usize>, out: &mut [f32]| {
            let (output, gradient) = (output.slice(rows.clone()).values(), gradient.slice(rows).values());
            match self.0 {
                Activation::Identity => out.copy_from_slice(gradient),
                Activation::Relu => vectorised! {
                    for ((out, &output), &gradient) in out.iter_mut().zip(output).zip(gradient) {
                        *out = simd::gate(output, gradient);
                    }
                },
            }
        };
        let is_residual = addend.rows == x.rows;
        let passed = (is_residual || self.0 == Activation::Relu).then(|| Matrix::by_blocks(x.rows, width, pass));
        let gradient = passed.as_ref().map_or(gradient, Matrix::view);
        let of_x = clipped_product(gradient, weight.transposed(), Matrix::zeros(1, x.width).view(), f32::NEG_INFINITY);
        let of_weight = Matrix::sum_of_parts(x.rows, |rows| {
            let mut sum = Matrix::zeros(x.width, width);
            add_product(&mut sum.values, width, x.slice(rows.clone()).transposed(), gradient.slice(rows));
            sum
        });
        let of_bias = (!is_residual).then(|| column_sums(gradient));
        [of_x, of_weight, of_bias.or(passed).expect("the addend is one or the other")]
    }
}

/// `max(floor, x · weight + addend)`, where `addend` has one row or one for each.
fn clipped_product(x: View, weight: View, addend: View, floor: f32) -> Matrix {
    let width = weight.width;
    if Panels::suit(weight) {
        let product = Product { x, weight: Panels::new(weight), addend, floor };
        return Matrix::by_blocks(x.rows, width, |rows, out| Arch::new().dispatch(Fill(&product, rows, out)));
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

/// Some rows of a product.
struct Fill<'a>(&'a Product<'a>, Range<usize>, &'a mut [f32]);

impl WithSimd for Fill<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self(product, rows, out) = self;
        let parts = product.addend.width / COLUMNS;
        let (out, whole) = (out.as_chunks_mut().0, rows.len() / ROWS * ROWS);
        for part in 0..parts {
            for row in (0..whole).step_by(ROWS) {
                product.tile::<ROWS>(simd, rows.start + row, part, &mut out[row * parts..]);
            }
            for row in whole..rows.len() {
                product.tile::<1>(simd, rows.start + row, part, &mut out[row * parts..]);
            }
        }
    }
}

impl Product<'_> {
    #[inline(always)]
    fn tile<const N: usize>(&self, simd: impl Simd, first: usize, part: usize, out: &mut [Lanes]) {
        let (addend, parts) = (self.addend.values().as_chunks().0, self.addend.width / COLUMNS);
        let mut sums = [[0.0; COLUMNS]; N];
        for (row, sums) in sums.iter_mut().enumerate() {
            *sums = addend[(first + row).min(self.addend.rows - 1) * parts + part];
        }
        let sums = self.weight.add_to(simd, sums, self.x.slice(first..first + N).values(), part);
        for row in 0..N {
            out[row * parts + part] = simd.larger([self.floor; COLUMNS], sums[row]);
        }
    }
}

fn column_sums(x: View) -> Matrix {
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
