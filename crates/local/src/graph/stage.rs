//! One level of a pyramid: its points, their features and their neighbours.

use rayon::prelude::*;
use sfd_cloud::vector::squared_distance;
use sfd_cloud::{KdTree, Point, Search, vectorised};

use super::fit::{FIT_FEATURES, Fit, WIDEST};
use super::fold::Frame;
use super::scaling::POINT;
use super::{EDGES, POINT_FEATURES};
use crate::thinning::{Claim, choose, smoothed};

/// The fewest rows worth handing to another thread.
pub(super) const TASK: usize = 512;

/// A level, by place.
pub(super) struct Stage {
    pub index: KdTree,
    pub features: Vec<[f32; POINT_FEATURES]>,
    pub frames: Vec<Frame>,
    pub others: Vec<[u32; EDGES]>,
}

impl Stage {
    /// Describes the points of an index of distinct points.
    pub fn new(index: KdTree) -> Self {
        let points = index.points();
        let (count, widest) = (points.len(), WIDEST.min(points.len()));
        let mut lists = vec![0u32; count * widest];
        let mut features: Vec<[f32; POINT_FEATURES]> = bytemuck::zeroed_vec(count);

        let rows = lists.par_chunks_mut(widest).zip(&mut features).enumerate().with_min_len(TASK);
        let fit = |search: &mut Search,
                   (place, (near, features)): (usize, (&mut [u32], &mut [f32; POINT_FEATURES]))| {
            near.copy_from_slice(search.nearest(place));
            let (fit, raw) = vectorised(
                #[inline(always)]
                || Fit::new(points, without_strays(points, near)),
            );
            features[..FIT_FEATURES].copy_from_slice(&raw);
            fit
        };
        let fits: Vec<Fit> = rows.map_init(|| Search::new(&index, points, widest), fit).collect();

        let rows = lists.par_chunks(widest).zip(&mut features).with_min_len(TASK);
        let (frames, others) = rows
            .map(|(near, features)| {
                let (frame, raw) = vectorised(
                    #[inline(always)]
                    || Frame::new(points, &fits, without_strays(points, near)),
                );
                features[FIT_FEATURES..].copy_from_slice(&raw);
                *features = POINT.apply(*features);
                (frame, cycled::<EDGES>(&near[usize::from(widest > 1)..]))
            })
            .unzip();
        Self { index, features, frames, others }
    }

    #[inline(always)]
    pub fn points(&self) -> &[Point] {
        self.index.points()
    }

    /// The next level: about a quarter of the points, each moved to the mean of those around it.
    pub fn coarser(&self) -> Self {
        let points = self.points();
        let others = |place: usize| &self.others[place][..EDGES.min(points.len() - 1)];
        let places = (0..points.len()).into_par_iter().with_min_len(TASK);
        let claims: Vec<Claim> = places.clone().map(|place| Claim::new(points, place, others(place))).collect();
        let kept = choose(points, &claims);
        let means: Vec<Point> =
            places.filter(|&place| kept[place]).map(|place| smoothed(points, place, others(place))).collect();
        Self::new(KdTree::distinct(&means).0)
    }

    /// For each row, its `FAN` nearest rows of another level.
    pub fn nearest_in<const FAN: usize>(&self, other: &Self) -> Vec<[u32; FAN]> {
        other.index.map_nearest(self.points(), FAN, |_, near| cycled(near))
    }
}

/// Drops neighbours that are a thousand times farther than most: in a tiny cloud, an outlier is everyone's neighbour.
fn without_strays<'a>(points: &[Point], near: &'a [u32]) -> &'a [u32] {
    let away = |other: u32| squared_distance(points[other as usize], points[near[0] as usize]);
    let limit = 1e6 * away(near[near.len() / 2]);
    &near[..=near.iter().rposition(|&other| away(other) <= limit).unwrap_or(0)]
}

/// The first `FAN` places, starting again if there are fewer.
#[inline]
fn cycled<const FAN: usize>(places: &[u32]) -> [u32; FAN] {
    places.first_chunk().copied().unwrap_or_else(|| std::array::from_fn(|slot| places[slot % places.len()]))
}
