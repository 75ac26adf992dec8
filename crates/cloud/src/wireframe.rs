//! Corners, and the curves between them.

use std::collections::HashSet;

use crate::Point;
use crate::vector::distance;

/// The creases and open rims of a surface, in the cloud's coordinates.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Wireframe {
    /// Where a crease ends, three or more meet, or one turns by over 30°.
    pub corners: Vec<Point>,
    /// A curve that ends at a corner has exactly that point as its first or last.
    pub curves: Vec<Curve>,
    /// Where an open rim turns by over 30°, and no crease has a corner.
    pub boundary_corners: Vec<Point>,
}

/// One crease or rim.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Curve {
    /// What it was recognised as.
    pub shape: CurveShape,
    /// Whether the last point joins the first, which is not repeated.
    pub closed: bool,
    /// Whether it is an open rim, and no crease.
    pub boundary: bool,
    /// How far the surface turns across it: 90 on a box. A rim has none, nor has a crease whose faces do not show it.
    pub angle_deg: Option<f64>,
    /// They follow the curve closely, whatever its shape.
    pub points: Vec<Point>,
    /// The numbers of the faces that were found beside it: two at most, and one for a rim.
    pub faces: Vec<usize>,
    /// The root mean square scatter of the points that fix it, in the cloud's units.
    pub residual: f64,
    /// Whether it is an outer edge of the material, if that side is known.
    pub convex: Option<bool>,
}

/// The kind of a curve, with what its points do not say exactly.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum CurveShape {
    /// Straight from the first point to the last.
    Line,
    /// A circle if the curve is closed, and else an arc. The points run anticlockwise about the unit normal.
    Round {
        /// Of the circle.
        centre: Point,
        /// Of its plane.
        normal: Point,
        /// In the cloud's units.
        radius: f64,
    },
    /// Anything else.
    #[default]
    Polyline,
}

impl Wireframe {
    /// With every z divided by `scale`. A circle or an arc that this makes an ellipse becomes a polyline.
    pub fn with_heights_over(mut self, scale: f64) -> Self {
        /// The cosine of 2°.
        const LEVEL: f64 = 0.9994;
        for curve in self.curves.iter_mut().filter(|_| scale != 1.0) {
            curve.shape = match curve.shape {
                CurveShape::Round { normal, .. } if normal[2].abs() < LEVEL => CurveShape::Polyline,
                CurveShape::Round { centre: [x, y, z], normal, radius } => {
                    let normal = [normal[0], normal[1], normal[2] * scale];
                    let normal = normal.map(|part| part / distance(normal, [0.0; 3]));
                    CurveShape::Round { centre: [x, y, z / scale], normal, radius }
                }
                shape => shape,
            };
        }
        let points = self.curves.iter_mut().flat_map(|curve| &mut curve.points);
        points.chain(&mut self.corners).chain(&mut self.boundary_corners).for_each(|point| point[2] /= scale);
        self
    }

    /// Keeps each corner once, and only if a curve of its own kind ends there.
    pub fn drop_bare_corners(&mut self) {
        let key = |point: &Point| point.map(f64::to_bits);
        let mut kept = HashSet::new();
        for (corners, boundary) in [(&mut self.corners, false), (&mut self.boundary_corners, true)] {
            let curves = self.curves.iter().filter(|curve| curve.boundary == boundary);
            let ends: HashSet<_> =
                curves.flat_map(|curve| [&curve.points[0], &curve.points[curve.points.len() - 1]]).map(key).collect();
            corners.retain(|corner| ends.contains(&key(corner)) && kept.insert(key(corner)));
        }
    }
}

impl Curve {
    /// `line`, `circle`, `arc` or `polyline`.
    pub fn kind(&self) -> &'static str {
        match self.shape {
            CurveShape::Line => "line",
            CurveShape::Round { .. } if self.closed => "circle",
            CurveShape::Round { .. } => "arc",
            CurveShape::Polyline => "polyline",
        }
    }

    /// The ends of each straight piece, the closing one included.
    pub fn segments(&self) -> impl Iterator<Item = [Point; 2]> + '_ {
        let next = self.points.iter().skip(1).chain(self.points.first().filter(|_| self.closed));
        self.points.iter().zip(next).map(|(&from, &to)| [from, to])
    }

    /// Its first and its last point, unless it is closed.
    pub fn ends(&self) -> impl Iterator<Item = Point> + '_ {
        self.points.first().into_iter().chain(self.points.last()).copied().filter(|_| !self.closed)
    }

    /// Along its points.
    pub fn length(&self) -> f64 {
        self.segments().map(|[from, to]| distance(from, to)).sum()
    }
}
