//! Seams for the faces that go right round their axis.
//!
//! A reader makes one where it is missing, and does that well between two circles. Between other loops it can cut next
//! to a vertex, and leave the shell open.

use std::f64::consts::{PI, TAU};

use sfd_brep::{Curve, Edge, Face, Loop, Model};
use sfd_cloud::vector::perpendiculars;
use sfd_faces::Surface;

use crate::Vector;

/// So many meridians are tried.
const MERIDIANS: u8 = 61;

/// A model in which an edge may be a part of its curve, and a seam has one face on both sides.
pub(crate) fn with_seams(model: &Model) -> Model {
    let mut cut = Cutter { model: model.clone(), spans: vec![[0.0, 1.0]; model.edges.len()] };
    (0..model.faces.len()).for_each(|face| _ = cut.add_seam(face));
    cut.model
}

/// The apex of a cone's face that has it: its loops then go once round the axis.
pub(crate) fn apex(model: &Model, face: &Face) -> Option<Vector> {
    let Surface::Cone { point, axis, radius, half_angle } = face.geometry.surface()? else { return None };
    let [x, y] = perpendiculars(axis.into()).map(Vector::from);
    let angle = |at: &Vector| (at - point).dot(&y).atan2((at - point).dot(&x));
    let around = |&(edge, forward): &(usize, bool)| {
        let path = model.edges[edge].curve.points(f64::INFINITY, model.tolerance);
        path.array_windows().map(|[from, to]| turn(angle(from), angle(to))).sum::<f64>()
            * if forward { 1.0 } else { -1.0 }
    };
    (face.loops.iter().flatten().map(around).sum::<f64>().abs() > PI).then(|| point - axis * radius / half_angle.tan())
}

struct Cutter {
    model: Model,
    /// The places on its curve between which each edge runs.
    spans: Vec<[f64; 2]>,
}

/// A short part of an edge, with the angles of its ends about the axis.
struct Step {
    edge: usize,
    places: [f64; 2],
    angles: [f64; 2],
}

/// From -π to π.
fn turn(from: f64, to: f64) -> f64 {
    (to - from + PI).rem_euclid(TAU) - PI
}

impl Cutter {
    fn add_seam(&mut self, face: usize) -> Option<()> {
        let own = &self.model.faces[face];
        let (surface, is_circle) = (own.geometry.surface()?, |own: &Loop| {
            self.model.edges[own[0].0].curve.kind() == "circle" && own.len() == 1
        });
        let (origin, axis) = surface.axis().filter(|_| own.loops.len() > 1 && !own.loops.iter().all(is_circle))?;
        let [x, y] = perpendiculars(axis.into()).map(Vector::from);
        let angle = move |at: Vector| (at - origin).dot(&y).atan2((at - origin).dot(&x));
        let steps: Vec<Vec<Step>> =
            own.loops.iter().map(|own| own.iter().flat_map(|&(edge, _)| self.steps(edge, angle)).collect()).collect();
        let crossings = |meridian: f64| {
            let crosses = move |step: &&Step| {
                let [from, to] = step.angles.map(|own| turn(meridian, own));
                (from < 0.0) != (to < 0.0) && (to - from).abs() < PI
            };
            Vec::from_iter(
                steps
                    .iter()
                    .enumerate()
                    .flat_map(|(number, own)| own.iter().filter(crosses).map(move |step| (number, step))),
            )
        };
        let vertices =
            own.loops.iter().flatten().map(|&(edge, forward)| self.model.edges[edge].vertices[usize::from(forward)]);
        let vertices: Vec<f64> = vertices.map(|vertex| angle(self.model.vertices[vertex])).collect();
        let clearance = |meridian: &f64| vertices.iter().map(|&own| turn(*meridian, own).abs()).fold(PI, f64::min);
        let is_clear = |meridian: &f64| matches!(crossings(*meridian)[..], [a, b] if a.0 != b.0);
        let meridians = (0..MERIDIANS).map(|step| f64::from(step) * TAU / f64::from(MERIDIANS));
        let meridian = meridians.filter(is_clear).max_by(|a, b| clearance(a).total_cmp(&clearance(b)))?;

        let ends = <[_; 2]>::try_from(crossings(meridian)).ok()?;
        let vertices = ends.map(|(_, step)| {
            let curve = &self.model.edges[step.edge].curve;
            let is_before =
                |place: f64| (turn(meridian, angle(curve.at(place))) < 0.0) == (turn(meridian, step.angles[0]) < 0.0);
            let halved = |[from, to]: [f64; 2], _| {
                if is_before(from.midpoint(to)) { [from.midpoint(to), to] } else { [from, from.midpoint(to)] }
            };
            self.split(step.edge, (0..50).fold(step.places, halved)[0])
        });
        let [first, second] = [0, 1].map(|end| {
            let mut own = self.model.faces[face].loops[ends[end].0].clone();
            let start = own
                .iter()
                .position(|&(edge, forward)| self.model.edges[edge].vertices[usize::from(!forward)] == vertices[end]);
            own.rotate_left(start.unwrap_or(0));
            own
        });
        let curve = self.meridian(face, surface, first[0], vertices.map(|vertex| self.model.vertices[vertex]))?;
        let (seam, loops) = (self.model.edges.len(), &mut self.model.faces[face].loops);
        loops[ends[0].0] = [first, vec![(seam, true)], second, vec![(seam, false)]].concat();
        loops.remove(ends[1].0);
        self.model.edges.push(Edge { vertices, faces: [face; 2], curve, is_tangent: true });
        self.spans.push([0.0, 1.0]);
        Some(())
    }

