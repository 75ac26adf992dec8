//! Eigenvalues and eigenvectors of symmetric 3×3 matrices, in closed form and several at once.

use crate::simd::Lanes;
use crate::vector::{add, cross, dot, scale};
use crate::{Point, Symmetric, vectorised};

/// Eigenvalues in increasing order, and their unit vectors, whose signs mean nothing.
#[derive(Clone, Copy, Debug)]
pub struct Eigen {
    /// The eigenvalues, none below zero.
    pub values: [f64; 3],
    /// The eigenvectors. For a covariance, the first is the normal.
    pub axes: [Point; 3],
}

const LANES: usize = 4;

type Values = Lanes<LANES>;
type Vectors = [Values; 3];

impl Eigen {
    /// Decomposes up to four matrices without negative eigenvalues, in the time of one.
    /// A matrix that is zero or not finite gives zeros, and the axes x, y and z.
    pub fn of<const N: usize>(matrices: [Symmetric; N]) -> [Self; N] {
        const { assert!(0 < N && N <= LANES) };
        let mut padded = [matrices[0]; LANES];
        padded[..N].copy_from_slice(&matrices);
        let solved = vectorised(
            #[inline(always)]
            || solve(&padded),
        );
        std::array::from_fn(|lane| solved[lane])
    }
}

/// The eigenvalue that stands apart comes from the cubic, and the other two from the plane across its vector.
/// That stays accurate when two are nearly equal, as they are on every plane and line.
#[inline(always)]
fn solve(matrices: &[Symmetric; LANES]) -> [Eigen; LANES] {
    let number = Values::splat;
    let (zero, one) = (number(0.0), number(1.0));
    let mean = Values::from_fn(|lane| matrices[lane].trace()) * number(1.0 / 3.0);
    let per_mean = one / mean;
    let entry = |entry: usize| Values::from_fn(|lane| matrices[lane].0[entry]) * per_mean;
    let (xx, yy, zz, xy, xz, yz) = (entry(0) - one, entry(1) - one, entry(2) - one, entry(3), entry(4), entry(5));
    let rows = [[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]];
    let squares = dot(rows[0], rows[0]) + dot(rows[1], rows[1]) + dot(rows[2], rows[2]);
    let spread = (squares * number(1.0 / 6.0)).map(f64::sqrt);

    // The largest root of t³ - 3t = |det| lies between √3 and 2: a parabola, then two Newton steps.
    let det = dot(rows[0], cross(rows[1], rows[2])) / (spread * spread * spread);
    let size = det.map(f64::abs);
    let mut root = number(1.7321) + size * (number(0.1607) - number(0.0134) * size);
    for _ in 0..2 {
        root = (number(2.0) * root * root * root + size) / (number(3.0) * (root * root - one));
    }
    let apart = spread * det.choose(root, zero - root);
    let (a, b, c) = ([xx - apart, xy, xz], [xy, yy - apart, yz], [xz, yz, zz - apart]);
    let axis = unit(longer(longer(cross(a, b), cross(b, c)), cross(c, a)));

    let u = unit(longer([zero - axis[2], zero, axis[0]], [zero, axis[2], zero - axis[1]]));
    let v = cross(axis, u);
    let (of_u, of_v) = (times(&rows, u), times(&rows, v));
    let (uu, uv, vv) = (dot(u, of_u), dot(v, of_u), dot(v, of_v));
    let (middle, half) = (number(0.5) * (uu + vv), number(0.5) * (uu - vv));
    let radius = (half * half + uv * uv).map(f64::sqrt);
    let lead = half.map(f64::abs) + radius + number(1e-100);
    let major = unit(add(scale(u, half.choose(lead, uv)), scale(v, half.choose(uv, lead))));
    let minor = cross(axis, major);

    let (low, high) = (middle - radius, middle + radius);
    let values = [det.choose(low, apart), det.choose(high, low), det.choose(apart, high)];
    let values = scale(add(values, [one; 3]), mean);
    let axes = [choose(det, minor, axis), choose(det, major, minor), choose(det, axis, major)];

    let mut solved = [Eigen { values: [0.0; 3], axes: [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]] }; LANES];
    for (lane, eigen) in solved.iter_mut().enumerate().filter(|(lane, _)| mean.0[*lane].is_normal()) {
        let pick = |vector: &Vectors| [vector[0].0[lane], vector[1].0[lane], vector[2].0[lane]];
        eigen.values = [mean.0[lane]; 3];
        if spread.0[lane] >= 1e-12 {
            let [low, middle, high] = pick(&values);
            eigen.values = [low.max(0.0), middle.max(0.0), high.max(0.0)];
            eigen.axes = [pick(&axes[0]), pick(&axes[1]), pick(&axes[2])];
        }
    }
    solved
}

#[inline(always)]
fn times(rows: &[Vectors; 3], vector: Vectors) -> Vectors {
    [dot(rows[0], vector), dot(rows[1], vector), dot(rows[2], vector)]
}

#[inline(always)]
fn choose(sign: Values, yes: Vectors, no: Vectors) -> Vectors {
    [sign.choose(yes[0], no[0]), sign.choose(yes[1], no[1]), sign.choose(yes[2], no[2])]
}

#[inline(always)]
fn longer(a: Vectors, b: Vectors) -> Vectors {
    choose(dot(a, a) - dot(b, b), a, b)
}

#[inline(always)]
fn unit(a: Vectors) -> Vectors {
    scale(a, dot(a, a).map(|square| square.sqrt().recip()))
}
