//! How long SFD-Net takes on a device.

use std::time::Instant;

use rand::seq::IndexedRandom;
use rayon::prelude::*;
use serde::Serialize;
use sfd_cloud::{Point, is_finite, seeded};
use sfd_model::ops::values;
use sfd_model::{Architecture, Device, Input, Loss, Model, NetSettings, Row, Target, normalised_rows};

use crate::optimizer::{Optimizer, OptimizerSettings};
use crate::{Agreement, Error, Result};

/// The chunks that SFD-Net is compared on.
const COMPARED_CHUNKS: usize = 4;

/// The median seconds of some work.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Seconds {
    /// With the building of indices, which here waits for the device, and in a run does not.
    pub with_indices: f64,
    /// Given them.
    pub without_indices: f64,
}

/// Times the paper's network, with random weights, on chunks of a cloud.
pub struct Stopwatch {
    model: Model,
    points: Vec<Point>,
    rows: Vec<Row>,
    batch: usize,
    repeats: usize,
}

impl Stopwatch {
    /// LGD is computed now, and is not timed.
    pub fn new(points: &[Point], batch: usize, repeats: usize, device: &Device) -> Result<Self> {
        let model =
            Model::new(Architecture::SfdNet(NetSettings::default()).into(), 0, device).map_err(Error::Setting)?;
        let points: Vec<Point> = points.iter().copied().filter(is_finite).collect();
        let descriptor =
            model.spec.model.lgd().map(|lgd| lgd.compute(&points)).transpose().map_err(sfdnet::Error::from)?;
        Ok(Self { rows: normalised_rows(&points, descriptor.as_deref()), model, points, batch, repeats })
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
        self.time(self.batch, self.batch, |inputs| {
            steps += 1;
            let targets = targets(self.batch * NetSettings::default().chunk);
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
        Agreement::of_both(&self.chunks(self.batch.min(COMPARED_CHUNKS), 0), &self.points, self.model.device())
    }

    fn chunks(&self, count: usize, draw: u64) -> Vec<Vec<Row>> {
        let mut random = seeded(draw, "chunks");
        let mut row = || *self.rows.choose(&mut random).expect("the cloud has a descriptor, so it has rows");
        (0..count).map(|_| (0..NetSettings::default().chunk).map(|_| row()).collect()).collect()
    }

    /// Does `work` on new chunks each time, packed some `together`. The first times warm the device up.
    fn time(&self, count: usize, together: usize, mut work: impl FnMut(&[Input]) + Send) -> Seconds {
        let warm_up = if self.model.is_on_cpu() { 1 } else { self.repeats.min(10) };
        let once = |draw: usize| {
            let (chunks, start) = (self.chunks(count, draw as u64), Instant::now());
            let inputs: Vec<Input> = chunks.par_chunks(together).map(|chunks| self.model.pack(chunks)).collect();
            let packed = Instant::now();
            work(&inputs);
            (start.elapsed().as_secs_f64(), packed.elapsed().as_secs_f64())
        };
        // On a thread of the pool, as in a run.
        let (with, without): (Vec<f64>, Vec<f64>) = rayon::scope(|_| (0..warm_up + self.repeats).map(once).unzip());
        let median = |times: &[f64]| sfd_cloud::median(times[warm_up..].to_vec()).unwrap_or(f64::NAN);
        Seconds { with_indices: median(&with), without_indices: median(&without) }
    }
}

fn targets(count: usize) -> Vec<Target> {
    (0..count).map(|row| Target { sharp: row.is_multiple_of(10).into(), ..Target::default() }).collect()
}
