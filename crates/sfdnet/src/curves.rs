//! From labels to corners and curves.

use sfd_cloud::{Point, Wireframe};
use sfd_curves::{Evidence, Filter};

use crate::{Detection, Detector, Error};

impl Detector {
    /// Finds a cloud's corners, its creases and its open rims.
    pub fn curves(&self, points: &[Point]) -> Result<Wireframe, Error> {
        self.detect(points)?.curves(points, &Filter::default())
    }
}

impl Detection {
    /// Traces corners and curves through the `points` that were labelled.
    pub fn curves(&self, points: &[Point], filter: &Filter) -> Result<Wireframe, Error> {
        let Self { score, sharp, boundary, offset, spacing, .. } = self;
        let (offset, spacing) = (offset.as_deref(), spacing.as_deref());
        Ok(sfd_curves::trace(&Evidence { points, score, sharp, boundary, offset, spacing }, filter)?)
    }
}
