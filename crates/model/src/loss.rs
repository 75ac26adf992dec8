//! The paper's loss, and the terms that its ablations and SFD-Local add.

use burn::prelude::*;
use burn::tensor::activation::{log_sigmoid, sigmoid};
use serde::{Deserialize, Serialize};

use sfd_ops::tensor;

const EPSILON: f32 = 1e-6;

/// The weight of each term, and Focal Tversky's constants. The defaults are the paper's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Loss {
    /// Focal Tversky, on soft counts over the batch.
    pub tversky: f64,
    /// One less the Dice coefficient, on the same counts.
    pub dice: f64,
    /// Cross-entropy of the sharp label.
    pub cross_entropy: f64,
    /// Cross-entropy of the boundary label, where there is one.
    pub boundary: f64,
    /// The distance, in spacings, between the predicted and the true offset to the crease, where there is one.
    pub offset: f64,
    /// What the Tversky index charges for a false positive.
    pub false_positive: f64,
    /// What it charges for a false negative.
    pub false_negative: f64,
    /// The focal exponent.
    pub focus: f64,
}

impl Default for Loss {
    fn default() -> Self {
        Self {
            tversky: 0.7,
            dice: 0.3,
            cross_entropy: 0.0,
            boundary: 0.0,
            offset: 0.0,
            false_positive: 0.8,
            false_negative: 0.2,
            focus: 1.5,
        }
    }
}

/// What a network says about each point.
pub struct Output {
    /// The logit of lying on a crease, `[points, 1]`.
    pub sharp: Tensor<2>,
    /// The logit of lying on an open rim, `[points, 1]`.
    pub boundary: Option<Tensor<2>>,
    /// The way to the nearest crease, in spacings, `[points, 3]`.
    pub offset: Option<Tensor<2>>,
}

/// The truth about one point.
#[derive(Clone, Copy, Debug, Default)]
pub struct Target {
    /// The chance that it is on a crease: 0 or 1, unless noise hides where it came from.
    pub sharp: f32,
    /// The same for an open rim, if that is known.
    pub boundary: Option<f32>,
    /// The way to the nearest crease, in spacings, if one is near.
    pub offset: Option<[f32; 3]>,
}

impl Loss {
    /// The weighted sum of the terms, for one target a row of `output`.
    pub fn of(&self, output: &Output, targets: &[Target]) -> Tensor<1> {
        let device = output.sharp.device();
        let column = |value: fn(&Target) -> f32| tensor(targets.iter().map(value).collect(), 1, &device);
        let (p, y) = (sigmoid(output.sharp.clone()), column(|target| target.sharp));
        let (hits, predicted, actual) = ((p.clone() * y.clone()).sum(), p.sum(), y.clone().sum());

        let errors = (predicted.clone() - hits.clone()) * self.false_positive
            + (actual.clone() - hits.clone()) * self.false_negative;
        let tversky_gap = errors.clone() / (hits.clone() + errors + EPSILON);
        let dice = (hits * 2.0 + EPSILON) / (predicted + actual + EPSILON);
        let mut loss = tversky_gap.clamp_min(1e-12).powf_scalar(self.focus) * self.tversky + (1.0 - dice) * self.dice;
        loss = loss + cross_entropy(output.sharp.clone(), y).mean() * self.cross_entropy;

        if let Some(logits) = &output.boundary {
            let errors = cross_entropy(logits.clone(), column(|target| target.boundary.unwrap_or(0.0)));
            loss = loss + (errors * column(|target| target.boundary.is_some().into())).mean() * self.boundary;
        }
        if let Some(offsets) = &output.offset {
            let truth =
                tensor(targets.iter().flat_map(|target| target.offset.unwrap_or_default()).collect(), 3, &device);
            // The constant rounds off the cone's tip, where the distance has no slope.
            let distances = ((offsets.clone() - truth).square().sum_dim(1) + 0.01).sqrt();
            loss = loss + (distances * column(|target| target.offset.is_some().into())).mean() * self.offset;
        }
        loss
    }
}

fn cross_entropy(logits: Tensor<2>, chances: Tensor<2>) -> Tensor<2> {
    log_sigmoid(-logits.clone()) * (chances.clone() - 1.0) - log_sigmoid(logits) * chances
}
