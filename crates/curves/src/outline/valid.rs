//! A polygon that is valid as GIS programs ask: its loops neither cross nor touch, and it is in one part.

use i_overlay::core::fill_rule::FillRule;
use i_overlay::float::simplify::SimplifyShape;
use i_overlay::mesh::float::outline::offset::OutlineOffset;
use i_overlay::mesh::float::style::OutlineStyle;
use nalgebra::Vector2;
use sfd_cloud::{KdTree, Point};

use super::{Outline, area};
use crate::Vector;
use crate::primitive::plane_axes;

/// Loops that touch are moved out by this share of the polygon's size: too little to show, and too much for rounding to
/// undo.
const MARGIN: f64 = 1e-5;

/// The largest part of a plane that some loops enclose, as their directions count it. Corners in it keep their digits.
pub(super) fn polygon(loops: &[Vec<Point>], origin: Vector, normal: Vector) -> Option<Outline> {
    let (corners, [x, y]) = (loops.concat(), plane_axes(normal));
    let size = corners.iter().map(|&corner| (Vector::from(corner) - origin).norm()).fold(0.0, f64::max);
    let chart = |&corner: &Point| [x, y].map(|axis| axis.dot(&(Vector::from(corner) - origin)) / size);
    let flat: Vec<Vec<[f64; 2]>> = loops.iter().map(|own| own.iter().map(chart).collect()).collect();
    if !flat.iter().flatten().flatten().all(|number| number.is_finite()) {
        return None;
    }
    let mut parts = flat.simplify_shape(FillRule::Positive);
    if !are_clear(&parts.concat()) {
        parts = parts.outline(&OutlineStyle::new(MARGIN));
    }

    let known = KdTree::new(&corners);
    let lifted = |&[u, v]: &[f64; 2]| {
        let at = Point::from(origin + (x * u + y * v) * size);
        let (row, distance) = known.nearest(at, 1)[0];
        if distance < 1e-3 * MARGIN * size { corners[row as usize] } else { at }
    };
    let parts = parts.iter().map(|part| part.iter().map(|own| own.iter().map(lifted).collect()).collect::<Outline>());
    parts.max_by(|a, b| area(&a[0], normal).total_cmp(&area(&b[0], normal)))
}

/// Whether each side has no corner near it but its own two.
fn are_clear(loops: &[Vec<[f64; 2]>]) -> bool {
    let mut corners = loops.concat();
    corners.sort_by(|a, b| a[0].total_cmp(&b[0]));
    let is_clear = |(&from, &to): (&[f64; 2], &[f64; 2])| {
        let [first, end] = [from[0].min(to[0]) - MARGIN, from[0].max(to[0]) + MARGIN]
            .map(|limit| corners.partition_point(|corner| corner[0] < limit));
        let way = Vector2::from(to) - Vector2::from(from);
        let is_near = |&&corner: &&[f64; 2]| {
            let own = Vector2::from(corner) - Vector2::from(from);
            (own - way * (own.dot(&way) / way.norm_squared()).clamp(0.0, 1.0)).norm() < 0.1 * MARGIN
        };
        corners[first..end].iter().filter(is_near).count() == 2
    };
    loops.iter().all(|own| own.iter().zip(own.iter().cycle().skip(1)).all(is_clear))
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;

    /// Whether two segments in the plane z = 0 share a point.
    fn meet([a, b]: [Vector; 2], [c, d]: [Vector; 2]) -> bool {
        let side = |from: Vector, to: Vector, at: Vector| (to - from).cross(&(at - from)).z;
        let overlap = (0..2)
            .all(|axis| a[axis].min(b[axis]) <= c[axis].max(d[axis]) && c[axis].min(d[axis]) <= a[axis].max(b[axis]));
        overlap && side(a, b, c) * side(a, b, d) <= 0.0 && side(c, d, a) * side(c, d, b) <= 0.0
    }

    #[test]
    fn no_sides_cross_or_touch_however_the_loops_run() {
        let (mut random, mut polygons) = (sfd_cloud::seeded(0, "loops"), 0);
        for _ in 0..500 {
            // On so small a lattice, sides often overlap, double back and meet at corners.
            let mut corner = |_| [random.random_range(0..5).into(), random.random_range(0..5).into(), 0.0];
            let loops = [7, 4].map(|count| (0..count).map(&mut corner).collect());
            let Some(polygon) = polygon(&loops, Vector::zeros(), Vector::z()) else { continue };
            let side = |own: &[Point], first: usize| [first, (first + 1) % own.len()].map(|at| Vector::from(own[at]));
            let sides: Vec<_> = polygon.iter().flat_map(|own| (0..own.len()).map(|first| side(own, first))).collect();
            for own in &sides {
                assert_eq!(sides.iter().filter(|other| meet(*own, **other)).count(), 3, "{loops:?}");
            }
            polygons += 1;
        }
        assert!(polygons > 400);
    }
}
