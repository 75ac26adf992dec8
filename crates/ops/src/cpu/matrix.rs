//! Row-major matrices in main memory, for the fused kernels.

use std::borrow::Cow;
use std::mem::MaybeUninit;
use std::ops::Range;

use burn::prelude::*;
use rayon::prelude::*;

/// Rows that one task handles. Being fixed, it keeps results the same on any number of threads.
pub const BLOCK: usize = 256;

pub fn tensor(values: Vec<f32>, width: usize, device: &Device) -> Tensor<2> {
    let rows = values.len() / width;
    Tensor::from_data(TensorData::new(values, [rows, width]), device)
}

pub fn largest_tensor(_: &Device) -> usize {
    usize::MAX
}

/// The transpose of rows of this `width`.
pub fn transposed(values: &[f32], width: usize) -> Vec<f32> {
    View::new(values, width).transposed().to_matrix().values
}

/// An owned matrix.
#[derive(Clone, Debug)]
pub struct Matrix {
    pub values: Vec<f32>,
    pub width: usize,
}

impl Matrix {
    pub fn zeros(rows: usize, width: usize) -> Self {
        Self { values: vec![0.0; rows * width], width }
    }

    /// Made by `fill(rows, their values)`, a block at a time and in parallel. The values start as zeros.
    pub fn by_blocks(rows: usize, width: usize, fill: impl Fn(Range<usize>, &mut [f32]) + Sync) -> Self {
        Self::by_blocks_of(BLOCK, rows, width, fill)
    }

    /// The same with blocks of `length` rows.
    pub fn by_blocks_of(
        length: usize,
        rows: usize,
        width: usize,
        fill: impl Fn(Range<usize>, &mut [f32]) + Sync,
    ) -> Self {
        let mut values = Vec::with_capacity(rows * width);
        values.spare_capacity_mut()[..rows * width].par_chunks_mut(length * width).enumerate().for_each(
            |(block, values)| {
                values.fill(MaybeUninit::new(0.0));
                // SAFETY: the line above set them all. Zeroing a block as it is needed spares a pass through main memory.
                let values = unsafe { values.assume_init_mut() };
                fill(block * length..block * length + values.len() / width, values);
            },
        );
        // SAFETY: the blocks cover this length.
        unsafe { values.set_len(rows * width) };
        Self { values, width }
    }

    /// The sum of `term` over a few parts of `0..rows`, taken in parallel and added in order.
    pub fn sum_of_parts(rows: usize, term: impl Fn(Range<usize>) -> Self + Sync + Send) -> Self {
        Self::sum(parts(rows).into_par_iter().map(term).collect())
    }

    /// Like `by_blocks` over a few long parts, each of which also gives its terms of `N` sums.
    pub fn with_sums<const N: usize>(
        rows: usize,
        width: usize,
        fill: impl Fn(Range<usize>, &mut [f32]) -> [Self; N] + Sync,
    ) -> (Self, [Self; N]) {
        let mut matrix = Self::zeros(rows, width);
        let tasks = matrix.values.par_chunks_mut(part_length(rows) * width).zip(parts(rows));
        let mut terms: Vec<_> = tasks.map(|(values, rows)| fill(rows, values).into_iter()).collect();
        let sums = std::array::from_fn(|_| Self::sum(terms.iter_mut().filter_map(Iterator::next).collect()));
        (matrix, sums)
    }

    fn sum(terms: Vec<Self>) -> Self {
        let add = |mut sum: Self, term: Self| {
            super::simd::add(&mut sum.values, &term.values);
            sum
        };
        terms.into_iter().reduce(add).expect("a tensor has rows")
    }

    #[inline(always)]
    pub fn view(&self) -> View<'_> {
        View::new(&self.values, self.width)
    }

    #[inline(always)]
    pub fn row_mut(&mut self, row: usize) -> &mut [f32] {
        &mut self.values[row * self.width..][..self.width]
    }
}

/// The length of each part, when `rows` are cut into few enough that each can have a sum of its own.
fn part_length(rows: usize) -> usize {
    rows.div_ceil(8).max(4 * BLOCK)
}

pub fn parts(rows: usize) -> Vec<Range<usize>> {
    pieces(0..rows, part_length(rows)).collect()
}

