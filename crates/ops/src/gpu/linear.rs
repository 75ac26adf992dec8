//! A matrix product, a sum and a ReLU in one pass.

use burn::tensor::Tensor;
use cubecl::prelude::*;

use super::launch::{Grid, launch};
use super::matrix::Matrix;
use super::sums::add_up;
use super::tiles::{DEPTH, Quad, Side, Tile, column_in_tile, multiply, row_in_tile};
use crate::types::Activation;

/// A weight's gradient is split over the rows until it has about this many threads.
const GRADIENT_THREADS: usize = 1 << 17;

pub fn product(inputs: [Tensor<2>; 2]) -> Tensor<2> {
    let [x, weight] = inputs.each_ref().map(Matrix::of);
    clipped_product(&x, &weight, Side::columns(weight.width), None, Activation::Identity).record(
        inputs,
        move |gradient, [wants_x, _]| {
            let [of_weight, _] = add_up(&gradient_blocks(&x, &gradient), x.width, weight.width);
            [wants_x.then(|| input_gradient(&x, &weight, &gradient)), Some(of_weight)]
        },
    )
}

pub fn linear(inputs: [Tensor<2>; 3], activation: Activation) -> Tensor<2> {
    let [x, weight, addend] = inputs.each_ref().map(Matrix::of);
    let output = clipped_product(&x, &weight, Side::columns(weight.width), Some(&addend), activation);
    let (gate, is_bias) = (Gate::new(&output, activation), addend.rows == 1);
    output.record(inputs, move |gradient, [wants_x, ..]| {
        let gradient = gate.pass(gradient);
        let [of_weight, of_bias] = add_up(&gradient_blocks(&x, &gradient), x.width, weight.width);
        let of_x = wants_x.then(|| input_gradient(&x, &weight, &gradient));
        [of_x, Some(of_weight), Some(if is_bias { of_bias } else { gradient })]
    })
}

/// `activation(x · right + addend)`, where `side` says which lines of `right` are the columns.
pub fn clipped_product(
    x: &Matrix,
    right: &Matrix,
    side: Side,
    addend: Option<&Matrix>,
    activation: Activation,
) -> Matrix {
    let output = x.gpu.empty(x.rows, side.count);
    let tile = if is_narrow(side.count) { Tile { rows: 64, columns: 32 } } else { Tile::SQUARE };
    launch!(
        x.gpu,
        tile.grid(tile.count(x.rows, side.count), x.width),
        product_tile(
            x.arg(),
            right.arg(),
            addend.unwrap_or(right).arg(),
            output.arg(),
            Side::rows(x.rows, x.width).arg(),
            side.arg(),
            addend.map_or(0, |addend| addend.rows),
            activation.floor(),
            tile,
        )
    );
    output
}

/// Whether tiles of 64 would leave a good part of their threads without work.
fn is_narrow(length: usize) -> bool {
    length <= 32 || (65..=96).contains(&length)
}

/// `gradient · weightᵀ`, with as many of the weight's rows as `x` has columns.
pub fn input_gradient(x: &Matrix, weight: &Matrix, gradient: &Matrix) -> Matrix {
    clipped_product(gradient, weight, Side::rows(x.width, weight.width), None, Activation::Identity)
}

/// For each block of rows, a row that holds its term of `xᵀ · gradient` and then of the gradient's column sums.
pub fn gradient_blocks(x: &Matrix, gradient: &Matrix) -> Matrix {
    let is_small = is_narrow(x.width) || is_narrow(gradient.width);
    let tile = if is_small { Tile { rows: 32, columns: 32 } } else { Tile::SQUARE };
    let tiles = tile.count(x.width, gradient.width);
    let blocks = GRADIENT_THREADS.div_ceil(tiles * tile.threads());
    let block_rows = x.rows.div_ceil(blocks).clamp(128, 4096).next_multiple_of(DEPTH);
    let blocks = x.gpu.empty(x.rows.div_ceil(block_rows), (x.width + 1) * gradient.width);
    launch!(
        x.gpu,
        tile.grid(blocks.rows * tiles, block_rows),
        gradient_tile(
            x.arg(),
            gradient.arg(),
            blocks.arg(),
            Side::columns(x.width).arg(),
            Side::columns(gradient.width).arg(),
            x.rows,
            block_rows,
            tile,
        )
    );
    blocks
}

