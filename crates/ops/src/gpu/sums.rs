//! Sums over rows. A cube takes a strip of columns in a block of rows, and a second launch adds up the blocks.

use cubecl::prelude::*;

use super::launch::{Grid, THREADS, launch};
use super::matrix::Matrix;

/// About as many cubes as keep the largest cards busy.
const CUBES: usize = 1024;

/// A matrix, cut into a strip of a block for each cube.
#[derive(Clone, Copy, CubeType, CubeLaunch)]
pub struct Strips {
    pub rows: usize,
    pub width: usize,
    /// Of a strip: a power of two.
    pub columns: usize,
    pub block_rows: usize,
}

impl Strips {
    /// In many blocks.
    pub fn blocks_of(x: &Matrix) -> Self {
        let columns = x.width.next_power_of_two().min(32);
        let blocks = CUBES.div_ceil(x.width.div_ceil(columns));
        Self { rows: x.rows, width: x.width, columns, block_rows: x.rows.div_ceil(blocks).clamp(64, 8192) }
    }

    /// In one block. The more rows there are, the narrower the strips, so that more threads share a column.
    pub fn whole(x: &Matrix) -> Self {
        let columns = THREADS / (x.rows / 8).next_power_of_two().clamp(1, 64);
        Self { rows: x.rows, width: x.width, columns, block_rows: x.rows }
    }

    pub fn blocks(self) -> usize {
        self.rows.div_ceil(self.block_rows)
    }

    pub fn grid(self) -> Grid {
        Grid::of(self.blocks() * self.width.div_ceil(self.columns), self.block_rows.div_ceil(THREADS / self.columns))
    }

    pub fn arg(self) -> StripsLaunch {
        StripsLaunch::new(self.rows, self.width, self.columns, self.block_rows)
    }
}

/// One thread's part of a strip: every `step`th row from `first` to before `end`, in one column.
#[derive(CubeType)]
pub struct Lane {
    pub block: usize,
    pub column: usize,
    pub first: usize,
    pub end: usize,
    pub step: usize,
    /// Whether it is the one that stores its column's result.
    pub writes: bool,
}

#[cube]
pub fn lane_of(strips: &Strips) -> Lane {
    let unit = UNIT_POS as usize;
    let count = (strips.width + strips.columns - 1) / strips.columns;
    let block = CUBE_POS / count;
    let column = CUBE_POS % count * strips.columns + unit % strips.columns;
    let start = block * strips.block_rows;
    let end = select(column < strips.width, (start + strips.block_rows).min(strips.rows), 0usize);
    Lane {
        block,
        column: column.min(strips.width - 1),
        first: start + unit / strips.columns,
        end,
        step: THREADS / strips.columns,
        writes: unit < strips.columns && start < end,
    }
}

/// The sum of `value` over the cube's threads whose numbers are equal modulo `columns`. All threads must call it.
#[cube]
pub fn cube_sum(value: f32, columns: usize) -> f32 {
    let unit = UNIT_POS as usize;
    let mut sums = Shared::<[f32]>::new_slice(THREADS);
    sync_cube();
    sums[unit] = value;
    sync_cube();
    let mut half = CUBE_DIM as usize / 2;
    while half >= columns {
        if unit < half {
            let other = sums[unit + half];
            sums[unit] += other;
        }
        sync_cube();
        half /= 2;
    }
    sums[unit % columns]
}

/// Adds up the rows of `blocks`. The first `count` sums go to `main` from `start` on, and the others fill `rest`.
pub fn add_up_into(blocks: &Matrix, main: &Matrix, start: usize, count: usize, rest: &Matrix) {
    let strips = Strips::whole(blocks);
    launch!(blocks.gpu, strips.grid(), add_rows(blocks.arg(), main.arg(), rest.arg(), strips.arg(), start, count));
}

/// The sum of the rows of `blocks`, cut into a `[rows, width]` matrix and a `[1, width]` row, which may be left unfilled.
pub fn add_up(blocks: &Matrix, rows: usize, width: usize) -> [Matrix; 2] {
    let [main, rest] = [rows, 1].map(|rows| blocks.gpu.empty(rows, width));
    add_up_into(blocks, &main, 0, main.count(), &rest);
    [main, rest]
}

#[cube(launch, create_dummy_kernel)]
fn add_rows(blocks: &[f32], main: &mut [f32], rest: &mut [f32], strips: Strips, start: usize, count: usize) {
    let lane = lane_of(&strips);
    let mut sum = 0.0f32;
    for row in range_stepped(lane.first, lane.end, lane.step) {
        sum += blocks[row * strips.width + lane.column];
    }
    let total = cube_sum(sum, strips.columns);
    if lane.writes {
        if lane.column < count {
            main[start + lane.column] = total;
        } else {
            rest[lane.column - count] = total;
        }
    }
}
