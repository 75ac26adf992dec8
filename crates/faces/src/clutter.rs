//! Small patches that lie among nothing but others like them are leaves, wires or mixed pixels.

use crate::graph::{Graph, LINKS};
use crate::noise::{DEVIATIONS, TERRACES};
use crate::patches::{FREE, Patches};

/// A patch is firm if it has this many nodes, and most of their neighbours are its own.
const FIRM: usize = 60;
/// In a real scene, what has more noise than this, in spacings, is a tree's crown. In a part it is a thin wall.
const CROWN: f64 = 0.42;
/// The same for a round patch, which can follow a crown more closely.
const ROUND_CROWN: f64 = 0.3;
/// A patch of more nodes is too wide to lie in a crown.
const SMALL: usize = 300;
/// Any patch must have this share of its neighbours in itself or in firm ones.
const SUPPORT: f64 = 0.65;

/// Takes the nodes in trees' crowns out of their patches, for good.
pub(crate) fn clear_crowns(graph: &mut Graph, patches: &mut Patches) {
    for ((tolerance, spacing), label) in graph.tolerance.iter_mut().zip(&graph.spacing).zip(&mut patches.labels) {
        if *tolerance > (CROWN * DEVIATIONS * spacing).max(TERRACES * graph.rounding) {
            (*tolerance, *label) = (0.0, FREE);
        }
    }
    patches.set_members(&patches.members(graph));
}

/// Gives up the small patches that their nodes stray far from: a crown's surface is no smoother than that.
pub(crate) fn clear_leaves(graph: &Graph, patches: &mut Patches) {
    let mut members = patches.members(graph);
    for (nodes, fit) in members.iter_mut().zip(&patches.fits).filter(|(nodes, _)| nodes.len() < SMALL) {
        let error = |node: usize| fit.surface.distance(graph.points[node]) / graph.scale[node];
        let mean_square = nodes.iter().map(|&node| error(node as usize).powi(2)).sum::<f64>() / nodes.len() as f64;
        if mean_square.sqrt() > if fit.surface.is_plane() { CROWN } else { ROUND_CROWN } {
            nodes.clear();
        }
    }
    patches.set_members(&members);
}

pub(crate) fn clear(graph: &Graph, patches: &mut Patches) {
    if graph.is_clean {
        return;
    }
    let mut members = patches.members(graph);
    let share = |nodes: &[u32], counts: &dyn Fn(usize) -> bool| {
        let judged = &nodes[..nodes.len().min(100)];
        let links = judged.iter().flat_map(|&node| graph.links(node as usize));
        links.filter(|&other| patches.of(other).is_some_and(counts)).count() as f64 / (judged.len() * LINKS) as f64
    };
    let is_firm =
        |(patch, nodes): (usize, &Vec<u32>)| nodes.len() >= FIRM && share(nodes, &|other| other == patch) > 0.6;
    let is_firm: Vec<bool> = members.iter().enumerate().map(is_firm).collect();
    for (patch, nodes) in members.iter_mut().enumerate() {
        if share(nodes, &|other| other == patch || is_firm[other]) < SUPPORT {
            nodes.clear();
        }
    }
    patches.set_members(&members);
}
