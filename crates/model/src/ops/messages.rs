//! Message passing: a message along each link, pooled at once so that it is never stored.

use std::ops::Range;
use std::sync::Arc;

use burn::prelude::*;
use burn::tensor::activation::relu;
use sfd_lgd::graph::{EDGE_FEATURES, Edge, Links};

use super::kernel::{self, Kernel};
use super::matrix::{Matrix, View, add_product, pieces};
use super::panels::{COLUMNS, Lanes, Panels};
use super::simd::{self, vectorised};
use super::{take, tensor};

/// Rows whose links' gradients are held at once, in the first levels of cache.
const ROWS: usize = 16;

/// The maximum and the mean, `[rows, 2 × width]`, of `relu(own[i] + theirs[j] + features[i, j] · weight)` over the
/// links from each row `i`. The rows of `own` are those from `first` on.
pub fn messages(own: Tensor<2>, theirs: Tensor<2>, weight: Tensor<2>, links: &Arc<Links>, first: usize) -> Tensor<2> {
    let fits = kernel::is_on_cpu(&own) && own.dims()[1].is_multiple_of(COLUMNS);
    let messages = Messages { links: links.clone(), span: first * links.fan..(first + own.dims()[0]) * links.fan };
    if fits { kernel::run(messages, [own, theirs, weight]) } else { messages.plain([own, theirs, weight]) }
}

pub(super) struct Messages {
    pub links: Arc<Links>,
    /// Those of the links that lead from the rows at hand.
    pub span: Range<usize>,
}

impl Messages {
    pub fn plain(&self, [own, theirs, weight]: [Tensor<2>; 3]) -> Tensor<2> {
        let [rows, width] = own.dims();
        let features = self.links.features[self.span.clone()].iter().flat_map(Edge::values).collect();
        let along = tensor(features, EDGE_FEATURES, &own.device()).matmul(weight);
        let sent = along + take(theirs, self.links.targets[self.span.clone()].iter().copied());
        let messages = relu(sent.reshape([rows, self.links.fan, width]) + own.reshape([rows, 1, width]));
        Tensor::cat(vec![messages.clone().max_dim(1), messages.mean_dim(1)], 2).reshape([rows, 2 * width])
    }
}

/// What messages are made from, in runs of columns.
struct Sender<'a> {
    targets: &'a [u32],
    edges: &'a [Edge],
    fan: usize,
    own: &'a [Lanes],
    theirs: &'a [Lanes],
    weight: Panels,
    parts: usize,
}

impl<'a> Sender<'a> {
    fn new(Messages { links, span }: &'a Messages, [own, theirs, weight]: [View<'a>; 3]) -> Self {
        let [own, theirs] = [own, theirs].map(|all| all.values().as_chunks().0);
        let (targets, edges) = (&links.targets[span.clone()], &links.features[span.clone()]);
        Self { targets, edges, fan: links.fan, own, theirs, weight: Panels::new(weight), parts: weight.width / COLUMNS }
    }

    /// Unpacks the features of the links from `row`.
    #[inline(always)]
    fn describe(&self, row: usize, features: &mut [f32]) {
        let edges = &self.edges[row * self.fan..][..self.fan];
        for (values, edge) in features.as_chunks_mut().0.iter_mut().zip(edges) {
            *values = edge.values();
        }
    }

    /// Calls `hear` with each of the row's links, its target, and one run of its message before the ReLU.
    #[inline(always)]
    fn send(&self, row: usize, part: usize, features: &[f32], hear: impl FnMut(usize, usize, Lanes)) {
        match self.fan {
            fan if fan.is_multiple_of(4) => self.send_by::<4>(row, part, features, hear),
            fan if fan.is_multiple_of(6) => self.send_by::<6>(row, part, features, hear),
            _ => self.send_by::<1>(row, part, features, hear),
        }
    }

    #[inline(always)]
    fn send_by<const N: usize>(
        &self,
        row: usize,
        part: usize,
        features: &[f32],
        mut hear: impl FnMut(usize, usize, Lanes),
    ) {
        let (own, fan) = (self.own[row * self.parts + part], self.fan);
        for (group, targets) in self.targets[row * fan..][..fan].as_chunks::<N>().0.iter().enumerate() {
            let mut sums = [own; N];
            for link in 0..N {
                simd::add(&mut sums[link], &self.theirs[targets[link] as usize * self.parts + part]);
            }
            let messages = self.weight.add_to(sums, &features[group * N * EDGE_FEATURES..], part);
            for link in 0..N {
                hear(group * N + link, targets[link] as usize, messages[link]);
            }
        }
    }
}

