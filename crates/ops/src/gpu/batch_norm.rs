//! Training batch norm and ReLU, over rows that each stand for several copies.

use burn::tensor::Tensor;
use cubecl::prelude::*;

use super::launch::launch;
use super::linear::clip;
use super::matrix::Matrix;
use super::sums::{Strips, add_up, cube_sum, lane_of};
use crate::resident::Resident;
use crate::types::{Activation, EPSILON, Moments};

pub fn batch_norm(inputs: [Tensor<2>; 3], copies: &Resident<f32>, activation: Activation) -> (Tensor<2>, Moments) {
    let [x, scale, shift] = inputs.each_ref().map(Matrix::of);
    let (gpu, strips, copies, floor) = (x.gpu.clone(), Strips::blocks_of(&x), copies.clone(), activation.floor());
    let [counts, means, variances] = moments(strips, &x, None, || gpu.resident(&copies));
    let [total, mean, variance] = moments(Strips::whole(&means), &means, Some(&variances), || counts.arg());
    let result = Moments { mean: mean.clone().tensor(), variance: variance.clone().tensor() };
    let norm = move || NormLaunch::new(total.arg(), mean.arg(), variance.arg(), scale.arg(), shift.arg(), floor);

    let output = x.like();
    launch!(gpu, strips.grid(), normalise(x.arg(), output.arg(), norm(), strips.arg()));
    let rule = move |gradient: Matrix, _| {
        let (blocks, of_x) = (gpu.empty(strips.blocks(), 2 * x.width), x.like());
        launch!(gpu, strips.grid(), sum_gradients(x.arg(), gradient.arg(), blocks.arg(), norm(), strips.arg()));
        let [of_scale, of_shift] = add_up(&blocks, 1, x.width);
        launch!(
            gpu,
            strips.grid(),
            normalise_backward(
                x.arg(),
                gradient.arg(),
                gpu.resident(&copies),
                of_scale.arg(),
                of_shift.arg(),
                of_x.arg(),
                norm(),
                strips.arg(),
            )
        );
        [of_x, of_scale, of_shift].map(Some)
    };
    (output.record(inputs, rule), result)
}

/// Each block's count, means and unbiased variances. Its rows may themselves be blocks, which have `variances`.
fn moments(strips: Strips, means: &Matrix, variances: Option<&Matrix>, counts: impl Fn() -> BufferArg) -> [Matrix; 3] {
    let merged = [1, means.width, means.width].map(|width| means.gpu.empty(strips.blocks(), width));
    launch!(
        means.gpu,
        strips.grid(),
        merge_moments(
            counts(),
            means.arg(),
            variances.unwrap_or(means).arg(),
            merged[0].arg(),
            merged[1].arg(),
            merged[2].arg(),
            strips.arg(),
            variances.is_some(),
        )
    );
    merged
}

/// It goes over its rows twice, the second time in cache, since the mean of squares would cancel.
#[cube(launch, create_dummy_kernel)]
fn merge_moments(
    counts: &[f32],
    means: &[f32],
    variances: &[f32],
    merged_counts: &mut [f32],
    merged_means: &mut [f32],
    merged_variances: &mut [f32],
    strips: Strips,
    #[comptime] has_variances: bool,
) {
    let lane = lane_of(&strips);
    let mut count = 0.0f32;
    let mut sum = 0.0f32;
    for row in range_stepped(lane.first, lane.end, lane.step) {
        count += counts[row];
        sum += counts[row] * means[row * strips.width + lane.column];
    }
    let total = cube_sum(count, strips.columns);
    let mean = cube_sum(sum, strips.columns) / total.max(1e-30f32);
    let mut squares = 0.0f32;
    for row in range_stepped(lane.first, lane.end, lane.step) {
        let at = row * strips.width + lane.column;
        squares += counts[row] * (means[at] - mean) * (means[at] - mean);
        if comptime![has_variances] {
            squares += variances[at] * freedom(counts[row]);
        }
    }
    let variance = cube_sum(squares, strips.columns) / freedom(total);
    if lane.writes {
        merged_means[lane.block * strips.width + lane.column] = mean;
        merged_variances[lane.block * strips.width + lane.column] = variance;
        if lane.column == 0 {
            merged_counts[lane.block] = total;
        }
    }
}

