//! The first pass over a level: planes through each point's nested neighbourhoods.

use sfd_cloud::simd::{Lanes, Simd, Wide};
use sfd_cloud::vector::{add, dot, scale, squared_distance};
use sfd_cloud::{Eigen, Moments, Number, Point, Symmetric, with_simd};

use super::{EDGES, POINT_FEATURES};
use crate::kernels::{Vector, sines, widest_gap};
use crate::level::{Level, spacing_of};

/// The neighbourhoods' sizes, the point itself included.
pub(super) const SIZES: [usize; 4] = [8, 20, 41, 82];
pub(super) const WIDEST: usize = SIZES[3];

/// The point features that this pass gives.
pub(super) const FIT_FEATURES: usize = 34;

/// Residuals far below this many spacings all count as none.
pub(super) const QUIET: f32 = 0.01;

/// What a point offers its neighbours. Lengths are in its own spacing.
#[derive(Clone, Copy, bytemuck::Zeroable)]
pub(super) struct Fit {
    pub spacing: f64,
    /// One for each size. It shrinks to nothing where the points do not settle it, as on a line.
    pub normals: [Vector; 4],
    /// The offsets to the centroids of 20 and of 82 points.
    pub centroids: [Vector; 2],
    /// The root mean square distances from the planes of 20 and of 82 points.
    pub residuals: [f32; 2],
    /// What its neighbours sum, laid out as [`Terms`].
    pub terms: Lanes,
}

/// The parts of [`Fit::terms`], or of a sum of them.
pub(super) struct Terms {
    /// `Σ w n nᵀ` over a point's planes, the flattest weighing most.
    pub planes: Symmetric,
    /// `n nᵀ` for its plane of 41 points.
    pub plane: Symmetric,
    /// `Σ w n nᵀ c`, where `c` is the offset to a plane's centroid.
    pub pull: Point,
}

impl Terms {
    #[inline(always)]
    pub fn new(lanes: [impl Into<f64>; 16]) -> Self {
        let [a, b, c, d, e, f, g, h, i, j, k, l, x, y, z, _] = lanes.map(Into::into);
        Self { planes: Symmetric([a, b, c, d, e, f]), plane: Symmetric([g, h, i, j, k, l]), pull: [x, y, z] }
    }
}

/// Fits the planes around the first point of each of some `lists` of neighbours.
/// If there are rows of `features`, their first values become the raw ones.
pub(super) fn fit_planes(level: &Level, lists: &[u32], fits: &mut [Fit], features: &mut [[f32; POINT_FEATURES]]) {
    with_simd!(|simd| fit_each(simd, level, lists, fits, features));
}

#[inline(always)]
fn fit_each<S: Simd>(simd: S, level: &Level, lists: &[u32], fits: &mut [Fit], features: &mut [[f32; POINT_FEATURES]]) {
    let (width, zero) = (lists.len() / fits.len(), Wide::splat(simd, 0.0));
    let (mut rows, mut offsets) = (features.chunks_mut(S::F64_LANES), [[zero; 3]; WIDEST]);
    for (lists, fits) in lists.chunks(S::F64_LANES * width).zip(fits.chunks_mut(S::F64_LANES)) {
        let mut count = zero;
        for lane in 0..S::F64_LANES {
            let near = without_strays(level.points(), &lists[lane.min(fits.len() - 1) * width..][..width]);
            level.offsets(near[0], near, lane, &mut offsets);
            // A short list repeats its last point, which then has no weight.
            if near.len() < WIDEST {
                level.offsets(near[0], &[near[near.len() - 1]; WIDEST], lane, &mut offsets[near.len()..]);
            }
            count.set(lane, near.len() as f64);
        }
        let planes = Planes::new(&mut offsets, count);
        planes.write(fits);
        if let Some(rows) = rows.next() {
            let features = planes.features(&offsets, count);
            for (lane, row) in rows.iter_mut().enumerate() {
                row[..FIT_FEATURES].copy_from_slice(&Wide::narrow(&features, lane));
                LOGARITHMIC.iter().for_each(|&feature| row[feature] = row[feature].ln());
            }
        }
    }
}

