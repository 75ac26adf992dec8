//! The features of some points of a level.

use rayon::prelude::*;
use sfd_cloud::{Point, Search, with_simd};

use super::fit::{FIT_FEATURES, Fit, WIDEST, fit_planes, without_strays};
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
        let mut points: Vec<Point> = chosen.iter().map(|index| level.point(index)).collect();
        let (mut lists, mut fits) = (vec![0u32; count * widest], bytemuck::zeroed_vec(count));
        let mut features: Vec<[f32; POINT_FEATURES]> = bytemuck::zeroed_vec(count);
        let tasks = (points.par_chunks(TASK), lists.par_chunks_mut(TASK * widest), fits.par_chunks_mut(TASK));
        tasks.into_par_iter().zip(features.par_chunks_mut(TASK)).for_each(|((points, lists, fits), features)| {
            find_neighbours(level, points, lists);
            fit_planes(level, lists, fits, features);
        });

        // The points around the chosen ones lend their planes.
        let listed = Subset::of_list(level.points().len(), &lists);
        let position = |index: u32| {
            if chosen.contains(index) {
                return chosen.position(index);
            }
            points.push(level.point(index));
            points.len() as u32 - 1
        };
        let positions: Vec<u32> = listed.iter().map(position).collect();
        fits.resize(points.len(), <Fit as bytemuck::Zeroable>::zeroed());
        points[count..].par_chunks(TASK).zip(fits[count..].par_chunks_mut(TASK)).for_each(|(points, fits)| {
            let mut lists = vec![0; points.len() * widest];
            find_neighbours(level, points, &mut lists);
            fit_planes(level, &lists, fits, &mut []);
        });

        let rows = lists.par_chunks_mut(widest).zip(&mut features).with_min_len(TASK);
        let (frames, neighbours) = rows
            .map(|(near, features)| {
                let neighbours = nearest_others(near);
                let (frame, raw) = with_simd!(|simd| {
                    for index in near.iter_mut() {
                        *index = positions[listed.position(*index) as usize];
                    }
                    Frame::new(simd, &points, &fits, without_strays(&points, near))
                });
                features[FIT_FEATURES..].copy_from_slice(&raw);
                *features = POINT.apply(*features);
                (frame, neighbours)
            })
            .unzip();
        points.truncate(count);
        Self { chosen, points, features, frames, neighbours }
    }
}

/// Fills a list for each of the `points`.
fn find_neighbours(level: &Level, points: &[Point], lists: &mut [u32]) {
    let width = lists.len() / points.len();
    let mut search = Search::new(&level.tree, points, width);
    lists.chunks_mut(width).enumerate().for_each(|(query, list)| list.copy_from_slice(search.nearest(query)));
}
