//! Principal axes of a neighbourhood, in closed form.

use crate::Point;
use crate::vector::{add, cross, dot, scale, sub};

/// A symmetric 3×3 matrix, as `xx, yy, zz, xy, xz, yz`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Symmetric(pub [f64; 6]);

/// Eigenvalues in increasing order, and their unit vectors, whose signs mean nothing.
#[derive(Clone, Copy, Debug)]
pub struct Eigen {
    /// The eigenvalues, none below zero.
    pub values: [f64; 3],
    /// The eigenvectors. For a covariance, the first is the normal.
    pub axes: [Point; 3],
}

impl Symmetric {
    /// Adds `weight · v vᵀ`.
    #[inline(always)]
    pub fn add_outer(&mut self, [x, y, z]: Point, weight: f64) {
        let ([a, b, c], m) = (scale([x, y, z], weight), self.0);
        self.0 = [m[0] + a * x, m[1] + b * y, m[2] + c * z, m[3] + a * y, m[4] + a * z, m[5] + b * z];
    }

    /// The matrix times a number.
    #[inline(always)]
    pub fn scaled(&self, factor: f64) -> Self {
        let m = self.0;
        Self([m[0] * factor, m[1] * factor, m[2] * factor, m[3] * factor, m[4] * factor, m[5] * factor])
    }

    /// The matrix times a vector.
    #[inline(always)]
    pub fn times(&self, vector: Point) -> Point {
        let [xx, yy, zz, xy, xz, yz] = self.0;
        [dot([xx, xy, xz], vector), dot([xy, yy, yz], vector), dot([xz, yz, zz], vector)]
    }

    /// The part in the plane square to `normal`: `(I - n nᵀ) M (I - n nᵀ)`.
    #[inline(always)]
    pub fn flattened(mut self, normal: Point) -> Self {
        let tilt = self.times(normal);
        let ([a, b, c], [x, y, z]) = (sub(tilt, scale(normal, 0.5 * dot(normal, tilt))), normal);
        let removed = [2.0 * a * x, 2.0 * b * y, 2.0 * c * z, a * y + b * x, a * z + c * x, b * z + c * y];
        self.0.iter_mut().zip(removed).for_each(|(value, removed)| *value -= removed);
        self
    }

    /// The sum of the eigenvalues.
    #[inline(always)]
    pub fn trace(&self) -> f64 {
        self.0[0] + self.0[1] + self.0[2]
    }

    /// Decomposes a matrix without negative eigenvalues. One that is zero or not finite gives zeros and x, y, z.
    ///
    /// The eigenvalue that stands apart comes from the cubic, and the other two from the plane across its vector.
    /// That stays accurate when two are nearly equal, as they are on every plane and line.
    #[inline]
    pub fn eigen(&self) -> Eigen {
        const AXES: [Point; 3] = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];
        let mean = self.trace() / 3.0;
        if !mean.is_normal() {
            return Eigen { values: [0.0; 3], axes: AXES };
        }
        let [xx, yy, zz, xy, xz, yz] = self.scaled(mean.recip()).0;
        let rows = [[xx - 1.0, xy, xz], [xy, yy - 1.0, yz], [xz, yz, zz - 1.0]];
        let spread = ((dot(rows[0], rows[0]) + dot(rows[1], rows[1]) + dot(rows[2], rows[2])) / 6.0).sqrt();
        if spread < 1e-12 {
            return Eigen { values: [mean; 3], axes: AXES };
        }

        // The largest root of t³ - 3t = |det| lies between √3 and 2: a parabola, then two Newton steps.
        let det = dot(rows[0], cross(rows[1], rows[2])) / (spread * spread * spread);
        let newton = |t: f64| (2.0 * t * t * t + det.abs()) / (3.0 * t * t - 3.0);
        let apart = spread * newton(newton(1.7321 + det.abs() * (0.1607 - 0.0134 * det.abs()))).copysign(det);
        let [a, b, c] = [0, 1, 2].map(|row| sub(rows[row], scale(AXES[row], apart)));
        let axis = unit(longer(longer(cross(a, b), cross(b, c)), cross(c, a)));

        let u = unit(longer([-axis[2], 0.0, axis[0]], [0.0, axis[2], -axis[1]]));
        let v = cross(axis, u);
        let times = |w: Point| [dot(rows[0], w), dot(rows[1], w), dot(rows[2], w)];
        let (uu, uv, vv) = (dot(u, times(u)), dot(v, times(u)), dot(v, times(v)));
        let (middle, half) = (0.5 * (uu + vv), 0.5 * (uu - vv));
        let radius = (half * half + uv * uv).sqrt();
        let lead = half.abs() + radius + 1e-100;
        let (along_u, along_v) = if half >= 0.0 { (lead, uv) } else { (uv, lead) };
        let major = unit(add(scale(u, along_u), scale(v, along_v)));
        let minor = cross(axis, major);

        let value = |shifted: f64| ((shifted + 1.0) * mean).max(0.0);
        let (low, high, apart) = (value(middle - radius), value(middle + radius), value(apart));
        if det.is_sign_negative() {
            Eigen { values: [apart, low, high], axes: [axis, minor, major] }
        } else {
            Eigen { values: [low, high, apart], axes: [minor, major, axis] }
        }
    }
}

#[inline(always)]
fn longer(a: Point, b: Point) -> Point {
    if dot(a, a) >= dot(b, b) { a } else { b }
}

#[inline(always)]
fn unit(a: Point) -> Point {
    scale(a, dot(a, a).sqrt().recip())
}

/// Running sums over a growing neighbourhood. Feed it offsets from a nearby point, so that no digits are lost.
#[derive(Clone, Copy, Debug, Default)]
pub struct Moments {
    count: f64,
    sum: Point,
    squares: Symmetric,
}

impl Moments {
    /// The sums over the first few of `near`, for each of some increasing `sizes`.
    #[inline(always)]
    pub fn nested<const N: usize>(near: &[u32], sizes: [usize; N], offset: impl Fn(u32) -> Point) -> [Self; N] {
        let (mut all, mut moments, mut taken) = ([Self::default(); N], Self::default(), 0);
        for (sums, size) in all.iter_mut().zip(sizes) {
            near[taken..size].iter().for_each(|&other| moments.add(offset(other)));
            (*sums, taken) = (moments, size);
        }
        all
    }

    /// Takes one more offset.
    #[inline(always)]
    pub fn add(&mut self, offset: Point) {
        self.count += 1.0;
        self.sum = add(self.sum, offset);
        self.squares.add_outer(offset, 1.0);
    }

    /// The mean offset.
    #[inline(always)]
    pub fn centroid(&self) -> Point {
        scale(self.sum, self.count.recip())
    }

    /// The covariance about the centroid.
    #[inline(always)]
    pub fn covariance(&self) -> Symmetric {
        let mut covariance = self.squares.scaled(self.count.recip());
        covariance.add_outer(self.centroid(), -1.0);
        covariance
    }
}
