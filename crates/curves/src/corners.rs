//! Which joints are corners, and the creases between corners that are too short to trace.

use std::collections::BTreeSet;

use sfd_cloud::{Curve, CurveShape, KdTree, Point};
use sfd_faces::Surface;

use crate::beside::Surroundings;
use crate::draw::residual;
use crate::intersections::REACH;
use crate::joints::{CORNER_TURN, Joint};
use crate::piece::Piece;

/// Two long and certain creases at a right angle have a firmness of nearly 2.
const LEAST_FIRMNESS: f64 = 1.5;
/// The same for one crease that runs into a rim.
const AT_RIM: f64 = 0.58;
/// A kink of less than this may be part of a rounded turn, and counts for less.
const CLEAR_TURN: f64 = 70f64.to_radians();
/// The longest crease, in spacings, that is inferred instead of traced.
const LONGEST_INFERRED: f64 = 5.0;

/// The joints at which firm creases meet at an angle, or at which one runs into an open rim.
pub(crate) fn corners<'a>(
    joints: &'a [Joint],
    pieces: &[Piece],
    rims: &KdTree,
    around: &Surroundings,
) -> Vec<&'a Joint> {
    let firmness = |piece: &Piece| match piece.error {
        Some(error) => (piece.length() + 1.0) / (piece.length() + 1.0 + 20.0 * (error - 0.04)),
        None => piece.strength() * piece.length() / (piece.length() + 4.0),
    };
    let is_corner = |joint: &&Joint| {
        let firmness: f64 = joint.ties.iter().map(|tie| firmness(&pieces[tie.piece])).sum();
        if let [tie] = joint.ties[..] {
            // A crease that stops anywhere else has nearly always been lost.
            return rims.has_within(joint.at.into(), 3.0 * tie.spacing) && firmness > AT_RIM;
        }
        let clarity = joint.turn(pieces).map_or(1.0, |turn| (turn / CLEAR_TURN).min(1.0).sqrt());
        let faces: BTreeSet<usize> = joint.ties.iter().filter_map(|tie| pieces[tie.piece].faces).flatten().collect();
        // Two creases that meet where a third should leave may only be going round a small fillet.
        let is_rounded = joint.ties.len() == 2 && around.is_rounded(joint.at, &faces);
        // Where a line runs into an arc, either may overshoot, and leave a spur that lies along the other.
        let tangents = || joint.ties.iter().map(|tie| pieces[tie.piece].primitive.tangent(tie.place(joint, pieces)));
        let turns = tangents().any(|a| tangents().any(|b| a.dot(&b).abs() < CORNER_TURN.cos()));
        let is_cusp = joint.turn(pieces).is_some_and(|turn| turn > CLEAR_TURN);
        (turns || is_cusp) && !joint.is_smooth(pieces) && firmness * clarity > LEAST_FIRMNESS && !is_rounded
    };
    joints.iter().filter(is_corner).collect()
}

/// Moves a joint of intersections to the very point where their three or more faces meet.
pub(crate) fn sharpen(joint: &mut Joint, pieces: &[Piece], around: &Surroundings) {
    // A breakline's last piece has few votes, and may stray at its loose end.
    if let [tie] = joint.ties[..]
        && let Some(faces) = pieces[tie.piece].faces.filter(|&faces| around.wanders(faces))
    {
        let end = around.nodes.meeting(faces, joint.at, tie.spacing);
        joint.at = end.filter(|end| (end - joint.at).norm() < REACH * tie.spacing).unwrap_or(joint.at);
    }
    let exact = joint.ties.iter().map(|tie| &pieces[tie.piece]).filter(|piece| piece.is_exact());
    let faces: BTreeSet<usize> = exact.flat_map(|piece| piece.faces).flatten().collect();
    let surfaces: Vec<Surface> = faces.into_iter().filter_map(|face| around.surface(face)).collect();
    let point = Surface::intersection(&surfaces, joint.at);
    if surfaces.len() > 2 && (point - joint.at).norm() < 0.3 * joint.ties[0].spacing {
        joint.at = point;
    }
}

/// Where two creases meet at an angle, a third must leave. On a thin plate it goes straight to the corner below.
pub(crate) fn short_creases(corners: &[&Joint], pieces: &[Piece], around: &Surroundings) -> Vec<Curve> {
    let bends: Vec<_> = corners.iter().filter_map(|joint| Some((joint, joint.outward(pieces)?))).collect();
    let index = KdTree::new(&bends.iter().map(|bend| bend.0.at.into()).collect::<Vec<Point>>());
    let nearest = index.map_neighbours(2, |_, near| near[near.len() - 1] as usize);
    let crease = |(own, &other): (usize, &usize)| {
        let ((from, [a, b]), (to, [c, d])) = (bends[own], bends[other]);
        let way = (to.at - from.at) / from.ties[0].spacing;
        let is_square = [a, b, c, d].iter().all(|crease| crease.dot(&way).abs() < 0.5 * way.norm());
        let creases = from.ties.iter().chain(&to.ties).map(|tie| &pieces[tie.piece]);
        (own < other && nearest[other] == own && way.norm() < LONGEST_INFERRED && is_square).then(|| Curve {
            shape: CurveShape::Line,
            angle_deg: Some((a.angle(&-b) + c.angle(&-d)).to_degrees() / 2.0),
            points: vec![from.at.into(), to.at.into()],
            residual: residual(creases.map(|piece| (piece, &piece.votes[..])), around),
            ..Curve::default()
        })
    };
    nearest.iter().enumerate().filter_map(crease).collect()
}
