//! Giving each node to the patch that explains it best.

use rayon::prelude::*;

use crate::Vector;
use crate::fit::{EXACT, Fit, parameters};
use crate::graph::{Graph, LINKS};
use crate::limits::{Limits, Offset};
use crate::patches::{FREE, Patches};
use crate::surface::angle_between;

/// What it costs a node to differ from all its neighbours, against a negative log-likelihood. In the end it is
/// half of this, since a narrow face is outvoted.
const COHESION: f64 = 3.0;
/// What it costs to lie beyond the line where a face touches the next.
const TANGENCY: f64 = 5.0;
/// No node counts for more than this in a patch's defence.
const MOST_LOSS: f64 = 5.0;
/// What a patch must gain for each of its parameters, as a log-likelihood.
const PRICE: f64 = 4.0;

/// When points choose their patches.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Phase {
    Growing,
    /// No node is set free again.
    Final,
}

impl Phase {
    /// How many times a patch's reach a point may lie from it.
    fn slack(self) -> f64 {
        match self {
            Self::Growing => 1.2,
            Self::Final => 2.0,
        }
    }
}

impl Fit {
    /// The negative log-likelihood of a point at a `distance` in tolerances.
    fn surprise(&self, distance: f64) -> f64 {
        let deviation = self.misfit.max(EXACT);
        // Student's distribution, since neither facets nor sensors are Gaussian.
        4.5 * (1.0 + (distance / deviation).powi(2) / 8.0).ln() + deviation.ln()
    }
}

/// What a point chooses its patch by.
#[derive(Clone, Copy)]
pub(crate) struct Choice<'a> {
    pub graph: &'a Graph,
    pub patches: &'a Patches,
    pub limits: &'a Limits,
    pub phase: Phase,
}

impl Choice<'_> {
    /// The likeliest patch for a point beside a node, among that node's and its neighbours'.
    pub fn likeliest(self, node: usize, at: Vector) -> u32 {
        let Self { graph, patches, limits, .. } = self;
        let (own, tolerance) = (patches.labels[node], graph.tolerance[node]);
        if graph.links(node).map(|other| patches.labels[other]).all(|label| label == own || label == FREE) {
            return if own != FREE && self.admits(node, &Offset::of(at, own as usize, patches)) { own } else { FREE };
        }
        // Each patch, and how many of the nodes it has.
        let mut near = Vec::<(Offset, f64)>::with_capacity(4);
        for patch in graph.links(node).chain([node]).filter_map(|other| patches.of(other)) {
            match near.iter_mut().find(|known| known.0.patch == patch) {
                Some(known) => known.1 += 1.0,
                None => near.push((Offset::of(at, patch, patches), 1.0)),
            }
        }
        let mut admitted = near.iter().filter(|(offset, _)| self.admits(node, offset));
        let Some(first) = admitted.next() else { return FREE };
        let Some(second) = admitted.next() else { return first.0.patch as u32 };
        let cohesion = if self.phase == Phase::Final { COHESION / 2.0 } else { COHESION };
        let cost = |(own, count): &(Offset, f64)| {
            let fit = &patches.fits[own.patch];
            let beyond = near.iter().map(|other| limits.cost(own, &other.0, fit.misfit.max(EXACT) * tolerance));
            (
                fit.surprise(own.distance / tolerance) + beyond.sum::<f64>() - cohesion * count / LINKS as f64,
                own.patch as u32,
            )
        };
        let mut costs: Vec<(f64, u32)> = [first, second].into_iter().chain(admitted).map(cost).collect();
        costs.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (best, second) = (costs[0], costs[1]);
        let is_close = second.0 - best.0 < TANGENCY && !graph.is_clean;
        if is_close && is_past_tangent(graph, patches, node, at, [best.1, second.1]) { second.1 } else { best.1 }
    }

    /// Whether a point beside a node is near enough to a patch.
    fn admits(self, node: usize, &Offset { patch, distance, .. }: &Offset) -> bool {
        let Self { graph, patches, phase, .. } = self;
        let (fit, tolerance) = (&patches.fits[patch], phase.slack() * graph.tolerance[node]);
        // Uneven ground strays far from its plane, but a bush on it is still no part of it.
        let is_level = || {
            let beside = graph.links(node).filter(|&other| patches.of(other) == Some(patch));
            let level = beside.clone().map(|other| fit.surface.distance(graph.points[other])).sum::<f64>()
                / beside.count() as f64;
            (distance - level).abs() < tolerance
        };
        distance.abs() < fit.reach() * tolerance
            && (phase == Phase::Growing || fit.reach() <= 1.0 || patches.of(node) == Some(patch) || is_level())
    }
}

