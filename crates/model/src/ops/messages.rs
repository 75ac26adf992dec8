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
    let fits = kernel::is_on_cpu(&inputs[0]) && inputs[0].dims()[1].is_multiple_of(COLUMNS);
    if fits { kernel::run(Messages(links.clone()), inputs) } else { plain(inputs, links) }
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

/// Columns whose running maximum and sum stay in registers. Other widths than its multiples take the plain form.
const COLUMNS: usize = 16;

type Lanes = [f32; COLUMNS];

impl Kernel<3> for Messages {
    fn forward(&self, [own, theirs, weight]: [View; 3]) -> Matrix {
        let (width, fan) = (own.width, self.0.fan);
        let [own, theirs] = [own, theirs].map(|all| all.values().as_chunks::<COLUMNS>().0);
        Matrix::by_blocks(self.0.targets.len() / fan, 2 * width, |block, out| {
            let mut along = Matrix::zeros(ROWS * fan, width);
            for (rows, out) in pieces(block, ROWS).zip(out.chunks_mut(ROWS * 2 * width)) {
                let (features, targets) = self.links_of(&rows);
                set_product(&mut along.values, features, weight);
                vectorised! {
                    for width;
                    let parts = width / COLUMNS;
                    let links = along.values.as_chunks().0.chunks_exact(fan * parts).zip(targets.chunks_exact(fan));
                    for ((row, out), (along, targets)) in rows.zip(out.as_chunks_mut().0.chunks_exact_mut(2 * parts)).zip(links) {
                        for part in 0..parts {
                            let (own, mut largest, mut sum) = (own[row * parts + part], [0.0; COLUMNS], [0.0; COLUMNS]);
                            for (along, &target) in along.chunks_exact(parts).zip(targets) {
                                let message = add(along[part], theirs[target as usize * parts + part], own);
                                for c in 0..COLUMNS {
                                    largest[c] = simd::larger(message[c], largest[c]);
                                    sum[c] += simd::relu(message[c]);
                                }
                            }
                            (out[part], out[parts + part]) = (largest, scaled(sum, 1.0 / fan as f32));
                        }
                    }
                }
            }
        })
    }

    fn backward(&self, [own, theirs, weight]: [View; 3], output: View, gradient: View) -> [Matrix; 3] {
        let (count, sources, width, fan) = (own.rows, theirs.rows, own.width, self.0.fan);
        let [own, theirs, output, gradient] =
            [own, theirs, output, gradient].map(|all| all.values().as_chunks::<COLUMNS>().0);
        let (of_own, [of_theirs, of_weight]) = Matrix::with_sums(count, width, |span, out| {
            let (mut of_theirs, mut of_weight) = (Matrix::zeros(sources, width), Matrix::zeros(EDGE_FEATURES, width));
            let mut along = Matrix::zeros(ROWS * fan, width);
            for (rows, out) in pieces(span, ROWS).zip(out.chunks_mut(ROWS * width)) {
                let (features, targets) = self.links_of(&rows);
                set_product(&mut along.values, features, weight);
                // Each link's term is replaced by its gradient.
                vectorised! {
                    for width;
                    let (parts, of_theirs) = (width / COLUMNS, of_theirs.values.as_chunks_mut::<COLUMNS>().0);
                    let links = along.values.as_chunks_mut().0.chunks_exact_mut(fan * parts).zip(targets.chunks_exact(fan));
                    for ((row, out), (along, targets)) in rows.zip(out.as_chunks_mut().0.chunks_exact_mut(parts)).zip(links) {
                        for part in 0..parts {
                            let (own, largest) = (own[row * parts + part], output[2 * row * parts + part]);
                            let (mut unclaimed, mut of_own) = (gradient[2 * row * parts + part], [0.0; COLUMNS]);
                            let of_mean = scaled(gradient[(2 * row + 1) * parts + part], 1.0 / fan as f32);
                            for (along, &target) in along.chunks_exact_mut(parts).zip(targets) {
                                let place = target as usize * parts + part;
                                let (mut message, mut of_target) = (add(along[part], theirs[place], own), of_theirs[place]);
                                for c in 0..COLUMNS {
                                    let claimed = simd::claim(&mut unclaimed[c], message[c] == largest[c]);
                                    message[c] = simd::gate(message[c], claimed + of_mean[c]);
                                    of_own[c] += message[c];
                                    of_target[c] += message[c];
                                }
                                (along[part], of_theirs[place]) = (message, of_target);
                            }
                            out[part] = of_own;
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

#[inline(always)]
fn add(mut a: Lanes, b: Lanes, c: Lanes) -> Lanes {
    simd::add(&mut a, &b);
    simd::add(&mut a, &c);
    a
}

#[inline(always)]
fn scaled(lanes: Lanes, factor: f32) -> Lanes {
    let mut result = [0.0; COLUMNS];
    simd::add_scaled(&mut result, &lanes, factor);
    result
}
