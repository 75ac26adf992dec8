//! Order statistics, frames and circles.

use nalgebra::{Matrix3, Vector2};
use sfd_cloud::{Eigen, Moments};
use sfd_mesh::Vector;

/// A residual of so many medians, or four standard deviations, is a reflection or a burr.
pub(crate) const STRAY: f64 = 6.0;

/// At most `count` of the items, evenly spread among them.
pub(crate) fn evenly<T: Copy>(items: &[T], count: usize) -> impl Iterator<Item = T> {
    let count = count.min(items.len());
    (0..count).map(move |number| items[number * items.len() / count])
}

/// The value that this `share` of them lies below. It reorders them, and there must be one.
pub(crate) fn quantile(values: &mut [f64], share: f64) -> f64 {
    *values.select_nth_unstable_by((share * (values.len() - 1) as f64).round() as usize, f64::total_cmp).1
}

pub(crate) fn mean(values: impl Iterator<Item = f64>) -> f64 {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / count
}

pub(crate) fn range(values: impl Iterator<Item = f64>) -> [f64; 2] {
    values.fold([f64::INFINITY, f64::NEG_INFINITY], |[low, high], value| [low.min(value), high.max(value)])
}

/// The centroid and principal axes of some points.
#[derive(Clone, Copy)]
pub(crate) struct Frame {
    pub centre: Vector,
    /// Right-handed, and the normal first.
    pub axes: [Vector; 3],
    /// The standard deviation along each.
    pub deviations: [f64; 3],
}

impl Frame {
    pub fn of(points: impl Iterator<Item = Vector>) -> Self {
        let (mut points, mut moments) = (points.peekable(), Moments::default());
        let origin = points.peek().copied().unwrap_or_default();
        points.for_each(|point| moments.add((point - origin).into()));
        let [Eigen { values, axes }] = Eigen::of([moments.covariance()]);
        let [a, b, _] = axes.map(Vector::from);
        Self {
            centre: origin + Vector::from(moments.centroid()),
            axes: [a, b, a.cross(&b)],
            deviations: values.map(f64::sqrt),
        }
    }
}

/// The centre and radius of the circle that the points make when seen along `axis`, by Kåsa's fit. The centre is
/// level with `origin`.
pub(crate) fn circle(points: impl Iterator<Item = Vector>, origin: Vector, axis: Vector) -> Option<(Vector, f64)> {
    let [x, y] = sfd_cloud::vector::perpendiculars(axis.into()).map(Vector::from);
    let (mut normal, mut right) = (Matrix3::zeros(), Vector::zeros());
    for flat in points.map(|point| Vector2::new((point - origin).dot(&x), (point - origin).dot(&y))) {
        let terms = Vector::new(2.0 * flat.x, 2.0 * flat.y, 1.0);
        normal += terms * terms.transpose();
        right += terms * flat.norm_squared();
    }
    let solved = normal.cholesky()?.solve(&right);
    Some((origin + x * solved.x + y * solved.y, (solved.z + solved.xy().norm_squared()).sqrt()))
}

/// The widest angle about an axis in which there is none of the points.
pub(crate) fn widest_gap(points: impl Iterator<Item = Vector>, origin: Vector, axis: Vector) -> f64 {
    let [x, y] = sfd_cloud::vector::perpendiculars(axis.into()).map(Vector::from);
    let mut angles = Vec::from_iter(points.map(|point| (point - origin).dot(&y).atan2((point - origin).dot(&x))));
    angles.sort_by(f64::total_cmp);
    angles.extend(angles.first().map(|first| first + std::f64::consts::TAU));
    angles.windows(2).map(|pair| pair[1] - pair[0]).reduce(f64::max).unwrap_or(std::f64::consts::TAU)
}
