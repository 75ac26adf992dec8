//! Dropout whose mask is a function of a seed, so that a resumed run draws the same one.

use burn::prelude::*;

use super::kernel::{self, Kernel};
use super::matrix::{Matrix, View};
use super::simd::vectorised;
use crate::types::Dropout;

impl Dropout {
    /// Where a row's counter starts.
    #[inline(always)]
    pub(super) fn start(self, row: usize) -> u32 {
        scramble(scramble(row as u32) ^ self.seed)
    }

    /// From a row's start and a column to its factor: 0, or what keeps the mean.
    #[inline(always)]
    pub(super) fn factors(self) -> impl Fn(u32, usize) -> f32 {
        let (cut, kept) = (self.cut(), self.kept());
        #[inline(always)]
        move |start: u32, column| if scramble(start.wrapping_add(column as u32)) < cut { 0.0 } else { kept }
    }
}

#[inline(always)]
fn scramble(x: u32) -> u32 {
    let x = (x ^ (x >> 16)).wrapping_mul(0x7feb_352d);
    let x = (x ^ (x >> 15)).wrapping_mul(0x846c_a68b);
    x ^ (x >> 16)
}

pub fn dropout(x: Tensor<2>, draw: Dropout) -> Tensor<2> {
    kernel::run(draw, [x])
}

impl Kernel<1> for Dropout {
    fn forward(&self, [x]: [View; 1]) -> Matrix {
        Matrix::by_blocks(x.rows, x.width, |rows, out| {
            vectorised! {
                for (row, out) in rows.zip(out.chunks_exact_mut(x.width)) {
                    let (start, factor) = (self.start(row), self.factors());
                    for (column, (out, x)) in out.iter_mut().zip(x.row(row)).enumerate() {
                        *out = x * factor(start, column);
                    }
                }
            }
        })
    }

    fn backward(&self, _: [View; 1], _: View, gradient: View) -> [Matrix; 1] {
        [self.forward([gradient])]
    }
}
