//! The covariance of a neighbourhood.

use std::ops::{Add, Mul, Sub};

use crate::Point;
use crate::vector::{add, dot, scale, sub};

/// A double, or [several](crate::simd::Wide) that go through the same arithmetic.
pub trait Number: Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> {
    /// One over this.
    fn recip(self) -> Self;
}

impl Number for f64 {
    #[inline(always)]
    fn recip(self) -> Self {
        1.0 / self
    }
}

/// A symmetric 3×3 matrix, as `xx, yy, zz, xy, xz, yz`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Symmetric<T = f64>(pub [T; 6]);

impl<T: Number> Symmetric<T> {
    /// Adds `weight · v vᵀ`.
    #[inline(always)]
    pub fn add_outer(&mut self, [x, y, z]: [T; 3], weight: T) {
        let ([a, b, c], m) = (scale([x, y, z], weight), self.0);
        self.0 = [m[0] + a * x, m[1] + b * y, m[2] + c * z, m[3] + a * y, m[4] + a * z, m[5] + b * z];
    }

    /// The matrix times a number.
    #[inline(always)]
    pub fn scaled(&self, factor: T) -> Self {
        let m = self.0;
        Self([m[0] * factor, m[1] * factor, m[2] * factor, m[3] * factor, m[4] * factor, m[5] * factor])
    }

    /// The matrix times a vector.
    #[inline(always)]
    pub fn times(&self, vector: [T; 3]) -> [T; 3] {
        let [xx, yy, zz, xy, xz, yz] = self.0;
        [dot([xx, xy, xz], vector), dot([xy, yy, yz], vector), dot([xz, yz, zz], vector)]
    }

    /// The sum of the eigenvalues.
    #[inline(always)]
    pub fn trace(&self) -> T {
        self.0[0] + self.0[1] + self.0[2]
    }
}

impl Symmetric {
    /// The part in the plane square to `normal`: `(I - n nᵀ) M (I - n nᵀ)`.
    #[inline(always)]
    pub fn flattened(mut self, normal: Point) -> Self {
        let tilt = self.times(normal);
        let ([a, b, c], [x, y, z]) = (sub(tilt, scale(normal, 0.5 * dot(normal, tilt))), normal);
        let removed = [2.0 * a * x, 2.0 * b * y, 2.0 * c * z, a * y + b * x, a * z + c * x, b * z + c * y];
        self.0.iter_mut().zip(removed).for_each(|(value, removed)| *value -= removed);
        self
    }
}

/// Running sums over a growing neighbourhood. Feed it offsets from a nearby point, so that no digits are lost.
#[derive(Clone, Copy, Debug, Default)]
pub struct Moments<T = f64> {
    count: T,
    sum: [T; 3],
    squares: Symmetric<T>,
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
        self.add_weighted(offset, 1.0);
    }
}

impl<T: Number> Moments<T> {
    /// Sums that all start at `zero`.
    #[inline(always)]
    pub fn starting_at(zero: T) -> Self {
        Self { count: zero, sum: [zero; 3], squares: Symmetric([zero; 6]) }
    }

    /// Takes an offset `weight` times.
    #[inline(always)]
    pub fn add_weighted(&mut self, offset: [T; 3], weight: T) {
        self.count = self.count + weight;
        self.sum = add(self.sum, scale(offset, weight));
        self.squares.add_outer(offset, weight);
    }

    /// The mean offset.
    #[inline(always)]
    pub fn centroid(&self) -> [T; 3] {
        scale(self.sum, self.count.recip())
    }

    /// The covariance about the centroid.
    #[inline(always)]
    pub fn covariance(&self) -> Symmetric<T> {
        let (Symmetric([xx, yy, zz, xy, xz, yz]), [x, y, z]) =
            (self.squares.scaled(self.count.recip()), self.centroid());
        Symmetric([xx - x * x, yy - y * y, zz - z * z, xy - x * y, xz - x * z, yz - y * z])
    }
}
