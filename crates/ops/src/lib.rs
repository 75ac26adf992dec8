//! The operations that the networks are made of, all on `[rows, width]` tensors.
//!
//! Each has two forms. On the CPU it is one fused kernel with a backward pass of its own. Elsewhere it is its
//! `plain` twin, a few of Burn's tensor operations, which the tests hold the kernel to.

mod attention;
mod batch_norm;
mod blocks;
mod columns;
mod dropout;
mod kernel;
mod lanes;
mod layer_norm;
mod linear;
mod matrix;
mod messages;
mod mix;
mod panels;
mod ragged_max;
mod simd;
#[cfg(test)]
mod tests;

pub use attention::{Sequences, attention};
pub use batch_norm::{EPSILON, Moments, batch_norm};
pub use blocks::Blocks;
pub use dropout::{Dropout, dropout};
pub use layer_norm::layer_norm;
pub use linear::{Activation, linear};
pub use messages::{Pooled, SHORTEST, VECTORS, messages};
pub use mix::{Blend, mix};
pub use ragged_max::ragged_max;

use burn::prelude::*;

/// A `[values.len() / width, width]` tensor on `device`.
pub fn tensor(values: Vec<f32>, width: usize, device: &Device) -> Tensor<2> {
    let rows = values.len() / width;
    Tensor::from_data(TensorData::new(values, [rows, width]), device)
}

/// The tensor's numbers, row by row.
pub fn values<const D: usize>(tensor: Tensor<D>) -> Vec<f32> {
    tensor.into_data().iter().collect()
}

/// The transpose of rows of this `width`.
pub fn transposed(values: &[f32], width: usize) -> Vec<f32> {
    matrix::View::new(values, width).transposed().to_matrix().values
}

/// `x[rows]`. On a GPU `gather` adds up its gradient with atomics, where `select` would loop over the rows.
fn take(x: Tensor<2>, rows: impl IntoIterator<Item = u32>) -> Tensor<2> {
    let rows: Vec<i32> = rows.into_iter().map(|row| row as i32).collect();
    let (count, width) = (rows.len(), x.dims()[1]);
    let rows = Tensor::<2, Int>::from_data(TensorData::new(rows, [count, 1]), &x.device());
    x.gather(0, rows.expand([count, width]))
}
