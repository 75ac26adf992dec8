//! Eigenvalues and eigenvectors of symmetric 3×3 matrices, in closed form and several at once.

use crate::simd::{Simd, Wide};
use crate::vector::{add, cross, dot, scale};
use crate::{Number, Symmetric, with_simd};

/// Eigenvalues in increasing order, and their unit vectors, whose signs mean nothing.
///
/// A matrix must have no negative eigenvalue. One that is zero or not finite gives zeros, and the axes x, y and z.
#[derive(Clone, Copy, Debug)]
pub struct Eigen<T = f64> {
    /// The eigenvalues, none below zero.
    pub values: [T; 3],
    /// The eigenvectors. For a covariance, the first is the normal.
    pub axes: [[T; 3]; 3],
}

impl Eigen {
    /// Decomposes a few matrices in the time of one.
    pub fn of<const N: usize>(matrices: [Symmetric; N]) -> [Self; N] {
        let mut solved = [Self { values: [0.0; 3], axes: [[0.0; 3]; 3] }; N];
        with_simd!(|simd| Self::solve_each(simd, &matrices, &mut solved));
        solved
    }

    #[inline(always)]
    fn solve_each<S: Simd>(simd: S, matrices: &[Symmetric], solved: &mut [Self]) {
        for (matrices, solved) in matrices.chunks(S::F64_LANES).zip(solved.chunks_mut(S::F64_LANES)) {
            let all = Eigen::wide(Symmetric(Wide::gather(simd, |lane| matrices[lane.min(matrices.len() - 1)].0)));
            for (lane, eigen) in solved.iter_mut().enumerate() {
                let pick = |vector| Wide::point(vector, lane);
                let [a, b, c] = &all.axes;
                *eigen = Self { values: pick(&all.values), axes: [pick(a), pick(b), pick(c)] };
            }
        }
    }
}

type Vector<S> = [Wide<S>; 3];

impl<S: Simd> Eigen<Wide<S>> {
    /// Decomposes the matrix in each lane.
    ///
    /// The eigenvalue that stands apart comes from the cubic, and the other two from the plane across its vector.
    /// That stays accurate when two are nearly equal, as they are on every plane and line.
    #[inline(always)]
    pub fn wide(matrix: Symmetric<Wide<S>>) -> Self {
        let mean = matrix.trace() * (1.0 / 3.0);
        let (zero, one) = (mean.constant(0.0), mean.constant(1.0));
        let [xx, yy, zz, xy, xz, yz] = matrix.scaled(mean.recip()).0;
        let (xx, yy, zz) = (xx - one, yy - one, zz - one);
        let (centred, rows) = (Symmetric([xx, yy, zz, xy, xz, yz]), [[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]]);
        let squares = dot(rows[0], rows[0]) + dot(rows[1], rows[1]) + dot(rows[2], rows[2]);
        let spread = (squares * (1.0 / 6.0)).sqrt();

        // The largest root of t³ - 3t = |det| lies between √3 and 2: a parabola, then two Newton steps.
        let det = dot(rows[0], cross(rows[1], rows[2])) / (spread * spread * spread);
        let (size, is_largest) = (det.abs(), det.at_least(0.0));
        let mut root = size * (size * -0.0134 + 0.1607) + 1.7321;
        for _ in 0..2 {
            root = (root * 2.0 * root * root + size) / ((root * root - one) * 3.0);
        }
        let apart = spread * is_largest.select(root, zero - root);
        let (a, b, c) = ([xx - apart, xy, xz], [xy, yy - apart, yz], [xz, yz, zz - apart]);
        let axis = unit(longer(longer(cross(a, b), cross(b, c)), cross(c, a)));

        let u = unit(longer([zero - axis[2], zero, axis[0]], [zero, axis[2], zero - axis[1]]));
        let v = cross(axis, u);
        let (of_u, of_v) = (centred.times(u), centred.times(v));
        let (uu, uv, vv) = (dot(u, of_u), dot(v, of_u), dot(v, of_v));
        let (middle, half) = ((uu + vv) * 0.5, (uu - vv) * 0.5);
        let radius = (half * half + uv * uv).sqrt();
        let (lead, is_u) = (half.abs() + radius + 1e-100, half.at_least(0.0));
        let major = unit(add(scale(u, is_u.select(lead, uv)), scale(v, is_u.select(uv, lead))));
        let minor = cross(axis, major);

        let (low, high) = (middle - radius, middle + radius);
        let values = is_largest.select_vector([low, high, apart], [apart, low, high]);
        let [low, middle, high] = scale(add(values, [one; 3]), mean);
        let (is_settled, all_alike) = (mean.is_normal() & spread.at_least(1e-12), mean.is_normal().select(mean, zero));
        Self {
            values: is_settled.select_vector([low.max(zero), middle.max(zero), high.max(zero)], [all_alike; 3]),
            axes: [
                is_settled.select_vector(is_largest.select_vector(minor, axis), [one, zero, zero]),
                is_settled.select_vector(is_largest.select_vector(major, minor), [zero, one, zero]),
                is_settled.select_vector(is_largest.select_vector(axis, major), [zero, zero, one]),
            ],
        }
    }
}

#[inline(always)]
fn longer<S: Simd>(a: Vector<S>, b: Vector<S>) -> Vector<S> {
    (dot(a, a) - dot(b, b)).at_least(0.0).select_vector(a, b)
}

#[inline(always)]
fn unit<S: Simd>(a: Vector<S>) -> Vector<S> {
    scale(a, dot(a, a).sqrt().recip())
}
