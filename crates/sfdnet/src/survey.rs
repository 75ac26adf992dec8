//! Adjacent files as one cloud, each of which can be labelled by another process.
//!
//! Every file is read once to survey the folder, once for itself, and once for each neighbour. A file that cannot be
//! read stops the work, since it would leave a false hole. One that holds no points takes no part.

use std::path::{Path, PathBuf};

use sfd_cloud::{CoordinateSystem, Point};
use sfd_io::{Document, ReadOptions};
use sfd_local::Mosaic;

use crate::{CommonSystem, Detection, Detector, Error, Options, Sampling};

/// Files that are adjacent parts of one cloud.
pub struct Survey {
    files: Vec<PathBuf>,
    reading: ReadOptions,
    /// Those of the files that hold points, by their places.
    systems: Vec<(usize, CoordinateSystem)>,
    mosaic: Mosaic,
}

/// What a survey needs to know of a file.
#[derive(Clone, Debug, Default)]
pub struct Outline {
    /// About one in 256 of its points.
    pub points: Vec<Point>,
    /// Its coordinate system, unless it holds no points.
    pub system: Option<CoordinateSystem>,
}

impl Survey {
    /// What [`Survey::new`] needs to know of a file.
    pub fn outline(file: &Path, reading: &ReadOptions, scale: Option<f64>) -> Result<Outline, Error> {
        let document = match cloud(file, reading) {
            Err(Error::File(sfd_io::Error::NoPoints(_))) => return Ok(Outline::default()),
            document => document?,
        };
        Ok(Outline { points: Mosaic::outline(&document.points()?, scale)?, system: Some(document.coordinate_system()) })
    }

    /// From each file and its outline.
    pub fn new(files: Vec<PathBuf>, outlines: &[Outline], reading: ReadOptions) -> Self {
        let systems = outlines.iter().enumerate().filter_map(|(file, outline)| Some((file, outline.system.clone()?)));
        let points = Vec::from_iter(outlines.iter().map(|outline| outline.points.clone()));
        Self { files, reading, systems: systems.collect(), mosaic: Mosaic::of(&points) }
    }

    /// Refuses files that share no coordinate system.
    pub fn check(&self) -> Result<(), Error> {
        let mut common = CommonSystem::default();
        self.systems.iter().try_for_each(|(file, system)| common.admit(&self.files[*file], system.clone()))
    }

    /// Reads one file, by its place among them, and labels it as a part of the whole.
    pub fn detect(&self, file: usize, detector: &Detector, options: &Options) -> Result<(Document, Detection), Error> {
        self.check()?;
        let mut document = sfd_io::read(&self.files[file], &self.reading)?;
        let samples = Sampling::default().rows_among(&mut document)?;
        let margin = self.mosaic.margin(file, |other| self.points(other))?;
        let detection = detector.detect_in(&document, &samples, &Options { margin: &margin, ..*options })?;
        Ok((document, detection))
    }

    fn points(&self, file: usize) -> Result<Vec<Point>, Error> {
        Ok(cloud(&self.files[file], &self.reading)?.points()?.into_owned())
    }
}

fn cloud(file: &Path, reading: &ReadOptions) -> Result<Document, Error> {
    let mut document = sfd_io::read(file, reading)?;
    Sampling::default().make_cloud(&mut document)?;
    Ok(document)
}

impl Detector {
    /// Refuses a model that cannot label a cloud in parts.
    pub fn check_parts(&self) -> Result<(), Error> {
        match self.spec().model.family() {
            sfd_model::Family::Graph => Ok(()),
            sfd_model::Family::Chunks(_) => Err(Error::NeedsWhole(self.spec().model.name().to_string())),
        }
    }
}
