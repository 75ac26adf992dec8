//! A part's true creases and corners, which traced curves are scored against.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use serde::{Deserialize, Serialize};
use sfd_cloud::Point;

use crate::Vector;
use crate::shape::{Edge, Shape};
use sfd_mesh::Segments;

/// A crease that turns by more than this has a corner. Rounding must not give a regular dodecagon some.
const CORNER_TURN: f64 = 30.001f64.to_radians();
/// A coarsely meshed round turns by an angle in this range at each vertex.
const FACET_TURN: Range<f64> = 15f64.to_radians()..50f64.to_radians();

/// The truth behind a prepared cloud, in its coordinates. For a scan it holds only what was seen.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Creases {
    /// Of the part's bounding box.
    pub diagonal: f64,
    /// Where a crease ends, three or more meet, or one turns by over 30°.
    pub corners: Vec<Point>,
    /// The same, without those that a mesher makes when it gives a small round hole under twelve sides.
    pub corners_without_facets: Vec<Point>,
    /// The creases, in straight pieces.
    pub segments: Vec<[Point; 2]>,
}

impl Creases {
    /// The stretches that a scan `shows`, and the corners that are within a `spacing` of them.
    pub(crate) fn seen(shape: &Shape, shows: &Segments, spacing: impl Fn(Vector) -> f64) -> Self {
        let mut seen = Self::of(shape);
        for corners in [&mut seen.corners, &mut seen.corners_without_facets] {
            corners.retain(|&corner| shows.nearest(corner.into(), spacing(corner.into())).is_some());
        }
        Self { segments: shows.ends.iter().map(|ends| ends.map(Point::from)).collect(), ..seen }
    }

    pub(crate) fn of(shape: &Shape) -> Self {
        // Bodies that touch have vertices of their own at the same place, and yet one crease there.
        let key = |vertex: Vector| Point::from(vertex).map(|x| (x + 0.0).to_bits());
        let point = |key: [u64; 3]| key.map(f64::from_bits);
        let ends = shape.sides_of(Edge::Crease).map(|side| shape.ends(side).map(key));
        let segments: BTreeSet<_> = ends.filter(|[a, b]| a != b).map(|[a, b]| [a.min(b), a.max(b)]).collect();

        let mut neighbours: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for [from, to] in segments.iter().flat_map(|&[a, b]| [[a, b], [b, a]]) {
            neighbours.entry(from).or_default().push(to);
        }
        let turn = |vertex: &[u64; 3]| {
            let [before, after] = neighbours[vertex][..] else { return f64::INFINITY };
            let [before, at, after] = [before, *vertex, after].map(|key| Vector::from(point(key)));
            (at - before).angle(&(after - at))
        };
        let corners = neighbours.keys().filter(|vertex| turn(vertex) > CORNER_TURN);
        let is_step = |vertex: &[u64; 3]| FACET_TURN.contains(&turn(vertex));
        let is_facet = |vertex: &[u64; 3]| is_step(vertex) && neighbours[vertex].iter().any(is_step);
        let designed = || shape.brep.as_ref().map(|brep| brep.corners.clone());
        Self {
            diagonal: shape.extent().1,
            corners: designed().unwrap_or_else(|| corners.clone().copied().map(point).collect()),
            corners_without_facets: designed()
                .unwrap_or_else(|| corners.filter(|vertex| !is_facet(vertex)).copied().map(point).collect()),
            segments: segments.into_iter().map(|ends| ends.map(point)).collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use sfd_cloud::Mesh;

    use super::*;

    #[test]
    fn corners_are_ends_forks_and_sharp_turns() {
        let counts = |sides: u32, spoke: bool| {
            let around = (0..sides).map(|side| (std::f64::consts::TAU * f64::from(side) / f64::from(sides)).sin_cos());
            let vertices = around.map(|(y, x)| [x, y, 0.0]).chain([[0.0; 3]]).collect();
            let triangles = (0..sides).map(|side| [side, (side + 1) % sides, sides]).collect();
            let curves = [(0..sides).chain([0]).collect(), if spoke { vec![0, sides] } else { Vec::new() }];
            let creases = Creases::of(&Shape::with_curves(Mesh { vertices, triangles }, &curves));
            [creases.segments.len(), creases.corners.len(), creases.corners_without_facets.len()]
        };
        assert_eq!(counts(4, false), [4, 4, 4]);
        assert_eq!(counts(10, false), [10, 10, 0]);
        assert_eq!(counts(12, false), [12, 0, 0]);
        assert_eq!(counts(12, true), [13, 2, 2]);
    }
}