/// The degrees of freedom of an unbiased variance.
#[cube]
fn freedom(count: f32) -> f32 {
    (count - 1.0).max(1.0f32)
}

/// The whole batch's moments, and what follows the normalisation.
#[derive(CubeType, CubeLaunch)]
struct Norm {
    total: Box<[f32]>,
    mean: Box<[f32]>,
    variance: Box<[f32]>,
    scale: Box<[f32]>,
    shift: Box<[f32]>,
    floor: f32,
}

/// The same for one column.
#[derive(CubeType)]
struct Column {
    mean: f32,
    inverse_deviation: f32,
    scale: f32,
    shift: f32,
    floor: f32,
}

#[cube]
impl Column {
    fn of(norm: &Norm, column: usize) -> Column {
        let biased = norm.variance[column] * freedom(norm.total[0]) / norm.total[0];
        Column {
            mean: norm.mean[column],
            inverse_deviation: 1.0 / (biased + EPSILON).sqrt(),
            scale: norm.scale[column],
            shift: norm.shift[column],
            floor: norm.floor,
        }
    }

    fn standardised(&self, x: f32) -> f32 {
        (x - self.mean) * self.inverse_deviation
    }

    /// The part of `gradient` that gets back through the activation. Its input is cheaper to compute than to read.
    fn passed(&self, standardised: f32, gradient: f32) -> f32 {
        select(fma(standardised, self.scale, self.shift) > self.floor, gradient, 0.0f32)
    }
}

#[cube(launch, create_dummy_kernel)]
fn normalise(x: &[f32], output: &mut [f32], norm: &Norm, strips: Strips) {
    let lane = lane_of(&strips);
    let column = Column::of(norm, lane.column);
    for row in range_stepped(lane.first, lane.end, lane.step) {
        let at = row * strips.width + lane.column;
        output[at] = clip(fma(column.standardised(x[at]), column.scale, column.shift), column.floor);
    }
}

/// Each block's terms of the scale's gradient, and then of the shift's.
#[cube(launch, create_dummy_kernel)]
fn sum_gradients(x: &[f32], gradient: &[f32], blocks: &mut [f32], norm: &Norm, strips: Strips) {
    let lane = lane_of(&strips);
    let column = Column::of(norm, lane.column);
    let mut of_scale = 0.0f32;
    let mut of_shift = 0.0f32;
    for row in range_stepped(lane.first, lane.end, lane.step) {
        let at = row * strips.width + lane.column;
        let standardised = column.standardised(x[at]);
        let passed = column.passed(standardised, gradient[at]);
        of_scale += passed * standardised;
        of_shift += passed;
    }
    of_scale = cube_sum(of_scale, strips.columns);
    of_shift = cube_sum(of_shift, strips.columns);
    if lane.writes {
        blocks[2 * lane.block * strips.width + lane.column] = of_scale;
        blocks[(2 * lane.block + 1) * strips.width + lane.column] = of_shift;
    }
}

#[cube(launch, create_dummy_kernel)]
fn normalise_backward(
    x: &[f32],
    gradient: &[f32],
    copies: &[f32],
    of_scale: &[f32],
    of_shift: &[f32],
    of_x: &mut [f32],
    norm: &Norm,
    strips: Strips,
) {
    let lane = lane_of(&strips);
    let column = Column::of(norm, lane.column);
    let slope = of_scale[lane.column] / norm.total[0];
    let level = of_shift[lane.column] / norm.total[0];
    for row in range_stepped(lane.first, lane.end, lane.step) {
        let at = row * strips.width + lane.column;
        let standardised = column.standardised(x[at]);
        let through_moments = copies[row] * (level + standardised * slope);
        of_x[at] =
            column.scale * column.inverse_deviation * (column.passed(standardised, gradient[at]) - through_moments);
    }
}
