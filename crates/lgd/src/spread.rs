//! How the normals around a point differ from its own: the matrix at the heart of LGD.

use sfd_cloud::simd::Simd;
use sfd_cloud::{Point, Symmetric, with_simd};

/// The sums run in this many lanes, however wide the processor's are, so that all give the same result.
const LANES: usize = 8;

/// Normals gathered at a time.
const BATCH: usize = 6 * LANES;

/// A neighbour's normal is multiplied by `steepness · cosine + bias`, held within ±1.
#[derive(Clone, Copy)]
pub struct Sign {
    steepness: f64,
    bias: f64,
}

impl Sign {
    /// Leaves every normal as it is.
    pub const KEPT: Self = Self { steepness: 0.0, bias: 1.0 };
    /// Turns round a normal that points away.
    pub const TURNED: Self = Self { steepness: 1e300, bias: 1.0 };
    /// The same without a jump, since the faces of a box are square to each other up to rounding.
    pub const RAMPED: Self = Self { steepness: 20.0, bias: 0.0 };
}

/// `Σ w d dᵀ / (Σ w + epsilon)`, where `d` is a neighbour's normal less the point's own, and `w = |d|² + epsilon`.
/// `near` starts with the point itself.
pub fn normal_spread(near: &[u32], normal: impl Fn(u32) -> Point, sign: Sign, epsilon: f64) -> Symmetric {
    let spread = Spread { near, normal, sign, epsilon };
    let [xx, yy, zz, xy, xz, yz, squares] = with_simd!(|simd| spread.sums(simd));
    let total = squares + epsilon * (near.len() + 1) as f64 + f64::MIN_POSITIVE;
    Symmetric([xx, yy, zz, xy, xz, yz]).scaled(total.recip())
}

struct Spread<'a, F> {
    near: &'a [u32],
    normal: F,
    sign: Sign,
    epsilon: f64,
}

impl<F: Fn(u32) -> Point> Spread<'_, F> {
    /// The matrix's six sums, and `Σ |d|²`.
    #[inline(always)]
    fn sums<S: Simd>(self, simd: S) -> [f64; 7] {
        let own = (self.normal)(self.near[0]);
        let mut lanes = [[0.0; LANES]; 7];
        let [mut xs, mut ys, mut zs] = [[0.0; BATCH]; 3];
        for batch in self.near.chunks(BATCH) {
            // The point itself adds nothing, so it pads the last block.
            let padded = batch.len().next_multiple_of(LANES);
            for slot in 0..padded {
                [xs[slot], ys[slot], zs[slot]] = batch.get(slot).map_or(own, |&other| (self.normal)(other));
            }
            let normals = [S::as_simd_f64s(&xs[..padded]).0, S::as_simd_f64s(&ys).0, S::as_simd_f64s(&zs).0];
            let parts = LANES / S::F64_LANES;
            for part in 0..parts {
                let mut sums = [simd.splat_f64s(0.0); 7];
                for i in (part..normals[0].len()).step_by(parts) {
                    self.add(simd, &mut sums, own, [normals[0][i], normals[1][i], normals[2][i]]);
                }
                for (lanes, sum) in lanes.iter_mut().zip(sums) {
                    let lanes = &mut S::as_mut_simd_f64s(lanes).0[part];
                    *lanes = simd.add_f64s(*lanes, sum);
                }
            }
        }
        lanes.map(|[a, b, c, d, e, f, g, h]| ((a + e) + (c + g)) + ((b + f) + (d + h)))
    }

    #[inline(always)]
    fn add<S: Simd>(&self, simd: S, sums: &mut [S::f64s; 7], own: Point, theirs: [S::f64s; 3]) {
        let own = [simd.splat_f64s(own[0]), simd.splat_f64s(own[1]), simd.splat_f64s(own[2])];
        let steep = simd.mul_f64s(dot(simd, theirs, own), simd.splat_f64s(self.sign.steepness));
        let sign = simd.add_f64s(steep, simd.splat_f64s(self.sign.bias));
        let sign = simd.min_f64s(simd.max_f64s(sign, simd.splat_f64s(-1.0)), simd.splat_f64s(1.0));
        let mut change = theirs;
        for (change, own) in change.iter_mut().zip(own) {
            *change = simd.sub_f64s(simd.mul_f64s(*change, sign), own);
        }
        let square = dot(simd, change, change);
        let weight = simd.add_f64s(square, simd.splat_f64s(self.epsilon));
        for (sum, (a, b)) in sums.iter_mut().zip([(0, 0), (1, 1), (2, 2), (0, 1), (0, 2), (1, 2)]) {
            *sum = simd.add_f64s(*sum, simd.mul_f64s(simd.mul_f64s(change[a], weight), change[b]));
        }
        sums[6] = simd.add_f64s(sums[6], square);
    }
}

#[inline(always)]
fn dot<S: Simd>(simd: S, a: [S::f64s; 3], b: [S::f64s; 3]) -> S::f64s {
    simd.add_f64s(simd.add_f64s(simd.mul_f64s(a[0], b[0]), simd.mul_f64s(a[1], b[1])), simd.mul_f64s(a[2], b[2]))
}
