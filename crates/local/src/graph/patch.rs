//! The graph of some of a pyramid's points: a patch to train on, or a tile without the outer part of its margin.

use std::cell::OnceCell;

use rayon::prelude::*;
use sfd_cloud::KdTree;

use super::pyramid::Wiring;
use super::stage::TASK;
use super::{Graph, LEVELS, Links, Pyramid};

/// Some places of a level.
struct Chosen {
    places: Vec<u32>,
    /// For every place of the level, its number among them, or [`KdTree::ABSENT`].
    rows: Vec<u32>,
}

impl Chosen {
    fn new(count: usize, some: impl IntoIterator<Item = u32>) -> Self {
        let mut rows = vec![KdTree::ABSENT; count];
        some.into_iter().for_each(|place| rows[place as usize] = 0);
        let places: Vec<u32> = (0..count as u32).filter(|&place| rows[place as usize] == 0).collect();
        places.iter().zip(0..).for_each(|(&place, row)| rows[place as usize] = row);
        Self { places, rows }
    }

    fn holds(&self, place: u32) -> bool {
        self.rows[place as usize] != KdTree::ABSENT
    }

    /// Turns targets from places in the pyramid into rows of the graph.
    fn renumber(&self, links: &mut Links) {
        links.targets.par_iter_mut().with_min_len(16 * TASK).for_each(|target| *target = self.rows[*target as usize]);
    }
}

impl Pyramid {
    /// The `size` points nearest to input row `centre`, with the coarse rows that they link up to or that lie among them.
    ///
    /// A link that would leave the patch is replaced by a copy of one that stays inside or, if the row has none, by a
    /// link to the nearest row there is.
    ///
    /// # Panics
    /// If `centre` is not a finite row of the cloud.
    pub fn patch(&self, centre: usize, size: usize) -> Graph {
        let finest = &self.stages[0];
        self.graph_of(finest.index.nearest_places(finest.points()[self.places[centre] as usize], size))
    }

    /// The same for the first `count` input rows, which must be finite. The others only lend to their features.
    pub fn first_rows(&self, count: usize) -> Graph {
        self.graph_of(self.places[..count].iter().copied())
    }

    fn graph_of(&self, finest: impl IntoIterator<Item = u32>) -> Graph {
        let (chosen, pairs) = (self.with_coarser(finest), || 0..LEVELS - 1);
        let within: Vec<_> = (0..LEVELS).map(|l| self.confined(&self.stages[l].others, &chosen, l, l)).collect();
        let down: Vec<_> = pairs().map(|l| self.confined(&self.down[l], &chosen, l + 1, l)).collect();
        let up: Vec<_> = pairs().map(|l| self.confined(&self.up[l], &chosen, l, l + 1)).collect();
        let places = chosen.iter().map(|chosen| &chosen.places[..]).collect();
        let mut graph = self.assemble(Wiring { places, within, down, up });

        graph.levels.iter_mut().zip(&chosen).for_each(|(level, chosen)| chosen.renumber(&mut level.links));
        graph.down.iter_mut().zip(&chosen).for_each(|(links, chosen)| chosen.renumber(links));
        graph.up.iter_mut().zip(&chosen[1..]).for_each(|(links, chosen)| chosen.renumber(links));
        graph
    }

    fn with_coarser(&self, finest: impl IntoIterator<Item = u32>) -> Vec<Chosen> {
        let mut levels = vec![Chosen::new(self.points(0).len(), finest)];
        for level in 1..LEVELS {
            let (finer, count) = (&levels[level - 1], self.points(level).len());
            let linked = Chosen::new(count, finer.places.iter().flat_map(|&place| self.up[level - 1][place as usize]));
            let beside = linked.places.iter().flat_map(|&place| self.stages[level].others[place as usize]);
            let is_among = |&place: &u32| self.down[level - 1][place as usize].iter().any(|&fine| finer.holds(fine));
            let more = beside.filter(|&place| !linked.holds(place)).filter(is_among);
            levels.push(Chosen::new(count, more.chain(linked.places.iter().copied())));
        }
        levels
    }

    /// The `targets` of the chosen rows of level `from`, all among those of level `to`.
    fn confined<const FAN: usize>(
        &self,
        targets: &[[u32; FAN]],
        chosen: &[Chosen],
        from: usize,
        to: usize,
    ) -> Vec<[u32; FAN]> {
        let (inside, index) = (&chosen[to], OnceCell::new());
        let nearest = |place: u32| {
            let points = || inside.places.iter().map(|&place| self.points(to)[place as usize]).collect::<Vec<_>>();
            let found = index.get_or_init(|| KdTree::new(&points())).nearest(self.points(from)[place as usize], 1);
            inside.places[found[0].0 as usize]
        };
        let confine = |&place: &u32| {
            let links = targets[place as usize];
            let mut copies = links.into_iter().filter(|&target| inside.holds(target)).cycle();
            links.map(
                |target| if inside.holds(target) { target } else { copies.next().unwrap_or_else(|| nearest(place)) },
            )
        };
        chosen[from].places.iter().map(confine).collect()
    }
}
