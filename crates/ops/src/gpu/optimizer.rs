//! Updates of weights and statistics, all tensors at once. Results go to new buffers, since clones share the old.

use burn::tensor::Tensor;
use cubecl::prelude::*;

use super::flat::Layout;
use super::launch::{Grid, THREADS, launch};
use super::matrix::Matrix;
use super::sums::cube_sum;
use super::tiles::{Quad, Side, Tile, column_in_tile, multiply, row_in_tile};
use crate::resident::Resident;
use crate::types::{Parameter, Step};

const MEAN_GAIN: f32 = (1.0 - Step::BETAS[0]) as f32;
const SQUARE_GAIN: f32 = (1.0 - Step::BETAS[1]) as f32;
const EPSILON: f32 = Step::EPSILON as f32;
/// The words that describe a tile of a product: its first row and column, its depth, and three sides.
const JOB: usize = 15;

/// The layout, and in it the weights, the gradients and their means.
fn joined(parameters: &[Parameter]) -> (Layout, [Matrix; 3]) {
    let all = || parameters.iter();
    let layout = Layout::of(all().map(|parameter| parameter.gradient));
    let weights = layout.join(all().map(|parameter| &*parameter.weight));
    let gradients = layout.join(all().map(|parameter| parameter.gradient));
    let means = layout.join(all().map(|parameter| &*parameter.mean));
    (layout, [weights, gradients, means])
}

fn store(parameters: &mut [Parameter], layout: &Layout, weights: &Matrix, means: &Matrix) {
    for (parameter, (weight, mean)) in parameters.iter_mut().zip(layout.split(weights).zip(layout.split(means))) {
        (*parameter.weight, *parameter.mean) = (weight, mean);
    }
}

pub fn adam(parameters: &mut [Parameter], step: Step) {
    let (layout, [weights, gradients, means]) = joined(parameters);
    let squares = layout.join(parameters.iter().map(|parameter| &*parameter.square));
    let ([new_weights, new_means, new_squares], [mean_share, square_share]) =
        ([(); 3].map(|()| weights.like()), step.shares());
    launch!(
        weights.gpu,
        Grid::each(weights.count()),
        adam_step(
            weights.arg(),
            gradients.arg(),
            means.arg(),
            squares.arg(),
            new_weights.arg(),
            new_means.arg(),
            new_squares.arg(),
            weights.count(),
            step.weight_decay as f32,
            (step.rate / mean_share) as f32,
            square_share as f32,
        )
    );
    store(parameters, &layout, &new_weights, &new_means);
    parameters.iter_mut().zip(layout.split(&new_squares)).for_each(|(parameter, square)| *parameter.square = square);
}

pub fn muon(parameters: &mut [Parameter], step: Step) {
    let (layout, [weights, gradients, means]) = joined(parameters);
    let (gpu, tensors) = (&weights.gpu, &layout.tensors);
    let spans = tensors.iter().map(|&(start, [rows, width])| [start, start + rows * width].map(|at| at as u32));
    let spans: Resident<[u32; 2]> = spans.collect();
    let rates: Resident<f32> = tensors.iter().map(|&(_, shape)| step.muon_rate(shape) as f32).collect();
    let longest = spans.iter().map(|[start, end]| (end - start) as usize).max().unwrap_or(0);
    let (grid, count) = (Grid::of(tensors.len(), longest.div_ceil(THREADS)), tensors.len());

    let [new_weights, new_means, directions] = [(); 3].map(|()| weights.like());
    launch!(
        gpu,
        grid,
        momentum(gpu.resident(&spans), gradients.arg(), means.arg(), new_means.arg(), directions.arg(), count)
    );
    let (directions, kept) = (orthogonalised(&layout, directions), (1.0 - step.rate * step.weight_decay) as f32);
    launch!(
        gpu,
        grid,
        descend(
            gpu.resident(&spans),
            gpu.resident(&rates),
            weights.arg(),
            directions.arg(),
            new_weights.arg(),
            count,
            kept
        )
    );
    store(parameters, &layout, &new_weights, &new_means);
}

