//! A cloud that comes in adjacent pieces, of which only one need be in memory.

use std::collections::BTreeSet;

use rayon::prelude::*;
use sfd_cloud::{Bounds, KdTree, Point};

use crate::graph::Pyramid;
use crate::reach::{Reach, sample};
use crate::{Error, MARGIN, Support};

/// Support points in an average cell. The mosaic keeps about a byte for each.
const CELL: usize = 256;
/// A tile's margin, and room for two of these larger cells.
const WIDTH: f64 = MARGIN + 32.0;
/// The noise is measured on this many patches of each piece, of this many points.
const PATCHES: [usize; 2] = [16, 1024];

/// What a [`Mosaic`] keeps of a piece.
#[derive(Clone, Debug, Default)]
pub struct Outline {
    centres: Vec<Point>,
    /// Noise in spacings, and the number of points that each measurement stands for.
    noise: Vec<(f32, f64)>,
}

impl Outline {
    /// Of a piece as [`Support`] sees it at this `scale`.
    pub fn new(points: &[Point], scale: Option<f64>) -> Result<Self, Error> {
        let index = match Support::new(points, scale) {
            Ok(support) => KdTree::new(&support.points),
            // A sliver at the edge of a survey is no cloud by itself, but is part of one.
            Err(Error::TooFewPoints { .. }) => KdTree::distinct(points).0,
            Err(error) => return Err(error),
        };
        let ([count, size], all) = (PATCHES, index.points());
        let patches: Vec<_> = all.chunks(size).step_by(all.len().div_ceil(count * size).max(1)).collect();
        let measured: Vec<f32> =
            patches.iter().flat_map(|patch| Pyramid::new(patch)).flat_map(|patch| patch.graph().noise()).collect();
        let weight = (64 * all.len()) as f64 / measured.len() as f64;
        Ok(Self {
            centres: sample(&index, CELL),
            noise: measured.into_iter().step_by(64).map(|noise| (noise, weight)).collect(),
        })
    }
}

/// Knows which points of the other pieces lie around each.
pub struct Mosaic {
    reach: Reach,
    /// Each piece's cells, and each cell's pieces.
    cells: Vec<Vec<u32>>,
    holders: Vec<Vec<usize>>,
    /// About the median noise of the whole cloud, in spacings.
    pub noise: f32,
}

impl Mosaic {
    /// The pieces are numbered in this order.
    pub fn new(outlines: &[Outline]) -> Self {
        let (centres, places) =
            KdTree::distinct(&Vec::from_iter(outlines.iter().flat_map(|outline| outline.centres.iter().copied())));
        let mut places = places.into_iter();
        let cells: Vec<Vec<u32>> =
            outlines.iter().map(|outline| places.by_ref().take(outline.centres.len()).collect()).collect();
        let mut holders = vec![Vec::new(); centres.points().len()];
        cells
            .iter()
            .enumerate()
            .for_each(|(piece, cells)| cells.iter().for_each(|&cell| holders[cell as usize].push(piece)));

        let mut measured: Vec<_> = outlines.iter().flat_map(|outline| outline.noise.iter().copied()).collect();
        measured.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut to_half = measured.iter().map(|(_, weight)| weight).sum::<f64>() / 2.0;
        let median = measured.into_iter().find(|(_, weight)| {
            to_half -= weight;
            to_half <= 0.0
        });
        Self { reach: Reach::new(centres, CELL), cells, holders, noise: median.map_or(0.0, |(noise, _)| noise) }
    }

    /// The points of other pieces that bear on this one's. `read` is asked for each piece that has some.
    pub fn margin<E>(
        &mut self,
        piece: usize,
        mut read: impl FnMut(usize) -> Result<Vec<Point>, E>,
    ) -> Result<Vec<Point>, E> {
        let around: Vec<u32> = self.reach.around(&self.cells[piece], WIDTH).into_iter().map(|(cell, _)| cell).collect();
        let (reach, wanted) = (&self.reach, BTreeSet::from_iter(around.iter().chain(&self.cells[piece]).copied()));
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
        let near = bounds.widened(bounds.diagonal());
        others.retain(|&point| near.holds(point));
        Self::new(&[Outline::new(own, scale)?, Outline::new(&others, scale)?])
            .margin(0, |_| Ok(std::mem::take(&mut others)))
    }
}
