//! Prisms, and what a good detector would say about them. Lengths are in spacings.

use std::f64::consts::TAU;

use nalgebra::Vector3;
use rand::RngExt;
use rand_distr::StandardNormal;
use sfd_cloud::{Mesh, Point, Wireframe, seeded};
use sfd_curves::{Evidence, Filter, trace};

pub type Vector = Vector3<f64>;

#[derive(Clone, Default)]
pub struct Labelled {
    pub points: Vec<Point>,
    pub score: Vec<f32>,
    pub sharp: Vec<bool>,
    pub boundary: Vec<bool>,
    pub offset: Vec<[f32; 3]>,
    pub spacing: Vec<f32>,
}

pub struct Part {
    pub mesh: Mesh,
    pub creases: Vec<[Point; 2]>,
    pub rims: Vec<[Point; 2]>,
}

impl Part {
    /// A convex outline about the origin, drawn up by `height`.
    pub fn prism(outline: &[[f64; 2]], height: f64) -> Self {
        let count = outline.len();
        let at = |corner: usize, z: f64| [outline[corner % count][0], outline[corner % count][1], z];
        let (mut vertices, mut creases) = (Vec::new(), Vec::new());
        for corner in 0..count {
            let ([a, b], [c, d]) = ([0.0, height].map(|z| at(corner, z)), [0.0, height].map(|z| at(corner + 1, z)));
            vertices.extend([a, c, d, a, d, b, a, c, [0.0; 3], b, d, [0.0, 0.0, height]]);
            creases.extend([[a, c], [b, d]]);
            let [a, middle, e] = [a, c, at(corner + 2, 0.0)].map(Vector::from);
            creases.extend(((middle - a).angle(&(e - middle)) > 18f64.to_radians()).then_some([c, d]));
        }
        Self { mesh: soup(vertices), creases, rims: Vec::new() }
    }

    pub fn block([x, y, z]: Point) -> Self {
        Self::prism(&[[-x, -y], [x, -y], [x, y], [-x, y]].map(|corner| corner.map(|side| side / 2.0)), z)
    }

    /// An open sheet, folded by `angle_deg` along y.
    pub fn roof(angle_deg: f64) -> Self {
        let (sin, cos) = (angle_deg.to_radians() / 2.0).sin_cos();
        let at = |x: f64, y: f64| [x * cos, y, -x.abs() * sin];
        let (ridge, mut vertices, mut rims) = ([at(0.0, 0.0), at(0.0, 50.0)], Vec::new(), Vec::new());
        for [a, b] in [-20.0, 20.0].map(|x| [at(x, 0.0), at(x, 50.0)]) {
            vertices.extend([ridge[0], a, b, ridge[0], b, ridge[1]]);
            rims.extend([[ridge[0], a], [a, b], [b, ridge[1]]]);
        }
        Self { mesh: soup(vertices), creases: vec![ridge], rims }
    }

    /// With `density` points to a square spacing, and `noise` on each axis, of which the offsets undo half.
    pub fn labelled(&self, density: f64, noise: f64, seed: u64) -> Labelled {
        let (mut random, mut labelled) = (seeded(seed, "oracle"), Labelled::default());
        for point in self.mesh.sample((self.mesh.area() * density) as usize, &mut random) {
            let mut gaussian = || Vector::from_fn(|_, _| random.sample(StandardNormal));
            let (way, shift) = (way_to(&self.creases, point), gaussian() * noise);
            let is_sharp = way.norm() < 1.0;
            labelled.points.push((Vector::from(point) + shift).into());
            labelled.score.push(if is_sharp { 0.95 } else { 0.01 });
            labelled.sharp.push(is_sharp);
            labelled.boundary.push(!is_sharp && way_to(&self.rims, point).norm() < 1.0);
            labelled.spacing.push(1.0);
            labelled.offset.push((way - shift / 2.0 + gaussian() * 0.08).cast().into());
        }
        labelled
    }
}

impl Labelled {
    pub fn evidence(&self) -> Evidence<'_> {
        let Self { points, score, sharp, boundary, offset, spacing } = self;
        Evidence { points, score, sharp, boundary, offset: Some(offset), spacing: Some(spacing) }
    }

    pub fn traced(&self) -> Wireframe {
        trace(&self.evidence(), &Filter::default()).unwrap()
    }
}

fn soup(vertices: Vec<Point>) -> Mesh {
    Mesh { triangles: (0..vertices.len() as u32 / 3).map(|t| [3 * t, 3 * t + 1, 3 * t + 2]).collect(), vertices }
}

pub fn way_to(segments: &[[Point; 2]], point: Point) -> Vector {
    let ways = segments.iter().map(|&[from, to]| {
        let (way, along) = (Vector::from(from) - Vector::from(point), Vector::from(to) - Vector::from(from));
        way + along * (-way.dot(&along) / along.norm_squared()).clamp(0.0, 1.0)
    });
    ways.min_by(|a, b| a.norm_squared().total_cmp(&b.norm_squared())).unwrap_or(Vector::repeat(1e6))
}

pub fn ellipse([x, y]: [f64; 2], sides: usize) -> Vec<[f64; 2]> {
    (0..sides).map(|side| (TAU * side as f64 / sides as f64).sin_cos()).map(|(sin, cos)| [x * cos, y * sin]).collect()
}

/// The corners, and then the creases of each kind: lines, arcs, circles and polylines.
pub fn census(wireframe: &Wireframe) -> (usize, [usize; 4]) {
    let count = |kind| wireframe.curves.iter().filter(|curve| !curve.boundary && curve.kind() == kind).count();
    (wireframe.corners.len(), ["line", "arc", "circle", "polyline"].map(count))
}