/// `range`, cut into pieces of at most `length`.
pub fn pieces(range: Range<usize>, length: usize) -> impl Iterator<Item = Range<usize>> {
    let end = range.end;
    range.step_by(length).map(move |start| start..end.min(start + length))
}

/// A borrowed matrix, or a part of one.
#[derive(Clone, Copy)]
pub struct View<'a> {
    values: &'a [f32],
    pub rows: usize,
    pub width: usize,
    row_stride: usize,
    column_stride: usize,
}

impl<'a> View<'a> {
    #[inline(always)]
    pub fn new(values: &'a [f32], width: usize) -> Self {
        Self { values, rows: values.len() / width, width, row_stride: width, column_stride: 1 }
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> &'a [f32] {
        debug_assert_eq!(self.column_stride, 1);
        &self.values[row * self.row_stride..][..self.width]
    }

    /// `N` values of a row, from `column` on.
    #[inline(always)]
    pub fn lanes<const N: usize>(&self, row: usize, column: usize) -> [f32; N] {
        let from = &self.values[row * self.row_stride + column * self.column_stride..];
        match from.first_chunk() {
            Some(adjacent) if self.column_stride == 1 => *adjacent,
            _ => std::array::from_fn(|lane| from[lane * self.column_stride]),
        }
    }

    /// All rows, which must lie end to end.
    #[inline(always)]
    pub fn values(&self) -> &'a [f32] {
        debug_assert_eq!((self.row_stride, self.column_stride), (self.width, 1));
        &self.values[..self.rows * self.width]
    }

    #[inline(always)]
    pub fn slice(self, rows: Range<usize>) -> Self {
        Self { values: &self.values[rows.start * self.row_stride..], rows: rows.len(), ..self }
    }

    pub fn columns(self, columns: Range<usize>) -> Self {
        self.transposed().slice(columns).transposed()
    }

    pub fn transposed(self) -> Self {
        let Self { values, rows, width, row_stride, column_stride } = self;
        Self { values, rows: width, width: rows, row_stride: column_stride, column_stride: row_stride }
    }

    /// All rows end to end, copied only if they do not lie so.
    pub fn contiguous(self) -> Cow<'a, [f32]> {
        if (self.row_stride, self.column_stride) == (self.width, 1) {
            self.values().into()
        } else {
            self.to_matrix().values.into()
        }
    }

    pub fn to_matrix(self) -> Matrix {
        let mut matrix = Matrix::zeros(self.rows, self.width);
        for columns in pieces(0..self.width, 16) {
            for row in 0..self.rows {
                for column in columns.clone() {
                    matrix.row_mut(row)[column] = self.values[row * self.row_stride + column * self.column_stride];
                }
            }
        }
        matrix
    }

    fn is_in_bounds(&self) -> bool {
        (self.rows - 1) * self.row_stride + (self.width - 1) * self.column_stride < self.values.len()
    }
}

/// `out += left · right`, where the rows of `out` start `stride` apart.
pub fn add_product(out: &mut [f32], stride: usize, left: View, right: View) {
    product(out, stride, left, right, true);
}

/// `out = left · right`.
pub fn set_product(out: &mut [f32], left: View, right: View) {
    product(out, right.width, left, right, false);
}

fn product(out: &mut [f32], stride: usize, left: View, right: View, add: bool) {
    assert!(left.width == right.rows && left.is_in_bounds() && right.is_in_bounds());
    assert!(right.width <= stride && (left.rows - 1) * stride + right.width <= out.len());
    // SAFETY: the assertions put every element that the shapes and strides address inside its slice, and `out` is
    // borrowed exclusively. The crate has no safe entry point.
    unsafe {
        gemm::gemm(
            left.rows,
            right.width,
            left.width,
            out.as_mut_ptr(),
            1,
            stride as isize,
            add,
            left.values.as_ptr(),
            left.column_stride as isize,
            left.row_stride as isize,
            right.values.as_ptr(),
            right.column_stride as isize,
            right.row_stride as isize,
            1.0,
            1.0,
            false,
            false,
            false,
            gemm::Parallelism::None,
        );
    }
}
