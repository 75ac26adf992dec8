//! The files of the ABC data set.

mod archive;
mod curves;

use std::collections::HashSet;

pub(crate) use archive::Archive;
pub(crate) use curves::sharp_curves;
use sfd_cloud::Mesh;

use crate::shape::{Edge, Shape, ordered};

/// A model's mesh with its sharp curves, or why the two do not fit.
pub(crate) fn shape(mesh: Mesh, curves: &[Vec<u32>]) -> Result<Shape, String> {
    let count = mesh.vertices.len();
    if let Some(vertex) = curves.iter().flatten().find(|&&vertex| vertex as usize >= count) {
        return Err(format!("a sharp curve names vertex {vertex}, but the mesh has {count}"));
    }
    let shape = Shape::with_curves(mesh, curves);
    // Indices that are shifted by one still follow the mesh inside a curve, but no longer at its ends.
    let edges: HashSet<_> = shape.sides_of(Edge::Crease).map(|side| ordered(shape.vertices(side))).collect();
    let strays = |pair: &[u32]| pair[0] != pair[1] && !edges.contains(&ordered([pair[0], pair[1]]));
    let astray = curves.iter().filter(|curve| curve.windows(2).any(strays)).count();
    if 4 * astray > curves.len() {
        let all = curves.len();
        return Err(format!("{astray} of {all} sharp curves leave the mesh's edges: their indices are shifted"));
    }
    Ok(shape)
}
