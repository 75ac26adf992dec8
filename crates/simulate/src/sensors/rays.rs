//! Casting a sensor's rays at a scene.

use std::f64::consts::FRAC_PI_2;

use nalgebra::Rotation3;
use rand::RngExt;
use sfd_cloud::Random;

use crate::Vector;
use crate::clutter::{Clutter, Element};
use crate::lattice::lattice;
use crate::random::Draw;
use crate::shape::Shape;
use sfd_mesh::Triangles;

/// One return of a ray. The sensor fills in its error, noise and blur.
#[derive(Clone, Copy, Default)]
pub(super) struct Return {
    /// Where the ray was stopped.
    pub at: Vector,
    /// From there to the reported point.
    pub error: Vector,
    /// Facing the sensor.
    pub normal: Vector,
    /// The unit direction from the sensor.
    pub ray: Vector,
    pub range: f64,
    /// The root of the area that one ray covers on the surface.
    pub spacing: f64,
    /// The distance between scan lines on the surface.
    pub gap: f64,
    /// The variance of the error across the surface.
    pub variance: f64,
    pub blur: f64,
    pub clutter: bool,
}

impl Return {
    /// The cosine of the angle of incidence.
    pub fn facing(&self) -> f64 {
        -self.normal.dot(&self.ray)
    }

    /// Adds an error, drawn from a distribution whose deviation across the surface is `deviation`.
    pub fn displace(&mut self, error: Vector, deviation: f64) {
        self.error += error;
        self.variance += deviation * deviation;
    }

    /// Whether the surface breaks off between this return and that of the next ray.
    pub fn jumps_to(&self, next: &Self) -> bool {
        let frontal = self.spacing * self.facing().sqrt();
        (self.at - next.at).norm() > 1.5 * self.gap.max(next.gap) + 2.5 * frontal
    }
}

/// The origin and unit direction of the ray at a column and row of a sensor's pattern.
pub(super) trait Pattern: Fn([f64; 2]) -> (Vector, Vector) {}

impl<T: Fn([f64; 2]) -> (Vector, Vector)> Pattern for T {}

/// A mesh and the clutter around it.
pub(super) struct Scene {
    pub shape: Shape,
    pub surface: Triangles,
    pub clutter: Clutter,
}

impl Scene {
    pub fn new(shape: Shape, elements: Vec<Element>) -> Self {
        Self { surface: Triangles::new(&shape.mesh), shape, clutter: Clutter::new(elements) }
    }

    /// The first return of a ray that is farther than `blind`.
    pub fn cast(&self, pattern: &impl Pattern, [u, v]: [f64; 2], blind: f64, random: &mut Random) -> Option<Return> {
        let (origin, ray) = pattern([u, v]);
        let solid = self.surface.cast(origin, ray);
        let reach = solid.map_or(f64::INFINITY, |(_, range)| range) - blind;
        let element = self.clutter.cast(origin + ray * blind, ray, reach, random.random());
        let range =
            element.map(|(_, range)| blind + range).or(solid.map(|(_, range)| range).filter(|_| reach > 0.0))?;
        let at = origin + ray * range;
        let steps = [[u + 1.0, v], [u, v + 1.0]].map(pattern).map(|(origin, ray)| origin + ray * range - at);
        let normal = match element {
            Some((element, _)) => element.normal(at, steps[0].norm().max(steps[1].norm())),
            None => solid.map(|(triangle, _)| self.shape.normals[triangle]),
        };
        let clutter = normal.is_none();
        let normal = normal.map_or(-ray, |normal| normal * -normal.dot(&ray).signum());
        let (spacing, gap) = lattice(steps, ray, normal);
        (spacing > 0.0).then_some(Return { at, normal, ray, range, spacing, gap, clutter, ..Return::default() })
    }

    /// The share of the rays of a pattern of this size that return from within `reach`.
    pub fn coverage(&self, pattern: &impl Pattern, size: [f64; 2], reach: f64, random: &mut Random) -> f64 {
        let returns = |_: &usize| {
            let pixel = size.map(|size| random.between(0.0, size));
            self.cast(pattern, pixel, 0.0, random).is_some_and(|hit| hit.range < reach)
        };
        (0..400).filter(returns).count() as f64 / 400.0
    }
}

/// Every column and row of a pattern, row by row.
pub(super) fn pixels([columns, rows]: [usize; 2]) -> impl Iterator<Item = [f64; 2]> {
    (0..rows).flat_map(move |row| (0..columns).map(move |column| [column as f64, row as f64]))
}

/// From a sensor's axes (ahead, left, up) to the world's.
pub(super) fn looking(ahead: Vector, up: Vector) -> Rotation3<f64> {
    let (ahead, left) = (ahead.normalize(), up.cross(&ahead).normalize());
    Rotation3::from_basis_unchecked(&[ahead, left, ahead.cross(&left)])
}

/// Rays from `eye` in equal `steps` of azimuth and elevation, from the angles `start`.
pub(super) fn spherical(eye: Vector, turn: Rotation3<f64>, start: [f64; 2], steps: [f64; 2]) -> impl Pattern {
    move |[column, row]: [f64; 2]| {
        let (azimuth, elevation) = (start[0] + steps[0] * column, (start[1] + steps[1] * row).max(-FRAC_PI_2));
        let ((y, x), (z, level)) = (azimuth.sin_cos(), elevation.sin_cos());
        (eye, turn * Vector::new(x * level, y * level, z))
    }
}
