//! Which sides of a plane are open rims, and their curves.

use sfd_cloud::{Curve, CurveShape, Point, Wireframe};
use sfd_faces::Node;

use super::alpha::Ring;
use super::sides::Side;
use super::stretches::Stretch;
use super::{Cycle, Path};
use crate::Vector;
use crate::beside::Surroundings;
use crate::draw::{along, arc_step, arc_through};
use crate::joints::CORNER_TURN;
use crate::primitive::Primitive;

/// A gap of fewer square spacings is an opening only if the detector or another face says so.
const LEAST_OPENING: f64 = 100.0;
/// A ring of fewer square spacings has no rims.
const CRUMB: f64 = 3.0;

/// Whether each side is an open rim. `None` for a ring that is only a chance gap among the points, or a crumb.
pub(super) fn open_sides(sides: &[Side], ring: &Ring, around: &Surroundings, boundary: &[bool]) -> Option<Vec<bool>> {
    let near = |node: &Node| {
        let mut places = Vec::new();
        around.cloud.each_within(node.at.into(), 1.5 * node.spacing, |place, _| places.push(place));
        places.into_iter()
    };
    let is_marked = |node: &Node| near(node).any(|place| boundary[around.cloud.rows()[place as usize] as usize]);
    let is_alone = |node: &Node| near(node).all(|place| around.face_at(place) == Some(node.face));
    let share = |side: &Side, holds: &dyn Fn(&Node) -> bool| match side {
        Side::Own(own) => own.nodes.iter().filter(|node| holds(node)).count() as f64 / own.nodes.len() as f64,
        Side::Crease { .. } => 0.0,
    };
    let is_veiled = |own: &Stretch| {
        own.length() > 10.0 && around.ends_in_one_row(own.nodes[0].face, &own.primitive, own.span(), own.spacing())
    };
    let marked: Vec<bool> =
        sides.iter().map(|side| share(side, &is_marked) > 0.4 || side.own().is_some_and(is_veiled)).collect();
    let size = ring.size();
    let is_gap = (-LEAST_OPENING..0.0).contains(&size)
        && !marked.contains(&true)
        && sides.iter().all(|side| share(side, &is_alone) > 0.8);
    let is_afloat = sides.iter().all(|side| share(side, &is_alone) >= 0.5);
    let has_rims = (marked.contains(&true) || is_afloat) && size.abs() > CRUMB;
    // The detector misses short stretches, and the loop is not to break at those.
    let is_open = |(side, marked): (&Side, &bool)| has_rims && (*marked || share(side, &is_alone) >= 0.5);
    (!is_gap && !sides.is_empty()).then(|| sides.iter().zip(&marked).map(is_open).collect())
}

/// The line or the arc that follows a stretch and passes through two `ends`, or its whole circle.
pub(super) fn path(stretch: &Stretch, ends @ [from, to]: [Vector; 2], is_whole: bool) -> Path {
    let (own, [first, last]) = (stretch.primitive, stretch.span());
    let step = |radius| arc_step(radius, stretch.spacing());
    let (shape, points) = match own {
        Primitive::Line { .. } => (CurveShape::Line, ends.to_vec()),
        Primitive::Circle { centre, normal, spoke, radius } if is_whole => {
            let normal = normal * (last - first).signum();
            let circle = Primitive::Circle { centre, normal, spoke, radius };
            let points = along(&circle, [0.0, circle.period()], [circle.at(0.0); 2], step(radius));
            (CurveShape::Round { centre: centre.into(), normal: normal.into(), radius }, points)
        }
        Primitive::Circle { .. } => arc_through([from, own.at((first + last) / 2.0), to], step),
    };
    Path { shape, points }
}

/// Adds a cycle's open sides and their corners. Short sides that wander on without a corner make one polyline.
pub(super) fn add(cycle: &Cycle, paths: &[Path], wireframe: &mut Wireframe) {
    let count = paths.len();
    let before = |number: usize| (number + count - 1) % count;
    let turn = |next: usize| {
        let (arriving, leaving) = (&paths[before(next)].points, &paths[next].points);
        (arriving[arriving.len() - 1] - arriving[arriving.len() - 2]).angle(&(leaving[1] - leaving[0]))
    };
    let length = |number: usize| {
        let segments = paths[number].points.windows(2).map(|pair| (pair[1] - pair[0]).norm());
        segments.sum::<f64>() / cycle.sides[number].spacing()
    };
    let flows = |next: usize| {
        let is_loose = |number: usize| cycle.is_open[number] && length(number) < 12.0;
        count > 1 && is_loose(before(next)) && is_loose(next) && turn(next) < 1.7 * CORNER_TURN
    };
    let start = (0..count).find(|&number| !flows(number)).unwrap_or(0);
    let order: Vec<usize> = (start..count).chain(0..start).collect();
    for run in order.chunk_by(|_, &next| flows(next)).filter(|run| cycle.is_open[run[0]]) {
        let mut points: Vec<Point> =
            run.iter().flat_map(|&number| &paths[number].points).map(|&at| at.into()).collect();
        points.dedup();
        let closed = points.first() == points.last();
        points.truncate(points.len() - usize::from(closed));
        if points.len() < 2 {
            continue;
        }
        let (first, after) = (run[0], (run[run.len() - 1] + 1) % count);
        let corners = [first, after].into_iter().filter(|&next| !closed && turn(next) > CORNER_TURN);
        wireframe.boundary_corners.extend(corners.map(|next| Point::from(paths[next].points[0])));
        let own = run.iter().filter_map(|&number| cycle.sides[number].own());
        let (squares, nodes) =
            own.fold((0.0, 0), |sum, own| (sum.0 + own.misfit() * own.spacing().powi(2), sum.1 + own.nodes.len()));
        wireframe.curves.push(Curve {
            shape: if run.len() == 1 { paths[first].shape } else { CurveShape::Polyline },
            closed,
            boundary: true,
            points,
            faces: vec![cycle.face],
            residual: (squares / nodes as f64).sqrt(),
            ..Curve::default()
        });
    }
}
