//! Weighted sums of chosen rows: grouping and interpolation.

use burn::prelude::*;

use super::kernel::{self, Kernel};
use super::matrix::{Matrix, View};
use super::simd::{self, vectorised};
use crate::indices::Blend;

pub fn mix<const N: usize>(x: Tensor<2>, blend: &Blend<N>) -> Tensor<2> {
    kernel::run(Mix(blend.clone()), [x])
}

struct Mix<const N: usize>(Blend<N>);

impl<const N: usize> Mix<N> {
    #[inline(always)]
    fn terms(&self, row: usize) -> impl Iterator<Item = (&u32, &f32)> {
        self.0.sources.rows[row * N..][..N].iter().zip(&self.0.weights[row * N..][..N])
    }
}

impl<const N: usize> Kernel<1> for Mix<N> {
    fn forward(&self, [x]: [View; 1]) -> Matrix {
        Matrix::by_blocks(self.0.rows(), x.width, |rows, out| {
            vectorised! {
                for (row, out) in rows.zip(out.chunks_exact_mut(x.width)) {
                    for (&source, &weight) in self.terms(row) {
                        simd::add_scaled(out, x.row(source as usize), weight);
                    }
                }
            }
        })
    }

    fn backward(&self, [x]: [View; 1], _: View, gradient: View) -> [Matrix; 1] {
        let mut of_x = Matrix::zeros(x.rows, x.width);
        vectorised! {
            for row in 0..self.0.rows() {
                for (&source, &weight) in self.terms(row) {
                    simd::add_scaled(of_x.row_mut(source as usize), gradient.row(row), weight);
                }
            }
        }
        [of_x]
    }
}
