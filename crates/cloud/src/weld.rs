//! Making one vertex of those at the same place.

use rayon::prelude::*;

use crate::{Bounds, Mesh};

/// Vertices are at the same place if they agree to this fraction of the mesh's size. Exporters leave rounding errors
/// such as 1e-17 for 0, which would crack the surface along whole edges.
const TOLERANCE: f64 = 1e-9;

impl Mesh {
    /// For each vertex, the first at its place. One that no triangle uses is a point of its own, and stands for itself.
    pub fn first_at_each_place(&self) -> Vec<u32> {
        let size = Bounds::of(&self.vertices).map_or(1.0, |bounds| bounds.diagonal());
        let step = (TOLERANCE * size).max(f64::MIN_POSITIVE);
        // Adding zero turns -0 into 0.
        let place = |vertex: u32| self.vertices[vertex as usize].map(|value| ((value / step).round() + 0.0).to_bits());
        let mut first = Vec::from_iter(0..self.vertices.len() as u32);
        let used = first.iter().zip(self.used_vertices()).filter(|&(_, used)| used);
        let mut placed: Vec<_> = used.map(|(&vertex, _)| (place(vertex), vertex)).collect();
        placed.par_sort_unstable();
        for together in placed.chunk_by(|a, b| a.0 == b.0) {
            together.iter().for_each(|&(_, vertex)| first[vertex as usize] = together[0].1);
        }
        first
    }

    /// With only the first vertex at each place. Vertices and triangles keep their order.
    pub fn welded(&self) -> Self {
        let (mut vertices, mut numbers) = (Vec::new(), Vec::with_capacity(self.vertices.len()));
        for (vertex, first) in self.first_at_each_place().into_iter().enumerate() {
            if first as usize == vertex {
                numbers.push(vertices.len() as u32);
                vertices.push(self.vertices[vertex]);
            } else {
                numbers.push(numbers[first as usize]);
            }
        }
        let triangles = self.triangles.iter().map(|corners| corners.map(|vertex| numbers[vertex as usize])).collect();
        Self { vertices, triangles }
    }

    /// For each vertex, whether a triangle uses it.
    pub fn used_vertices(&self) -> Vec<bool> {
        let mut used = vec![false; self.vertices.len()];
        self.triangles.as_flattened().iter().for_each(|&vertex| used[vertex as usize] = true);
        used
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn corners_at_one_place_become_one_vertex_and_loose_points_stay() {
        let (a, b, c, d) = ([0.0; 3], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [1.0, 1.0, 0.0]);
        let vertices = vec![a, b, c, [1.0, -1e-17, -0.0], d, c, a];
        let welded = Mesh { vertices, triangles: vec![[0, 1, 2], [3, 4, 5]] }.welded();
        assert_eq!(welded, Mesh { vertices: vec![a, b, c, d, a], triangles: vec![[0, 1, 2], [1, 3, 2]] });
    }
}