    fn steps(&self, edge: usize, angle: impl Fn(Vector) -> f64) -> impl Iterator<Item = Step> {
        let (curve, [first, last]) = (&self.model.edges[edge].curve, self.spans[edge]);
        let count = curve.points(f64::INFINITY, self.model.tolerance).len().max(16);
        (0..count).map(move |step| {
            let places = [step, step + 1].map(|step| first + (last - first) * step as f64 / count as f64);
            Step { edge, places, angles: places.map(|place| angle(curve.at(place))) }
        })
    }

    /// Returns the new vertex.
    fn split(&mut self, edge: usize, place: f64) -> usize {
        let Model { vertices, edges, faces, .. } = &mut self.model;
        let (vertex, rest, old) = (vertices.len(), edges.len(), edges[edge].clone());
        vertices.push(old.curve.at(place));
        edges[edge].vertices[1] = vertex;
        for own in faces.iter_mut().flat_map(|face| &mut face.loops) {
            if let Some(at) = own.iter().position(|&(own, _)| own == edge) {
                own.insert(at + usize::from(own[at].1), (rest, own[at].1));
            }
        }
        edges.push(Edge { vertices: [vertex, old.vertices[1]], ..old });
        self.spans.push([place, self.spans[edge][1]]);
        self.spans[edge][1] = place;
        vertex
    }

    /// Between two points of one meridian. On a torus it starts to the left of the edge that is `leaving` the first.
    fn meridian(
        &self,
        face: usize,
        surface: Surface,
        leaving: (usize, bool),
        [from, to]: [Vector; 2],
    ) -> Option<Curve> {
        let Surface::Torus { radius, .. } = surface else { return Some(Curve::Line([from, to])) };
        let (curve, [first, last]) = (&self.model.edges[leaving.0].curve, self.spans[leaving.0]);
        let ahead = curve.at(first + (last - first) * if leaving.1 { 0.01 } else { 0.99 }) - from;
        let (x, left) = (surface.normal(from), self.model.faces[face].geometry.measure(from)?.1.cross(&ahead));
        let (centre, (origin, axis)) = (surface.project(from) - x * radius, surface.axis()?);
        let y = axis.cross(&(from - origin)).cross(&x).try_normalize(0.0)?;
        let y = y * y.dot(&left).signum();
        let sweep = (to - centre).dot(&y).atan2((to - centre).dot(&x)).rem_euclid(TAU);
        Some(Curve::Ellipse { centre, axes: [x * radius, y * radius], angles: [0.0, sweep] })
    }
}
