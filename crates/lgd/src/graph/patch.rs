//! Small pieces of a pyramid, to train on.

use sfd_cloud::vector::squared_distance;

use super::pyramid::Wiring;
use super::{Graph, LEVELS, Links, Pyramid};

impl Pyramid {
    /// The `size` points nearest to input row `centre`, with the coarse rows that they link up to or that lie among them.
    ///
    /// A link that would leave the patch is replaced by a copy of one that stays inside or, if the row has none, by a
    /// link to the nearest row there is.
    ///
    /// # Panics
    /// If `centre` is not a finite row of the cloud.
    pub fn patch(&self, centre: usize, size: usize) -> Graph {
        let places = self.places_around(centre, size);
        let pairs = || 0..LEVELS - 1;
        let within: Vec<_> = (0..LEVELS).map(|l| self.confined(&self.stages[l].others, &places, l, l)).collect();
        let down: Vec<_> = pairs().map(|l| self.confined(&self.down[l], &places, l + 1, l)).collect();
        let up: Vec<_> = pairs().map(|l| self.confined(&self.up[l], &places, l, l + 1)).collect();
        let mut graph = self.assemble(&Wiring {
            places: &places,
            within: within.iter().map(Vec::as_slice).collect(),
            down: down.iter().map(Vec::as_slice).collect(),
            up: up.iter().map(Vec::as_slice).collect(),
        });

        graph.levels.iter_mut().zip(&places).for_each(|(level, places)| renumber(&mut level.links, places));
        graph.down.iter_mut().zip(&places).for_each(|(links, places)| renumber(links, places));
        graph.up.iter_mut().zip(&places[1..]).for_each(|(links, places)| renumber(links, places));
        graph
    }

    /// The patch's places in each level, in order.
    fn places_around(&self, centre: usize, size: usize) -> Vec<Vec<u32>> {
        let finest = &self.stages[0];
        let mut places = vec![finest.index.nearest_places(finest.points()[self.places[centre] as usize], size)];
        places[0].sort_unstable();
        for level in 1..LEVELS {
            let finer = &places[level - 1];
            let linked = sorted_set(finer.iter().flat_map(|&place| self.up[level - 1][place as usize]));
            let beside = sorted_set(linked.iter().flat_map(|&place| self.stages[level].others[place as usize]));
            let among = |&place: &u32| self.down[level - 1][place as usize].iter().any(|fine| holds(finer, *fine));
            let all = sorted_set(beside.into_iter().filter(among).chain(linked));
            places.push(all);
        }
        places
    }

    /// The `targets` of the patch's rows of level `from`, all within its rows of level `to`.
    fn confined<const FAN: usize>(
        &self,
        targets: &[[u32; FAN]],
        places: &[Vec<u32>],
        from: usize,
        to: usize,
    ) -> Vec<[u32; FAN]> {
        let confine = |&place: &u32| {
            let mut links = targets[place as usize];
            let stays = links.map(|target| holds(&places[to], target));
            let mut copies = links.into_iter().zip(stays).filter(|link| link.1).map(|link| link.0).cycle();
            let away =
                |&other: &u32| squared_distance(self.points(to)[other as usize], self.points(from)[place as usize]);
            let nearest = || places[to].iter().copied().min_by(|a, b| away(a).total_cmp(&away(b))).unwrap_or(place);
            let mut fallback = None;
            for (link, _) in links.iter_mut().zip(stays).filter(|link| !link.1) {
                *link = copies.next().unwrap_or_else(|| *fallback.get_or_insert_with(nearest));
            }
            links
        };
        places[from].iter().map(confine).collect()
    }
}

fn sorted_set(places: impl Iterator<Item = u32>) -> Vec<u32> {
    let mut places: Vec<u32> = places.collect();
    places.sort_unstable();
    places.dedup();
    places
}

fn holds(places: &[u32], place: u32) -> bool {
    places.binary_search(&place).is_ok()
}

/// Turns targets from places in the pyramid into rows of the patch.
fn renumber(links: &mut Links, places: &[u32]) {
    links.targets.iter_mut().for_each(|target| *target = places.partition_point(|place| place < target) as u32);
}