/// Whether two patches are tangent near a point, and it lies on the second one's side of the line where they touch.
/// Distances cannot tell, since the surfaces part only slowly, but the angle between them is least on that line.
fn is_past_tangent(graph: &Graph, patches: &Patches, node: usize, at: Vector, pair: [u32; 2]) -> bool {
    let [a, b] = pair.map(|patch| patches.fits[patch as usize].surface);
    let turn = |at: Vector| angle_between(a.normal(at), b.normal(at));
    let [from, to] = pair.map(|patch| {
        let own = graph.links(node).chain([node]).filter(|&other| patches.labels[other] == patch);
        own.clone().map(|other| graph.points[other] - at).sum::<Vector>() / own.count() as f64
    });
    let (on, step) = (a.project(at), 0.3 * graph.spacing[node]);
    let (normal, other) = (a.normal(on), b.normal(on));
    // The normals differ across the line only.
    let Some(across) = (other - normal * normal.dot(&other)).try_normalize(1e-6) else { return false };
    let across = across * (step * across.dot(&(to - from)).signum());
    let bend = (turn(on + across) - turn(on - across)) / (2.0 * step);
    let gap = b.distance(on).abs() - turn(on).powi(2) / (2.0 * bend.abs());
    bend > 0.0 && turn(on) < 0.7 && gap.abs() < 0.5 * graph.tolerance[node]
}

/// Lets every node choose, so many times over. All choose at once, so their order does not matter.
pub(crate) fn relabel(graph: &Graph, patches: &mut Patches, limits: &Limits, rounds: usize, phase: Phase) {
    let mut changed = vec![true; graph.len()];
    for _ in 0..rounds {
        let choose = |node: usize| match changed[node] || graph.links(node).any(|other| changed[other]) {
            true => match (Choice { graph, patches, limits, phase }).likeliest(node, graph.points[node]) {
                FREE if phase == Phase::Final => patches.labels[node],
                label => label,
            },
            false => patches.labels[node],
        };
        let labels: Vec<u32> = (0..graph.len()).into_par_iter().with_min_len(1024).map(choose).collect();
        changed = labels.iter().zip(&patches.labels).map(|(new, old)| new != old).collect();
        patches.labels = labels;
    }
}

/// Gives up each patch whose nodes its larger neighbours explain nearly as well, the smallest first.
pub(crate) fn dissolve(graph: &Graph, patches: &mut Patches) {
    let mut members = patches.members(graph);
    let mut order: Vec<usize> = (0..members.len()).collect();
    order.sort_by_key(|&patch| members[patch].len());
    for patch in order {
        let (nodes, own) = (&members[patch], patches.fits[patch]);
        let judged = &nodes[..nodes.len().min(200)];
        let beside = judged.iter().flat_map(|&node| graph.links(node as usize)).filter_map(|other| patches.of(other));
        let mut rivals: Vec<usize> =
            beside.filter(|&other| other != patch && 2 * members[other].len() >= nodes.len()).collect();
        rivals.sort_unstable();
        rivals.dedup();
        // The square of a node's distance from its nearest rival, in tolerances, and that rival.
        let square = |fit: &Fit, node: u32| {
            (fit.surface.distance(graph.points[node as usize]) / graph.tolerance[node as usize]).powi(2)
        };
        let nearest = |node: u32| {
            let squares = rivals.iter().map(|&rival| (square(&patches.fits[rival], node), rival));
            squares.min_by(|a, b| a.0.total_cmp(&b.0))
        };
        let loss = |node: u32| {
            let Some((theirs, rival)) = nearest(node) else { return f64::INFINITY };
            let fit = patches.fits[rival];
            let variance = fit.misfit.max(0.25 * fit.reach()).powi(2);
            ((theirs - square(&own, node)) / (2.0 * variance)).min(MOST_LOSS)
        };
        let mean_loss = judged.iter().map(|&node| loss(node)).sum::<f64>() / judged.len() as f64;
        let is_sharp = |node: &&u32| graph.sharp[**node as usize];
        // A sensor rounds off a crease, and the detector knows that from a fillet.
        let is_blur = !graph.is_clean
            && judged.iter().filter(is_sharp).count() as f64 > 0.8 * judged.len() as f64
            && !own.surface.is_plane();
        // Noise runs along a scanner's rays, so a scan line lies exactly in a plane that cuts across the surface.
        let own_links = judged
            .iter()
            .flat_map(|&node| graph.links(node as usize))
            .filter(|&other| patches.of(other) == Some(patch));
        let is_scan_line = !graph.is_clean && own.is_exact() && 10 * own_links.count() < 8 * LINKS * judged.len();
        if is_blur || is_scan_line || mean_loss < 0.5 + PRICE * parameters(&own.surface) / nodes.len() as f64 {
            let heir = |node: u32| nearest(node).filter(|nearest| nearest.0 < 2.0).map(|nearest| nearest.1);
            let heirs: Vec<_> = nodes.iter().map(|&node| heir(node)).collect();
            for (node, heir) in std::mem::take(&mut members[patch]).into_iter().zip(heirs) {
                patches.labels[node as usize] = heir.map_or(FREE, |heir| heir as u32);
                heir.into_iter().for_each(|heir| members[heir].push(node));
            }
        }
    }
    patches.set_members(&members);
}
