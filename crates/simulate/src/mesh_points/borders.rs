//! A shape's faces, and the curves between them.

use std::collections::BTreeMap;

use crate::shape::{Edge, Shape};

/// A curve that turns by more than this has a corner.
const CORNER_ANGLE: f64 = 30f64.to_radians();

pub(super) fn is_border(edge: Edge) -> bool {
    matches!(edge, Edge::Seam | Edge::Crease | Edge::Rim)
}

/// For each triangle, a number that it shares with those that no border parts from it.
pub(super) fn faces(shape: &Shape) -> Vec<usize> {
    let mut faces = vec![usize::MAX; shape.normals.len()];
    for first in 0..faces.len() {
        let mut stack = vec![first];
        while let Some(triangle) = stack.pop() {
            if faces[triangle] == usize::MAX {
                faces[triangle] = first;
                let open = (3 * triangle..3 * triangle + 3).filter(|&side| !is_border(shape.edges[side]));
                stack.extend(open.filter_map(|side| shape.twins[side]).map(|twin| twin as usize / 3));
            }
        }
    }
    faces
}

/// A border from one corner to the next, or a closed one.
pub(super) struct Curve {
    /// Its vertices, in order.
    pub vertices: Vec<u32>,
    /// The side between each two of them.
    pub sides: Vec<usize>,
}

pub(super) fn curves(shape: &Shape) -> Vec<Curve> {
    let mut meeting: BTreeMap<u32, Vec<usize>> = BTreeMap::new();
    for side in shape.sides().filter(|&side| is_border(shape.edges[side])) {
        shape.vertices(side).into_iter().for_each(|vertex| meeting.entry(vertex).or_default().push(side));
    }
    let far_end = |side: usize, vertex: u32| shape.vertices(side)[usize::from(shape.vertices(side)[0] == vertex)];
    let away = |side: usize, vertex: u32| {
        let [start, end] = shape.ends(side);
        if shape.vertices(side)[0] == vertex { end - start } else { start - end }
    };
    let is_corner = |vertex: u32| match meeting[&vertex][..] {
        [a, b] => shape.edges[a] != shape.edges[b] || away(a, vertex).angle(&-away(b, vertex)) > CORNER_ANGLE,
        _ => true,
    };
    let mut used = vec![false; shape.edges.len()];
    let mut curves = Vec::new();
    // What is left once every corner has been started from are the closed curves.
    for &start in meeting.keys().filter(|&&vertex| is_corner(vertex)).chain(meeting.keys()) {
        for &first in &meeting[&start] {
            let mut curve = Curve { vertices: vec![start], sides: Vec::new() };
            let (mut vertex, mut next) = (start, Some(first).filter(|&side| !used[side]));
            while let Some(side) = next {
                used[side] = true;
                vertex = far_end(side, vertex);
                curve.vertices.push(vertex);
                curve.sides.push(side);
                next = meeting[&vertex].iter().copied().find(|&side| !used[side] && !is_corner(vertex));
            }
            curves.extend((!curve.sides.is_empty()).then_some(curve));
        }
    }
    curves
}
