//! From labels to faces, with their curves and outlines.

use sfd_cloud::{CoordinateSystem, Point};
use sfd_curves::{Evidence, Reconstruction};
use sfd_faces::Outside;
use sfd_io::Document;

use crate::{Detection, Detector, Error};

/// The points of one file, or of several adjacent ones, with what the files say about them.
#[derive(Clone, Debug)]
pub struct Scene {
    /// To compute with: z is in the unit of x and y, and a row that is not used is NaN.
    pub points: Vec<Point>,
    /// For each row, a direction that leaves the material, or zeros.
    pub outward: Vec<Point>,
    /// The first file's.
    pub system: CoordinateSystem,
    /// What z has been multiplied by.
    pub height_scale: f64,
}

impl Scene {
    /// The documents' rows, one after another. They must share a coordinate system.
    pub fn of(documents: &[Document]) -> Result<Self, Error> {
        let system = documents.first().map(Document::coordinate_system).unwrap_or_default();
        let height_scale = documents.first().map_or(1.0, Document::height_scale);
        let mut scene = Self { points: Vec::new(), outward: Vec::new(), system, height_scale };
        for document in documents {
            let (own, first) = (document.coordinate_system(), &scene.system);
            let is_same = own.wkt == first.wkt || (own.epsg().is_some() && own.epsg() == first.epsg());
            if !is_same || document.height_scale() != height_scale {
                return Err(Error::MixedSystems);
            }
            scene.points.extend_from_slice(&document.points()?);
            scene.outward.extend(document.outward().unwrap_or_else(|| vec![[0.0; 3]; document.cloud.len()]));
        }
        Ok(scene)
    }

    /// Its faces and curves. Those, and the `viewpoint`, are in the files' units.
    pub fn reconstruct(&self, detection: &Detection, viewpoint: Option<Point>) -> Result<Reconstruction, Error> {
        let viewpoint = viewpoint.map(|[x, y, z]| [x, y, z * self.height_scale]);
        let found = detection.reconstruct(&self.points, &Outside { normals: Some(&self.outward), viewpoint })?;
        Ok(found.with_heights_over(self.height_scale))
    }
}

impl Detector {
    /// Finds a cloud's faces, bores and fillets, and the curves and outlines around them.
    pub fn faces(&self, points: &[Point]) -> Result<Reconstruction, Error> {
        self.detect(points)?.reconstruct(points, &Outside::default())
    }
}

impl Detection {
    /// The faces and curves of the `points` that were labelled.
    pub fn reconstruct(&self, points: &[Point], outside: &Outside) -> Result<Reconstruction, Error> {
        Ok(sfd_curves::reconstruct(&self.evidence(points), outside)?)
    }

    pub(crate) fn evidence<'a>(&'a self, points: &'a [Point]) -> Evidence<'a> {
        let Self { score, sharp, boundary, offset, spacing, .. } = self;
        Evidence { points, score, sharp, boundary, offset: offset.as_deref(), spacing: spacing.as_deref() }
    }
}
