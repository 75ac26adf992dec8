//! A matrix product, a sum and a ReLU in one pass.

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
        Matrix::by_blocks(x.rows, weight.width, |rows, out| {
            set_product(out, x.slice(rows.clone()), weight);
            let floor = if self.0 == Activation::Relu { 0.0 } else { f32::NEG_INFINITY };
            vectorised! {
                for (row, out) in rows.zip(out.chunks_exact_mut(weight.width)) {
                    for (out, addend) in out.iter_mut().zip(addend.row(row.min(addend.rows - 1))) {
                        *out = simd::larger(floor, *out + addend);
                    }
                }
            }
        })
    }

    fn backward(&self, [x, weight, addend]: [View; 3], output: View, gradient: View) -> [Matrix; 3] {
        let width = weight.width;
        let floor = if self.0 == Activation::Relu { 0.0 } else { f32::NEG_INFINITY };
        let passed = Matrix::by_blocks(x.rows, width, |rows, out| {
            vectorised! {
                for (row, out) in rows.zip(out.chunks_exact_mut(width)) {
                    for ((out, &y), &gradient) in out.iter_mut().zip(output.row(row)).zip(gradient.row(row)) {
                        *out = if y <= floor { 0.0 } else { gradient };
                    }
                }
            }
        });
        let gradient = passed.view();
        let transposed = weight.transposed().to_matrix();
        let of_x =
            Matrix::by_blocks(x.rows, x.width, |rows, out| set_product(out, gradient.slice(rows), transposed.view()));
        let of_weight = Matrix::sum_of_parts(x.rows, |rows| {
            let mut sum = Matrix::zeros(x.width, width);
            add_product(&mut sum.values, width, x.slice(rows.clone()).transposed(), gradient.slice(rows));
            sum
        });
        let of_addend = if addend.rows == x.rows { passed } else { column_sums(gradient) };
        [of_x, of_weight, of_addend]
    }
}

fn column_sums(x: View) -> Matrix {
    Matrix::sum_of_parts(x.rows, |rows| {
        let mut sum = Matrix::zeros(1, x.width);
        vectorised! {
            for row in rows {
                simd::add(&mut sum.values, x.row(row));
            }
        }
        sum
    })
}
