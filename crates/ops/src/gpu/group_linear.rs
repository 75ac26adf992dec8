//! The first layer on the members of groups.

use burn::tensor::Tensor;
use cubecl::prelude::*;

use super::launch::{Grid, launch};
use super::linear::{Gate, clip, clipped_product, gradient_blocks, input_gradient};
use super::matrix::Matrix;
use super::mix::scatter;
use super::sums::add_up_into;
use super::tiles::Side;
use crate::indices::Members;
use crate::types::Activation;

pub fn group_linear(inputs: [Tensor<2>; 3], members: &Members, activation: Activation) -> Tensor<2> {
    let [x, weight, bias] = inputs.each_ref().map(Matrix::of);
    let (gpu, width, points) = (x.gpu.clone(), weight.width, members.points.clone());
    let of_points = clipped_product(&x, &weight, Side::columns(width), Some(&bias), Activation::Identity);
    let offsets = gpu.resident_rows(&members.offsets);
    let (output, offset_weights) = (gpu.empty(offsets.rows, width), x.width * width);
    launch!(
        gpu,
        Grid::each(output.count()),
        add_offsets(
            of_points.arg(),
            gpu.resident(&points.rows),
            offsets.arg(),
            weight.arg(),
            output.arg(),
            output.rows,
            width,
            offset_weights,
            activation.floor(),
        )
    );
    let gate = Gate::new(&output, activation);
    output.record(inputs, move |gradient, [wants_x, ..]| {
        let gradient = gate.pass(gradient);
        let of_points = scatter(&gradient, &points, None, 1, x.rows);
        let (of_weight, of_bias) = (weight.like(), bias.like());
        add_up_into(&gradient_blocks(&x, &of_points), &of_weight, 0, offset_weights, &of_bias);
        add_up_into(&gradient_blocks(&offsets, &gradient), &of_weight, offset_weights, 3 * width, &bias.like());
        [wants_x.then(|| input_gradient(&x, &weight, &of_points)), Some(of_weight), Some(of_bias)]
    })
}

#[cube(launch, create_dummy_kernel)]
fn add_offsets(
    of_points: &[f32],
    points: &[u32],
    offsets: &[f32],
    weight: &[f32],
    output: &mut [f32],
    rows: usize,
    width: usize,
    offset_weights: usize,
    floor: f32,
) {
    let row = ABSOLUTE_POS / width;
    let column = ABSOLUTE_POS % width;
    if row < rows {
        let mut sum = of_points[points[row] as usize * width + column];
        #[unroll]
        for axis in 0..3usize {
            sum += offsets[3 * row + axis] * weight[offset_weights + axis * width + column];
        }
        output[ABSOLUTE_POS] = clip(sum, floor);
    }
}
