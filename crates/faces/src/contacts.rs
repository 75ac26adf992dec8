//! Where patches touch.

use std::collections::BTreeMap;

use crate::fit::{quantile, spread_over};
use crate::graph::Graph;
use crate::patches::Patches;
use crate::surface::angle_between;
use crate::{CREASE_ANGLE, Surface, Vector};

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
    let (mut found, mut seen) = (BTreeMap::<[usize; 2], Vec<[usize; 2]>>::new(), Vec::new());
    let on_border = |node: usize| graph.links(node).any(|other| patches.labels[other] != patches.labels[node]);
    let on_border: Vec<bool> = (0..graph.len()).map(on_border).collect();
    for node in graph.shuffled.iter().map(|&node| node as usize).filter(|&node| on_border[node]) {
        let Some(own) = patches.of(node) else { continue };
        seen.clear();
        for (other, patch) in graph.links(node).filter_map(|other| Some((other, patches.of(other)?))) {
            if patch != own && !seen.contains(&patch) {
                seen.push(patch);
                let (key, pair) =
                    if own < patch { ([own, patch], [node, other]) } else { ([patch, own], [other, node]) };
                found.entry(key).or_default().push(pair);
            }
        }
    }
    let contact = |(key, pairs): ([usize; 2], Vec<[usize; 2]>)| {
        let [a, b]: [Surface; 2] = key.map(|patch| patches.fits[patch].surface);
        let few = spread_over(&pairs, 64);
        let middle = |[own, other]: [usize; 2]| -> Vector { graph.points[own].lerp(&graph.points[other], 0.5) };
        let turn = |&pair: &[usize; 2]| angle_between(a.normal(middle(pair)), b.normal(middle(pair)));
        let step = |&pair: &[usize; 2]| b.distance(a.project(middle(pair))).abs() / graph.scale[pair[0]];
        let sharp = few.iter().filter(|pair| pair.iter().any(|&node| graph.sharp[node])).count();
        Contact {
            patches: key,
            turn: quantile(few.iter().map(turn), 0.5).unwrap_or(0.0),
            step: quantile(few.iter().map(step), 0.5).unwrap_or(0.0),
            sharp: sharp as f64 / few.len() as f64,
            pairs,
        }
    };
    let mut contacts: Vec<Contact> = found.into_iter().map(contact).collect();
    contacts.sort_by_key(|contact| std::cmp::Reverse(contact.pairs.len()));
    contacts
}