/// Drops neighbours that are a thousand times farther than most: in a tiny cloud, an outlier is everyone's neighbour.
#[inline(always)]
pub(super) fn without_strays<'a>(points: &[Point], near: &'a [u32]) -> &'a [u32] {
    let away = |other: u32| squared_distance(points[other as usize], points[near[0] as usize]);
    let limit = 1e6 * away(near[near.len() / 2]);
    &near[..=near.iter().rposition(|&other| away(other) <= limit).unwrap_or(0)]
}

/// The features whose logarithms are taken: each size's reach, the two gaps, and the residual.
const LOGARITHMIC: [usize; 7] = [6, 13, 20, 27, 31, 32, 33];

/// A plane of each size, around a point in each lane.
struct Planes<S: Simd> {
    spacing: Wide<S>,
    shapes: [Eigen<Wide<S>>; 4],
    centroids: [[Wide<S>; 3]; 4],
    normals: [[Wide<S>; 3]; 4],
}

impl<S: Simd> Planes<S> {
    /// Also brings the `offsets` to spacings. Only the first `count` of them count.
    #[inline(always)]
    fn new(offsets: &mut [[Wide<S>; 3]; WIDEST], count: Wide<S>) -> Self {
        let (zero, one) = (count.constant(0.0), count.constant(1.0));
        let mut total = zero;
        for (rank, &offset) in offsets[..=EDGES].iter().enumerate() {
            total += count.at_least(rank as f64 + 1.0).select(dot(offset, offset).sqrt(), zero);
        }
        let spacing = spacing_of(total / (count - one).min(one * EDGES as f64));
        let shapes = [Eigen { values: [zero; 3], axes: [[zero; 3]; 3] }; 4];
        let mut planes = Self { spacing, shapes, centroids: [[zero; 3]; 4], normals: [[zero; 3]; 4] };
        let (unit, mut moments, mut taken) = (spacing.recip(), Moments::starting_at(zero), 0);
        for (scope, size) in SIZES.into_iter().enumerate() {
            for offset in &mut offsets[taken..size] {
                (*offset, taken) = (scale(*offset, unit), taken + 1);
                moments.add_weighted(*offset, count.at_least(taken as f64).select(one, zero));
            }
            let shape = Eigen::wide(moments.covariance());
            let gap = (shape.values[1] - shape.values[0]) * per_trace(&shape);
            planes.normals[scope] = scale(shape.axes[0], gap / (gap + 1e-6));
            (planes.shapes[scope], planes.centroids[scope]) = (shape, moments.centroid());
        }
        planes
    }

    #[inline(always)]
    fn write(&self, fits: &mut [Fit]) {
        let zero = self.spacing.constant(0.0);
        let (mut planes, mut pull, mut trust) = (Symmetric([zero; 6]), [zero; 3], zero + 1e-30);
        // Eight noisy points are too often flat by luck to be trusted.
        for scope in 1..4 {
            let ([low, middle, _], normal) = (self.shapes[scope].values, self.normals[scope]);
            let flatness = (middle + 1e-12) / (low + middle * 0.02 + 1e-9);
            let weight = flatness.square() * flatness;
            planes.add_outer(normal, weight);
            pull = add(pull, scale(normal, dot(normal, self.centroids[scope]) * weight));
            trust += flatness.square();
        }
        let (mut plane, mut terms) = (Symmetric([zero; 6]), [zero; 16]);
        plane.add_outer(self.normals[2], zero + 1.0);
        terms[..6].copy_from_slice(&planes.scaled(trust.recip()).0);
        terms[6..12].copy_from_slice(&plane.0);
        terms[12..15].copy_from_slice(&scale(pull, trust.recip()));
        let residuals = [self.shapes[1].values[0].sqrt(), self.shapes[3].values[0].sqrt()];
        for (lane, fit) in fits.iter_mut().enumerate() {
            for (normal, wide) in fit.normals.iter_mut().zip(&self.normals) {
                *normal = Wide::narrow(wide, lane);
            }
            fit.centroids = [Wide::narrow(&self.centroids[1], lane), Wide::narrow(&self.centroids[3], lane)];
            (fit.spacing, fit.residuals) = (self.spacing.lane(lane), Wide::narrow(&residuals, lane));
            fit.terms = Wide::narrow(&terms, lane);
        }
    }

