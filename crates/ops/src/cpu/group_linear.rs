//! The first layer on the members of groups.

use burn::prelude::*;

use super::kernel::{self, Kernel};
use super::linear::{clipped_product, column_sums, gated, input_gradient, weight_gradient};
use super::matrix::{Matrix, View};
use super::simd::{self, vectorised};
use crate::indices::Members;
use crate::types::Activation;

pub fn group_linear(inputs: [Tensor<2>; 3], members: &Members, activation: Activation) -> Tensor<2> {
    kernel::run(GroupLinear(members.clone(), activation), inputs)
}

struct GroupLinear(Members, Activation);

impl Kernel<3> for GroupLinear {
    fn forward(&self, [x, weight, bias]: [View; 3]) -> Matrix {
        let (Members { points, offsets }, width, floor) = (&self.0, weight.width, self.1.floor());
        let of_points = clipped_product(x, weight.slice(0..x.width), bias, Activation::Identity.floor());
        let of_points = of_points.view();
        Matrix::by_blocks(offsets.len(), width, |rows, out| {
            vectorised! {
                let along = |axis: usize| &weight.row(x.width + axis)[..width];
                let (along_x, along_y, along_z) = (along(0), along(1), along(2));
                for (row, out) in rows.zip(out.chunks_exact_mut(width)) {
                    let (of_point, [x, y, z]) = (&of_points.row(points.rows[row] as usize)[..width], offsets[row]);
                    for c in 0..width {
                        out[c] = simd::larger(floor, of_point[c] + (x * along_x[c] + y * along_y[c] + z * along_z[c]));
                    }
                }
            }
        })
    }

    fn backward(&self, [x, weight, _]: [View; 3], output: View, gradient: View) -> [Matrix; 3] {
        let passed = (self.1 == Activation::Relu).then(|| gated(output, gradient));
        let gradient = passed.as_ref().map_or(gradient, Matrix::view);
        let mut of_points = Matrix::zeros(x.rows, weight.width);
        vectorised! {
            for (row, &point) in self.0.points.rows.iter().enumerate() {
                simd::add(of_points.row_mut(point as usize), gradient.row(row));
            }
        }
        let mut of_weight = weight_gradient(x, of_points.view());
        of_weight.values.extend(weight_gradient(View::new(self.0.offsets.as_flattened(), 3), gradient).values);
        [input_gradient(weight.slice(0..x.width), of_points.view()), of_weight, column_sums(of_points.view())]
    }
}
