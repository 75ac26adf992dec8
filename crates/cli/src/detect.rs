//! `sfd detect`.

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use clap::builder::RangedU64ValueParser;
use serde::Serialize;
use sfd_cloud::Point;
use sfd_io::Document;
use sfdnet::{DEFAULT_MODEL, Detection, Detector, Options};

use crate::Context;
use crate::adjacent::{Job, Pieces, Surroundings};
use crate::batch::Skipped;
use crate::selection::Selection;
use crate::surface::{sample_cad_mesh, samples_if_coarse};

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
    /// The score above which a point is sharp [default: the model's own, for the noise that it sees]
    #[arg(long, value_name = "T")]
    threshold: Option<f32>,
    /// Find coarser features only, as if the points were this far apart, in the cloud's units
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
        self.open_named(context, self.name().unwrap_or(DEFAULT_MODEL.as_ref()), false)
    }

    /// The `many` clouds of a data set gain from a GPU together, however small each is.
    pub fn open_named(&self, context: &Context, name: &Path, many: bool) -> Result<(Detector, Options<'static>)> {
        let detector = if many { Detector::load_on(name, &context.device()?)? } else { context.detector(name)? };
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
    pub selection: Selection,
    /// Points to sample on the surface of a mesh [default: 100,000, or up to 2,000,000 for a thin part]
    #[arg(long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(100..=50_000_000))]
    points: Option<usize>,
}

impl Labelling {
    /// Labels the selected points of the document, after replacing a CAD mesh or a coarse one by samples of its surface.
    pub fn label(&self, context: &Context, model: &(Detector, Options), document: &mut Document) -> Result<Detection> {
        self.sample(context, document)?;
        self.label_among(context, model, document, Surroundings::default())
    }

    /// The same for adjacent documents, whose rows are labelled one after another as one cloud.
    pub fn label_as_one(
        &self,
        context: &Context,
        model: &(Detector, Options),
        documents: &mut [Document],
    ) -> Result<Detection> {
        documents.iter_mut().try_for_each(|document| self.sample(context, document))?;
        self.selection.apply_to_all(documents)?;
        let progress = |done, total| context.console.progress("detecting", done, Some(total));
        Ok(model
            .0
            .detect_with(&sfdnet::Scene::of(documents)?.points, &Options { progress: Some(&progress), ..model.1 })?)
    }

    fn sample(&self, context: &Context, document: &mut Document) -> Result<()> {
        sample_cad_mesh(context, document, self.points)?;
        let samples = samples_if_coarse(context, document, self.points)?;
        if !samples.is_empty() {
            *document = document.with_samples(samples);
        }
        Ok(())
    }

    /// The same among neighbours, but a coarse PLY mesh keeps its rows.
    fn label_among(
        &self,
        context: &Context,
        (detector, options): &(Detector, Options),
        document: &mut Document,
        Surroundings { margin, noise }: Surroundings,
    ) -> Result<Detection> {
        sample_cad_mesh(context, document, self.points)?;
        let samples = samples_if_coarse(context, document, self.points)?;
        let margin = self.selection.apply(document, margin, options.scale)?;
        let descriptor = document.named_descriptor(&context.read_options());
        let progress = |done, total| context.console.progress("detecting", done, Some(total));
        let options = Options {
            threshold: options.threshold.or(noise.map(|noise| detector.spec().threshold.at(noise))),
            margin: &margin,
            descriptor: descriptor.as_deref(),
            progress: Some(&progress),
            ..*options
        };
        Ok(detector.detect_in(document, &samples, &options)?)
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
        let model = self.labelling.model.open(context)?;
        if self.files.adjacent {
            model.0.check_parts()?;
        }
        self.files.each(context, &Detecting { command: &self, context, model })
    }
}

struct Detecting<'a> {
    command: &'a Detect,
    context: &'a Context,
    model: (Detector, Options<'static>),
}

impl Job for Detecting<'_> {
    type Summary = Summary;

    fn scale(&self) -> Option<f64> {
        self.model.1.scale
    }

    fn needs_noise(&self) -> bool {
        self.model.1.threshold.is_none()
    }

    fn points(&self, mut document: Document) -> Result<Vec<Point>> {
        self.command.labelling.sample(self.context, &mut document)?;
        self.command.labelling.selection.thin(&mut document)?;
        Ok(document.points()?.into_owned())
    }

    fn change(&self, document: &mut Document, surroundings: Surroundings) -> Result<Summary> {
        let detection = self.command.labelling.label_among(self.context, &self.model, document, surroundings)?;
        let count = |flags: &[bool]| flags.iter().filter(|&&flag| flag).count();
        let summary = Summary {
            points: document.cloud.len(),
            sharp: count(&detection.sharp),
            boundary: count(&detection.boundary),
            skipped: Skipped::of(document),
            threshold: detection.threshold,
            noise_in_spacings: detection.noise,
        };
        if self.command.colour {
            document.colour_by(&detection.score);
        }
        detection.add_to(&mut document.cloud);
        if self.command.sharp_only {
            document.retain(&detection.sharp);
        }
        Ok(summary)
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
