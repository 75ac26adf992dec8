//! Which side of a mesh is outside the material.
//!
//! Triangles that share an edge must face the same way, which parts the mesh into shells with two sides each. A closed
//! shell is a solid, or a void if it lies in one, however it is wound. An open one faces as its triangles do, if they
//! agree.

use std::f64::consts::PI;

use rayon::prelude::*;

use crate::vector::{add, distance, dot, scale, sub};
use crate::{Bounds, Groups, Mesh, Point};

/// A shell is closed if its rims could not span this share of its area.
const HOLES: f64 = 0.01;
/// An open shell's winding counts if this share of its area agrees.
const AGREEMENT: f64 = 0.8;
/// Voids are looked for in this many solids, the largest first.
const SOLIDS: usize = 256;

/// Sums over a shell's triangles, each turned to the shell's front.
#[derive(Clone, Copy, Default)]
struct Shell {
    bounds: Option<Bounds>,
    area: f64,
    /// The area that the file winds to the front, less what it winds to the back.
    wound: f64,
    /// Three times the signed volume, from one of its vertices.
    volume: f64,
    origin: Option<Point>,
    rims: f64,
}

impl Mesh {
    /// For each triangle, a normal as long as its area that leaves the material, or zeros if nothing tells.
    pub fn outward(&self) -> Vec<Point> {
        let (members, rims) = self.shells();
        let mut shells = vec![Shell::default(); members.iter().map(|&(shell, _)| shell + 1).max().unwrap_or(0)];
        rims.into_iter().for_each(|(triangle, length)| shells[members[triangle].0].rims += length);
        for (triangle, &(shell, sign)) in members.iter().enumerate() {
            shells[shell].add(self.corners(triangle), self.area_vector(triangle), sign);
        }
        let sides = sides(&shells);
        let turned = |(triangle, &(shell, sign)): (usize, _)| scale(self.area_vector(triangle), sign * sides[shell]);
        members.iter().enumerate().map(turned).collect()
    }

    /// The same for each vertex, as the sum of the triangles at its place.
    pub fn outward_at_vertices(&self) -> Vec<Point> {
        let (first, mut sums) = (self.first_at_each_place(), vec![[0.0; 3]; self.vertices.len()]);
        for (corners, normal) in self.triangles.iter().zip(self.outward()) {
            corners
                .map(|vertex| first[vertex as usize] as usize)
                .iter()
                .for_each(|&at| sums[at] = add(sums[at], normal));
        }
        first.iter().map(|&vertex| sums[vertex as usize]).collect()
    }

    /// Each triangle's shell, with 1 if it is wound to that shell's front, -1 if to its back, and 0 if the shell has
    /// only one side. Then the triangle and the length of each edge at which a shell ends.
    #[allow(clippy::type_complexity)]
    fn shells(&self) -> (Vec<(usize, f64)>, Vec<(usize, f64)>) {
        let (first, mut edges) = (self.first_at_each_place(), Vec::with_capacity(3 * self.triangles.len()));
        for (corners, triangle) in self.triangles.iter().zip(0u32..) {
            let [a, b, c] = corners.map(|vertex| first[vertex as usize]);
            if a != b && b != c && c != a {
                edges.extend(
                    [[a, b], [b, c], [c, a]].map(|[from, to]| ([from.min(to), from.max(to)], triangle, from < to)),
                );
            }
        }
        edges.par_sort_unstable();
        // Triangle `t` has the front `2t` and the back `2t + 1`, and sides that face the same air are united.
        let (mut sides, mut rims) = (Groups::new(2 * self.triangles.len()), Vec::new());
        for shared in edges.chunk_by(|a, b| a.0 == b.0) {
            if let [(_, a, rises), (_, b, also_rises)] = *shared {
                let (a, b, opposed) = (2 * a as usize, 2 * b as usize, usize::from(rises == also_rises));
                sides.unite(a, b + opposed);
                sides.unite(a + 1, b + 1 - opposed);
            } else {
                let [from, to] = shared[0].0.map(|vertex| self.vertices[vertex as usize]);
                rims.extend(shared.iter().map(|edge| (edge.1 as usize, distance(from, to))));
            }
        }
        let (mut numbers, mut count) = (vec![None; 2 * self.triangles.len()], 0u32);
        let member = |triangle: usize| {
            let [front, back] = [0, 1].map(|side| sides.of(2 * triangle + side));
            let shell = *numbers[front.min(back)].get_or_insert_with(|| {
                count += 1;
                count - 1
            });
            (shell as usize, f64::from(back.cmp(&front) as i8))
        };
        ((0..self.triangles.len()).map(member).collect(), rims)
    }
}

impl Shell {
    fn add(&mut self, corners: [Point; 3], normal: Point, sign: f64) {
        let area = dot(normal, normal).sqrt();
        if area > 0.0 {
            self.bounds = corners.into_iter().map(Bounds::at).chain(self.bounds).reduce(Bounds::join);
            self.area += area;
            self.wound += sign * area;
            self.volume += sign * dot(normal, sub(corners[0], *self.origin.get_or_insert(corners[0])));
        }
    }

