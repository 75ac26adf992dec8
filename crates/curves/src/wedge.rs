//! The two faces beside a crease: where they meet, and at what angle.

use std::f64::consts::PI;

use nalgebra::{Matrix2, Vector2};
use sfd_cloud::{KdTree, median};

use crate::Vector;
use crate::piece::Piece;
use crate::primitive::{Primitive, plane_axes};

/// A point in the section across a crease, in spacings.
type Flat = Vector2<f64>;

/// The faces are fitted to stretches this many spacings long.
const WINDOW: f64 = 10.0;
/// A denser section is thinned to about this many points.
const MOST_POINTS: usize = 600;
/// Faces that turn by less than this are one face. It is well under 18°, since the angle is only an estimate.
pub(crate) const FLAT: f64 = 8f64.to_radians();

/// Makes a line of a short, shallow arc if the faces fit that as well. Near corners the detector's votes stray enough
/// to bend one.
pub(crate) fn straighten(piece: &mut Piece, cloud: &KdTree, tolerance: f64) {
    let bulge = piece.length().powi(2) * piece.spacing / (8.0 * piece.primitive.radius());
    if piece.primitive.is_line() || piece.closed || piece.length() > 1.5 * WINDOW || bulge > 1.0 {
        return;
    }
    let misfit = |piece: &Piece| {
        Wedge::fit(&section(piece, cloud, piece.span, piece.spacing, tolerance), tolerance).map(|wedge| wedge.misfit)
    };
    let line = Primitive::line(piece.votes.iter().map(|vote| (vote.at, vote.weight)));
    let is_as_good = |line: &Piece| misfit(line).zip(misfit(piece)).is_some_and(|(line, arc)| line < 1.1 * arc);
    if let Some(line) = line.map(|line| Piece::new(line, &piece.votes)).filter(is_as_good) {
        *piece = line;
    }
}

/// Measures the angle along a piece, and moves it to where the faces meet if they are plain enough to tell.
pub(crate) fn refine(piece: &mut Piece, cloud: &KdTree, tolerance: f64) {
    let Piece { primitive, span, .. } = *piece;
    let windows = (piece.length() / WINDOW).round().max(1.0) as usize;
    let width = (span[1] - span[0]) / windows as f64;
    let window_of = |at: Vector| (((piece.place(at) - span[0]) / width) as usize).min(windows - 1);
    let mut votes = piece.votes.clone();
    let mut sure = Vec::new();
    for votes in votes.chunk_by_mut(|a, b| window_of(a.at) == window_of(b.at)) {
        let start = span[0] + width * window_of(votes[0].at) as f64;
        let spacing = votes[votes.len() / 2].spacing;
        let Some(wedge) = Wedge::fit(&section(piece, cloud, [start, start + width], spacing, tolerance), tolerance)
        else {
            continue;
        };
        for vote in votes {
            vote.angle = Some(wedge.turn).filter(|&turn| wedge.is_plain || turn < FLAT);
            if let Some(apex) = wedge.apex {
                let place = piece.place(vote.at);
                let [x, y] = axes(piece, place);
                sure.push((primitive.at(place) + (x * apex.x + y * apex.y) * spacing, vote.weight));
            }
        }
    }
    let is_sure = piece.length() > WINDOW / 2.0 && sure.len() as f64 > 0.6 * votes.len() as f64;
    let is_near =
        |better: &Primitive| span.iter().all(|&end| better.distance(primitive.at(end)) < tolerance * piece.spacing);
    match primitive.refitted(sure.iter().copied()).filter(|better| is_sure && is_near(better)) {
        Some(better) => {
            let was_closed = piece.closed;
            *piece = Piece::new(better, &votes);
            if was_closed {
                piece.close();
            }
        }
        None => piece.votes = votes,
    }
}

/// Two directions across a piece, which turn with it. So a cylinder or a cone about a circle has a straight section.
fn axes(piece: &Piece, place: f64) -> [Vector; 2] {
    let tangent = piece.primitive.tangent(place);
    match piece.primitive {
        Primitive::Circle { normal, .. } => [normal, tangent.cross(&normal)],
        Primitive::Line { .. } => plane_axes(tangent),
    }
}

/// The cloud beside a stretch of a piece, seen along it.
fn section(piece: &Piece, cloud: &KdTree, [start, end]: [f64; 2], spacing: f64, tolerance: f64) -> Vec<Flat> {
    // Noise calls for more of each face.
    let reach = (7.0 * tolerance).clamp(3.0, 5.0);
    let steps = ((end - start) / (3.0 * spacing)).ceil().clamp(1.0, 16.0);
    let (step, mut points) = ((end - start) / steps, Vec::new());
    for middle in (0..steps as usize).map(|number| start + (number as f64 + 0.5) * step) {
        cloud.each_within(piece.primitive.at(middle).into(), (reach + 1.0) * spacing, |place, _| {
            let point = Vector::from(cloud.points()[place as usize]);
            let place = piece.primitive.place(point, middle);
            if (place - middle).abs() < step / 2.0 {
                let way = (point - piece.primitive.at(place)) / spacing;
                points.extend((way.norm() < reach).then(|| Flat::from(axes(piece, place).map(|axis| axis.dot(&way)))));
            }
        });
    }
    let stride = points.len().div_ceil(MOST_POINTS).max(1);
    points.into_iter().step_by(stride).collect()
}

