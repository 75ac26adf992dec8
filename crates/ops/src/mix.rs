//! Weighted sums of chosen rows: grouping and interpolation.

use std::sync::Arc;

use burn::prelude::*;

use super::kernel::{self, Kernel};
use super::matrix::{Matrix, View};
use super::simd::{self, vectorised};
use super::{take, tensor};

/// For each output row, `N` input rows with their weights.
pub type Blend<const N: usize> = Arc<[[(u32, f32); N]]>;

/// `[blend.len(), width]`: each row is its weighted sum of rows of `x`.
pub fn mix<const N: usize>(x: Tensor<2>, blend: &Blend<N>) -> Tensor<2> {
    if kernel::is_on_cpu(&x) { kernel::run(Mix(blend.clone()), [x]) } else { plain(x, blend) }
}

pub(super) fn plain<const N: usize>(x: Tensor<2>, blend: &Blend<N>) -> Tensor<2> {
    let (terms, width) = (blend.as_flattened(), x.dims()[1]);
    let weights = tensor(terms.iter().map(|term| term.1).collect(), 1, &x.device());
    let weighted = take(x, terms.iter().map(|term| term.0)) * weights;
    weighted.reshape([blend.len(), N, width]).sum_dim(1).reshape([blend.len(), width])
}

struct Mix<const N: usize>(Blend<N>);

impl<const N: usize> Kernel<1> for Mix<N> {
    fn forward(&self, [x]: [View; 1]) -> Matrix {
        Matrix::by_blocks(self.0.len(), x.width, |rows, out| {
            vectorised! {
                for (terms, out) in self.0[rows].iter().zip(out.chunks_exact_mut(x.width)) {
                    for &(source, weight) in terms {
                        simd::add_scaled(out, x.row(source as usize), weight);
                    }
                }
            }
        })
    }

    fn backward(&self, [x]: [View; 1], _: View, gradient: View) -> [Matrix; 1] {
        let mut of_x = Matrix::zeros(x.rows, x.width);
        vectorised! {
            for (row, terms) in self.0.iter().enumerate() {
                for &(source, weight) in terms {
                    simd::add_scaled(of_x.row_mut(source as usize), gradient.row(row), weight);
                }
            }
        }
        [of_x]
    }
}
