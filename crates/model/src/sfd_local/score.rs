//! From the network's outputs for a point to its score.

use sfd_cloud::vector::dot;
use sfd_local::Conditions;

use crate::{Labels, Prediction, Spec};

/// A rim must be likelier than a crease by the inverse of this to halve its score.
pub(crate) const RIM_WEIGHT: f32 = 0.4;
/// No band reaches this many spacings.
pub(crate) const FAR: f32 = 4.0;
/// How softly the network's band ends, in spacings: on a clean surface, and for each spacing of noise.
const FRINGE: [f32; 2] = [0.08, 1.3];

/// What a model makes of the conditions around a point.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Correction {
    /// How far the band is to reach from the crease, in spacings. The network's own reaches one.
    pub band: f32,
    /// How softly it ends, in spacings.
    pub fringe: f32,
    /// The factor on the score's odds that takes the threshold for this noise to that for none.
    pub gain: f32,
}

impl Correction {
    /// It changes nothing.
    pub const NONE: Self = Self { band: 1.0, fringe: 1.0, gain: 1.0 };

    /// For a model, where the cloud has these conditions.
    pub fn new(spec: &Spec, Conditions { noise, band }: Conditions) -> Self {
        let band = if spec.labels == Labels::Band { band } else { 1.0 };
        Self { band, fringe: FRINGE[0] + FRINGE[1] * noise, gain: spec.threshold.gain(noise) }
    }
}

impl Prediction {
    /// SFD-Local's score for one of its points, from 0 to 1.
    pub fn score(&self, point: usize, Correction { band, fringe, gain }: Correction) -> f32 {
        // Under heavy noise an open rim and a thin plate's edge look alike, and the threshold is low enough to pass both.
        // This leaves a score alone where the crease is the likelier, and takes it away where the rim is far likelier.
        let (sharp, rim) = (self.sharp[point], RIM_WEIGHT * self.boundary[point]);
        let score = sharp.powi(3) / (sharp.powi(2) + rim.powi(2) + f32::MIN_POSITIVE);

        // A ratio of two soft bands, which is about 1 on the crease itself, so that a doubtful one stays doubtful.
        let distance = dot(self.offset[point], self.offset[point]).sqrt().min(FAR);
        let within = |band: f32| (1.0 + ((distance - band) / fringe).exp()).recip();
        let score = (score * (within(band) / within(1.0))).min(1.0);
        gain * score / (1.0 + (gain - 1.0) * score)
    }
}
