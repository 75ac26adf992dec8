//! What the operations take and give, besides tensors and indices.

use burn::prelude::*;
use serde::{Deserialize, Serialize};

/// Added to a variance before its root is taken, as in PyTorch.
pub const EPSILON: f32 = 1e-5;
/// The vectors that a node has. They lie an axis at a time, as `[rows, 3 × VECTORS]`, and turn with the cloud.
pub const VECTORS: usize = 16;
/// No vector counts as shorter, since at zero its length has no slope.
pub const SHORTEST: f32 = 0.02;
/// An edge's features, which do not turn with the cloud.
pub const EDGE_FEATURES: usize = 13;
/// Those, and then the step from the edge's node to its source.
pub const EDGE_VALUES: usize = EDGE_FEATURES + 3;

/// What follows a linear map.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Activation {
    /// Nothing.
    Identity,
    /// `max(0, x)`.
    Relu,
}

impl Activation {
    /// The lowest value that it lets through.
    pub(crate) fn floor(self) -> f32 {
        if self == Self::Relu { 0.0 } else { f32::MIN }
    }

    /// `x` after it.
    pub fn apply(self, x: Tensor<2>) -> Tensor<2> {
        if self == Self::Relu { burn::tensor::activation::relu(x) } else { x }
    }
}

/// A batch's statistics, `[1, width]` each.
pub struct Moments {
    /// The mean over all copies.
    pub mean: Tensor<2>,
    /// The unbiased variance, which is the one that PyTorch tracks.
    pub variance: Tensor<2>,
}

/// One draw of a dropout mask.
#[derive(Clone, Copy, Debug, Default)]
pub struct Dropout {
    /// The share of values set to 0.
    pub rate: f32,
    /// Fixes the mask, which is the same on every device.
    pub seed: u32,
}

impl Dropout {
    /// A value is dropped if its hash is below this.
    pub(crate) fn cut(self) -> u32 {
        (f64::from(self.rate) * f64::from(u32::MAX)) as u32
    }

    /// The factor of the other values, which keeps the mean.
    pub(crate) fn kept(self) -> f32 {
        1.0 / (1.0 - self.rate)
    }
}

/// Each node's aggregated messages.
pub struct Aggregated {
    /// Their maximum and their mean, and the lengths of `vectors`: `[rows, 2 × width + VECTORS]`.
    pub scalars: Tensor<2>,
    /// Its own vectors, plus the means of its sources' and of the steps weighted by the messages' first values.
    pub vectors: Tensor<2>,
}

/// A trained tensor, with all that an optimiser knows about it.
pub struct Parameter<'a> {
    /// What is updated.
    pub weight: &'a mut Tensor<2>,
    /// Of this step's loss.
    pub gradient: &'a Tensor<2>,
    /// The running mean of the gradient.
    pub mean: &'a mut Tensor<2>,
    /// The running mean of its square.
    pub square: &'a mut Tensor<2>,
}

/// One step of an optimiser.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    /// Counting from 1.
    pub number: usize,
    /// The learning rate.
    pub rate: f64,
    /// For Adam an L2 term in the gradient, as in PyTorch. For Muon it is decoupled.
    pub weight_decay: f64,
}

impl Step {
    pub(crate) const BETAS: [f64; 2] = [0.9, 0.999];
    pub(crate) const EPSILON: f64 = 1e-8;
    /// The factors of `x`, `x xᵀ x` and `(x xᵀ)² x` in a Newton-Schulz step.
    pub(crate) const NEWTON_SCHULZ: [f64; 3] = [3.4445, -4.775, 2.0315];
    pub(crate) const ITERATIONS: usize = 5;

    /// How far the two running means have come from their start at zero.
    pub(crate) fn shares(self) -> [f64; 2] {
        Self::BETAS.map(|beta| 1.0 - beta.powf(self.number as f64))
    }

    /// Makes Muon's step about as long as Adam's, so that one rate serves both.
    pub(crate) fn muon_rate(self, [rows, width]: [usize; 2]) -> f64 {
        self.rate * (0.2 * (rows.max(width) as f64).sqrt())
    }
}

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

impl Loss {
    /// Keeps the ratios of counts finite.
    pub(crate) const EPSILON: f32 = 1e-6;
    /// The Tversky gap counts as no smaller, since at zero its power may have no slope.
    pub(crate) const SMALLEST_GAP: f32 = 1e-12;
    /// Added to a squared distance. It rounds off the cone's tip, where the distance has no slope.
    pub(crate) const ROUNDING: f32 = 0.01;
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
