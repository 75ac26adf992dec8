//! Sets of nodes that each lie on one surface. A face is one patch, or several if it is free-form.

use rayon::prelude::*;

use crate::fit::{EXACT, Fit};
use crate::graph::Graph;

/// The label of a node in no patch.
pub(crate) const FREE: u32 = u32::MAX;
/// A patch has this many nodes at least.
pub(crate) const FEWEST: usize = 6;
/// A surface is fitted to this many nodes at most, until its borders are drawn.
pub(crate) const FITTED_TO: usize = 400;

pub(crate) struct Patches {
    /// One a patch.
    pub fits: Vec<Fit>,
    /// One a node.
    pub labels: Vec<u32>,
}

impl Patches {
    pub fn of(&self, node: usize) -> Option<usize> {
        Some(self.labels[node]).filter(|&label| label != FREE).map(|label| label as usize)
    }

    /// Each patch's nodes, shuffled, so that any few of them stand for all.
    pub fn members(&self, graph: &Graph) -> Vec<Vec<u32>> {
        let mut members = vec![Vec::new(); self.fits.len()];
        for &node in &graph.shuffled {
            self.of(node as usize).into_iter().for_each(|patch| members[patch].push(node));
        }
        members
    }

    /// Starts anew from each patch's nodes, without those that have too few.
    pub fn set_members(&mut self, members: &[Vec<u32>]) {
        self.labels.fill(FREE);
        let kept = members.iter().zip(std::mem::take(&mut self.fits)).filter(|(nodes, _)| nodes.len() >= FEWEST);
        for (nodes, fit) in kept {
            nodes.iter().for_each(|&node| self.labels[node as usize] = self.fits.len() as u32);
            self.fits.push(fit);
        }
    }

    /// Fits each surface to the nodes that it now has, or to so many at `most`. It may `change_kind`.
    pub fn refit(&mut self, graph: &Graph, most: usize, change_kind: bool) {
        let members = self.members(graph);
        self.fits.par_iter_mut().zip(&members).filter(|(_, nodes)| nodes.len() >= FEWEST).for_each(|(fit, nodes)| {
            let samples = graph.samples(nodes, most);
            *fit = Fit::refined(fit.surface, &samples, 4);
            if change_kind && !fit.is_exact() {
                *fit = Fit::best(&samples, &[fit.surface]);
            }
        });
        self.set_members(&members);
    }
}

impl Fit {
    /// Whether it is a plane without noise.
    pub fn is_exact(&self) -> bool {
        self.misfit < EXACT && self.surface.is_plane()
    }

    /// How far from the surface its nodes may lie, in tolerances. An exact plane leaves a fillet all of its own.
    pub fn reach(&self) -> f64 {
        if self.is_exact() { 4.0 * EXACT } else { (2.5 * self.misfit).max(1.0) }
    }
}