    fn is_closed(&self) -> bool {
        self.rims * self.rims / (4.0 * PI) < HOLES * self.area && self.volume != 0.0
    }

    /// 1 if the file winds it to its front, -1 if to its back, and 0 if its triangles disagree.
    fn winding(&self) -> f64 {
        if self.wound.abs() > (2.0 * AGREEMENT - 1.0) * self.area { self.wound.signum() } else { 0.0 }
    }

    fn holds(&self, other: &Self) -> bool {
        self.bounds.zip(other.bounds).is_some_and(|(own, other)| own.holds(other.min) && own.holds(other.max))
    }
}

/// For each shell, 1 if its front is outside the material, -1 if its back is, and 0 if nothing tells.
fn sides(shells: &[Shell]) -> Vec<f64> {
    let mut sides: Vec<f64> = shells.iter().map(Shell::winding).collect();
    let mut closed = Vec::from_iter((0..shells.len()).filter(|&shell| shells[shell].is_closed()));
    closed.sort_by(|&a, &b| shells[b].volume.abs().total_cmp(&shells[a].volume.abs()));
    let mut solids: Vec<&Shell> = Vec::new();
    for number in closed {
        let shell = &shells[number];
        // A box around a shell does not show that it is a void. That the file winds it against the solid does.
        let sense = |shell: &Shell| shell.winding() * shell.volume.signum();
        let is_void = solids.iter().any(|solid| solid.holds(shell) && sense(solid) * sense(shell) < 0.0);
        sides[number] = if is_void { -shell.volume.signum() } else { shell.volume.signum() };
        solids.extend((!is_void && solids.len() < SOLIDS).then_some(shell));
    }
    sides
}

#[cfg(test)]
mod tests {
    use super::*;

    /// An octahedron of separate triangles, those that are `flipped` wound inwards.
    fn add_octahedron(mesh: &mut Mesh, centre: Point, radius: f64, flipped: impl Fn(u32) -> bool) {
        for octant in 0..8u32 {
            let (first, mut corners) = (mesh.vertices.len() as u32, [centre; 3]);
            (0..3).for_each(|axis| corners[axis][axis] += if octant >> axis & 1 == 1 { -radius } else { radius });
            mesh.vertices.extend(corners);
            let is_reversed = (octant.count_ones() % 2 == 1) != flipped(octant);
            mesh.triangles.push(if is_reversed {
                [first, first + 2, first + 1]
            } else {
                [first, first + 1, first + 2]
            });
        }
    }

    /// For each triangle, whether it faces away from the `centre`: 1, -1 or 0.
    fn away(mesh: &Mesh, centre: Point) -> Vec<i8> {
        let along = |(triangle, normal)| dot(normal, sub(mesh.corners(triangle)[0], centre)).partial_cmp(&0.0);
        mesh.outward().into_iter().enumerate().map(|pair| along(pair).unwrap() as i8).collect()
    }

    #[test]
    fn a_closed_shell_is_a_solid_however_it_is_wound() {
        for flips in 0..256 {
            let (mut mesh, centre) = (Mesh::default(), [5e5, 4e6, 9.0]);
            add_octahedron(&mut mesh, centre, 1.0, |octant| flips >> octant & 1 == 1);
            assert_eq!(away(&mesh, centre), [1; 8], "{flips}");
            let mut at_vertices = mesh.outward_at_vertices().into_iter().zip(&mesh.vertices);
            assert!(at_vertices.all(|(normal, &vertex)| distance(normal, scale(sub(vertex, centre), 2.0)) < 1e-6));
        }
    }

    #[test]
    fn a_void_faces_inwards_and_a_body_beside_it_outwards() {
        for inside_out in [false, true] {
            let mut mesh = Mesh::default();
            add_octahedron(&mut mesh, [0.0; 3], 1.0, |_| !inside_out);
            add_octahedron(&mut mesh, [0.0; 3], 2.0, |_| inside_out);
            add_octahedron(&mut mesh, [9.0; 3], 1.0, |_| !inside_out);
            assert_eq!(away(&mesh, [0.0; 3])[..16], [[-1; 8], [1; 8]].concat());
            assert_eq!(away(&mesh, [9.0; 3])[16..], [1; 8]);
        }
    }

    #[test]
    fn an_open_shell_faces_as_most_of_it_is_wound() {
        for (flips, side) in [(0, 1), (0b1, 1), (0b111_1111, -1), (0b111_1110, -1), (0b111, 0)] {
            let mut mesh = Mesh::default();
            add_octahedron(&mut mesh, [0.0; 3], 1.0, |octant| flips >> octant & 1 == 1);
            mesh.triangles.pop();
            assert_eq!(away(&mesh, [0.0; 3]), [side; 7], "{flips:b}");
        }
    }
}
