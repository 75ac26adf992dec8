//! The parts of a plan that the network takes one at a time, and the way back from its scores to the input's rows.

use rayon::prelude::*;
use sfd_cloud::Point;
use sfd_cloud::vector::squared_distance;

use crate::graph::Graph;
use crate::level::Level;
use crate::subset::Subset;
use crate::{Action, Conditions, Plan, TASK};

/// The most points of a graph that a row's value comes from.
pub const SOURCES: usize = 4;

/// The halo of a cell that is looked at: this many of its nearest cells also pass messages.
const HALO: usize = 6;
/// A tile takes in its neighbours' points for this many steps between cells, of about four spacings each.
const OVERLAP: usize = 4;
/// A point this many spacings from its cell's centre is a stray.
const STRAY: f64 = 6.0;

/// Some cells of one level, and the cells around them that the network must see too.
pub struct Tile {
    level: usize,
    own: Vec<u32>,
    seen: Vec<u32>,
}

/// A tile as the network's input.
pub struct TileGraph {
    /// What the network reads.
    pub graph: Graph,
    /// For each row of its level 0.
    pub conditions: Vec<Conditions>,
    /// The input rows that get their values from this graph. A repeated point is here under its first row.
    pub rows: Vec<u32>,
    /// For each of those, rows of the graph's level 0 with weights that sum to one.
    pub sources: Vec<[(u32, f32); SOURCES]>,
}

impl Plan {
    /// Cuts the work for the first `rows` input rows into tiles of at most about `size` points, without their overlap.
    pub fn tiles(&self, rows: usize, size: usize) -> Vec<Tile> {
        (0..self.work.len()).flat_map(|level| self.tiles_of(level, rows, size)).collect()
    }

    fn tiles_of(&self, level: usize, rows: usize, size: usize) -> Vec<Tile> {
        let (cells, work) = (&self.pyramid.levels[level + 1], &self.work[level]);
        let mut own: Vec<u32> =
            (0..work.len() as u32).filter(|&cell| work[cell as usize].action == Action::Look).collect();
        let looked = own.len();
        let with_halo = cells.subset(widened(cells, &own, HALO));
        if rows < self.pyramid.indices.len() {
            own.retain(|&cell| self.stands_for(level, &[cell]).iter().any(|&index| self.is_among(index, rows)));
        }
        let points: usize = with_halo.iter().map(|cell| cells.children(cell).len()).sum();
        let tile = |own: &[u32]| {
            // The steps cross plain surface too, since the coarser levels' messages do.
            let widen = |seen: Subset, _| cells.subset(widened(cells, seen.members(), usize::MAX));
            let seen = (0..OVERLAP).fold(cells.subset(own.iter().copied()), widen);
            Tile { level, own: own.to_vec(), seen: seen.iter().filter(|&cell| with_halo.contains(cell)).collect() }
        };
        // Sorted indices are in spatial order, so a run of them is compact.
        let count = (points * own.len()).div_ceil((size * looked).max(1));
        own.chunks(own.len().div_ceil(count.max(1)).max(1)).map(tile).collect()
    }

    /// A tile's graph, and where the first `rows` input rows find their values in it.
    pub fn graph(&self, tile: &Tile, rows: usize) -> TileGraph {
        let [input, level, cells] = [0, tile.level, tile.level + 1].map(|level| &self.pyramid.levels[level]);
        let chosen = level.subset(tile.seen.iter().flat_map(|&cell| cells.children(cell)).copied());
        let owned = input
            .subset(self.stands_for(tile.level, &tile.own).into_iter().filter(|&index| self.is_among(index, rows)));
        let sources = match tile.level {
            0 => owned.iter().map(|index| blend(level, &chosen, input.point(index), &[index])).collect(),
            _ => level.map_nearest(input, owned.members(), SOURCES, |index, near| {
                blend(level, &chosen, input.point(index), near)
            }),
        };
        let rows = owned.iter().map(|index| self.pyramid.row(0, index)).collect();
        let work = |index: u32| self.work[tile.level][level.parents[index as usize] as usize];
        let conditions = chosen.iter().map(|index| work(index).conditions).collect();
        TileGraph { graph: self.pyramid.graph_of(tile.level, chosen), conditions, rows, sources }
    }

    /// Each input row that repeats an earlier one, with that one.
    pub fn repeats(&self) -> impl Iterator<Item = (usize, usize)> + '_ {
        let firsts = self.pyramid.levels[0].tree.rows();
        let rows = self.pyramid.indices.iter().enumerate();
        rows.filter_map(|(row, &index)| Some((row, *firsts.get(index as usize)? as usize)))
            .filter(|(row, first)| row != first)
    }

    fn is_among(&self, index: u32, rows: usize) -> bool {
        (self.pyramid.row(0, index) as usize) < rows
    }

    /// The points of level 0 that take their values from some cells of a level.
    fn stands_for(&self, level: usize, cells: &[u32]) -> Vec<u32> {
        let add = |mut found: Vec<u32>, &cell: &u32| {
            let (centre, limit) =
                (self.pyramid.levels[level + 1].point(cell), STRAY * self.work[level][cell as usize].spacing);
            let is_near = |point: Point| !self.focus.skips_clutter || squared_distance(point, centre) < limit * limit;
            self.descend(level, cell, &mut |index| {
                found.extend(is_near(self.pyramid.levels[0].point(index)).then_some(index))
            });
            found
        };
        cells.par_iter().with_min_len(TASK).fold(Vec::new, add).collect::<Vec<_>>().concat()
    }

    fn descend(&self, level: usize, cell: u32, visit: &mut impl FnMut(u32)) {
        for &child in self.pyramid.levels[level + 1].children(cell) {
            match level.checked_sub(1) {
                None => visit(child),
                Some(finer) if self.work[finer][child as usize].action.coarsens() => self.descend(finer, child, visit),
                Some(_) => {}
            }
        }
    }
}

/// Some cells and the `count` nearest to each, with repeats.
fn widened<'a>(level: &'a Level, cells: &'a [u32], count: usize) -> impl Iterator<Item = u32> + 'a {
    cells.iter().flat_map(move |&cell| level.neighbours[cell as usize].into_iter().take(count).chain([cell]))
}

/// Weights the chosen among `near` by the inverse square of distance. A point that lies on one takes that alone.
fn blend(level: &Level, chosen: &Subset, point: Point, near: &[u32]) -> [(u32, f32); SOURCES] {
    let (mut sources, mut nearest, mut total) = ([(0, 0.0); SOURCES], None, 0.0);
    for (source, &index) in sources.iter_mut().zip(near.iter().filter(|&&index| chosen.contains(index))) {
        let away = squared_distance(level.point(index), point);
        let nearest = *nearest.get_or_insert(away);
        *source = (chosen.position(index), if away == nearest { 1.0 } else { (nearest / away) as f32 });
        total += source.1;
    }
    sources.map(|(source, weight)| (source, weight / f32::max(total, 1.0)))
}
