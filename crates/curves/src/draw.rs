//! From pieces and joints to curves that end exactly at their corners.

use std::f64::consts::PI;

use sfd_cloud::{Curve, CurveShape, Point, median};

use crate::Vector;
use crate::beside::Surroundings;
use crate::joints::Joint;
use crate::piece::Piece;
use crate::primitive::Primitive;
use crate::votes::Vote;

/// A line this many spacings long stays a line, even where it runs smoothly into a free curve.
const FIRM_LINE: f64 = 8.0;
/// An arc that turns by less than this, and hardly leaves its chord, is a line.
const STRAIGHT: f64 = 12f64.to_radians();
/// The largest angle between the points of an arc.
const ARC_STEP: f64 = 5f64.to_radians();

/// A piece from one joint to the next, or a circle without any.
struct Stretch<'a> {
    piece: &'a Piece,
    span: [f64; 2],
    joints: Option<[usize; 2]>,
    votes: &'a [Vote],
}

pub(crate) fn curves(
    pieces: &[Piece],
    joints: &[Joint],
    tolerance: f64,
    boundary: bool,
    around: &Surroundings,
) -> Vec<Curve> {
    let stretches = stretches(pieces, joints);
    let next = sequels(&stretches, pieces, joints, boundary, around);
    // Runs that have an end go first, so that what is left is loops.
    let starts = (0..stretches.len()).flat_map(|number| [(number, 0), (number, 1)]);
    let starts = starts.clone().filter(|&(number, end)| next[number][end].is_none()).chain(starts);
    let (mut drawn, mut curves) = (vec![false; stretches.len()], Vec::new());
    for start in starts {
        let (mut run, mut entry) = (Vec::new(), Some(start));
        while let Some((number, end)) = entry.filter(|entry| !drawn[entry.0]) {
            drawn[number] = true;
            run.push((&stretches[number], end));
            entry = next[number][1 - end];
        }
        let (shape, mut points) = match run[..] {
            [] => continue,
            [(stretch, _)] => stretch.exact(joints, tolerance),
            _ => (CurveShape::Polyline, free_curve(&run, joints)),
        };
        let closed = points.first() == points.last();
        points.truncate(points.len() - usize::from(closed));
        let angles = run.iter().flat_map(|(stretch, _)| stretch.votes).filter_map(|vote| vote.angle);
        let angle_deg = median(angles).or(run[0].0.piece.angle()).map(f64::to_degrees);
        if points.len() > 1 {
            let points = points.into_iter().map(Point::from).collect();
            let named = run.iter().filter_map(|(stretch, _)| Some((stretch.votes.len(), stretch.piece.faces?))).max();
            let faces = named.map_or(Vec::new(), |named| named.1.to_vec());
            let residual = residual(run.iter().map(|(stretch, _)| (stretch.piece, stretch.votes)), around);
            curves.push(Curve { shape, closed, boundary, angle_deg, points, faces, residual, convex: None });
        }
    }
    curves
}

/// The root mean square distance of what fixes some pieces: their faces' points from those, or else these votes of theirs.
pub(crate) fn residual<'a>(pieces: impl Iterator<Item = (&'a Piece, &'a [Vote])>, around: &Surroundings) -> f64 {
    let squares = |(piece, votes): (&Piece, &[Vote])| -> Vec<f64> {
        match piece.faces.filter(|_| piece.is_exact()) {
            Some(faces) => faces.map(|face| around.segmentation.faces[face].residual.powi(2)).to_vec(),
            None => votes.iter().map(|vote| piece.primitive.distance(vote.at).powi(2)).collect(),
        }
    };
    let squares: Vec<f64> = pieces.flat_map(squares).collect();
    (squares.iter().sum::<f64>() / squares.len() as f64).sqrt()
}

