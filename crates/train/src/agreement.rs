//! Whether a device gives the CPU's results, as nearly as its arithmetic can.
//!
//! NVIDIA's cards round the factors of a product to TF32, which has ten bits of fraction. That flips some ReLUs and
//! maxima, and how far the results then move depends on the network. So the CPU also runs with its weights rounded
//! that way, and a device may be a few times as far off as this is.

use std::fmt;

use rand::RngExt;
use serde::Serialize;
use sfd_cloud::Point;
use sfd_local::graph::Pyramid;
use sfd_model::ops::values;
use sfd_model::{Architecture, Checkpoint, Device, Input, Loss, Model, NetSettings, Row, Target};
use sfdnet::{DEFAULT_MODEL, load_model};

use crate::{Error, Result};

/// The points that SFD-Local is compared on.
const PATCH: usize = 4000;
/// A card also rounds the other factor, and does so in the backward pass too.
const MARGIN: f64 = 4.0;

/// How far a device is from the CPU.
#[derive(Clone, Debug, Serialize)]
pub struct Agreement {
    /// The architecture.
    pub model: String,
    /// The largest difference of a probability, in inference.
    pub scores: f64,
    /// The gradients' difference by norm, as a share, in training without dropout.
    pub gradients: f64,
    /// What TF32 can account for, of `scores` and of `gradients`.
    pub allowed: [f64; 2],
    /// Whether both are within that.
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
                let graph = pyramid.patch(0, PATCH);
                let labels = vec![true; graph.rows.len()];
                (model.link(graph), labels)
            })?;
        Ok(vec![net, local])
    }

    fn of(weights: &Checkpoint, device: &Device, batch: impl Fn(&Model) -> (Input, Vec<bool>)) -> Result<Self> {
        let run = |weights: &Checkpoint, device: &Device| {
            let mut model = weights.model(device).map_err(|error| Error::Setting(error.to_string()))?;
            let (input, labels) = batch(&model);
            let targets =
                Vec::from_iter(labels.into_iter().map(|sharp| Target { sharp: sharp.into(), ..Target::default() }));
            let backward = model.backward(&input, &targets, &Loss::default(), None);
            model.track(&backward, 1.0);
            let gradients = backward.gradients.entries.into_iter().flat_map(|entry| values(entry.tensor));
            Ok::<Results, Error>([model.frozen().predict(&input).sharp, gradients.collect()])
        };
        let cpu = Device::flex();
        let (exact, rounded) = (run(weights, &cpu)?, run(&in_tf32(weights.clone()), &cpu)?);
        Ok(Self::between(weights.spec.model.name(), &exact, &rounded, &run(weights, device)?))
    }

    fn between(model: &str, exact: &Results, rounded: &Results, found: &Results) -> Self {
        let ([scores, gradients], allowed) = (distance(exact, found), distance(exact, rounded).map(|off| MARGIN * off));
        Self {
            model: model.into(),
            scores,
            gradients,
            allowed,
            agrees: scores <= allowed[0] && gradients <= allowed[1],
        }
    }
}

impl fmt::Display for Agreement {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self { model, scores, gradients, allowed: [for_scores, for_gradients], agrees } = self;
        let verdict = if *agrees { "agrees" } else { "DISAGREES" };
        write!(
            formatter,
            "{model} {verdict} with the CPU: a score is off by {scores:.1e}, where TF32 allows {for_scores:.1e}, \
             and the gradients by {gradients:.1e}, where it allows {for_gradients:.1e}"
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

/// With each matrix as far off as rounding to TF32 can put it. Rounding itself would spare weights stored in 16 bits.
fn in_tf32(mut checkpoint: Checkpoint) -> Checkpoint {
    let mut random = sfd_cloud::seeded(0, "tf32");
    for value in
        checkpoint.arrays.values_mut().filter(|array| array.shape.len() > 1).flat_map(|array| &mut array.values)
    {
        *value *= 1.0 + random.random_range(-1.0..1.0) / 2048.0;
    }
    checkpoint
}

/// The largest difference of a score, and the gradients' relative difference. A NaN stays one.
fn distance([scores, gradients]: &Results, [other_scores, other_gradients]: &Results) -> [f64; 2] {
    let largest = scores.iter().zip(other_scores).map(|(a, b)| f64::from(a - b).abs()).max_by(f64::total_cmp);
    let off: f64 = gradients.iter().zip(other_gradients).map(|(a, b)| f64::from(a - b).powi(2)).sum();
    [largest.unwrap_or(0.0), (off / gradients.iter().map(|&a| f64::from(a).powi(2)).sum::<f64>()).sqrt()]
}

#[cfg(test)]
mod tests {
    use sfd_model::normalised_rows;

    use super::*;

    #[test]
    fn the_allowance_is_far_less_than_a_wrong_kernel_gives() {
        let on_roof = |[x, y]: [f64; 2]| [x, y, (x - 0.5).abs()];
        let points: Vec<Point> = sfd_cloud::seeded(0, "roof").random_iter().take(1000).map(on_roof).collect();
        let chunks = Vec::from_iter(normalised_rows(&points, None).chunks(500).map(<[Row]>::to_vec));
        for found in Agreement::of_both(&chunks, &points, &Device::flex()).unwrap() {
            println!("{found}");
            let [scores, gradients] = found.allowed;
            assert!(found.agrees && (1e-4..0.05).contains(&scores) && (1e-4..0.5).contains(&gradients), "{found}");
        }
    }

    #[test]
    fn a_score_or_a_gradient_that_is_off_fails() {
        let (exact, rounded) = ([vec![0.5], vec![3.0, 4.0]], [vec![0.501], vec![3.0, 4.05]]);
        let agrees =
            |score, gradient| Agreement::between("", &exact, &rounded, &[vec![score], vec![3.0, gradient]]).agrees;
        assert!(agrees(0.497, 4.1));
        assert!(!agrees(0.51, 4.0) && !agrees(0.5, 4.5) && !agrees(f32::NAN, 4.0) && !agrees(0.5, f32::NAN));
    }
}
