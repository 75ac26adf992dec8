//! What a network for chunks must do.

use burn::prelude::*;

use super::packed::Packed;
use super::rows::Row;
use crate::pass::Pass;

/// A network that labels chunks of points. It holds layers, and their weights come with each [`Pass`].
pub trait Backbone: Send + Sync {
    /// Everything that needs no weights, for chunks of equal size. It runs while the batch before is on the device.
    fn pack(&self, chunks: &[Vec<Row>]) -> Packed;

    /// The logits of plain and sharp, `[points, 2]`.
    fn forward(&self, pass: &mut Pass, input: &Packed) -> Tensor<2>;

    /// At least the numbers that its largest tensor has for each chunk of this `size`. A GPU's batches are cut by it.
    fn largest_tensor(&self, size: usize) -> usize {
        2048 * size
    }
}
