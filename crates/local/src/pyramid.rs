//! A cloud at ever coarser levels.

use sfd_cloud::{KdTree, Point};

use crate::Error;
use crate::downsample::{Disc, Means, discs, originals, owners};
use crate::graph::{LEVELS, MIN_POINTS};
use crate::level::Level;

/// A level with fewer points than this is the last.
const FEWEST: usize = 8;
/// With more points than this, memory counts for more than the time of searching twice.
const LARGE: usize = 1 << 22;

/// Level 0 is a cloud's finite points, without repeats or near repeats. Each further level keeps about a quarter of the
/// last, each moved to the mean of those around it, so the spacing doubles and the noise falls.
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
        let Merged { level, mut discs, indices } = Merged::new(points, |tree| match tree.points().len() > LARGE {
            true => Level::without_neighbours(tree),
            false => Level::new(tree),
        });
        Error::unless_enough(level.points().len(), MIN_POINTS)?;
        let (mut levels, mut described) = (vec![level], Vec::new());
        while levels.len() < LEVELS || levels[levels.len() - 1].points().len() >= FEWEST {
            let is_first = levels.len() == 1;
            let finer = levels.last_mut().expect("there is a level");
            let (kept, means) = downsample(finer, discs);
            let Merged { level: mut coarser, discs: next, indices } = Merged::new(&means, Level::new);
            finer
                .parents
                .iter_mut()
                .filter(|mean| **mean != KdTree::ABSENT)
                .for_each(|mean| *mean = indices[*mean as usize]);
            (coarser.seeds, discs) = (coarser.tree.rows().iter().map(|&mean| kept[mean as usize]).collect(), next);
            let of_seeds = below(finer, &coarser.seeds);
            if is_first {
                finer.neighbours = Vec::new();
            }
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

/// A level in which repeated points, and nearly repeated ones, are one.
struct Merged {
    level: Level,
    discs: Vec<Disc>,
    /// Each given point's index in it.
    indices: Vec<u32>,
}

impl Merged {
    fn new(points: &[Point], level: impl Fn(KdTree) -> Level) -> Self {
        let distinct = |points: &[Point]| {
            let (tree, indices) = KdTree::distinct(points);
            let level = level(tree);
            Self { discs: discs(&level), level, indices }
        };
        let mut merged = distinct(points);
        // Copies that crowd a neighbourhood hide its scale, until most of them are gone.
        while let Some(originals) = originals(&merged.discs) {
            let original = |&index: &u32| originals.get(index as usize).map(|&first| merged.level.point(first));
            let moved = Vec::from_iter(merged.indices.iter().map(|index| original(index).unwrap_or([f64::NAN; 3])));
            drop(merged);
            merged = distinct(&moved);
        }
        merged
    }
}

/// The points that are kept, and the means around them. Each point's parent becomes its place among those.
fn downsample(level: &mut Level, discs: Vec<Disc>) -> (Vec<u32>, Vec<Point>) {
    let owners = owners(level, &discs);
    drop(discs);
    let kept: Vec<u32> = (0..owners.len() as u32).filter(|&index| owners[index as usize] == index).collect();
    kept.iter().zip(0..).for_each(|(&kept, place)| level.parents[kept as usize] = place);
    for (index, &owner) in owners.iter().enumerate().filter(|&(_, &owner)| owner != KdTree::ABSENT) {
        level.parents[index] = level.parents[owner as usize];
    }
    let means = level.measure(&kept, Means);
    (kept, means)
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
            let Merged { mut level, discs, .. } = Merged::new(&points, level);
            let (kept, means) = downsample(&mut level, discs);
            (means, kept, level.parents)
        });
        assert!(stored == searched && stored.0.len() > 500);
    }
}
