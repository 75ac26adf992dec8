//! The second pass over a level: how the planes of a point's neighbours differ, and where they meet.

use sfd_cloud::simd::{OnLanes, Simd, ZERO};
use sfd_cloud::vector::{add, cross, dot, scale, sub};
use sfd_cloud::{Eigen, Point, Symmetric};

use super::fit::{FIT_FEATURES, Fit, QUIET, SIZES, Terms, WIDEST};
use super::{POINT_FEATURES, POINT_VECTORS};
use crate::kernels::{Vector, bounded, lower_quartile, narrow, soft_sign, widen};
use sfd_lgd::spread::{Sign, normal_spread};

/// The point features that this pass gives.
const FOLD_FEATURES: usize = POINT_FEATURES - FIT_FEATURES;

/// What a link needs to know about each of its ends. Lengths are in the point's own spacing.
#[derive(Clone, Copy, Default)]
pub(super) struct Frame {
    pub spacing: f64,
    pub log_spacing: f32,
    /// Of 8, 20 and 41 points.
    pub normals: [Vector; 3],
    /// The offset to the centroid of 20 points.
    pub inward: Vector,
    /// The soft sign that turns the normal of 20 points towards that centroid.
    pub side: f32,
    /// The normal of 82 points, on the convex side. It shrinks to nothing on a plane.
    pub outward: Vector,
    /// The tangent direction in which the normals spread most, and the one square to it, which a crease follows.
    pub across: Vector,
    pub along: Vector,
    /// From 0 to 1: how clearly the surface bends in that direction and not in the other.
    pub clarity: f32,
    /// How far along `across` the neighbours' planes meet.
    pub crease: f32,
}

impl Frame {
    /// Compares the fits around `near[0]`, and gives their raw features.
    #[inline(always)]
    pub fn new(simd: impl Simd, points: &[Point], fits: &[Fit], near: &[u32]) -> (Self, [f32; FOLD_FEATURES]) {
        let own = &fits[near[0] as usize];
        let around = Around::new(simd, points, fits, near);
        let normal = widen(own.normals[3]);

        // Within the tangent plane, the planes' tensor has one axis across a crease and one along it.
        let (planes, tilt) = (&around.planes, around.planes.times(normal));
        let upright = dot(normal, tilt);
        let [bend, spreads @ ..] =
            Eigen::of([planes.flattened(normal), spread(fits, near, 1), spread(fits, near, 2), spread(fits, near, 3)]);
        let Eigen { values: [_, minor, major], axes: [.., across] } = bend;
        let clarity = (major - minor) / (major + minor + 1e-3);

        // The point of the cross-section that is nearest to all the planes, drawn slightly towards the point itself.
        let (a, b, c) = (major + 2e-3, dot(across, tilt), upright + 2e-3);
        let (sideways, upwards) = (dot(around.pull, across), dot(around.pull, normal));
        let determinant = a * c - b * b;
        let crease = ((c * sideways - b * upwards) / determinant) as f32;
        let height = ((a * upwards - b * sideways) / determinant) as f32;

        let convex = soft_sign(around.divergence, 0.02);
        let frame = Self {
            spacing: own.spacing,
            log_spacing: own.spacing.ln() as f32,
            normals: [own.normals[0], own.normals[1], own.normals[2]],
            inward: own.centroids[0],
            side: soft_sign(dot(own.centroids[0], own.normals[1]), 0.01),
            outward: scale(own.normals[3], convex),
            across: narrow(across),
            along: narrow(cross(normal, across)),
            clarity: clarity as f32,
            crease,
        };
        // LGD's isotropy, and the size of the spread that LGD divides out.
        let [small, medium, large] = spreads.map(|Eigen { values: [low, middle, high], .. }| {
            [((low + middle) / (low + middle + high + 1e-5)) as f32, ((low + middle + high) as f32).sqrt()]
        });
        let features = [
            small[0],
            small[1],
            medium[0],
            medium[1],
            large[0],
            large[1],
            (around.noise[0] + QUIET).ln(),
            (around.noise[1] + QUIET).ln(),
            major.sqrt() as f32,
            minor.sqrt() as f32,
            closeness(frame.clarity, crease),
            height * convex,
            around.divergence.abs(),
            dot(own.centroids[1], frame.outward),
        ];
        (frame, features)
    }

