//! A vector for each point that turns with the cloud: a learned weighted sum of the steps to its neighbours.

use std::sync::Arc;

use burn::prelude::*;
use sfd_lgd::graph::{EDGE_FEATURES, Links};

use super::kernel::{self, Kernel};
use super::matrix::{Matrix, View};
use super::simd::{self, vectorised};
use super::{take, tensor};

/// `[rows, 3]`: the mean over the links of `steps[i, j]` times `query[i] · (features[i, j], keys[j] - keys[i])`.
pub fn offset(query: Tensor<2>, keys: Tensor<2>, links: &Arc<Links>, steps: &Arc<Vec<[f32; 3]>>) -> Tensor<2> {
    let offset = Offset { links: links.clone(), steps: steps.clone() };
    if kernel::is_on_cpu(&query) { kernel::run(offset, [query, keys]) } else { offset.plain([query, keys]) }
}

pub(super) struct Offset {
    pub links: Arc<Links>,
    pub steps: Arc<Vec<[f32; 3]>>,
}

impl Offset {
    pub fn plain(&self, [query, keys]: [Tensor<2>; 2]) -> Tensor<2> {
        let ([rows, width], fan, device) = (keys.dims(), self.links.fan, keys.device());
        let features = tensor(self.links.values(), EDGE_FEATURES, &device).reshape([rows, fan, EDGE_FEATURES]);
        let theirs = take(keys.clone(), self.links.targets.iter().copied()).reshape([rows, fan, width]);
        let described = Tensor::cat(vec![features, theirs - keys.reshape([rows, 1, width])], 2);
        let weights = (described * query.reshape([rows, 1, EDGE_FEATURES + width])).sum_dim(2);
        let steps = tensor(self.steps.as_flattened().to_vec(), 3, &device).reshape([rows, fan, 3]);
        (steps * weights).mean_dim(1).reshape([rows, 3])
    }

    /// The features, target and step of each link from `row`.
    #[inline(always)]
    fn links(&self, row: usize) -> impl Iterator<Item = ([f32; EDGE_FEATURES], usize, [f32; 3])> {
        let links = row * self.links.fan..(row + 1) * self.links.fan;
        links.map(
            #[inline(always)]
            move |link| (self.links.features[link].values(), self.links.targets[link] as usize, self.steps[link]),
        )
    }
}

impl Kernel<2> for Offset {
    fn forward(&self, [query, keys]: [View; 2]) -> Matrix {
        Matrix::by_blocks(query.rows, 3, |rows, out| {
            vectorised! {
                for (row, out) in rows.zip(out.as_chunks_mut::<3>().0) {
                    let (for_features, for_keys) = query.row(row).split_at(EDGE_FEATURES);
                    let own = simd::dot(for_keys, keys.row(row));
                    for (features, target, step) in self.links(row) {
                        let weight = simd::dot(for_features, &features) + simd::dot(for_keys, keys.row(target)) - own;
                        simd::add_scaled(out, &step, weight / self.links.fan as f32);
                    }
                }
            }
        })
    }

    fn backward(&self, [query, keys]: [View; 2], _: View, gradient: View) -> [Matrix; 2] {
        let (of_query, [of_keys]) = Matrix::with_sums(query.rows, query.width, |rows, out| {
            let mut of_keys = Matrix::zeros(keys.rows, keys.width);
            vectorised! {
                for (row, out) in rows.zip(out.chunks_exact_mut(query.width)) {
                    let (of_for_features, of_for_keys) = out.split_at_mut(EDGE_FEATURES);
                    let (for_keys, mut of_weights) = (&query.row(row)[EDGE_FEATURES..], 0.0);
                    for (features, target, step) in self.links(row) {
                        let of_weight = (0..3).map(|axis| step[axis] * gradient.row(row)[axis]).sum::<f32>() / self.links.fan as f32;
                        simd::add_scaled(of_for_features, &features, of_weight);
                        simd::add_scaled(of_for_keys, keys.row(target), of_weight);
                        simd::add_scaled(of_keys.row_mut(target), for_keys, of_weight);
                        of_weights += of_weight;
                    }
                    simd::add_scaled(of_for_keys, keys.row(row), -of_weights);
                    simd::add_scaled(of_keys.row_mut(row), for_keys, -of_weights);
                }
            }
            [of_keys]
        });
        [of_query, of_keys]
    }
}
