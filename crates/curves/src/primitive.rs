//! Endless lines and whole circles, and their least-squares fits.

use std::f64::consts::TAU;

use sfd_cloud::{Eigen, Symmetric};

use crate::Vector;

/// A place on it is given by the distance along it from its start.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Primitive {
    Line {
        start: Vector,
        direction: Vector,
    },
    /// It starts at `centre + radius * spoke`, and runs anticlockwise about `normal`.
    Circle {
        centre: Vector,
        normal: Vector,
        spoke: Vector,
        radius: f64,
    },
}

impl Primitive {
    /// The line nearest to weighted points.
    pub fn line(points: impl Iterator<Item = (Vector, f64)> + Clone) -> Option<Self> {
        let (start, spread) = spread(points)?;
        Some(Self::Line { start, direction: spread.axes[2].into() })
    }

    /// The circle nearest to weighted points, by Taubin's fit in their plane, which short arcs do not bias.
    pub fn circle(points: impl Iterator<Item = (Vector, f64)> + Clone) -> Option<Self> {
        let (middle, Eigen { values, axes }) = spread(points.clone())?;
        let ([normal, y, x], size) = (axes.map(Vector::from), (values[1] + values[2]).sqrt());
        let mut lifted = Symmetric::default();
        for (point, weight) in points {
            let [x, y] = [x, y].map(|axis| axis.dot(&(point - middle)) / size);
            lifted.add_outer([(x * x + y * y - 1.0) / 2.0, x, y], weight);
        }
        let [bend, along_x, along_y] = Eigen::of([lifted])[0].axes[0];
        let centre = middle - (x * along_x + y * along_y) * (size / bend);
        (bend.abs() > 1e-4).then_some(Self::Circle { centre, normal, spoke: x, radius: size / bend.abs() })
    }

    /// The circle through three points.
    pub fn through(a: Vector, b: Vector, c: Vector) -> Option<Self> {
        let (u, v) = (b - a, c - a);
        let across = u.cross(&v);
        let normal = across.try_normalize(1e-4 * u.norm() * v.norm())?;
        let inward = (v * u.norm_squared() - u * v.norm_squared()).cross(&normal) / (2.0 * across.norm());
        Some(Self::Circle { centre: a + inward, normal, spoke: -inward.normalize(), radius: inward.norm() })
    }

    /// The same kind, fitted to other points.
    pub fn refitted(&self, points: impl Iterator<Item = (Vector, f64)> + Clone) -> Option<Self> {
        if self.is_line() { Self::line(points) } else { Self::circle(points) }
    }

    pub fn is_line(&self) -> bool {
        matches!(self, Self::Line { .. })
    }

    /// Infinite for a line.
    pub fn radius(&self) -> f64 {
        match *self {
            Self::Line { .. } => f64::INFINITY,
            Self::Circle { radius, .. } => radius,
        }
    }

    /// The length of one turn.
    pub fn period(&self) -> f64 {
        TAU * self.radius()
    }

    #[inline(always)]
    pub fn distance(&self, point: Vector) -> f64 {
        match *self {
            Self::Line { start, direction } => (point - start).cross(&direction).norm(),
            Self::Circle { centre, normal, radius, .. } => {
                let way = point - centre;
                (way.dot(&normal).powi(2) + (way.cross(&normal).norm() - radius).powi(2)).sqrt()
            }
        }
    }

    /// The place nearest to `point`. Of those a whole turn apart, it is the one nearest to `about`.
    pub fn place(&self, point: Vector, about: f64) -> f64 {
        match *self {
            Self::Line { start, direction } => (point - start).dot(&direction),
            Self::Circle { centre, normal, spoke, radius } => {
                let way = point - centre;
                let place = radius * way.dot(&normal.cross(&spoke)).atan2(way.dot(&spoke));
                place + ((about - place) / self.period()).round() * self.period()
            }
        }
    }

    pub fn at(&self, place: f64) -> Vector {
        match *self {
            Self::Line { start, direction } => start + direction * place,
            Self::Circle { centre, normal, spoke, radius } => {
                let (sin, cos) = (place / radius).sin_cos();
                centre + (spoke * cos + normal.cross(&spoke) * sin) * radius
            }
        }
    }

    pub fn tangent(&self, place: f64) -> Vector {
        match *self {
            Self::Line { direction, .. } => direction,
            Self::Circle { normal, spoke, radius, .. } => {
                let (sin, cos) = (place / radius).sin_cos();
                normal.cross(&spoke) * cos - spoke * sin
            }
        }
    }
}

/// Two unit vectors that make a right-handed frame with a unit `normal`.
pub fn plane_axes(normal: Vector) -> [Vector; 2] {
    sfd_cloud::vector::perpendiculars(normal.into()).map(Vector::from)
}

/// The mean of weighted points and their covariance, unless they are all one.
pub(crate) fn spread(points: impl Iterator<Item = (Vector, f64)> + Clone) -> Option<(Vector, Eigen)> {
    let origin = points.clone().next()?.0;
    let (mut sum, mut total, mut squares) = (Vector::zeros(), 0.0, Symmetric::default());
    for (point, weight) in points {
        sum += (point - origin) * weight;
        total += weight;
        squares.add_outer((point - origin).into(), weight);
    }
    let mut covariance = squares.scaled(f64::recip(total));
    covariance.add_outer((sum / total).into(), -1.0);
    let [eigen] = Eigen::of([covariance]);
    (eigen.values[2] > 0.0).then(|| (origin + sum / total, eigen))
}
