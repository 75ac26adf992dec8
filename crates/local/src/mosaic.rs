//! Which points lie around a piece of a cloud, of which only a sample need be in memory.
//!
//! The work is done on cells around the sample's points. Distance is measured from cell to nearby cell in the local
//! spacing, so a margin is wide where points are sparse, and an outlier does not draw the whole cloud into it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap, HashMap};
use std::f64::consts::PI;

use sfd_cloud::vector::{distance, squared_distance};
use sfd_cloud::{Bounds, KdTree, Point};

use crate::{Error, Focus, Plan};

/// Cells that one step reaches. They hold more points than a graph's widest neighbourhood, so margins cross any gap
/// that features see across.
const STEP: usize = 56;
/// A cell ends well before the centre of its neighbour of this rank.
const RIM: usize = 12;
/// The width of a crop's margin, in working spacings: all that the choice of scale sees, and room for two cells.
const WIDTH: f64 = 192.0;
/// So many points show how coarsely a place is looked at, up to ten times its spacing.
const PROBE: usize = 16_000;

/// A cloud's cells.
pub struct Mosaic(KdTree);

/// Some cells, and those around them.
pub struct Margin<'a> {
    mosaic: &'a Mosaic,
    /// Each one's depth in the margin, in spacings, and its spacing.
    cells: BTreeMap<u32, (f64, f64)>,
    /// The box around the cells that have a depth, if any has.
    pub bounds: Option<Bounds>,
    /// The depth that it reaches.
    pub width: f64,
}

impl Mosaic {
    /// The points in an average cell.
    pub const CELL: usize = 256;

    /// From one point in every [`Self::CELL`].
    pub fn new(centres: &[Point]) -> Self {
        Self(KdTree::distinct(centres).0)
    }

    /// The cells of some centres, and at `most` so many more within `width` spacings of them, by Dijkstra's method.
    /// `spacing` gives the one to measure in, from a cell's own.
    pub fn around(&self, own: &[Point], width: f64, most: usize, spacing: impl Fn(f64) -> f64) -> Margin<'_> {
        let centres = self.0.points();
        let mut depths: HashMap<u32, f64> = self.0.map_nearest(own, 1, |_, near| (near[0], 0.0)).into_iter().collect();
        // Floats that are not negative sort as their bits do.
        let mut queue: BinaryHeap<_> = depths.keys().map(|&cell| Reverse((0, cell))).collect();
        let (mut margin, most) =
            (Margin { mosaic: self, cells: BTreeMap::new(), bounds: None, width }, most + queue.len());
        while let Some(Reverse((bits, cell))) = queue.pop() {
            let (depth, centre) = (f64::from_bits(bits), centres[cell as usize]);
            if depth > depths[&cell] {
                continue;
            }
            if margin.cells.len() == most {
                return Margin { width: depth, ..margin };
            }
            let steps = self.0.nearest_places(centre, STEP);
            let away = |rank: usize| distance(centre, centres[steps[rank.min(steps.len() - 1)] as usize]);
            let spacing = spacing(away(STEP) / ((steps.len() * Self::CELL) as f64 / PI).sqrt());
            margin.cells.insert(cell, (depth, spacing));
            let extent = (depth > 0.0).then(|| Bounds::at(centre).widened(away(RIM)));
            margin.bounds = margin.bounds.into_iter().chain(extent).reduce(Bounds::join);
            for (rank, &next) in steps.iter().enumerate() {
                let total = depth + away(rank) / spacing;
                if total <= width && depths.get(&next).is_none_or(|&known| total < known) {
                    depths.insert(next, total);
                    queue.push(Reverse((total.to_bits(), next)));
                }
            }
        }
        margin
    }

    /// The points of `others` that bear on those of `own`, when both are at hand.
    pub fn margin_within(own: &[Point], mut others: Vec<Point>, scale: Option<f64>) -> Result<Vec<Point>, Error> {
        let bounds = Bounds::of(own).unwrap_or_default();
        let near = bounds.widened(3.0 * bounds.diagonal());
        others.retain(|&point| near.holds(point));
        if others.is_empty() {
            return Ok(others);
        }
        let (own, rest) = (centres(own, scale)?, centres(&others, scale)?);
        let mosaic = Self::new(&[&own[..], &rest].concat());
        let mut places = mosaic.around(&own, WIDTH, rest.len(), |spacing| spacing).places(&others).into_iter();
        others.retain(|_| places.next().flatten().is_some());
        Ok(others)
    }
}

impl Margin<'_> {
    /// Each point's depth in the margin and the spacing there, unless it lies beyond.
    pub fn places(&self, points: &[Point]) -> Vec<Option<(f64, f64)>> {
        self.mosaic.0.map_nearest(points, 1, |_, near| self.cells.get(&near[0]).copied())
    }

    /// How many times their own spacing the `points` in it are looked at with, where it is dense, usual or sparse.
    pub fn coarseness(&self, points: impl Iterator<Item = Point> + Clone) -> f64 {
        let mut cells = Vec::from_iter(self.cells.iter().filter(|(_, (depth, _))| *depth > 0.0));
        cells.sort_by(|a, b| a.1.1.total_cmp(&b.1.1));
        let probe = |tenth: usize| {
            let (&cell, &(_, spacing)) = *cells.get(cells.len() * tenth / 10)?;
            let (centre, reach) = (self.mosaic.0.points()[cell as usize], PROBE as f64 / PI * spacing * spacing);
            let near = Vec::from_iter(points.clone().filter(|&point| squared_distance(point, centre) < reach));
            let plan = Plan::new(&near, None, Focus::FEATURES).ok()?;
            Some((near.len() as f64 / plan.points().count().max(1) as f64).sqrt())
        };
        [1, 5, 9].into_iter().filter_map(probe).fold(1.0, f64::max)
    }
}

/// One in every [`Mosaic::CELL`] of the points that are worked at, evenly over the cloud.
fn centres(points: &[Point], scale: Option<f64>) -> Result<Vec<Point>, Error> {
    let tree = match Plan::new(points, scale, Focus::EVERYTHING) {
        Ok(plan) => {
            KdTree::new(&Vec::from_iter(plan.points().map(|(level, index)| plan.pyramid.levels[level].point(index))))
        }
        // A sliver is no cloud by itself, but is part of one.
        Err(Error::TooFewPoints { .. }) => KdTree::distinct(points).0,
        Err(error) => return Err(error),
    };
    Ok(tree.points().chunks(Mosaic::CELL).map(|run| run[run.len() / 2]).collect())
}
