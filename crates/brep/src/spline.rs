//! Cubic B-splines with even knots: curves, and faired surfaces that are heights over a plane.

use sfd_cloud::vector::perpendiculars;
use sfd_mesh::span;

use crate::Vector;
use crate::squares::LeastSquares;

/// Of a pole's second differences, against the samples of one span.
const FAIRNESS: f64 = 0.002;
/// Of a point that the spline must pass through, against a sample.
const PINNED: f64 = 3000.0;

/// The first of the four poles that bear on a `place` from 0 to 1, their weights, and the weights' derivatives.
fn basis(place: f64, poles: usize) -> (usize, [f64; 4], [f64; 4]) {
    let spans = (poles - 3) as f64;
    let at = place.clamp(0.0, 1.0) * spans;
    let first = (at as usize).min(poles - 4);
    let (t, s) = (at - first as f64, 1.0 - (at - first as f64));
    let middle = |t: f64| (t * t * (3.0 * t - 6.0) + 4.0) / 6.0;
    let slope = |t: f64| t * (1.5 * t - 2.0) * spans;
    let weights = [s.powi(3) / 6.0, middle(t), middle(s), t.powi(3) / 6.0];
    (first, weights, [-s * s / 2.0 * spans, slope(t), -slope(s), t * t / 2.0 * spans])
}

/// The poles of the same spline with four knots at either end, so that it starts and ends at a pole, as CAD has it.
fn clamped(mut poles: Vec<Vector>) -> Vec<Vector> {
    if let [a, b, c, d] = poles[..] {
        return vec![(a + 4.0 * b + c) / 6.0, (2.0 * b + c) / 3.0, (b + 2.0 * c) / 3.0, (b + 4.0 * c + d) / 6.0];
    }
    for _ in 0..2 {
        (poles[0], poles[1]) = ((poles[0] + 4.0 * poles[1] + poles[2]) / 6.0, (2.0 * poles[1] + poles[2]) / 3.0);
        poles.reverse();
    }
    poles
}

/// A curve from place 0 to place 1.
#[derive(Clone, Debug, PartialEq)]
pub struct SplineCurve {
    poles: Vec<Vector>,
}

impl SplineCurve {
    /// From the first of some evenly spaced points to the last, and near the others.
    pub(crate) fn fit(points: &[Vector], spans: usize) -> Self {
        let last = points.len() - 1;
        let [x, y, z] = [0, 1, 2].map(|axis| {
            let mut equations = LeastSquares::new(spans + 3);
            for (number, point) in points.iter().enumerate() {
                let (first, weights, _) = basis(number as f64 / last as f64, spans + 3);
                let terms = [0, 1, 2, 3].map(|pole| (first + pole, weights[pole]));
                equations.add(&terms, (point - points[0])[axis], if number % last == 0 { 1e8 } else { 1.0 });
            }
            for pole in 0..spans {
                equations.add(&[(pole, 1.0), (pole + 1, -3.0), (pole + 2, 3.0), (pole + 3, -1.0)], 0.0, 1e-5);
            }
            equations.solve()
        });
        Self { poles: (0..spans + 3).map(|pole| points[0] + Vector::new(x[pole], y[pole], z[pole])).collect() }
    }

    /// The point at a place.
    pub fn at(&self, place: f64) -> Vector {
        let (first, weights, _) = basis(place, self.poles.len());
        self.poles[first..].iter().zip(weights).map(|(pole, weight)| pole * weight).sum()
    }

    /// Its poles, for even knots of which the first and the last count four times.
    pub fn poles(&self) -> Vec<Vector> {
        clamped(self.poles.clone())
    }
}

/// Heights over a rectangle. Its normal is on the side that they are counted to.
#[derive(Clone, Debug, PartialEq)]
pub struct SplineSurface {
    origin: Vector,
    /// The rectangle's longer side, its shorter one, and the way up, each of unit length.
    axes: [Vector; 3],
    size: [f64; 2],
    /// Of the poles along each side.
    counts: [usize; 2],
    heights: Vec<f64>,
}

/// What a surface is fitted to.
pub(crate) struct Sheet {
    pub up: Vector,
    /// Points, each with its normal.
    pub samples: Vec<(Vector, Vector)>,
    /// Points that it must pass through.
    pub pins: Vec<Vector>,
    /// Of the samples.
    pub spacing: f64,
}

