//! The boundary model: faces, loops, edges and vertices, which name each other by number.

use std::f64::consts::TAU;

use sfd_faces::{Kind, Surface};

use crate::{SplineCurve, SplineSurface, Vector};

/// A curve is drawn with so many points at most, however it winds.
const MOST_POINTS: usize = 2000;

/// The boundary of one or more solids.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Model {
    /// Where edges end.
    pub vertices: Vec<Vector>,
    /// Each is used by two faces, once in each direction.
    pub edges: Vec<Edge>,
    /// Every one is connected.
    pub faces: Vec<Face>,
    /// The faces of each body's shells: the outer one, and then those of its voids.
    pub bodies: Vec<Vec<Vec<usize>>>,
    /// How far an edge or a vertex may lie from the surfaces of its faces.
    pub tolerance: f64,
}

/// Where two faces meet.
#[derive(Clone, Debug, PartialEq)]
pub struct Edge {
    /// Its start and its end. A closed edge has one vertex twice.
    pub vertices: [usize; 2],
    /// The faces on its left and on its right, seen from outside.
    pub faces: [usize; 2],
    /// From its start to its end.
    pub curve: Curve,
    /// Whether its faces run smoothly into each other.
    pub is_tangent: bool,
}

/// Edges end to end, with their face on the left. Each comes with whether it is passed from its start to its end.
pub type Loop = Vec<(usize, bool)>;

/// A part of one surface.
#[derive(Clone, Debug, PartialEq)]
pub struct Face {
    /// What it lies on.
    pub geometry: Geometry,
    /// A whole sphere or torus has none.
    pub loops: Vec<Loop>,
    /// Whether it was measured anywhere, and does not only close a gap.
    pub is_seen: bool,
    /// Whether it is a flat triangle that stands for a part of the surface which nothing else fitted.
    pub is_facet: bool,
}

/// A surface, with the side that is outside the material.
#[derive(Clone, Debug, PartialEq)]
pub enum Geometry {
    /// One of the five kinds, and whether its own normal points outwards.
    Analytic(Surface, bool),
    /// Its normal points outwards.
    Spline(SplineSurface),
    /// None yet. A finished model has facets in its place.
    Mesh,
}

/// A curve from place 0 to place 1.
#[derive(Clone, Debug, PartialEq)]
pub enum Curve {
    /// Straight between two points.
    Line([Vector; 2]),
    /// `centre + axes[0] cos t + axes[1] sin t`. The first axis is the longer, and a circle's are equally long.
    Ellipse {
        /// Its centre.
        centre: Vector,
        /// From there to the curve.
        axes: [Vector; 2],
        /// The first and the last `t`, rising.
        angles: [f64; 2],
    },
    /// Any other.
    Spline(SplineCurve),
}

impl Geometry {
    /// A point's distance, which is positive outside, and the outward normal there.
    #[inline]
    pub fn measure(&self, at: Vector) -> Option<(f64, Vector)> {
        match self {
            Self::Analytic(surface, is_outward) => {
                let ((distance, normal), sign) = (surface.measure(at), if *is_outward { 1.0 } else { -1.0 });
                Some((distance * sign, normal * sign))
            }
            Self::Spline(spline) => Some(spline.measure(at)),
            Self::Mesh => None,
        }
    }

    /// The nearest place on it, or the point itself if it has no surface.
    pub fn project(&self, at: Vector) -> Vector {
        (0..2).fold(at, |at, _| self.measure(at).map_or(at, |(distance, normal)| at - normal * distance))
    }

    /// Its surface, if that is analytic.
    pub fn surface(&self) -> Option<Surface> {
        if let Self::Analytic(surface, _) = self { Some(*surface) } else { None }
    }

    /// Free-form, unless it is analytic.
    pub fn kind(&self) -> Kind {
        self.surface().map_or(Kind::Freeform, |surface| surface.kind())
    }

    /// A point's distance, and 0 if it has no surface. From a spline it is the height, as CAD takes it.
    pub(crate) fn miss(&self, at: Vector) -> f64 {
        let Some((distance, normal)) = self.measure(at) else { return 0.0 };
        let miss = if let Self::Spline(spline) = self { distance / normal.dot(&spline.up()) } else { distance };
        if miss.is_nan() { f64::INFINITY } else { miss.abs() }
    }
}

impl Curve {
    /// The point at a place.
    pub fn at(&self, place: f64) -> Vector {
        match self {
            Self::Line([from, to]) => from.lerp(to, place),
            Self::Ellipse { centre, axes: [x, y], angles: [first, last] } => {
                let (sin, cos) = (first + place * (last - first)).sin_cos();
                centre + x * cos + y * sin
            }
            Self::Spline(spline) => spline.at(place),
        }
    }

    /// `line`, `circle`, `arc`, `ellipse` or `spline`.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Line(_) => "line",
            Self::Ellipse { axes: [x, y], .. } if x.norm() > (1.0 + 1e-9) * y.norm() => "ellipse",
            Self::Ellipse { angles: [first, last], .. } if last - first > TAU - 1e-9 => "circle",
            Self::Ellipse { .. } => "arc",
            Self::Spline(_) => "spline",
        }
    }

    /// Points at even places, at most `step` apart, whose chords stray by about `sag` at most.
    pub fn points(&self, step: f64, sag: f64) -> Vec<Vector> {
        let mut count = if matches!(self, Self::Line(_)) { 1 } else { 4 };
        loop {
            let points: Vec<_> = (0..=count).map(|number| self.at(number as f64 / count as f64)).collect();
            let excess = |(number, ends): (usize, &[Vector])| {
                let (chord, middle) = (ends[1] - ends[0], self.at((number as f64 + 0.5) / count as f64));
                let aside = (middle - ends[0]).cross(&chord).norm() / chord.norm();
                (chord.norm() / step).max((aside / sag).sqrt())
            };
            let worst = points.windows(2).enumerate().map(excess).fold(0.0, f64::max);
            if worst <= 1.0 || count >= MOST_POINTS {
                return points;
            }
            count = (count as f64 * (1.1 * worst).min(64.0)).ceil().min(MOST_POINTS as f64) as usize;
        }
    }
}
