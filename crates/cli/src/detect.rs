//! `sfd detect`.

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use clap::builder::RangedU64ValueParser;
use serde::Serialize;
use sfd_io::Document;
use sfdnet::{DEFAULT_MODEL, Detection, Detector, Job, Options, Sampling, Scene, Tally, Task};

use crate::Context;
use crate::adjacent::Pieces;
use crate::batch::{Skipped, pass_on_notes};
use crate::subset::SubsetFlags;

#[derive(Args)]
pub struct Detect {
    #[command(flatten)]
    files: Pieces,
    #[command(flatten)]
    labelling: Labelling,
    /// Write only the sharp points
    #[arg(long)]
    sharp_only: bool,
    /// Replace the colours by the score: grey, through yellow, to red
    #[arg(long, alias = "color")]
    colour: bool,
}

/// Which model, and how it is used.
#[derive(Args)]
pub struct ModelOptions {
    /// A built-in model (scan, abc), a run folder, a .safetensors file or the authors' .pth [default: scan]
    #[arg(long, short)]
    model: Option<PathBuf>,
    /// The score above which a point is sharp [default: the model's own]
    #[arg(long, value_name = "T", allow_negative_numbers = true)]
    threshold: Option<f32>,
    /// Look at the cloud as if its points were this far apart, in its units [default: the finest that shows the surface]
    #[arg(long, value_name = "LENGTH")]
    scale: Option<f64>,
}

impl ModelOptions {
    pub fn name(&self) -> Option<&Path> {
        self.model.as_deref()
    }

    pub fn options(&self, context: &Context) -> Options<'static> {
        Options { threshold: self.threshold, scale: self.scale, seed: context.seed(), ..Options::default() }
    }

    pub fn open(&self, context: &Context) -> Result<(Detector, Options<'static>)> {
        self.checked(context, context.detector(self.name().unwrap_or(DEFAULT_MODEL.as_ref()))?)
    }

    /// A detector with the options, if it can use them.
    pub fn checked(&self, context: &Context, detector: Detector) -> Result<(Detector, Options<'static>)> {
        detector.check(&self.options(context))?;
        Ok((detector, self.options(context)))
    }
}

/// How a file's points get their labels.
#[derive(Args)]
pub struct Labelling {
    #[command(flatten)]
    pub model: ModelOptions,
    #[command(flatten)]
    subset: SubsetFlags,
    /// Sample so many points on a mesh [default: a scan's vertices; on a CAD export 100,000, or more for a thin part]
    #[arg(long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(100..=50_000_000))]
    points: Option<usize>,
}

impl Labelling {
    fn sampling(&self, context: &Context) -> Sampling {
        Sampling { count: self.points, seed: context.seed() }
    }

    /// Adjacent documents as one cloud. For their `stored` labels, meshes stay their vertices.
    pub fn scene(&self, context: &Context, documents: Vec<Document>, stored: bool) -> Result<Scene> {
        let mut scene = Scene::joined(documents, (!stored).then(|| self.sampling(context)), self.subset.get())?;
        scene.documents.iter_mut().for_each(|document| pass_on_notes(context, document));
        Ok(scene)
    }

    /// Labels the points of a scene.
    pub fn detect(&self, context: &Context, model: &(Detector, Options), scene: &Scene) -> Result<Detection> {
        let task = Task::Detect { detector: model.0.clone(), sharp_only: false, colour: false };
        Ok(self.job(context, task).label(scene, &context.progress())?)
    }

    /// A task, with these flags.
    pub fn job(&self, context: &Context, task: Task) -> Job {
        let (reading, subset, sampling) = (context.read_options(), self.subset.get(), self.sampling(context));
        Job { reading, subset, sampling, threshold: self.model.threshold, scale: self.model.scale, ..Job::new(task) }
    }
}

#[derive(Serialize)]
struct Summary {
    points: usize,
    sharp: usize,
    boundary: usize,
    #[serde(flatten)]
    skipped: Skipped,
    threshold: f32,
    noise_in_spacings: Option<f32>,
}

impl Detect {
    pub fn run(self, context: &Context) -> Result<()> {
        let (detector, _) = self.labelling.model.open(context)?;
        let job =
            self.labelling.job(context, Task::Detect { detector, sharp_only: self.sharp_only, colour: self.colour });
        self.files.each(context, job, |tally| {
            let Tally { points, sharp, boundary, threshold, noise, .. } = tally;
            Summary { points, sharp, boundary, skipped: tally.into(), threshold, noise_in_spacings: noise }
        })
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self { points, sharp, boundary, skipped, threshold, .. } = self;
        let share = 100.0 * *sharp as f64 / *points as f64;
        write!(
            formatter,
            "{sharp} of {points} points are sharp ({share:.1}%, threshold {threshold}), and {boundary} boundary{skipped}"
        )
    }
}
