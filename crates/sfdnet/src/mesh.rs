//! Labels for the vertices of a mesh that is too coarse to be a cloud.

use sfd_cloud::Point;

use crate::{Detection, Detector, Error, Options};

impl Detector {
    /// Labels `vertices` as points among the `samples` of their [surface](sfd_cloud::Mesh::surface).
    pub fn detect_among(&self, vertices: &[Point], samples: &[Point], options: &Options) -> Result<Detection, Error> {
        if samples.is_empty() {
            return self.detect_with(vertices, options);
        }
        Ok(self.detect_with(&[vertices, samples].concat(), options)?.resized(vertices.len()))
    }
}

impl Detection {
    /// Cut down to so many rows, or filled up with unscored ones.
    pub fn resized(mut self, rows: usize) -> Self {
        self.score.resize(rows, 0.0);
        self.sharp.resize(rows, false);
        self.boundary.resize(rows, false);
        self.offset.iter_mut().for_each(|offset| offset.resize(rows, [0.0; 3]));
        self.spacing.iter_mut().for_each(|spacing| spacing.resize(rows, 0.0));
        self
    }
}
