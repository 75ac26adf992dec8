//! Scoring a method against the truth.

mod curves;
mod faces;
mod meshes;
mod points;
mod scans;
mod stored;

use std::path::Path;

pub use curves::{CurveFigures, CurveRow};
pub use faces::FaceRow;
pub use meshes::{Meshes, PartRow};
pub use points::{Difference, Row};
pub use scans::{ScanRow, scans_in};
use sfd_cloud::{Cloud, Point};
use sfd_dataset::{Dataset, Noise, Progress, Split};
use sfd_io::Document;
use sfdnet::{Detection, Detector, Options};
pub use stored::Stored;

use crate::Result;
use crate::error::At;

/// Where predictions come from.
#[derive(Clone, Copy)]
pub enum Method<'a> {
    /// It is run on each cloud.
    Model(&'a Detector),
    /// They are read from files.
    Stored(&'a Stored),
}

/// Scores a method on labelled clouds, holding one at a time.
pub struct Evaluator<'a> {
    /// What is scored.
    pub method: Method<'a>,
    /// What the tables call it.
    pub model: String,
    /// Its threshold, scale and seed.
    pub options: Options<'a>,
    /// Whether each cloud gets a row too.
    pub per_cloud: bool,
    /// A folder to write each cloud to, with its truth and its scores.
    pub labelled: Option<&'a Path>,
    /// Told how far the work is.
    pub progress: Progress<'a>,
}

/// One cloud that is scored.
struct Subject<'a> {
    file: &'a Path,
    id: &'a str,
    /// With its noise level, if it has one.
    name: String,
}

impl<'a> Subject<'a> {
    fn new(file: &'a Path, id: &'a str, noise: Option<Noise>) -> Self {
        let name = noise.map_or(id.into(), |noise| format!("{id}_{}", noise.to_string().trim_end_matches('%')));
        Self { file, id, name }
    }

    /// What a file of its predictions may be called.
    fn names(&self) -> impl Iterator<Item = &str> {
        [&self.name, self.id].into_iter()
    }
}

impl<'a> Evaluator<'a> {
    /// For a detector with its own threshold, which the tables call `model`.
    pub fn of(detector: &'a Detector, model: impl ToString, progress: Progress<'a>) -> Self {
        Self::new(Method::Model(detector), model.to_string(), progress)
    }

    /// For predictions in files.
    pub fn of_stored(stored: &'a Stored, progress: Progress<'a>) -> Self {
        Self::new(Method::Stored(stored), stored.name(), progress)
    }

    fn new(method: Method<'a>, model: String, progress: Progress<'a>) -> Self {
        Self { method, model, options: Options::default(), per_cloud: false, labelled: None, progress }
    }

    fn detect(&self, subject: &Subject, points: &[Point], options: &Options) -> Result<Detection> {
        match self.method {
            Method::Model(detector) => detector.detect_with(points, options).at(subject.file),
            Method::Stored(stored) => stored.detection(subject, points, options.threshold),
        }
    }

    /// Writes a cloud with its scores, if that was asked for.
    fn write_labelled(&self, subject: &Subject, mut cloud: Cloud, detection: &Detection) -> Result<()> {
        let Some(folder) = self.labelled else { return Ok(()) };
        let path = folder.join(format!("{}.ply", subject.name));
        detection.add_to(&mut cloud);
        std::fs::create_dir_all(folder).at(folder)?;
        sfd_io::check_output(subject.file, &path)?;
        Ok(sfd_io::write(&path, &Document::new(cloud))?)
    }
}

/// The clouds of a split, or else all of them.
fn ids(dataset: &Dataset, noise: Noise, split: Option<Split>) -> Result<Vec<String>> {
    Ok(split.map_or_else(|| dataset.all_ids(noise), |split| dataset.ids(noise, split))?)
}
