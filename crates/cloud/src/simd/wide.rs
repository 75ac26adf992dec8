//! The same quantity for several points, one in each lane of a register.

use std::ops::{Add, AddAssign, BitAnd, Div, Mul, Sub};

use pulp::Simd;

use crate::Number;

/// As many doubles as one register holds. Lanes never mix, so a point's result does not depend on their number.
#[derive(Clone, Copy, Debug)]
pub struct Wide<S: Simd>(S, S::f64s);

/// The lanes in which a comparison holds. None holds for a NaN.
#[derive(Clone, Copy)]
pub struct Mask<S: Simd>(S, S::m64s);

impl<S: Simd> Wide<S> {
    /// The same value in each lane.
    #[inline(always)]
    pub fn splat(simd: S, value: f64) -> Self {
        Self(simd, simd.splat_f64s(value))
    }

    /// `N` quantities, from each lane's own.
    #[inline(always)]
    pub fn gather<const N: usize>(simd: S, of_lane: impl Fn(usize) -> [f64; N]) -> [Self; N] {
        let mut all = [Self::splat(simd, 0.0); N];
        for lane in 0..S::F64_LANES {
            for (wide, value) in all.iter_mut().zip(of_lane(lane)) {
                wide.set(lane, value);
            }
        }
        all
    }

    /// Changes one lane's value.
    #[inline(always)]
    pub fn set(&mut self, lane: usize, value: f64) {
        bytemuck::cast_slice_mut(std::slice::from_mut(&mut self.1))[lane] = value;
    }

    /// One lane's value.
    #[inline(always)]
    pub fn lane(&self, lane: usize) -> f64 {
        bytemuck::cast_slice(std::slice::from_ref(&self.1))[lane]
    }

    /// One lane of a vector.
    #[inline(always)]
    pub fn point([x, y, z]: &[Self; 3], lane: usize) -> [f64; 3] {
        [x.lane(lane), y.lane(lane), z.lane(lane)]
    }

    /// One lane of `N` quantities, in single precision.
    #[inline(always)]
    pub fn narrow<const N: usize>(all: &[Self; N], lane: usize) -> [f32; N] {
        let mut values = [0.0; N];
        for (value, wide) in values.iter_mut().zip(all) {
            *value = wide.lane(lane) as f32;
        }
        values
    }

    /// Another number, in each lane.
    #[inline(always)]
    pub fn constant(self, value: f64) -> Self {
        Self::splat(self.0, value)
    }

    /// The square root.
    #[inline(always)]
    pub fn sqrt(self) -> Self {
        Self(self.0, self.0.sqrt_f64s(self.1))
    }

    /// The absolute value.
    #[inline(always)]
    pub fn abs(self) -> Self {
        Self(self.0, self.0.abs_f64s(self.1))
    }

    /// This times itself.
    #[inline(always)]
    pub fn square(self) -> Self {
        self * self
    }

    /// `self > other`.
    #[inline(always)]
    pub fn exceeds(self, other: Self) -> Mask<S> {
        Mask(self.0, self.0.greater_than_f64s(self.1, other.1))
    }

    /// `self >= bound`.
    #[inline(always)]
    pub fn at_least(self, bound: f64) -> Mask<S> {
        Mask(self.0, self.0.greater_than_or_equal_f64s(self.1, self.0.splat_f64s(bound)))
    }

    /// Neither zero, tiny, infinite nor NaN.
    #[inline(always)]
    pub fn is_normal(self) -> Mask<S> {
        self.abs().at_least(f64::MIN_POSITIVE) & self.constant(f64::INFINITY).exceeds(self.abs())
    }

    /// The lesser, or `other` if either is NaN.
    #[inline(always)]
    pub fn min(self, other: Self) -> Self {
        other.exceeds(self).select(self, other)
    }

    /// The greater, or `other` if either is NaN.
    #[inline(always)]
    pub fn max(self, other: Self) -> Self {
        self.exceeds(other).select(self, other)
    }
}

impl<S: Simd> Mask<S> {
    /// `yes` in these lanes, and `no` in the others.
    #[inline(always)]
    pub fn select(self, yes: Wide<S>, no: Wide<S>) -> Wide<S> {
        Wide(self.0, self.0.select_f64s(self.1, yes.1, no.1))
    }

    /// The same for three coordinates.
    #[inline(always)]
    pub fn select_vector(self, yes: [Wide<S>; 3], no: [Wide<S>; 3]) -> [Wide<S>; 3] {
        [self.select(yes[0], no[0]), self.select(yes[1], no[1]), self.select(yes[2], no[2])]
    }
}

impl<S: Simd> BitAnd for Mask<S> {
    type Output = Self;

    #[inline(always)]
    fn bitand(self, other: Self) -> Self {
        Self(self.0, self.0.and_m64s(self.1, other.1))
    }
}

impl<S: Simd> Number for Wide<S> {
    #[inline(always)]
    fn recip(self) -> Self {
        self.constant(1.0) / self
    }
}

impl<S: Simd> AddAssign for Wide<S> {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

macro_rules! operators {
    ($($name:ident $method:ident $instruction:ident),*) => {$(
        impl<S: Simd> $name for Wide<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(self.0, self.0.$instruction(self.1, other.1))
            }
        }

        impl<S: Simd> $name<f64> for Wide<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: f64) -> Self {
                self.$method(self.constant(other))
            }
        }
    )*};
}

operators!(Add add add_f64s, Sub sub sub_f64s, Mul mul mul_f64s, Div div div_f64s);
