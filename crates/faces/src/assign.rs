//! Giving each point to the patch that explains it best.

use rayon::prelude::*;

use crate::Vector;
use crate::contacts::contacts;
use crate::fit::EXACT;
use crate::graph::{Graph, LINKS};
use crate::limits::{Limits, Offset};
use crate::patches::{FREE, Patches};
use crate::surface::angle_between;
use crate::tolerance::{DEVIATIONS, Source};

/// What it costs a node to differ from all its neighbours, in nats: while the patches form, and in the end.
const COHESION: [f64; 2] = [2.4, 1.4];

/// Lets the nodes that patches explain choose among them. The others are set free, if new patches are `to_come`.
pub(crate) fn assign(graph: &Graph, patches: &mut Patches, to_come: bool) {
    sweep(graph, patches, None, to_come);
}

/// Lets every node choose, those on rounded edges too. No patch takes any beyond the neighbours that cut it.
pub(crate) fn assign_all(graph: &Graph, patches: &mut Patches) {
    let limits = Limits::new(graph, patches, &contacts(graph, patches));
    sweep(graph, patches, Some(&limits), false);
    patches.set_members(&patches.members(graph));
}

/// All nodes choose at once, so their order does not matter.
fn sweep(graph: &Graph, patches: &mut Patches, limits: Option<&Limits>, to_come: bool) {
    let mut changed = vec![true; graph.len()];
    for _ in 0..if limits.is_some() { 3 } else { 2 } {
        let choose = |node: usize| match changed[node] || graph.links(node).any(|other| changed[other]) {
            true => Choice { graph, patches, limits, to_come }.likeliest(node, graph.points[node]),
            false => patches.labels[node],
        };
        let labels: Vec<u32> = (0..graph.len()).into_par_iter().with_min_len(1024).map(choose).collect();
        changed = labels.iter().zip(&patches.labels).map(|(new, old)| new != old).collect();
        patches.labels = labels;
    }
}

/// What a point chooses its patch by.
#[derive(Clone, Copy)]
pub(crate) struct Choice<'a> {
    pub graph: &'a Graph,
    pub patches: &'a Patches,
    /// They are known once no more patches are proposed.
    pub limits: Option<&'a Limits>,
    /// Whether more patches will be proposed. If none will, a node stays in a face that bows away from its surface.
    pub to_come: bool,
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
        // A narrow face must not be outvoted in the end.
        let cohesion = COHESION[usize::from(limits.is_some())];
        // The form error is the place's, and no patch is the better for having less.
        let shared = near.iter().map(|(offset, _)| patches.all[offset.patch].shared()).fold(0.0, f64::max);
        let shared = if tolerance.is_exact() { 0.0 } else { shared };
        let cost = |(own, count): &(Offset, f64)| {
            let deviation = patches.all[own.patch].fit.misfit.max(EXACT).max(shared) * tolerance.noise;
            let beyond = near.iter().filter_map(|other| Some(limits?.cost(own, &other.0, deviation)));
            // Student's distribution, since neither facets nor sensors are Gaussian.
            let surprise = 4.5 * (1.0 + (own.distance / deviation).powi(2) / 8.0).ln() + deviation.ln();
            (surprise + beyond.sum::<f64>() - cohesion * count / LINKS as f64, own.patch as u32)
        };
        let mut costs: Vec<(f64, u32)> = [first, second].into_iter().chain(admitted).map(cost).collect();
        costs.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (best, second) = (costs[0], costs[1]);
        let is_close = second.0 - best.0 < 5.0 && !tolerance.is_exact();
        if is_close && self.is_past_tangent(node, at, [best.1, second.1], shared) { second.1 } else { best.1 }
    }

    /// Whether a point beside a node is near enough to a patch.
    fn admits(self, node: usize, &Offset { patch, distance, .. }: &Offset) -> bool {
        let Self { graph, patches, limits, to_come } = self;
        let (own, noise) = (&patches.all[patch], graph.tolerance[node].noise);
        // The facets of a CAD export stray from their round surface by more than any noise, and nothing grows on them.
        if limits.is_some() && graph.tolerance[node].is_exact() {
            return distance.abs() < 2.0 * own.fit.reach() * noise;
        }
        let (slack, rounding) = match limits {
            Some(_) if graph.tolerance[node].source != Source::Rough => (2.0, 3.0 * graph.rounding(node, 0.0)),
            _ => (1.1, 0.0),
        };
        // Uneven ground strays far from its plane, but a bush on it is still no part of it.
        let is_level = || {
            let beside = graph.links(node).filter(|&other| patches.of(other) == Some(patch));
            let level = beside.clone().map(|other| own.fit.surface.distance(graph.points[other])).sum::<f64>()
                / beside.count() as f64;
            (distance - level).abs() < (slack * DEVIATIONS + rounding) * noise
        };
        let stays = !to_come && patches.of(node) == Some(patch) && graph.tolerance[node].source != Source::Rough;
        (stays || distance.abs() < (slack * own.reach(graph.tolerance[node]) + rounding) * noise)
            && (distance.abs() < DEVIATIONS * noise || is_level())
    }

    /// Whether two patches are tangent near a point, and it lies on the second one's side of the line where they touch.
    /// Distances cannot tell, since the surfaces part only slowly, but the angle between them is least on that line.
    fn is_past_tangent(self, node: usize, at: Vector, pair: [u32; 2], shared: f64) -> bool {
        let Self { graph, patches, .. } = self;
        let [a, b] = pair.map(|patch| patches.surface(patch as usize));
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
        bend > 0.0 && turn(on) < 0.7 && gap.abs() < (4.0 * shared).max(0.5 * DEVIATIONS) * graph.tolerance[node].noise
    }
}
