//! From fitted faces to a boundary model: meshes, edges, vertices and solids.
//!
//! A Delaunay cut makes a mesh of the labelled points, and the labels on it give the topology. [`open_mesh`] and
//! [`closed_mesh`] lay that mesh on the faces. [`solid`] goes on to a [`Model`] with exact edges, which CAD can open.

mod borders;
mod charts;
mod check;
mod constraints;
mod corners;
mod cut;
mod delaunay;
mod draft;
mod face_mesh;
mod facets;
mod finish;
mod gaps;
mod labelling;
mod meeting;
mod meshing;
mod model;
mod orient;
mod paths;
mod relations;
mod repair;
mod samples;
mod simplify;
mod site;
mod solid;
mod spline;
mod squares;
mod tracing;
mod walls;

pub use check::Fault;
pub use face_mesh::{FaceMesh, closed_mesh, open_mesh};
pub use model::{Curve, Edge, Face, Geometry, Loop, Model};
pub use relations::Relation;
pub use sfd_mesh::Vector;
pub use solid::{Solid, solid};
pub use spline::{SplineCurve, SplineSurface};

/// Why there is no solid.
#[derive(Debug, PartialEq, thiserror::Error)]
#[allow(missing_docs)]
pub enum Error {
    #[error("the points bound no volume: a solid needs a scan of one object from all sides, but for its underside")]
    NoVolume,
    #[error("no valid solid was found, not even of facets")]
    Invalid,
}

/// The number of nothing.
const NONE: u32 = u32::MAX;

/// A triangle's normal, as long as its area.
fn area_vector([a, b, c]: [Vector; 3]) -> Vector {
    (b - a).cross(&(c - a)) / 2.0
}

/// The vertices that some triangles use, in the order of their use. The triangles get their new numbers.
fn used<T: Copy>(vertices: &[T], triangles: &mut [[u32; 3]]) -> Vec<T> {
    let (mut numbers, mut used) = (vec![NONE; vertices.len()], Vec::new());
    for corner in triangles.as_flattened_mut() {
        if numbers[*corner as usize] == NONE {
            numbers[*corner as usize] = used.len() as u32;
            used.push(vertices[*corner as usize]);
        }
        *corner = numbers[*corner as usize];
    }
    used
}
