//! Marching cubes, with each cube's polygons traced along its faces, so that the mesh is closed and manifold.

use std::collections::HashMap;

use sfd_cloud::Mesh;

use crate::{Grid, Vector};

/// A cube's faces, anticlockwise from outside. A corner's bits are its x, y and z.
const FACES: [[usize; 4]; 6] = [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];
/// Vertices keep this share of a step away from the nodes, so that none fall together when a file rounds them.
const CLEARANCE: f32 = 0.03;

impl Grid<f32> {
    /// The surface around the positive nodes, none of which may be outermost. Nodes are joined only along the axes.
    pub(crate) fn isosurface(&self) -> Mesh {
        let (mut mesh, mut vertices) = (Mesh { vertices: Vec::new(), triangles: Vec::new() }, HashMap::new());
        let offsets: [usize; 8] =
            std::array::from_fn(|corner| (0..3).map(|i| (corner >> i & 1) * self.strides()[i]).sum());
        for first in 0..self.values.len() - offsets[7] {
            let nodes = offsets.map(|offset| first + offset);
            let inside = nodes.map(|node| self.values[node] > 0.0);
            if inside == [inside[0]; 8] {
                continue;
            }
            let mut vertex = |within: usize, without: usize| {
                let (a, b) = (nodes[within], nodes[without]);
                *vertices.entry((a, b)).or_insert_with(|| {
                    let part = (self.values[a] / (self.values[a] - self.values[b])).clamp(CLEARANCE, 1.0 - CLEARANCE);
                    mesh.vertices.push(self.place(a).lerp(&self.place(b), part.into()).into());
                    mesh.vertices.len() as u32 - 1
                })
            };
            // Each run of inside corners around a face is cut off by one side of a polygon.
            let mut sides = Vec::new();
            for face in FACES {
                let corner = |i: usize| face[i % 4];
                for start in (0..4).filter(|&i| !inside[corner(i)] && inside[corner(i + 1)]) {
                    let end = (start + 2..).find(|&i| !inside[corner(i)]).expect("the start is outside");
                    sides.push([vertex(corner(start + 1), corner(start)), vertex(corner(end - 1), corner(end))]);
                }
            }
            while let Some([start, mut last]) = sides.pop() {
                let mut polygon = vec![start];
                while let Some(next) = sides.iter().position(|side| side[0] == last) {
                    polygon.push(last);
                    last = sides.swap_remove(next)[1];
                }
                triangulate(&polygon, &mut mesh);
            }
        }
        mesh
    }
}

/// A diagonal of a larger polygon may lie in the cube's face, where the next cube may have it too. So that gets a hub.
fn triangulate(polygon: &[u32], mesh: &mut Mesh) {
    if polygon.len() <= 4 {
        mesh.triangles.extend(polygon[1..].windows(2).map(|side| [polygon[0], side[0], side[1]]));
        return;
    }
    let sum: Vector = polygon.iter().map(|&vertex| Vector::from(mesh.vertices[vertex as usize])).sum();
    let hub = mesh.vertices.len() as u32;
    mesh.vertices.push((sum / polygon.len() as f64).into());
    mesh.triangles.extend((0..polygon.len()).map(|i| [hub, polygon[i], polygon[(i + 1) % polygon.len()]]));
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;

    #[test]
    fn noise_has_a_closed_manifold_surface_around_its_positive_nodes() {
        let (lattice, mut random) =
            (Grid::over([Vector::zeros(), Vector::repeat(11.0)], 1.0, |_| ()), sfd_cloud::seeded(0, "noise"));
        let draw =
            |node| if lattice.is_outermost(node) { -1.0 } else { [-1.0, 0.0, 0.3, 1.0][random.random_range(0..4)] };
        let grid = lattice.holding((0..lattice.values.len()).map(draw).collect::<Vec<f32>>());
        let mesh = grid.isosurface();
        let mut sides = Vec::from_iter(mesh.triangles.iter().flat_map(|&[a, b, c]| [(a, b), (b, c), (c, a)]));
        sides.sort_unstable();
        assert!(sides.is_sorted_by(|a, b| a < b) && mesh.is_closed());
        let distances = sfd_mesh::Distances::new(&mesh);
        let is_inside = |node| distances.foot(grid.place(node), f64::INFINITY).unwrap().distance < 0.0;
        assert!((0..grid.values.len()).all(|node| is_inside(node) == (grid.values[node] > 0.0)));
    }
}
