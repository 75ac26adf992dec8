//! Self-attention whose map is never stored.
//!
//! A thread keeps one head of one row in registers, and the rest of its sequence passes by in shared memory.

use burn::tensor::Tensor;
use cubecl::prelude::*;

use super::dropout::{Mask, factor, row_hash};
use super::launch::{Grid, launch};
use super::matrix::Matrix;
use super::tiles::Quad;
use crate::indices::Sequences;
use crate::types::Dropout;

/// The rows of a cube.
const ROWS: usize = 64;

pub fn attention(input: Tensor<2>, heads: usize, sequences: &Sequences, dropout: Option<Dropout>) -> Tensor<2> {
    let (x, Sequences { spans, copies }) = (Matrix::of(&input), sequences.clone());
    let (gpu, width, blocks) = (x.gpu.clone(), x.width / 3, spans.longest().div_ceil(ROWS));
    let grid = Grid { cubes: spans.count() * heads * blocks, threads: ROWS, longest_loop: spans.longest() };
    let (head, mask) = (Head { depth: width / heads }, move || Mask::arg(dropout.unwrap_or_default()));
    let (output, log_sums) = (gpu.empty(x.rows, width), gpu.empty(x.rows, heads));
    let of_x = {
        let (gpu, rows) = (gpu.clone(), x.rows);
        move || gpu.empty(rows, 3 * width)
    };
    let batch = move || {
        let (starts, copies) = (x.gpu.resident(&spans.starts), x.gpu.resident(&copies));
        BatchLaunch::new(x.arg(), starts, copies, spans.count(), heads, blocks)
    };
    launch!(gpu, grid, attend(batch(), output.arg(), log_sums.arg(), mask(), head));
    output.clone().record([input], move |gradient, _| {
        let (of_x, expected) = (of_x(), log_sums.like());
        launch!(
            gpu,
            grid,
            query_gradients(
                batch(),
                output.arg(),
                gradient.arg(),
                log_sums.arg(),
                expected.arg(),
                of_x.arg(),
                mask(),
                head
            )
        );
        launch!(
            gpu,
            grid,
            key_gradients(batch(), gradient.arg(), log_sums.arg(), expected.arg(), of_x.arg(), mask(), head)
        );
        [Some(of_x)]
    })
}

/// The shape that a kernel is compiled for.
#[derive(Clone, Copy, Debug, Hash, PartialEq, Eq)]
struct Head {
    depth: usize,
}

impl Head {
    fn quads(self) -> usize {
        self.depth.div_ceil(4)
    }

    /// The rows that are in shared memory at once.
    fn staged(self) -> usize {
        (512 / self.quads()).clamp(1, ROWS)
    }

    fn fits_registers(self) -> bool {
        self.depth <= 64
    }

    fn scale(self) -> f32 {
        (self.depth as f32).sqrt().recip()
    }
}

#[derive(CubeType, CubeLaunch)]
struct Batch {
    /// Queries, keys and values, side by side.
    x: Box<[f32]>,
    starts: Box<[u32]>,
    copies: Box<[f32]>,
    sequences: usize,
    heads: usize,
    /// The cubes of one head of one sequence.
    blocks: usize,
}

/// Where a thread works.
#[derive(CubeType)]
struct Place {
    /// Its sequence's rows, or none if its whole cube lies beyond them.
    start: usize,
    end: usize,
    row: usize,
    is_inside: bool,
    head: usize,
    /// Its head's first column, among the `width` of the queries.
    column: usize,
    width: usize,
}

#[cube]
fn place_in(batch: &Batch, #[comptime] shape: Head) -> Place {
    let sequence = CUBE_POS / (batch.heads * batch.blocks);
    let head = CUBE_POS / batch.blocks % batch.heads;
    let start = batch.starts[sequence.min(batch.sequences)] as usize;
    let end = batch.starts[(sequence + 1).min(batch.sequences)] as usize;
    let first = start + CUBE_POS % batch.blocks * ROWS;
    let row = first + UNIT_POS as usize;
    Place {
        start,
        end: select(first < end, end, start),
        row: row.min(end - 1),
        is_inside: row < end,
        head,
        column: head * shape.depth,
        width: batch.heads * shape.depth,
    }
}

