//! The whole method, a step a line.

use std::collections::HashSet;

use rayon::prelude::*;
use sfd_cloud::{CurveShape, KdTree, Point, Wireframe};
use sfd_faces::{Labelled, Outside, Segmentation, Settings};

use crate::beside::Surroundings;
use crate::intersections::{Intersections, OUTSKIRTS};
use crate::joints::join;
use crate::outline::outlines;
use crate::piece::Piece;
use crate::tidy::{tidy, without_islands};
use crate::votes::{self, Vote, Votes};
use crate::{Error, Filter, Reconstruction, Selection, corners, draw, grow, intersections, rims, wedge};

/// Connected creases must be this many tolerances long together: more where there is more noise to make false ones.
const LEAST_CREASE: f64 = 13.0;
/// A vote within this many spacings of an intersection of faces is for that.
const EXPLAINED: f64 = 1.3;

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

/// Finds the corners, the creases between them, and the open rims.
pub fn trace(evidence: &Evidence, filter: &Filter) -> Result<Wireframe, Error> {
    filter.check()?;
    let mut wireframe = reconstruct(evidence, &Outside::default())?.wireframe;
    Selection::from(*filter).apply(&mut wireframe);
    Ok(wireframe)
}

/// Finds the faces, the curves where they meet or end, and the planes' outlines.
pub fn reconstruct(evidence: &Evidence, outside: &Outside) -> Result<Reconstruction, Error> {
    reconstruct_with(evidence, outside, &Settings::default())
}

/// The same with a tolerance of your own, or with fewer kinds of face.
pub fn reconstruct_with(evidence: &Evidence, outside: &Outside, settings: &Settings) -> Result<Reconstruction, Error> {
    let (segmentation, Evidence { points, boundary, .. }) = (evidence.segment(outside, settings)?, *evidence);
    let (cloud, _) = KdTree::distinct(points);
    let surroundings = Surroundings::new(&segmentation, &cloud);
    let rim_votes = Votes::for_rims(&cloud, evidence);
    let mut wireframe = creases(&surroundings, evidence, &votes::index(&rim_votes.all));
    let outlines = outlines(&surroundings, boundary, &mut wireframe);
    rims::add(rim_votes, &surroundings, &mut wireframe);
    wireframe.drop_bare_corners();
    Ok(Reconstruction { segmentation, outlines, wireframe })
}

/// The intersections of fitted faces, and what the detector's votes show besides.
fn creases(surroundings: &Surroundings, evidence: &Evidence, rims: &KdTree) -> Wireframe {
    let cloud = surroundings.cloud;
    let Intersections { pieces: exact, votes } = intersections::of(surroundings);
    let votes = Votes::for_creases(cloud, evidence).changed(|vote| surroundings.confirmed(vote)).with(votes);
    let votes = unexplained(votes, &exact);
    let exact: Vec<Piece> = exact.into_par_iter().filter(|piece| !surroundings.is_cut_off(piece)).collect();
    let tolerance = votes.tolerance;
    let mut pieces = tidy([exact, grow::pieces(&votes)].concat(), tolerance, LEAST_CREASE * tolerance);
    pieces.par_iter_mut().filter(|piece| !piece.is_exact()).for_each(|piece| {
        wedge::straighten(piece, cloud, tolerance);
        wedge::refine(piece, cloud, tolerance);
        surroundings.name_faces(piece);
    });
    // Where two rims run close together, the detector may call a stretch of one sharp. No angle shows there.
    let is_stray_rim = |piece: &Piece| {
        let is_near = |mark| rims.has_within(mark, 4.0 * piece.spacing);
        !piece.is_exact() && piece.length() < 30.0 && piece.marks().any(is_near)
    };
    let is_far = |piece: &Piece| !piece.is_exact() && piece.spacing > OUTSKIRTS * surroundings.usual_spacing;
    let is_crease = |piece: &Piece| {
        piece.angle().map_or_else(|| !is_stray_rim(piece) && !is_far(piece), |angle| angle > wedge::FLAT)
            && !surroundings.is_rim(piece)
            && !surroundings.is_in_foliage(piece)
    };
    let pieces =
        without_islands(join(pieces.into_par_iter().filter(is_crease).collect(), tolerance), LEAST_CREASE * tolerance);
    let (pieces, mut joints) = join(pieces, tolerance);
    joints.iter_mut().for_each(|joint| corners::sharpen(joint, &pieces, surroundings));
    let corners = corners::corners(&joints, &pieces, rims, surroundings);
    let drawn = draw::curves(&pieces, &joints, tolerance, false, surroundings);
    let mut curves = [drawn, corners::short_creases(&corners, &pieces, surroundings)].concat();
    let corners: Vec<Point> = corners.iter().map(|joint| joint.at.into()).collect();
    let at_corners: HashSet<_> = corners.iter().map(|corner| corner.map(f64::to_bits)).collect();
    curves.par_iter_mut().for_each(|curve| {
        if curve.shape == CurveShape::Polyline && !curve.ends().any(|end| at_corners.contains(&end.map(f64::to_bits))) {
            surroundings.close_loop(curve);
        }
        surroundings.describe(curve);
    });
    Wireframe { curves, corners, boundary_corners: Vec::new() }
}

/// Without the votes for `exact` pieces.
fn unexplained(votes: Votes, exact: &[Piece]) -> Votes {
    let marks = KdTree::new(&exact.iter().flat_map(Piece::marks).collect::<Vec<_>>());
    votes.changed(|vote: &Vote| {
        let is_explained = marks.has_within(vote.at.into(), EXPLAINED * vote.spacing);
        (!is_explained).then_some(*vote)
    })
}

impl Evidence<'_> {
    /// The faces alone.
    pub fn segment(&self, outside: &Outside, settings: &Settings) -> Result<Segmentation, Error> {
        self.check(outside)?;
        if let Some(tolerance) = settings.tolerance.filter(|&tolerance| !(tolerance.is_normal() && tolerance > 0.0)) {
            return Err(Error::Tolerance(tolerance));
        }
        let Self { points, sharp, boundary, spacing, .. } = *self;
        Ok(sfd_faces::segment(&Labelled { points, sharp, boundary, spacing }, outside, settings))
    }

    fn check(&self, outside: &Outside) -> Result<(), Error> {
        let expected = self.points.len();
        let rows = [
            ("score", self.score.len()),
            ("sharp", self.sharp.len()),
            ("boundary", self.boundary.len()),
            ("spacing", self.spacing.map_or(expected, <[_]>::len)),
            ("normals", outside.normals.map_or(expected, <[_]>::len)),
            ("offset", self.offset.map_or(expected, <[_]>::len)),
        ];
        match rows.into_iter().find(|&(_, found)| found != expected) {
            Some((name, found)) => Err(Error::Rows { name, found, expected }),
            None => Ok(()),
        }
    }
}
