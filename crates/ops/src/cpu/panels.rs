//! Products with a small matrix, whose sums stay in registers for whatever is done with them next.

use sfd_cloud::simd::{COLUMNS, Lanes, Line, OnLanes, Simd, ZERO};

use super::matrix::View;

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

    /// `sums + rows · matrix`, in `RUNS` runs from number `first`. A row's result depends on neither size.
    #[inline(always)]
    pub fn add_to<const N: usize, const RUNS: usize>(
        &self,
        simd: impl Simd,
        mut sums: [[Lanes; RUNS]; N],
        rows: &[f32],
        first: usize,
    ) -> [[Lanes; RUNS]; N] {
        let (mut each, mut runs) = ([rows; N], [&self.lanes[..]; RUNS]);
        for (index, row) in each.iter_mut().enumerate() {
            *row = &rows[index * self.depth..][..self.depth];
        }
        for (index, run) in runs.iter_mut().enumerate() {
            *run = &self.lanes[(first + index) * self.depth..][..self.depth];
        }
        for step in 0..self.depth {
            for row in 0..N {
                for run in 0..RUNS {
                    sums[row][run] = simd.fused(runs[run][step].0, each[row][step], sums[row][run]);
                }
            }
        }
        sums
    }
}
