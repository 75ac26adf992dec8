//! Whether a model is valid.

use std::f64::consts::TAU;

use rayon::prelude::*;
use sfd_faces::{Kind, Surface};

use crate::charts::SPINDLE;
use crate::samples::index;
use crate::{Curve, Face, Geometry, Loop, Model, Vector};

/// Loops are compared in pieces of so many tolerances at most.
const PIECE: f64 = 125.0;
/// The least angle in radians at which two lines may leave a vertex, and a spline and any edge.
const CUSPS: [f64; 2] = [0.002, 0.04];
/// In radians, from one eighth of a span to the next.
const HOOK: f64 = 0.7;
/// So many of a face's openings are checked to lie in it, since each is held against all its edges.
const NESTED: usize = 200;

/// A reason why a model bounds no solid.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    /// This vertex is not on one of its faces or edges.
    Vertex(usize),
    /// This edge is not on one of its faces near a place, has no length, or is not used once in each direction.
    Edge(usize, Vector),
    /// Two edges of a face cross or touch near a place.
    Crossing {
        /// The face.
        face: usize,
        /// The edges, or one twice.
        edges: [usize; 2],
        /// The place.
        at: Vector,
    },
    /// A loop of this face is open, or the face is inside out.
    Face(usize),
}

/// A place where a spline turns sharply. It may cross itself there, within one of the pieces that are compared.
fn hook(curve: &Curve) -> Option<Vector> {
    let Curve::Spline(spline) = curve else { return None };
    let count = 8 * spline.poles().len();
    let points: Vec<Vector> = (0..=count).map(|step| curve.at(step as f64 / count as f64)).collect();
    points.array_windows().find(|[a, b, c]| (b - a).angle(&(c - b)) > HOOK).map(|own| own[1])
}

impl Model {
    /// Every fault that it has. Faces that pass through each other far from their edges are not looked for.
    pub fn faults(&self) -> Vec<Fault> {
        let paths: Vec<_> =
            self.edges.par_iter().map(|edge| edge.curve.points(PIECE * self.tolerance, self.tolerance / 2.0)).collect();
        let mut uses = vec![[None; 2]; self.edges.len()];
        for (number, face) in self.faces.iter().enumerate() {
            face.loops.iter().flatten().for_each(|&(edge, forward)| uses[edge][usize::from(!forward)] = Some(number));
        }
        let of_edge = |number: usize| {
            let (edge, path) = (&self.edges[number], &paths[number]);
            let is_off =
                |at: &Vector| edge.faces.iter().any(|&face| self.faces[face].geometry.miss(*at) > self.tolerance);
            let is_loose = |&(vertex, end): &(usize, Vector)| {
                is_off(&self.vertices[vertex]) || (self.vertices[vertex] - end).norm() > self.tolerance
            };
            let ends = [(edge.vertices[0], path[0]), (edge.vertices[1], path[path.len() - 1])];
            let is_whole = uses[number] == edge.faces.map(Some) && crate::tracing::length(path) > 2.0 * self.tolerance;
            let places = (0..=2 * path.len() + 4).map(|step| edge.curve.at(step as f64 / (2 * path.len() + 4) as f64));
            let loose = ends.into_iter().find(is_loose).map(|end| Fault::Vertex(end.0));
            loose.or_else(|| {
                places
                    .clone()
                    .find(is_off)
                    .or_else(|| hook(&edge.curve))
                    .or((!is_whole).then_some(path[0]))
                    .map(|at| Fault::Edge(number, at))
            })
        };
        let of_edges: Vec<Option<Fault>> = (0..self.edges.len()).into_par_iter().map(of_edge).collect();
        // What an edge crosses says nothing new if it has left its faces.
        let is_sound = |&face: &usize| self.faces[face].loops.iter().flatten().all(|own| of_edges[own.0].is_none());
        let of_faces = (0..self.faces.len()).into_par_iter().filter(is_sound).flat_map_iter(|face| {
            self.crossings(face, &paths).into_iter().chain(self.pinch(face)).chain(self.misshapen(face, &paths))
        });
        of_edges.par_iter().filter_map(|&fault| fault).chain(of_faces).collect()
    }

