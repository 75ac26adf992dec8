//! One level of a pyramid.

use rayon::prelude::*;
use sfd_cloud::simd::{Simd, Wide};
use sfd_cloud::vector::sub;
use sfd_cloud::{KdTree, Point};

use crate::TASK;
use crate::graph::EDGES;
use crate::subset::Subset;

/// The mean distance to the [`EDGES`] nearest points of a randomly sampled surface, in spacings.
const MEAN_EDGE: f64 = 1.54;

/// Distinct points, by their sorted indices, and how they relate to the levels above and below.
pub struct Level {
    pub(crate) tree: KdTree,
    /// Each point's nearest others. They are most of the memory, so level 0 has them only until it is downsampled, and
    /// never if it is large.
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
        let neighbours = tree.map_nearest(tree.points(), EDGES + 1, |_, near| nearest_others(near));
        Self { neighbours, ..Self::without_neighbours(tree) }
    }

    /// One that searches again whenever it is measured.
    pub(crate) fn without_neighbours(tree: KdTree) -> Self {
        let ([seeds, children, starts], parents) = (Default::default(), vec![KdTree::ABSENT; tree.points().len()]);
        Self { tree, neighbours: Vec::new(), parents, seeds, children, starts }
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

    /// The points at an index for each lane.
    #[inline(always)]
    pub(crate) fn gather<S: Simd>(&self, simd: S, index: impl Fn(usize) -> u32) -> [Wide<S>; 3] {
        Wide::gather(
            simd,
            #[inline(always)]
            |lane| self.point(index(lane)),
        )
    }

    /// Writes the ways from point `own` to some `others` into one lane of `offsets`.
    #[inline(always)]
    pub(crate) fn offsets<S: Simd>(&self, own: u32, others: &[u32], lane: usize, offsets: &mut [[Wide<S>; 3]]) {
        let (points, own) = (self.points(), self.point(own));
        for (offset, &other) in offsets.iter_mut().zip(others) {
            for (wide, length) in offset.iter_mut().zip(sub(points[other as usize], own)) {
                wide.set(lane, length);
            }
        }
    }

    /// How many of a point's neighbours are not the repeats that fill the list in a tiny level.
    pub(crate) fn degree(&self) -> usize {
        EDGES.min(self.points().len() - 1)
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
        let queries: Vec<Point> = indices.iter().map(|&index| from.point(index)).collect();
        self.tree.map_nearest(&queries, k, |query, near| each(indices[query], near))
    }
}

/// The spacing around a point, from the `mean` distance to its neighbours: about `sqrt(area / points)` on a clean surface.
#[inline(always)]
pub(crate) fn spacing_of<S: Simd>(mean: Wide<S>) -> Wide<S> {
    mean.is_normal().select(mean / MEAN_EDGE, mean.constant(1.0))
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
