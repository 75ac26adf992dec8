//! From a border's rough path to the curve that lies on both its surfaces.

use std::f64::consts::TAU;

use sfd_faces::Surface;

use crate::meeting::Meeting;
use crate::{Curve, SplineCurve, Vector};

/// A path's end is looked for among so many of its points.
const OVERSHOOT: usize = 40;
/// A path that turns by more radians at one point turns back.
const SPUR: f64 = 1.9;
/// A spline starts with knots this many spacings apart.
const KNOTS: f64 = 10.0;

/// Each inner point moves halfway to the middle of its neighbours, so many times. A closed path ends with its first.
pub(crate) fn smoothed(mut path: Vec<Vector>, is_closed: bool, times: usize) -> Vec<Vector> {
    let last = path.len() - 1;
    for _ in 0..times {
        let point = |at: usize| match at % last {
            0 if is_closed => path[0].lerp(&path[1].lerp(&path[last - 1], 0.5), 0.5),
            0 => path[at],
            _ => path[at].lerp(&path[at - 1].lerp(&path[at + 1], 0.5), 0.5),
        };
        path = (0..=last).map(point).collect();
    }
    path
}

pub(crate) fn length(path: &[Vector]) -> f64 {
    path.windows(2).map(|pair| (pair[1] - pair[0]).norm()).sum()
}

/// Without the points at which it turns back, and those that are far nearer to the last than a `spacing`.
fn without_spurs(path: Vec<Vector>, spacing: f64) -> Vec<Vector> {
    let (mut kept, last, least) = (vec![path[0]], path.len() - 1, (0.3 * spacing).min(length(&path) / 20.0));
    for (number, &point) in path.iter().enumerate().skip(1) {
        while let [.., before, own] = kept[..]
            && ((own - before).angle(&(point - own)) > SPUR || (number == last && (point - own).norm() < least))
        {
            kept.pop();
        }
        kept.extend((number == last || (point - kept[kept.len() - 1]).norm() >= least).then_some(point));
    }
    kept
}

/// With `count` even steps.
fn resampled(path: &[Vector], count: usize) -> Vec<Vector> {
    let (step, mut points, mut next) = (length(path) / count as f64, vec![path[0]], 1.0);
    for pair in path.windows(2) {
        let own = (pair[1] - pair[0]).norm() / step;
        while next < own && points.len() < count {
            points.push(pair[0].lerp(&pair[1], next / own));
            next += 1.0;
        }
        next -= own;
    }
    points.resize(count + 1, path[path.len() - 1]);
    points
}

impl Meeting<'_> {
    /// Evenly spaced points on the surfaces along a rough `path`, between two `ends` or once round.
    pub fn follow(&self, path: &[Vector], ends: Option<[Vector; 2]>) -> Vec<Vector> {
        let mut path = self.settled(path.to_vec(), true);
        if let Some([from, to]) = ends {
            let nearest = |end: Vector, range: std::ops::Range<usize>| {
                range.min_by(|&a, &b| (path[a] - end).norm().total_cmp(&(path[b] - end).norm())).unwrap_or(0)
            };
            let some = OVERSHOOT.min(path.len() / 2);
            let inner = nearest(from, 0..some) + 1..nearest(to, path.len() - some..path.len());
            path = [&[from], path.get(inner).unwrap_or_default(), &[to]].concat();
        }
        // Only the path tells where a border runs that has a spline or a mesh beside it.
        let is_free = self.geometries.iter().any(|own| own.surface().is_none());
        for round in 0..3 {
            let count = ((length(&path) / self.spacing) as usize).clamp(if ends.is_some() { 4 } else { 12 }, 2000);
            let times = if is_free { (count * count / 100).min(6) } else { usize::from(round < 2) };
            let even = resampled(&without_spurs(path, self.spacing), count);
            path = self.settled(smoothed(even, ends.is_none(), times), ends.is_none());
        }
        path
    }

    fn settled(&self, path: Vec<Vector>, is_closed: bool) -> Vec<Vector> {
        let last = path.len() - 1;
        (0..=last).map(|at| if at % last == 0 && !is_closed { path[at] } else { self.place(path[at]) }).collect()
    }

    /// The simplest curve along evenly spaced `points` that keeps within `tolerance` of the analytic surfaces, or else
    /// the spline that comes nearest.
    pub fn curve(&self, points: &[Vector], tolerance: f64) -> Curve {
        let (last, is_free) = (points.len() - 1, self.geometries.iter().any(|own| own.surface().is_none()));
        let miss = |curve: &Curve, count: usize| {
            (0..=count).map(|step| self.miss(curve.at(step as f64 / count as f64))).fold(0.0, f64::max)
        };
        let follows = |curve: &Curve| {
            let aside = |&point: &Vector| match *curve {
                Curve::Line([from, to]) => (point - from).cross(&(to - from)).norm() / (to - from).norm(),
                _ => (curve.at(((angle(curve, point)) / sweep(curve)).min(1.0)) - point).norm(),
            };
            points[1..last].iter().all(|point| aside(point) < self.spacing * if is_free { 0.02 } else { 1.0 })
        };
        let simple = [Some(Curve::Line([points[0], points[last]])), circle(points), self.section(points)];
        let simple: Vec<_> = simple.into_iter().flatten().filter(follows).map(|own| (miss(&own, 24), own)).collect();
        // A short arc is within the tolerance of its chord, but is still an arc.
        let fitting = [0.01, 0.9].iter().find_map(|share| simple.iter().find(|own| own.0 < share * tolerance));
        if let Some((_, curve)) = fitting {
            return curve.clone();
        }
        let (mut spans, mut points) = ((last as f64 / KNOTS).ceil() as usize, points.to_vec());
        loop {
            let curve = Curve::Spline(SplineCurve::fit(&points, spans));
            let count = points.len() - 1;
            let aside = (0..=count).map(|at| (curve.at(at as f64 / count as f64) - points[at]).norm());
            if (miss(&curve, 8 * spans) < 0.7 * tolerance && aside.fold(0.0, f64::max) < 0.2 * self.spacing)
                || spans > 4 * last
            {
                return curve;
            }
            spans *= 2;
            if 3 * spans > count {
                let finer = (0..=3 * spans).map(|step| curve.at(step as f64 / (3 * spans) as f64));
                points = self.settled(finer.collect(), false);
            }
        }
    }

    /// The ellipse in which a plane cuts a cylinder.
    fn section(&self, points: &[Vector]) -> Option<Curve> {
        let [a, b] = [0, 1].map(|side| self.geometries[side].surface());
        let ((Surface::Plane { point: origin, normal }, Surface::Cylinder { point, axis, radius })
        | (Surface::Cylinder { point, axis, radius }, Surface::Plane { point: origin, normal })) = (a?, b?)
        else {
            return None;
        };
        let (slant, across) =
            (Some(normal.dot(&axis)).filter(|own| own.abs() > 0.01)?, normal.cross(&axis).try_normalize(1e-6)?);
        let centre = point + axis * (normal.dot(&(origin - point)) / slant);
        Some(arc(centre, [across.cross(&normal) * (radius / slant.abs()), across * radius], points))
    }
}

