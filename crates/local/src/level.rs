//! One level of a pyramid.

use rayon::prelude::*;
use sfd_cloud::vector::distance;
use sfd_cloud::{KdTree, Point, Search};

use crate::TASK;
use crate::graph::EDGES;
use crate::subset::Subset;

/// The mean distance to the [`EDGES`] nearest points of a randomly sampled surface, in spacings.
const MEAN_EDGE: f64 = 1.54;

/// Distinct points, by their sorted indices, and how they relate to the levels above and below.
pub struct Level {
    pub(crate) tree: KdTree,
    /// Each point's nearest others. Level 0 gives them up once it is downsampled, since they are most of the memory.
    pub neighbours: Vec<[u32; EDGES]>,
    /// The point of the coarser level that stands for each. A stray, and the coarsest level, has [`KdTree::ABSENT`].
    pub parents: Vec<u32>,
    /// The point of the finer level around which each is a mean.
    pub(crate) seeds: Vec<u32>,
    /// The finer level's points, parent after parent, and where each parent's begin.
    children: Vec<u32>,
    starts: Vec<u32>,
}

impl Level {
    pub(crate) fn new(tree: KdTree) -> Self {
        let count = tree.points().len();
        let neighbours = tree.map_nearest(tree.points(), EDGES + 1, |_, near| nearest_others(near));
        let [seeds, children, starts] = Default::default();
        Self { tree, neighbours, parents: vec![KdTree::ABSENT; count], seeds, children, starts }
    }

    /// Records the finer level's `parents` from this side.
    pub(crate) fn adopt(&mut self, parents: &[u32]) {
        let adopted = || (0..parents.len()).filter(|&child| parents[child] != KdTree::ABSENT);
        self.starts = vec![0; self.points().len() + 1];
        adopted().for_each(|child| self.starts[parents[child] as usize] += 1);
        (1..self.starts.len()).for_each(|parent| self.starts[parent] += self.starts[parent - 1]);
        self.children = vec![0; self.starts[self.points().len()] as usize];
        for child in adopted().rev() {
            let start = &mut self.starts[parents[child] as usize];
            *start -= 1;
            self.children[*start as usize] = child as u32;
        }
    }

    /// The points, in spatial order.
    #[inline(always)]
    pub fn points(&self) -> &[Point] {
        self.tree.points()
    }

    #[inline(always)]
    pub(crate) fn point(&self, index: u32) -> Point {
        self.points()[index as usize]
    }

    /// A point's neighbours, without the repeats that fill the list in a tiny level.
    #[inline(always)]
    pub(crate) fn others(&self, index: u32) -> &[u32] {
        &self.neighbours[index as usize][..EDGES.min(self.points().len() - 1)]
    }

    /// The points of the finer level that this one stands for: its cell.
    #[inline(always)]
    pub(crate) fn children(&self, index: u32) -> &[u32] {
        &self.children[self.starts[index as usize] as usize..self.starts[index as usize + 1] as usize]
    }

    pub(crate) fn subset(&self, indices: impl IntoIterator<Item = u32>) -> Subset {
        Subset::new(self.points().len(), indices)
    }

    /// Calls `each`, in parallel, for every index.
    pub(crate) fn map<T: Send>(&self, each: impl Fn(u32) -> T + Send + Sync) -> Vec<T> {
        (0..self.points().len() as u32).into_par_iter().with_min_len(TASK).map(each).collect()
    }

    /// Calls `each`, in parallel, with some rising `indices` of level `from` and their `k` nearest points here.
    pub(crate) fn map_nearest<T: Send>(
        &self,
        from: &Self,
        indices: &[u32],
        k: usize,
        each: impl Fn(u32, &[u32]) -> T + Send + Sync,
    ) -> Vec<T> {
        let search = || Search::new(&self.tree, from.points(), k);
        let indices = indices.par_iter().with_min_len(TASK);
        indices.map_init(search, |search, &index| each(index, search.nearest(index as usize))).collect()
    }
}

/// The spacing around a point with these nearest `others`: about `sqrt(area / points)` on a clean surface.
#[inline(always)]
pub(crate) fn spacing(points: &[Point], index: u32, others: &[u32]) -> f64 {
    let away = |&other: &u32| distance(points[other as usize], points[index as usize]);
    spacing_of(others.iter().map(away).sum::<f64>() / others.len() as f64)
}

/// The same from the `mean` distance to them.
#[inline(always)]
pub(crate) fn spacing_of(mean: f64) -> f64 {
    if mean.is_normal() { mean / MEAN_EDGE } else { 1.0 }
}

/// From a list that starts with the point itself. A lone point is its own neighbour.
#[inline]
pub(crate) fn nearest_others(near: &[u32]) -> [u32; EDGES] {
    cycled(&near[usize::from(near.len() > 1)..])
}

/// The first `N` indices, starting again if there are fewer.
#[inline]
pub(crate) fn cycled<const N: usize>(indices: &[u32]) -> [u32; N] {
    indices.first_chunk().copied().unwrap_or_else(|| std::array::from_fn(|slot| indices[slot % indices.len()]))
}
