//! The Delaunay tetrahedralisation, by Bowyer and Watson's insertion with exact predicates.

use robust::{Coord3D, insphere, orient3d};
use sfd_cloud::{KdTree, Point};
use sfd_mesh::span;

use crate::{NONE, Vector};

/// The corners of the facet opposite each corner, anticlockwise from outside the cell.
pub(crate) const FACETS: [[usize; 3]; 4] = [[1, 3, 2], [0, 2, 3], [0, 3, 1], [0, 1, 2]];
/// The corners of the cell that holds all points lie this many diagonals away.
const FAR: f64 = 20.0;

/// A tetrahedron.
#[derive(Clone, Copy)]
pub(crate) struct Cell {
    pub corners: [u32; 4],
    /// The cell across from each corner, or `NONE`.
    pub neighbours: [u32; 4],
}

pub(crate) struct Delaunay {
    /// Those that were given, and then four far ones.
    pub points: Vec<Vector>,
    pub cells: Vec<Cell>,
}

impl Delaunay {
    /// Of finite points. One that repeats another is the corner of no cell.
    pub fn new(points: &[Vector]) -> Self {
        let ((low, high), count) = (span(points.iter().copied()), points.len() as u32);
        let far = [[1.0, 1.0, 1.0], [1.0, -1.0, -1.0], [-1.0, 1.0, -1.0], [-1.0, -1.0, 1.0]]
            .map(|way| (low + high) / 2.0 + Vector::from(way) * FAR * (high - low).norm());
        let first = Cell { corners: [0, 1, 2, 3].map(|corner| count + corner), neighbours: [NONE; 4] };
        let mut all = Self { points: [points, &far].concat(), cells: vec![first] };
        let mut cavity = Cavity::default();
        insertion_order(points).into_iter().for_each(|point| all.insert(point, &mut cavity));
        all.compacted(cavity.unused)
    }

    /// Whether a corner is one of the far four.
    pub fn is_far(&self, corner: u32) -> bool {
        corner as usize + 4 >= self.points.len()
    }

    fn at(&self, point: u32) -> Coord3D<f64> {
        let at = self.points[point as usize];
        Coord3D { x: at.x, y: at.y, z: at.z }
    }

    fn is_in_sphere(&self, cell: u32, point: u32) -> bool {
        let [a, b, c, d] = self.cells[cell as usize].corners.map(|corner| self.at(corner));
        insphere(a, b, c, d, self.at(point)) > 0.0
    }

    /// Walks to the cell that holds a point.
    fn locate(&self, mut cell: u32, point: u32) -> u32 {
        let mut last = NONE;
        loop {
            let Cell { corners, neighbours } = self.cells[cell as usize];
            let is_beyond = |&facet: &usize| {
                let [a, b, c] = FACETS[facet].map(|corner| self.at(corners[corner]));
                neighbours[facet] != last && orient3d(a, b, c, self.at(point)) < 0.0
            };
            let Some(facet) = (0..4).find(is_beyond) else { return cell };
            (last, cell) = (cell, neighbours[facet]);
        }
    }