/// What the backward pass needs to know of an activation: a ReLU's output.
pub struct Gate(Option<Matrix>);

impl Gate {
    pub fn new(output: &Matrix, activation: Activation) -> Self {
        Self((activation == Activation::Relu).then(|| output.clone()))
    }

    /// The part of `gradient` that gets back through.
    pub fn pass(self, gradient: Matrix) -> Matrix {
        let Some(output) = self.0 else { return gradient };
        let (passed, count) = (output.like(), output.count());
        launch!(output.gpu, Grid::each(count), relu_backward(output.arg(), gradient.arg(), passed.arg(), count));
        passed
    }
}

/// Unlike a maximum it keeps a NaN, so that a diverged network shows in the loss.
#[cube]
pub fn clip(value: f32, floor: f32) -> f32 {
    select(value < floor, floor, value)
}

#[cube(launch, create_dummy_kernel)]
fn product_tile(
    left: &[f32],
    right: &[f32],
    addend: &[f32],
    output: &mut [f32],
    left_side: Side,
    right_side: Side,
    addend_rows: usize,
    floor: f32,
    #[comptime] tile: Tile,
) {
    let width = right_side.count;
    let across = (width + tile.columns - 1) / tile.columns;
    let first_row = CUBE_POS / across * tile.rows;
    let first_column = CUBE_POS % across * tile.columns;
    let mut sums = Array::<Quad>::new(4usize);
    let depth = left_side.stride;
    multiply(left, &left_side, right, &right_side, first_row, first_column, 0usize, depth, &mut sums, tile, false);
    #[unroll]
    for i in 0..4usize {
        #[unroll]
        for j in 0..4usize {
            let row = first_row + row_in_tile(i, tile);
            let column = first_column + column_in_tile(j, tile);
            if row < left_side.count && column < width {
                let mut value = sums[i].extract(j);
                if addend_rows > 0 {
                    value += addend[row.min(addend_rows - 1) * width + column];
                }
                output[row * width + column] = clip(value, floor);
            }
        }
    }
}

#[cube(launch, create_dummy_kernel)]
fn gradient_tile(
    x: &[f32],
    gradient: &[f32],
    blocks: &mut [f32],
    x_side: Side,
    gradient_side: Side,
    rows: usize,
    block_rows: usize,
    #[comptime] tile: Tile,
) {
    let inputs = x_side.count;
    let width = gradient_side.count;
    let across = (width + tile.columns - 1) / tile.columns;
    let tiles = across * ((inputs + tile.rows - 1) / tile.rows);
    let block = CUBE_POS / tiles;
    let first_row = CUBE_POS % tiles / across * tile.rows;
    let first_column = CUBE_POS % across * tile.columns;
    let from = block * block_rows;
    let to = (from + block_rows).min(rows);
    let mut sums = Array::<Quad>::new(5usize);
    multiply(x, &x_side, gradient, &gradient_side, first_row, first_column, from, to, &mut sums, tile, true);
    #[unroll]
    for j in 0..4usize {
        let column = first_column + column_in_tile(j, tile);
        if from < to && column < width {
            let start = block * (inputs + 1) * width + column;
            #[unroll]
            for i in 0..4usize {
                let row = first_row + row_in_tile(i, tile);
                if row < inputs {
                    blocks[start + row * width] = sums[i].extract(j);
                }
            }
            if first_row + row_in_tile(0usize, tile) == 0 {
                blocks[start + inputs * width] = sums[4].extract(j);
            }
        }
    }
}

#[cube(launch, create_dummy_kernel)]
fn relu_backward(output: &[f32], gradient: &[f32], passed: &mut [f32], count: usize) {
    if ABSOLUTE_POS < count {
        passed[ABSOLUTE_POS] = select(output[ABSOLUTE_POS] > 0.0, gradient[ABSOLUTE_POS], 0.0f32);
    }
}
