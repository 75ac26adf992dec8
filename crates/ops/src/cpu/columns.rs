//! Taking and joining columns.

use std::ops::Range;

use burn::prelude::*;

use super::kernel::{self, Kernel};
use super::matrix::{Matrix, View};

/// `x[:, columns]`.
pub fn columns(x: Tensor<2>, columns: Range<usize>) -> Tensor<2> {
    kernel::run(Columns(columns), [x])
}

pub fn join(both: [Tensor<2>; 2]) -> Tensor<2> {
    Tensor::cat(both.into(), 1)
}

struct Columns(Range<usize>);

impl Kernel<1> for Columns {
    fn forward(&self, [x]: [View; 1]) -> Matrix {
        Matrix::by_blocks(x.rows, self.0.len(), |rows, out| {
            for (row, out) in rows.zip(out.chunks_exact_mut(self.0.len())) {
                out.copy_from_slice(&x.row(row)[self.0.clone()]);
            }
        })
    }

    fn backward(&self, [x]: [View; 1], _: View, gradient: View) -> [Matrix; 1] {
        [Matrix::by_blocks(x.rows, x.width, |rows, out| {
            for (row, out) in rows.zip(out.chunks_exact_mut(x.width)) {
                out[self.0.clone()].copy_from_slice(gradient.row(row));
            }
        })]
    }
}
