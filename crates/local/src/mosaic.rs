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
/// The noise is measured on at most this many pieces, on this many patches of each, of this many points.
const NOISE_SAMPLE: [usize; 3] = [8, 64, 32];

/// Knows which points of the other pieces lie around each.
pub struct Mosaic {
    reach: Reach,
    scale: Option<f64>,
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
        Ok(Self::of(&outlines, scale))
    }

    /// From each piece's [outline](Self::outline) at this `scale`.
    pub fn of(outlines: &[Vec<Point>], scale: Option<f64>) -> Self {
        let (centres, places) = KdTree::distinct(&outlines.concat());
        let mut places = places.into_iter();
        let cells: Vec<Vec<u32>> =
            outlines.iter().map(|outline| places.by_ref().take(outline.len()).collect()).collect();
        let mut holders = vec![Vec::new(); centres.points().len()];
        cells
            .iter()
            .enumerate()
            .for_each(|(piece, cells)| cells.iter().for_each(|&cell| holders[cell as usize].push(piece)));
        Self { reach: Reach::new(centres, CELL), scale, cells, holders }
    }

    /// About the median noise of the whole cloud, in spacings. Some pieces are read for it, with their margins.
    pub fn noise<E: From<Error>>(&self, mut read: impl FnMut(usize) -> Result<Vec<Point>, E>) -> Result<f32, E> {
        let ([most, count, size], mut measured) = (NOISE_SAMPLE, Vec::new());
        let filled: Vec<usize> = (0..self.cells.len()).filter(|&piece| !self.cells[piece].is_empty()).collect();
        for &piece in filled.iter().step_by(filled.len().div_ceil(most).max(1)) {
            let mut points = read(piece)?;
            let rows = points.len();
            points.extend(self.margin(piece, &mut read)?);
            let plan = match Plan::new(&points, self.scale, Focus::Features) {
                Err(Error::TooFewPoints { .. }) => continue,
                plan => plan?,
            };
            let own =
                || plan.scored_points().filter(|&(level, index)| (plan.pyramid.row(level, index) as usize) < rows);
            let weight = own().count().div_ceil(count).max(1);
            let patches =
                own().step_by(weight).flat_map(|(level, index)| plan.pyramid.patch(level, index, size).noise());
            measured.extend(patches.map(|noise| (noise, weight)));
        }
        measured.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (half, mut seen) = (measured.iter().map(|(_, weight)| weight).sum::<usize>() / 2, 0);
        let is_past_half = |(_, weight): &(f32, usize)| {
            seen += weight;
            seen > half
        };
        Ok(measured.into_iter().find(is_past_half).map_or(0.0, |(noise, _)| noise))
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
        Self::of(&[Self::outline(own, scale)?, Self::outline(&others, scale)?], scale)
            .margin(0, |_| Ok(std::mem::take(&mut others)))
    }

    /// The centres of a piece's cells: a sample of the points that are worked at.
    pub fn outline(points: &[Point], scale: Option<f64>) -> Result<Vec<Point>, Error> {
        let tree = match Plan::new(points, scale, Focus::Everything) {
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
