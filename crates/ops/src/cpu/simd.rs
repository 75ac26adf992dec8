//! Loops that the compiler vectorises, for the instructions found at run time.

/// Compiles its body once for each instruction set, and runs the best. Only code inlined into the body gains.
macro_rules! vectorised {
    ($($body:tt)*) => {
        sfd_cloud::vectorised(#[inline(always)] || { $($body)* })
    };
}
pub(super) use vectorised;

#[inline(always)]
pub fn add(sum: &mut [f32], term: &[f32]) {
    sum.iter_mut().zip(term).for_each(|(sum, term)| *sum += term);
}

#[inline(always)]
pub fn add_scaled(sum: &mut [f32], term: &[f32], factor: f32) {
    sum.iter_mut().zip(term).for_each(|(sum, term)| *sum += term * factor);
}

#[inline(always)]
pub fn larger(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

/// `e^x` for `x ≤ 0`, without a call that would stop vectorisation. It stops falling at `e^-40`, before products
/// with it become subnormal and slow.
#[inline(always)]
pub fn exp(x: f32) -> f32 {
    // Adding this leaves the nearest integer in the low bits of the mantissa.
    const ROUND: f32 = 12_582_912.0;
    let x = larger(-40.0, x);
    let shifted = x.mul_add(std::f32::consts::LOG2_E, ROUND);
    let r = (ROUND - shifted).mul_add(std::f32::consts::LN_2, x);
    // The series, in pairs of terms that do not wait on each other.
    let (square, low, middle) = (r * r, 1.0 + r, r.mul_add(1.0 / 6.0, 0.5));
    let high = square.mul_add(1.0 / 720.0, r.mul_add(1.0 / 120.0, 1.0 / 24.0));
    let series = square.mul_add(square.mul_add(high, middle), low);
    f32::from_bits(series.to_bits().wrapping_add(shifted.to_bits() << 23))
}

/// The part of `gradient` that gets back through a ReLU whose result was `output`.
#[inline(always)]
pub fn gate(output: f32, gradient: f32) -> f32 {
    if output > 0.0 { gradient } else { 0.0 }
}

/// Gives a maximum's gradient to the first value that `wins` it, and leaves none for its ties.
#[inline(always)]
pub fn claim(gradient: &mut f32, wins: bool) -> f32 {
    let share = if wins { *gradient } else { 0.0 };
    *gradient -= share;
    share
}

#[cfg(test)]
mod tests {
    #[test]
    fn exp_is_accurate() {
        for x in (0..4000).map(|step| step as f32 * -0.01) {
            assert!((super::exp(x) / x.exp() - 1.0).abs() < 5e-6, "at {x}");
        }
    }
}