    /// A vertex that a face's loops pass twice. Its edges may cross right beside it, within one of the pieces that are compared.
    fn pinch(&self, face: usize) -> Option<Fault> {
        let start = |&(edge, forward): &(usize, bool)| (self.edges[edge].vertices[usize::from(!forward)], edge);
        let mut starts = Vec::from_iter(self.faces[face].loops.iter().flatten().map(start));
        starts.sort_unstable();
        let &[(vertex, a), (_, b)] = starts.array_windows().find(|[a, b]| a.0 == b.0)?;
        Some(Fault::Crossing { face, edges: [a, b], at: self.vertices[vertex] })
    }

    /// A face that is a height field has one loop that runs anticlockwise, and openings within that.
    fn misshapen(&self, number: usize, paths: &[Vec<Vector>]) -> Option<Fault> {
        let face = &self.faces[number];
        let end =
            |&(edge, forward): &(usize, bool), last: bool| self.edges[edge].vertices[usize::from(forward == last)];
        let is_closed =
            |own: &Loop| own.iter().zip(own.iter().cycle().skip(1)).all(|(a, b)| end(a, true) == end(b, false));
        let up = match &face.geometry {
            Geometry::Spline(spline) => Some(spline.up()),
            own => {
                own.surface().filter(|surface| surface.is_plane()).and(own.measure(Vector::zeros())).map(|own| own.1)
            }
        };
        // How often a loop winds round a point, and twice its area.
        let around = |own: &Loop, point: Vector, up: Vector| {
            let flat = |at: Vector| (at - point) - up * up.dot(&(at - point));
            let piece = |&(edge, forward): &(usize, bool)| {
                let sign = if forward { 1.0 } else { -1.0 };
                paths[edge].windows(2).map(move |pair| {
                    (flat(pair[0]).cross(&flat(pair[1])).dot(&up) * sign, flat(pair[0]).dot(&flat(pair[1])))
                })
            };
            own.iter()
                .flat_map(piece)
                .fold((0.0, 0.0), |sum, (sin, cos): (f64, f64)| (sum.0 + sin.atan2(cos) / TAU, sum.1 + sin))
        };
        let start = |own: &Loop| paths[own[0].0][0];
        let is_nested = |up: Vector| {
            let (outer, inner): (Vec<&Loop>, Vec<_>) =
                face.loops.iter().partition(|own| around(own, start(own), up).1 > 0.0);
            let others = |own: &Loop| {
                face.loops
                    .iter()
                    .filter(|other| *other != own)
                    .map(|other| around(other, start(own), up).0)
                    .sum::<f64>()
            };
            outer.len() == 1 && inner.iter().take(NESTED).all(|own| others(own) > 0.5)
        };
        // CAD has no place for a loop through the point where a thick torus meets itself.
        let is_on_axis = |at: &Vector| match face.geometry.surface() {
            Some(Surface::Torus { centre, axis, major_radius, radius }) => {
                major_radius < 0.5 * SPINDLE * radius
                    || (at - centre).cross(&axis).norm() < 0.2 * PIECE * self.tolerance
            }
            _ => false,
        };
        let is_sound = face.loops.iter().all(is_closed)
            && self.is_bounded(face, paths)
            && up.is_none_or(is_nested)
            && !face.loops.iter().flatten().any(|own| paths[own.0].iter().any(is_on_axis));
        (!is_sound).then_some(Fault::Face(number))
    }

    /// A face of a cylinder has an area between its loops: one outer one, or two that go round in opposite ways.
    /// On a cone, the apex may stand for one of those. On a torus, only their turns tell anything.
    fn is_bounded(&self, face: &Face, paths: &[Vec<Vector>]) -> bool {
        let (Geometry::Analytic(Surface::Cylinder { point, axis, .. }, is_outward)
        | Geometry::Analytic(Surface::Cone { point, axis, .. }, is_outward)
        | Geometry::Analytic(Surface::Torus { centre: point, axis, .. }, is_outward)) = face.geometry
        else {
            return true;
        };
        let unrolled = |own: &Loop| {
            let pieces = own
                .iter()
                .flat_map(|&(edge, forward)| paths[edge].windows(2).map(move |pair| (pair, forward == is_outward)));
            pieces.fold((0.0, 0.0), |(turns, area), (pair, is_forward)| {
                let [from, to] = [pair[0], pair[1]].map(|at| (at - point).cross(&axis));
                let turn = from.cross(&to).dot(&axis).atan2(from.dot(&to)) / if is_forward { TAU } else { -TAU };
                (turns + turn, area - turn * axis.dot(&(pair[0].lerp(&pair[1], 0.5) - point)))
            })
        };
        let (round, flat): (Vec<(f64, f64)>, Vec<_>) =
            face.loops.iter().map(unrolled).partition(|own| own.0.abs() > 0.5);
        let (outer, is_cone) = (flat.iter().filter(|own| own.1 > 0.0).count(), face.geometry.kind() == Kind::Cone);
        match round[..] {
            _ if face.geometry.kind() == Kind::Torus => round.iter().map(|own| own.0).sum::<f64>().abs() < 0.5,
            [] => outer == 1,
            [own] => is_cone && outer == 0 && own.0.abs() < 1.5,
            [a, b] => outer == 0 && (a.0 + b.0).abs() < 0.5 && a.0.abs() < 1.5 && a.1 + b.1 > 0.0,
            _ => false,
        }
    }

