//! Every setting of a training run.

use std::path::PathBuf;

use serde::{Deserialize, Deserializer, Serialize};
use sfd_dataset::{Noise, Sampling};
use sfd_model::{Architecture, Loss, require};

use crate::Figures;
use crate::optimizer::OptimizerSettings;

/// A preset, with a user's changes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Config {
    /// The preset that it starts from.
    pub base: String,
    /// Decides the first weights, the batches, dropout and generated parts.
    #[serde(default)]
    pub seed: u64,
    /// For SFD-Net, passes over the training clouds. For SFD-Local, runs of `patches.steps`.
    pub epochs: usize,
    /// Chunks or patches a step.
    pub batch: usize,
    /// The noise level or levels to train on. One that is listed twice counts double.
    #[serde(deserialize_with = "one_or_many")]
    pub noise: Vec<Noise>,
    /// What the best checkpoint, and any thresholds, are chosen for.
    #[serde(default)]
    pub metric: Metric,
    /// A model whose weights training starts from.
    pub init: Option<PathBuf>,
    /// Whether the run ends by evaluating on the test clouds. Turn it off while comparing settings.
    #[serde(default = "yes")]
    pub test: bool,
    /// The clouds.
    #[serde(default)]
    pub data: Data,
    /// How the batches of SFD-Net and the plug-ins are drawn from them.
    #[serde(default)]
    pub chunks: ChunkSettings,
    /// How SFD-Local's batches are cut from them.
    #[serde(default)]
    pub patches: PatchSettings,
    /// What is minimised.
    #[serde(default)]
    pub loss: Loss,
    /// How.
    #[serde(default)]
    pub optimizer: OptimizerSettings,
    /// The network.
    pub model: Architecture,
}

/// A figure to maximise.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Metric {
    /// The paper's.
    #[default]
    MacroF1,
    /// The sharp class's own.
    SharpF1,
}

/// Where the clouds come from.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Data {
    /// Anything that `sfd eval` opens, but for S3DIS.
    pub sets: Vec<PathBuf>,
    /// Sets to generate in the run's folder, if `sets` is empty.
    pub generate: Vec<Generated>,
    /// The columns of text and NPY files that do not name them.
    pub columns: Option<Vec<String>>,
}

/// A set of generated parts, at the paper's noise levels and the run's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Generated {
    pub count: usize,
    pub sampling: Sampling,
    #[serde(default = "papers_points")]
    pub points: usize,
}

/// The defaults are the paper's.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ChunkSettings {
    /// Chunks an epoch from each training cloud.
    pub per_cloud: usize,
    /// How a training chunk is turned.
    pub rotation: Rotation,
    /// Whether half of them are mirrored too.
    pub mirror: bool,
    /// Batches over which batch norm's statistics are gathered anew after each epoch. With 0 they are running means.
    pub statistics: usize,
    /// Chunks from each validation cloud.
    pub validation: usize,
    /// Whether the threshold is chosen on those, and not 0.5. With cross-entropy alone it always is.
    pub choose_threshold: bool,
}

impl Default for ChunkSettings {
    fn default() -> Self {
        Self {
            per_cloud: 1,
            rotation: Rotation::AboutZ,
            mirror: false,
            statistics: 0,
            validation: 1,
            choose_threshold: false,
        }
    }
}

/// The random rotations that augment the training chunks.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Rotation {
    None,
    /// By any angle about z.
    AboutZ,
    /// The 24 that take axes to axes, along which most CAD parts are drawn.
    Axes,
    /// Uniform over all rotations.
    Any,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PatchSettings {
    /// Steps an epoch.
    pub steps: usize,
    /// Points a patch.
    pub size: usize,
    /// Patches cut from a cloud, once its neighbours have been found.
    pub per_cloud: usize,
    /// Clouds of mesh vertices are thinned to this many: half of the clean ones, and four in five with noise.
    pub thin_to: usize,
    /// Validation clouds from each set.
    pub validation_clouds: usize,
}

impl Default for PatchSettings {
    fn default() -> Self {
        Self { steps: 3000, size: 1200, per_cloud: 8, thin_to: papers_points(), validation_clouds: 20 }
    }
}

impl Metric {
    /// Picks the figure.
    pub fn of(self, figures: &Figures) -> f64 {
        match self {
            Self::MacroF1 => figures.macro_f1,
            Self::SharpF1 => figures.f1,
        }
    }
}

impl Config {
    pub(crate) fn check(&self) -> Result<(), String> {
        let (patches, loss) = (&self.patches, &self.loss);
        require((1..=1_000_000).contains(&self.epochs), "epochs must be from 1 to 1000000")?;
        require((1..=1024).contains(&self.batch), "batch must be from 1 to 1024")?;
        require(!self.noise.is_empty(), "noise needs at least one level")?;
        require(
            !self.data.sets.is_empty() || !self.data.generate.is_empty(),
            "there is no data: pass --data DIR, which `sfd prepare` makes",
        )?;
        require((1..=1000).contains(&self.chunks.per_cloud), "chunks.per_cloud must be from 1 to 1000")?;
        require((1..=100).contains(&self.chunks.validation), "chunks.validation must be from 1 to 100")?;
        require(self.chunks.statistics <= 100, "chunks.statistics must be at most 100")?;
        require((1..=1_000_000).contains(&patches.steps), "patches.steps must be from 1 to 1000000")?;
        require((100..=100_000).contains(&patches.size), "patches.size must be from 100 to 100000")?;
        require((1..=100).contains(&patches.per_cloud), "patches.per_cloud must be from 1 to 100")?;
        require(patches.thin_to >= 100, "patches.thin_to must be at least 100")?;
        require(
            (1..=10_000).contains(&patches.validation_clouds),
            "patches.validation_clouds must be from 1 to 10000",
        )?;
        let factors = [
            loss.tversky,
            loss.dice,
            loss.cross_entropy,
            loss.boundary,
            loss.offset,
            loss.false_positive,
            loss.false_negative,
            loss.focus,
        ];
        require(
            factors.iter().all(|factor| (0.0..f64::INFINITY).contains(factor)),
            "the loss's settings must be finite and not negative",
        )?;
        require(
            loss.tversky + loss.dice + loss.cross_entropy > 0.0,
            "the loss needs one of tversky, dice and cross_entropy",
        )?;
        self.optimizer.check()?;
        self.model.check()
    }
}

fn yes() -> bool {
    true
}

fn papers_points() -> usize {
    10_000
}

fn one_or_many<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Noise>, D::Error> {
    let values = match toml::Value::deserialize(deserializer)? {
        toml::Value::Array(values) => values,
        toml::Value::String(list) => list.split(',').map(toml::Value::from).collect(),
        value => vec![value],
    };
    values.into_iter().map(|value| value.try_into().map_err(serde::de::Error::custom)).collect()
}
