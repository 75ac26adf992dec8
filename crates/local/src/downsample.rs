//! Poisson-disc downsampling to about a quarter, by a rule that is local and ignores pose, size and row order.

use rayon::prelude::*;
use sfd_cloud::vector::{add, distance, scale, squared_distance, sub};
use sfd_cloud::{KdTree, Point, is_finite};

use crate::TASK;
use crate::graph::EDGES;
use crate::level::Level;

/// A point's disc holds this many of its nearest others. It is dropped if one of them is kept.
const DISC: usize = 5;

/// Where ranks change smoothly, as along a scan line, each decision would wait for the next without end.
/// After this many rounds a hash of the coordinates takes over, which keeps every decision local.
const RANKED_ROUNDS: usize = 10;

/// The rank of a point that sees all its neighbours at one distance, and so is far from them all. It is never kept.
const STRAY: f32 = f32::INFINITY;

/// For each point, the kept point that stands for it: itself, or the nearest in its disc. A stray has
/// [`KdTree::ABSENT`]. No disc holds a far outlier, so one changes nothing.
pub(crate) fn owners(level: &Level) -> Vec<u32> {
    let points = level.points();
    let indices = || (0..points.len() as u32).into_par_iter().with_min_len(8 * TASK);
    let disc = |index: u32| level.others(index).iter().copied().take(DISC);
    let ranks: Vec<f32> = indices().map(|index| rank(level, index)).collect();
    let mut kept: Vec<Option<bool>> = ranks.iter().map(|&rank| (rank == STRAY).then_some(false)).collect();
    let mut waiting: Vec<u32> = indices().filter(|&index| kept[index as usize].is_none()).collect();
    for round in 0.. {
        let precedes = |a: usize, b: usize| {
            if round < RANKED_ROUNDS && ranks[a] != ranks[b] {
                ranks[a] < ranks[b]
            } else {
                (hash(points[a]), a) < (hash(points[b]), b)
            }
        };
        let decide = |&index: &u32| {
            if disc(index).any(|other| kept[other as usize] == Some(true)) {
                return Some(false);
            }
            let is_first = |other: u32| kept[other as usize].is_some() || precedes(index as usize, other as usize);
            disc(index).all(is_first).then_some(true)
        };
        let decisions: Vec<Option<bool>> = waiting.par_iter().with_min_len(8 * TASK).map(decide).collect();
        waiting.iter().zip(decisions).for_each(|(&index, decision)| kept[index as usize] = decision);
        waiting.retain(|&index| kept[index as usize].is_none());
        if waiting.is_empty() {
            break;
        }
    }
    let owner = |index: u32| {
        let owner = std::iter::once(index).chain(disc(index)).find(|&other| kept[other as usize] == Some(true));
        owner.filter(|_| ranks[index as usize] != STRAY).unwrap_or(KdTree::ABSENT)
    };
    indices().map(owner).collect()
}

/// Lower goes first. It is a ratio of distances, so rounding rarely changes an order.
fn rank(level: &Level, index: u32) -> f32 {
    let (own, others) = (level.point(index), level.others(index));
    let mut distances = [0.0; EDGES];
    distances.iter_mut().zip(others).for_each(|(away, &other)| *away = distance(level.point(other), own));
    let total: f64 = distances.iter().sum();
    if others.len() == EDGES && distances[0] > 0.99 * total / EDGES as f64 {
        return STRAY;
    }
    Some((distances[..4].iter().sum::<f64>() / total) as f32).filter(|rank| !rank.is_nan()).unwrap_or(0.0)
}

fn hash(point: Point) -> u64 {
    let stir = |state: u64| (state ^ state >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    stir(point.iter().fold(0, |state, value| stir(state ^ value.to_bits())))
}

/// The mean of a point and its neighbours, with weights that fall to zero at the farthest.
pub(crate) fn smoothed(level: &Level, index: u32) -> Point {
    let (own, others) = (level.point(index), level.others(index));
    let reach = others.last().map_or(0.0, |&last| squared_distance(level.point(last), own));
    let (sum, total) = others.iter().fold(([0.0; 3], 1.0), |(sum, total), &other| {
        let weight = 1.0 - squared_distance(level.point(other), own) / reach;
        (add(sum, scale(sub(level.point(other), own), weight)), total + weight)
    });
    Some(add(own, scale(sum, total.recip()))).filter(is_finite).unwrap_or(own)
}
