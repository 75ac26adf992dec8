//! Predictions that files hold, from any method.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use sfd_cloud::vector::distance;
use sfd_cloud::{Bounds, Cloud, Curve, Point, Wireframe, is_finite};
use sfd_io::{Format, Listing, ReadOptions};
use sfdnet::Detection;

use super::Subject;
use crate::error::At;
use crate::{Error, Result};

/// A stored point may be this share of the diagonal from the true one, as rounding leaves it.
const TOLERANCE: f64 = 1e-3;

/// Where predictions are stored.
pub struct Stored {
    /// Without one, they are in the labelled files themselves.
    folder: Option<PathBuf>,
    /// The folder's clouds, by their names without extension.
    clouds: BTreeMap<String, PathBuf>,
    reading: ReadOptions,
}

/// The part of `sfd curves`' JSON that is scored.
#[derive(Deserialize)]
struct Traced {
    corners: Vec<Point>,
    curves: Vec<Polyline>,
}

#[derive(Deserialize)]
struct Polyline {
    points: Vec<Point>,
    #[serde(default)]
    closed: bool,
    #[serde(default)]
    boundary: bool,
}

impl Stored {
    /// In a `folder` of their own, or else in the labelled files.
    pub fn new(folder: Option<&Path>, reading: ReadOptions) -> Result<Self> {
        let named = |path: PathBuf| (path.file_stem().unwrap_or_default().to_string_lossy().into_owned(), path);
        let listing = folder.map(|folder| Listing::of(folder, &reading)).transpose()?;
        // An archive of bare scores is no cloud, and counts only if no cloud has its name.
        let is_archive = |path: &PathBuf| Format::of(path) == Some(Format::Npz);
        let files = |Listing { clouds, skipped, .. }| {
            skipped.into_iter().map(|(path, _)| path).filter(is_archive).chain(clouds)
        };
        let clouds = listing.into_iter().flat_map(files).map(named).collect();
        Ok(Self { folder: folder.map(Path::to_owned), clouds, reading })
    }

    pub(super) fn name(&self) -> String {
        self.folder.as_ref().map_or("stored".into(), |folder| folder.display().to_string())
    }

    /// For the `points` of a subject, which the file must hold in the same order, unless it holds only their scores.
    pub(super) fn detection(&self, subject: &Subject, points: &[Point], threshold: Option<f32>) -> Result<Detection> {
        let path = match &self.folder {
            None => subject.file,
            Some(folder) => {
                let found = subject.names().find_map(|name| self.clouds.get(name));
                found.ok_or_else(|| format!("it holds no cloud named {}", subject.name)).at(folder)?
            }
        };
        let refuse = |cause: &str| Error::At { path: path.into(), cause: cause.into() };
        let cloud = match self.folder.is_some().then(|| sfd_io::read_scores(path)).transpose()?.flatten() {
            Some(scores) if scores.len() == points.len() => {
                let mut cloud = Cloud::new(points.to_vec());
                cloud.set_field("sharp_score", scores.into());
                cloud
            }
            Some(scores) => return Err(refuse(&format!("it has {} scores for {} points", scores.len(), points.len()))),
            None => self
                .rows(path, points)?
                .ok_or_else(|| refuse("its rows must be the labelled cloud's points, in the same order and units"))?,
        };
        let detection = Detection::stored_in(&cloud, threshold).at(path)?.ok_or_else(|| {
            refuse("it has no field `sharp` or `sharp_score`; name one with --columns, or a folder with --predictions")
        })?;
        match detection.score.iter().all(|score| score.is_finite()) {
            true => Ok(detection),
            false => Err(refuse("its scores must be finite")),
        }
    }

    /// A file's rows, if they are these `points`.
    fn rows(&self, path: &Path, points: &[Point]) -> Result<Option<Cloud>> {
        let document = sfd_io::read(path, &self.reading)?;
        let stored = document.points()?;
        // Labelled clouds are read without their rows that are not finite.
        let rows =
            Vec::from_iter((0..stored.len()).filter(|&row| stored.len() == points.len() || is_finite(&stored[row])));
        let limit = TOLERANCE * Bounds::of(points).map_or(0.0, |bounds| bounds.diagonal());
        let is_same = |(&row, point): (&usize, &Point)| !is_finite(point) || distance(stored[row], *point) <= limit;
        Ok((rows.len() == points.len() && rows.iter().zip(points).all(is_same)).then(|| document.cloud.select(&rows)))
    }

    /// A subject's curves, if the folder has a JSON file of its name.
    pub(super) fn wireframe(&self, subject: &Subject) -> Result<Option<Wireframe>> {
        let files =
            self.folder.iter().flat_map(|folder| subject.names().map(|name| folder.join(format!("{name}.json"))));
        let Some(path) = files.into_iter().find(|path| path.is_file()) else { return Ok(None) };
        let text = std::fs::read_to_string(&path).at(&path)?;
        let Traced { corners, curves } = serde_json::from_str(text.trim_start_matches('\u{feff}')).at(&path)?;
        let curve = |Polyline { points, closed, boundary }| Curve { closed, boundary, points, ..Curve::default() };
        Ok(Some(Wireframe { corners, curves: curves.into_iter().map(curve).collect(), ..Wireframe::default() }))
    }
}