    fn insert(&mut self, point: u32, cavity: &mut Cavity) {
        let Cavity { removed, walls, sides, marks, unused, last } = cavity;
        let first = self.locate(*last, point);
        if !self.is_in_sphere(first, point) {
            return;
        }
        marks.resize(self.cells.len(), NONE);
        marks[first as usize] = point;
        removed.push(first);
        let mut done = 0;
        while let Some(&cell) = removed.get(done) {
            done += 1;
            let Cell { corners, neighbours } = self.cells[cell as usize];
            for (facet, other) in neighbours.into_iter().enumerate() {
                if other != NONE && marks[other as usize] == point {
                } else if other != NONE && self.is_in_sphere(other, point) {
                    marks[other as usize] = point;
                    removed.push(other);
                } else {
                    walls.push((FACETS[facet].map(|corner| corners[corner]), cell, other));
                }
            }
        }
        for ([a, b, c], old, outer) in walls.drain(..) {
            let cell = Cell { corners: [a, b, c, point], neighbours: [NONE, NONE, NONE, outer] };
            *last = unused.pop().unwrap_or(self.cells.len() as u32);
            match self.cells.get_mut(*last as usize) {
                Some(slot) => *slot = cell,
                None => self.cells.push(cell),
            }
            let backs = self.cells.get_mut(outer as usize).into_iter().flat_map(|outer| &mut outer.neighbours);
            backs.filter(|back| **back == old).for_each(|back| *back = *last);
            let key = |from: u32, to: u32| u64::from(from.min(to)) << 32 | u64::from(from.max(to));
            sides.extend([(key(b, c), *last, 0), (key(c, a), *last, 1), (key(a, b), *last, 2)]);
        }
        // Each side of the cavity's wall is shared by two of the new cells.
        sides.sort_unstable_by_key(|side| side.0);
        for &[(_, a, of_a), (_, b, of_b)] in sides.as_chunks().0 {
            self.cells[a as usize].neighbours[of_a as usize] = b;
            self.cells[b as usize].neighbours[of_b as usize] = a;
        }
        sides.clear();
        unused.append(removed);
    }

    fn compacted(self, unused: Vec<u32>) -> Self {
        let mut numbers = vec![0; self.cells.len()];
        unused.into_iter().for_each(|cell| numbers[cell as usize] = NONE);
        numbers.iter_mut().filter(|number| **number != NONE).zip(0..).for_each(|(number, new)| *number = new);
        let renumbered = |cell: &Cell| Cell {
            neighbours: cell.neighbours.map(|other| numbers.get(other as usize).copied().unwrap_or(NONE)),
            ..*cell
        };
        let kept = self.cells.iter().zip(&numbers).filter(|own| *own.1 != NONE);
        Self { cells: kept.map(|own| renumbered(own.0)).collect(), points: self.points }
    }
}

/// The lists of one insertion, which the next one uses again.
#[derive(Default)]
struct Cavity {
    removed: Vec<u32>,
    /// Each facet's corners, with the cell inside it and the one outside.
    walls: Vec<([u32; 3], u32, u32)>,
    sides: Vec<(u64, u32, u8)>,
    /// The last point that removed each cell.
    marks: Vec<u32>,
    unused: Vec<u32>,
    last: u32,
}

/// Rounds of ever more points, each in spatial order. That keeps both the walks and the cavities short.
fn insertion_order(points: &[Vector]) -> Vec<u32> {
    let tree = KdTree::new(&points.iter().map(|&point| point.into()).collect::<Vec<Point>>());
    let mut order: Vec<(u32, usize)> = tree.rows().iter().copied().zip(1..).collect();
    order.sort_by_key(|&(_, place)| std::cmp::Reverse(place.trailing_zeros() / 2));
    order.into_iter().map(|(row, _)| row).collect()
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;

    #[test]
    fn cells_fill_the_space_and_their_spheres_are_empty() {
        let mut random = sfd_cloud::seeded(0, "delaunay");
        // A lattice has repeats, and many points on one plane and on one sphere.
        for steps in [4, 1_000_000] {
            let draw = |_| Vector::from_fn(|_, _| f64::from(random.random_range(0..steps)));
            let all = Delaunay::new(&(0..150).map(draw).collect::<Vec<_>>());
            let volume = |corners: [u32; 4]| {
                let [a, b, c, d] = corners.map(|corner| all.at(corner));
                orient3d(a, b, c, d)
            };
            for (cell, number) in all.cells.iter().zip(0..) {
                assert!(volume(cell.corners) > 0.0 && (0..150).all(|point| !all.is_in_sphere(number, point)));
                let mut others = cell.neighbours.iter().filter(|&&other| other != NONE);
                assert!(others.all(|&other| all.cells[other as usize].neighbours.contains(&number)));
            }
            let total: f64 = all.cells.iter().map(|cell| volume(cell.corners)).sum();
            assert!((total / volume([150, 151, 152, 153]) - 1.0).abs() < 1e-9);
        }
    }
}
