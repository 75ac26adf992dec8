//! The open rims of round and free-form faces, and of points that lie on no face.

use std::collections::HashMap;

use sfd_cloud::{Curve, CurveShape, KdTree, Point, Wireframe};

use crate::beside::Surroundings;
use crate::joints::{Joint, join};
use crate::tidy::tidy;
use crate::votes::{Vote, Votes};
use crate::{Vector, corners, draw, grow};

/// Connected rims must be this many tolerances long together.
const LEAST_RIM: f64 = 25.0;
/// The detector's band is a spacing wide, so its middle is half of that inside the rim.
const INSET: f64 = 0.5;
/// A loose end is drawn to another curve's end within this many spacings.
const MEETING: f64 = 4.0;
/// A free-form face's rim has a corner where it turns by this much between the chords of so many points on either side.
const CORNER: (f64, usize) = (60f64.to_radians(), 6);

/// Traces the `votes` that no plane's outline answers for.
pub(crate) fn add(votes: Votes, surroundings: &Surroundings, wireframe: &mut Wireframe) {
    let cloud = surroundings.cloud;
    let on_plane = |place: &u32| {
        surroundings.face_at(*place).and_then(|face| surroundings.surface(face)).is_some_and(|own| own.is_plane())
    };
    let on_rim = |vote: &Vote| {
        if cloud.nearest_places(vote.at.into(), 3).iter().any(on_plane) {
            return None;
        }
        let mut inward = Vector::zeros();
        cloud.each_within(vote.at.into(), 3.0 * vote.spacing, |place, _| {
            inward += Vector::from(cloud.points()[place as usize]) - vote.at
        });
        Some(Vote { at: vote.at - inward.try_normalize(0.0)? * (INSET * vote.spacing), ..*vote })
    };
    let votes = votes.changed(on_rim);
    let tolerance = votes.tolerance;
    let (pieces, joints) = join(tidy(grow::pieces(&votes), tolerance, LEAST_RIM * tolerance), tolerance);
    let mut rims = draw::curves(&pieces, &joints, tolerance, true, surroundings);
    let turns = corners::corners(&joints, &pieces, &KdTree::new(&[]), surroundings);
    wireframe.boundary_corners.extend(turns.iter().map(|joint| Point::from(joint.at)));

    let others = KdTree::new(&wireframe.curves.iter().flat_map(Curve::ends).collect::<Vec<_>>());
    let meeting = |joint: &Joint| {
        let end = others.points()[*others.nearest_places(joint.at.into(), 1).first()? as usize];
        let is_near = (Vector::from(end) - joint.at).norm() < MEETING * joint.ties[0].spacing;
        is_near.then_some((Point::from(joint.at).map(f64::to_bits), end))
    };
    let meetings: HashMap<_, _> = joints.iter().filter(|joint| joint.ties.len() == 1).filter_map(meeting).collect();
    for rim in &mut rims {
        let targets: Vec<_> = rim.ends().map(|end| meetings.get(&end.map(f64::to_bits))).collect();
        for (end, target) in targets.into_iter().enumerate() {
            target.inspect(|&&to| draw_to(rim, end, to));
        }
    }
    let mut rims: Vec<Curve> =
        rims.into_iter().flat_map(|rim| sides(rim, surroundings, &mut wireframe.boundary_corners)).collect();
    rims.iter_mut().for_each(|rim| surroundings.describe(rim));
    wireframe.curves.extend(rims.into_iter().filter(|rim| rim.length() > 0.0));
}

/// A polyline, cut at its corners on free-form faces, which are added to `corners`.
fn sides(rim: Curve, surroundings: &Surroundings, corners: &mut Vec<Point>) -> Vec<Curve> {
    let ((least, reach), count) = (CORNER, rim.points.len());
    if rim.shape != CurveShape::Polyline || count <= 2 * reach {
        return vec![rim];
    }
    // Indices start a whole turn in, so that a loop's can go back.
    let at = |index: usize| Vector::from(rim.points[index % count]);
    let turn = |index: usize| match rim.closed || (count + reach..2 * count - reach).contains(&index) {
        true => (at(index) - at(index - reach)).angle(&(at(index + reach) - at(index))),
        false => 0.0,
    };
    let is_sharpest =
        |index| (1..=reach).all(|step| turn(index) > turn(index - step) && turn(index) >= turn(index + step));
    let is_corner =
        |&index: &usize| turn(index) > least && is_sharpest(index) && surroundings.is_freeform_at(at(index));
    let cuts: Vec<usize> = (count..2 * count).filter(is_corner).collect();
    let Some(&first) = cuts.first() else { return vec![rim] };
    corners.extend(cuts.iter().map(|&cut| Point::from(at(cut))));
    let ends = if rim.closed {
        [&cuts[..], &[first + count]].concat()
    } else {
        [&[count], &cuts[..], &[2 * count - 1]].concat()
    };
    let side = |ends: &[usize]| Curve {
        points: (ends[0]..=ends[1]).map(|index| at(index).into()).collect(),
        closed: false,
        ..rim.clone()
    };
    ends.windows(2).map(side).collect()
}

/// Moves a curve's first (0) or last (1) point. An arc stays an arc.
fn draw_to(curve: &mut Curve, end: usize, to: Point) {
    let last = curve.points.len() - 1;
    curve.points[end * last] = to;
    if let CurveShape::Round { .. } = curve.shape {
        let [first, middle, last] = [0, last / 2, last].map(|point| Vector::from(curve.points[point]));
        let step = curve.length() / curve.points.len() as f64;
        let (shape, points) = draw::arc_through([first, middle, last], |_| step);
        (curve.shape, curve.points) = (shape, points.into_iter().map(Point::from).collect());
    }
}
