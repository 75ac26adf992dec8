//! A graph in the form that the operations take.

use rayon::prelude::*;
use sfd_local::graph::{EDGE_FEATURES, Edge, Graph, Links};
use sfd_ops::Edges;

const _: () = assert!(EDGE_FEATURES == sfd_ops::EDGE_FEATURES);

/// SFD-Local's input: a [`Graph`] whose edges go to a GPU once, and which the backward pass can keep.
pub struct Linked {
    /// Each level's features and vectors.
    pub(super) nodes: Vec<[Vec<f32>; 2]>,
    pub(super) within: Vec<Edges>,
    pub(super) down: Vec<Edges>,
    pub(super) up: Vec<Edges>,
}

impl Linked {
    /// It takes over the graph's memory.
    pub fn new(graph: Graph) -> Self {
        let levels = graph.levels.into_iter();
        let (nodes, within) = levels.map(|level| ([level.features, level.vectors], edges(level.links))).unzip();
        let [down, up] = [graph.down, graph.up].map(|links| links.into_iter().map(edges).collect());
        Self { nodes, within, down, up }
    }

    /// Makes the reversed lists that a GPU's backward pass would otherwise wait for.
    pub(crate) fn reverse_indices(&self) {
        [&self.within, &self.down, &self.up].into_par_iter().flatten().for_each(|edges| _ = edges.sources.reversed());
    }
}

fn edges(Links { targets, fan, features }: Links) -> Edges {
    let values = features.into_iter().map(Edge::steps).collect();
    Edges { sources: targets.into(), degree: fan, values, unit: Edge::STEPS.recip() }
}
