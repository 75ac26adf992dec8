//! Products with a small matrix, whose sums stay in registers for whatever is done with them next.

use pulp::Simd;

use super::lanes::{COLUMNS, Lanes, OnLanes, ZERO};
use super::matrix::View;

/// Lanes on a cache line of their own.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Line(pub Lanes);

/// A matrix cut into runs of [`COLUMNS`] columns, each run's rows lying end to end.
pub struct Panels {
    lanes: Vec<Line>,
    depth: usize,
}

impl Panels {
    /// Whether a product with `matrix` is quicker here than in a general routine, which pays for packing both sides.
    pub fn suit(matrix: View) -> bool {
        matrix.width.is_multiple_of(COLUMNS) && matrix.rows <= 256
    }

    pub fn new(matrix: View) -> Self {
        // Row by row, as it lies in memory, since a weight is seldom in cache.
        let mut lanes = vec![Line(ZERO); matrix.width / COLUMNS * matrix.rows];
        for row in 0..matrix.rows {
            for part in 0..matrix.width / COLUMNS {
                lanes[part * matrix.rows + row].0 = matrix.lanes(row, part * COLUMNS);
            }
        }
        Self { lanes, depth: matrix.rows }
    }

    /// One run of a matrix of `DEPTH` rows.
    #[inline(always)]
    pub fn run<const DEPTH: usize>(&self, part: usize) -> &[Line; DEPTH] {
        &self.lanes.as_chunks().0[part]
    }

    /// `sums + rows · matrix`, in run number `part`. A row's result does not depend on `N`.
    #[inline(always)]
    pub fn add_to<const N: usize>(
        &self,
        simd: impl Simd,
        mut sums: [Lanes; N],
        rows: &[f32],
        part: usize,
    ) -> [Lanes; N] {
        let run = &self.lanes[part * self.depth..][..self.depth];
        let mut each = [rows; N];
        for (index, row) in each.iter_mut().enumerate() {
            *row = &rows[index * run.len()..][..run.len()];
        }
        for step in 0..run.len() {
            for row in 0..N {
                sums[row] = simd.fused(run[step].0, each[row][step], sums[row]);
            }
        }
        sums
    }
}