impl Sheet {
    /// With knots about `step` apart, if that takes no more than `most` poles.
    pub fn fit(&self, step: f64, most: usize) -> Option<SplineSurface> {
        let mut surface = self.flat(step);
        let SplineSurface { counts, size, axes, .. } = surface;
        let mut equations = LeastSquares::new(Some(counts[0] * counts[1]).filter(|&poles| poles <= most)?);
        let mut ask = |at: Vector, normal: Option<Vector>, weight: f64| {
            let (height, rows) = surface.terms(at);
            let terms = rows.map(|(pole, [value, ..])| (pole, value));
            equations.add(&terms, height, weight);
            // Normals hold a strip that is one sample wide.
            for (axis, normal) in [0, 1].into_iter().filter_map(|axis| Some((axis, normal?))) {
                let terms = rows.map(|(pole, own)| (pole, own[1 + axis]));
                let slope = -normal.dot(&axes[axis]) / normal.dot(&axes[2]).max(0.3);
                equations.add(&terms, slope, 0.02 * self.spacing.powi(2));
            }
        };
        self.samples.iter().for_each(|&(at, normal)| ask(at, Some(normal), 1.0));
        self.pins.iter().for_each(|&at| ask(at, None, PINNED));
        let [along, across] = [0, 1].map(|axis| size[axis] / (counts[axis] - 3) as f64);
        let fairness = FAIRNESS * along * across / self.spacing.powi(2);
        for (i, j) in (0..counts[0]).flat_map(|i| (0..counts[1]).map(move |j| (i, j))) {
            let (pole, row) = (i * counts[1] + j, counts[1]);
            for (stride, _) in [(row, i + 2 < counts[0]), (1, j + 2 < row)].into_iter().filter(|own| own.1) {
                equations.add(&[(pole, 1.0), (pole + stride, -2.0), (pole + 2 * stride, 1.0)], 0.0, fairness);
            }
            if i + 1 < counts[0] && j + 1 < row {
                let twist = [(pole, 1.0), (pole + 1, -1.0), (pole + row, -1.0), (pole + row + 1, 1.0)];
                equations.add(&twist, 0.0, 2.0 * fairness);
            }
        }
        surface.heights = equations.solve();
        Some(surface)
    }

    /// The smallest of some rectangles around the points, with a margin for the edges to be found in.
    fn flat(&self, step: f64) -> SplineSurface {
        let ([x, y], first) = (perpendiculars(self.up.into()).map(Vector::from), self.samples[0].0);
        let rectangle = |turn: u8| {
            let (sin, cos) = (f64::from(turn) * 15f64.to_radians()).sin_cos();
            let axes = [x * cos + y * sin, y * cos - x * sin, self.up];
            let points = self.samples.iter().map(|sample| &sample.0).chain(&self.pins);
            let (low, high) = span(points.map(|at| Vector::from(axes.map(|axis| axis.dot(&(at - first))))));
            let (low, high) = (low.add_scalar(-3.0 * self.spacing), high.add_scalar(3.0 * self.spacing));
            let size = [high.x - low.x, high.y - low.y];
            let counts = size.map(|side| (side / step).ceil() as usize + 3);
            SplineSurface { origin: first + axes[0] * low.x + axes[1] * low.y, axes, size, counts, heights: Vec::new() }
        };
        let narrowest = (0..12).map(rectangle).min_by(|a, b| a.size[1].total_cmp(&b.size[1]));
        narrowest.expect("there are twelve")
    }
}

impl SplineSurface {
    /// A point's own height, and the poles under it, each with its weight in the height and in the two slopes.
    fn terms(&self, at: Vector) -> (f64, [(usize, [f64; 3]); 16]) {
        let [x, y, height] = self.axes.map(|axis| axis.dot(&(at - self.origin)));
        let [(i, u, du), (j, v, dv)] =
            [(x, 0), (y, 1)].map(|(at, axis)| basis(at / self.size[axis], self.counts[axis]));
        let term = |number: usize| {
            let (a, b) = (number / 4, number % 4);
            ((i + a) * self.counts[1] + j + b, [u[a] * v[b], du[a] * v[b] / self.size[0], u[a] * dv[b] / self.size[1]])
        };
        (height, std::array::from_fn(term))
    }