/// Newton-Schulz steps on every matrix at once. A tall one is read as its transpose, whose Gram matrix is the smaller.
fn orthogonalised(layout: &Layout, mut x: Matrix) -> Matrix {
    let [mut of_gram, mut of_square, mut of_next] = [(); 3].map(|()| Products::default());
    for &(start, [rows, width]) in &layout.tensors {
        let (short, long) = (rows.min(width), rows.max(width));
        let (stride, step) = if rows > width { (1, width) } else { (width, 1) };
        let x_rows = Side { start, count: short, stride, step };
        let x_columns = Side { start, count: long, stride: step, step: stride };
        // A Gram matrix is symmetric, so its rows serve as its columns.
        let gram = Side { start, ..Side::rows(short, short) };
        of_gram.push([x_rows, x_rows, gram], long);
        of_square.push([gram, gram, gram], short);
        of_next.push([gram, x_columns, x_rows], short);
    }
    let [of_gram, of_square, of_next] = [of_gram, of_square, of_next].map(Products::into_function);
    let [linear, cubic, quintic] = Step::NEWTON_SCHULZ.map(|factor| factor as f32);
    for _ in 0..Step::ITERATIONS {
        let gram = of_gram(&x, &x, 1.0, 0.0);
        x = of_next(&of_square(&gram, &gram, quintic, cubic), &x, 1.0, linear);
    }
    x
}

/// The tiles of many matrix products.
#[derive(Default)]
struct Products {
    jobs: Vec<u32>,
    deepest: usize,
}

impl Products {
    /// `sides` are the left's rows, the right's columns and the result's rows.
    fn push(&mut self, sides: [Side; 3], depth: usize) {
        for row in (0..sides[0].count).step_by(Tile::SQUARE.rows) {
            for column in (0..sides[1].count).step_by(Tile::SQUARE.columns) {
                let sides = sides.iter().flat_map(|side| [side.start, side.count, side.stride, side.step]);
                self.jobs.extend([row, column, depth].into_iter().chain(sides).map(|word| word as u32));
            }
        }
        self.deepest = self.deepest.max(depth);
    }

    /// `(left, right, a, b)` to `a × left · right + b × right`.
    fn into_function(self) -> impl Fn(&Matrix, &Matrix, f32, f32) -> Matrix {
        let (count, jobs, tile) = (self.jobs.len() / JOB, Resident::from(self.jobs), Tile::SQUARE);
        move |left, right, a, b| {
            let (gpu, output) = (&left.gpu, left.like());
            let grid = tile.grid(count, self.deepest);
            launch!(
                gpu,
                grid,
                product_job(gpu.resident(&jobs), left.arg(), right.arg(), output.arg(), count, a, b, tile)
            );
            output
        }
    }
}

pub fn moving_averages(averages: &[&Tensor<2>], latest: &[&Tensor<2>], momentum: f64) -> Vec<Tensor<2>> {
    let layout = Layout::of(averages.iter().copied());
    let [averages, latest] = [averages, latest].map(|tensors| layout.join(tensors.iter().copied()));
    let (moved, count) = (averages.like(), averages.count());
    launch!(
        moved.gpu,
        Grid::each(count),
        move_averages(averages.arg(), latest.arg(), moved.arg(), count, momentum as f32)
    );
    layout.split(&moved).collect()
}

#[cube]
fn towards(average: f32, latest: f32, gain: f32) -> f32 {
    average * (1.0 - gain) + latest * gain
}

#[cube(launch, create_dummy_kernel)]
fn move_averages(averages: &[f32], latest: &[f32], moved: &mut [f32], count: usize, gain: f32) {
    if ABSOLUTE_POS < count {
        moved[ABSOLUTE_POS] = towards(averages[ABSOLUTE_POS], latest[ABSOLUTE_POS], gain);
    }
}