    /// Before any logarithm.
    #[inline(always)]
    fn features(&self, offsets: &[[Wide<S>; 3]; WIDEST], count: Wide<S>) -> [Wide<S>; FIT_FEATURES] {
        let mut features = [count; FIT_FEATURES];
        for (scope, described) in features.as_chunks_mut::<7>().0.iter_mut().enumerate() {
            let (shape, last) = (&self.shapes[scope], offsets[SIZES[scope] - 1]);
            let (unit, size) = (per_trace(shape).sqrt(), count.min(count.constant(SIZES[scope] as f64)));
            for axis in 0..3 {
                described[axis] = shape.values[axis].sqrt() * unit;
                described[3 + axis] = dot(self.centroids[scope], shape.axes[axis]).abs() * unit;
            }
            described[6] = (dot(last, last) * std::f64::consts::PI / size).sqrt();
        }
        let ([_, u, v], [_, wide_u, wide_v], normals) = (self.shapes[1].axes, self.shapes[2].axes, &self.normals);
        features[28..].copy_from_slice(&[
            sines(normals[0], normals[1]),
            sines(normals[1], normals[2]),
            sines(normals[2], normals[3]),
            // On an open rim, half a turn of the tangent plane is empty.
            widest_gap::<2, S>(&offsets[1..SIZES[1]], [u, v]),
            widest_gap::<3, S>(&offsets[1..SIZES[2]], [wide_u, wide_v]),
            self.shapes[1].values[0].sqrt() + f64::from(QUIET),
        ]);
        features
    }
}

#[inline(always)]
fn per_trace<S: Simd>(shape: &Eigen<Wide<S>>) -> Wide<S> {
    (shape.values[0] + shape.values[1] + shape.values[2] + 1e-30).recip()
}

#[cfg(test)]
mod tests {
    use rand::RngExt;
    use sfd_cloud::KdTree;
    use sfd_cloud::vector::{distance, sub};

    use super::*;
    use crate::kernels::widen;

    #[test]
    fn each_lane_has_the_planes_of_its_own_point() {
        let mut random = sfd_cloud::seeded(0, "bowl");
        for count in [30, 301] {
            let on_bowl = |[x, y, noise]: Point| [x, y, x * x + 0.05 * noise];
            let level = Level::new(KdTree::new(&Vec::from_iter((0..count).map(|_| on_bowl(random.random())))));
            let lists = level.tree.map_nearest(level.points(), WIDEST, |_, near| near.to_vec());
            let mut fits: Vec<Fit> = bytemuck::zeroed_vec(count);
            fit_planes(&level, &lists.concat(), &mut fits, &mut []);
            for (near, fit) in lists.iter().zip(fits) {
                let own = level.point(near[0]);
                let total: f64 = near[1..=EDGES].iter().map(|&other| distance(level.point(other), own)).sum();
                assert!((total / EDGES as f64 / fit.spacing - 1.54).abs() < 1e-9);
                let offset = |other: u32| scale(sub(level.point(other), own), fit.spacing.recip());
                let sums = Moments::nested(near, SIZES.map(|size| size.min(count)), offset);
                let planes = Eigen::of(sums.map(|sums| sums.covariance()));
                for (plane, normal) in planes.iter().zip(fit.normals) {
                    assert!(dot(plane.axes[0], widen(normal)).abs() > 0.999);
                }
                assert!(distance(sums[3].centroid(), widen(fit.centroids[1])) < 1e-5);
                assert!((planes[1].values[0].sqrt() as f32 - fit.residuals[0]).abs() < 1e-6);
            }
        }
    }
}
