//! The covariance of a neighbourhood.

use crate::Point;
use crate::vector::{add, dot, scale, sub};

/// A symmetric 3×3 matrix, as `xx, yy, zz, xy, xz, yz`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Symmetric(pub [f64; 6]);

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
