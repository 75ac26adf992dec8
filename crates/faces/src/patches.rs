//! Sets of nodes that each lie on one surface. A face is one patch, or several if it is warped or free-form.

use rayon::prelude::*;

use crate::Surface;
use crate::fit::{Fit, size};
use crate::graph::Graph;
use crate::tolerance::Tolerance;

/// The label of a node in no patch.
pub(crate) const FREE: u32 = u32::MAX;
/// A patch has this many nodes at least.
pub(crate) const FEWEST: usize = 6;
/// A patch is judged by this many nodes at most.
pub(crate) const JUDGED: usize = 200;

#[derive(Clone, Copy)]
pub(crate) struct Patch {
    pub fit: Fit,
    /// Between the errors of neighbouring nodes: 0 for white noise, and near 1 for smoothed noise and form error.
    pub correlation: f64,
    /// As [`size`] gives it.
    pub size: f64,
}

impl Patch {
    /// How far from its surface a node may lie. A patch may not loosen that by taking in nodes that fit badly.
    pub fn reach(&self, tolerance: Tolerance) -> f64 {
        Fit { misfit: self.fit.misfit.min(1.3 * tolerance.most_misfit(self.size)), ..self.fit }.reach()
    }

    /// The part of its misfit that neighbours share.
    pub fn shared(&self) -> f64 {
        self.fit.misfit * self.correlation.sqrt()
    }
}

pub(crate) struct Patches {
    pub all: Vec<Patch>,
    /// One a node.
    pub labels: Vec<u32>,
}

impl Patches {
    pub fn none(graph: &Graph) -> Self {
        Self { all: Vec::new(), labels: vec![FREE; graph.len()] }
    }

    pub fn of(&self, node: usize) -> Option<usize> {
        Some(self.labels[node]).filter(|&label| label != FREE).map(|label| label as usize)
    }

    pub fn surface(&self, patch: usize) -> Surface {
        self.all[patch].fit.surface
    }

    pub fn push(&mut self, graph: &Graph, fit: Fit, nodes: &[u32]) {
        nodes.iter().for_each(|&node| self.labels[node as usize] = self.all.len() as u32);
        self.all.push(Patch { fit, correlation: 0.0, size: size(&graph.samples(nodes, JUDGED)) });
    }

    /// Each patch's nodes, shuffled, so that any few of them stand for all.
    pub fn members(&self, graph: &Graph) -> Vec<Vec<u32>> {
        let mut members = vec![Vec::new(); self.all.len()];
        for &node in &graph.shuffled {
            self.of(node as usize).into_iter().for_each(|patch| members[patch].push(node));
        }
        members
    }

    /// Starts anew from each patch's nodes, without those that have too few.
    pub fn set_members(&mut self, members: &[Vec<u32>]) {
        self.labels.fill(FREE);
        let kept = members.iter().zip(std::mem::take(&mut self.all)).filter(|(nodes, _)| nodes.len() >= FEWEST);
        for (nodes, patch) in kept {
            nodes.iter().for_each(|&node| self.labels[node as usize] = self.all.len() as u32);
            self.all.push(patch);
        }
    }

    /// Gives each patch the cheapest surface for the nodes that it now has, or for so many at `most`.
    pub fn refit(&mut self, graph: &Graph, most: usize) {
        let (members, labels) = (self.members(graph), &self.labels);
        self.all.par_iter_mut().zip(&members).filter(|(_, nodes)| nodes.len() >= FEWEST).for_each(|(patch, nodes)| {
            let samples = graph.samples(nodes, 2 * JUDGED);
            patch.fit = Fit::refined(patch.fit.surface, &samples, 4);
            if !patch.fit.is_exact() {
                patch.fit = Fit::best(&samples, &[patch.fit.surface], graph.kinds, patch.correlation);
            }
            if nodes.len().min(most) > samples.len() {
                patch.fit = Fit::refined(patch.fit.surface, &graph.samples(nodes, most), 3);
            }
            patch.size = size(&samples);
            patch.correlation = correlation(graph, labels, &patch.fit, nodes);
        });
        self.set_members(&members);
    }
}

fn correlation(graph: &Graph, labels: &[u32], fit: &Fit, nodes: &[u32]) -> f64 {
    let error = |node: usize| graph.sample(node).error(&fit.surface).clamp(-fit.reach(), fit.reach());
    let (mut products, mut squares) = (0.0, 0.0);
    for node in nodes.iter().take(5 * JUDGED).map(|&node| node as usize) {
        // The nodes at a border share the error of whatever rounds it, and count only where there are no others.
        let weight = if graph.links(node).all(|other| labels[other] == labels[node]) { 1.0 } else { 0.01 };
        let own = error(node);
        for other in graph.links(node).filter(|&other| labels[other] == labels[node]).map(error) {
            // Errors far below the noise are not worth sharing.
            products += weight * own * other;
            squares += weight * ((own * own + other * other) / 2.0 + 0.25);
        }
    }
    f64::max(products / squares, 0.0)
}