/// Quad number `quad` of the head that begins at `start`, with zeros beyond its depth.
#[cube]
fn read_quad(values: &[f32], start: usize, quad: usize, #[comptime] head: Head) -> Quad {
    let mut read = Quad::new(0.0f32);
    #[unroll]
    for index in 0..4usize {
        if 4 * quad + index < head.depth {
            read.insert(index, values[start + 4 * quad + index]);
        }
    }
    read
}

#[cube]
fn read(values: &[f32], start: usize, #[comptime] head: Head) -> Array<Quad> {
    let mut quads = Array::<Quad>::new(comptime![head.quads()]);
    #[unroll(head.fits_registers())]
    for quad in 0..comptime![head.quads()] {
        quads[quad] = read_quad(values, start, quad, head);
    }
    quads
}

#[cube]
fn write(values: &mut [f32], start: usize, quads: &Array<Quad>, scale: f32, #[comptime] head: Head) {
    #[unroll(head.fits_registers())]
    for quad in 0..comptime![head.quads()] {
        #[unroll]
        for index in 0..4usize {
            if 4 * quad + index < head.depth {
                values[start + 4 * quad + index] = quads[quad].extract(index) * scale;
            }
        }
    }
}

/// One head of `rows` rows that lie `stride` apart, in shared memory. The caller synchronises before and after.
#[cube]
fn stage(values: &[f32], start: usize, stride: usize, rows: usize, #[comptime] head: Head) -> Shared<[Quad]> {
    let quads = comptime![head.quads()];
    let mut staged = Shared::<[Quad]>::new_slice(comptime![head.staged() * quads]);
    for slot in range_stepped(UNIT_POS as usize, rows * quads, ROWS) {
        staged[slot] = read_quad(values, start + slot / quads * stride, slot % quads, head);
    }
    staged
}

#[cube]
fn dot(own: &Array<Quad>, staged: &Shared<[Quad]>, row: usize, #[comptime] head: Head) -> f32 {
    let mut sum = Quad::new(0.0f32);
    #[unroll(head.fits_registers())]
    for quad in 0..comptime![head.quads()] {
        sum = fma(own[quad], staged[row * comptime![head.quads()] + quad], sum);
    }
    sum.extract(0usize) + sum.extract(1usize) + sum.extract(2usize) + sum.extract(3usize)
}

#[cube]
fn add_scaled(sum: &mut Array<Quad>, staged: &Shared<[Quad]>, row: usize, scale: f32, #[comptime] head: Head) {
    #[unroll(head.fits_registers())]
    for quad in 0..comptime![head.quads()] {
        sum[quad] = fma(staged[row * comptime![head.quads()] + quad], Quad::new(scale), sum[quad]);
    }
}

/// Dropout's factor for a key, which is 1 for a repeated one.
#[cube]
fn key_factor(mask: &Mask, query_hash: u32, key: usize, copies: f32) -> f32 {
    let mut kept = 1.0f32;
    if mask.cut > 0 {
        kept = select(copies == 1.0, factor(mask, query_hash, key), 1.0f32);
    }
    kept
}

/// `log_sums` gets the logarithm of each softmax's denominator.
#[cube(launch, create_dummy_kernel)]
fn attend(batch: &Batch, output: &mut [f32], log_sums: &mut [f32], mask: Mask, #[comptime] head: Head) {
    let at = place_in(batch, head);
    let stride = 3 * at.width;
    let query = read(&batch.x, at.row * stride + at.column, head);
    let hash = row_hash(at.row, mask.seed + at.head as u32);
    let mut result = Array::<Quad>::new(comptime![head.quads()]);
    let mut peak = f32::new(-1e30f32);
    let mut sum = 0.0f32;
    for first in range_stepped(at.start, at.end, comptime![head.staged()]) {
        let count = (at.end - first).min(comptime![head.staged()]);
        let keys = stage(&batch.x, first * stride + at.width + at.column, stride, count, head);
        let values = stage(&batch.x, first * stride + 2 * at.width + at.column, stride, count, head);
        sync_cube();
        for key in 0..count {
            let logit = dot(&query, &keys, key, head) * comptime![head.scale()];
            if logit > peak {
                let shrink = (peak - logit).exp();
                #[unroll(head.fits_registers())]
                for quad in 0..comptime![head.quads()] {
                    result[quad] *= Quad::new(shrink);
                }
                sum *= shrink;
                peak = logit;
            }
            let copies = batch.copies[first + key];
            let share = (logit - peak).exp() * copies;
            sum += share;
            add_scaled(
                &mut result,
                &values,
                key,
                share * key_factor(&mask, hash, first + key - at.start, copies),
                head,
            );
        }
        sync_cube();
    }
    if at.is_inside {
        write(output, at.row * at.width + at.column, &result, 1.0 / sum, head);
        log_sums[at.row * batch.heads + at.head] = peak + sum.ln();
    }
}

