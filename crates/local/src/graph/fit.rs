//! The first pass over a level: planes through each point's nested neighbourhoods.

use sfd_cloud::vector::{add, dot, scale, sub};
use sfd_cloud::{Eigen, Moments, Point, Symmetric};

use super::EDGES;
use crate::kernels::{Vector, narrow, sine, widest_gap};
use crate::level::spacing;

/// The neighbourhoods' sizes, the point itself included.
pub(super) const SIZES: [usize; 4] = [8, 20, 41, 82];
pub(super) const WIDEST: usize = SIZES[3];

/// The point features that this pass gives.
pub(super) const FIT_FEATURES: usize = 34;

/// Residuals far below this many spacings all count as none.
pub(super) const QUIET: f32 = 0.01;

/// What a point offers its neighbours. Lengths are in its own spacing.
#[derive(Clone, Copy, Default)]
pub(super) struct Fit {
    pub spacing: f64,
    /// One for each size. It shrinks to nothing where the points do not settle it, as on a line.
    pub normals: [Vector; 4],
    /// The offsets to the centroids of 20 and of 82 points.
    pub centroids: [Vector; 2],
    /// The root mean square distances from the planes of 20 and of 82 points.
    pub residuals: [f32; 2],
    /// `Σ w n nᵀ` over its planes, the flattest weighing most.
    pub planes: [f32; 6],
    /// `Σ w n nᵀ c`, where `c` is the offset to a plane's centroid.
    pub pull: Vector,
}

impl Fit {
    /// Fits the planes around `near[0]`, and gives their raw features. Those of rims are slow, and 0 unless `with_rims`.
    #[inline(always)]
    pub fn new(points: &[Point], near: &[u32], with_rims: bool) -> (Self, [f32; FIT_FEATURES]) {
        let own = points[near[0] as usize];
        let spacing = spacing(points, near[0], &near[1..near.len().min(EDGES + 1)]);
        let unit = spacing.recip();
        let offset = |other: u32| scale(sub(points[other as usize], own), unit);

        let sizes = SIZES.map(|size| size.min(near.len()));
        let sums = Moments::nested(near, sizes, offset);
        let shapes = Eigen::of(sums.map(|sums| sums.covariance()));

        let (mut fit, mut features) = (Self { spacing, ..Self::default() }, [0.0; FIT_FEATURES]);
        let (mut planes, mut pull, mut trust) = (Symmetric::default(), [0.0; 3], 1e-30);
        for (level, shape) in shapes.iter().enumerate() {
            let (centroid, [low, middle, high]) = (sums[level].centroid(), shape.values);
            let per_trace = (low + middle + high + 1e-30).recip();
            let settled = |gap: f64| gap * per_trace / (gap * per_trace + 1e-6);
            let normal = scale(shape.axes[0], settled(middle - low));
            fit.normals[level] = narrow(normal);

            let last = offset(near[sizes[level] - 1]);
            let lean = |axis: usize| dot(centroid, shape.axes[axis]).powi(2);
            let squares = [low, middle, high, lean(0), lean(1), lean(2)];
            let described = &mut features[7 * level..][..7];
            described.iter_mut().zip(squares).for_each(|(value, square)| *value = ((square * per_trace) as f32).sqrt());
            described[6] = 0.5 * ((dot(last, last) * std::f64::consts::PI / sizes[level] as f64) as f32).ln();

            // Eight noisy points are too often flat by luck to be trusted.
            if level > 0 {
                let flatness = (middle + 1e-12) / (low + 0.02 * middle + 1e-9);
                planes.add_outer(normal, flatness.powi(3));
                pull = add(pull, scale(normal, dot(normal, centroid) * flatness.powi(3)));
                trust += flatness.powi(2);
            }
        }
        fit.planes = planes.scaled(trust.recip()).0.map(|value| value as f32);
        fit.pull = narrow(scale(pull, trust.recip()));
        fit.centroids = [1, 3].map(|level| narrow(sums[level].centroid()));
        fit.residuals = [1, 3].map(|level| shapes[level].values[0].sqrt() as f32);

        let others = |size: usize| near[1..size].iter().map(|&other| offset(other));
        features[28..].copy_from_slice(&[
            sine(fit.normals[0], fit.normals[1]),
            sine(fit.normals[1], fit.normals[2]),
            sine(fit.normals[2], fit.normals[3]),
            if with_rims { rim::<24>(others(sizes[1]), &shapes[1].axes) } else { 0.0 },
            if with_rims { rim::<40>(others(sizes[2]), &shapes[2].axes) } else { 0.0 },
            (fit.residuals[0] + QUIET).ln(),
        ]);
        (fit, features)
    }
}

/// The logarithm of the widest empty angle around the point in the tangent plane, which is half a turn on an open rim.
#[inline(always)]
fn rim<const N: usize>(offsets: impl Iterator<Item = Point>, axes: &[Point; 3]) -> f32 {
    let (mut xs, mut ys, mut count) = ([0.0; N], [0.0; N], 0);
    for offset in offsets {
        let (x, y) = (dot(offset, axes[1]), dot(offset, axes[2]));
        (xs[count], ys[count]) = (x as f32, y as f32);
        // A point straight above has no direction.
        count += usize::from(x * x + y * y > 1e-6);
    }
    widest_gap(&xs, &ys, count).ln()
}