    /// An axis at a time: towards the centroid, two normals, and towards the crease.
    pub fn vectors(&self) -> [[f32; POINT_VECTORS]; 3] {
        let to_crease = scale(self.across, self.clarity * (4.0 * self.crease).clamp(-1.0, 1.0));
        let vectors = [scale(self.inward, 3.0), scale(self.normals[1], self.side), self.outward, scale(to_crease, 2.0)];
        let vectors = vectors.map(bounded);
        [0, 1, 2].map(|axis| vectors.map(|vector| vector[axis]))
    }
}

/// From 0 to 1: how surely a point lies on a crease that is seen with this `clarity`, so far `away`.
#[inline(always)]
pub(super) fn closeness(clarity: f32, away: f32) -> f32 {
    clarity / (1.0 + 0.5 * away.powi(2))
}

/// Sums over the widest neighbourhood.
struct Around {
    /// The neighbours' [`Terms::planes`] and [`Terms::pull`], as seen from the point, with weights that sum to one.
    planes: Symmetric,
    pull: Point,
    /// How the normals fan out: positive if the widest normal is on the convex side.
    divergence: f32,
    /// The lower quartiles of the neighbours' residuals, which a crease among them does not raise.
    noise: [f32; 2],
}

impl Around {
    #[inline(always)]
    fn new(simd: impl Simd, points: &[Point], fits: &[Fit], near: &[u32]) -> Self {
        let ([x, y, z], own) = (points[near[0] as usize], &fits[near[0] as usize]);
        let (origin, unit) = ([x, y, z, 0.0], own.spacing.recip());
        // Each neighbour's offset and spacing.
        let mut lengths = [[0.0; 4]; WIDEST];
        for (lengths, &other) in lengths.iter_mut().zip(near) {
            let [x, y, z] = points[other as usize];
            for ((length, value), origin) in lengths.iter_mut().zip([x, y, z, fits[other as usize].spacing]).zip(origin)
            {
                *length = ((value - origin) * unit) as f32;
            }
        }
        // All that follows is linear in the terms, so they are summed first: plainly, and weighted by each length.
        let (mut plain, mut weighted, mut residuals) = (ZERO, [ZERO; 4], [[0.0; 96]; 2]);
        for (rank, (lengths, &other)) in lengths.iter().zip(near).enumerate() {
            let fit = &fits[other as usize];
            // Less the point's own, which leaves a plane no rounding to show as a bend.
            plain = simd.plus(plain, simd.fused(own.terms, -1.0, fit.terms));
            for (sum, &length) in weighted.iter_mut().zip(lengths) {
                *sum = simd.fused(fit.terms, length, *sum);
            }
            [residuals[0][rank], residuals[1][rank]] = [fit.residuals[0] * lengths[3], fit.residuals[1] * lengths[3]];
        }
        let plain: [f64; 16] =
            std::array::from_fn(|term| f64::from(plain[term]) + near.len() as f64 * f64::from(own.terms[term]));
        let (plain, normal, centroid) = (Terms::new(plain), widen(own.normals[3]), widen(own.centroids[1]));
        let tilt = |plane: Symmetric| sub(plane.times(normal), scale(normal, dot(normal, plane.times(normal))));
        let (mut pull, mut divergence) = (Terms::new(weighted[3]).pull, -dot(tilt(plain.plane), centroid));
        for (axis, direction) in [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]].into_iter().enumerate() {
            let Terms { planes, plane, .. } = Terms::new(weighted[axis]);
            (pull, divergence) = (add(pull, planes.times(direction)), divergence + tilt(plane)[axis]);
        }
        let per_weight = (plain.planes.trace() + 1e-3).recip();
        let nearer = residuals[0].first_chunk::<48>().expect("it is longer");
        Self {
            planes: plain.planes.scaled(per_weight),
            pull: scale(pull, per_weight),
            divergence: divergence as f32 / near.len() as f32,
            noise: [
                lower_quartile(simd, nearer, SIZES[2].min(near.len())),
                lower_quartile(simd, &residuals[1], near.len()),
            ],
        }
    }
}

/// LGD's matrix at one size.
#[inline(always)]
fn spread(fits: &[Fit], near: &[u32], level: usize) -> Symmetric {
    let normal = |other: u32| widen(fits[other as usize].normals[level]);
    normal_spread(&near[..SIZES[level].min(near.len())], normal, Sign::RAMPED, 1e-8)
}