#[cube(launch, create_dummy_kernel)]
fn adam_step(
    weights: &[f32],
    gradients: &[f32],
    means: &[f32],
    squares: &[f32],
    new_weights: &mut [f32],
    new_means: &mut [f32],
    new_squares: &mut [f32],
    count: usize,
    weight_decay: f32,
    rate: f32,
    square_share: f32,
) {
    let at = ABSOLUTE_POS;
    if at < count {
        let gradient = gradients[at] + weights[at] * weight_decay;
        let mean = towards(means[at], gradient, MEAN_GAIN);
        let square = towards(squares[at], gradient * gradient, SQUARE_GAIN);
        new_weights[at] = weights[at] - mean / ((square / square_share).sqrt() + EPSILON) * rate;
        new_means[at] = mean;
        new_squares[at] = square;
    }
}

/// A cube takes a matrix. `directions` gets its Nesterov momentum, with a norm of 1.
#[cube(launch, create_dummy_kernel)]
fn momentum(
    spans: &[u32],
    gradients: &[f32],
    means: &[f32],
    new_means: &mut [f32],
    directions: &mut [f32],
    count: usize,
) {
    if CUBE_POS < count {
        let first = (spans[2 * CUBE_POS] + UNIT_POS) as usize;
        let end = spans[2 * CUBE_POS + 1] as usize;
        let mut squares = 0.0f32;
        for at in range_stepped(first, end, THREADS) {
            let mean = towards(means[at], gradients[at], MEAN_GAIN);
            let direction = towards(mean, gradients[at], MEAN_GAIN);
            new_means[at] = mean;
            directions[at] = direction;
            squares += direction * direction;
        }
        let norm = cube_sum(squares, 1usize).sqrt() + 1e-12;
        for at in range_stepped(first, end, THREADS) {
            directions[at] /= norm;
        }
    }
}

#[cube(launch, create_dummy_kernel)]
fn descend(
    spans: &[u32],
    rates: &[f32],
    weights: &[f32],
    directions: &[f32],
    new_weights: &mut [f32],
    count: usize,
    kept: f32,
) {
    if CUBE_POS < count {
        for at in range_stepped((spans[2 * CUBE_POS] + UNIT_POS) as usize, spans[2 * CUBE_POS + 1] as usize, THREADS) {
            new_weights[at] = weights[at] * kept - directions[at] * rates[CUBE_POS];
        }
    }
}

#[cube]
fn side_at(jobs: &[u32], at: usize) -> Side {
    Side {
        start: jobs[at] as usize,
        count: jobs[at + 1] as usize,
        stride: jobs[at + 2] as usize,
        step: jobs[at + 3] as usize,
    }
}

#[cube(launch, create_dummy_kernel)]
fn product_job(
    jobs: &[u32],
    left: &[f32],
    right: &[f32],
    output: &mut [f32],
    count: usize,
    a: f32,
    b: f32,
    #[comptime] tile: Tile,
) {
    if CUBE_POS < count {
        let job = CUBE_POS * JOB;
        let first_row = jobs[job] as usize;
        let first_column = jobs[job + 1] as usize;
        let depth = jobs[job + 2] as usize;
        let left_side = side_at(jobs, job + 3);
        let right_side = side_at(jobs, job + 7);
        let result = side_at(jobs, job + 11);
        let mut sums = Array::<Quad>::new(4usize);
        multiply(left, &left_side, right, &right_side, first_row, first_column, 0usize, depth, &mut sums, tile, false);
        #[unroll]
        for i in 0..4usize {
            #[unroll]
            for j in 0..4usize {
                let row = first_row + row_in_tile(i, tile);
                let column = first_column + column_in_tile(j, tile);
                if row < left_side.count && column < right_side.count {
                    let at = result.start + row * result.stride + column * result.step;
                    output[at] = a * sums[i].extract(j) + b * right[at];
                }
            }
        }
    }
}
