//! Layer norm.

use burn::tensor::Tensor;
use cubecl::prelude::*;

use super::launch::{Grid, THREADS, launch};
use super::matrix::Matrix;
use super::sums::add_up;
use crate::types::EPSILON;

/// The threads that share a row. Together they read one 32-byte sector.
const LANES: usize = 8;
/// The rows of a cube.
const ROWS: usize = THREADS / LANES;

pub fn layer_norm(inputs: [Tensor<2>; 3]) -> Tensor<2> {
    let [x, scale, shift] = inputs.each_ref().map(Matrix::of);
    let (gpu, rows, width) = (x.gpu.clone(), x.rows, x.width);
    let (output, moments, grid) = (x.like(), gpu.empty(rows, 2), Grid::of(rows.div_ceil(ROWS), ROWS));
    launch!(gpu, grid, normalise_rows(x.arg(), scale.arg(), shift.arg(), output.arg(), moments.arg(), rows, width));
    output.record(inputs, move |gradient, _| {
        let (of_x, blocks) = (x.like(), gpu.empty(grid.cubes, 2 * width));
        launch!(
            gpu,
            grid,
            normalise_rows_backward(
                x.arg(),
                scale.arg(),
                moments.arg(),
                gradient.arg(),
                of_x.arg(),
                blocks.arg(),
                rows,
                width,
            )
        );
        let [of_scale, of_shift] = add_up(&blocks, 1, width);
        [of_x, of_scale, of_shift].map(Some)
    })
}

/// The mean over a row of `width`, given each of its threads' sum. All threads must call it.
#[cube]
fn row_mean(sum: f32, width: usize) -> f32 {
    let mut sums = Shared::<[f32]>::new_slice(THREADS);
    sums[UNIT_POS as usize] = sum;
    sync_cube();
    let mut total = 0.0f32;
    #[unroll]
    for lane in 0..LANES {
        total += sums[UNIT_POS as usize / LANES * LANES + lane];
    }
    total / width as f32
}

/// `moments` gets each row's mean and the inverse of its deviation.
#[cube(launch, create_dummy_kernel)]
fn normalise_rows(
    x: &[f32],
    scale: &[f32],
    shift: &[f32],
    output: &mut [f32],
    moments: &mut [f32],
    rows: usize,
    width: usize,
) {
    let row = CUBE_POS * ROWS + UNIT_POS as usize / LANES;
    let lane = UNIT_POS as usize % LANES;
    let end = select(row < rows, width, 0usize);
    let mut sum = 0.0f32;
    for column in range_stepped(lane, end, LANES) {
        sum += x[row * width + column];
    }
    let mean = row_mean(sum, width);
    let mut squares = 0.0f32;
    for column in range_stepped(lane, end, LANES) {
        let centred = x[row * width + column] - mean;
        squares += centred * centred;
    }
    let inverse = 1.0 / (row_mean(squares, width) + EPSILON).sqrt();
    for column in range_stepped(lane, end, LANES) {
        output[row * width + column] = (x[row * width + column] - mean) * inverse * scale[column] + shift[column];
    }
    if lane == 0 && row < rows {
        moments[2 * row] = mean;
        moments[2 * row + 1] = inverse;
    }
}

#[cube]
fn standardised(x: &[f32], moments: &[f32], row: usize, column: usize, width: usize) -> f32 {
    (x[row * width + column] - moments[2 * row]) * moments[2 * row + 1]
}

/// `blocks` gets each cube's terms of the scale's gradient, and then of the shift's.
#[cube(launch, create_dummy_kernel)]
fn normalise_rows_backward(
    x: &[f32],
    scale: &[f32],
    moments: &[f32],
    gradient: &[f32],
    of_x: &mut [f32],
    blocks: &mut [f32],
    rows: usize,
    width: usize,
) {
    let first = CUBE_POS * ROWS;
    let own = first + UNIT_POS as usize / LANES;
    let lane = UNIT_POS as usize % LANES;
    let end = select(own < rows, width, 0usize);
    let mut level = 0.0f32;
    let mut slope = 0.0f32;
    for column in range_stepped(lane, end, LANES) {
        let scaled = gradient[own * width + column] * scale[column];
        level += scaled;
        slope += scaled * standardised(x, moments, own, column, width);
    }
    level = row_mean(level, width);
    slope = row_mean(slope, width);
    for column in range_stepped(lane, end, LANES) {
        let through_moments = level + slope * standardised(x, moments, own, column, width);
        of_x[own * width + column] =
            (gradient[own * width + column] * scale[column] - through_moments) * moments[2 * own + 1];
    }
    // The cube's rows are in cache now, and a thread takes a column of them.
    for column in range_stepped(UNIT_POS as usize, select(first < rows, width, 0usize), THREADS) {
        let mut of_scale = 0.0f32;
        let mut of_shift = 0.0f32;
        for row in first..(first + ROWS).min(rows) {
            of_scale += gradient[row * width + column] * standardised(x, moments, row, column, width);
            of_shift += gradient[row * width + column];
        }
        blocks[2 * CUBE_POS * width + column] = of_scale;
        blocks[(2 * CUBE_POS + 1) * width + column] = of_shift;
    }
}
