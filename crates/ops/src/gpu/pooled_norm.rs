//! The maximum of a batch norm over each group of rows.

use burn::prelude::*;

use super::batch_norm::batch_norm;
use super::ragged_max::ragged_max;
use crate::indices::Spans;
use crate::resident::Resident;
use crate::types::{Activation, Moments};

pub fn pooled_batch_norm(inputs: [Tensor<2>; 3], copies: &Resident<f32>, groups: &Spans) -> (Tensor<2>, Moments) {
    let (normalised, moments) = batch_norm(inputs, copies, Activation::Relu);
    (ragged_max(normalised, groups), moments)
}
