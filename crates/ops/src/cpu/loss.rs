//! The paper's loss, and the terms that its ablations and SFD-Local add.

use burn::prelude::*;
use burn::tensor::activation::{log_sigmoid, sigmoid};

use super::matrix::tensor;
use crate::types::{Loss, Target};

pub fn loss(output: Tensor<2>, targets: &[Target], loss: &Loss) -> Tensor<1> {
    let (device, sharp) = (Device::flex(), output.clone().narrow(1, 0, 1));
    let column = |value: fn(&Target) -> f32| tensor(targets.iter().map(value).collect(), 1, &device);
    let (p, y) = (sigmoid(sharp.clone()), column(|target| target.sharp));
    let (hits, predicted, actual) = ((p.clone() * y.clone()).sum(), p.sum(), y.clone().sum());

    let errors = (predicted.clone() - hits.clone()) * loss.false_positive
        + (actual.clone() - hits.clone()) * loss.false_negative;
    let tversky_gap = errors.clone() / (hits.clone() + errors + Loss::EPSILON);
    let dice = (hits * 2.0 + Loss::EPSILON) / (predicted + actual + Loss::EPSILON);
    let sum = tversky_gap.clamp_min(Loss::SMALLEST_GAP).powf_scalar(loss.focus) * loss.tversky
        + (1.0 - dice) * loss.dice
        + cross_entropy(sharp, y).mean() * loss.cross_entropy;
    if output.dims()[1] == 1 {
        return sum;
    }

    let errors = cross_entropy(output.clone().narrow(1, 1, 1), column(|target| target.boundary.unwrap_or(0.0)));
    let truth = tensor(targets.iter().flat_map(|target| target.offset.unwrap_or_default()).collect(), 3, &device);
    let distances = ((output.narrow(1, 2, 3) - truth).square().sum_dim(1) + Loss::ROUNDING).sqrt();
    sum + (errors * column(|target| target.boundary.is_some().into())).mean() * loss.boundary
        + (distances * column(|target| target.offset.is_some().into())).mean() * loss.offset
}

fn cross_entropy(logits: Tensor<2>, chances: Tensor<2>) -> Tensor<2> {
    log_sigmoid(-logits.clone()) * (chances.clone() - 1.0) - log_sigmoid(logits) * chances
}
