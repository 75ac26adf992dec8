//! One file, or several adjacent ones, as the cloud that is computed with.

use std::path::{Path, PathBuf};

use sfd_cloud::{CoordinateSystem, Point};
use sfd_io::Document;
use sfd_local::Mosaic;

use crate::{Detection, Detector, Error, Options, Sampling, Subset};

/// The points of some files, with what the files say about them.
#[derive(Clone, Debug)]
pub struct Scene {
    /// The files, with only the rows that stand for them. Those rows, one file after another, are the scene's.
    pub documents: Vec<Document>,
    /// To compute with: z is in the unit of x and y, and a row that is not used is NaN.
    pub points: Vec<Point>,
    /// The files'.
    pub system: CoordinateSystem,
    /// The points that a crop took.
    pub(crate) beyond: Vec<Point>,
}

impl Scene {
    /// A whole cloud or mesh.
    pub fn of(document: Document) -> Result<Self, Error> {
        Self::joined(vec![document], Some(Sampling::default()), Subset::default())
    }

    /// A `subset` of documents that share a coordinate system. Without a `sampling`, every mesh stays its vertices.
    pub fn joined(mut documents: Vec<Document>, sampling: Option<Sampling>, subset: Subset) -> Result<Self, Error> {
        let mut common = CommonSystem::default();
        documents.iter().try_for_each(|document| common.admit(document.path(), document.coordinate_system()))?;
        if let Some(sampling) = sampling {
            documents.iter_mut().try_for_each(|document| sampling.make_cloud(document))?;
        }
        let (beyond, mut points) = (subset.apply(&mut documents)?, Vec::new());
        for document in &documents {
            points.extend_from_slice(&document.points()?);
        }
        Ok(Self { documents, points, system: common.system(), beyond })
    }

    /// For each row, a direction that leaves the material, or zeros.
    pub fn outward(&self) -> Vec<Point> {
        let own = |document: &Document| document.outward().unwrap_or_else(|| vec![[0.0; 3]; document.cloud.len()]);
        self.documents.iter().flat_map(own).collect()
    }

    /// Labels the points. Those just beyond a crop count as neighbours.
    pub fn detect(&self, detector: &Detector, options: &Options) -> Result<Detection, Error> {
        // The files may hold nothing of the chosen classes. The reader has said so.
        if self.documents.iter().all(|document| document.used().is_some_and(|used| !used.contains(&true))) {
            return Ok(Detection::default().resized(self.points.len()));
        }
        let fields = if let [only] = &self.documents[..] { &only.cloud.fields } else { options.fields };
        let options = &Options { fields, ..*options };
        if self.beyond.is_empty() {
            return detector.detect_with(&self.points, options);
        }
        let margin = Mosaic::margin_within(&self.points, [&self.beyond, options.margin].concat(), options.scale)?;
        detector.detect_with(&self.points, &Options { margin: &margin, ..*options })
    }

    /// The labels that the files [hold](Detection::stored_in), if all hold some.
    pub fn stored(&self, threshold: Option<f32>) -> Result<Option<Detection>, Error> {
        let parts = self.documents.iter().map(|document| Detection::stored_in(&document.cloud, threshold));
        Ok(parts.collect::<Result<Option<Vec<_>>, _>>()?.map(|parts| Detection::joined(&parts)))
    }
}

/// The coordinate system that adjacent files must share, with the first file that stated it.
#[derive(Clone, Debug, Default)]
pub struct CommonSystem(Option<(PathBuf, CoordinateSystem)>);

impl CommonSystem {
    /// That of the first file.
    pub fn system(self) -> CoordinateSystem {
        self.0.map(|(_, system)| system).unwrap_or_default()
    }

    /// Refuses a file whose `system` is not that of the files before it.
    pub fn admit(&mut self, file: &Path, system: CoordinateSystem) -> Result<(), Error> {
        let (first, common) = self.0.get_or_insert_with(|| (file.into(), system.clone()));
        if common.agrees_with(&system) { Ok(()) } else { Err(Error::MixedSystems(first.clone(), file.into())) }
    }
}
