//! Triangle meshes.

use crate::Point;

/// Triangles over shared vertices.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mesh {
    /// In the order of the file.
    pub vertices: Vec<Point>,
    /// Rows of `vertices`.
    pub triangles: Vec<[u32; 3]>,
}
