//! How long SFD-Net takes on a device, and whether that gives the CPU's results.

use std::time::Instant;

use rand::seq::IndexedRandom;
use rayon::prelude::*;
use serde::Serialize;
use sfd_cloud::{Point, is_finite, seeded};
use sfd_local::graph::Pyramid;
use sfd_model::ops::values;
use sfd_model::{
    Architecture, Device, Family, Input, LocalSettings, Loss, Model, NetSettings, Row, Target, normalised_rows,
};

use crate::optimizer::{Optimizer, OptimizerSettings};
use crate::{Error, Result};

/// The paper's.
const BATCH: usize = 16;
/// The points that SFD-Local is compared on.
const PATCH: usize = 4000;

/// The median seconds of some work.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Seconds {
    /// With the building of indices, which here waits for the device, and in a run does not.
    pub with_indices: f64,
    /// Given them.
    pub without_indices: f64,
}

/// How far a device is from the CPU.
#[derive(Clone, Debug, Serialize)]
pub struct Agreement {
    /// The architecture.
    pub model: String,
    /// The largest difference of a probability, in inference.
    pub scores: f32,
    /// The gradients' difference by norm, as a share, in training without dropout.
    pub gradients: f64,
}

/// Times the paper's network, with random weights, on chunks of a cloud.
pub struct Stopwatch {
    model: Model,
    points: Vec<Point>,
    rows: Vec<Row>,
    repeats: usize,
}

impl Stopwatch {
    /// LGD is computed now, and is not timed.
    pub fn new(points: &[Point], repeats: usize, device: &Device) -> Result<Self> {
        let model = untrained(Architecture::SfdNet(NetSettings::default()), device)?;
        let points: Vec<Point> = points.iter().copied().filter(is_finite).collect();
        let descriptor =
            model.spec.model.lgd().map(|lgd| lgd.compute(&points)).transpose().map_err(sfdnet::Error::from)?;
        Ok(Self { rows: normalised_rows(&points, descriptor.as_deref()), model, points, repeats })
    }

    /// Scoring as many chunks as the cloud fills.
    pub fn inference(&self) -> Seconds {
        let (frozen, count) = (self.model.frozen(), self.rows.len().div_ceil(NetSettings::default().chunk));
        let together = if self.model.is_on_cpu() { 1 } else { count };
        self.time(count, together, |inputs| inputs.par_iter().for_each(|input| drop(frozen.predict(input))))
    }

    /// A training step: forward with dropout, backward, and Adam.
    pub fn step(&self) -> Seconds {
        let (mut model, mut steps) = (self.model.clone(), 0);
        let mut optimizer = Optimizer::new(&OptimizerSettings::default(), &model.weights);
        self.time(BATCH, BATCH, |inputs| {
            steps += 1;
            let targets = targets(BATCH * NetSettings::default().chunk);
            let backward = model.backward(&inputs[0], &targets, &Loss::default(), Some(seeded(steps, "dropout")));
            optimizer.step(&mut model.weights, &backward.gradients, steps as usize, 1e-3);
            model.track(&backward, 0.1);
            // A GPU has not finished until something is read back.
            values(model.weights.entries[model.weights.entries.len() - 1].tensor.clone());
        })
    }

    /// For each architecture. On the CPU there is nothing to compare.
    pub fn agreement(&self) -> Result<Vec<Agreement>> {
        if self.model.is_on_cpu() {
            return Ok(Vec::new());
        }
        let (chunks, pyramid) = (self.chunks(4, 0), Pyramid::new(&self.points).map_err(sfdnet::Error::from)?);
        let compare = |architecture: Architecture| {
            let run = |device: &Device| {
                let model = untrained(architecture.clone(), device)?;
                let input = match architecture.family() {
                    Family::Chunks(_) => model.pack(&chunks),
                    Family::Graph => model.link(pyramid.patch(0, PATCH)),
                };
                let scores = model.frozen().predict(&input).sharp;
                let gradients = model.backward(&input, &targets(scores.len()), &Loss::default(), None).gradients;
                Ok::<_, Error>((
                    scores,
                    Vec::from_iter(gradients.entries.into_iter().flat_map(|entry| values(entry.tensor))),
                ))
            };
            let (cpu, gpu) = (run(&Device::flex())?, run(self.model.device())?);
            let norm = |values: &mut dyn Iterator<Item = f32>| {
                values.map(|value| f64::from(value).powi(2)).sum::<f64>().sqrt()
            };
            Ok(Agreement {
                model: architecture.name().into(),
                scores: cpu.0.iter().zip(gpu.0).map(|(a, b)| (a - b).abs()).max_by(f32::total_cmp).unwrap_or(0.0),
                gradients: norm(&mut cpu.1.iter().zip(gpu.1).map(|(a, b)| a - b)) / norm(&mut cpu.1.iter().copied()),
            })
        };
        [self.model.spec.model.clone(), Architecture::SfdLocal(LocalSettings::default())]
            .into_iter()
            .map(compare)
            .collect()
    }

    fn chunks(&self, count: usize, draw: u64) -> Vec<Vec<Row>> {
        let mut random = seeded(draw, "chunks");
        let mut row = || *self.rows.choose(&mut random).expect("the cloud has a descriptor, so it has rows");
        (0..count).map(|_| (0..NetSettings::default().chunk).map(|_| row()).collect()).collect()
    }

    /// Does `work` on new chunks each time, packed some `together`. The first times warm the device up.
    fn time(&self, count: usize, together: usize, mut work: impl FnMut(&[Input]) + Send) -> Seconds {
        let warm_up = if self.model.is_on_cpu() { 1 } else { 10 };
        let once = |draw: usize| {
            let (chunks, start) = (self.chunks(count, draw as u64), Instant::now());
            let inputs: Vec<Input> = chunks.par_chunks(together).map(|chunks| self.model.pack(chunks)).collect();
            let packed = Instant::now();
            rayon::scope(|_| work(&inputs));
            (start.elapsed().as_secs_f64(), packed.elapsed().as_secs_f64())
        };
        let (with, without): (Vec<f64>, Vec<f64>) = (0..warm_up + self.repeats).map(once).unzip();
        let median =
            |times: &[f64]| *times[warm_up..].to_vec().select_nth_unstable_by(self.repeats / 2, f64::total_cmp).1;
        Seconds { with_indices: median(&with), without_indices: median(&without) }
    }
}

fn untrained(architecture: Architecture, device: &Device) -> Result<Model> {
    Model::new(architecture.into(), 0, device).map_err(Error::Setting)
}

fn targets(count: usize) -> Vec<Target> {
    (0..count).map(|row| Target { sharp: row.is_multiple_of(10).into(), ..Target::default() }).collect()
}
