//! Matrices in square tiles, whose products stay in registers.

use std::ops::{Deref, DerefMut};

use sfd_cloud::simd::{COLUMNS, Lanes, OnLanes, Simd, ZERO};

use super::matrix::View;

/// [`COLUMNS`] rows of as many values.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Tile([Lanes; COLUMNS]);

impl Tile {
    pub const ZERO: Self = Self([ZERO; COLUMNS]);

    fn transposed(&self) -> Self {
        let mut out = Self::ZERO;
        for row in 0..COLUMNS {
            for column in 0..COLUMNS {
                out[column][row] = self[row][column];
            }
        }
        out
    }

    /// Adds `left · right`, or with `TRANSPOSED`, `leftᵀ · right`.
    #[inline(always)]
    pub fn add_product<const TRANSPOSED: bool, S: Simd>(&mut self, simd: S, left: &Self, right: &Self) {
        // As many rows at once as have their sums fit the registers.
        match S::F32_LANES {
            COLUMNS => self.add_by_rows::<TRANSPOSED, COLUMNS>(simd, left, right),
            _ => self.add_by_rows::<TRANSPOSED, 4>(simd, left, right),
        }
    }

    #[inline(always)]
    fn add_by_rows<const TRANSPOSED: bool, const N: usize>(&mut self, simd: impl Simd, left: &Self, right: &Self) {
        for (part, stored) in self.0.as_chunks_mut::<N>().0.iter_mut().enumerate() {
            let mut sums = *stored;
            for step in 0..COLUMNS {
                for (row, sum) in (part * N..).zip(&mut sums) {
                    let factor = if TRANSPOSED { left[step][row] } else { left[row][step] };
                    *sum = simd.fused(right[step], factor, *sum);
                }
            }
            *stored = sums;
        }
    }
}

impl Deref for Tile {
    type Target = [Lanes; COLUMNS];

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl DerefMut for Tile {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

/// A matrix, padded with zeros to whole tiles. A band is the tiles that have the same rows.
pub struct Tiles {
    tiles: Vec<Tile>,
    across: usize,
}

impl Tiles {
    pub fn zeros(rows: usize, width: usize) -> Self {
        let across = width.div_ceil(COLUMNS);
        Self { tiles: vec![Tile::ZERO; rows.div_ceil(COLUMNS) * across], across }
    }

    pub fn new(matrix: View) -> Self {
        let mut all = Self::zeros(matrix.rows, matrix.width);
        for row in 0..matrix.rows {
            for (tile, values) in all.band_mut(row / COLUMNS).iter_mut().zip(matrix.row(row).chunks(COLUMNS)) {
                tile[row % COLUMNS][..values.len()].copy_from_slice(values);
            }
        }
        all
    }

    #[inline(always)]
    pub fn band(&self, index: usize) -> &[Tile] {
        &self.tiles[index * self.across..][..self.across]
    }

    #[inline(always)]
    pub fn band_mut(&mut self, index: usize) -> &mut [Tile] {
        &mut self.tiles[index * self.across..][..self.across]
    }

    /// With each tile transposed where it is.
    pub fn each_transposed(&self) -> Self {
        Self { tiles: self.tiles.iter().map(Tile::transposed).collect(), ..*self }
    }

    /// Copies each row, without its padding.
    pub fn write<'a>(&self, rows: impl Iterator<Item = &'a mut [f32]>) {
        for (row, out) in rows.enumerate() {
            for (tile, out) in self.band(row / COLUMNS).iter().zip(out.chunks_mut(COLUMNS)) {
                out.copy_from_slice(&tile[row % COLUMNS][..out.len()]);
            }
        }
    }
}
