//! The maximum over groups of unequal size.

use std::ops::Range;
use std::sync::Arc;

use burn::prelude::*;

use super::kernel::{self, Kernel};
use super::matrix::{Matrix, View};
use super::simd::{self, vectorised};
use super::take;

/// `[groups.len(), width]`: the largest value of each column in each run of rows. No run may be empty.
pub fn ragged_max(x: Tensor<2>, groups: &Arc<[Range<usize>]>) -> Tensor<2> {
    if kernel::is_on_cpu(&x) { kernel::run(RaggedMax(groups.clone()), [x]) } else { plain(x, groups) }
}

pub(super) fn plain(x: Tensor<2>, groups: &[Range<usize>]) -> Tensor<2> {
    let (longest, width) = (groups.iter().map(Range::len).max().unwrap_or(1).next_power_of_two(), x.dims()[1]);
    let padded = groups.iter().flat_map(|group| group.clone().cycle().take(longest));
    let members = take(x, padded.map(|row| row as u32)).reshape([groups.len(), longest, width]);
    members.max_dim(1).reshape([groups.len(), width])
}

struct RaggedMax(Arc<[Range<usize>]>);

impl Kernel<1> for RaggedMax {
    fn forward(&self, [x]: [View; 1]) -> Matrix {
        Matrix::by_blocks(self.0.len(), x.width, |groups, out| {
            vectorised! {
                for (group, out) in self.0[groups].iter().zip(out.chunks_exact_mut(x.width)) {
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
                for row in group.clone() {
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
