//! Weighted sums of a node's vectors.

use burn::tensor::Tensor;
use cubecl::prelude::*;

use super::launch::{Grid, launch};
use super::matrix::Matrix;
use crate::types::VECTORS;

pub fn weighted_vectors(inputs: [Tensor<2>; 2]) -> Tensor<2> {
    let [vectors, weights] = inputs.each_ref().map(Matrix::of);
    let output = vectors.gpu.empty(vectors.rows, 3);
    launch!(output.gpu, Grid::each(output.count()), weigh(vectors.arg(), weights.arg(), output.arg(), output.count()));
    output.record(inputs, move |gradient, _| {
        let (of_vectors, of_weights, count) = (vectors.like(), weights.like(), weights.count());
        launch!(
            gradient.gpu,
            Grid::each(count),
            weigh_backward(vectors.arg(), weights.arg(), gradient.arg(), of_vectors.arg(), of_weights.arg(), count)
        );
        [Some(of_vectors), Some(of_weights)]
    })
}

#[cube(launch, create_dummy_kernel)]
fn weigh(vectors: &[f32], weights: &[f32], output: &mut [f32], count: usize) {
    if ABSOLUTE_POS < count {
        let mut sum = 0.0f32;
        #[unroll]
        for vector in 0..VECTORS {
            sum += vectors[ABSOLUTE_POS * VECTORS + vector] * weights[ABSOLUTE_POS / 3 * VECTORS + vector];
        }
        output[ABSOLUTE_POS] = sum;
    }
}

#[cube(launch, create_dummy_kernel)]
fn weigh_backward(
    vectors: &[f32],
    weights: &[f32],
    gradient: &[f32],
    of_vectors: &mut [f32],
    of_weights: &mut [f32],
    count: usize,
) {
    if ABSOLUTE_POS < count {
        let mut sum = 0.0f32;
        #[unroll]
        for axis in 0..3usize {
            let coordinate = ABSOLUTE_POS / VECTORS * 3 + axis;
            let at = coordinate * VECTORS + ABSOLUTE_POS % VECTORS;
            sum += vectors[at] * gradient[coordinate];
            of_vectors[at] = weights[ABSOLUTE_POS] * gradient[coordinate];
        }
        of_weights[ABSOLUTE_POS] = sum;
    }
}
