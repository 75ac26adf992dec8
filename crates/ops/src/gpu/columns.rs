//! Joining columns.

use burn::tensor::Tensor;
use cubecl::prelude::*;

use super::launch::{Grid, launch};
use super::matrix::Matrix;

pub fn join(inputs: [Tensor<2>; 2]) -> Tensor<2> {
    let [left, right] = inputs.each_ref().map(Matrix::of);
    let (gpu, rows, widths) = (left.gpu.clone(), left.rows, [left.width, right.width]);
    let both = gpu.empty(rows, left.width + right.width);
    let grid = Grid::each(both.count());
    launch!(gpu, grid, join_columns(left.arg(), right.arg(), both.arg(), rows, widths[0], widths[1]));
    both.record(inputs, move |gradient, _| {
        let [left, right] = widths.map(|width| gpu.empty(rows, width));
        launch!(gpu, grid, split_columns(gradient.arg(), left.arg(), right.arg(), rows, widths[0], widths[1]));
        [Some(left), Some(right)]
    })
}

#[cube(launch, create_dummy_kernel)]
fn join_columns(left: &[f32], right: &[f32], both: &mut [f32], rows: usize, left_width: usize, right_width: usize) {
    let row = ABSOLUTE_POS / (left_width + right_width);
    let column = ABSOLUTE_POS % (left_width + right_width);
    if row < rows {
        if column < left_width {
            both[ABSOLUTE_POS] = left[row * left_width + column];
        } else {
            both[ABSOLUTE_POS] = right[row * right_width + column - left_width];
        }
    }
}

#[cube(launch, create_dummy_kernel)]
fn split_columns(
    both: &[f32],
    left: &mut [f32],
    right: &mut [f32],
    rows: usize,
    left_width: usize,
    right_width: usize,
) {
    let row = ABSOLUTE_POS / (left_width + right_width);
    let column = ABSOLUTE_POS % (left_width + right_width);
    if row < rows {
        if column < left_width {
            left[row * left_width + column] = both[ABSOLUTE_POS];
        } else {
            right[row * right_width + column - left_width] = both[ABSOLUTE_POS];
        }
    }
}
