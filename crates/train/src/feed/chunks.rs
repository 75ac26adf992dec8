//! Batches for SFD-Net and the plug-in backbones, by the paper's recipe: each epoch, one chunk from each cloud.
//!
//! The last short batch is dropped. Batch-norm momentum is 0.1, halved every 10 epochs down to 0.01.

use std::f32::consts::TAU;
use std::sync::atomic::{AtomicUsize, Ordering};

use rand::RngExt;
use rand::seq::SliceRandom;
use rayon::prelude::*;
use sfd_cloud::{Random, seeded};
use sfd_dataset::{Noise, Progress, Split};
use sfd_model::{Architecture, Model, Row, Target, Threshold, normalised_rows};

use super::{Batch, Feed, Set};
use crate::calibrate::{Sweep, calibrate};
use crate::error::At;
use crate::{Config, Counts, Error, Metric, Result};

/// A cloud's or a chunk's rows, each with its label.
type Labelled = Vec<(Row, bool)>;

pub(super) struct Chunks {
    model: Model,
    size: usize,
    batch: usize,
    seed: u64,
    metric: Metric,
    clouds: Vec<Labelled>,
    validation: Vec<Batch>,
}

impl Chunks {
    pub fn new(config: &Config, model: &Model, size: usize, sets: &[Set], progress: Progress) -> Result<Self> {
        let load = |split| load(config, sets, split, progress);
        let Config { batch, seed, metric, .. } = *config;
        let mut feed = Self {
            model: model.clone(),
            size,
            batch,
            seed,
            metric,
            clouds: load(Split::Train)?,
            validation: Vec::new(),
        };
        if feed.clouds.len() < batch {
            let count = feed.clouds.len();
            return Err(Error::Setting(format!(
                "{count} training clouds do not fill a batch of {batch}; pass --set batch={count}"
            )));
        }
        let mut random = seeded(seed, "validation");
        let chunks: Vec<_> = load(Split::Val)?.iter().map(|cloud| feed.draw(cloud, 0.0, &mut random)).collect();
        feed.validation = chunks.chunks(batch).map(|chunks| feed.pack(chunks)).collect();
        Ok(feed)
    }

    /// A chunk drawn with replacement, and turned by `angle` about z.
    fn draw(&self, cloud: &Labelled, angle: f32, random: &mut Random) -> Labelled {
        let (sin, cos) = angle.sin_cos();
        let turned = |([x, y, z, w0, w1, w2], sharp): (Row, bool)| {
            ([cos * x - sin * y, sin * x + cos * y, z, w0, w1, w2], sharp)
        };
        (0..self.size).map(|_| turned(cloud[random.random_range(0..cloud.len())])).collect()
    }

    fn pack(&self, chunks: &[Labelled]) -> Batch {
        let rows: Vec<Vec<Row>> = chunks.iter().map(|chunk| chunk.iter().map(|point| point.0).collect()).collect();
        let target = |&(_, sharp): &(_, bool)| Target { sharp: sharp.into(), ..Target::default() };
        let targets = chunks.iter().flatten().map(target).collect();
        Batch { input: self.model.pack(&rows), targets }
    }
}

fn load(config: &Config, sets: &[Set], split: Split, progress: Progress) -> Result<Vec<Labelled>> {
    let (lgd, mut clouds) = (config.model.lgd(), Vec::new());
    for set in sets {
        for &noise in &config.noise {
            lgd.as_ref().map_or(Ok(()), |lgd| set.dataset.check_descriptor(noise, lgd))?;
            clouds.extend(set.ids(noise, split)?.into_iter().map(|id| (&set.dataset, noise, id)));
        }
    }
    let done = AtomicUsize::new(0);
    let read = |(dataset, noise, id): &(&sfd_dataset::Dataset, Noise, String)| {
        let sample = dataset.load(*noise, id)?;
        let descriptor = match (&lgd, sample.descriptor) {
            (Some(lgd), None) => Some(lgd.compute(&sample.points).at(dataset.file(*noise, id)?)?),
            (_, stored) => stored,
        };
        progress(&format!("reading the {split} clouds"), done.fetch_add(1, Ordering::Relaxed) + 1, Some(clouds.len()));
        Ok(normalised_rows(&sample.points, descriptor.as_deref()).into_iter().zip(sample.sharp).collect())
    };
    clouds.par_iter().map(read).collect()
}

impl Feed for Chunks {
    fn steps_per_epoch(&self) -> usize {
        self.clouds.len() / self.batch
    }

    fn batches(&self, epoch: usize) -> Box<dyn Iterator<Item = Result<Batch>> + '_> {
        let mut random = seeded(self.seed, &format!("epoch {epoch}"));
        let mut order: Vec<&Labelled> = self.clouds.iter().collect();
        order.shuffle(&mut random);
        Box::new((0..self.steps_per_epoch()).map(move |step| {
            let clouds = order[step * self.batch..][..self.batch].iter();
            Ok(self.pack(
                &clouds.map(|cloud| self.draw(cloud, random.random_range(0.0..TAU), &mut random)).collect::<Vec<_>>(),
            ))
        }))
    }

    fn validate(&self, model: &Model) -> Result<(Threshold, Counts)> {
        let (frozen, mut scores, mut truth) = (model.frozen(), Vec::new(), Vec::new());
        for Batch { input, targets } in &self.validation {
            scores.extend(frozen.predict(input).sharp);
            truth.extend(targets.iter().map(|target| target.sharp > 0.5));
        }
        // Cross-entropy keeps a plug-in's scores under a half, where it would call nothing sharp.
        if let Architecture::PlugIn(_) = model.spec.model {
            return Ok(calibrate(vec![Sweep::new(&scores, &truth, 0.0)], self.metric));
        }
        let threshold = Threshold::default();
        let counts = Counts::of(scores.iter().map(|&score| score > threshold.value()).zip(truth));
        Ok((threshold, counts))
    }
}