/// Through the ends and the middle of some points, or through three of those that go round.
fn circle(points: &[Vector]) -> Option<Curve> {
    let last = points.len() - 1;
    let [a, b, c] = if points[0] == points[last] { [0, last / 3, 2 * last / 3] } else { [0, last / 2, last] };
    let (u, v) = (points[b] - points[a], points[c] - points[a]);
    let normal = u.cross(&v).try_normalize(1e-4 * u.norm() * v.norm())?;
    let inward = (v * u.norm_squared() - u * v.norm_squared()).cross(&normal) / (2.0 * u.cross(&v).norm());
    Some(arc(points[0] + inward, [-inward, inward.cross(&normal)], points))
}

/// The part of an ellipse that some points run along.
fn arc(centre: Vector, [x, y]: [Vector; 2], points: &[Vector]) -> Curve {
    let angle =
        |at: &Vector| ((at - centre).dot(&y) / y.norm_squared()).atan2((at - centre).dot(&x) / x.norm_squared());
    let turn = |pair: &[Vector]| (angle(&pair[1]) - angle(&pair[0]) + TAU / 2.0).rem_euclid(TAU) - TAU / 2.0;
    let sweep: f64 = points.windows(2).map(turn).sum();
    let first = angle(&points[0]) * sweep.signum();
    Curve::Ellipse { centre, axes: [x, y * sweep.signum()], angles: [first, first + sweep.abs().min(TAU)] }
}

/// How far round an ellipse a point is from its start.
fn angle(curve: &Curve, at: Vector) -> f64 {
    let Curve::Ellipse { centre, axes: [x, y], angles } = *curve else { return 0.0 };
    (((at - centre).dot(&y) / y.norm_squared()).atan2((at - centre).dot(&x) / x.norm_squared()) - angles[0])
        .rem_euclid(TAU)
}

fn sweep(curve: &Curve) -> f64 {
    if let Curve::Ellipse { angles: [first, last], .. } = curve { last - first } else { 1.0 }
}

/// For each point of a rough `path`, a place on its curve. They rise from 0 to 1.
pub(crate) fn places(curve: &Curve, path: &[Vector]) -> Vec<f64> {
    let (count, mut at) = (2 * path.len(), 0);
    let points: Vec<Vector> = (0..=count).map(|step| curve.at(step as f64 / count as f64)).collect();
    let mut nearest = |point: &Vector| {
        let ahead = at..=(at + OVERSHOOT.min(count / 2)).min(count);
        at = ahead
            .min_by(|&a, &b| (points[a] - point).norm_squared().total_cmp(&(points[b] - point).norm_squared()))
            .unwrap_or(at);
        Vector::x() * (at as f64 / count as f64)
    };
    let inner: Vec<Vector> = path[1..path.len() - 1].iter().map(&mut nearest).collect();
    let places = smoothed([&[Vector::zeros()], &inner[..], &[Vector::x()]].concat(), false, 3);
    // A little of an even spread keeps any two apart.
    let even = 2.0 / (path.len() as f64 + 2.0);
    (0..path.len()).map(|at| (1.0 - even) * places[at].x + even * at as f64 / (path.len() - 1) as f64).collect()
}
