//! Products with a small matrix, whose sums stay in registers for whatever is done with them next.

use super::matrix::View;

/// The columns that are summed at once.
pub const COLUMNS: usize = 16;

/// That many values of one row.
pub type Lanes = [f32; COLUMNS];

/// Lanes on a cache line of their own.
#[repr(align(64))]
struct Line(Lanes);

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
        let mut lanes = Vec::with_capacity(matrix.width / COLUMNS * matrix.rows);
        for column in (0..matrix.width).step_by(COLUMNS) {
            lanes.extend((0..matrix.rows).map(|row| Line(matrix.lanes(row, column))));
        }
        Self { lanes, depth: matrix.rows }
    }

    /// `sums + rows · matrix`, in run number `part`. A row's result does not depend on `N`.
    #[inline(always)]
    pub fn add_to<const N: usize>(&self, mut sums: [Lanes; N], rows: &[f32], part: usize) -> [Lanes; N] {
        let run = &self.lanes[part * self.depth..][..self.depth];
        let mut each = [rows; N];
        for (index, row) in each.iter_mut().enumerate() {
            *row = &rows[index * run.len()..][..run.len()];
        }
        for step in 0..run.len() {
            for row in 0..N {
                let value = each[row][step];
                for (sum, &weight) in sums[row].iter_mut().zip(&run[step].0) {
                    *sum = value.mul_add(weight, *sum);
                }
            }
        }
        sums
    }
}
