//! The places that lie on several surfaces at once.

use nalgebra::Matrix3;
use sfd_cloud::{Eigen, Symmetric};

use crate::{Geometry, Vector};

/// Surfaces that cross at under about 26°, where one less the cosine is this, do not show where.
const SHALLOW: f64 = 0.1;
/// Keeps a point still along whatever the surfaces leave free.
const DAMPING: f64 = 1e-6;
/// The weight of the line on which two surfaces touch, against that of a surface.
const CONTACT: f64 = 0.01;
/// Surfaces whose curvatures differ by less than one over so many spacings do not show where they touch.
const FLATTEST: f64 = 500.0;

/// Surfaces that meet along an edge or at a vertex.
pub(crate) struct Meeting<'a> {
    pub geometries: Vec<&'a Geometry>,
    /// The pairs of those that touch without crossing. Distances do not tell where, but their normals agree only there.
    pub tangents: Vec<[usize; 2]>,
    pub spacing: f64,
}

/// The inverse of the sum of some normals' outer products, in the directions that they hold firmly.
pub(crate) fn firm_inverse(normals: impl Iterator<Item = Vector>) -> Matrix3<f64> {
    let mut sum = Symmetric::default();
    normals.for_each(|normal| sum.add_outer(normal.into(), 1.0));
    let [Eigen { values, axes }] = Eigen::of([sum]);
    let firm = axes.map(Vector::from).into_iter().zip(values).filter(|own| own.1 > SHALLOW);
    firm.map(|(axis, value)| axis * axis.transpose() / value).sum()
}

impl Meeting<'_> {
    /// The place near `start` that misses the surfaces least.
    pub fn place(&self, start: Vector) -> Vector {
        let has_spline = self.geometries.iter().any(|own| matches!(own, Geometry::Spline(_)));
        let mut at = if has_spline { self.crossing(start) } else { start };
        for _ in 0..10 {
            let step = self.step(at, DAMPING, true);
            at += step.cap_magnitude(2.0 * self.spacing);
            if step.norm() < 1e-6 * self.spacing {
                break;
            }
        }
        at
    }

    /// The place near `start` where the surfaces cross steeply, or else one between them.
    pub fn crossing(&self, start: Vector) -> Vector {
        let step = |at: Vector| {
            let measures = || self.geometries.iter().filter_map(|own| own.measure(at));
            firm_inverse(measures().map(|own| own.1))
                * measures().map(|(distance, normal)| normal * distance).sum::<Vector>()
        };
        (0..3).fold(start, |at, _| at - step(at))
    }

    /// As [`place`](Self::place), but as near to the surfaces as can be where tangents do not quite touch.
    pub fn vertex(&self, start: Vector) -> Vector {
        (0..4).fold(self.place(start), |at, _| at + self.step(at, 1e-3, false))
    }

    /// The greatest distance from an analytic surface.
    pub fn miss(&self, at: Vector) -> f64 {
        self.geometries.iter().filter(|own| own.surface().is_some()).map(|own| own.miss(at)).fold(0.0, f64::max)
    }

    /// The outward normal of one geometry. Those that touch share one, so that a gap between them draws no point along.
    pub fn normal(&self, mut own: usize, at: Vector) -> Option<Vector> {
        let (mut group, mut count) = (1u64 << (own % 64), 0);
        while std::mem::replace(&mut count, group.count_ones()) != count {
            let pairs = self.tangents.iter().map(|[a, b]| 1 << (a % 64) | 1 << (b % 64));
            group = pairs.fold(group, |group, pair| if group & pair == 0 { group } else { group | pair });
        }
        own = group.trailing_zeros() as usize;
        Some(self.geometries[own].measure(at)?.1)
    }

    /// Gauss and Newton's, on the analytic surfaces.
    fn step(&self, at: Vector, damping: f64, touches: bool) -> Vector {
        let (mut stiffness, mut pull) = (Matrix3::identity() * damping, Vector::zeros());
        let surface = |(number, geometry): (usize, &&Geometry)| {
            let (distance, normal) = geometry.measure(at).filter(|_| geometry.surface().is_some())?;
            Some((distance, if touches && !self.tangents.is_empty() { self.normal(number, at)? } else { normal }))
        };
        let pairs = self.tangents.iter().filter(|_| touches).map(|pair| pair.map(|own| self.geometries[own]));
        let surfaces = self.geometries.iter().enumerate().filter_map(surface);
        for (distance, normal) in surfaces.chain(pairs.filter_map(|pair| self.contact(pair, at))) {
            stiffness += normal * normal.transpose();
            pull += normal * distance;
        }
        stiffness.cholesky().map_or(Vector::zeros(), |factors| -factors.solve(&pull))
    }

    /// The distance from the line on which a pair touches and the way across that, both times its weight's root.
    fn contact(&self, [a, b]: [&Geometry; 2], at: Vector) -> Option<(f64, Vector)> {
        let turn = |at: Vector| Some(a.measure(at)?.1 - b.measure(at)?.1);
        let (here, step) = (turn(at)?, 1e-4 * self.spacing);
        let [x, y] = sfd_cloud::vector::perpendiculars(a.measure(at)?.1.into()).map(Vector::from);
        let [by_x, by_y] = [(turn(at + x * step)? - here) / step, (turn(at + y * step)? - here) / step];
        // The normals part fastest across the line.
        let (sin, cos) = ((2.0 * by_x.dot(&by_y)).atan2(by_x.norm_squared() - by_y.norm_squared()) / 2.0).sin_cos();
        let slope = by_x * cos + by_y * sin;
        let root = (CONTACT / (1.0 + (slope.norm() * FLATTEST * self.spacing).powi(-2))).sqrt();
        Some((root * here.dot(&slope.try_normalize(0.0)?) / slope.norm(), (x * cos + y * sin) * root))
    }
}
