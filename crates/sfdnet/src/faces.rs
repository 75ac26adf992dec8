//! From labels to faces, with their curves and outlines.

use sfd_cloud::Point;
use sfd_curves::{Evidence, Reconstruction};
use sfd_faces::{Kinds, Outside, Settings};
use sfd_io::Document;

use crate::subset::drop_cut;
use crate::{Detection, Detector, Error, Options, Scene, Shapes};

/// What may be changed about the faces and curves, in the files' units. The defaults suit any cloud.
#[derive(Clone, Debug, Default)]
pub struct FaceOptions {
    /// A place outside the material, from which the surface was seen.
    pub viewpoint: Option<Point>,
    /// How far from its face a point may lie, in the unit of x and y. By default it is read from the points.
    pub tolerance: Option<f64>,
    /// The kinds that faces may have.
    pub kinds: Kinds,
}

impl Scene {
    /// The faces and curves of its points, which got this `detection`.
    pub fn reconstruct(&self, detection: &Detection, options: &FaceOptions) -> Result<Shapes, Error> {
        let height_scale = self.system.height_scale();
        let found = reconstruct(detection, &self.points, Some(&self.outward()), &self.beyond, height_scale, options)?;
        Ok(Shapes { found: found.with_heights_over(height_scale), system: self.system.clone() })
    }
}

/// In the coordinates that are computed with, whose heights are the files' times `height_scale`.
pub(crate) fn reconstruct(
    detection: &Detection,
    points: &[Point],
    outward: Option<&[Point]>,
    beyond: &[Point],
    height_scale: f64,
    options: &FaceOptions,
) -> Result<Reconstruction, Error> {
    let outside = Outside { normals: outward, viewpoint: options.viewpoint.map(|[x, y, z]| [x, y, z * height_scale]) };
    let settings = Settings { tolerance: options.tolerance, kinds: options.kinds };
    let mut found = sfd_curves::reconstruct_with(&detection.evidence(points), &outside, &settings)?;
    drop_cut(&mut found.wireframe, points, beyond);
    Ok(found)
}

impl Detector {
    /// Does what `sfd curves` and `sfd faces` do to a file. [`Scene`] has the steps, with their options.
    pub fn shapes(&self, document: Document) -> Result<Shapes, Error> {
        let scene = Scene::of(document)?;
        scene.reconstruct(&scene.detect(self, &Options::default())?, &FaceOptions::default())
    }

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
