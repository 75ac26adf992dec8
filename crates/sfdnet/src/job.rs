//! What is done to a file's rows, whether they are in memory or a [`Survey`](crate::Survey)'s.

use std::path::Path;
use std::str::FromStr;

use sfd_cloud::{Point, is_finite};
use sfd_io::{Document, ReadOptions};
use sfd_lgd::Lgd;
use sfd_local::Mosaic;

use crate::{Detection, Detector, Error, FaceOptions, Options, Sampling, Scene, Shapes, Subset};

/// Is told of a stage by its name, and how much is done of how much.
pub type Progress<'a> = &'a (dyn Fn(&str, usize, usize) + Sync);

/// What is found.
#[derive(Clone)]
pub enum Task {
    /// The sharp points, as by `sfd detect`.
    Detect {
        /// The model.
        detector: Detector,
        /// The other rows are left out.
        sharp_only: bool,
        /// The scores replace the colours.
        colour: bool,
    },
    /// The descriptor, as by `sfd lgd`.
    Describe(Lgd),
    /// The faces and curves, as by `sfd faces` and `sfd curves`.
    Reconstruct {
        /// Without one, the labels are those that the files hold.
        detector: Option<Detector>,
        /// For the faces.
        options: FaceOptions,
    },
}

/// A task, and all that the command's flags say about it.
#[derive(Clone)]
pub struct Job {
    /// What is found.
    pub task: Task,
    /// How the files are read.
    pub reading: ReadOptions,
    /// The rows that are kept.
    pub subset: Subset,
    /// How a mesh becomes points. Its seed is the model's too.
    pub sampling: Sampling,
    /// As in [`Options`].
    pub threshold: Option<f32>,
    /// As in [`Options`].
    pub scale: Option<f64>,
    /// A cloud that needs more is cut into tiles.
    pub memory: Memory,
}

/// A budget in bytes, which is parsed from text such as `500M` or `2GB`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Memory(pub u64);

/// What became of a file's rows.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tally {
    /// The rows that a crop and voxels left.
    pub points: usize,
    /// Those of them that are sharp.
    pub sharp: usize,
    /// Those on an open rim.
    pub boundary: usize,
    /// Those that are not finite.
    pub not_finite: usize,
    /// Those that are withheld, noise or not chosen.
    pub unused: usize,
    /// As in [`Detection`].
    pub threshold: f32,
    /// As in [`Detection`]. Of several tiles, it is the median.
    pub noise: Option<f32>,
}

impl Default for Memory {
    fn default() -> Self {
        Self(4_000_000_000)
    }
}

impl FromStr for Memory {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.to_ascii_uppercase();
        let text = text.trim_end_matches('B');
        let bytes = |(letter, unit)| Some(text.strip_suffix(letter)?.trim().parse::<f64>().ok()? * unit);
        let bytes = [('M', 1e6), ('G', 1e9), ('T', 1e12)].into_iter().find_map(bytes).filter(|&bytes| bytes >= 1e6);
        bytes.map(|bytes| Self(bytes as u64)).ok_or("expected a size such as 500M or 2G")
    }
}

impl Tally {
    pub(crate) fn of(document: &Document) -> Self {
        let not_finite = document.cloud.points.iter().filter(|point| !is_finite(point)).count();
        Self { points: document.cloud.len(), not_finite, unused: document.unused(), ..Self::default() }
    }
}

impl Job {
    /// With the command's defaults.
    pub fn new(task: Task) -> Self {
        let (reading, subset, sampling, threshold, scale, memory) = Default::default();
        Self { task, reading, subset, sampling, threshold, scale, memory }
    }

    /// Whether a file needs more than the budget and can be streamed, so that it is work for a [`Survey`](crate::Survey).
    pub fn streams(&self, file: &Path) -> bool {
        self.check_tiles().is_ok() && sfd_io::promised_rows(file).is_some_and(|rows| rows > self.most_points())
    }

    /// Refuses a model that cannot label a cloud in tiles, and options that it cannot use.
    pub fn check_tiles(&self) -> Result<(), Error> {
        let Some(detector) = self.detector() else { return Ok(()) };
        match detector.spec().model.family() {
            sfd_model::Family::Graph => detector.check(&self.options()),
            sfd_model::Family::Chunks(_) => Err(Error::NeedsWhole(detector.spec().model.name().to_string())),
        }
    }

