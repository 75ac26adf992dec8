//! What a CAD model knows and its mesh does not: its faces and its corners.

use serde::{Deserialize, Serialize};
use sfd_cloud::Point;

/// The truth behind a mesh.
#[derive(Clone, Debug, Deserialize)]
pub struct Brep {
    /// Each triangle's face.
    pub(crate) faces: Faces,
    pub(crate) corners: Vec<Point>,
}

/// True faces.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Faces {
    /// Each face's: `plane`, `cylinder`, `cone`, `sphere`, `torus` or `freeform`.
    pub kinds: Vec<String>,
    /// Each row's face.
    pub labels: Vec<i32>,
}

impl Faces {
    /// The given rows, in the given order.
    pub(crate) fn select(&self, rows: impl IntoIterator<Item = usize>) -> Self {
        Self { kinds: self.kinds.clone(), labels: rows.into_iter().map(|row| self.labels[row]).collect() }
    }
}
