//! Whether a device gives the CPU's results.

use std::fmt;

use serde::Serialize;
use sfd_cloud::Point;
use sfd_local::Pyramid;
use sfd_model::ops::values;
use sfd_model::{Architecture, Checkpoint, Device, Input, Loss, Model, NetSettings, Row, Target};
use sfdnet::{DEFAULT_MODEL, load_model};

use crate::{Error, Result};

/// The points that SFD-Local is compared on.
const PATCH: usize = 4000;
/// Room for another order of summation. That also flips a few ReLUs and maxima, which moves the gradients most.
const SCORES: f64 = 2e-4;
const GRADIENTS: f64 = 0.02;

/// How far a device is from the CPU.
#[derive(Clone, Debug, Serialize)]
pub struct Agreement {
    /// The architecture.
    pub model: String,
    /// The largest difference of a probability, in inference.
    pub scores: f64,
    /// The gradients' difference by norm, as a share, in training without dropout.
    pub gradients: f64,
    /// Whether rounding can account for both.
    pub agrees: bool,
}

/// A model's scores, and all its gradients.
type Results = [Vec<f32>; 2];

impl Agreement {
    /// For the paper's network on `chunks`, and for the default model on some of `points`.
    pub(crate) fn of_both(chunks: &[Vec<Row>], points: &[Point], device: &Device) -> Result<Vec<Self>> {
        // Labels that can be learned give gradients that do not cancel, and so keep more digits.
        let halves = Vec::from_iter(chunks.iter().flatten().map(|row| row[0] > 0.0));
        let net = Self::of(&steady_net()?, device, |model| (model.pack(chunks), halves.clone()))?;
        let pyramid = Pyramid::new(points).map_err(sfdnet::Error::from)?;
        let local =
            Self::of(&Checkpoint::of(&load_model(DEFAULT_MODEL.as_ref(), &Device::flex())?), device, |model| {
                let graph = pyramid.patch(0, 0, PATCH);
                let labels = vec![true; graph.rows.len()];
                (model.link(graph), labels)
            })?;
        Ok(vec![net, local])
    }

    fn of(weights: &Checkpoint, device: &Device, batch: impl Fn(&Model) -> (Input, Vec<bool>)) -> Result<Self> {
        let run = |device: &Device| {
            let mut model = weights.model(device).map_err(|error| Error::Setting(error.to_string()))?;
            let (input, labels) = batch(&model);
            let targets =
                Vec::from_iter(labels.into_iter().map(|sharp| Target { sharp: sharp.into(), ..Target::default() }));
            let backward = model.backward(&input, &targets, &Loss::default(), None);
            model.track(&backward, 1.0);
            let gradients = backward.gradients.entries.into_iter().flat_map(|entry| values(entry.tensor));
            Ok::<Results, Error>([model.frozen().predict(&input).sharp, gradients.collect()])
        };
        Ok(Self::between(weights.spec.model.name(), &run(&Device::flex())?, &run(device)?))
    }

    /// A NaN on either side disagrees.
    fn between(model: &str, [cpu_scores, cpu_gradients]: &Results, [scores, gradients]: &Results) -> Self {
        let scores =
            cpu_scores.iter().zip(scores).map(|(a, b)| f64::from(a - b).abs()).max_by(f64::total_cmp).unwrap_or(0.0);
        let off: f64 = cpu_gradients.iter().zip(gradients).map(|(a, b)| f64::from(a - b).powi(2)).sum();
        let gradients = (off / cpu_gradients.iter().map(|&a| f64::from(a).powi(2)).sum::<f64>()).sqrt();
        Self { model: model.into(), scores, gradients, agrees: scores <= SCORES && gradients <= GRADIENTS }
    }
}

impl fmt::Display for Agreement {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self { model, scores, gradients, agrees } = self;
        let verdict = if *agrees { "which is rounding" } else { "WHICH IS TOO MUCH" };
        write!(
            formatter,
            "{model} differs from the CPU by {scores:.1e} in a score, and {gradients:.1e} of the gradients, {verdict}"
        )
    }
}

/// The paper's network with random weights, and its batch norms shifted so that few values lie at a ReLU's kink.
fn steady_net() -> Result<Checkpoint> {
    let model = Model::new(Architecture::SfdNet(NetSettings::default()).into(), 0, &Device::flex());
    let mut checkpoint = Checkpoint::of(&model.map_err(Error::Setting)?);
    let shifts = Vec::from_iter(
        checkpoint.arrays.keys().filter_map(|name| name.strip_suffix("running_mean")).map(|norm| format!("{norm}bias")),
    );
    checkpoint
        .arrays
        .iter_mut()
        .filter(|(name, _)| shifts.contains(name))
        .for_each(|(_, array)| array.values.fill(1.0));
    Ok(checkpoint)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_score_or_a_gradient_that_is_off_fails() {
        let cpu = [vec![0.5], vec![3.0, 4.0]];
        let agrees = |score, gradient| Agreement::between("", &cpu, &[vec![score], vec![3.0, gradient]]).agrees;
        assert!(agrees(0.4999, 4.05));
        assert!(!agrees(0.501, 4.0) && !agrees(0.5, 4.2) && !agrees(f32::NAN, 4.0) && !agrees(0.5, f32::NAN));
    }
}