/// For each end of each stretch, the stretch and its end with which a free curve goes on.
/// Only an intersection, a firm line or a kink breaks one. A rim has no kink, and on a free-form face no firm line.
fn sequels(
    stretches: &[Stretch],
    pieces: &[Piece],
    joints: &[Joint],
    boundary: bool,
    around: &Surroundings,
) -> Vec<[Option<(usize, usize)>; 2]> {
    let mut ends = vec![Vec::new(); joints.len()];
    for (number, stretch) in stretches.iter().enumerate() {
        let piece = stretch.piece;
        let is_bent = |face: &usize| around.surface(*face).is_none_or(|surface| !surface.is_plane());
        let is_line = piece.primitive.is_line() && !piece.faces.iter().flatten().any(is_bent);
        let is_line =
            is_line && !(boundary && around.is_freeform_at(piece.primitive.at(piece.span[0].midpoint(piece.span[1]))));
        let wanders = piece.faces.is_some_and(|faces| around.wanders(faces));
        if wanders || !(piece.is_exact() || (is_line && piece.length() >= FIRM_LINE)) {
            stretch.joints.iter().flatten().enumerate().for_each(|(end, &joint)| ends[joint].push((number, end)));
        }
    }
    let mut next = vec![[None; 2]; stretches.len()];
    for (joint, ends) in joints.iter().zip(ends) {
        let flows = if boundary { joint.turn(pieces).is_some() } else { joint.is_smooth(pieces) };
        if let (&[a, b], true) = (&ends[..], flows) {
            (next[a.0][a.1], next[b.0][b.1]) = (Some(b), Some(a));
        }
    }
    next
}

fn stretches<'a>(pieces: &'a [Piece], joints: &[Joint]) -> Vec<Stretch<'a>> {
    let mut stops = vec![Vec::new(); pieces.len()];
    for (number, joint) in joints.iter().enumerate() {
        joint.ties.iter().for_each(|tie| stops[tie.piece].push((tie.place(joint, pieces), number)));
    }
    let mut stretches = Vec::new();
    for (piece, mut stops) in pieces.iter().zip(stops) {
        stops.sort_by(|a, b| a.0.total_cmp(&b.0));
        match stops.first() {
            None => stretches.push(Stretch { piece, span: piece.span, joints: None, votes: &piece.votes }),
            Some(&(place, joint)) if piece.closed => stops.push((place + piece.primitive.period(), joint)),
            Some(_) => {}
        }
        for pair in stops.windows(2) {
            let span = [pair[0].0, pair[1].0];
            let [first, end] = span.map(|place| piece.votes_before(place));
            let votes = if first < end { &piece.votes[first..end] } else { &piece.votes };
            stretches.push(Stretch { piece, span, joints: Some([pair[0].1, pair[1].1]), votes });
        }
    }
    stretches
}

