//! How a face deviates once the noise is averaged out.

use nalgebra::{SMatrix, SVector, Vector2};
use sfd_cloud::vector::perpendiculars;
use sfd_cloud::{KdTree, Point};
use sfd_faces::Surface;
use sfd_mesh::Vector;

use crate::Measured;
use crate::statistics::{Frame, STRAY, circle, evenly, mean, quantile, range, widest_gap};

/// So many points make one average: a disc with a radius of 5 spacings.
const PATCH: usize = 80;
/// So many points have an average to themselves. The patches overlap, so more would show nothing new.
const STRIDE: usize = 4;
/// The fewest points that a face is judged by.
const FEWEST: usize = 24;
/// An average is a dent or a bump if it stands out by this many times the median of its face's.
const DISTINCT: f64 = 8.0;

/// The deviations of a face.
pub(crate) struct Form {
    /// Their mean.
    pub offset: f64,
    /// The range of their averages, about the face's own best pose and offset.
    pub form_error: f64,
    /// The least and the greatest average.
    pub extremes: [f64; 2],
}

impl Form {
    /// Of the points that are clear of a face's edges, if there are enough.
    pub fn of(points: &[Measured]) -> Option<Self> {
        if points.len() < FEWEST {
            return None;
        }
        let index = KdTree::new(&Vec::from_iter(points.iter().map(|point| point.foot.at.into())));
        let points = Vec::from_iter(index.rows().iter().map(|&row| points[row as usize]));
        let centres = Vec::from_iter(evenly(&points, points.len() / STRIDE));
        let places = Vec::from_iter(centres.iter().map(|centre| Point::from(centre.foot.at)));
        let mut averages = index.map_nearest(&places, PATCH.min(points.len()), |_, near| {
            mean(clamped(near.iter().map(|&place| points[place as usize].foot.distance)))
        });
        let offset = mean(averages.iter().copied());

        // An average flattens the tip of a dent, and a polynomial does not. It is noisier, so it is kept for tips.
        let usual = quantile(&mut averages.clone(), 0.5);
        let scatter = quantile(&mut Vec::from_iter(averages.iter().map(|average| (average - usual).abs())), 0.5);
        for extreme in range(averages.iter().copied()).into_iter().filter(|it| (it - usual).abs() > DISTINCT * scatter)
        {
            let Some(at) = averages.iter().position(|&average| average == extreme) else { continue };
            let near = index.nearest_places(places[at], 4 * PATCH).into_iter().map(|place| points[place as usize]);
            averages[at] = tip(&centres[at], &near.collect::<Vec<_>>(), extreme - usual).unwrap_or(extreme);
        }
        let [low, high] = range(residuals(&centres, &averages));
        Some(Self { offset, form_error: high - low, extremes: range(averages.into_iter()) })
    }
}

/// The plane of a flat face's points, or the cylinder along the nominal axis of a round one's.
pub(crate) fn fitted(nominal: Surface, points: &[Measured]) -> Option<Surface> {
    let places = || points.iter().map(|point| point.point);
    let frame = (points.len() >= FEWEST).then(|| Frame::of(places()))?;
    match nominal {
        Surface::Plane { .. } => Some(Surface::Plane { point: frame.centre, normal: frame.axes[0] }),
        // Less than a third of a turn says little of the radius.
        Surface::Cylinder { point, axis, .. } if widest_gap(places(), point, axis) < 240f64.to_radians() => {
            circle(places(), frame.centre, axis).map(|(point, radius)| Surface::Cylinder { point, axis, radius })
        }
        _ => None,
    }
}

/// With strays drawn in to the bulk.
fn clamped(values: impl Iterator<Item = f64>) -> impl Iterator<Item = f64> {
    let values = Vec::from_iter(values);
    let mut reordered = values.clone();
    let [low, high] = [0.125, 0.875].map(|share| quantile(&mut reordered, share));
    values.into_iter().map(move |value| value.clamp(low - (high - low), high + (high - low)))
}

/// The deviation at the tip of a dent or a bump, by a quartic through the points `near` it, if they lie all around.
fn tip(centre: &Measured, near: &[Measured], sign: f64) -> Option<f64> {
    let radius = (near.last()?.foot.at - centre.foot.at).norm();
    let axes = perpendiculars(centre.foot.normal.into()).map(|axis| Vector::from(axis) / radius);
    let flat = |point: &Measured| axes.map(|axis| axis.dot(&(point.foot.at - centre.foot.at)));
    let terms = |point: &Measured| {
        let [x, y] = flat(point);
        let squared = x * x + y * y;
        SVector::from([1.0, x, y, x * x, x * y, y * y, x * squared, y * squared, squared * squared])
    };
    if Vector2::from_fn(|axis, _| mean(near.iter().map(|point| flat(point)[axis]))).norm() > 0.2 {
        return None;
    }
    let rows = near.iter().map(|point| (terms(point), point.foot.distance));
    let rough = least_squares(rows.clone());
    let off = |(terms, value): &(SVector<f64, 9>, f64)| (value - terms.dot(&rough)).abs();
    let furthest = STRAY * quantile(&mut Vec::from_iter(rows.clone().map(|row| off(&row))), 0.5);
    let solved = least_squares(rows.filter(|row| off(row) <= furthest));
    let middle = near[..near.len().div_ceil(16)].iter().map(|point| terms(point).dot(&solved));
    middle.max_by(|a, b| (a * sign).total_cmp(&(b * sign)))
}

/// What is left of the averages once the face is moved, turned and offset to fit them.
fn residuals(centres: &[Measured], averages: &[f64]) -> impl Iterator<Item = f64> {
    let frame = Frame::of(centres.iter().map(|centre| centre.foot.at));
    let terms = centres.iter().map(move |Measured { foot, .. }| {
        let turn = (foot.at - frame.centre).cross(&foot.normal) / frame.deviations[2];
        SVector::from([1.0, foot.normal.x, foot.normal.y, foot.normal.z, turn.x, turn.y, turn.z])
    });
    let rows = terms.zip(averages.iter().copied());
    let solved = least_squares(rows.clone());
    rows.map(move |(terms, average)| average - terms.dot(&solved))
}

/// The terms are of about unit size. What they leave free stays near zero.
fn least_squares<const N: usize>(rows: impl Iterator<Item = (SVector<f64, N>, f64)>) -> SVector<f64, N> {
    let (mut normal, mut right) = (SMatrix::<f64, N, N>::zeros(), SVector::zeros());
    for (terms, value) in rows {
        normal += terms * terms.transpose();
        right += terms * value;
    }
    let damped = normal + SMatrix::identity() * (1e-9 * normal.trace());
    damped.cholesky().map_or(SVector::zeros(), |factors| factors.solve(&right))
}
