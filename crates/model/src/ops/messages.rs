//! Message passing: a message along each link, pooled at once so that it is never stored.

use std::ops::Range;
use std::sync::Arc;

use burn::prelude::*;
use burn::tensor::activation::relu;
use sfd_lgd::graph::{EDGE_FEATURES, Links};

use super::kernel::{self, Kernel};
use super::matrix::{Matrix, View, add_product, pieces, set_product};
use super::simd::{self, vectorised};
use super::{take, tensor};

/// Rows whose messages are held at once, in the first levels of cache.
const ROWS: usize = 16;

/// The maximum and the mean, `[rows, 2 × width]`, of `relu(own[i] + theirs[j] + features[i, j] · weight)` over the
/// links from each row `i`.
pub fn messages(own: Tensor<2>, theirs: Tensor<2>, weight: Tensor<2>, links: &Arc<Links>) -> Tensor<2> {
    let inputs = [own, theirs, weight];
    if kernel::is_on_cpu(&inputs[0]) { kernel::run(Messages(links.clone()), inputs) } else { plain(inputs, links) }
}

pub(super) fn plain([own, theirs, weight]: [Tensor<2>; 3], links: &Links) -> Tensor<2> {
    let [rows, width] = own.dims();
    let along = tensor(links.features.clone(), EDGE_FEATURES, &own.device()).matmul(weight);
    let sent = (along + take(theirs, links.targets.iter().copied())).reshape([rows, links.fan, width]);
    let messages = relu(sent + own.reshape([rows, 1, width]));
    Tensor::cat(vec![messages.clone().max_dim(1), messages.mean_dim(1)], 2).reshape([rows, 2 * width])
}

struct Messages(Arc<Links>);

impl Messages {
    fn links_of(&self, rows: &Range<usize>) -> (View<'_>, &[u32]) {
        let links = rows.start * self.0.fan..rows.end * self.0.fan;
        (View::new(&self.0.features, EDGE_FEATURES).slice(links.clone()), &self.0.targets[links])
    }
}

impl Kernel<3> for Messages {
    fn forward(&self, [own, theirs, weight]: [View; 3]) -> Matrix {
        let (width, fan) = (own.width, self.0.fan);
        Matrix::by_blocks(own.rows, 2 * width, |block, out| {
            let mut along = Matrix::zeros(ROWS * fan, width);
            for (rows, out) in pieces(block, ROWS).zip(out.chunks_mut(ROWS * 2 * width)) {
                let (features, targets) = self.links_of(&rows);
                set_product(&mut along.values, features, weight);
                let along = along.view();
                vectorised! {
                    for (index, (row, out)) in rows.zip(out.chunks_exact_mut(2 * width)).enumerate() {
                        let (largest, mean) = out.split_at_mut(width);
                        let (mean, own) = (&mut mean[..width], &own.row(row)[..width]);
                        for link in index * fan..(index + 1) * fan {
                            let (along, theirs) = (&along.row(link)[..width], &theirs.row(targets[link] as usize)[..width]);
                            for c in 0..width {
                                let message = simd::relu(along[c] + theirs[c] + own[c]);
                                largest[c] = simd::larger(largest[c], message);
                                mean[c] += message;
                            }
                        }
                        mean.iter_mut().for_each(|mean| *mean *= 1.0 / fan as f32);
                    }
                }
            }
        })
    }

    fn backward(&self, [own, theirs, weight]: [View; 3], output: View, gradient: View) -> [Matrix; 3] {
        let (width, fan) = (own.width, self.0.fan);
        let (of_own, [of_theirs, of_weight]) = Matrix::with_sums(own.rows, width, |part, out| {
            let (mut of_theirs, mut of_weight) =
                (Matrix::zeros(theirs.rows, width), Matrix::zeros(EDGE_FEATURES, width));
            let (mut along, mut unclaimed) = (Matrix::zeros(ROWS * fan, width), vec![0.0; width]);
            for (rows, out) in pieces(part, ROWS).zip(out.chunks_mut(ROWS * width)) {
                let (features, targets) = self.links_of(&rows);
                set_product(&mut along.values, features, weight);
                // Each link's term is replaced by its gradient.
                vectorised! {
                    let unclaimed = &mut unclaimed[..width];
                    for (index, (row, out)) in rows.zip(out.chunks_exact_mut(width)).enumerate() {
                        let (own, largest) = (&own.row(row)[..width], &output.row(row)[..width]);
                        let (of_largest, of_mean) = gradient.row(row).split_at(width);
                        let (of_mean, share) = (&of_mean[..width], 1.0 / fan as f32);
                        unclaimed.copy_from_slice(of_largest);
                        for link in index * fan..(index + 1) * fan {
                            let target = targets[link] as usize;
                            let (along, theirs) = (&mut along.row_mut(link)[..width], &theirs.row(target)[..width]);
                            for c in 0..width {
                                let message = along[c] + theirs[c] + own[c];
                                let claimed = simd::claim(&mut unclaimed[c], message == largest[c]);
                                along[c] = simd::gate(message, claimed + of_mean[c] * share);
                            }
                            simd::add(out, along);
                            simd::add(of_theirs.row_mut(target), along);
                        }
                    }
                }
                add_product(&mut of_weight.values, width, features.transposed(), along.view().slice(0..features.rows));
            }
            [of_theirs, of_weight]
        });
        [of_own, of_theirs, of_weight]
    }
}
