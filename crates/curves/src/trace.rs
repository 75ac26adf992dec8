//! The whole method, a step a line.

use std::collections::HashSet;

use rayon::prelude::*;
use sfd_cloud::{Curve, KdTree, Point, Wireframe};

use crate::joints::join;
use crate::tidy::tidy;
use crate::votes::{self, Votes};
use crate::{Error, corners, draw, faces, grow};

/// Connected creases must be this many tolerances long together: more where there is more noise to make false ones.
const LEAST_CREASE: f64 = 13.0;
/// The same for rims.
const LEAST_RIM: f64 = 25.0;
/// Faces that turn by less than this are one face. It is well under 18°, since the angle is only an estimate.
const FLAT: f64 = 8f64.to_radians();

/// A detector's output, with one entry an input row. Rows may be repeated, or not finite.
#[derive(Clone, Copy, Debug)]
pub struct Evidence<'a> {
    /// The whole cloud: the points beside a crease show its faces.
    pub points: &'a [Point],
    /// The probability of lying on a crease.
    pub score: &'a [f32],
    /// Whether the point counts as lying on a crease.
    pub sharp: &'a [bool],
    /// Whether it lies on an open rim.
    pub boundary: &'a [bool],
    /// The way to the nearest crease, in the cloud's units, if the model gives one.
    pub offset: Option<&'a [[f32; 3]]>,
    /// The spacing that the model looked at each row with, if that can be coarser than the cloud's own.
    pub spacing: Option<&'a [f32]>,
}

/// Which curves to leave out. The default keeps all.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Filter {
    /// Creases across which the surface turns by less are left out. Open rims have no angle, and stay.
    pub min_angle_deg: f64,
    /// Shorter curves are left out. It is in the cloud's units.
    pub min_length: f64,
}

/// Finds the corners, the creases between them, and the open rims.
pub fn trace(evidence: &Evidence, filter: &Filter) -> Result<Wireframe, Error> {
    filter.check()?;
    evidence.check()?;
    let (cloud, _) = KdTree::distinct(evidence.points);
    let rim_votes = Votes::for_rims(&cloud, evidence);
    let Wireframe { mut corners, mut curves } = creases(&cloud, evidence, &votes::index(&rim_votes.all));
    curves.extend(rims(&rim_votes));

    curves.retain(|curve| filter.keeps(curve));
    let ends = curves.iter().flat_map(|curve| [curve.points[0], curve.points[curve.points.len() - 1]]);
    let ends: HashSet<_> = ends.map(|end| end.map(f64::to_bits)).collect();
    corners.retain(|corner| ends.contains(&corner.map(f64::to_bits)));
    Ok(Wireframe { corners, curves })
}

fn creases(cloud: &KdTree, evidence: &Evidence, rims: &KdTree) -> Wireframe {
    let votes = Votes::for_creases(cloud, evidence);
    let tolerance = votes.tolerance;
    let mut pieces = tidy(grow::pieces(&votes), tolerance, LEAST_CREASE * tolerance);
    pieces.par_iter_mut().for_each(|piece| {
        faces::straighten(piece, cloud, tolerance);
        faces::refine(piece, cloud, tolerance);
    });
    pieces.retain(|piece| piece.angle().is_none_or(|angle| angle > FLAT));
    let (pieces, joints) = join(pieces, tolerance);
    let corners = corners::corners(&joints, &pieces, rims);
    Wireframe {
        curves: [draw::curves(&pieces, &joints, tolerance, false), corners::rungs(&corners, &pieces)].concat(),
        corners: corners.iter().map(|joint| joint.at.into()).collect(),
    }
}

fn rims(votes: &Votes) -> Vec<Curve> {
    let tolerance = votes.tolerance;
    let (pieces, joints) = join(tidy(grow::pieces(votes), tolerance, LEAST_RIM * tolerance), tolerance);
    draw::curves(&pieces, &joints, tolerance, true)
}

impl Evidence<'_> {
    fn check(&self) -> Result<(), Error> {
        let expected = self.points.len();
        let rows = [
            ("score", self.score.len()),
            ("sharp", self.sharp.len()),
            ("boundary", self.boundary.len()),
            ("spacing", self.spacing.map_or(expected, <[_]>::len)),
            ("offset", self.offset.map_or(expected, <[_]>::len)),
        ];
        match rows.into_iter().find(|&(_, found)| found != expected) {
            Some((name, found)) => Err(Error::Rows { name, found, expected }),
            None => Ok(()),
        }
    }
}

impl Filter {
    /// Refuses values that make no sense for any cloud.
    pub fn check(&self) -> Result<(), Error> {
        if !(0.0..=180.0).contains(&self.min_angle_deg) {
            return Err(Error::Angle(self.min_angle_deg));
        }
        if !(0.0..f64::INFINITY).contains(&self.min_length) {
            return Err(Error::Length(self.min_length));
        }
        Ok(())
    }

    fn keeps(&self, curve: &Curve) -> bool {
        curve.angle_deg.is_none_or(|angle| angle >= self.min_angle_deg) && curve.length() >= self.min_length
    }
}
