//! Products whose left side is largely zeros, as it is after a ReLU. A row visits only its other values.

use std::ops::Range;

use sfd_cloud::simd::{COLUMNS, Lanes, OnLanes, Simd, ZERO};
use sfd_cloud::with_simd;

use super::matrix::{Matrix, View, pieces};

/// The terms that are taken at once: a bit of a mask each. Their weights stay in the first level of cache.
const DEPTH: usize = 64;
/// The runs of sums that a row keeps in registers. Six fill AVX2's, and with under three the additions wait on each other.
const MOST_RUNS: usize = 6;
/// The share of values other than zero below which this is quicker than a dense product.
const DENSITY: f32 = 0.7;
/// The rows that the share is estimated from.
const SAMPLE: usize = 16;

/// Whether this is the quicker way to multiply these.
pub fn suits(x: View, weight: View) -> bool {
    let sample = (0..x.rows).step_by(x.rows.div_ceil(SAMPLE));
    let count = |row| x.row(row).iter().filter(|&&value| value != 0.0).count();
    weight.width >= 8 * COLUMNS
        && (sample.clone().map(count).sum::<usize>() as f32) < DENSITY * (sample.len() * x.width) as f32
}

/// `max(floor, x · weight + addend)`, where `addend` has one row or one for each.
pub fn clipped_product(x: View, weight: View, addend: View, floor: f32) -> Matrix {
    Matrix::by_blocks(x.rows, weight.width, |rows, out| {
        let addend = if addend.rows == 1 { addend } else { addend.slice(rows.clone()) };
        let block = Block { x: x.slice(rows), weight, addend, floor, out };
        with_simd!(|simd| block.multiply(simd))
    })
}

/// Some rows of the product.
struct Block<'a> {
    x: View<'a>,
    weight: View<'a>,
    addend: View<'a>,
    floor: f32,
    out: &'a mut [f32],
}

/// Runs of one row, on cache lines of their own.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Runs<const N: usize>([Lanes; N]);

impl Block<'_> {
    #[inline(always)]
    fn multiply(mut self, simd: impl Simd) {
        let mut masks = Vec::with_capacity(self.x.rows * self.x.width.div_ceil(DEPTH));
        for terms in pieces(0..self.x.width, DEPTH) {
            for row in 0..self.x.rows {
                masks.push(not_zero(&self.x.row(row)[terms.clone()]));
            }
        }
        let (width, runs) = (self.weight.width, self.weight.width.div_ceil(COLUMNS));
        let panels = runs.div_ceil(MOST_RUNS);
        for panel in 0..panels {
            let [first, end] = [panel, panel + 1].map(|panel| panel * runs / panels);
            let columns = first * COLUMNS..width.min(end * COLUMNS);
            match end - first {
                ..=4 => self.fill::<4>(simd, &masks, columns),
                5 => self.fill::<5>(simd, &masks, columns),
                _ => self.fill::<MOST_RUNS>(simd, &masks, columns),
            }
        }
    }

    /// Works out up to `N` runs of columns. Each sum takes its terms in order, as in the dense product.
    #[inline(always)]
    fn fill<const N: usize>(&mut self, simd: impl Simd, masks: &[u64], columns: Range<usize>) {
        let (x, mut weights) = (self.x, [Runs([ZERO; N]); DEPTH]);
        let mut all_sums = Vec::with_capacity(x.rows);
        for row in 0..self.addend.rows {
            all_sums.push(Runs::<N>(runs_of(self.addend, row, &columns)));
        }
        all_sums.resize(x.rows, all_sums[0]);
        for (terms, masks) in pieces(0..x.width, DEPTH).zip(masks.chunks_exact(x.rows)) {
            for (runs, term) in weights.iter_mut().zip(terms.clone()) {
                runs.0 = runs_of(self.weight, term, &columns);
            }
            for (row, (stored, &mask)) in all_sums.iter_mut().zip(masks).enumerate() {
                let (values, mut sums, mut left) = (&x.row(row)[terms.clone()], stored.0, mask);
                while left != 0 {
                    let term = left.trailing_zeros() as usize % DEPTH;
                    left &= left - 1;
                    for (sum, &run) in sums.iter_mut().zip(&weights[term].0) {
                        *sum = simd.fused(run, values[term], *sum);
                    }
                }
                stored.0 = sums;
            }
        }
        for (Runs(sums), out) in all_sums.iter().zip(self.out.chunks_exact_mut(self.weight.width)) {
            let (whole, rest) = out[columns.clone()].as_chunks_mut::<COLUMNS>();
            for (out, &sums) in whole.iter_mut().zip(sums) {
                *out = simd.larger([self.floor; COLUMNS], sums);
            }
            if !rest.is_empty() {
                rest.copy_from_slice(&simd.larger([self.floor; COLUMNS], sums[whole.len()])[..rest.len()]);
            }
        }
    }
}

/// A bit for each value that is not zero.
#[inline(always)]
fn not_zero(values: &[f32]) -> u64 {
    let mut flags = [0; DEPTH];
    for (flag, &value) in flags.iter_mut().zip(values) {
        *flag = u8::from(value != 0.0);
    }
    // The product moves the lowest bit of each of eight bytes into the highest byte.
    let bytes: [u8; 8] = std::array::from_fn(|eighth| {
        (u64::from_le_bytes(flags.as_chunks().0[eighth]).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8
    });
    u64::from_le_bytes(bytes)
}

/// These `columns` of a row, followed by zeros.
#[inline(always)]
fn runs_of<const N: usize>(matrix: View, row: usize, columns: &Range<usize>) -> [Lanes; N] {
    let mut runs = [ZERO; N];
    for (run, first) in runs.iter_mut().zip(columns.clone().step_by(COLUMNS)) {
        if first + COLUMNS <= columns.end {
            *run = matrix.lanes(row, first);
        } else {
            (first..columns.end).for_each(|column| [run[column - first]] = matrix.lanes(row, column));
        }
    }
    runs
}
