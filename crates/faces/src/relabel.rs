//! Giving each node to the patch that explains it best.

use rayon::prelude::*;

use crate::Vector;
use crate::fit::{EXACT, Fit, parameters};
use crate::graph::{Graph, LINKS};
use crate::patches::{FREE, Patches};
use crate::surface::angle_between;

/// While patches are still growing, a node stays in one within this many times its reach.
pub(crate) const TIGHT: f64 = 1.2;
/// In the end a point joins one within this many, and no node is set free again.
pub(crate) const SLACK: f64 = 2.0;
/// What it costs a node to differ from all its neighbours, against a negative log-likelihood.
const COHESION: f64 = 3.0;
/// What it costs to lie beyond the line where a face touches the next.
const TANGENCY: f64 = 5.0;
/// No node counts for more than this in a patch's defence.
const MOST_LOSS: f64 = 5.0;
/// What a patch must gain for each of its parameters, as a log-likelihood.
const PRICE: f64 = 4.0;

impl Fit {
    /// The negative log-likelihood of a point, if it lies within `slack` times the reach.
    pub fn surprise(&self, at: Vector, tolerance: f64, slack: f64) -> Option<f64> {
        let (distance, deviation) = (self.surface.distance(at).abs() / tolerance, self.misfit.max(EXACT));
        // Student's distribution, since neither facets nor sensors are Gaussian.
        let surprise = || 4.5 * (1.0 + (distance / deviation).powi(2) / 8.0).ln() + deviation.ln();
        (distance < slack * self.reach()).then(surprise)
    }
}

/// The likeliest patch for a point beside a node, among that node's and its neighbours'.
pub(crate) fn likeliest(graph: &Graph, patches: &Patches, node: usize, at: Vector, slack: f64) -> u32 {
    let mut labels: [u32; LINKS + 1] = [patches.labels[node]; _];
    labels.iter_mut().zip(graph.links(node)).for_each(|(label, other)| *label = patches.labels[other]);
    labels.sort_unstable();
    let cost = |same: &[u32]| {
        let surprise = patches.fits.get(same[0] as usize)?.surprise(at, graph.tolerance[node], slack)?;
        Some((surprise - COHESION * same.len() as f64 / LINKS as f64, same[0]))
    };
    let (mut best, mut second) = ((f64::INFINITY, FREE), (f64::INFINITY, FREE));
    for choice in labels.chunk_by(|a, b| a == b).filter_map(cost) {
        if choice.0 < best.0 {
            (best, second) = (choice, best);
        } else if choice.0 < second.0 {
            second = choice;
        }
    }
    let is_close = second.0 - best.0 < TANGENCY && !graph.is_clean;
    if is_close && is_past_tangent(graph, patches, node, at, [best.1, second.1]) { second.1 } else { best.1 }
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
pub(crate) fn relabel(graph: &Graph, patches: &mut Patches, rounds: usize, slack: f64) {
    let mut changed = vec![true; graph.len()];
    for _ in 0..rounds {
        let choose = |node: usize| match changed[node] || graph.links(node).any(|other| changed[other]) {
            true => match likeliest(graph, patches, node, graph.points[node], slack) {
                FREE if slack == SLACK => patches.labels[node],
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
