//! Code that is compiled once for each instruction set. The results are the same with any.
//!
//! Only inlined code gains, so mark all that such code calls `#[inline(always)]`.

mod lanes;
pub mod sort;
mod wide;

pub use lanes::{COLUMNS, Lanes, Line, OnLanes, ZERO};
pub use pulp::{Arch, Scalar, Simd};
pub use wide::{Mask, Wide};

/// Runs plain loops with the widest instructions that this processor has.
#[inline(always)]
pub fn vectorised<T>(work: impl FnOnce() -> T) -> T {
    // The `FnOnce` bound matters: any other kind of closure is called through a shim that is not inlined.
    Arch::new().dispatch(work)
}

#[doc(hidden)]
#[inline(always)]
pub fn vectorised_for<T>(simd: impl Simd, work: impl FnOnce() -> T) -> T {
    simd.vectorize(work)
}

/// The same for code that names its instructions: `with_simd!(|simd| ...)`.
#[macro_export]
macro_rules! with_simd {
    (|$simd:ident| $body:expr) => {
        match $crate::simd::Arch::new() {
            #[cfg(target_arch = "x86_64")]
            $crate::simd::Arch::V4($simd) => $crate::with_simd!($simd, $body),
            #[cfg(target_arch = "x86_64")]
            $crate::simd::Arch::V3($simd) => $crate::with_simd!($simd, $body),
            #[cfg(target_arch = "aarch64")]
            $crate::simd::Arch::Neon($simd) => $crate::with_simd!($simd, $body),
            _ => {
                let $simd = $crate::simd::Scalar;
                $body
            }
        }
    };
    ($simd:ident, $body:expr) => {
        $crate::simd::vectorised_for(
            $simd,
            #[inline(always)]
            || $body,
        )
    };
}
