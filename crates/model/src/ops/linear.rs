//! A matrix product, a sum and a ReLU in one pass.

use std::ops::Range;

use burn::prelude::*;
use burn::tensor::activation;

use super::kernel::{self, Kernel};
use super::matrix::{Matrix, View, add_product, set_product};
use super::simd::{self, vectorised};

/// What follows a linear map.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Activation {
    /// Nothing.
    Identity,
    /// `max(0, x)`.
    Relu,
}

/// `activation(x · weight + addend)`: `[rows, in] · [in, out]`, plus a bias `[1, out]` or a residual `[rows, out]`.
pub fn linear(x: Tensor<2>, weight: Tensor<2>, addend: Tensor<2>, activation: Activation) -> Tensor<2> {
    let inputs = [x, weight, addend];
    if kernel::is_on_cpu(&inputs[0]) { kernel::run(Linear(activation), inputs) } else { plain(inputs, activation) }
}

pub(super) fn plain([x, weight, addend]: [Tensor<2>; 3], activation: Activation) -> Tensor<2> {
    let y = x.matmul(weight) + addend;
    if activation == Activation::Relu { activation::relu(y) } else { y }
}

struct Linear(Activation);

impl Kernel<3> for Linear {
    fn forward(&self, [x, weight, addend]: [View; 3]) -> Matrix {
        let width = weight.width;
        Matrix::by_blocks(x.rows, width, |rows, out| {
            set_product(out, x.slice(rows.clone()), weight);
            let floor = if self.0 == Activation::Relu { 0.0 } else { f32::NEG_INFINITY };
            vectorised! {
                for width;
                for (row, out) in rows.zip(out.chunks_exact_mut(width)) {
                    add_and_clip(out, &addend.row(row.min(addend.rows - 1))[..width], floor);
                }
            }
        })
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
        let transposed = weight.transposed().to_matrix();
        let of_x =
            Matrix::by_blocks(x.rows, x.width, |rows, out| set_product(out, gradient.slice(rows), transposed.view()));
        let of_weight = Matrix::sum_of_parts(x.rows, |rows| {
            let mut sum = Matrix::zeros(x.width, width);
            add_product(&mut sum.values, width, x.slice(rows.clone()).transposed(), gradient.slice(rows));
            sum
        });
        let of_bias = (!is_residual).then(|| column_sums(gradient));
        [of_x, of_weight, of_bias.or(passed).expect("the addend is one or the other")]
    }
}

#[inline(always)]
fn add_and_clip(out: &mut [f32], addend: &[f32], floor: f32) {
    out.iter_mut().zip(addend).for_each(|(out, addend)| *out = simd::larger(floor, *out + addend));
}

fn column_sums(x: View) -> Matrix {
    Matrix::sum_of_parts(x.rows, |rows| {
        let (mut sum, width) = (Matrix::zeros(1, x.width), x.width);
        vectorised! {
            for width;
            for row in x.slice(rows).values().chunks_exact(width) {
                simd::add(&mut sum.values[..width], row);
            }
        }
        sum
    })
}
