//! The nominal's bores, and what the scan makes of them.

use std::f64::consts::{FRAC_PI_2, PI};

use sfd_cloud::{Groups, Mesh};
use sfd_faces::Surface;
use sfd_mesh::Vector;

use crate::Measured;
use crate::nominal::{Face, members};
use crate::regions::Side;
use crate::statistics::{STRAY, circle, quantile, range, widest_gap};

/// Two cylinders are one if they agree to this share of their radius.
const SAME: f64 = 1e-4;
/// The fewest points that measure a bore.
const FEWEST: usize = 24;

/// A hollow cylinder that goes most of the way round.
pub(crate) struct Bore {
    /// STEP files often have a wall in two halves.
    pub faces: Vec<usize>,
    /// On its axis, halfway along.
    pub centre: Vector,
    pub axis: Vector,
    pub radius: f64,
    length: f64,
}

pub(crate) fn find(mesh: &Mesh, sides: &[Side], labels: &[u32], faces: &[Face]) -> Vec<Bore> {
    let cylinder = |face: usize| match faces[face].surface? {
        Surface::Cylinder { point, axis, radius } => Some((point, axis, radius)),
        _ => None,
    };
    let mut walls = Groups::new(faces.len());
    for [a, b] in sides.iter().map(|side| side.triangles.map(|triangle| labels[triangle] as usize)) {
        let Some(((point, axis, radius), other)) = cylinder(a).zip(cylinder(b)) else { continue };
        let apart = (other.0 - point).cross(&axis).norm() + (other.2 - radius).abs();
        if apart / radius + axis.cross(&other.1).norm() < SAME {
            walls.unite(a.min(b), a.max(b));
        }
    }
    let bore = |triangles: &Vec<usize>| {
        let (point, axis, radius) = cylinder(labels[*triangles.first()?] as usize)?;
        let corners = || triangles.iter().flat_map(|&triangle| mesh.corners(triangle)).map(Vector::from);
        let outwards = |&triangle: &usize| {
            Vector::from(mesh.area_vector(triangle)).dot(&(Vector::from(mesh.corners(triangle)[0]) - point))
        };
        let is_hollow = triangles.iter().map(outwards).sum::<f64>() < 0.0;
        let [low, high] = range(corners().map(|corner| (corner - point).dot(&axis)));
        let mut faces = Vec::from_iter(triangles.iter().map(|&triangle| labels[triangle] as usize));
        faces.sort_unstable();
        faces.dedup();
        let centre = point + axis * low.midpoint(high);
        let is_bore = is_hollow && widest_gap(corners(), point, axis) < FRAC_PI_2;
        is_bore.then_some(Bore { faces, centre, axis, radius, length: high - low })
    };
    let by_wall = Vec::from_iter(labels.iter().map(|&face| walls.of(face as usize) as u32));
    members(&by_wall).iter().filter_map(bore).collect()
}

impl Bore {
    /// Whether a point lies in it, or over it by less than its radius, which leaves room for a chamfer.
    pub fn is_near(&self, point: Vector) -> bool {
        let way = point - self.centre;
        way.cross(&self.axis).norm() < self.radius && way.dot(&self.axis).abs() < self.length / 2.0 + self.radius
    }

    /// The centre and radius that its `inner` points have, if they go half the way round.
    pub fn measure(&self, inner: &[Vec<Measured>]) -> Option<(Vector, f64)> {
        let mut points = Vec::from_iter(self.faces.iter().flat_map(|&face| &inner[face]).map(|point| point.point));
        if points.len() < FEWEST || widest_gap(points.iter().copied(), self.centre, self.axis) > PI {
            return None;
        }
        let (centre, radius) = circle(points.iter().copied(), self.centre, self.axis)?;
        let off = |point: &Vector| ((point - centre).cross(&self.axis).norm() - radius).abs();
        let furthest = STRAY * quantile(&mut Vec::from_iter(points.iter().map(off)), 0.5);
        points.retain(|point| off(point) <= furthest);
        circle(points.into_iter(), self.centre, self.axis)
    }
}
