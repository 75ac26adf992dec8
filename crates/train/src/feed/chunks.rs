//! Batches for SFD-Net and the plug-in backbones. By the paper's recipe, an epoch has one chunk from each cloud.
//!
//! The last short batch is dropped. Batch-norm momentum is 0.1, halved every 10 epochs down to 0.01.

use std::sync::atomic::{AtomicUsize, Ordering};

use rand::RngExt;
use rand::seq::SliceRandom;
use rayon::prelude::*;
use sfd_cloud::{Random, seeded};
use sfd_dataset::{Dataset, Noise, Progress, Split};
use sfd_model::{Architecture, Model, Row, Target, Threshold, normalised_rows};
use sfdnet::named_fields;

use super::augment::Motion;
use super::{Batch, Feed, Set};
use crate::calibrate::{Sweep, calibrate};
use crate::config::ChunkSettings;
use crate::error::At;
use crate::{Config, Counts, Error, Metric, Result};

/// A cloud's or a chunk's points.
#[derive(Default)]
struct Labelled {
    rows: Vec<Row>,
    /// `[points, fields]`, of those that the model takes.
    fields: Vec<f32>,
    sharp: Vec<bool>,
}

pub(super) struct Chunks {
    model: Model,
    size: usize,
    batch: usize,
    seed: u64,
    metric: Metric,
    settings: ChunkSettings,
    clouds: Vec<Labelled>,
    validation: Vec<Batch>,
    /// Training chunks for batch norm's statistics.
    statistics: Vec<Batch>,
}

impl Chunks {
    pub fn new(config: &Config, model: &Model, size: usize, sets: &[Set], progress: Progress) -> Result<Self> {
        let load = |split| load(config, sets, split, progress);
        let Config { batch, seed, metric, chunks: mut settings, .. } = *config;
        // Cross-entropy keeps the scores of so rare a class under a half, where nothing would be called sharp.
        settings.choose_threshold |= config.loss.tversky + config.loss.dice == 0.0;
        let mut feed = Self {
            model: model.clone(),
            size,
            batch,
            seed,
            metric,
            settings,
            clouds: load(Split::Train)?,
            validation: Vec::new(),
            statistics: Vec::new(),
        };
        if feed.steps_per_epoch() == 0 {
            let count = feed.clouds.len();
            return Err(Error::Setting(format!(
                "{count} training clouds do not fill a batch of {batch}; pass --set batch={count}"
            )));
        }
        let (clouds, mut random) = (load(Split::Val)?, seeded(seed, "validation"));
        let rounds = (0..feed.settings.validation).flat_map(|_| &clouds);
        let chunks: Vec<_> = rounds.map(|cloud| cloud.draw(size, Motion::NONE, &mut random)).collect();
        feed.validation = chunks.chunks(batch).map(|chunks| feed.pack(chunks)).collect();
        let batches = (0..).flat_map(|round| feed.epoch(&format!("statistics {round}")));
        feed.statistics = batches.take(feed.settings.statistics).collect();
        Ok(feed)
    }

    /// An epoch's batches, which its `name` decides.
    fn epoch(&self, name: &str) -> impl Iterator<Item = Batch> + use<'_> {
        let (ChunkSettings { per_cloud, rotation, mirror, .. }, mut random) = (self.settings, seeded(self.seed, name));
        let mut order: Vec<&Labelled> = (0..per_cloud).flat_map(|_| &self.clouds).collect();
        order.shuffle(&mut random);
        (0..self.steps_per_epoch()).map(move |step| {
            let draw =
                |cloud: &&Labelled| cloud.draw(self.size, Motion::random(rotation, mirror, &mut random), &mut random);
            self.pack(&Vec::from_iter(order[step * self.batch..][..self.batch].iter().map(draw)))
        })
    }

    fn pack(&self, chunks: &[Labelled]) -> Batch {
        let rows = Vec::from_iter(chunks.iter().map(|chunk| chunk.rows.clone()));
        let fields = Vec::from_iter(chunks.iter().flat_map(|chunk| &chunk.fields).copied());
        let target = |&sharp: &bool| Target { sharp: sharp.into(), ..Target::default() };
        let targets = chunks.iter().flat_map(|chunk| &chunk.sharp).map(target).collect();
        Batch { input: self.model.pack_with(&rows, &fields), targets }
    }
}

impl Labelled {
    /// A cloud as `model` is told of it, without the points whose fields are not finite.
    fn read(dataset: &Dataset, noise: Noise, id: &str, model: &Architecture) -> Result<Self> {
        let ((mut sample, fields), file) = (dataset.load_with_fields(noise, id)?, dataset.file(noise, id)?);
        let columns = named_fields(model.fields(), &fields, sample.points.len()).at(file)?;
        let values = |row: usize| columns.iter().map(move |column| column.get(row) as f32);
        let usable = Vec::from_iter((0..sample.points.len()).filter(|&row| values(row).all(f32::is_finite)));
        if usable.is_empty() {
            return Err("no point has finite values of model.fields").at(file);
        }
        sample = sample.select(&usable);
        let descriptor = match (model.lgd(), sample.descriptor) {
            (Some(lgd), None) => Some(lgd.compute(&sample.points).at(file)?),
            (_, stored) => stored,
        };
        let rows = normalised_rows(&sample.points, descriptor.as_deref());
        Ok(Self { rows, fields: usable.into_iter().flat_map(values).collect(), sharp: sample.sharp })
    }

    /// A chunk drawn with replacement, and moved. Its descriptor and fields stay as they are.
    fn draw(&self, size: usize, motion: Motion, random: &mut Random) -> Self {
        let (width, mut chunk) = (self.fields.len() / self.rows.len(), Self::default());
        for _ in 0..size {
            let point = random.random_range(0..self.rows.len());
            let [x, y, z, w0, w1, w2] = self.rows[point];
            let [x, y, z] = motion.apply([x, y, z]);
            chunk.rows.push([x, y, z, w0, w1, w2]);
            chunk.fields.extend(&self.fields[point * width..][..width]);
            chunk.sharp.push(self.sharp[point]);
        }
        chunk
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
    let read = |(dataset, noise, id): &(&Dataset, Noise, String)| {
        let cloud = Labelled::read(dataset, *noise, id, &config.model)?;
        progress(&format!("reading the {split} clouds"), done.fetch_add(1, Ordering::Relaxed) + 1, Some(clouds.len()));
        Ok(cloud)
    };
    clouds.par_iter().map(read).collect()
}

impl Feed for Chunks {
    fn steps_per_epoch(&self) -> usize {
        self.settings.per_cloud * self.clouds.len() / self.batch
    }

    fn batches(&self, epoch: usize) -> Box<dyn Iterator<Item = Result<Batch>> + '_> {
        Box::new(self.epoch(&format!("epoch {epoch}")).map(Ok))
    }

    fn statistics(&self) -> &[Batch] {
        &self.statistics
    }

    fn validate(&self, model: &Model) -> Result<(Threshold, Counts)> {
        let (frozen, mut scores, mut truth) = (model.frozen(), Vec::new(), Vec::new());
        for Batch { input, targets } in &self.validation {
            scores.extend(frozen.predict(input).sharp);
            truth.extend(targets.iter().map(|target| target.sharp > 0.5));
        }
        if self.settings.choose_threshold {
            return Ok(calibrate(vec![Sweep::new(&scores, &truth, 0.0)], self.metric));
        }
        let threshold = Threshold::default();
        let counts = Counts::of(scores.iter().map(|&score| score > threshold.value()).zip(truth));
        Ok((threshold, counts))
    }
}
