//! Shapes from meshes that others made.

use std::collections::{HashMap, HashSet};

use sfd_cloud::Mesh;

use crate::shape::{Edge, Shape, ordered};
use crate::{Brep, Vector};
use sfd_mesh::span;

/// A mesh with fewer vertices is too coarse to serve as a cloud.
const FEWEST_VERTICES: usize = 2_000;

impl Shape {
    /// With creases where triangles meet at over 18°, or why the mesh cannot be sampled.
    pub fn from_mesh(mesh: Mesh) -> Result<Self, String> {
        Self::from_cad(mesh, None)
    }

    /// The same, with the faces and corners of the model that was meshed.
    pub fn from_cad(mesh: Mesh, brep: Option<Brep>) -> Result<Self, String> {
        if brep.as_ref().is_some_and(|brep| brep.faces.labels.len() != mesh.triangles.len()) {
            return Err("its faces do not match its mesh".into());
        }
        let (first, mesh) = (mesh.vertices.first().copied().unwrap_or_default(), placed(mesh)?);
        let (shift, (mesh, kept)) = (Vector::from(mesh.vertices[0]) - Vector::from(first), weld(&mesh));
        let mut shape = Self::by_angle(mesh);
        shape.brep = brep.map(|Brep { faces, corners }| Brep {
            faces: faces.select(kept),
            corners: corners.into_iter().map(|corner| (Vector::from(corner) + shift).into()).collect(),
        });
        if shape.mesh.triangles.is_empty() {
            return Err("it has no area".into());
        }
        if is_fine_and_even(&shape) {
            shape.sharp_vertices = Some(shape.vertices_on(Edge::Crease));
        }
        Ok(shape)
    }

    /// With creases along `curves`, each a run of vertices, or why those do not fit the mesh.
    pub fn from_curves(mesh: Mesh, curves: &[Vec<u32>]) -> Result<Self, String> {
        let mesh = placed(mesh)?;
        let count = mesh.vertices.len();
        if let Some(vertex) = curves.iter().flatten().find(|&&vertex| vertex as usize >= count) {
            return Err(format!("a sharp curve names vertex {vertex}, but the mesh has {count}"));
        }
        let shape = Self::with_curves(mesh, curves);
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
}

/// Refuses a mesh that cannot be sampled, and centres one so far from the origin that 32 bits would blur it.
fn placed(mut mesh: Mesh) -> Result<Mesh, String> {
    if !mesh.vertices.as_flattened().iter().all(|coordinate| (*coordinate as f32).is_finite()) {
        return Err("it has a vertex that is not finite".into());
    }
    if !mesh.area().is_normal() {
        return Err("it has no area".into());
    }
    let (low, high) = span(mesh.vertices.iter().map(|&vertex| vertex.into()));
    let centre = (low + high) / 2.0;
    if centre.norm() > 10.0 * (high - low).norm() {
        mesh.vertices.iter_mut().for_each(|vertex| *vertex = (Vector::from(*vertex) - centre).into());
    }
    Ok(mesh)
}

/// Whether vertices cover the faces, as a mesher's do. A CAD export has nearly all of its on creases.
fn is_fine_and_even(shape: &Shape) -> bool {
    let vertices = shape.mesh.vertices.len();
    let spacing = (shape.mesh.area() / vertices as f64).sqrt();
    vertices >= FEWEST_VERTICES
        && shape.sides().map(|side| shape.ends(side)).all(|[a, b]| (b - a).norm() < 5.0 * spacing)
}

/// Joins vertices that coincide, as STL's do, and drops unused ones and collapsed or repeated triangles.
/// Also gives the numbers of the triangles that stay.
fn weld(mesh: &Mesh) -> (Mesh, Vec<usize>) {
    let (mut welded, mut kept) = (Mesh::default(), Vec::new());
    let (mut rows, mut seen) = (HashMap::new(), HashSet::new());
    // Exporters work a shared vertex out once for each face, so that its copies differ by rounding.
    let (low, high) = span(mesh.vertices.iter().map(|&vertex| vertex.into()));
    let step = (high - low).norm() * 1e-7;
    for triangle in 0..mesh.triangles.len() {
        let corners = mesh.corners(triangle).map(|corner| {
            let cell = [0, 1, 2].map(|axis| ((corner[axis] - low[axis]) / step).round() as i64);
            *rows.entry(cell).or_insert_with(|| {
                welded.vertices.push(corner);
                welded.vertices.len() as u32 - 1
            })
        });
        let mut sorted = corners;
        sorted.sort_unstable();
        if sorted[0] != sorted[1] && sorted[1] != sorted[2] && seen.insert(sorted) {
            welded.triangles.push(corners);
            kept.push(triangle);
        }
    }
    (welded, kept)
}
