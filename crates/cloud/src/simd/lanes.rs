//! Arithmetic on sixteen values at once. It names its instructions, since in long loops the compiler does not find them.

use pulp::Simd;

/// The columns that are worked on at once.
pub const COLUMNS: usize = 16;

/// That many values of one row.
pub type Lanes = [f32; COLUMNS];

/// Lanes that are all zero.
pub const ZERO: Lanes = [0.0; COLUMNS];

/// Lanes on a cache line of their own.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Line(pub Lanes);

/// The results are the same with any instructions.
pub trait OnLanes: Simd {
    /// `a + b`.
    #[inline(always)]
    fn plus(self, a: Lanes, b: Lanes) -> Lanes {
        each::<Self>(
            [a, b, b],
            #[inline(always)]
            |a, b, _| self.add_f32s(a, b),
        )
    }

    /// `a × b`.
    #[inline(always)]
    fn times(self, a: Lanes, b: Lanes) -> Lanes {
        each::<Self>(
            [a, b, b],
            #[inline(always)]
            |a, b, _| self.mul_f32s(a, b),
        )
    }

    /// `lanes × factor + sum`, rounded once.
    #[inline(always)]
    fn fused(self, lanes: Lanes, factor: f32, sum: Lanes) -> Lanes {
        let factor = self.splat_f32s(factor);
        each::<Self>(
            [lanes, sum, sum],
            #[inline(always)]
            |lanes, sum, _| self.mul_add_f32s(lanes, factor, sum),
        )
    }

    /// `b` if either is NaN, so that a diverged network shows in the loss.
    #[inline(always)]
    fn larger(self, a: Lanes, b: Lanes) -> Lanes {
        each::<Self>(
            [a, b, b],
            #[inline(always)]
            // The wider registers' own maximum treats NaN just so.
            |a, b, _| {
                if Self::F32_LANES >= 8 {
                    self.max_f32s(a, b)
                } else {
                    self.select_f32s(self.greater_than_f32s(a, b), a, b)
                }
            },
        )
    }

    /// The lanes' sum, by halves.
    #[inline(always)]
    fn total(self, mut lanes: Lanes) -> f32 {
        // Within a register of eight or more, the instructions add in just this order.
        let width = if Self::F32_LANES >= 8 { Self::F32_LANES } else { 1 };
        for half in [8, 4, 2, 1] {
            for c in 0..if half >= width { half } else { 0 } {
                lanes[c] += lanes[c + half];
            }
        }
        if width > 1 { self.reduce_sum_f32s(Self::as_simd_f32s(&lanes).0[0]) } else { lanes[0] }
    }

    /// The part of `gradient` that gets back through a ReLU whose input was `x`.
    #[inline(always)]
    fn gate(self, x: Lanes, gradient: Lanes) -> Lanes {
        let zero = self.splat_f32s(0.0);
        each::<Self>(
            [x, gradient, x],
            #[inline(always)]
            |x, gradient, _| self.select_f32s(self.greater_than_f32s(x, zero), gradient, zero),
        )
    }

    /// Gives a maximum's gradient to the first `x` that is the `largest`, and leaves none for its ties.
    #[inline(always)]
    fn claim(self, gradient: &mut Lanes, x: Lanes, largest: Lanes) -> Lanes {
        let zero = self.splat_f32s(0.0);
        let share = each::<Self>(
            [x, largest, *gradient],
            #[inline(always)]
            |x, largest, all| self.select_f32s(self.equal_f32s(x, largest), all, zero),
        );
        *gradient = self.fused(share, -1.0, *gradient);
        share
    }
}

impl<S: Simd> OnLanes for S {}

/// `step` on each register's worth.
#[inline(always)]
fn each<S: Simd>([mut a, b, c]: [Lanes; 3], step: impl Fn(S::f32s, S::f32s, S::f32s) -> S::f32s) -> Lanes {
    let (a_registers, b, c) = (S::as_mut_simd_f32s(&mut a).0, S::as_simd_f32s(&b).0, S::as_simd_f32s(&c).0);
    for register in 0..COLUMNS / S::F32_LANES {
        a_registers[register] = step(a_registers[register], b[register], c[register]);
    }
    a
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::simd::Scalar;

    #[test]
    fn the_widest_instructions_give_the_bits_of_the_plain_ones() {
        let mut random = crate::seeded(0, "lanes");
        for round in 0..100 {
            let [mut a, mut b]: [Lanes; 2] = random.random();
            assert_eq!(crate::with_simd!(|simd| simd.total(a)), Scalar.total(a));
            (a[round % COLUMNS], b[round / 7]) = (f32::NAN, f32::NAN);
            let larger = crate::with_simd!(|simd| simd.larger(a, b));
            assert_eq!(larger.map(f32::to_bits), Scalar.larger(a, b).map(f32::to_bits));
        }
    }
}
