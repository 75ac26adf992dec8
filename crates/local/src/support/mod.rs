//! Choosing the points that the network sees, and carrying its results back to the input's rows.

mod rung;
mod symptoms;

use rayon::prelude::*;
use sfd_cloud::vector::squared_distance;
use sfd_cloud::{KdTree, Point};

use crate::Error;
use crate::graph::MIN_POINTS;
use rung::Rung;

const SOURCES: usize = 4;

/// A cloud as the network sees it: unchanged where its nearest points show a surface, and thinned elsewhere.
#[derive(Clone, Debug)]
pub struct Support {
    /// Finite and distinct, in the order of `rows`.
    pub points: Vec<Point>,
    /// The input row that each support point is, or lies beside if it is a mean.
    pub rows: Vec<u32>,
    /// For each input row: a support point's number, a blend's number counting on from those, or [`KdTree::ABSENT`].
    origins: Vec<u32>,
    blends: Vec<[(u32, f32); SOURCES]>,
}

impl Support {
    /// The most support points that a row's value comes from.
    pub const SOURCES: usize = SOURCES;

    /// Thins where noise, scan lines or near-duplicates hide the surface.
    /// With a `scale`, it also thins wherever that brings the spacing closer to this length.
    pub fn new(points: &[Point], scale: Option<f64>) -> Result<Self, Error> {
        if let Some(scale) = scale.filter(|&scale| !(scale > 0.0 && scale.is_finite())) {
            return Err(Error::Scale(scale));
        }
        Error::unless_countable(points.len())?;
        let (index, places) = KdTree::distinct(points);
        Error::unless_enough(index.points().len(), MIN_POINTS)?;

        let mut ladder = vec![Rung::first(index)];
        while let Some(rung) = ladder[ladder.len() - 1].next(scale.unwrap_or(0.0), ladder.len() - 1) {
            ladder.push(rung);
        }
        let (chosen, thinned) = (choose_points(&ladder), ladder.len() > 1);
        let input = ladder.swap_remove(0).index;
        drop(ladder);
        Ok(Self::connect(chosen, &input, thinned, places))
    }

    /// The support points that an input row's value comes from, with weights that sum to one.
    /// A row that is a support point, or repeats one, has only that. A row that is not finite has none.
    pub fn sources(&self, row: usize) -> impl Iterator<Item = (u32, f32)> + '_ {
        let origin = self.origins[row];
        let blend = (origin as usize).checked_sub(self.points.len());
        let blended = blend
            .and_then(|blend| self.blends.get(blend))
            .into_iter()
            .flatten()
            .copied()
            .filter(|source| source.1 > 0.0);
        blend.is_none().then_some((origin, 1.0)).into_iter().chain(blended)
    }

    /// An input row's value, given that of each support point. A row that is not finite gets 0.
    pub fn interpolate(&self, row: usize, value: impl Fn(usize) -> f32) -> f32 {
        self.sources(row).fold(0.0, |sum, (point, weight)| sum + weight * value(point as usize))
    }

    /// Numbers the chosen points, and finds the sources of the input's points.
    fn connect(mut chosen: Vec<(u32, Point)>, input: &KdTree, thinned: bool, places: Vec<u32>) -> Self {
        chosen.par_sort_unstable_by_key(|&(row, _)| row);
        let (mut rows, mut points): (Vec<u32>, Vec<Point>) = chosen.into_iter().unzip();
        let index = thinned.then(|| without_repeats(&mut rows, &mut points));

        let mut by_place = vec![KdTree::ABSENT; input.points().len()];
        for ((&row, point), number) in rows.iter().zip(&points).zip(0..) {
            let place = places[row as usize] as usize;
            if input.points()[place] == *point {
                by_place[place] = number;
            }
        }
        let mut queries = Vec::new();
        for (origin, &point) in by_place.iter_mut().zip(input.points()).filter(|pair| *pair.0 == KdTree::ABSENT) {
            *origin = (points.len() + queries.len()) as u32;
            queries.push(point);
        }
        let blends = index.map(|index| index.map_nearest(&queries, SOURCES, |i, near| blend(&index, queries[i], near)));
        let origins =
            places.into_iter().map(|place| *by_place.get(place as usize).unwrap_or(&KdTree::ABSENT)).collect();
        Self { points, rows, origins, blends: blends.unwrap_or_default() }
    }
}

/// From the top rung down, each point that has a reason and that no point above stands in for, with its row.
fn choose_points(ladder: &[Rung]) -> Vec<(u32, Point)> {
    let mut chosen = Vec::new();
    let mut covered = vec![false; ladder[ladder.len() - 1].rows.len()];
    for rung in ladder.iter().rev() {
        for (place, covered) in covered.iter_mut().enumerate() {
            if !*covered && rung.reasons[place].is_some() {
                chosen.push((rung.rows[place], rung.index.points()[place]));
                *covered = true;
            }
        }
        covered = rung.parents.iter().map(|&parent| covered.get(parent as usize) == Some(&true)).collect();
    }
    chosen
}

/// Indexes the points, after dropping any mean that fell exactly on another point, as it can on a grid.
fn without_repeats(rows: &mut Vec<u32>, points: &mut Vec<Point>) -> KdTree {
    let (index, _) = KdTree::distinct(points);
    if index.points().len() == points.len() {
        return index;
    }
    let mut firsts = index.rows().to_vec();
    drop(index);
    firsts.sort_unstable();
    (*rows, *points) = firsts.iter().map(|&first| (rows[first as usize], points[first as usize])).unzip();
    KdTree::new(points)
}

/// Weights by the inverse square of distance. A point that lies on a source takes that alone.
fn blend(index: &KdTree, point: Point, near: &[u32]) -> [(u32, f32); SOURCES] {
    let away = |source: usize| squared_distance(index.points()[near[source] as usize], point);
    let weights: [f64; SOURCES] = std::array::from_fn(|i| if away(i) == away(0) { 1.0 } else { away(0) / away(i) });
    let total: f64 = weights.iter().sum();
    std::array::from_fn(|i| (index.rows()[near[i] as usize], (weights[i] / total) as f32))
}
