//! A normal with the sign that Eigen 3.4's iterative `SelfAdjointEigenSolver` would give it.
//!
//! The sign is an accident of the method, so this takes the same steps: scale, reflect to tridiagonal form,
//! then implicit QR sweeps with Wilkinson's shift.

use sfd_cloud::vector::{add, scale, sub};
use sfd_cloud::{Point, Symmetric};

const MAX_SWEEPS: usize = 90;

/// The unit eigenvector of the smallest eigenvalue.
pub(crate) fn signed_normal(covariance: &Symmetric) -> Point {
    let largest = covariance.0.iter().fold(0.0, |largest: f64, value| largest.max(value.abs()));
    let mut form = Tridiagonal::new(covariance.0.map(|value| if largest.is_normal() { value / largest } else { 0.0 }));
    for _ in 0..MAX_SWEEPS {
        form.deflate();
        match form.beside.map(|value| value != 0.0) {
            [false, false] => break,
            [true, false] => form.sweep(0, 1),
            [false, true] => form.sweep(1, 2),
            [true, true] => form.sweep(0, 2),
        }
    }
    form.axes[(1..3).fold(0, |least, i| if form.diagonal[i] < form.diagonal[least] { i } else { least })]
}

/// A symmetric matrix in the basis `axes`, where its corners are zero.
struct Tridiagonal {
    diagonal: [f64; 3],
    beside: [f64; 2],
    axes: [Point; 3],
}

impl Tridiagonal {
    fn new([xx, yy, zz, xy, xz, yz]: [f64; 6]) -> Self {
        const X: Point = [1.0, 0.0, 0.0];
        if xz * xz <= f64::MIN_POSITIVE {
            return Self { diagonal: [xx, yy, zz], beside: [xy, yz], axes: [X, [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]] };
        }
        let length = (xy * xy + xz * xz).sqrt();
        let (cos, sin) = (xy * length.recip(), xz * length.recip());
        let moved = 2.0 * cos * yz + sin * (zz - yy);
        Self {
            diagonal: [xx, yy + sin * moved, zz - sin * moved],
            beside: [length, yz - cos * moved],
            axes: [X, [0.0, cos, sin], [0.0, sin, -cos]],
        }
    }

    fn deflate(&mut self) {
        for (value, pair) in self.beside.iter_mut().zip(self.diagonal.windows(2)) {
            if value.abs() < f64::MIN_POSITIVE || (*value / f64::EPSILON).powi(2) <= pair[0].abs() + pair[1].abs() {
                *value = 0.0;
            }
        }
    }

    /// The eigenvalue of the 2×2 block ending at `last` that is nearer to its last entry.
    fn shift(&self, last: usize) -> f64 {
        let (half, link) = (0.5 * (self.diagonal[last - 1] - self.diagonal[last]), self.beside[last - 1]);
        let pull = if half == 0.0 { link.abs() } else { link * (link / (half + half.hypot(link).copysign(half))) };
        self.diagonal[last] - pull
    }

    fn sweep(&mut self, first: usize, last: usize) {
        let (mut lead, mut bulge) = (self.diagonal[first] - self.shift(last), self.beside[first]);
        for i in first..last {
            if bulge == 0.0 {
                break;
            }
            let (cos, sin) = givens(lead, bulge);
            let turn = |a: f64, b: f64| (cos * a - sin * b, sin * a + cos * b);
            let (upper, lower) = (turn(self.diagonal[i], self.beside[i]), turn(self.beside[i], self.diagonal[i + 1]));
            self.diagonal[i] = turn(upper.0, lower.0).0;
            (self.beside[i], self.diagonal[i + 1]) = turn(upper.1, lower.1);
            if i > first {
                self.beside[i - 1] = turn(self.beside[i - 1], bulge).0;
            }
            lead = self.beside[i];
            if i + 1 < last {
                (bulge, self.beside[i + 1]) = turn(0.0, self.beside[i + 1]);
            }
            let (a, b) = (self.axes[i], self.axes[i + 1]);
            (self.axes[i], self.axes[i + 1]) = (sub(scale(a, cos), scale(b, sin)), add(scale(a, sin), scale(b, cos)));
        }
    }
}

/// The cosine and sine that turn `(a, b)` onto the positive first axis.
fn givens(a: f64, b: f64) -> (f64, f64) {
    let larger = a.abs().max(b.abs());
    let (a, b) = (a / larger, b / larger);
    let length = (a * a + b * b).sqrt();
    (a / length, -b / length)
}
