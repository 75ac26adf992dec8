//! The maximum over groups of unequal size.

use burn::prelude::*;

use super::kernel::{self, Kernel};
use super::matrix::{Matrix, View};
use super::simd::{self, vectorised};
use crate::indices::Spans;

pub fn ragged_max(x: Tensor<2>, groups: &Spans) -> Tensor<2> {
    kernel::run(RaggedMax(groups.clone()), [x])
}

struct RaggedMax(Spans);

impl Kernel<1> for RaggedMax {
    fn forward(&self, [x]: [View; 1]) -> Matrix {
        Matrix::by_blocks(self.0.count(), x.width, |groups, out| {
            vectorised! {
                for (group, out) in groups.zip(out.chunks_exact_mut(x.width)) {
                    let group = self.0.get(group);
                    out.copy_from_slice(x.row(group.start));
                    for row in group.start + 1..group.end {
                        out.iter_mut().zip(x.row(row)).for_each(|(out, &x)| *out = simd::larger(*out, x));
                    }
                }
            }
        })
    }

    fn backward(&self, [x]: [View; 1], output: View, gradient: View) -> [Matrix; 1] {
        let mut of_x = Matrix::zeros(x.rows, x.width);
        let mut unclaimed = vec![0.0; x.width];
        vectorised! {
            for (index, group) in self.0.iter().enumerate() {
                unclaimed.copy_from_slice(gradient.row(index));
                for row in group {
                    let candidates = x.row(row).iter().zip(output.row(index));
                    for ((out, unclaimed), (&x, &largest)) in of_x.row_mut(row).iter_mut().zip(&mut unclaimed).zip(candidates) {
                        *out = simd::claim(unclaimed, x == largest);
                    }
                }
            }
        }
        [of_x]
    }
}