    /// Each pair of pieces is looked at along the face's normal there, so a face that goes round needs no seam.
    fn crossings(&self, face: usize, paths: &[Vec<Vector>]) -> Vec<Fault> {
        let (own, mut faults) = (&self.faces[face], Vec::new());
        let edges = own.loops.iter().flatten().filter(|_| !own.is_facet).map(|own| own.0);
        let pieces: Vec<_> =
            edges.flat_map(|edge| paths[edge].array_windows().map(move |&ends: &[Vector; 2]| (edge, ends))).collect();
        let tree = index(pieces.iter().map(|(_, [from, to])| from.lerp(to, 0.5)));
        for &(edge, [from, to]) in &pieces {
            let (at, length) = (from.lerp(&to, 0.5), (to - from).norm());
            let Some((_, normal)) = own.geometry.measure(at) else { break };
            tree.each_within(at.into(), length + 2.0 * self.tolerance, |place, _| {
                let (other, ends) = pieces[tree.rows()[place as usize] as usize];
                let is_near = |a: Vector, b: Vector| (a - b).norm() < self.tolerance;
                let is_next = ends.iter().any(|&end| is_near(end, from) || is_near(end, to));
                let is_joined =
                    self.edges[edge].vertices.iter().any(|vertex| self.edges[other].vertices.contains(vertex));
                let side =
                    |[start, end]: [Vector; 2], point: Vector| (end - start).cross(&(point - start)).dot(&normal);
                let parts = |a: [Vector; 2], [c, d]: [Vector; 2]| side(a, c) * side(a, d) < 0.0;
                let is_deep = ends.iter().all(|&end| side([from, to], end).abs() > 1e-6 * self.tolerance * length);
                let touches = ends.iter().any(|&end| {
                    is_near(from.lerp(&to, ((end - from).dot(&(to - from)) / length.powi(2)).clamp(0.0, 1.0)), end)
                });
                // Edges that leave a vertex together may cross unseen, unless they are exactly tangent arcs and lines.
                let curves = [edge, other].map(|own| &self.edges[own].curve);
                let least = match curves {
                    [Curve::Line(_), Curve::Line(_)] => CUSPS[0],
                    [Curve::Spline(_), _] | [_, Curve::Spline(_)] => CUSPS[1],
                    _ => 0.0,
                };
                let is_cusp = |[own, far]: [Vector; 2]| {
                    [ends, [ends[1], ends[0]]]
                        .iter()
                        .any(|&[near, end]| is_near(own, near) && (far - own).angle(&(end - near)) < least)
                };
                let folds_back = edge != other && (is_cusp([from, to]) || is_cusp([to, from]));
                let is_same_sheet = || own.geometry.measure(ends[0]).is_some_and(|own| own.1.dot(&normal) > 0.0);
                let edges = [edge.min(other), edge.max(other)];
                let is_known = |fault: &Fault| matches!(fault, Fault::Crossing { edges: known, .. } if *known == edges);
                if ((!is_next && is_deep && parts([from, to], ends) && parts(ends, [from, to]))
                    || (touches && !is_joined)
                    || folds_back)
                    && is_same_sheet()
                    && !faults.iter().any(is_known)
                {
                    faults.push(Fault::Crossing { face, edges, at });
                }
            });
        }
        faults
    }
}
