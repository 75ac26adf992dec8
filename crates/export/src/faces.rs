//! Views of the welded mesh of all faces.

use std::io::{self, Write};

use sfd_brep::{FaceMesh, open_mesh};
use sfd_cloud::Point;
use sfd_curves::{Reconstruction, plane_axes};
use sfd_faces::{Face, Surface};

use crate::{Drawing, Vector};

/// Whether it still has the points of its faces. A survey that was joined from tiles has only their polygons.
pub(crate) fn can_be_meshed(found: &Reconstruction) -> bool {
    !found.segmentation.labels.is_empty()
}

/// In the file's units.
fn welded(drawing: &Drawing) -> FaceMesh {
    let mut mesh = open_mesh(&drawing.in_one_unit().segmentation);
    mesh.vertices.iter_mut().for_each(|at| at.z /= drawing.system.height_scale());
    mesh
}

/// The loops around each round or free-form face, and none for a plane.
pub(crate) fn loops(drawing @ Drawing { found, .. }: &Drawing) -> Vec<Vec<Vec<Point>>> {
    let (faces, is_bent) = (&found.segmentation.faces, |face: &Face| face.kind() != "plane");
    let is_needed = can_be_meshed(found) && faces.iter().any(is_bent);
    let mesh = if is_needed { welded(drawing) } else { FaceMesh::default() };
    let places = |own: Vec<u32>| own.into_iter().map(|vertex| mesh.vertices[vertex as usize].into()).collect();
    let of_face = |(face, loops): (_, Vec<_>)| loops.into_iter().filter(|_| is_bent(face)).map(places).collect();
    faces.iter().zip(mesh.loops(faces.len())).map(of_face).collect()
}

/// A group of triangles a face.
pub(crate) fn obj(drawing @ Drawing { found, .. }: &Drawing, mut out: impl Write) -> io::Result<()> {
    let mesh = if can_be_meshed(found) { welded(drawing) } else { polygons(found) };
    mesh.vertices.iter().try_for_each(|at| writeln!(out, "v {} {} {}", at.x, at.y, at.z))?;
    let mut triangles: Vec<_> = mesh.faces.into_iter().zip(mesh.triangles).collect();
    triangles.sort_by_key(|&(face, _)| face);
    for group in triangles.chunk_by(|a, b| a.0 == b.0) {
        match group[0].0 as usize {
            face if face < found.segmentation.faces.len() => writeln!(out, "g face_{face}")?,
            _ => writeln!(out, "g no_face")?,
        }
        group.iter().try_for_each(|(_, [a, b, c])| writeln!(out, "f {} {} {}", a + 1, b + 1, c + 1))?;
    }
    Ok(())
}

/// The planes' polygons, each cut into triangles of its own.
fn polygons(found: &Reconstruction) -> FaceMesh {
    let mut mesh = FaceMesh::default();
    for ((face, outline), number) in found.segmentation.faces.iter().zip(&found.outlines).zip(0..) {
        let Some(Surface::Plane { point, normal }) = face.surface else { continue };
        let (first, mut corners) = (mesh.vertices.len(), Vec::<u32>::new());
        mesh.vertices.extend(outline.iter().flatten().map(|&corner| Vector::from(corner)));
        let flat = mesh.vertices[first..].iter().map(|at| plane_axes(normal).map(|axis| axis.dot(&(at - point))));
        let start = |count: usize| outline[..count].iter().map(|own| own.len() as u32).sum();
        earcut::Earcut::new().earcut(flat, &Vec::from_iter((1..outline.len()).map(start)), &mut corners);
        mesh.triangles.extend(corners.as_chunks().0.iter().map(|own: &[u32; 3]| own.map(|own| first as u32 + own)));
        mesh.faces.resize(mesh.triangles.len(), number);
    }
    mesh
}
