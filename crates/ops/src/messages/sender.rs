//! Making messages, in runs of columns that stay in registers. The first run is the one that vectors touch.

use pulp::Simd;
use sfd_local::graph::{EDGE_FEATURES, EDGE_VALUES, Edge};

use super::Messages;
use crate::lanes::{COLUMNS, Lanes, OnLanes, ZERO};
use crate::matrix::View;
use crate::panels::Panels;

/// A row's vectors.
pub type Axes = [Lanes; 3];

/// A link's features and step.
pub type Link = [f32; EDGE_VALUES];

/// What messages are made from.
pub struct Sender<'a> {
    pub targets: &'a [u32],
    edges: &'a [Edge],
    pub fan: usize,
    own: &'a [Lanes],
    pub own_vectors: &'a [Axes],
    theirs: &'a [Lanes],
    pub their_vectors: &'a [Axes],
    weight: Panels,
    pub runs: usize,
}

impl<'a> Sender<'a> {
    pub fn new(Messages { links, span }: &'a Messages, inputs: [View<'a>; 5]) -> Self {
        let [own, own_vectors, theirs, their_vectors, weight] = inputs;
        let runs = |all: View<'a>| all.values().as_chunks().0;
        Self {
            targets: &links.targets[span.clone()],
            edges: &links.features[span.clone()],
            fan: links.fan,
            own: runs(own),
            own_vectors: runs(own_vectors).as_chunks().0,
            theirs: runs(theirs),
            their_vectors: runs(their_vectors).as_chunks().0,
            weight: Panels::new(weight),
            runs: weight.width / COLUMNS,
        }
    }

    #[inline(always)]
    pub fn unpack(&self, row: usize, links: &mut [Link]) {
        for (values, edge) in links.iter_mut().zip(&self.edges[row * self.fan..][..self.fan]) {
            *values = edge.values();
        }
    }

    /// Calls `hear` with each of the row's links, its target, and one run of its message before the ReLU.
    #[inline(always)]
    pub fn send<const FIRST: bool>(
        &self,
        simd: impl Simd,
        at: [usize; 2],
        links: &[Link],
        hear: impl FnMut(usize, usize, Lanes),
    ) {
        match self.fan {
            fan if fan.is_multiple_of(4) => self.send_by::<FIRST, 4>(simd, at, links, hear),
            fan if fan.is_multiple_of(6) => self.send_by::<FIRST, 6>(simd, at, links, hear),
            _ => self.send_by::<FIRST, 1>(simd, at, links, hear),
        }
    }

    #[inline(always)]
    fn send_by<const FIRST: bool, const N: usize>(
        &self,
        simd: impl Simd,
        [row, run]: [usize; 2],
        links: &[Link],
        mut hear: impl FnMut(usize, usize, Lanes),
    ) {
        let (own, own_vectors) = (self.own[row * self.runs + run], &self.own_vectors[row]);
        let (weight, targets) = (self.weight.run::<EDGE_FEATURES>(run), &self.targets[row * self.fan..][..self.fan]);
        for (group, (targets, links)) in targets.as_chunks::<N>().0.iter().zip(links.as_chunks::<N>().0).enumerate() {
            let mut sums = [ZERO; N];
            for link in 0..N {
                let target = targets[link] as usize;
                let mut sum = simd.plus(own, self.theirs[target * self.runs + run]);
                for axis in 0..if FIRST { 3 } else { 0 } {
                    let both = simd.plus(own_vectors[axis], self.their_vectors[target][axis]);
                    sum = simd.fused(both, links[link][EDGE_FEATURES + axis], sum);
                }
                sums[link] = sum;
            }
            for feature in 0..EDGE_FEATURES {
                for link in 0..N {
                    sums[link] = simd.fused(weight[feature].0, links[link][feature], sums[link]);
                }
            }
            for link in 0..N {
                hear(group * N + link, targets[link] as usize, sums[link]);
            }
        }
    }
}
