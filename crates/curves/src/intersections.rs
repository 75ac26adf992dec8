//! Creases where two fitted faces meet in a line or a circle.

use rayon::prelude::*;
use sfd_cloud::{Groups, median};
use sfd_faces::{Border, CREASE_ANGLE, Errors, Face, Kind, Node, Segmentation, Surface};

use crate::beside::Surroundings;
use crate::piece::Piece;
use crate::primitive::Primitive;
use crate::votes::{Vote, index};
use crate::{Vector, breaklines};

/// Nodes within this many spacings of the intersection show that their face reaches it.
pub(crate) const REACH: f64 = 2.2;
/// A face has left the crease where it shows no node for this many spacings, or for seven of its usual steps.
const LONGEST_GAP: f64 = 5.0;
/// Under noise, the detector must take this share of a border for a crease.
pub(crate) const LEAST_SHARP: f64 = 0.2;
/// Nodes that lie further than this many spacings to one side of their plane are not just rounding off a crease.
const SAG: f64 = 0.4;
/// At this many times a scan's usual spacing, scan lines lie far apart and a spacing is a wide gap to bridge.
pub(crate) const OUTSKIRTS: f64 = 2.5;
/// Planes and a border of this many nodes each need no detector to show their crease.
const WIDE: usize = 30;
/// Without noise, a crease that fades out is followed until its faces meet at this angle.
const FADED: f64 = 3f64.to_radians();

/// A node's nearest place on the intersection.
#[derive(Clone, Copy)]
struct Foot {
    vote: Vote,
    /// Which of the border's two faces the node is of.
    side: usize,
    /// From the node, in spacings.
    distance: f64,
}

/// What the faces say of the creases between them.
#[derive(Default)]
pub(crate) struct Intersections {
    /// The lines and arcs that both faces come up to.
    pub pieces: Vec<Piece>,
    /// Places on every other kind of curve.
    pub votes: Vec<Vote>,
}

pub(crate) fn of(around: &Surroundings) -> Intersections {
    let (segmentation, usual) = (around.segmentation, around.usual_spacing);
    // Without noise, a border that is mostly smooth can be trusted to show where it is not.
    let borders = segmentation
        .borders
        .par_iter()
        .filter(|border| !border.is_smooth || segmentation.errors(border.faces) == Errors::None);
    let mut sizes = vec![0; segmentation.faces.len()];
    segmentation.nodes.iter().for_each(|node| sizes[node.face] += 1);
    let of_border = |border: &Border| match border.faces.map(|face| segmentation.faces[face].surface) {
        _ if around.wanders(border.faces) => {
            Intersections { pieces: breaklines::pieces(border, &around.nodes), votes: Vec::new() }
        }
        [Some(a), Some(b)] => {
            let surfaces = [(0, a), (1, b)].map(|(side, surface)| at_border(surface, border, side));
            of_fitted(border, surfaces, usual, &sizes, segmentation).unwrap_or_default()
        }
        _ => Intersections { pieces: Vec::new(), votes: beside_freeform(border, segmentation) },
    };
    borders.map(of_border).reduce(Intersections::default, |mut all, more| {
        all.pieces.extend(more.pieces);
        all.votes.extend(more.votes);
        all
    })
}

/// A real ceiling sags, so its plane is moved to where its nodes on one `side` of a border lie, if that is far.
fn at_border(surface: Surface, border: &Border, side: usize) -> Surface {
    let Surface::Plane { point, normal } = surface else { return surface };
    let nodes = || border.nodes.iter().filter(|node| node.face == border.faces[side]);
    let offset = median(nodes().map(|node| surface.distance(node.at))).unwrap_or(0.0);
    let is_far = median(nodes().map(|node| node.spacing)).is_some_and(|spacing| offset.abs() > SAG * spacing);
    if is_far { Surface::Plane { point: point + normal * offset, normal } } else { surface }
}

/// Where a free-form face meets a fitted one: each node's tangent plane stands for its face.
fn beside_freeform(border: &Border, segmentation: &Segmentation) -> Vec<Vote> {
    let vote = |node: &Node| {
        let fitted = segmentation.faces[border.other(node.face)].surface?;
        let at = Surface::intersection(&[fitted, Surface::Plane { point: node.at, normal: node.normal }], node.at);
        let is_steep = fitted.normal(at).cross(&node.normal).norm() > (2.0 * CREASE_ANGLE).sin();
        let vote = Vote { at, weight: 1.0, spacing: node.spacing, strength: 1.0, angle: None };
        (is_steep && (at - node.at).norm() < REACH * node.spacing).then_some(vote)
    };
    border.nodes.iter().filter(|_| !border.is_smooth && border.sharp > 0.5).filter_map(vote).collect()
}