impl Stretch<'_> {
    fn ends(&self, joints: &[Joint]) -> [Vector; 2] {
        self.joints.map_or([self.piece.primitive.at(self.span[0]); 2], |ends| ends.map(|joint| joints[joint].at))
    }

    /// Its points, at most `step` apart, bent to reach its joints.
    fn points(&self, joints: &[Joint], step: f64) -> Vec<Vector> {
        along(&self.piece.primitive, self.span, self.ends(joints), step)
    }

    /// The line or the arc that passes through its joints.
    fn exact(&self, joints: &[Joint], tolerance: f64) -> (CurveShape, Vec<Vector>) {
        let (ends @ [from, to], primitive) = (self.ends(joints), self.piece.primitive);
        let Primitive::Circle { centre, normal, radius, .. } = primitive else {
            return (CurveShape::Line, ends.to_vec());
        };
        let sweep = (self.span[1] - self.span[0]) / radius;
        // A real wall is never quite straight.
        let is_straight = |radius: f64| {
            let turn = (self.span[1] - self.span[0]) / radius;
            !self.piece.is_exact()
                && turn < STRAIGHT
                && radius * turn * turn / 8.0 < 1.5 * tolerance * self.piece.spacing
        };
        if is_straight(radius) {
            return (CurveShape::Line, ends.to_vec());
        }
        let middle = primitive.at((self.span[0] + self.span[1]) / 2.0);
        let circle = if from == to {
            let start = primitive.at(self.span[0]);
            Some(Primitive::Circle {
                centre: centre + (from - start),
                normal,
                spoke: (start - centre) / radius,
                radius,
            })
        } else if sweep < 1.5 * PI {
            Primitive::through(from, middle, to)
        } else {
            // Three points of which two are close say little about a circle, so this moves the known one least.
            let (chord, halfway) = ((to - from).normalize(), (from + to) / 2.0);
            let inward = centre - halfway - chord * chord.dot(&(centre - halfway));
            Primitive::through(from, halfway + inward + inward.normalize() * (halfway + inward - from).norm(), to)
        };
        let strays = |circle: &Primitive| {
            let quarters = [0.25, 0.5, 0.75].map(|share| primitive.at(self.span[0] + share * sweep * radius));
            quarters.iter().any(|&point| circle.distance(point) > 0.5 * self.piece.spacing)
        };
        match circle.filter(|circle| !strays(circle)) {
            Some(circle) if is_straight(circle.radius()) => (CurveShape::Line, ends.to_vec()),
            Some(circle @ Primitive::Circle { centre, normal, radius, .. }) => {
                let span = [0.0, circle.place(to, sweep * radius)];
                let shape = CurveShape::Round { centre: centre.into(), normal: normal.into(), radius };
                (shape, along(&circle, span, ends, self.step()))
            }
            _ => (CurveShape::Polyline, self.points(joints, self.step())),
        }
    }

    fn step(&self) -> f64 {
        arc_step(self.piece.primitive.radius(), self.piece.spacing)
    }
}

/// A step whose chord strays by a hundredth of a spacing at most.
pub(crate) fn arc_step(radius: f64, spacing: f64) -> f64 {
    (ARC_STEP * radius).min((0.08 * spacing * radius).sqrt())
}

/// The arc through three points, or the line. `step` gives the distance between its points for a radius.
pub(crate) fn arc_through([from, middle, to]: [Vector; 3], step: impl Fn(f64) -> f64) -> (CurveShape, Vec<Vector>) {
    let Some(circle @ Primitive::Circle { centre, normal, radius, .. }) = Primitive::through(from, middle, to) else {
        return (CurveShape::Line, vec![from, to]);
    };
    let span = [0.0, circle.place(to, circle.period() / 2.0)];
    // If the middle point is not between the others, the arc goes the long way round a vast circle.
    if span[1] > 2.0 * ((middle - from).norm() + (to - middle).norm()) {
        return (CurveShape::Line, vec![from, to]);
    }
    (
        CurveShape::Round { centre: centre.into(), normal: normal.into(), radius },
        along(&circle, span, [from, to], step(radius)),
    )
}

pub(crate) fn along(primitive: &Primitive, [start, end]: [f64; 2], [from, to]: [Vector; 2], step: f64) -> Vec<Vector> {
    let steps = ((end - start) / step).ceil().max(2.0);
    let (first, last) = (from - primitive.at(start), to - primitive.at(end));
    let shares = (1..steps as usize).map(|number| number as f64 / steps);
    let inner = shares.map(|share| primitive.at(start + share * (end - start)) + first.lerp(&last, share));
    [from].into_iter().chain(inner).chain([to]).collect()
}

/// Stretches in a row, each entered at the given end, with the kinks between them smoothed.
fn free_curve(run: &[(&Stretch, usize)], joints: &[Joint]) -> Vec<Vector> {
    let mut points = Vec::new();
    for &(stretch, entry) in run {
        let mut own = stretch.points(joints, stretch.piece.spacing.min(2.0 * stretch.step()));
        if entry == 1 {
            own.reverse();
        }
        points.pop();
        points.extend(own);
    }
    let smoothed: Vec<Vector> = points.windows(3).map(|near| near[1].lerp(&near[0].lerp(&near[2], 0.5), 0.4)).collect();
    points[1..=smoothed.len()].copy_from_slice(&smoothed);
    points
}
