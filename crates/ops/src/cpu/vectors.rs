//! Weighted sums of a node's vectors.

use burn::prelude::*;

use crate::types::VECTORS;

pub fn weighted_vectors([vectors, weights]: [Tensor<2>; 2]) -> Tensor<2> {
    let rows = vectors.dims()[0];
    (vectors.reshape([rows, 3, VECTORS]) * weights.reshape([rows, 1, VECTORS])).sum_dim(2).reshape([rows, 3])
}
