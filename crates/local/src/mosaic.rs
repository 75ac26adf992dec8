//! A cloud that comes in adjacent pieces, of which only one need be in memory.

use std::collections::BTreeSet;

use rayon::prelude::*;
use sfd_cloud::{Bounds, KdTree, Point};

use crate::reach::{Reach, sample};
use crate::{Error, Focus, Plan};

/// Points that are worked at in an average cell. The mosaic keeps about a byte for each.
const CELL: usize = 256;
/// A margin's width, in working spacings: all that the choice of scale sees, and room for two of these cells.
const WIDTH: f64 = 192.0;

/// Knows which points of the other pieces lie around each.
pub struct Mosaic {
    reach: Reach,
    /// Each piece's cells, and each cell's pieces.
    cells: Vec<Vec<u32>>,
    holders: Vec<Vec<usize>>,
}

impl Mosaic {
    /// Asks `read` once for each of `pieces`, which are to be worked on at this `scale`.
    pub fn new<E: From<Error>>(
        pieces: usize,
        scale: Option<f64>,
        mut read: impl FnMut(usize) -> Result<Vec<Point>, E>,
    ) -> Result<Self, E> {
        let outlines =
            (0..pieces).map(|piece| Ok(Self::outline(&read(piece)?, scale)?)).collect::<Result<Vec<_>, E>>()?;
        Ok(Self::of(&outlines))
    }

    /// From each piece's [outline](Self::outline).
    pub fn of(outlines: &[Vec<Point>]) -> Self {
        let (centres, places) = KdTree::distinct(&outlines.concat());
        let mut places = places.into_iter();
        let cells: Vec<Vec<u32>> =
            outlines.iter().map(|outline| places.by_ref().take(outline.len()).collect()).collect();
        let mut holders = vec![Vec::new(); centres.points().len()];
        cells
            .iter()
            .enumerate()
            .for_each(|(piece, cells)| cells.iter().for_each(|&cell| holders[cell as usize].push(piece)));
        Self { reach: Reach::new(centres, CELL), cells, holders }
    }

    /// The points of other pieces that bear on this one's. `read` is asked for each piece that has some.
    pub fn margin<E>(
        &self,
        piece: usize,
        mut read: impl FnMut(usize) -> Result<Vec<Point>, E>,
    ) -> Result<Vec<Point>, E> {
        let (reach, wanted) = (&self.reach, self.reach.around(&self.cells[piece], WIDTH));
        let extent = |&cell: &u32| Bounds::at(reach.centre(cell)).widened(reach.stride(cell));
        let bounds = wanted.iter().map(extent).reduce(Bounds::join).unwrap_or_default();
        let is_wanted =
            |point: &Point| bounds.holds(*point) && wanted.contains(&reach.centres.nearest_places(*point, 1)[0]);
        let others = wanted.iter().flat_map(|&cell| &self.holders[cell as usize]).filter(|&&other| other != piece);
        let mut margin = Vec::new();
        for &other in BTreeSet::from_iter(others) {
            margin.par_extend(read(other)?.into_par_iter().filter(is_wanted));
        }
        Ok(margin)
    }

    /// The points of `others` that bear on those of `own`, when both are at hand.
    pub fn margin_within(own: &[Point], mut others: Vec<Point>, scale: Option<f64>) -> Result<Vec<Point>, Error> {
        let bounds = Bounds::of(own).unwrap_or_default();
        let near = bounds.widened(3.0 * bounds.diagonal());
        others.retain(|&point| near.holds(point));
        Self::of(&[Self::outline(own, scale)?, Self::outline(&others, scale)?])
            .margin(0, |_| Ok(std::mem::take(&mut others)))
    }

    /// The centres of a piece's cells: a sample of the points that are worked at.
    pub fn outline(points: &[Point], scale: Option<f64>) -> Result<Vec<Point>, Error> {
        let tree = match Plan::new(points, scale, Focus::EVERYTHING) {
            Ok(plan) => KdTree::new(&Vec::from_iter(
                plan.points().map(|(level, index)| plan.pyramid.levels[level].point(index)),
            )),
            // A sliver at the edge of a survey is no cloud by itself, but is part of one.
            Err(Error::TooFewPoints { .. }) => KdTree::distinct(points).0,
            Err(error) => return Err(error),
        };
        Ok(sample(&tree, CELL))
    }
}
