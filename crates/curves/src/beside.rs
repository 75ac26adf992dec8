//! What the faces say about the curves that run between them.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::f64::consts::PI;

use sfd_cloud::{Curve, CurveShape, KdTree, Point, median};
use sfd_faces::{Border, Errors, Node, Segmentation, Surface};

use crate::Vector;
use crate::breaklines::{Nodes, wanders};
use crate::piece::Piece;
use crate::primitive::Primitive;
use crate::votes::Vote;

/// The nodes around a place that show its faces.
const AROUND: usize = 20;
/// The points of a clean cloud that show them.
const NEAREST: usize = 10;
/// A curve is looked at in this many places at most.
const PLACES: usize = 24;

/// A segmentation, ready to be asked what lies near a place.
pub(crate) struct Surroundings<'a> {
    pub segmentation: &'a Segmentation,
    pub cloud: &'a KdTree,
    /// The median spacing of the nodes.
    pub usual_spacing: f64,
    pub nodes: Nodes<'a>,
    smooth: HashSet<[usize; 2]>,
    wandering: HashSet<[usize; 2]>,
}

impl<'a> Surroundings<'a> {
    pub fn new(segmentation: &'a Segmentation, cloud: &'a KdTree) -> Self {
        let tree = KdTree::new(&segmentation.nodes.iter().map(|node| node.at.into()).collect::<Vec<Point>>());
        let nodes = Nodes { all: &segmentation.nodes, tree };
        let pairs =
            |holds: &dyn Fn(&&Border) -> bool| segmentation.borders.iter().filter(holds).map(|own| own.faces).collect();
        let (smooth, wandering) = (pairs(&|border| border.is_smooth), pairs(&|border| wanders(border, segmentation)));
        let usual_spacing = median(segmentation.nodes.iter().map(|node| node.spacing)).unwrap_or(f64::INFINITY);
        Self { segmentation, cloud, usual_spacing, nodes, smooth, wandering }
    }

    /// Whether the crease between two faces follows their points, and not their surfaces.
    pub fn wanders(&self, faces: [usize; 2]) -> bool {
        self.wandering.contains(&faces)
    }

    pub fn surface(&self, face: usize) -> Option<Surface> {
        self.segmentation.faces[face].surface
    }

    /// The face of the cloud's point at a place in its tree.
    pub fn face_at(&self, place: u32) -> Option<usize> {
        self.segmentation.labels[self.cloud.rows()[place as usize] as usize].try_into().ok()
    }