/// The `usual` spacing is the whole cloud's, and `sizes` are the faces' nodes.
fn of_fitted(
    border: &Border,
    surfaces: [Surface; 2],
    usual: f64,
    sizes: &[usize],
    segmentation: &Segmentation,
) -> Option<Intersections> {
    let [a, b] = border.faces.map(|face| &segmentation.faces[face]);
    let errors = segmentation.errors(border.faces);
    let is_exact = errors == Errors::None;
    let noise = a.residual.hypot(b.residual) / 2f64.sqrt();
    // Mixed pixels and leaves can lie in a small plane too, and only the detector knows them from a face.
    let is_wide = |side: usize| sizes[border.faces[side]] >= WIDE;
    let is_evident = border.nodes.len() >= WIDE && (0..2).all(|side| surfaces[side].is_plane() && is_wide(side));
    if !is_exact && border.sharp < LEAST_SHARP && !is_evident {
        return None;
    }
    // In a real scene, so few points lie on some round surface by chance.
    if errors == Errors::Shared && (0..2).any(|side| !surfaces[side].is_plane() && !is_wide(side)) {
        return None;
    }
    let sine = |at: Vector| surfaces[0].normal(at).cross(&surfaces[1].normal(at)).norm();
    let least = if is_exact { FADED } else { CREASE_ANGLE }.sin();
    let foot = |node: &Node| {
        let at = Surface::intersection(&surfaces, node.at);
        let distance = (at - node.at).norm() / node.spacing;
        let is_on_both = surfaces[0].distance(at).hypot(surfaces[1].distance(at)) < 0.01 * node.spacing;
        let vote = Vote { at, weight: 1.0, spacing: node.spacing, strength: 1.0, angle: None };
        let side = usize::from(node.face != border.faces[0]);
        (is_on_both && sine(at) > least && distance < REACH + noise / node.spacing).then_some(Foot {
            vote,
            side,
            distance,
        })
    };
    let is_steep =
        |feet: &[Foot]| 5 * feet.iter().filter(|foot| sine(foot.vote.at) > CREASE_ANGLE.sin()).count() > feet.len();
    if border.is_smooth && border.nodes.iter().all(|node| sine(node.at) < CREASE_ANGLE.sin()) {
        return None;
    }
    let feet: Vec<Foot> = border.nodes.iter().filter_map(foot).collect();
    let spacing = median(feet.iter().map(|foot| foot.vote.spacing))?;
    // A few scan lines far from the scanner lie in some plane by chance.
    if !is_exact && spacing > OUTSKIRTS * usual && border.faces.iter().all(|&face| sizes[face] < 10 * WIDE) {
        return None;
    }
    let slack = 0.04 * spacing + 0.5 * noise;
    let branches = match primitive(&feet, &surfaces, slack) {
        Some(whole) => vec![(Some(whole), feet)],
        None => branches(&feet).into_iter().map(|own| (primitive(&own, &surfaces, slack), own)).collect(),
    };

    // A round surface through few points is unsure even without noise.
    let doubt = |face: &Face| if face.kind() == "plane" { 0.0 } else { 4.0 / face.count as f64 };
    let error = 0.04 + 0.3 * noise / spacing + doubt(a) + doubt(b);
    // A chamfer or a fillet between the faces keeps them from their intersection.
    let allowed = match is_exact {
        true => 0.5,
        false if spacing > OUTSKIRTS * usual => 0.3,
        false => 0.8 + 1.5 * noise / spacing,
    };
    let arrive = |feet: &[Foot], length: f64| {
        [0, 1].into_iter().all(|side| {
            let mut distances: Vec<f64> =
                feet.iter().filter(|foot| foot.side == side).map(|foot| foot.distance).collect();
            distances.sort_by(f64::total_cmp);
            distances.get(distances.len() / 7).is_some_and(|&near| near < allowed + 2.5 / (length + 1.0))
        })
    };
    let mut found = Intersections::default();
    for (primitive, feet) in branches {
        let Some(primitive) = primitive else {
            // About three nodes lie beside each spacing of a crease.
            if is_steep(&feet) && arrive(&feet, feet.len() as f64 / 3.0) && is_exact {
                found.votes.extend(feet.iter().map(|foot| foot.vote));
            }
            continue;
        };
        for (run, closed) in runs(&primitive, &feet, spacing) {
            let mut piece = Piece::new(primitive, &run.iter().map(|foot| foot.vote).collect::<Vec<_>>());
            if closed {
                piece.close();
            }
            let beside: Vec<Foot> = feet.iter().copied().filter(|foot| piece.spans(foot.vote.at, 0.7)).collect();
            if is_steep(&run) && arrive(&beside, piece.length()) && (is_exact || piece.length() > 1.5) {
                found.pieces.push(Piece { faces: Some(border.faces), error: Some(error), ..piece });
            }
        }
    }
    Some(found)
}

