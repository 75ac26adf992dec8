//! From labels to corners and curves.

use sfd_cloud::{Point, Wireframe};
use sfd_curves::Filter;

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
        Ok(sfd_curves::trace(&self.evidence(points), filter)?)
    }
}