    /// The nearest nodes, nearest first.
    pub fn nodes_near(&self, at: Vector) -> impl Iterator<Item = &'a Node> {
        let nodes = &self.segmentation.nodes;
        let near = self.nodes.tree.nearest(at.into(), AROUND).into_iter();
        near.filter_map(|(row, distance)| Some(&nodes[row as usize]).filter(|node| distance < 4.0 * node.spacing))
    }

    /// Whether a place is on a free-form face.
    pub fn is_freeform_at(&self, at: Vector) -> bool {
        self.nodes_near(at).next().is_some_and(|node| self.surface(node.face).is_none())
    }

    /// Whether the face nearest to a place has no noise.
    fn is_exact_at(&self, at: Vector) -> bool {
        let Segmentation { faces, nodes, .. } = self.segmentation;
        self.nodes
            .tree
            .nearest(at.into(), 1)
            .iter()
            .any(|near| faces[nodes[near.0 as usize].face].errors == Errors::None)
    }

    /// The faces of the points around a place, if the cloud is clean and all of those lie on fitted faces.
    fn fitted_faces(&self, at: Vector) -> Option<Vec<usize>> {
        let near = self.is_exact_at(at).then(|| self.cloud.nearest_places(at.into(), NEAREST))?;
        near.into_iter().map(|place| self.face_at(place).filter(|&face| self.surface(face).is_some())).collect()
    }

    /// A vote, moved to the crease between those faces if there are such. `None` if they have no crease near it.
    pub fn confirmed(&self, vote: &Vote) -> Option<Vote> {
        let Some(mut faces) = self.fitted_faces(vote.at) else { return Some(*vote) };
        faces.sort_unstable();
        faces.dedup();
        let pairs = faces.iter().enumerate().flat_map(|(number, &a)| faces[..number].iter().map(move |&b| [a, b]));
        let on_both = |[a, b]: [usize; 2]| {
            let surfaces = [self.surface(a)?, self.surface(b)?];
            let at = Surface::intersection(&surfaces, vote.at);
            let is_on_both = surfaces.iter().all(|surface| surface.distance(at).abs() < 0.01 * vote.spacing);
            (is_on_both && !self.is_cut_off_at(&Vote { at, ..*vote }, [a, b])).then_some(at)
        };
        let creases = pairs.filter(|&pair| !self.flows(pair)).filter_map(on_both);
        let at = creases.min_by(|a, b| (a - vote.at).norm().total_cmp(&(b - vote.at).norm()))?;
        ((at - vote.at).norm() < vote.spacing).then_some(Vote { at, ..*vote })
    }

    /// Whether one face runs smoothly into another.
    fn flows(&self, [a, b]: [usize; 2]) -> bool {
        self.smooth.contains(&[a.min(b), a.max(b)])
    }

    /// Whether a fillet, or a point of a clean cloud that lies on no face, rounds off where some `faces` would meet.
    pub fn is_rounded(&self, at: Vector, faces: &BTreeSet<usize>) -> bool {
        let is_fillet = |face: usize| {
            !faces.contains(&face) && faces.iter().filter(|&&other| self.flows([face, other])).count() > 1
        };
        let near = || self.cloud.nearest_places(at.into(), NEAREST).into_iter();
        self.is_exact_at(at) && near().any(|place| self.face_at(place).is_none_or(is_fillet))
    }

    /// Whether a fillet or a chamfer lies between a piece and its two faces, along most of it.
    pub fn is_cut_off(&self, piece: &Piece) -> bool {
        let Some(faces) = piece.faces.filter(|&faces| self.segmentation.errors(faces) != Errors::Shared) else {
            return false;
        };
        let votes = piece.votes.iter().step_by(piece.votes.len().div_ceil(PLACES));
        2 * votes.clone().filter(|vote| self.is_cut_off_at(vote, faces)).count() > votes.count()
    }

    fn is_cut_off_at(&self, vote: &Vote, faces: [usize; 2]) -> bool {
        let near: Vec<&Node> = self.nodes_near(vote.at).collect();
        let is_beyond = |surface: Surface, face: usize| {
            let side: f64 = near.iter().filter(|node| node.face == face).map(|node| surface.distance(node.at)).sum();
            side != 0.0 && surface.distance(vote.at) * side.signum() < -0.1 * vote.spacing
        };
        let is_between = |third: usize| match self.surface(third) {
            Some(surface) if faces.iter().all(|&face| is_beyond(surface, face)) => true,
            // Under noise a fillet may be the sensor's own rounding of a crease.
            _ => self.segmentation.errors(faces) == Errors::None && faces.iter().all(|&face| self.flows([face, third])),
        };
        near.iter().any(|node| !faces.contains(&node.face) && is_between(node.face))
    }

    /// The faces that pass through most of some places, the commonest first.
    pub fn faces_through(&self, places: &[Vector]) -> Vec<usize> {
        let (mut counts, stride) = (BTreeMap::<usize, usize>::new(), places.len().div_ceil(PLACES).max(1));
        for &at in places.iter().step_by(stride) {
            let mut seen = Vec::new();
            for node in self.nodes_near(at) {
                let reach = node.spacing + 2.0 * self.segmentation.faces[node.face].residual;
                if !seen.contains(&node.face) && node.normal.dot(&(at - node.at)).abs() < reach {
                    seen.push(node.face);
                    *counts.entry(node.face).or_default() += 1;
                }
            }
        }
        let mut faces: Vec<_> = counts.into_iter().filter(|face| 5 * face.1 * stride >= 3 * places.len()).collect();
        faces.sort_by_key(|face| std::cmp::Reverse(face.1));
        faces.into_iter().map(|face| face.0).collect()
    }

    /// Whether a single row of points is all that lies beyond a `face`, along most of a stretch. A depth camera leaves
    /// such a row of mixed pixels behind a rim.
    pub fn ends_in_one_row(&self, face: usize, primitive: &Primitive, [start, end]: [f64; 2], spacing: f64) -> bool {
        let is_one_row = |share: &f64| {
            let place = start + share * (end - start);
            let (at, tangent, mut aside) = (primitive.at(place), primitive.tangent(place), Vec::new());
            self.cloud.each_within(at.into(), 9.0 * spacing, |place, _| {
                let way = Vector::from(self.cloud.points()[place as usize]) - at;
                aside.extend((self.face_at(place) != Some(face)).then(|| way.cross(&tangent).norm() / spacing));
            });
            aside.retain(|&distance| distance > 1.0);
            aside.sort_by(f64::total_cmp);
            let nearest = aside.get(aside.len() * 3 / 20).filter(|&&nearest| nearest > 1.4 && aside.len() > 8);
            nearest.is_some_and(|nearest| aside[aside.len() * 17 / 20] - nearest < 1.6)
        };
        self.segmentation.faces[face].errors != Errors::None
            && [0.2, 0.5, 0.8].into_iter().filter(is_one_row).count() >= 2
    }

    /// Whether a piece only runs along a face's rim.
    pub fn is_rim(&self, piece: &Piece) -> bool {
        // Faces are numbered from the largest.
        let face = self.nodes_near(piece.votes[piece.votes.len() / 2].at).map(|node| node.face).min();
        face.is_some_and(|face| self.ends_in_one_row(face, &piece.primitive, piece.span, piece.spacing))
    }

    /// Whether a piece lies on no face, among points that fill a volume: twice as far holds far over four times as many.
    pub fn is_in_foliage(&self, piece: &Piece) -> bool {
        let (mut near, mut far) = (0, 0);
        for vote in piece.votes.iter().step_by(piece.votes.len().div_ceil(4)) {
            if self.nodes_near(vote.at).next().is_some() {
                return false;
            }
            self.cloud.each_within(vote.at.into(), 6.0 * vote.spacing, |_, squared| {
                (near, far) = (near + usize::from(squared < (3.0 * vote.spacing).powi(2)), far + 1);
            });
        }
        2 * far > near * if self.segmentation.faces.is_empty() { 9 } else { 11 }
    }

    /// Closes a polyline that nearly goes round a free-form face, if the same two faces run through its gap.
    pub fn close_loop(&self, curve: &mut Curve) {
        let [from, to] = [0, curve.points.len() - 1].map(|end| Vector::from(curve.points[end]));
        let is_freeform = curve.faces.iter().any(|&face| self.surface(face).is_none());
        if is_freeform && (to - from).norm() < 0.1 * curve.length() {
            let through = self.faces_through(&[0.25, 0.5, 0.75].map(|share| from.lerp(&to, share)));
            curve.closed |= curve.faces.len() == 2 && curve.faces.iter().all(|face| through.contains(face));
        }
    }

    /// Gives a traced piece its two faces, if it has just two.
    pub fn name_faces(&self, piece: &mut Piece) {
        if piece.faces.is_none() {
            let places: Vec<Vector> = piece.votes.iter().map(|vote| vote.at).collect();
            piece.faces = <[usize; 2]>::try_from(self.faces_through(&places)).ok().map(|[a, b]| [a.min(b), a.max(b)]);
        }
    }

    /// Measures a crease's angle and its convexity from its faces, and lays a polyline on those that are fitted.
    pub fn describe(&self, curve: &mut Curve) {
        let places = places_along(curve);
        if curve.faces.is_empty() {
            curve.faces = self.faces_through(&places.iter().map(|place| place.0).collect::<Vec<_>>());
            curve.faces.truncate(if curve.boundary { 1 } else { 2 });
            curve.faces.sort_unstable();
            return;
        }
        let faces = [curve.faces[0], curve.faces[1]];
        let sections: Vec<_> = places.iter().filter_map(|&(at, tangent)| self.section(faces, at, tangent)).collect();
        let angle = median(sections.iter().map(|section| section.0.to_degrees()));
        // Faces that are nearly parallel do not meet here: a third lies between them, too narrow to be found.
        if let Some(angle) = angle.filter(|angle| (15.0..165.0).contains(angle)) {
            let votes = |convex| sections.iter().filter(|section| section.1 == Some(convex)).count();
            curve.convex = [true, false].into_iter().find(|&convex| 4 * votes(convex) >= 3 * sections.len());
            curve.angle_deg = Some(angle);
            self.lay_on_faces(curve, faces);
        }
    }

    fn lay_on_faces(&self, curve: &mut Curve, faces: [usize; 2]) {
        let surfaces: Vec<Surface> = curve.faces.iter().filter_map(|&face| self.surface(face)).collect();
        let ends = usize::from(!curve.closed);
        let inner = ends..curve.points.len() - ends;
        for point in curve.points[inner].iter_mut().filter(|_| curve.shape == CurveShape::Polyline) {
            let from = Vector::from(*point);
            let Some(&Node { spacing, .. }) = self.nodes_near(from).next() else { continue };
            let to = match self.wanders(faces) {
                true => self.nodes.meeting(faces, from, spacing),
                false => Some(Surface::intersection(&surfaces, from)),
            };
            if let Some(to) = to.filter(|to| (to - from).norm() < spacing) {
                *point = to.into();
            }
        }
    }

    /// How far the surface turns across a crease at one place, and whether it is convex there.
    fn section(&self, faces: [usize; 2], at: Vector, tangent: Vector) -> Option<(f64, Option<bool>)> {
        let near: Vec<&Node> = self.nodes_near(at).collect();
        // A face's normal, the way into it from the crease, and whether the normal points outwards.
        let side = |face: usize| {
            let own = || near.iter().filter(|node| node.face == face);
            let nearest = own().next()?;
            let normal = self.surface(face).map_or(nearest.normal, |surface| surface.normal(at));
            let normal = normal * normal.dot(&nearest.normal).signum();
            let across = normal.cross(&tangent).try_normalize(0.5)?;
            let lean: f64 = own().map(|node| across.dot(&(node.at - at))).sum();
            Some((normal, across * lean.signum(), nearest.is_oriented))
        };
        let [(normal, into_own, is_oriented), (other, into_other, is_other_oriented)] =
            [side(faces[0])?, side(faces[1])?];
        let is_behind = [normal.dot(&into_other) < 0.0, other.dot(&into_own) < 0.0];
        let is_known = is_oriented && is_other_oriented && is_behind[0] == is_behind[1];
        Some((PI - into_own.angle(&into_other), is_known.then_some(is_behind[0])))
    }
}

/// Places at even steps along a curve, each with its direction.
fn places_along(curve: &Curve) -> Vec<(Vector, Vector)> {
    let step = curve.length() / PLACES as f64;
    let (mut places, mut next) = (Vec::new(), step / 2.0);
    for [from, to] in curve.segments().map(|ends| ends.map(Vector::from)) {
        let length = (to - from).norm();
        while next < length && places.len() < PLACES {
            places.push((from.lerp(&to, next / length), (to - from) / length));
            next += step;
        }
        next -= length;
    }
    places
}