struct Wedge {
    /// How far the surface turns, in radians.
    turn: f64,
    /// Whether both faces are wide and flat enough for that to be right.
    is_plain: bool,
    /// Where the faces meet, if both are flat and that is near.
    apex: Option<Flat>,
    /// The median distance of the points from the faces.
    misfit: f64,
}

/// A face in section: a half-line that leaves the crease.
#[derive(Clone, Copy)]
struct Face {
    middle: Flat,
    direction: Flat,
    weight: f64,
    /// The variance of its points along it.
    extent: f64,
}

impl Face {
    fn distance(&self, point: Flat) -> f64 {
        let behind = point.dot(&self.direction).min(0.0);
        ((point - self.middle).perp(&self.direction).powi(2) + behind * behind).sqrt()
    }

    fn fit(points: impl Iterator<Item = (Flat, f64)>) -> Option<Self> {
        let (mut weight, mut sum, mut squares) = (0.0, Flat::zeros(), Matrix2::zeros());
        for (point, own) in points {
            (weight, sum, squares) = (weight + own, sum + point * own, squares + point * point.transpose() * own);
        }
        let middle = sum / weight;
        let spread = squares / weight - middle * middle.transpose();
        let (sin, cos) = ((2.0 * spread.m12).atan2(spread.m11 - spread.m22) / 2.0).sin_cos();
        let direction = Flat::new(cos, sin) * Flat::new(cos, sin).dot(&middle).signum();
        (weight > 0.0).then(|| Self { middle, direction, weight, extent: direction.dot(&(spread * direction)) })
    }
}

impl Wedge {
    /// Starts from two rays, then sorts the points between the faces and fits those, by turns.
    fn fit(points: &[Flat], tolerance: f64) -> Option<Self> {
        let closeness = |distance: f64, width: f64| (1.0 - (distance / width).powi(2)).max(0.0);
        let mut width = 1.5 * tolerance;
        // The ray from the origin that explains most of what `other` does not.
        let likeliest = |other: Option<Face>| {
            let rays = points.iter().step_by(points.len() / 40 + 1).filter_map(|point| point.try_normalize(0.5));
            let rays = rays.map(|direction| Face { middle: Flat::zeros(), direction, weight: 0.0, extent: 0.0 });
            let gain = |ray: &Face, point: Flat| {
                let known = other.map_or(0.0, |other| closeness(other.distance(point), width));
                (closeness(ray.distance(point), width) - known).max(0.0)
            };
            let scored = rays.map(|ray| (points.iter().map(|&point| gain(&ray, point)).sum::<f64>(), ray));
            scored.max_by(|a, b| a.0.total_cmp(&b.0)).map(|best| best.1)
        };
        let first = likeliest(None)?;
        let rays = [first, likeliest(Some(first))?];
        let mut faces = rays;
        let mut misfit = 0.0;
        for _ in 0..5 {
            let weighted = |own: usize| {
                points.iter().map(move |&point| {
                    let [near, far] = [own, 1 - own].map(|side| faces[side].distance(point));
                    // Points at the crease itself could belong to either face.
                    (point, if near < far && point.norm() > 0.8 * width { closeness(near, width) } else { 0.0 })
                })
            };
            let [Some(a), Some(b)] = [0, 1].map(|own| Face::fit(weighted(own))) else { break };
            faces = [a, b];
            let gaps = points.iter().map(|&point| a.distance(point).min(b.distance(point)));
            misfit = median(gaps)?;
            width = (5.0 * misfit).clamp(0.05, 1.5);
        }
        let [a, b] = faces;
        let is_plain = faces.iter().all(|face| face.weight > 5.0 && face.extent > 0.25);
        let sine = a.direction.perp(&b.direction);
        let apex = a.middle + a.direction * ((b.middle - a.middle).perp(&b.direction) / sine);
        let is_sure = is_plain && misfit < 0.3 * sine.abs() && apex.norm() < tolerance;
        let [a, b] = if is_plain { faces } else { rays };
        let turn = PI - a.direction.angle(&b.direction);
        Some(Self { turn, is_plain: is_plain && misfit < 0.3 * sine.abs(), apex: is_sure.then_some(apex), misfit })
    }
}
