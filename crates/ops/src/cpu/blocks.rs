//! Rows held a few at a time, so that what passes between operations on them never goes to main memory.

use std::ops::Range;

use burn::prelude::*;
use rayon::prelude::*;

use super::kernel::Buffer;
use super::matrix::{Matrix, pieces, tensor};

/// Rows whose intermediate values fit a core's own cache.
const ROWS: usize = 512;

/// Something for each run of rows.
pub struct Blocks<T> {
    rows: usize,
    blocks: Vec<T>,
}

impl<T: Send + Sync> Blocks<T> {
    /// Unless `is_cut`, all rows are one block. They must be, on a GPU and where gradients are wanted.
    pub fn new(rows: usize, is_cut: bool, make: impl Fn(Range<usize>) -> T + Send + Sync) -> Self {
        let spans: Vec<_> = pieces(0..rows, if is_cut { ROWS } else { rows }).collect();
        Self { rows, blocks: spans.into_par_iter().map(make).collect() }
    }

    /// `change` also gets the number of a block's first row.
    pub fn map(self, change: impl Fn(usize, T) -> T + Sync) -> Self {
        let blocks = self.blocks.into_par_iter().enumerate().map(|(index, block)| change(index * ROWS, block));
        Self { rows: self.rows, blocks: blocks.collect() }
    }

    /// `[rows, width]`: what `part` makes of each block, one below the other.
    pub fn stack(&self, width: usize, part: impl Fn(&T) -> Tensor<2> + Sync) -> Tensor<2> {
        if let [whole] = &self.blocks[..] {
            return part(whole);
        }
        let stacked = Matrix::by_blocks_of(ROWS, self.rows, width, |rows, out| {
            out.copy_from_slice(Buffer::of(&part(&self.blocks[rows.start / ROWS])).view().values());
        });
        tensor(stacked.values, width, &Device::flex())
    }
}