impl Kernel<3> for Messages {
    fn forward(&self, inputs: [View; 3]) -> Matrix {
        let sender = Sender::new(self, inputs);
        let (parts, fan) = (sender.parts, sender.fan);
        Matrix::by_blocks(inputs[0].rows, 2 * inputs[0].width, |rows, out| {
            let mut features = vec![0.0; fan * EDGE_FEATURES];
            vectorised! {
                for (row, out) in rows.zip(out.as_chunks_mut().0.chunks_exact_mut(2 * parts)) {
                    sender.describe(row, &mut features);
                    for part in 0..parts {
                        let (mut largest, mut sum) = ([0.0; COLUMNS], [0.0; COLUMNS]);
                        sender.send(row, part, &features, #[inline(always)] |_, _, message| {
                            for c in 0..COLUMNS {
                                largest[c] = simd::larger(message[c], largest[c]);
                                sum[c] += simd::relu(message[c]);
                            }
                        });
                        (out[part], out[parts + part]) = (largest, scaled(sum, 1.0 / fan as f32));
                    }
                }
            }
        })
    }

    fn backward(&self, inputs @ [own, theirs, _]: [View; 3], output: View, gradient: View) -> [Matrix; 3] {
        let sender = Sender::new(self, inputs);
        let (width, parts, fan) = (own.width, sender.parts, sender.fan);
        let [output, gradient] = [output, gradient].map(|all| all.values().as_chunks::<COLUMNS>().0);
        let (of_own, [of_theirs, of_weight]) = Matrix::with_sums(own.rows, width, |span, out| {
            let (mut of_theirs, mut of_weight) =
                (Matrix::zeros(theirs.rows, width), Matrix::zeros(EDGE_FEATURES, width));
            let [mut features, mut of_links] = [EDGE_FEATURES, width].map(|width| Matrix::zeros(ROWS * fan, width));
            for (rows, out) in pieces(span, ROWS).zip(out.chunks_mut(ROWS * width)) {
                let links = 0..rows.len() * fan;
                vectorised! {
                    let of_theirs = of_theirs.values.as_chunks_mut::<COLUMNS>().0;
                    let of_links = of_links.values.as_chunks_mut().0.chunks_exact_mut(fan * parts);
                    let scratch = features.values.chunks_exact_mut(fan * EDGE_FEATURES).zip(of_links);
                    for ((row, out), (features, of_links)) in rows.zip(out.as_chunks_mut().0.chunks_exact_mut(parts)).zip(scratch) {
                        sender.describe(row, features);
                        for part in 0..parts {
                            let largest = output[2 * row * parts + part];
                            let (mut unclaimed, mut of_own) = (gradient[2 * row * parts + part], [0.0; COLUMNS]);
                            let of_mean = scaled(gradient[(2 * row + 1) * parts + part], 1.0 / fan as f32);
                            sender.send(row, part, features, #[inline(always)] |link, target, message| {
                                let (mut of_link, mut of_target) = ([0.0; COLUMNS], of_theirs[target * parts + part]);
                                for c in 0..COLUMNS {
                                    let claimed = simd::claim(&mut unclaimed[c], message[c] == largest[c]);
                                    of_link[c] = simd::gate(message[c], claimed + of_mean[c]);
                                    of_own[c] += of_link[c];
                                    of_target[c] += of_link[c];
                                }
                                (of_links[link * parts + part], of_theirs[target * parts + part]) = (of_link, of_target);
                            });
                            out[part] = of_own;
                        }
                    }
                }
                let [features, of_links] = [&features, &of_links].map(|all| all.view().slice(links.clone()));
                add_product(&mut of_weight.values, width, features.transposed(), of_links);
            }
            [of_theirs, of_weight]
        });
        [of_own, of_theirs, of_weight]
    }
}

#[inline(always)]
fn scaled(lanes: Lanes, factor: f32) -> Lanes {
    let mut result = [0.0; COLUMNS];
    simd::add_scaled(&mut result, &lanes, factor);
    result
}