    /// Makes a document the rows that are written, with the task's fields.
    pub fn apply(&self, document: &mut Document, progress: Progress) -> Result<Tally, Error> {
        let report = |done, total| progress(self.stage(), done, total);
        if matches!(self.task, Task::Reconstruct { .. }) {
            let shapes;
            (*document, shapes) = self.shapes(std::mem::take(document), progress)?;
            document.set_faces(shapes.found.segmentation.labels);
            return Ok(Tally::of(document));
        }
        let samples = self.make_rows(document)?;
        let beyond = self.subset.apply(std::slice::from_mut(document))?;
        let margin =
            if beyond.is_empty() { beyond } else { Mosaic::margin_within(&document.points()?, beyond, self.scale)? };
        let mut tally = Tally::of(document);
        if let Task::Describe(lgd) = &self.task {
            let mut seen = document.points()?;
            if !margin.is_empty() {
                seen.to_mut().extend(margin);
            }
            let descriptor = lgd.compute_with(&seen, &report)?;
            document.add_descriptor(&descriptor[..tally.points]);
        } else if let Some(detector) = self.detector() {
            let descriptor = document.named_descriptor(&self.reading);
            let options = Options {
                margin: &margin,
                descriptor: descriptor.as_deref(),
                progress: Some(&report),
                ..self.options()
            };
            let found = detector.detect_in(document, &samples, &options)?;
            let count = |flags: &[bool]| flags.iter().filter(|&&flag| flag).count();
            (tally.sharp, tally.boundary) = (count(&found.sharp), count(&found.boundary));
            (tally.threshold, tally.noise) = (found.threshold, found.noise);
            self.add_detection(document, &found);
        }
        Ok(tally)
    }

    /// A document's faces and curves, and the rows that they were found in.
    pub fn shapes(&self, document: Document, progress: Progress) -> Result<(Document, Shapes), Error> {
        let mut scene = Scene::joined(vec![document], self.detector().map(|_| self.sampling), self.subset)?;
        let detection = self.label(&scene, progress)?;
        progress("fitting faces", 0, 1);
        let shapes = match &self.task {
            Task::Reconstruct { options, .. } => scene.reconstruct(&detection, options)?,
            _ => scene.reconstruct(&detection, &FaceOptions::default())?,
        };
        Ok((scene.documents.remove(0), shapes))
    }

    /// The model's labels for a scene, or else those that its files hold.
    pub fn label(&self, scene: &Scene, progress: Progress) -> Result<Detection, Error> {
        let Some(detector) = self.detector() else { return scene.stored(self.threshold)?.ok_or(Error::NotStored) };
        let descriptors = scene.documents.iter().map(|document| document.named_descriptor(&self.reading));
        let descriptor = descriptors.collect::<Option<Vec<_>>>().map(|parts| parts.concat());
        let report = |done, total| progress("detecting", done, total);
        scene
            .detect(detector, &Options { descriptor: descriptor.as_deref(), progress: Some(&report), ..self.options() })
    }

    /// Follows the rule for meshes, and gives any samples that the rows are scored among.
    pub(crate) fn make_rows(&self, document: &mut Document) -> Result<Vec<Point>, Error> {
        match self.task {
            Task::Detect { .. } => return self.sampling.rows_among(document),
            Task::Reconstruct { detector: Some(_), .. } => self.sampling.make_cloud(document)?,
            _ => {}
        }
        Ok(Vec::new())
    }

    pub(crate) fn add_detection(&self, document: &mut Document, found: &Detection) {
        if matches!(self.task, Task::Detect { colour: true, .. }) {
            document.colour_by(&found.score);
        }
        found.add_to(&mut document.cloud);
        if matches!(self.task, Task::Detect { sharp_only: true, .. }) {
            document.retain(&found.sharp);
        }
    }

    pub(crate) fn detector(&self) -> Option<&Detector> {
        match &self.task {
            Task::Detect { detector, .. } => Some(detector),
            Task::Describe(_) => None,
            Task::Reconstruct { detector, .. } => detector.as_ref(),
        }
    }

    pub(crate) fn options(&self) -> Options<'static> {
        Options { threshold: self.threshold, scale: self.scale, seed: self.sampling.seed, ..Options::default() }
    }

    pub(crate) fn stage(&self) -> &'static str {
        match self.task {
            Task::Detect { .. } => "detecting",
            Task::Describe(_) => "describing",
            Task::Reconstruct { .. } => "fitting faces",
        }
    }

    /// The points that the budget has room for.
    pub(crate) fn most_points(&self) -> usize {
        self.points_in(self.memory)
    }

    pub(crate) fn points_in(&self, Memory(bytes): Memory) -> usize {
        /// Peak bytes a point, as measured on airborne lidar.
        const LABELS: u64 = 280;
        const SHAPES: u64 = 600;
        (bytes / if matches!(self.task, Task::Reconstruct { .. }) { SHAPES } else { LABELS }) as usize
    }
}
