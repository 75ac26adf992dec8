//! The loss: a few sums over the rows, and a formula of those.

use burn::tensor::Tensor;
use cubecl::prelude::*;

use super::launch::{Grid, THREADS, launch};
use super::matrix::Matrix;
use super::sums::{add_up, cube_sum};
use crate::types::{Loss, Target};

/// A row of the truth: sharp, boundary, whether that is known, whether the offset is, and the offset.
const TRUTH: usize = 7;
/// Hits, predicted, actual, and the sums of the three terms that are means.
const SUMS: usize = 6;
const EPSILON: f32 = Loss::EPSILON;
const SMALLEST_GAP: f32 = Loss::SMALLEST_GAP;
const ROUNDING: f32 = Loss::ROUNDING;

pub fn loss(input: Tensor<2>, targets: &[Target], loss: &Loss) -> Tensor<1> {
    let output = Matrix::of(&input);
    let (gpu, rows, width, grid) = (output.gpu.clone(), output.rows, output.width, Grid::each(output.rows));
    let row = |&Target { sharp, boundary, offset }: &Target| {
        let [x, y, z] = offset.unwrap_or_default();
        [sharp, boundary.unwrap_or(0.0), boundary.is_some().into(), offset.is_some().into(), x, y, z]
    };
    let truth = gpu.matrix(&Vec::from_iter(targets.iter().flat_map(row)), TRUTH);
    let [sharp, boundary, offset] =
        [loss.cross_entropy, loss.boundary, loss.offset].map(|all| (all / rows as f64) as f32);
    let means = move || MeansLaunch::new(sharp, boundary, offset);
    let [tversky, dice, false_positive, false_negative, focus] =
        [loss.tversky, loss.dice, loss.false_positive, loss.false_negative, loss.focus].map(|value| value as f32);

    let (blocks, value, slopes) = (gpu.empty(grid.cubes, SUMS), gpu.empty(1, 1), gpu.empty(1, 2));
    launch!(gpu, grid, sum_terms(output.arg(), truth.arg(), blocks.arg(), rows, width));
    let [sums, _] = add_up(&blocks, 1, SUMS);
    launch!(
        gpu,
        Grid { cubes: 1, threads: 1, longest_loop: 1 },
        combine_terms(
            sums.arg(),
            value.arg(),
            slopes.arg(),
            means(),
            tversky,
            dice,
            false_positive,
            false_negative,
            focus
        )
    );
    let rule = move |gradient: Matrix, _| {
        let of_output = output.like();
        launch!(
            gpu,
            grid,
            loss_backward(
                output.arg(),
                truth.arg(),
                slopes.arg(),
                gradient.arg(),
                of_output.arg(),
                means(),
                rows,
                width
            )
        );
        [Some(of_output)]
    };
    value.record([input], rule).reshape([1])
}

/// What one row weighs in each of the terms that are means.
#[derive(CubeType, CubeLaunch)]
struct Means {
    sharp: f32,
    boundary: f32,
    offset: f32,
}

#[cube]
fn sigmoid(logit: f32) -> f32 {
    let small = (-logit.abs()).exp();
    select(logit > 0.0, 1.0f32, small) / (1.0 + small)
}

#[cube]
fn cross_entropy(logit: f32, chance: f32) -> f32 {
    logit.max(0.0f32) + (1.0 + (-logit.abs()).exp()).ln() - chance * logit
}

#[cube]
fn offset_error(output: &[f32], truth: &[f32], row: usize, axis: usize) -> f32 {
    output[5 * row + 2 + axis] - truth[TRUTH * row + 4 + axis]
}

#[cube]
fn distance(output: &[f32], truth: &[f32], row: usize) -> f32 {
    let mut squares = 0.0f32;
    #[unroll]
    for axis in 0..3usize {
        squares += offset_error(output, truth, row, axis) * offset_error(output, truth, row, axis);
    }
    (squares + ROUNDING).sqrt()
}

#[cube(launch, create_dummy_kernel)]
fn sum_terms(output: &[f32], truth: &[f32], blocks: &mut [f32], rows: usize, width: usize) {
    let row = ABSOLUTE_POS;
    let mut terms = Array::<f32>::new(SUMS);
    if row < rows {
        let logit = output[row * width];
        let sharp = truth[TRUTH * row];
        terms[0] = sigmoid(logit) * sharp;
        terms[1] = sigmoid(logit);
        terms[2] = sharp;
        terms[3] = cross_entropy(logit, sharp);
        if width > 1 {
            terms[4] = cross_entropy(output[row * width + 1], truth[TRUTH * row + 1]) * truth[TRUTH * row + 2];
            terms[5] = distance(output, truth, row) * truth[TRUTH * row + 3];
        }
    }
    #[unroll]
    for term in 0..SUMS {
        let sum = cube_sum(terms[term], 1usize);
        if UNIT_POS == 0 && CUBE_POS * THREADS < rows {
            blocks[CUBE_POS * SUMS + term] = sum;
        }
    }
}

/// `slopes` gets the loss's derivatives by the hits and by the predicted count.
#[cube(launch, create_dummy_kernel)]
fn combine_terms(
    sums: &[f32],
    loss: &mut [f32],
    slopes: &mut [f32],
    means: Means,
    tversky: f32,
    dice: f32,
    false_positive: f32,
    false_negative: f32,
    focus: f32,
) {
    let hits = sums[0];
    let errors = (sums[1] - hits) * false_positive + (sums[2] - hits) * false_negative;
    let all = hits + errors + EPSILON;
    let gap = (errors / all).max(SMALLEST_GAP);
    let both = sums[1] + sums[2] + EPSILON;
    let overlap = (2.0 * hits + EPSILON) / both;
    let of_means = sums[3] * means.sharp + sums[4] * means.boundary + sums[5] * means.offset;
    loss[0] = gap.powf(focus) * tversky + (1.0 - overlap) * dice + of_means;

    let by_gap = select(gap > SMALLEST_GAP, tversky * focus * gap.powf(focus) / gap, 0.0f32);
    let by_errors = by_gap * (hits + EPSILON) / all / all;
    slopes[0] = -by_errors * (false_positive + false_negative) - by_gap * gap / all - 2.0 * dice / both;
    slopes[1] = by_errors * false_positive + dice * overlap / both;
}

#[cube(launch, create_dummy_kernel)]
fn loss_backward(
    output: &[f32],
    truth: &[f32],
    slopes: &[f32],
    gradient: &[f32],
    of_output: &mut [f32],
    means: Means,
    rows: usize,
    width: usize,
) {
    let row = ABSOLUTE_POS;
    if row < rows {
        let logit = output[row * width];
        let sharp = truth[TRUTH * row];
        let through_counts = (slopes[0] * sharp + slopes[1]) * sigmoid(logit) * sigmoid(-logit);
        of_output[row * width] = gradient[0] * (through_counts + (sigmoid(logit) - sharp) * means.sharp);
        if width > 1 {
            let error = sigmoid(output[row * width + 1]) - truth[TRUTH * row + 1];
            of_output[row * width + 1] = gradient[0] * means.boundary * truth[TRUTH * row + 2] * error;
            let slope = gradient[0] * means.offset * truth[TRUTH * row + 3] / distance(output, truth, row);
            #[unroll]
            for axis in 0..3usize {
                of_output[row * width + 2 + axis] = slope * offset_error(output, truth, row, axis);
            }
        }
    }
}