    /// A near point's signed distance, and the normal there.
    pub fn measure(&self, at: Vector) -> (f64, Vector) {
        let (height, terms) = self.terms(at);
        let own: Vector = terms.iter().map(|&(pole, weights)| Vector::from(weights) * self.heights[pole]).sum();
        let normal = (self.axes[2] - self.axes[0] * own[1] - self.axes[1] * own[2]).normalize();
        ((height - own[0]) * normal.dot(&self.axes[2]), normal)
    }

    /// The two parameters of the point under another, counted in knots.
    pub fn parameters(&self, at: Vector) -> [f64; 2] {
        [0, 1].map(|axis| self.axes[axis].dot(&(at - self.origin)) / self.size[axis] * (self.counts[axis] - 3) as f64)
    }

    /// Whether a point lies over its rectangle.
    pub(crate) fn holds(&self, at: Vector) -> bool {
        (0..2).all(|axis| (0.0..self.size[axis]).contains(&self.axes[axis].dot(&(at - self.origin))))
    }

    /// The way that heights are counted.
    pub fn up(&self) -> Vector {
        self.axes[2]
    }

    /// Its poles in rows, for knots as in [`SplineCurve::poles`].
    pub fn poles(&self) -> Vec<Vec<Vector>> {
        let place = |pole: usize, axis: usize| (pole as f64 - 1.0) * self.size[axis] / (self.counts[axis] - 3) as f64;
        let pole = |i: usize, j: usize| {
            let height = self.heights[i * self.counts[1] + j];
            self.origin + self.axes[0] * place(i, 0) + self.axes[1] * place(j, 1) + self.axes[2] * height
        };
        let column = |j: usize| clamped((0..self.counts[0]).map(|i| pole(i, j)).collect());
        let columns: Vec<_> = (0..self.counts[1]).map(column).collect();
        (0..self.counts[0]).map(|i| clamped(columns.iter().map(|column| column[i]).collect())).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// De Boor's algorithm, on clamped even knots.
    fn de_boor(poles: &[Vector], place: f64) -> Vector {
        let spans = poles.len() - 3;
        let (knot, at) = (|number: usize| (number.clamp(3, spans + 3) - 3) as f64, place * spans as f64);
        let first = (at as usize).min(spans - 1);
        let mut points = poles[first..first + 4].to_vec();
        for (level, j) in (1..4).flat_map(|level| (level..4).rev().map(move |j| (level, j))) {
            let (low, high) = (knot(first + j), knot(first + j + 4 - level));
            points[j] = points[j - 1].lerp(&points[j], (at - low) / (high - low));
        }
        points[3]
    }

    #[test]
    fn clamped_poles_give_the_same_curve_and_surface() {
        let helix: Vec<_> =
            (0..50).map(|step| f64::from(step) / 10.0).map(|t| Vector::new(t.cos(), t.sin(), t)).collect();
        for (spans, place) in [1, 2, 3, 9].into_iter().flat_map(|spans| [0.0, 0.13, 0.6, 1.0].map(|at| (spans, at))) {
            let curve = SplineCurve::fit(&helix, spans);
            assert!((de_boor(&curve.poles(), place) - curve.at(place)).norm() < 1e-12);
            assert!((curve.at(1.0) - helix[49]).norm() < 1e-6);
        }
        let on_saddle =
            |x: f64, y: f64| (Vector::new(x, y, 0.3 * x * y), Vector::new(-0.3 * y, -0.3 * x, 1.0).normalize());
        let samples =
            (0..900).map(|step| on_saddle(f64::from(step % 30) / 15.0, f64::from(step / 30) / 30.0)).collect();
        let surface = Sheet { up: Vector::z(), samples, pins: Vec::new(), spacing: 0.05 }.fit(0.4, 1000).unwrap();
        let at = de_boor(&Vec::from_iter(surface.poles().iter().map(|row| de_boor(row, 0.3))), 0.8);
        assert!(surface.measure(at).0.abs() < 1e-12 && (on_saddle(at.x, at.y).0 - at).norm() < 1e-3);
    }
}
