//! The places that lie on several surfaces at once.

use nalgebra::Matrix3;

use crate::{Geometry, Vector};

/// Surfaces that cross at under about 13° hardly draw a point along. A spline is bent to its edges afterwards.
const SHALLOW: f64 = 0.05;
/// Keeps a point still along whatever the surfaces leave free.
const DAMPING: f64 = 1e-7;

/// Surfaces that meet along an edge or at a vertex.
pub(crate) struct Meeting<'a> {
    pub geometries: Vec<&'a Geometry>,
    /// The pairs that touch without crossing. Distances do not tell where, but their normals agree only there.
    pub tangents: Vec<[&'a Geometry; 2]>,
    pub spacing: f64,
}

impl Meeting<'_> {
    /// The place near `start` that misses the surfaces least. It does not move `along` a unit vector, unless that is 0.
    pub fn place(&self, start: Vector, along: Vector) -> Vector {
        let mut at = start;
        if self.geometries.iter().any(|own| matches!(own, Geometry::Spline(_))) {
            at = self.crossing_along(at, along);
        }
        for _ in 0..10 {
            let step = self.step(at, along, DAMPING, |own| own.surface().is_some(), &self.tangents);
            at += step.cap_magnitude(2.0 * self.spacing);
            if step.norm() < 1e-7 * self.spacing {
                break;
            }
        }
        at
    }

    /// The place near `start` where the surfaces cross steeply, or else one between them.
    pub fn crossing(&self, start: Vector) -> Vector {
        self.crossing_along(start, Vector::zeros())
    }

    fn crossing_along(&self, start: Vector, along: Vector) -> Vector {
        (0..4).fold(start, |at, _| at + self.step(at, along, SHALLOW, |_| true, &[]))
    }

    /// As [`place`](Self::place), but as near to the surfaces as can be where tangents do not quite touch.
    pub fn vertex(&self, start: Vector) -> Vector {
        let polished = |at, _| at + self.step(at, Vector::zeros(), 1e-3, |own| own.surface().is_some(), &[]);
        (0..4).fold(self.place(start, Vector::zeros()), polished)
    }

    /// The greatest distance from an analytic surface.
    pub fn miss(&self, at: Vector) -> f64 {
        self.geometries.iter().filter(|own| own.surface().is_some()).map(|own| own.miss(at)).fold(0.0, f64::max)
    }

    /// Gauss and Newton's.
    fn step(
        &self,
        at: Vector,
        along: Vector,
        damping: f64,
        counts: impl Fn(&Geometry) -> bool,
        tangents: &[[&Geometry; 2]],
    ) -> Vector {
        let (mut stiffness, mut pull) = (Matrix3::identity() * damping + along * along.transpose(), Vector::zeros());
        for (distance, normal) in self.geometries.iter().filter(|own| counts(own)).filter_map(|own| own.measure(at)) {
            stiffness += normal * normal.transpose();
            pull += normal * distance;
        }
        for pair in tangents {
            let turn = |at: Vector| {
                let [a, b] = pair.map(|own| own.measure(at).unwrap_or_default().1);
                (a - b) * self.spacing
            };
            let (here, step) = (turn(at), 1e-4 * self.spacing);
            let slopes = [0, 1, 2].map(|axis| (turn(at + Vector::ith(axis, step)) - here) / step);
            let slopes = Matrix3::from_columns(&slopes);
            stiffness += slopes.tr_mul(&slopes);
            pull += slopes.tr_mul(&here);
        }
        stiffness.cholesky().map_or(Vector::zeros(), |factors| -factors.solve(&pull))
    }
}