/// The line or the circle that every foot is within `slack` of.
fn primitive(feet: &[Foot], surfaces: &[Surface; 2], slack: f64) -> Option<Primitive> {
    let points = feet.iter().map(|foot| (foot.vote.at, 1.0));
    if let [Surface::Plane { normal: a, .. }, Surface::Plane { normal: b, .. }] = surfaces {
        return Some(Primitive::Line { start: feet.first()?.vote.at, direction: a.cross(b).normalize() });
    }
    let fits = |slack: f64| move |own: &Primitive| feet.iter().all(|foot| own.distance(foot.vote.at) < slack);
    let line = Primitive::line(points.clone());
    // A short arc is nearly straight, so a line that is not exact comes last.
    let is_ruled = surfaces.iter().all(|surface| matches!(surface.kind(), Kind::Plane | Kind::Cylinder | Kind::Cone));
    let runs_straight = |line: &Primitive| {
        let normals =
            |surface: &Surface| -> Vec<Vector> { feet.iter().map(|foot| surface.normal(foot.vote.at)).collect() };
        fits(slack)(line) && surfaces.iter().map(normals).all(|all| all.iter().all(|own| own.dot(&all[0]) > 0.998))
    };
    let circle = || Primitive::circle(points.clone()).filter(fits(slack));
    line.filter(|line| is_ruled && runs_straight(line)).or_else(circle).or(line.filter(fits(slack)))
}

/// The connected sets of feet. A plane cuts a cylinder in two lines, and a cross hole leaves it twice.
fn branches(feet: &[Foot]) -> Vec<Vec<Foot>> {
    let tree = index(&feet.iter().map(|foot| foot.vote).collect::<Vec<_>>());
    let mut groups = Groups::new(feet.len());
    for (number, Foot { vote, .. }) in feet.iter().enumerate() {
        tree.each_within(vote.at.into(), 2.5 * vote.spacing, |place, _| {
            groups.unite(number, tree.rows()[place as usize] as usize)
        });
    }
    let mut branches = vec![Vec::new(); feet.len()];
    feet.iter().enumerate().for_each(|(number, &foot)| branches[groups.of(number)].push(foot));
    branches.retain(|branch| branch.len() >= 4);
    branches
}

/// The feet of each stretch that has both faces beside it, and whether that is a whole circle.
fn runs(primitive: &Primitive, feet: &[Foot], spacing: f64) -> Vec<(Vec<Foot>, bool)> {
    let mut feet: Vec<(f64, Foot)> = feet.iter().map(|&foot| (primitive.place(foot.vote.at, 0.0), foot)).collect();
    feet.sort_by(|a, b| a.0.total_cmp(&b.0));
    let period = primitive.period();
    let sides = [0, 1].map(|side| {
        let places: Vec<f64> = feet.iter().filter(|foot| foot.1.side == side).map(|foot| foot.0).collect();
        let step = median(places.windows(2).map(|pair| pair[1] - pair[0])).unwrap_or(0.0);
        (places, (LONGEST_GAP * spacing).max(10.0 * step).min(12.0 * spacing))
    });
    if sides.iter().any(|side| side.0.is_empty()) {
        return Vec::new();
    }
    // Whether both faces go on from a place. On a line the period is infinite, and so is the gap around its ends.
    let goes_on = |place: f64| {
        sides.iter().all(|(places, longest)| {
            let next = places.partition_point(|&own| own <= place);
            let before = next.checked_sub(1).map_or(places[places.len() - 1] - period, |last| places[last]);
            places.get(next).copied().unwrap_or(places[0] + period) - before < longest.min(period / 2.0)
        })
    };
    let Some(last) = feet.iter().position(|foot| !goes_on(foot.0)) else {
        return vec![(feet.into_iter().map(|foot| foot.1).collect(), true)];
    };
    let extent = feet[feet.len() - 1].0 - feet[0].0;
    feet.rotate_left(last + 1);
    let runs = feet.chunk_by(|foot, _| goes_on(foot.0)).filter(|run| run.len() > 1);
    let runs: Vec<_> = runs.map(|run| (run.iter().map(|foot| foot.1).collect(), false)).collect();
    // The few feet of a very short crease need not overlap.
    if runs.is_empty() && extent < 2.0 * spacing {
        return vec![(feet.into_iter().map(|foot| foot.1).collect(), false)];
    }
    runs
}
