//! What fusing depth views does to a surface: it smooths the noise away, and rounds off the creases.

use sfd_cloud::{Eigen, KdTree, Point, Symmetric};

use crate::{Sample, Vector};

/// Enough to hold the widest blur.
const NEIGHBOURS: usize = 64;

/// With the surface smoothed by a kernel of deviation `blur`.
pub(crate) fn fused(scan: &Sample, blur: f64) -> Sample {
    let shifts = smoothing(&scan.points, blur);
    scan.displaced(|row| shifts[row])
}

/// What moves each point onto the plane of those around it, weighted by a Gaussian of deviation `blur`.
/// Points move only across the surface, so that a rim stays where it was.
pub(crate) fn smoothing(points: &[Point], blur: f64) -> Vec<Vector> {
    KdTree::new(points).map_neighbours(NEIGHBOURS, |row, near| {
        let (mut total, mut sum, mut squares) = (0.0, Vector::zeros(), Symmetric::default());
        for &other in near {
            let offset = (Vector::from(points[other as usize]) - Vector::from(points[row])) / blur;
            let weight = (-0.5 * offset.norm_squared()).exp();
            total += weight;
            sum += offset * weight;
            squares.add_outer(offset.into(), weight);
        }
        let centroid = sum / total;
        squares.add_outer(centroid.into(), -total);
        let normal = Vector::from(Eigen::of([squares])[0].axes[0]);
        normal * normal.dot(&centroid) * blur
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_crease_is_rounded_off_and_faces_and_rims_stay() {
        let on_roof = |i: i32| [f64::from(i % 41 - 20) * 0.5f64.sqrt(), f64::from(i / 41)];
        let points: Vec<_> = (0..41 * 30).map(on_roof).map(|[x, y]| [x, y, -x.abs()]).collect();
        let roof = Sample { points, ..Sample::default() };
        for (before @ [x, y, _], after) in roof.points.iter().zip(fused(&roof, 1.5).points) {
            let shift = Vector::from(after) - Vector::from(*before);
            assert!(x.abs() < 6.0 || shift.norm() < 1e-6, "{shift} at {before:?}");
            assert!(*x != 0.0 || !(5.0..25.0).contains(y) || (-1.0..-0.6).contains(&shift.z), "{shift} at {before:?}");
        }
    }
}
