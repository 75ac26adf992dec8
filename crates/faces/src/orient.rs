//! Which side of each patch is outside the material.

use sfd_cloud::{Groups, Point};

use crate::contacts::Contact;
use crate::fit::spread_over;
use crate::graph::Graph;
use crate::patches::Patches;
use crate::{Surface, Vector};

/// What tells the outside of the material. A closed surface needs neither, and is taken for a solid.
#[derive(Clone, Copy, Debug, Default)]
pub struct Outside<'a> {
    /// One a row, pointing outwards. Those of zero length, or that are not finite, say nothing.
    pub normals: Option<&'a [Point]>,
    /// A place outside the material from which the surface was seen. It overrules the normals.
    pub viewpoint: Option<Point>,
}

/// For each patch: 1 if its surface's normal points outwards, -1 if inwards, and 0 if nothing tells.
pub(crate) fn sides(graph: &Graph, patches: &Patches, contacts: &[Contact], outside: &Outside) -> Vec<f64> {
    // Patch `p` has the two sides `2p` and `2p + 1`, and sides that face the same air are united.
    let mut groups = Groups::new(2 * patches.fits.len());
    for contact in contacts {
        let ([a, b], agreement) = (contact.patches.map(|patch| 2 * patch), agreement(graph, patches, contact));
        let is_known = groups.of(a) == groups.of(b) || groups.of(a) == groups.of(b + 1);
        if agreement.abs() > 0.4 && contact.pairs.len() >= 6 && !is_known {
            groups.unite(a, b + usize::from(agreement < 0.0));
            groups.unite(a + 1, b + usize::from(agreement > 0.0));
        }
    }
    let shell = |patch: usize| {
        let [front, back] = [0, 1].map(|side| groups.of(2 * patch + side));
        (front.min(back), if front < back { 1.0 } else { -1.0 })
    };
    let shells: Vec<(usize, f64)> = (0..patches.fits.len()).map(shell).collect();
    let mut tallies = vec![Tally::default(); 2 * shells.len()];
    for (node, patch) in (0..graph.len()).filter_map(|node| Some((node, patches.of(node)?))) {
        let (shell, sign) = shells[patch];
        // Neighbours in another patch, such as a thin wall's other side, take none of this one's area.
        let share = (1 + graph.links(node).filter(|&other| patches.of(other) == Some(patch)).count()) as f64;
        let area = graph.spacing[node].powi(2) / share;
        let normal = patches.fits[patch].surface.normal(graph.points[node]) * sign;
        let is_foreign = |other: usize| patches.of(other).is_none_or(|other| shells[other].0 != shell);
        tallies[shell].seams += f64::from(graph.links(node).take(6).any(is_foreign));
        tallies[shell].add(graph, node, normal, area, outside);
    }
    shells.iter().map(|&(shell, sign)| sign * tallies[shell].side()).collect()
}

/// From 1 if the two surfaces' normals point to the same side all along a border, to -1 if they never do.
fn agreement(graph: &Graph, patches: &Patches, contact: &Contact) -> f64 {
    let [a, b] = contact.patches.map(|patch| patches.fits[patch].surface);
    let pairs = spread_over(&contact.pairs, 64).into_iter();
    let feet =
        pairs.map(|[own, other]| (a.project(graph.points[own]), b.project(graph.points[other]), graph.spacing[own]));
    // Noise puts the nodes nearest to a crease on either side of it, so votes count by their size.
    let balance = |votes: Vec<f64>| votes.iter().sum::<f64>() / votes.iter().map(|vote| vote.abs()).sum::<f64>();
    if contact.is_smooth() {
        return balance(feet.map(|(own, other, _)| a.normal(own).dot(&b.normal(other))).collect());
    }
    // At a crease each face lies behind the other, or each in front. Faces that do not meet say nothing.
    let meeting =
        feet.clone().filter(|&(own, _, spacing)| (Surface::intersection(&[a, b], own) - own).norm() < 4.0 * spacing);
    let (from_a, from_b): (Vec<f64>, Vec<f64>) =
        meeting.map(|(own, other, _)| (a.distance(other), b.distance(own))).unzip();
    if 2 * from_a.len() < feet.count() || contact.turn < 0.1 { 0.0 } else { balance(from_a) * balance(from_b) }
}

/// Sums over a shell of patches whose normals agree.
#[derive(Clone, Copy, Default)]
struct Tally {
    origin: Option<Vector>,
    nodes: f64,
    rims: f64,
    /// The nodes that touch another shell, or points on no face.
    seams: f64,
    area: f64,
    /// Of the normals by area, which a closed surface's cancel in.
    flux: Vector,
    volume: f64,
    /// The votes of the given normals, and how many there are.
    given: [f64; 2],
    /// The solid angle from the viewpoint, and its size regardless of sign.
    seen: [f64; 2],
    /// The same with the nearer nodes counting for more, since they hide the others.
    nearest: f64,
}

impl Tally {
    fn add(&mut self, graph: &Graph, node: usize, normal: Vector, area: f64, outside: &Outside) {
        let at = graph.points[node];
        self.nodes += 1.0;
        self.rims += f64::from(graph.boundary[node]);
        self.area += area;
        self.flux += normal * area;
        self.volume += normal.dot(&(at - *self.origin.get_or_insert(at))) * area;
        let given = outside.normals.map(|normals| normal.dot(&Vector::from(normals[graph.rows[node] as usize])));
        if let Some(vote) = given.filter(|vote| vote.is_normal()) {
            self.given = [self.given[0] + vote.signum(), self.given[1] + 1.0];
        }
        if let Some(ray) = outside.viewpoint.map(|viewpoint| Vector::from(viewpoint) - at) {
            let distance = ray.norm().max(graph.spacing[node]);
            let angle = area * normal.dot(&ray) / distance.powi(3);
            self.seen = [self.seen[0] + angle, self.seen[1] + angle.abs()];
            self.nearest += angle / distance.powi(2);
        }
    }

    fn side(&self) -> f64 {
        // The root of the nodes is the shell's width, in spacings.
        let is_whole = self.rims < 0.1 * self.nodes.sqrt() && self.seams < 0.05 * self.nodes;
        let is_closed = is_whole && self.flux.norm() < 0.08 * self.area && self.nodes > 100.0;
        let is_enclosed = self.seen[0].abs() > 0.5 * self.seen[1];
        if self.seen[1] > 0.0 && (is_enclosed || !is_closed) {
            self.nearest.signum()
        } else if self.given[0].abs() > 0.6 * self.given[1] {
            self.given[0].signum()
        } else if is_closed {
            self.volume.signum()
        } else {
            0.0
        }
    }
}
