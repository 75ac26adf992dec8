//! Creases where two fitted faces meet in a line or a circle.

use rayon::prelude::*;
use sfd_cloud::Groups;
use sfd_faces::{Border, CREASE_ANGLE, Face, Node, Segmentation, Surface};

use crate::Vector;
use crate::piece::Piece;
use crate::primitive::Primitive;
use crate::votes::{Vote, index, median};

/// Nodes within this many spacings of the intersection show that their face reaches it.
const REACH: f64 = 2.2;
/// A face has left the crease where it shows no node for this many spacings, or for seven of its usual steps.
const LONGEST_GAP: f64 = 5.0;
/// Under noise, the detector must take this share of a border for a crease.
const LEAST_SHARP: f64 = 0.2;

/// A node's nearest place on the intersection.
#[derive(Clone, Copy)]
struct Foot {
    vote: Vote,
    /// Which of the border's two faces the node is of.
    side: usize,
    /// From the node, in spacings.
    distance: f64,
}

/// The stretches that both faces come up to.
pub(crate) fn pieces(segmentation: &Segmentation) -> Vec<Piece> {
    let creases = segmentation.borders.par_iter().filter(|border| !border.is_smooth);
    creases.flat_map_iter(|border| along(border, segmentation).unwrap_or_default()).collect()
}

/// Votes for where free-form faces meet fitted ones: each node's tangent plane stands for its face.
pub(crate) fn votes(segmentation: &Segmentation) -> Vec<Vote> {
    let surface = |face: usize| segmentation.faces[face].surface;
    let vote = |border: &Border, node: &Node| {
        let fitted = surface(border.other(node.face)).filter(|_| surface(node.face).is_none())?;
        let at = Surface::intersection(&[fitted, Surface::Plane { point: node.at, normal: node.normal }], node.at);
        let is_steep = fitted.normal(at).cross(&node.normal).norm() > (2.0 * CREASE_ANGLE).sin();
        let vote = Vote { at, weight: 1.0, spacing: node.spacing, strength: 1.0, angle: None };
        (is_steep && (at - node.at).norm() < REACH * node.spacing).then_some(vote)
    };
    let creases = segmentation.borders.iter().filter(|border| !border.is_smooth && border.sharp > 0.5);
    creases.flat_map(|border| border.nodes.iter().filter_map(move |node| vote(border, node))).collect()
}

fn along(border: &Border, segmentation: &Segmentation) -> Option<Vec<Piece>> {
    let [a, b] = border.faces.map(|face| &segmentation.faces[face]);
    let (surfaces, noise) = ([a.surface?, b.surface?], a.residual.hypot(b.residual) / 2f64.sqrt());
    // Mixed pixels and leaves can lie in a plane too, and only the detector knows them from a face.
    if !segmentation.is_clean && border.sharp < LEAST_SHARP {
        return None;
    }
    let foot = |node: &Node| {
        let at = Surface::intersection(&surfaces, node.at);
        let [(own, normal), (other, across)] = surfaces.map(|surface| surface.measure(at));
        let distance = (at - node.at).norm() / node.spacing;
        let is_crease = normal.cross(&across).norm() > CREASE_ANGLE.sin() && own.hypot(other) < 0.01 * node.spacing;
        let vote = Vote { at, weight: 1.0, spacing: node.spacing, strength: 1.0, angle: None };
        let side = usize::from(node.face != border.faces[0]);
        (is_crease && distance < REACH + noise / node.spacing).then_some(Foot { vote, side, distance })
    };
    let feet: Vec<Foot> = border.nodes.iter().filter_map(foot).collect();
    let spacing = median(feet.iter().map(|foot| foot.vote.spacing).collect())?;
    let slack = 0.04 * spacing + 0.5 * noise;
    let branches = match primitive(&feet, &surfaces, slack) {
        Some(whole) => vec![(whole, feet)],
        None => branches(&feet).into_iter().filter_map(|own| Some((primitive(&own, &surfaces, slack)?, own))).collect(),
    };

    // A round surface through few points is unsure even without noise.
    let doubt = |face: &Face| if face.kind() == "plane" { 0.0 } else { 4.0 / face.count as f64 };
    let error = 0.04 + 0.3 * noise / spacing + doubt(a) + doubt(b);
    let mut pieces = Vec::new();
    for (primitive, feet) in branches {
        for (run, closed) in runs(&primitive, &feet, spacing) {
            let mut piece = Piece::new(primitive, &run.iter().map(|foot| foot.vote).collect::<Vec<_>>());
            if closed {
                piece.close();
            }
            // A chamfer or a fillet between the faces keeps them from their intersection.
            let allowed = if segmentation.is_clean { 0.5 } else { 0.8 + 1.5 * noise / spacing };
            let arrives = |side: usize| {
                let own = feet.iter().filter(|foot| foot.side == side && piece.spans(foot.vote.at, 0.7));
                let mut distances: Vec<f64> = own.map(|foot| foot.distance).collect();
                distances.sort_by(f64::total_cmp);
                distances.get(distances.len() / 7).is_some_and(|&near| near < allowed + 2.5 / (piece.length() + 1.0))
            };
            if arrives(0) && arrives(1) && (segmentation.is_clean || piece.length() > 1.5) {
                pieces.push(Piece { faces: Some(border.faces), error: Some(error), ..piece });
            }
        }
    }
    Some(pieces)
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
    let is_ruled = surfaces.iter().all(|surface| matches!(surface.kind(), "plane" | "cylinder" | "cone"));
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
        let step = median(places.windows(2).map(|pair| pair[1] - pair[0]).collect()).unwrap_or(0.0);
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
