//! The five kinds of analytic surface.

use nalgebra::{Isometry3, Matrix3};

use crate::{Kind, Vector};

/// An endless surface. Directions are unit vectors, and a round surface's normal points away from its axis or centre.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Surface {
    Plane {
        point: Vector,
        normal: Vector,
    },
    Cylinder {
        point: Vector,
        axis: Vector,
        radius: f64,
    },
    /// It has this `radius` at `point`, and widens along its axis by `half_angle`, in radians.
    Cone {
        point: Vector,
        axis: Vector,
        radius: f64,
        half_angle: f64,
    },
    Sphere {
        centre: Vector,
        radius: f64,
    },
    /// A tube of `radius` about a circle of `major_radius`.
    Torus {
        centre: Vector,
        axis: Vector,
        major_radius: f64,
        radius: f64,
    },
}

/// A point's height along an axis, its distance from it, and the direction of that.
#[inline]
pub(crate) fn polar(way: Vector, axis: Vector) -> (f64, f64, Vector) {
    let height = way.dot(&axis);
    let across = way - axis * height;
    let distance = across.norm();
    (height, distance, across * distance.max(f64::MIN_POSITIVE).recip())
}

/// The angle between two lines, from 0 to a right angle.
pub(crate) fn angle_between(a: Vector, b: Vector) -> f64 {
    a.dot(&b).abs().min(1.0).acos()
}

impl Surface {
    /// Which of the five it is.
    pub fn kind(&self) -> Kind {
        match self {
            Self::Plane { .. } => Kind::Plane,
            Self::Cylinder { .. } => Kind::Cylinder,
            Self::Cone { .. } => Kind::Cone,
            Self::Sphere { .. } => Kind::Sphere,
            Self::Torus { .. } => Kind::Torus,
        }
    }

    /// Whether it is a plane.
    pub fn is_plane(&self) -> bool {
        matches!(self, Self::Plane { .. })
    }

    /// A point's signed distance, and the normal at the nearest place.
    #[inline(always)]
    pub fn measure(&self, at: Vector) -> (f64, Vector) {
        match *self {
            Self::Plane { point, normal } => ((at - point).dot(&normal), normal),
            Self::Cylinder { point, axis, radius } => {
                let (_, distance, radial) = polar(at - point, axis);
                (distance - radius, radial)
            }
            Self::Cone { point, axis, radius, half_angle } => {
                let ((height, distance, radial), (sin, cos)) = (polar(at - point, axis), half_angle.sin_cos());
                ((distance - radius) * cos - height * sin, radial * cos - axis * sin)
            }
            Self::Sphere { centre, radius } => {
                let (_, distance, radial) = polar(at - centre, Vector::zeros());
                (distance - radius, radial)
            }
            Self::Torus { centre, axis, major_radius, radius } => {
                let (height, distance, radial) = polar(at - centre, axis);
                let (_, distance, normal) = polar(radial * (distance - major_radius) + axis * height, Vector::zeros());
                (distance - radius, normal)
            }
        }
    }

    /// Signed.
    #[inline(always)]
    pub fn distance(&self, at: Vector) -> f64 {
        self.measure(at).0
    }

    /// At the place nearest to a point.
    #[inline]
    pub fn normal(&self, at: Vector) -> Vector {
        self.measure(at).1
    }

    /// The place nearest to a point.
    pub fn project(&self, at: Vector) -> Vector {
        let (distance, normal) = self.measure(at);
        at - normal * distance
    }

    /// The place near `start` that lies on all the surfaces, or that misses them least, by Gauss and Newton's method.
    pub fn intersection(surfaces: &[Self], start: Vector) -> Vector {
        // The damping keeps a point still along whatever the surfaces leave free.
        const DAMPING: f64 = 1e-4;
        (0..5).fold(start, |at, _| {
            let (mut stiffness, mut pull) = (Matrix3::identity() * DAMPING, Vector::zeros());
            for (distance, normal) in surfaces.iter().map(|surface| surface.measure(at)) {
                stiffness += normal * normal.transpose();
                pull += normal * distance;
            }
            at - stiffness.cholesky().map_or(Vector::zeros(), |factors| factors.solve(&pull))
        })
    }

    /// A point of its axis of revolution and the direction, if it has just one.
    pub fn axis(&self) -> Option<(Vector, Vector)> {
        match *self {
            Self::Cylinder { point, axis, .. } | Self::Cone { point, axis, .. } => Some((point, axis)),
            Self::Torus { centre, axis, .. } => Some((centre, axis)),
            Self::Plane { .. } | Self::Sphere { .. } => None,
        }
    }

    /// Of its tightest bend, and infinite for a plane.
    pub fn radius(&self) -> f64 {
        match *self {
            Self::Plane { .. } => f64::INFINITY,
            Self::Cylinder { radius, .. }
            | Self::Cone { radius, .. }
            | Self::Sphere { radius, .. }
            | Self::Torus { radius, .. } => radius,
        }
    }

    /// The same surface, described from a `point` that is as near to `middle` as can be. A cone's axis points to its
    /// wide end.
    pub(crate) fn centred(self, middle: Vector) -> Self {
        match self {
            Self::Plane { normal, .. } => Self::Plane { point: self.project(middle), normal },
            Self::Cylinder { point, axis, radius } => {
                Self::Cylinder { point: point + axis * axis.dot(&(middle - point)), axis, radius }
            }
            Self::Cone { point, axis, radius, half_angle } => {
                let height = axis.dot(&(middle - point));
                Self::Cone {
                    point: point + axis * height,
                    axis: axis * half_angle.signum(),
                    radius: radius + height * half_angle.tan(),
                    half_angle: half_angle.abs(),
                }
            }
            Self::Sphere { .. } | Self::Torus { .. } => self,
        }
    }

    /// Moved, offset along its normal, and with its cone's angle or its torus's major radius raised by `reshape`.
    pub fn changed(self, motion: &Isometry3<f64>, offset: f64, reshape: f64) -> Self {
        let place = |point: Vector| motion.transform_point(&point.into()).coords;
        match self {
            Self::Plane { point, normal } => {
                Self::Plane { point: place(point + normal * offset), normal: motion * normal }
            }
            Self::Cylinder { point, axis, radius } => {
                Self::Cylinder { point: place(point), axis: motion * axis, radius: radius + offset }
            }
            Self::Cone { point, axis, radius, half_angle } => Self::Cone {
                point: place(point - axis * (offset * half_angle.sin())),
                axis: motion * axis,
                radius: radius + offset * half_angle.cos(),
                half_angle: half_angle + reshape,
            },
            Self::Sphere { centre, radius } => Self::Sphere { centre: place(centre), radius: radius + offset },
            Self::Torus { centre, axis, major_radius, radius } => Self::Torus {
                centre: place(centre),
                axis: motion * axis,
                major_radius: major_radius + reshape,
                radius: radius + offset,
            },
        }
    }

    /// How fast [`changed`](Self::changed)'s `reshape` moves the surface along its `normal` near a point.
    #[inline]
    pub(crate) fn reshaping(&self, at: Vector, normal: Vector) -> f64 {
        match *self {
            Self::Cone { point, axis, radius, .. } => {
                let (height, distance, radial) = polar(at - point, axis);
                height * normal.dot(&radial) - (distance - radius) * normal.dot(&axis)
            }
            Self::Torus { centre, axis, .. } => normal.dot(&polar(at - centre, axis).2),
            _ => 0.0,
        }
    }
}
