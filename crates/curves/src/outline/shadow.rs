//! A tiny face in front of a plane, such as a chimney's top, hides a part of it too small to be told from chance.

use sfd_cloud::Point;
use sfd_faces::{Node, Surface};

use super::sides::Side;
use super::stretches::Stretch;
use super::{Cycle, surrounds};
use crate::Vector;
use crate::beside::Surroundings;

/// The plane is this many spacings behind at most.
const DEPTH: f64 = 15.0;

/// The opening straight behind a tiny cycle, if the plane there has no points in it and no ring around it.
pub(super) fn of(tiny: &Cycle, cycles: &[Cycle], around: &Surroundings) -> Option<Cycle> {
    let corner = |side: &Side| side.own().map(|own| own.nodes[0]);
    let corners: Vec<Node> = tiny.sides.iter().filter(|_| tiny.is_tiny && tiny.is_open[0]).filter_map(corner).collect();
    let [first, _, opposite, _] = corners[..] else { return None };
    let (middle, size) = (first.at.lerp(&opposite.at, 0.5), (first.at - opposite.at).norm());
    let face = around.cloud.nearest_places(middle.into(), 80).into_iter().filter_map(|place| around.face_at(place));
    face.filter(|&face| face != tiny.face).collect::<std::collections::BTreeSet<_>>().into_iter().find_map(|face| {
        let Some(Surface::Plane { point, normal }) = around.surface(face) else { return None };
        let behind = |at: Vector| at + tiny.normal * (normal.dot(&(point - at)) / normal.dot(&tiny.normal));
        let (centre, slant) = (behind(middle), normal.dot(&tiny.normal));
        if slant.abs() < 0.5 || (centre - middle).norm() > DEPTH * first.spacing {
            return None;
        }
        let core: Vec<Point> = corners.iter().map(|corner| behind(corner.at.lerp(&middle, 0.3)).into()).collect();
        let (mut inside, mut quarters) = (0, [false; 4]);
        around.cloud.each_within(centre.into(), size + first.spacing, |place, _| {
            let at = Vector::from(around.cloud.points()[place as usize]);
            if around.face_at(place) == Some(face) {
                inside += usize::from(surrounds(&core, at, normal));
                quarters
                    .iter_mut()
                    .zip(&corners)
                    .for_each(|(seen, corner)| *seen |= (at - centre).angle(&(behind(corner.at) - centre)) < 0.7);
            }
        });
        let own = cycles.iter().filter(|cycle| cycle.face == face).flat_map(|cycle| &cycle.sides).filter_map(corner);
        if inside > 0 || quarters.contains(&false) || own.into_iter().any(|node| (node.at - centre).norm() < size) {
            return None;
        }
        let mut ring: Vec<Node> =
            corners.iter().map(|corner| Node { at: behind(corner.at), face, ..*corner }).collect();
        if slant > 0.0 {
            ring.reverse();
        }
        let sides = (0..4).map(|side| Stretch::line(&[ring[side], ring[(side + 1) % 4]], &[]).map(Side::Own));
        Some(Cycle {
            face,
            normal,
            sides: sides.collect::<Option<_>>()?,
            is_open: vec![true; 4],
            is_opening: true,
            is_tiny: false,
        })
    })
}
