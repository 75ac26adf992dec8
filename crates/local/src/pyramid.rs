//! A cloud at ever coarser levels.

use sfd_cloud::{KdTree, Point};

use crate::Error;
use crate::downsample::{Means, owners};
use crate::graph::{LEVELS, MIN_POINTS};
use crate::level::Level;

/// A level with fewer points than this is the last.
const FEWEST: usize = 8;
/// With more points than this, memory counts for more than the time of searching twice.
const LARGE: usize = 1 << 22;

/// Level 0 is a cloud's distinct finite points. Each further level keeps about a quarter of the last, each moved to the
/// mean of those around it, so the spacing doubles and the noise falls.
pub struct Pyramid {
    /// The finest first.
    pub levels: Vec<Level>,
    /// Each input row's index in level 0, or [`KdTree::ABSENT`] if it is not finite.
    pub indices: Vec<u32>,
}

impl Pyramid {
    /// Downsamples a cloud until next to nothing is left.
    pub fn new(points: &[Point]) -> Result<Self, Error> {
        Ok(Self::described(points, |_, _| (), |_, ()| ())?.0)
    }

    /// Also describes each level from 1 up as soon as it is made, given what `below` says of its seeds.
    pub(crate) fn described<Seeds, T>(
        points: &[Point],
        below: impl Fn(&Level, &[u32]) -> Seeds,
        describe: impl Fn(&Level, Seeds) -> T,
    ) -> Result<(Self, Vec<T>), Error> {
        Error::unless_countable(points.len())?;
        let (tree, indices) = KdTree::distinct(points);
        Error::unless_enough(tree.points().len(), MIN_POINTS)?;
        let finest = if tree.points().len() > LARGE { Level::without_neighbours(tree) } else { Level::new(tree) };
        let (mut levels, mut described) = (vec![finest], Vec::new());
        while levels.len() < LEVELS || levels[levels.len() - 1].points().len() >= FEWEST {
            let is_first = levels.len() == 1;
            let finer = levels.last_mut().expect("there is a level");
            let (tree, seeds) = downsample(finer);
            let of_seeds = below(finer, &seeds);
            if is_first {
                finer.neighbours = Vec::new();
            }
            let mut coarser = Level::new(tree);
            coarser.seeds = seeds;
            coarser.adopt(&finer.parents);
            described.push(describe(&coarser, of_seeds));
            levels.push(coarser);
        }
        Ok((Self { levels, indices }, described))
    }

    /// The first input row that a point of a level is, or is the mean around.
    pub fn row(&self, level: usize, index: u32) -> u32 {
        let seed = self.levels[1..=level].iter().rev().fold(index, |index, level| level.seeds[index as usize]);
        self.levels[0].tree.rows()[seed as usize]
    }
}

/// Sets a level's parents, and returns them with their seeds.
fn downsample(level: &mut Level) -> (KdTree, Vec<u32>) {
    let owners = owners(level);
    let kept: Vec<u32> = (0..owners.len() as u32).filter(|&index| owners[index as usize] == index).collect();
    let means = level.measure(&kept, Means);
    let (tree, indices) = KdTree::distinct(&means);
    kept.iter().zip(indices).for_each(|(&kept, index)| level.parents[kept as usize] = index);
    for (index, &owner) in owners.iter().enumerate().filter(|&(_, &owner)| owner != KdTree::ABSENT) {
        level.parents[index] = level.parents[owner as usize];
    }
    let seeds = tree.rows().iter().map(|&mean| kept[mean as usize]).collect();
    (tree, seeds)
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;

    #[test]
    fn searching_again_gives_the_same_level() {
        let mut random = sfd_cloud::seeded(0, "slab");
        let points: Vec<Point> = (0..3000).map(|_| random.random()).map(|[x, y, z]: Point| [x, y, 0.02 * z]).collect();
        let [stored, searched] = [Level::new, Level::without_neighbours].map(|level| {
            let mut level = level(KdTree::new(&points));
            let (tree, seeds) = downsample(&mut level);
            (tree.points().to_vec(), seeds, level.parents)
        });
        assert!(stored == searched && stored.0.len() > 500);
    }
}