/// `expected` gets the dot product of each head's output with its gradient.
#[cube(launch, create_dummy_kernel)]
fn query_gradients(
    batch: &Batch,
    output: &[f32],
    gradient: &[f32],
    log_sums: &[f32],
    expected: &mut [f32],
    of_x: &mut [f32],
    mask: Mask,
    #[comptime] head: Head,
) {
    let at = place_in(batch, head);
    let stride = 3 * at.width;
    let query = read(&batch.x, at.row * stride + at.column, head);
    let of_output = read(gradient, at.row * at.width + at.column, head);
    let hash = row_hash(at.row, mask.seed + at.head as u32);
    let log_sum = log_sums[at.row * batch.heads + at.head];
    let mut mean = 0.0f32;
    for column in at.column..at.column + head.depth {
        mean += output[at.row * at.width + column] * gradient[at.row * at.width + column];
    }
    let mut of_query = Array::<Quad>::new(comptime![head.quads()]);
    for first in range_stepped(at.start, at.end, comptime![head.staged()]) {
        let count = (at.end - first).min(comptime![head.staged()]);
        let keys = stage(&batch.x, first * stride + at.width + at.column, stride, count, head);
        let values = stage(&batch.x, first * stride + 2 * at.width + at.column, stride, count, head);
        sync_cube();
        for key in 0..count {
            let copies = batch.copies[first + key];
            let share = (dot(&query, &keys, key, head) * comptime![head.scale()] - log_sum).exp() * copies;
            let kept = key_factor(&mask, hash, first + key - at.start, copies);
            add_scaled(&mut of_query, &keys, key, share * (dot(&of_output, &values, key, head) * kept - mean), head);
        }
        sync_cube();
    }
    if at.is_inside {
        write(of_x, at.row * stride + at.column, &of_query, comptime![head.scale()], head);
        expected[at.row * batch.heads + at.head] = mean;
    }
}

/// The gradients of a key and of its value.
#[cube(launch, create_dummy_kernel)]
fn key_gradients(
    batch: &Batch,
    gradient: &[f32],
    log_sums: &[f32],
    expected: &[f32],
    of_x: &mut [f32],
    mask: Mask,
    #[comptime] head: Head,
) {
    let at = place_in(batch, head);
    let stride = 3 * at.width;
    let own = at.row * stride + at.width + at.column;
    let key = read(&batch.x, own, head);
    let value = read(&batch.x, own + at.width, head);
    let copies = batch.copies[at.row];
    let mut of_key = Array::<Quad>::new(comptime![head.quads()]);
    let mut of_value = Array::<Quad>::new(comptime![head.quads()]);
    for first in range_stepped(at.start, at.end, comptime![head.staged()]) {
        let count = (at.end - first).min(comptime![head.staged()]);
        let queries = stage(&batch.x, first * stride + at.column, stride, count, head);
        let of_outputs = stage(gradient, first * at.width + at.column, at.width, count, head);
        sync_cube();
        for query in 0..count {
            let softmax = (first + query) * batch.heads + at.head;
            let share = (dot(&key, &queries, query, head) * comptime![head.scale()] - log_sums[softmax]).exp() * copies;
            let kept =
                key_factor(&mask, row_hash(first + query, mask.seed + at.head as u32), at.row - at.start, copies);
            let of_logit = share * (dot(&value, &of_outputs, query, head) * kept - expected[softmax]);
            add_scaled(&mut of_key, &queries, query, of_logit, head);
            add_scaled(&mut of_value, &of_outputs, query, share * kept, head);
        }
        sync_cube();
    }
    if at.is_inside {
        write(of_x, own, &of_key, comptime![head.scale()], head);
        write(of_x, own + at.width, &of_value, 1.0f32, head);
    }
}
