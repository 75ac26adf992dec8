//! From data sets to an architecture's batches. A batch depends on the seed and its place in the run, and nothing else.

mod augment;
mod chunks;
mod focus;
mod origins;
mod patches;
mod truth;

use std::path::{Path, PathBuf};

use sfd_dataset::{Dataset, Noise, Progress, Recipe, Sampling, Split, prepare};
use sfd_io::ReadOptions;
use sfd_model::{Family, Input, Labels, Model, Target, Threshold};

use crate::error::At;
use crate::{Config, Counts, Result};
pub(crate) use focus::focus_for;

pub(crate) struct Batch {
    pub input: Input,
    pub targets: Vec<Target>,
}

pub(crate) trait Feed: Send + Sync {
    fn steps_per_epoch(&self) -> usize;

    fn batches(&self, epoch: usize) -> Box<dyn Iterator<Item = Result<Batch>> + '_>;

    /// The batches over which batch norm's statistics are gathered anew after each epoch, if they are.
    fn statistics(&self) -> &[Batch] {
        &[]
    }

    /// The threshold that the model should keep, and its counts with that on the validation clouds.
    fn validate(&self, model: &Model) -> Result<(Threshold, Counts)>;
}

/// `model` is only asked how its input is made.
pub(crate) fn open(config: &Config, model: &Model, sets: &[Set], progress: Progress) -> Result<Box<dyn Feed>> {
    Ok(match config.model.family() {
        Family::Chunks(chunking) => Box::new(chunks::Chunks::new(config, model, chunking.size, sets, progress)?),
        Family::Graph => Box::new(patches::Patches::new(config, model, sets)?),
    })
}

/// What a set calls sharp.
pub fn labels_of(dataset: &Dataset) -> Labels {
    match dataset.sampling() {
        Some(Sampling::Vertices) => Labels::Vertices,
        Some(_) => Labels::Band,
        None => Labels::Custom,
    }
}

/// One of a run's data sets.
#[derive(Clone)]
pub(crate) struct Set {
    pub path: PathBuf,
    pub dataset: Dataset,
}

impl Set {
    /// The sets that the user named.
    pub fn given(config: &Config) -> Result<Vec<Self>> {
        config.data.sets.iter().map(|path| Self::open(path, config)).collect()
    }

    /// The sets to be generated, made in `folder` unless they are there.
    pub fn generated(config: &Config, folder: &Path, progress: Progress) -> Result<Vec<Self>> {
        let noise: Vec<Noise> = Noise::PAPER.iter().chain(&config.noise).copied().collect();
        let mut sets = Vec::new();
        for (index, set) in (0..).zip(&config.data.generate) {
            let recipe = Recipe {
                points: Some(set.points),
                noise: noise.clone(),
                sampling: set.sampling,
                seed: config.seed + index,
            };
            let path = folder.join(format!("data-{}", index + 1));
            // A run keeps a finished set, also one that an earlier generator made.
            sets.push(Self::open(&path, config).or_else(|_| {
                prepare::synthetic(set.count, &recipe, &path, progress)?;
                Self::open(&path, config)
            })?);
        }
        Ok(sets)
    }

    fn open(path: &Path, config: &Config) -> Result<Self> {
        Ok(Self {
            path: path.to_owned(),
            dataset: Dataset::open(path, &ReadOptions { columns: config.data.columns.clone(), ..Default::default() })?,
        })
    }

    /// Each set once. One is listed several times to give it more weight in training.
    pub fn distinct(sets: &[Self]) -> impl Iterator<Item = &Self> {
        let is_first = |&(index, set): &(usize, &Self)| sets[..index].iter().all(|earlier| earlier.path != set.path);
        sets.iter().enumerate().filter(is_first).map(|(_, set)| set)
    }

    pub fn labels(&self) -> Labels {
        labels_of(&self.dataset)
    }

    /// The clouds of a split, which must have some.
    fn ids(&self, noise: Noise, split: Split) -> Result<Vec<String>> {
        let ids = self.dataset.ids(noise, split)?;
        if ids.is_empty() {
            return Err(format!("it has no cloud in its {split} split; training needs more labelled clouds"))
                .at(&self.path);
        }
        Ok(ids)
    }
}
