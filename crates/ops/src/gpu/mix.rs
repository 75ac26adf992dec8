//! Weighted sums of chosen rows: grouping and interpolation.

use burn::tensor::Tensor;
use cubecl::prelude::*;

use super::launch::{Grid, launch};
use super::matrix::Matrix;
use crate::indices::{Blend, Indices};
use crate::resident::Resident;

pub fn mix<const N: usize>(input: Tensor<2>, blend: &Blend<N>) -> Tensor<2> {
    let (x, Blend { sources, weights }) = (Matrix::of(&input), blend.clone());
    let (gpu, rows) = (&x.gpu, x.rows);
    let output = gpu.empty(blend.rows(), x.width);
    launch!(
        gpu,
        Grid { longest_loop: N, ..Grid::each(output.count()) },
        gather_rows(
            x.arg(),
            gpu.resident(&sources.rows),
            gpu.resident(&weights),
            output.arg(),
            output.rows,
            x.width,
            N
        )
    );
    output.record([input], move |gradient, _| [Some(scatter(&gradient, &sources, Some(&weights), N, rows))])
}

/// The gradient of the `rows` from which `terms` were gathered for each row of `gradient`.
pub fn scatter(
    gradient: &Matrix,
    sources: &Indices,
    weights: Option<&Resident<f32>>,
    terms: usize,
    rows: usize,
) -> Matrix {
    let (gpu, (spans, places)) = (&gradient.gpu, sources.reversed());
    let of_x = gpu.empty(rows, gradient.width);
    launch!(
        gpu,
        Grid { longest_loop: spans.longest(), ..Grid::each(of_x.count()) },
        gather_reversed(
            gradient.arg(),
            gpu.resident(&spans.starts),
            gpu.resident(places),
            weights.map_or(gradient.arg(), |weights| gpu.resident(weights)),
            of_x.arg(),
            rows,
            spans.count(),
            gradient.width,
            terms,
            weights.is_some(),
        )
    );
    of_x
}

#[cube(launch, create_dummy_kernel)]
fn gather_rows(
    x: &[f32],
    sources: &[u32],
    weights: &[f32],
    output: &mut [f32],
    rows: usize,
    width: usize,
    terms: usize,
) {
    let row = ABSOLUTE_POS / width;
    if row < rows {
        let mut sum = 0.0f32;
        for place in row * terms..(row + 1) * terms {
            sum += x[sources[place] as usize * width + ABSOLUTE_POS % width] * weights[place];
        }
        output[ABSOLUTE_POS] = sum;
    }
}

#[cube(launch, create_dummy_kernel)]
fn gather_reversed(
    gradient: &[f32],
    starts: &[u32],
    places: &[u32],
    weights: &[f32],
    of_x: &mut [f32],
    rows: usize,
    listed: usize,
    width: usize,
    terms: usize,
    #[comptime] is_weighted: bool,
) {
    let row = ABSOLUTE_POS / width;
    if row < rows {
        let mut sum = 0.0f32;
        for entry in starts[row.min(listed)] as usize..starts[(row + 1).min(listed)] as usize {
            let place = places[entry] as usize;
            let mut term = gradient[place / terms * width + ABSOLUTE_POS % width];
            if comptime![is_weighted] {
                term *= weights[place];
            }
            sum += term;
        }
        of_x[ABSOLUTE_POS] = sum;
    }
}
