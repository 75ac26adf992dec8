//! Arithmetic on three coordinates, in either precision.

use std::ops::{Add, Mul, Sub};

/// `a + b`.
#[inline(always)]
pub fn add<T: Copy + Add<Output = T>>(a: [T; 3], b: [T; 3]) -> [T; 3] {
    [a[0] + b[0], a[1] + b[1], a[2] + b[2]]
}

/// `a - b`.
#[inline(always)]
pub fn sub<T: Copy + Sub<Output = T>>(a: [T; 3], b: [T; 3]) -> [T; 3] {
    [a[0] - b[0], a[1] - b[1], a[2] - b[2]]
}

/// `a` times a number.
#[inline(always)]
pub fn scale<T: Copy + Mul<Output = T>>(a: [T; 3], factor: T) -> [T; 3] {
    [a[0] * factor, a[1] * factor, a[2] * factor]
}

/// The dot product.
#[inline(always)]
pub fn dot<T: Copy + Add<Output = T> + Mul<Output = T>>(a: [T; 3], b: [T; 3]) -> T {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

/// The cross product.
#[inline(always)]
pub fn cross<T: Copy + Sub<Output = T> + Mul<Output = T>>(a: [T; 3], b: [T; 3]) -> [T; 3] {
    [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
}

/// The squared distance between two points.
#[inline(always)]
pub fn squared_distance(a: [f64; 3], b: [f64; 3]) -> f64 {
    let step = sub(a, b);
    dot(step, step)
}

/// The distance between two points.
#[inline(always)]
pub fn distance(a: [f64; 3], b: [f64; 3]) -> f64 {
    squared_distance(a, b).sqrt()
}

/// Two unit vectors `[x, y]` that make a right-handed frame with the unit vector `z`.
#[inline]
pub fn perpendiculars(z: [f64; 3]) -> [[f64; 3]; 2] {
    let mut least = [0.0; 3];
    least[(1..3).fold(0, |best, axis| if z[axis].abs() < z[best].abs() { axis } else { best })] = 1.0;
    let x = cross(z, least);
    let length = dot(x, x).sqrt();
    let x = x.map(|part| part / length);
    [x, cross(z, x)]
}

/// A hash of the coordinates' bits, the same on every machine.
#[inline]
pub fn hash(point: [f64; 3]) -> u64 {
    let stir = |state: u64| (state ^ state >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    stir(point.iter().fold(0, |state, value| stir(state ^ value.to_bits())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn perpendiculars_make_a_right_handed_frame() {
        for z in [[0.0, 0.0, 1.0], [-1.0, 0.0, 0.0], [0.6, 0.0, -0.8], [2.0 / 7.0, 3.0 / 7.0, 6.0 / 7.0]] {
            let [x, y] = perpendiculars(z);
            assert!(distance(cross(x, y), z) < 1e-15 && distance(cross(y, z), x) < 1e-15, "{z:?}");
        }
    }
}
