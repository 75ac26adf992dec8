//! A chain of operations on a few rows at a time, so that what passes between them never goes to main memory.

use burn::prelude::*;

use super::kernel::Buffer;
use super::matrix::Matrix;
use super::tensor;

/// Rows whose intermediate values fit a core's own cache.
const ROWS: usize = 768;

/// `chain(0, inputs)`, of this `width`, for CPU tensors that need no gradient. `chain` gets some rows and the number of
/// the first, and must treat each row by itself.
pub fn in_cache<const N: usize>(
    inputs: [Tensor<2>; N],
    width: usize,
    chain: impl Fn(usize, [Tensor<2>; N]) -> Tensor<2> + Sync,
) -> Tensor<2> {
    let buffers = inputs.each_ref().map(Buffer::of);
    let views = buffers.each_ref().map(Buffer::view);
    let output = Matrix::by_blocks_of(ROWS, views[0].rows, width, |rows, out| {
        let pieces = views.map(|view| tensor(view.slice(rows.clone()).values().to_vec(), view.width, &Device::flex()));
        out.copy_from_slice(Buffer::of(&chain(rows.start, pieces)).view().values());
    });
    tensor(output.values, width, &Device::flex())
}
