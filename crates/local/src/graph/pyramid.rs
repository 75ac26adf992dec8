//! A cloud's levels, from which graphs are made.

use rayon::prelude::*;
use sfd_cloud::{KdTree, Point, vectorised};

use super::edge::{End, Kind};
use super::stage::{Stage, TASK};
use super::{DOWN_EDGES, EDGES, Graph, LEVELS, Level, Links, MIN_POINTS, POINT_FEATURES, UP_EDGES};
use crate::Error;

/// A cloud's levels, with their neighbours and point features. Edge features are left until a graph is asked for.
pub struct Pyramid {
    pub(super) stages: Vec<Stage>,
    pub(super) down: Vec<Vec<[u32; DOWN_EDGES]>>,
    pub(super) up: Vec<Vec<[u32; UP_EDGES]>>,
    /// Each input row's place in level 0.
    pub(super) places: Vec<u32>,
}

/// Some rows of a level, and the rows that each links to, all by their places in the pyramid.
pub(super) struct Wiring<'a> {
    pub places: Vec<&'a [u32]>,
    pub within: Vec<Vec<[u32; EDGES]>>,
    pub down: Vec<Vec<[u32; DOWN_EDGES]>>,
    pub up: Vec<Vec<[u32; UP_EDGES]>>,
}

impl Pyramid {
    /// Searches and describes a cloud of finite, distinct points. Any other rows are left out of its graphs.
    pub fn new(points: &[Point]) -> Result<Self, Error> {
        Error::unless_countable(points.len())?;
        let (index, places) = KdTree::distinct(points);
        Error::unless_enough(index.points().len(), MIN_POINTS)?;
        let mut stages = vec![Stage::new(index)];
        while stages.len() < LEVELS {
            stages.push(stages[stages.len() - 1].coarser());
        }
        let down = stages.windows(2).map(|pair| pair[1].nearest_in(&pair[0])).collect();
        let up = stages.windows(2).map(|pair| pair[0].nearest_in(&pair[1])).collect();
        Ok(Self { stages, down, up, places })
    }

    /// The points of a level, in the order of its rows in [`graph`](Self::graph).
    pub fn points(&self, level: usize) -> &[Point] {
        self.stages[level].points()
    }

    /// The whole cloud, in spatial order.
    pub fn graph(&self) -> Graph {
        let places: Vec<Vec<u32>> =
            self.stages.iter().map(|stage| (0..stage.points().len() as u32).collect()).collect();
        self.assemble(Wiring {
            places: places.iter().map(Vec::as_slice).collect(),
            within: self.stages.iter().map(|stage| stage.others.clone()).collect(),
            down: self.down.clone(),
            up: self.up.clone(),
        })
    }

    /// The graph of some rows. Its targets are still places.
    pub(super) fn assemble(&self, Wiring { places, within, down, up }: Wiring) -> Graph {
        let source = |level: usize| (&self.stages[level], places[level]);
        let level = |(level, targets)| {
            let (stage, places) = source(level);
            let features = places.par_iter().with_min_len(TASK).map(|&place| stage.features[place as usize]);
            let vectors = places.par_iter().with_min_len(TASK).map(|&place| stage.frames[place as usize].vectors());
            Level {
                vectors: vectors.collect::<Vec<_>>().into_flattened().into_flattened(),
                features: features.collect::<Vec<[f32; POINT_FEATURES]>>().into_flattened(),
                links: links(source(level), targets, stage, Kind::WITHIN),
            }
        };
        let (finest, places) = source(0);
        let spacing = |&place: &u32| (finest.frames[place as usize].spacing as f32).clamp(f32::MIN_POSITIVE, f32::MAX);
        Graph {
            levels: (0..).zip(within).map(level).collect(),
            down: (0..).zip(down).map(|(l, to)| links(source(l + 1), to, &self.stages[l], Kind::DOWN)).collect(),
            up: (0..).zip(up).map(|(l, to)| links(source(l), to, &self.stages[l + 1], Kind::UP)).collect(),
            rows: places.iter().map(|&place| finest.index.rows()[place as usize]).collect(),
            spacing: places.iter().map(spacing).collect(),
        }
    }
}

fn links<const FAN: usize>(
    (from, places): (&Stage, &[u32]),
    targets: Vec<[u32; FAN]>,
    to: &Stage,
    kind: Kind,
) -> Links {
    let mut features = bytemuck::zeroed_vec(places.len() * FAN);
    let rows = features.par_chunks_mut(FAN).zip(places).zip(&targets).with_min_len(TASK);
    rows.for_each(|((features, &place), targets)| {
        vectorised(
            #[inline(always)]
            || End(from, place as usize).link_to(to, targets, kind, features),
        )
    });
    Links { targets: targets.into_flattened(), fan: FAN, features }
}
