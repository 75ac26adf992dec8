//! A mesh that knows its creases.

use std::collections::HashSet;

use sfd_cloud::Mesh;

use crate::{Brep, Vector};
use sfd_mesh::{Segments, span};

/// Faces that meet at more than this make a crease.
pub(crate) const CREASE_ANGLE: f64 = 18f64.to_radians();

/// What a side of a triangle is to the shape.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Edge {
    /// Inside a face.
    Inner,
    /// Where two faces meet smoothly.
    Seam,
    /// The middle line of a fillet, which a coarse scan cannot tell from a crease.
    Fillet(Fillet),
    Crease,
    /// Where an open surface ends.
    Rim,
}

/// A rounded edge.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Fillet {
    /// The straight distance across it.
    pub width: f64,
    /// The angle between the faces that it joins.
    pub turn: f64,
}

/// A mesh that knows its creases. Side `3 t + k` runs from corner `k` of triangle `t` to its next corner.
pub struct Shape {
    pub(crate) mesh: Mesh,
    /// One a triangle.
    pub(crate) normals: Vec<Vector>,
    /// For each side, the neighbouring triangle's, if there is exactly one.
    pub(crate) twins: Vec<Option<u32>>,
    /// One a side.
    pub(crate) edges: Vec<Edge>,
    /// Which vertices are sharp, where the mesh's own vertices serve as a cloud.
    pub(crate) sharp_vertices: Option<Vec<bool>>,
    /// The CAD model's own faces and corners, if it came from one.
    pub(crate) brep: Option<Brep>,
}

impl Shape {
    /// With creases wherever triangles meet at over [`CREASE_ANGLE`], or three or more meet.
    pub(crate) fn by_angle(mesh: Mesh) -> Self {
        let mut shape = Self::connect(mesh, Edge::Crease);
        for side in 0..shape.edges.len() {
            if shape.angle(side) > CREASE_ANGLE {
                shape.edges[side] = Edge::Crease;
            }
        }
        shape
    }

    /// With creases along `curves`, each a run of vertices, whatever the angles.
    pub(crate) fn with_curves(mesh: Mesh, curves: &[Vec<u32>]) -> Self {
        let mut shape = Self::connect(mesh, Edge::Inner);
        let pairs = curves.iter().flat_map(|curve| curve.windows(2));
        let segments: HashSet<[u32; 2]> = pairs.map(|pair| ordered([pair[0], pair[1]])).collect();
        for side in 0..shape.edges.len() {
            if segments.contains(&ordered(shape.vertices(side))) {
                shape.edges[side] = Edge::Crease;
            }
        }
        shape.sharp_vertices = Some(shape.mark(curves.iter().flatten().copied()));
        shape
    }

    /// Finds each triangle's neighbours. A side that three or more share becomes `crowded`.
    fn connect(mesh: Mesh, crowded: Edge) -> Self {
        let sides = 3 * mesh.triangles.len();
        let (twins, edges) = (vec![None; sides], vec![Edge::Rim; sides]);
        let mut shape = Self { mesh, normals: Vec::new(), twins, edges, sharp_vertices: None, brep: None };
        let mut sorted: Vec<_> = (0..sides).map(|side| (ordered(shape.vertices(side)), side)).collect();
        sorted.sort_unstable();
        for shared in sorted.chunk_by(|a, b| a.0 == b.0) {
            match *shared {
                [_] => {}
                [(_, a), (_, b)] => {
                    (shape.twins[a], shape.twins[b]) = (Some(b as u32), Some(a as u32));
                    (shape.edges[a], shape.edges[b]) = (Edge::Inner, Edge::Inner);
                }
                _ => shared.iter().for_each(|&(_, side)| shape.edges[side] = crowded),
            }
        }
        shape.normals = (0..sides / 3).map(|triangle| shape.normal(triangle)).collect();
        shape
    }

    /// A triangle with no width has no direction of its own, so it takes that of the one along its longest side.
    fn normal(&self, mut triangle: usize) -> Vector {
        let mut sign = 1.0;
        for _ in 0..8 {
            let [a, b, c] = self.corners(triangle);
            let squares = Vector::from([b - a, c - b, a - c].map(|side| side.norm_squared()));
            if let Some(normal) = (b - a).cross(&(c - a)).try_normalize(1e-6 * squares.max()) {
                return normal * sign;
            }
            let longest = 3 * triangle + squares.imax();
            let Some(twin) = self.twins[longest] else { break };
            (triangle, sign) = (twin as usize / 3, sign * self.winding(longest, twin as usize));
        }
        Vector::zeros()
    }

    /// -1 if the triangles on two twin sides are wound against each other, else 1.
    fn winding(&self, side: usize, twin: usize) -> f64 {
        if self.vertices(side) == self.vertices(twin) { -1.0 } else { 1.0 }
    }

    pub(crate) fn corners(&self, triangle: usize) -> [Vector; 3] {
        self.mesh.corners(triangle).map(Vector::from)
    }

    pub(crate) fn vertices(&self, side: usize) -> [u32; 2] {
        let triangle = self.mesh.triangles[side / 3];
        [triangle[side % 3], triangle[(side + 1) % 3]]
    }

    pub(crate) fn ends(&self, side: usize) -> [Vector; 2] {
        self.vertices(side).map(|vertex| self.mesh.vertices[vertex as usize].into())
    }

    /// The normals on either hand of a side, both on the same side of the surface.
    pub(crate) fn normals_beside(&self, side: usize) -> Option<[Vector; 2]> {
        let twin = self.twins[side]? as usize;
        Some([self.normals[side / 3], self.normals[twin / 3] * self.winding(side, twin)])
    }

    /// How far the surface turns across a side.
    pub(crate) fn angle(&self, side: usize) -> f64 {
        self.normals_beside(side).map_or(0.0, |[a, b]| a.angle(&b))
    }

    /// One side of each of the mesh's edges.
    pub(crate) fn sides(&self) -> impl Iterator<Item = usize> + '_ {
        (0..self.edges.len()).filter(|&side| self.twins[side].is_none_or(|twin| side < twin as usize))
    }

    pub(crate) fn sides_of(&self, kind: Edge) -> impl Iterator<Item = usize> + '_ {
        self.sides().filter(move |&side| self.edges[side] == kind)
    }

    pub(crate) fn segments(&self, kind: Edge) -> Segments {
        Segments::new(self.sides_of(kind).map(|side| self.ends(side)).collect())
    }

    /// For each vertex, whether an edge of this kind ends at it.
    pub(crate) fn vertices_on(&self, kind: Edge) -> Vec<bool> {
        self.mark(self.sides_of(kind).flat_map(|side| self.vertices(side)))
    }

    fn mark(&self, vertices: impl Iterator<Item = u32>) -> Vec<bool> {
        let mut marked = vec![false; self.mesh.vertices.len()];
        vertices.for_each(|vertex| marked[vertex as usize] = true);
        marked
    }

    /// The centre and the diagonal of the bounding box.
    pub(crate) fn extent(&self) -> (Vector, f64) {
        let (low, high) = span(self.mesh.vertices.iter().map(|&vertex| vertex.into()));
        ((low + high) / 2.0, (high - low).norm())
    }
}

/// The same for an edge whichever way it runs.
pub(crate) fn ordered([a, b]: [u32; 2]) -> [u32; 2] {
    [a.min(b), a.max(b)]
}
