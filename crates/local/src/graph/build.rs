//! The graph of some points of a level: a tile, a patch to train on, or a whole cloud.

use rayon::prelude::*;
use sfd_cloud::{KdTree, vectorised};

use super::edge::{End, Kind};
use super::nodes::Nodes;
use super::{DOWN_EDGES, Graph, LEVELS, Level as GraphLevel, Links, UP_EDGES};
use crate::level::{Level, cycled};
use crate::subset::Subset;
use crate::{Pyramid, TASK};

impl Pyramid {
    /// The graph of all of level 0.
    pub fn graph(&self) -> Graph {
        self.graph_of(0, self.levels[0].subset(0..self.levels[0].points().len() as u32))
    }

    /// The graph of the `size` points of a level that are nearest to one of them.
    pub fn patch(&self, level: usize, centre: u32, size: usize) -> Graph {
        let finest = &self.levels[level];
        self.graph_of(level, finest.subset(finest.tree.nearest_places(finest.point(centre), size)))
    }

    /// Some points of level `first`, with those of the next levels that they link up to or that lie among them.
    ///
    /// A link that would leave the graph is replaced by a copy of one that stays inside or, if the point has none, by a
    /// link to the nearest point there is.
    pub(crate) fn graph_of(&self, first: usize, finest: Subset) -> Graph {
        let levels = &self.levels[first..first + LEVELS];
        let (mut nodes, mut down, mut up) = (vec![Nodes::new(&levels[0], finest)], Vec::new(), Vec::new());
        for pair in levels.windows(2) {
            let finer = &nodes[nodes.len() - 1];
            let Step { chosen, upward, downward } = Step::new(&pair[0], &pair[1], &finer.chosen);
            let coarser = Nodes::new(&pair[1], chosen);
            up.push(links(finer, &upward, &coarser, Kind::UP));
            down.push(links(&coarser, &downward, finer, Kind::DOWN));
            nodes.push(coarser);
        }
        let rows = nodes[0].chosen.iter().map(|index| self.row(first, index)).collect();
        let spacing = nodes[0].frames.iter().map(|frame| (frame.spacing as f32).clamp(f32::MIN_POSITIVE, f32::MAX));
        let (spacing, points) = (spacing.collect(), nodes[0].points.clone());
        let level = |nodes: Nodes| {
            let vectors: Vec<_> = nodes.frames.par_iter().with_min_len(TASK).map(|frame| frame.vectors()).collect();
            GraphLevel {
                links: links(&nodes, &nodes.neighbours, &nodes, Kind::WITHIN),
                vectors: vectors.into_flattened().into_flattened(),
                features: nodes.features.into_flattened(),
            }
        };
        Graph { levels: nodes.into_iter().map(level).collect(), down, up, rows, points, spacing }
    }
}

/// The points of a coarser level that belong with some of a finer one, and the nearest of each level to the other's.
struct Step {
    chosen: Subset,
    upward: Vec<[u32; UP_EDGES]>,
    downward: Vec<[u32; DOWN_EDGES]>,
}

impl Step {
    fn new(finer: &Level, coarser: &Level, fine: &Subset) -> Self {
        let upward = coarser.map_nearest(finer, fine.members(), UP_EDGES, |_, near| cycled(near));
        let linked = coarser.subset(upward.as_flattened().iter().copied());
        let beside = linked.iter().flat_map(|index| coarser.neighbours[index as usize]);
        let candidates = coarser.subset(linked.iter().chain(beside));
        let below: Vec<[u32; DOWN_EDGES]> =
            finer.map_nearest(coarser, candidates.members(), DOWN_EDGES, |_, near| cycled(near));
        let belongs = |(index, below): &(u32, [u32; DOWN_EDGES])| {
            linked.contains(*index) || below.iter().any(|&index| fine.contains(index))
        };
        let (chosen, downward): (Vec<u32>, _) = candidates.iter().zip(below).filter(belongs).unzip();
        Self { chosen: coarser.subset(chosen), upward, downward }
    }
}

/// The links of `from` to their `nearest`, which are indices in the level of `to`.
fn links<const FAN: usize>(from: &Nodes, nearest: &[[u32; FAN]], to: &Nodes, kind: Kind) -> Links {
    let (mut targets, mut features) = (vec![0; nearest.len() * FAN], bytemuck::zeroed_vec(nearest.len() * FAN));
    let inside = |&index: &u32| to.chosen.contains(index);
    let is_cut_off = |nearest: &[u32; FAN]| !nearest.iter().any(inside);
    let tree = nearest.iter().any(is_cut_off).then(|| KdTree::new(&to.points));
    let rows = targets.par_chunks_mut(FAN).zip(features.par_chunks_mut(FAN)).zip(nearest).enumerate();
    rows.with_min_len(TASK).for_each(|(row, ((targets, features), nearest))| {
        if let Some(tree) = tree.as_ref().filter(|_| is_cut_off(nearest)) {
            targets.fill(tree.nearest(from.points[row], 1)[0].0);
        } else {
            let mut copies = nearest.iter().copied().filter(inside).cycle();
            for (target, &index) in targets.iter_mut().zip(nearest) {
                let index = if inside(&index) { index } else { copies.next().expect("a link stays inside") };
                *target = to.chosen.position(index);
            }
        }
        vectorised(
            #[inline(always)]
            || End(from, row).link_to(to, targets, kind, features),
        )
    });
    Links { targets, fan: FAN, features }
}
