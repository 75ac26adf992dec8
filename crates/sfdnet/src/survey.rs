//! Adjacent files as one cloud, each of which can be labelled by another process.
//!
//! Every file is read once to survey the folder, once for itself, and once for each neighbour. Up to eight are read
//! again with their neighbours, to measure the noise that sets the threshold. A file that cannot be read stops the
//! work, since it would leave a false hole.

use std::path::{Path, PathBuf};

use sfd_cloud::{Mesh, Point};
use sfd_io::{Document, ReadOptions};
use sfd_local::Mosaic;

use crate::{Detection, Detector, Error, Options};

/// Files that are adjacent parts of one cloud.
pub struct Survey {
    files: Vec<PathBuf>,
    reading: ReadOptions,
    mosaic: Mosaic,
}

impl Survey {
    /// What [`Survey::new`] needs to know of a file: about one in 256 of its points.
    pub fn outline(file: &Path, reading: &ReadOptions, scale: Option<f64>) -> Result<Vec<Point>, Error> {
        Ok(Mosaic::outline(&read(file, reading)?.points()?, scale)?)
    }

    /// From each file and its outline at this `scale`.
    pub fn new(files: Vec<PathBuf>, outlines: &[Vec<Point>], reading: ReadOptions, scale: Option<f64>) -> Self {
        Self { files, reading, mosaic: Mosaic::of(outlines, scale) }
    }

    /// The threshold that all files should share. Up to eight are read for it, with their neighbours.
    pub fn threshold(&self, detector: &Detector) -> Result<f32, Error> {
        Ok(detector.spec().threshold.at(self.mosaic.noise(|file| self.points(file))?))
    }

    /// Reads one file, by its place among them, and labels it as a part of the whole.
    pub fn detect(&self, file: usize, detector: &Detector, options: &Options) -> Result<(Document, Detection), Error> {
        let document = read(&self.files[file], &self.reading)?;
        let margin = self.mosaic.margin(file, |other| self.points(other))?;
        let detection = detector.detect_in(&document, &[], &Options { margin: &margin, ..*options })?;
        Ok((document, detection))
    }

    fn points(&self, file: usize) -> Result<Vec<Point>, Error> {
        Ok(read(&self.files[file], &self.reading)?.points()?.into_owned())
    }
}

fn read(file: &Path, reading: &ReadOptions) -> Result<Document, Error> {
    let document = sfd_io::read(file, reading)?;
    match document.mesh().filter(|mesh| document.format.is_mesh() || Mesh::is_coarse(mesh)) {
        Some(_) => Err(Error::MeshInSurvey(file.to_owned())),
        None => Ok(document),
    }
}

impl Detector {
    /// Labels a file's rows, among the `samples` of its surface if it is a coarse mesh.
    pub fn detect_in(&self, document: &Document, samples: &[Point], options: &Options) -> Result<Detection, Error> {
        // A tile may hold nothing of the chosen classes. The reader has said so.
        if document.unused() == document.cloud.len() {
            return Ok(Detection::default().resized(document.cloud.len()));
        }
        self.detect_among(&document.points()?, samples, options)
    }

    /// Refuses a model that cannot label a cloud in parts.
    pub fn check_parts(&self) -> Result<(), Error> {
        match self.spec().model.family() {
            sfd_model::Family::Graph => Ok(()),
            sfd_model::Family::Chunks(_) => Err(Error::NeedsWhole(self.spec().model.name().to_string())),
        }
    }
}
