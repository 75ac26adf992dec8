//! Surface of the part where the nominal has none: the lid of a bore that was not drilled, or the wall of an extra one.
//!
//! It lies across the nominal's nearest face or far from it, as a clamp does. But a clamp is never inside the part, and
//! does not carry on one of its faces.

use rayon::prelude::*;
use sfd_cloud::KdTree;
use sfd_faces::CREASE_ANGLE;

use crate::nominal::{Foot, MARGIN};
use crate::scan::Probe;
use crate::statistics::range;
use crate::{Measured, Nominal, Standing};

/// A point carries a face on if it lies within this many spacings of that face's surface.
const FLUSH: f64 = 0.5;
/// So many points are a surface.
const FEWEST: usize = 8;

/// The least and the greatest deviation of a face's misplaced points, if there are enough.
pub(crate) fn extremes(points: &[Measured]) -> Option<[f64; 2]> {
    (points.len() >= FEWEST).then(|| range(points.iter().map(|point| point.foot.distance)))
}

/// Whether a point that is on no face lies so far off the nominal that all its neighbours do too.
pub(crate) fn is_apart(probe: &Probe, foot: &Foot) -> bool {
    !foot.is_on_rim && foot.distance.abs() > MARGIN * probe.spacing
}

/// Those of the points `apart` that are the part's, each by its number, and with the face that it stands in for.
pub(crate) fn find(
    apart: &[(usize, Probe, Foot)],
    measured: &[Option<Measured>],
    nominal: &Nominal,
) -> Vec<(usize, Measured)> {
    if apart.is_empty() {
        return Vec::new();
    }
    let inner = Vec::from_iter(measured.iter().flatten().filter(|point| point.standing == Standing::Inner));
    let index = KdTree::new(&Vec::from_iter(inner.iter().map(|point| point.point.into())));
    let carries_on = |probe: &Probe, Measured { point, foot, .. }: &Measured| {
        let (height, normal) = match nominal.faces[foot.face as usize].surface {
            Some(surface) => (surface.distance(probe.point) - surface.distance(*point), surface.normal(probe.point)),
            None => ((probe.point - point).dot(&foot.normal), foot.normal),
        };
        height.abs() < FLUSH * probe.spacing && normal.dot(&probe.normal).abs() > CREASE_ANGLE.cos()
    };
    let own = |&(number, probe, foot): &(usize, Probe, Foot)| {
        let is_own = (nominal.is_closed && foot.distance < 0.0)
            || index.nearest(probe.point.into(), 1).iter().any(|near| carries_on(&probe, inner[near.0 as usize]));
        // A lid is as near to the face around a bore as to its wall.
        let bore = nominal.bores.iter().find(|bore| foot.distance > 0.0 && bore.is_near(probe.point));
        let foot = Foot { face: bore.map_or(foot.face, |bore| bore.faces[0] as u32), ..foot };
        let (point, spacing) = (probe.point, probe.spacing);
        is_own.then_some((number, Measured { point, foot, spacing, standing: Standing::Misplaced }))
    };
    apart.par_iter().filter_map(own).collect()
}
