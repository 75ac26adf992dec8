//! A cube's tile of a matrix product. Both sides pass through shared memory, and a thread keeps 4 × 4 sums in registers.

use cubecl::prelude::*;

use super::launch::Grid;

pub type Quad = Vector<f32, Const<4>>;

/// The terms of each sum that are in shared memory at once.
pub const DEPTH: usize = 16;

/// One side of a product: `count` lines, where term `k` of line `i` is at `start + i × stride + k × step`.
#[derive(Clone, Copy, CubeType, CubeLaunch)]
pub struct Side {
    pub start: usize,
    pub count: usize,
    pub stride: usize,
    pub step: usize,
}

impl Side {
    /// The rows of a `[rows, width]` matrix.
    pub fn rows(rows: usize, width: usize) -> Self {
        Self { start: 0, count: rows, stride: width, step: 1 }
    }

    /// The columns of a matrix of this `width`.
    pub fn columns(width: usize) -> Self {
        Self { start: 0, count: width, stride: 1, step: width }
    }

    pub fn arg(self) -> SideLaunch {
        SideLaunch::new(self.start, self.count, self.stride, self.step)
    }
}

/// The shape of a tile.
#[derive(Clone, Copy, Debug, Hash, PartialEq, Eq)]
pub struct Tile {
    pub rows: usize,
    pub columns: usize,
}

impl Tile {
    pub const SQUARE: Self = Self { rows: 64, columns: 64 };

    pub fn threads(self) -> usize {
        self.rows * self.columns / 16
    }

    /// The tiles that cover a `[rows, width]` matrix.
    pub fn count(self, rows: usize, width: usize) -> usize {
        rows.div_ceil(self.rows) * width.div_ceil(self.columns)
    }

    pub fn grid(self, cubes: usize, longest_loop: usize) -> Grid {
        Grid { cubes, threads: self.threads(), longest_loop }
    }
}

/// A thread's row number `index` of four within the tile. They are spread out, so that neighbours hold neighbours.
#[cube]
pub fn row_in_tile(index: usize, #[comptime] tile: Tile) -> usize {
    UNIT_POS as usize / comptime![tile.columns / 4] + index * comptime![tile.rows / 4]
}

/// The same for its columns.
#[cube]
pub fn column_in_tile(index: usize, #[comptime] tile: Tile) -> usize {
    UNIT_POS as usize % comptime![tile.columns / 4] + index * comptime![tile.columns / 4]
}

/// Adds the terms `from..to` of the tile that begins at `row` and `column` to `sums[0..4]`, a row each.
///
/// With `right_sums`, the threads of the tile's first row also add up the right side's terms, in `sums[4]`.
#[cube]
#[allow(clippy::collapsible_if, reason = "the outer condition is settled when the kernel is compiled")]
pub fn multiply(
    left: &[f32],
    left_side: &Side,
    right: &[f32],
    right_side: &Side,
    row: usize,
    column: usize,
    from: usize,
    to: usize,
    sums: &mut Array<Quad>,
    #[comptime] tile: Tile,
    #[comptime] right_sums: bool,
) {
    let down = comptime![Stage { quads: tile.rows / 4, threads: tile.threads() }];
    let across = comptime![Stage { quads: tile.columns / 4, threads: tile.threads() }];
    let left_line = comptime![down.line()];
    let right_line = comptime![across.line()];
    let mut lefts = Shared::<[Quad]>::new_slice(comptime![DEPTH * left_line]);
    let mut rights = Shared::<[Quad]>::new_slice(comptime![DEPTH * right_line]);
    let mut next_left = Array::<Quad>::new(comptime![down.rounds()]);
    let mut next_right = Array::<Quad>::new(comptime![across.rounds()]);
    let own_row = row_in_tile(0usize, tile);
    let own_column = column_in_tile(0usize, tile);
    fetch(left, left_side, row, from, to, &mut next_left, down);
    fetch(right, right_side, column, from, to, &mut next_right, across);
    for first in range_stepped(from, to, DEPTH) {
        share(&next_left, left_side, &mut lefts, down);
        share(&next_right, right_side, &mut rights, across);
        sync_cube();
        // The next terms are on their way from memory while these are multiplied.
        fetch(left, left_side, row, first + DEPTH, to, &mut next_left, down);
        fetch(right, right_side, column, first + DEPTH, to, &mut next_right, across);
        #[unroll]
        for term in 0..DEPTH {
            let a = lefts[term * left_line + own_row];
            let b = rights[term * right_line + own_column];
            #[unroll]
            for index in 0..4usize {
                sums[index] = fma(Quad::new(a.extract(index)), b, sums[index]);
            }
        }
        if comptime![right_sums] {
            if own_row == 0 {
                for term in 0..DEPTH {
                    sums[4] += rights[term * right_line + own_column];
                }
            }
        }
        sync_cube();
    }
}

/// How the threads of a cube bring [`DEPTH`] terms of `4 × quads` lines to shared memory.
#[derive(Clone, Copy, Debug, Hash, PartialEq, Eq)]
struct Stage {
    quads: usize,
    threads: usize,
}

impl Stage {
    /// The quads that a thread brings.
    fn rounds(self) -> usize {
        assert!((self.quads * DEPTH).is_multiple_of(self.threads));
        self.quads * DEPTH / self.threads
    }

    /// The quads from one term to the next. The spare one keeps a plane's stores in different banks.
    fn line(self) -> usize {
        self.quads + 1
    }
}

/// The quad and the term that a thread brings. Neighbours run along the contiguous axis.
#[cube]
fn slot_of(side: &Side, round: usize, #[comptime] stage: Stage) -> (usize, usize) {
    let slot = UNIT_POS as usize + round * stage.threads;
    let quad = select(side.step == 1, slot / DEPTH, slot % stage.quads);
    let term = select(side.step == 1, slot % DEPTH, slot / stage.quads);
    (quad, term)
}

/// Reads a thread's quads, with zeros beyond the matrix.
#[cube]
fn fetch(
    values: &[f32],
    side: &Side,
    first_line: usize,
    first_term: usize,
    end: usize,
    fetched: &mut Array<Quad>,
    #[comptime] stage: Stage,
) {
    #[unroll]
    for round in 0..comptime![stage.rounds()] {
        let (quad, term) = slot_of(side, round, stage);
        let mut loaded = Quad::new(0.0f32);
        #[unroll]
        for index in 0..4usize {
            let line = first_line + quad + index * stage.quads;
            if line < side.count && first_term + term < end {
                loaded.insert(index, values[side.start + line * side.stride + (first_term + term) * side.step]);
            }
        }
        fetched[round] = loaded;
    }
}

#[cube]
fn share(fetched: &Array<Quad>, side: &Side, shared: &mut Shared<[Quad]>, #[comptime] stage: Stage) {
    #[unroll]
    for round in 0..comptime![stage.rounds()] {
        let (quad, term) = slot_of(side, round, stage);
        shared[term * comptime![stage.line()] + quad] = fetched[round];
    }
}
