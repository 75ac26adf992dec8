//! Where patches touch.

use std::collections::BTreeMap;

use rayon::prelude::*;
use sfd_cloud::{KdTree, Point, median};

use crate::fit::subsample;
use crate::graph::{Graph, LINKS};
use crate::patches::{FREE, Patches};
use crate::surface::angle_between;
use crate::{CREASE_ANGLE, Surface, Vector};

/// A patch that is fewer spacings wide can have gaps, of up to so many.
pub(crate) const NARROW: f64 = 3.0;
const LONGEST_GAP: f64 = 12.0;

/// The border between two patches.
pub(crate) struct Contact {
    /// The lower first.
    pub patches: [usize; 2],
    /// Neighbouring nodes, one of each patch.
    pub pairs: Vec<[usize; 2]>,
    /// The median angle between the surfaces, up to a right angle.
    pub turn: f64,
    /// The median step from one surface to the other, in spacings.
    pub step: f64,
    /// The share of the pairs that the detector takes for a crease.
    pub sharp: f64,
}

impl Contact {
    /// Whether one patch runs into the other with no crease and no step.
    pub fn is_smooth(&self) -> bool {
        self.turn < CREASE_ANGLE && self.step < 0.5
    }
}

/// All of them, the longest first.
pub(crate) fn contacts(graph: &Graph, patches: &Patches) -> Vec<Contact> {
    linked(graph, patches, |node| graph.links(node))
}

/// Those that narrow patches have across gaps, besides the `touching` ones.
pub(crate) fn across_gaps(graph: &Graph, patches: &Patches, touching: &[Contact]) -> Vec<Contact> {
    let bridges = bridges(graph, patches, touching, &patches.labels);
    linked(graph, patches, |node| bridges.get(&node).into_iter().flatten().copied())
}

/// For each node of a narrow patch, the like ones that lie beyond a gap and in other `parts`. Chance leaves stretches of
/// a narrow face with no node of its own.
pub(crate) fn bridges(
    graph: &Graph,
    patches: &Patches,
    touching: &[Contact],
    parts: &[u32],
) -> BTreeMap<usize, Vec<usize>> {
    let members = patches.members(graph);
    let narrow = members.iter().zip(widths(touching, &members)).filter(|own| own.1 < NARROW).flat_map(|own| own.0);
    let narrow: Vec<usize> = narrow.map(|&node| node as usize).collect();
    let tree = KdTree::new(&narrow.iter().map(|&node| graph.points[node].into()).collect::<Vec<Point>>());
    let bridges = |node: usize| {
        let (from, spacing) = (graph.points[node], graph.spacing[node]);
        // A slot that parts two faces has no node in it at all.
        let is_unbroken = |&other: &usize| {
            let is_seen = |share: f64| graph.tree.has_within(from.lerp(&graph.points[other], share).into(), spacing);
            parts[other] != parts[node] && [0.25, 0.5, 0.75].into_iter().all(is_seen)
        };
        let near = tree.nearest(from.into(), LINKS).into_iter().filter(|near| near.1 < LONGEST_GAP * spacing);
        near.map(|near| narrow[near.0 as usize]).filter(is_unbroken).collect()
    };
    narrow.par_iter().map(|&node| (node, bridges(node))).collect()
}

/// The contacts that each node's `links` make, which come nearest first.
fn linked<I: Iterator<Item = usize>>(
    graph: &Graph,
    patches: &Patches,
    links: impl Fn(usize) -> I + Sync,
) -> Vec<Contact> {
    let mut ranks = vec![0; graph.len()];
    graph.shuffled.iter().zip(0u32..).for_each(|(&node, rank)| ranks[node as usize] = rank);
    // Each node's nearest neighbour in each other patch, in the shuffled order.
    let across = |mut found: Vec<_>, node: usize| {
        let (own, first) = (patches.labels[node], found.len());
        let beside = links(node).map(|other| (other, patches.labels[other]));
        for (other, patch) in beside.filter(|&(_, patch)| patch != own && patch != FREE && own != FREE) {
            let (key, pair) = if own < patch { ([own, patch], [node, other]) } else { ([patch, own], [other, node]) };
            if found[first..].iter().all(|&(known, _, _)| known != key) {
                found.push((key, ranks[node], pair));
            }
        }
        found
    };
    let mut found: Vec<_> =
        (0..graph.len()).into_par_iter().with_min_len(4096).fold(Vec::new, across).flatten_iter().collect();
    found.par_sort_unstable_by_key(|&([a, b], rank, _)| (a, b, rank));
    let contact = |found: &[([u32; 2], u32, [usize; 2])]| {
        let (key, pairs): (_, Vec<_>) =
            (found[0].0.map(|patch| patch as usize), found.iter().map(|found| found.2).collect());
        let (few, [turn, step]) = (subsample(&pairs, 64), meeting(graph, key.map(|own| patches.surface(own)), &pairs));
        let sharp = few.iter().filter(|pair| pair.iter().any(|&node| graph.sharp[node])).count();
        Contact { patches: key, turn, step, sharp: sharp as f64 / few.len() as f64, pairs }
    };
    let mut contacts: Vec<Contact> = found.par_chunk_by(|a, b| a.0 == b.0).map(contact).collect();
    contacts.sort_by_key(|contact| std::cmp::Reverse(contact.pairs.len()));
    contacts
}

/// The turn and the step, as a [`Contact`] has them, between two surfaces at some `pairs` of nodes.
pub(crate) fn meeting(graph: &Graph, [a, b]: [Surface; 2], pairs: &[[usize; 2]]) -> [f64; 2] {
    let at_pair = |[own, other]: [usize; 2]| {
        let (at, spacing) = (graph.points[own].lerp(&graph.points[other], 0.5), graph.scale[own]);
        if rolls_on(a, b, at, spacing) || rolls_on(b, a, at, spacing) {
            (0.0, 0.0)
        } else {
            (angle_between(a.normal(at), b.normal(at)), b.distance(a.project(at)).abs() / spacing)
        }
    };
    let (turns, steps): (Vec<f64>, Vec<f64>) = subsample(pairs, 64).into_iter().map(at_pair).unzip();
    [turns, steps].map(|values| median(values).unwrap_or(0.0))
}

/// Each patch's width in spacings, from its nodes and its borders. About four nodes touch each spacing of a border.
pub(crate) fn widths(contacts: &[Contact], members: &[Vec<u32>]) -> Vec<f64> {
    let mut perimeters = vec![0.0; members.len()];
    contacts
        .iter()
        .for_each(|own| own.patches.iter().for_each(|&patch| perimeters[patch] += own.pairs.len() as f64 / 4.0));
    let width =
        |(nodes, perimeter): (&Vec<u32>, f64)| (2.0 * nodes.len() as f64 / perimeter).min((nodes.len() as f64).sqrt());
    members.iter().zip(perimeters).map(width).collect()
}

/// Whether a tight fillet touches another surface near a point, as a ball that rolls on it does.
fn rolls_on(fillet: Surface, other: Surface, at: Vector, spacing: f64) -> bool {
    let radius = fillet.radius();
    // So tight a fillet turns by a crease's angle from one node to the next.
    radius < 3.0 * spacing && !matches!(fillet, Surface::Cone { .. }) && {
        let (distance, normal) = fillet.measure(at);
        (other.distance(at - normal * (distance + radius)).abs() - radius).abs() < (1.0 - CREASE_ANGLE.cos()) * radius
    }
}
