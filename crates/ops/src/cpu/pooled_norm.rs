//! The maximum of a batch norm over each group of rows. The norm keeps or reverses a column's order, so only the winners
//! are normalised.

use burn::prelude::*;

use super::batch_norm::BatchNorm;
use super::kernel::{self, Buffer, Kernel};
use super::linear::gated;
use super::matrix::{BLOCK, Matrix, View};
use super::simd::vectorised;
use crate::indices::Spans;
use crate::resident::Resident;
use crate::types::{Activation, Moments};

pub fn pooled_batch_norm(inputs: [Tensor<2>; 3], copies: &Resident<f32>, groups: &Spans) -> (Tensor<2>, Moments) {
    let [x, scale, _] = inputs.each_ref().map(Buffer::of);
    let (norm, moments) = BatchNorm::new(x.view(), copies, Activation::Relu);
    let winners = winners(x.view(), scale.view().row(0), groups);
    (kernel::run(Pooled { norm, groups: groups.clone(), winners }, inputs), moments)
}

struct Pooled {
    norm: BatchNorm,
    groups: Spans,
    /// A row for each group: the winning values, and then their places in the group.
    winners: Matrix,
}

fn winners(x: View, scale: &[f32], groups: &Spans) -> Matrix {
    let width = x.width;
    Matrix::by_blocks_of(BLOCK / 16, groups.count(), 2 * width, |indices, out| {
        vectorised! {
            for (index, out) in indices.zip(out.chunks_exact_mut(2 * width)) {
                let (group, (best, places)) = (groups.get(index), out.split_at_mut(width));
                let (places, scale) = (&mut places[..width], &scale[..width]);
                best.copy_from_slice(x.row(group.start));
                for (place, row) in group.enumerate().skip(1) {
                    let x = &x.row(row)[..width];
                    for c in 0..width {
                        let wins = (x[c] - best[c]) * scale[c] > 0.0;
                        best[c] = if wins { x[c] } else { best[c] };
                        places[c] = if wins { place as f32 } else { places[c] };
                    }
                }
            }
        }
    })
}

impl Kernel<3> for Pooled {
    fn forward(&self, [x, scale, shift]: [View; 3]) -> Matrix {
        self.norm.forward([self.winners.view().columns(0..x.width), scale, shift])
    }

    fn backward(&self, [x, scale, _]: [View; 3], output: View, gradient: View) -> [Matrix; 3] {
        let [best, places] = [0, x.width].map(|start| self.winners.view().columns(start..start + x.width));
        let gradient = gated(output, gradient);
        let gradient = gradient.view();
        let sums = self.norm.sums(best, |group, out| out.copy_from_slice(gradient.row(group)));
        let members =
            self.groups.iter().enumerate().flat_map(|(group, rows)| (0..rows.len()).map(move |place| (group, place)));
        let members = Vec::from_iter(members);
        self.norm.gradients(
            [x, scale],
            &sums,
            #[inline(always)]
            |row, out| {
                let (group, place) = members[row];
                for ((out, &winner), &gradient) in out.iter_mut().zip(places.row(group)).zip(gradient.row(group)) {
                    *out = if winner == place as f32 { gradient } else { 0.0 };
                }
            },
        )
    }
}
