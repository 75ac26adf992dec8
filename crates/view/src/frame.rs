//! Where the bulk of a cloud lies.

use sfd_cloud::{Bounds, Point};

/// The box around all but the far outliers.
pub(crate) fn without_outliers(points: impl Iterator<Item = Point> + Clone) -> Bounds {
    let Bounds { min, max } = trimmed(points.clone(), 0.01);
    let margin = 0.15 * (0..3).map(|axis| max[axis] - min[axis]).fold(0.0, f64::max);
    let near = |point: &Point| (0..3).all(|axis| (min[axis] - margin..=max[axis] + margin).contains(&point[axis]));
    points.filter(near).map(Bounds::at).reduce(Bounds::join).unwrap_or_default()
}

/// The box that leaves this share of the points beyond each side.
pub(crate) fn trimmed(points: impl Iterator<Item = Point> + Clone, share: f64) -> Bounds {
    let ranges = [0, 1, 2].map(|axis| quantiles(points.clone().map(|point| point[axis]), [share, 1.0 - share]));
    Bounds { min: ranges.map(|[low, _]| low), max: ranges.map(|[_, high]| high) }
}

/// Halfway between the box's corners.
pub(crate) fn middle(Bounds { min, max }: Bounds) -> Point {
    [0, 1, 2].map(|axis| min[axis].midpoint(max[axis]))
}

/// The values that these fractions of all values lie below; zeros if there are none.
pub(crate) fn quantiles<const N: usize>(values: impl Iterator<Item = f64>, fractions: [f64; N]) -> [f64; N] {
    let mut values: Vec<f64> = values.collect();
    let Some(last) = values.len().checked_sub(1) else { return [0.0; N] };
    fractions
        .map(|fraction| *values.select_nth_unstable_by((fraction * last as f64).round() as usize, f64::total_cmp).1)
}
