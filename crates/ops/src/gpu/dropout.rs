//! Dropout, with the masks that the CPU draws.

use burn::tensor::Tensor;
use cubecl::prelude::*;

use super::launch::{Grid, launch};
use super::matrix::Matrix;
use crate::types::Dropout;

pub fn dropout(input: Tensor<2>, draw: Dropout) -> Tensor<2> {
    let masked = move |x: Matrix| {
        let (output, count) = (x.like(), x.count());
        launch!(x.gpu, Grid::each(count), drop_out(x.arg(), output.arg(), count, x.width, Mask::arg(draw)));
        output
    };
    masked(Matrix::of(&input)).record([input], move |gradient, _| [Some(masked(gradient))])
}

/// A [`Dropout`], as a kernel takes it.
#[derive(CubeType, CubeLaunch)]
pub struct Mask {
    pub seed: u32,
    pub cut: u32,
    pub kept: f32,
}

impl Mask {
    pub fn arg(draw: Dropout) -> MaskLaunch {
        MaskLaunch::new(draw.seed, draw.cut(), draw.kept())
    }
}

/// What the factors of a row are drawn from.
#[cube]
pub fn row_hash(row: usize, seed: u32) -> u32 {
    scramble(scramble(row as u32) ^ seed)
}

#[cube]
pub fn factor(mask: &Mask, row_hash: u32, column: usize) -> f32 {
    select(scramble(row_hash + column as u32) < mask.cut, 0.0f32, mask.kept)
}

/// Products wrap around.
#[cube]
fn scramble(x: u32) -> u32 {
    let once = (x ^ (x >> 16)) * 0x7feb_352du32;
    let twice = (once ^ (once >> 15)) * 0x846c_a68bu32;
    twice ^ (twice >> 16)
}

#[cube(launch, create_dummy_kernel)]
fn drop_out(x: &[f32], output: &mut [f32], count: usize, width: usize, mask: Mask) {
    if ABSOLUTE_POS < count {
        let hash = row_hash(ABSOLUTE_POS / width, mask.seed);
        output[ABSOLUTE_POS] = x[ABSOLUTE_POS] * factor(&mask, hash, ABSOLUTE_POS % width);
    }
}
