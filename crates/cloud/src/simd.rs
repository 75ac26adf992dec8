//! SIMD from plain code: loops over small arrays, compiled once for each instruction set.

use std::ops::{Add, Div, Mul, Sub};

/// Runs `work` with the widest instructions that this processor has. The results are the same with any.
///
/// Only inlined code gains, so mark the closure, and all that it calls, `#[inline(always)]`.
#[inline(always)]
pub fn vectorised<T>(work: impl FnOnce() -> T) -> T {
    // The `FnOnce` bound matters: any other kind of closure is called through a shim that is not inlined.
    pulp::Arch::new().dispatch(work)
}

/// `N` numbers that go through the same arithmetic.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Lanes<const N: usize>(pub [f64; N]);

impl<const N: usize> Lanes<N> {
    /// The same value in each lane.
    #[inline(always)]
    pub fn splat(value: f64) -> Self {
        Self([value; N])
    }

    /// Each lane's value from its number.
    #[inline(always)]
    pub fn from_fn(value: impl Fn(usize) -> f64) -> Self {
        let mut lanes = [0.0; N];
        for (lane, slot) in lanes.iter_mut().enumerate() {
            *slot = value(lane);
        }
        Self(lanes)
    }

    /// Changes each lane.
    #[inline(always)]
    pub fn map(self, change: impl Fn(f64) -> f64) -> Self {
        Self::from_fn(|lane| change(self.0[lane]))
    }

    /// `yes` in the lanes that are at least zero, and `no` in the others.
    #[inline(always)]
    pub fn choose(self, yes: Self, no: Self) -> Self {
        Self::from_fn(|lane| if self.0[lane] >= 0.0 { yes.0[lane] } else { no.0[lane] })
    }
}

macro_rules! operators {
    ($($name:ident $method:ident),*) => {$(
        impl<const N: usize> $name for Lanes<N> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self::from_fn(|lane| self.0[lane].$method(other.0[lane]))
            }
        }
    )*};
}

operators!(Add add, Sub sub, Mul mul, Div div);
