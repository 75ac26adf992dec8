//! The outline of a plane that runs through several tiles.

use i_overlay::core::fill_rule::FillRule;
use i_overlay::float::simplify::SimplifyShape;
use sfd_cloud::Point;
use sfd_cloud::vector::perpendiculars;
use sfd_curves::Outline;
use sfd_faces::{Surface, Vector};

use super::faces::SeenFace;
use super::region::{Region, crossing};

/// The union of each view's outline within its own tile, on the first one's plane.
pub(super) fn union(views: &[(SeenFace, Region)]) -> Outline {
    let Some(Surface::Plane { point, normal }) = views[0].0.face.surface else { return Vec::new() };
    let (u, spacing) = (Vector::from(perpendiculars(normal.into())[0]), views[0].0.node.spacing);
    let (v, mut rings) = (normal.cross(&u), Vec::new());
    for (seen, region) in views {
        let is_flipped = seen.face.surface.is_some_and(|surface| surface.normal(point).dot(&normal) < 0.0);
        for ring in &seen.outline {
            // The pieces overlap a little, so that rounding leaves no crack between them.
            let ring = region.sides(spacing / 2.0).fold(ring.clone(), |ring, side| clipped(&ring, side));
            let flat = ring.into_iter().map(|at| Vector::from(at) - point).map(|at| [at.dot(&u), at.dot(&v)]);
            rings.push(if is_flipped { flat.rev().collect() } else { Vec::from_iter(flat) });
        }
    }
    rings.retain(|ring| ring.len() > 2);
    // As in a whole cloud, outlying islands are no part of the polygon.
    let largest =
        rings.simplify_shape(FillRule::Positive).into_iter().max_by(|a, b| area(&a[0]).total_cmp(&area(&b[0])));
    let is_on_seam = |at: Vector| views.iter().any(|(_, region)| region.inset(at.into()).abs() <= spacing);
    let ring = |ring: Vec<[f64; 2]>| {
        without_jogs(ring.into_iter().map(|[x, y]| point + u * x + v * y).collect(), spacing, is_on_seam)
    };
    largest.into_iter().flatten().map(ring).filter(|ring| ring.len() > 2).collect()
}

/// The part of a ring where `side` is not negative, by Sutherland and Hodgman's method.
fn clipped(ring: &[Point], side: impl Fn(Point) -> f64) -> Vec<Point> {
    let mut kept = Vec::new();
    for (&from, &to) in ring.iter().zip(ring.iter().cycle().skip(1)) {
        let heights = [side(from), side(to)];
        kept.extend((heights[0] >= 0.0).then_some(from));
        kept.extend(((heights[0] < 0.0) != (heights[1] < 0.0)).then(|| crossing([from, to], heights)));
    }
    kept
}

fn area(ring: &[[f64; 2]]) -> f64 {
    ring.iter().zip(ring.iter().cycle().skip(1)).map(|(a, b)| a[0] * b[1] - a[1] * b[0]).sum::<f64>() / 2.0
}

/// Without the vertices that only a seam made: those on it that lie within a `spacing` of their neighbours' chord.
fn without_jogs(ring: Vec<Vector>, spacing: f64, is_on_seam: impl Fn(Vector) -> bool) -> Vec<Point> {
    let mut kept: Vec<Vector> = Vec::new();
    for (number, &at) in ring.iter().enumerate() {
        let before = *kept.last().unwrap_or(&ring[ring.len() - 1]);
        let chord = ring.get(number + 1).or(kept.first()).unwrap_or(&at) - before;
        let is_jog = (at - before).cross(&chord).norm() <= spacing * chord.norm() && is_on_seam(at);
        kept.extend((!is_jog).then_some(at));
    }
    kept.into_iter().map(Point::from).collect()
}
