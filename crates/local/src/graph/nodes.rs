//! The features of some points of a level.

use rayon::prelude::*;
use sfd_cloud::vector::squared_distance;
use sfd_cloud::{Point, Search, vectorised};

use super::fit::{FIT_FEATURES, Fit, WIDEST};
use super::fold::Frame;
use super::scaling::POINT;
use super::{EDGES, POINT_FEATURES};
use crate::TASK;
use crate::level::{Level, nearest_others};
use crate::subset::Subset;

/// The chosen points of a level, by their positions among them. They have the features that they have in the whole level.
pub(super) struct Nodes {
    pub chosen: Subset,
    pub points: Vec<Point>,
    pub features: Vec<[f32; POINT_FEATURES]>,
    pub frames: Vec<Frame>,
    /// By their indices in the level, chosen or not.
    pub neighbours: Vec<[u32; EDGES]>,
}

impl Nodes {
    pub fn new(level: &Level, chosen: Subset) -> Self {
        let (count, widest) = (chosen.members().len(), WIDEST.min(level.points().len()));
        let mut lists = vec![0u32; count * widest];
        let mut features: Vec<[f32; POINT_FEATURES]> = bytemuck::zeroed_vec(count);
        let rows = lists.par_chunks_mut(widest).zip(&mut features).zip(chosen.members()).with_min_len(TASK);
        let search = || Search::new(&level.tree, level.points(), widest);
        let mut fits: Vec<Fit> = rows
            .map_init(search, |search, ((near, features), &index)| {
                near.copy_from_slice(search.nearest(index as usize));
                let (fit, raw) = vectorised(
                    #[inline(always)]
                    || Fit::new(level.points(), without_strays(level.points(), near), true),
                );
                features[..FIT_FEATURES].copy_from_slice(&raw);
                fit
            })
            .collect();

        // The points around the chosen ones lend their planes.
        let around = level.subset(level.subset(lists.iter().copied()).iter().filter(|&index| !chosen.contains(index)));
        fits.extend(level.map_nearest(level, around.members(), widest, |_, near| {
            vectorised(
                #[inline(always)]
                || Fit::new(level.points(), without_strays(level.points(), near), false).0,
            )
        }));
        let mut points: Vec<Point> = chosen.iter().chain(around.iter()).map(|index| level.point(index)).collect();

        let rows = lists.par_chunks_mut(widest).zip(&mut features).with_min_len(TASK);
        let (frames, neighbours) = rows
            .map(|(near, features)| {
                let neighbours = nearest_others(near);
                let (frame, raw) = vectorised(
                    #[inline(always)]
                    || {
                        for index in near.iter_mut() {
                            let (among, first) =
                                if chosen.contains(*index) { (&chosen, 0) } else { (&around, count as u32) };
                            *index = first + among.position(*index);
                        }
                        Frame::new(&points, &fits, without_strays(&points, near))
                    },
                );
                features[FIT_FEATURES..].copy_from_slice(&raw);
                *features = POINT.apply(*features);
                (frame, neighbours)
            })
            .unzip();
        points.truncate(count);
        Self { chosen, points, features, frames, neighbours }
    }
}

/// Drops neighbours that are a thousand times farther than most: in a tiny cloud, an outlier is everyone's neighbour.
fn without_strays<'a>(points: &[Point], near: &'a [u32]) -> &'a [u32] {
    let away = |other: u32| squared_distance(points[other as usize], points[near[0] as usize]);
    let limit = 1e6 * away(near[near.len() / 2]);
    &near[..=near.iter().rposition(|&other| away(other) <= limit).unwrap_or(0)]
}
