//! Triangle meshes.

use nalgebra::Vector3;
use rand::RngExt;

use crate::vector::{cross, dot, scale, sub};
use crate::{Point, Random, is_finite};

/// Triangles over shared vertices.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mesh {
    /// In the order of the file.
    pub vertices: Vec<Point>,
    /// Rows of `vertices`.
    pub triangles: Vec<[u32; 3]>,
}

impl Mesh {
    /// The positions of a triangle's three vertices.
    pub fn corners(&self, triangle: usize) -> [Point; 3] {
        self.triangles[triangle].map(|vertex| self.vertices[vertex as usize])
    }

    /// The area of the surface. Triangles that are not finite have none.
    pub fn area(&self) -> f64 {
        (0..self.triangles.len()).map(|triangle| self.area_of(triangle)).sum()
    }

    /// A triangle's normal, as long as its area. Zeros if it is not finite.
    pub fn area_vector(&self, triangle: usize) -> Point {
        let [a, b, c] = self.corners(triangle);
        Some(scale(cross(sub(b, a), sub(c, a)), 0.5)).filter(is_finite).unwrap_or_default()
    }

    /// Whether it has triangles, and they run along each side as often one way as the other. Weld it first.
    pub fn is_closed(&self) -> bool {
        let sides = self.triangles.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]);
        let (mut forth, mut back): (Vec<_>, Vec<_>) = sides.map(|[from, to]| ([from, to], [to, from])).unzip();
        forth.sort_unstable();
        back.sort_unstable();
        !forth.is_empty() && forth == back
    }

    /// What a closed mesh encloses. It is negative if the triangles are wound inwards.
    pub fn volume(&self) -> f64 {
        let height = |triangle: usize| sub(self.corners(triangle)[0], self.corners(0)[0]);
        (0..self.triangles.len()).map(|triangle| dot(self.area_vector(triangle), height(triangle)) / 3.0).sum()
    }

    /// `count` points, uniform by area; none if the mesh has no area.
    pub fn sample(&self, count: usize, random: &mut Random) -> Vec<Point> {
        self.sample_triangles(count, random).into_iter().map(|(point, _)| point).collect()
    }

    /// The points of [`Mesh::sample`], each with the triangle that it lies on.
    pub fn sample_triangles(&self, count: usize, random: &mut Random) -> Vec<(Point, usize)> {
        let mut total = 0.0;
        let running_area: Vec<f64> = (0..self.triangles.len())
            .map(|triangle| {
                total += self.area_of(triangle);
                total
            })
            .collect();
        if !total.is_normal() {
            return Vec::new();
        }
        let draw = |_| {
            let target = random.random::<f64>() * total;
            let triangle = running_area.partition_point(|&area| area <= target);
            let [a, b, c] = self.corners(triangle).map(Vector3::from);
            let (u, v): (f64, f64) = (random.random(), random.random());
            let (u, v) = if u + v > 1.0 { (1.0 - u, 1.0 - v) } else { (u, v) };
            ((a + (b - a) * u + (c - a) * v).into(), triangle)
        };
        (0..count).map(draw).collect()
    }

    pub(crate) fn area_of(&self, triangle: usize) -> f64 {
        let area = Vector3::from(self.area_vector(triangle)).norm();
        if area.is_finite() { area } else { 0.0 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::seeded;

    #[test]
    fn samples_are_uniform_by_area_and_avoid_broken_triangles() {
        let vertices = vec![[0.0, 0.0, 0.0], [0.0, 2.0, 0.0], [3.0, 0.0, 0.0], [-1.0, 0.0, 0.0], [f64::NAN; 3]];
        let mesh = Mesh { vertices, triangles: vec![[0, 1, 4], [0, 2, 1], [0, 0, 1], [0, 1, 3]] };
        assert_eq!(mesh.area(), 4.0);
        let points = mesh.sample(20_000, &mut seeded(0, "test"));
        let share = |inside: fn(&&Point) -> bool| points.iter().filter(inside).count() as f64 / 20_000.0;
        assert_eq!(share(|&&[x, y, _]| y >= 0.0 && (x / 3.0).max(-x) + y / 2.0 <= 1.0), 1.0);
        assert!((share(|point| point[0] < 0.0) - 0.25).abs() < 0.01);
        assert!((share(|point| point[1] > 1.0) - 0.25).abs() < 0.01);
    }

    #[test]
    fn a_tetrahedron_is_closed_and_its_volume_has_the_sign_of_its_winding() {
        let corners = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 2.0, 0.0], [0.0, 0.0, 3.0]];
        let vertices = corners.map(|corner| sub(corner, [5e5, 4e6, 9.0])).into();
        let mut mesh = Mesh { vertices, triangles: vec![[0, 2, 1], [0, 1, 3], [1, 2, 3], [2, 0, 3]] };
        assert_eq!((mesh.area_vector(0), mesh.is_closed(), mesh.volume()), ([0.0, 0.0, -1.0], true, 1.0));
        mesh.triangles.iter_mut().for_each(|corners| corners.reverse());
        assert_eq!((mesh.is_closed(), mesh.volume()), (true, -1.0));
        mesh.triangles[0].reverse();
        assert!(!mesh.is_closed() && !Mesh::default().is_closed());
    }

    #[test]
    fn a_mesh_without_area_has_no_samples() {
        assert!(Mesh::default().sample(5, &mut seeded(0, "test")).is_empty());
    }
}
