//! Keeping about a quarter of a cloud, by a rule that is local and ignores pose, size and row order.

use rayon::prelude::*;
use sfd_cloud::vector::{add, distance, scale, squared_distance, sub};
use sfd_cloud::{Point, is_finite};

/// A point gives way to any kept point among this many of its own nearest.
const RIVALS: usize = 5;

/// The neighbours that decide a point's rank and its smoothed position.
pub(crate) const AROUND: usize = 16;

/// Where ranks change smoothly, as along a scan line, each decision would wait for the next without end.
/// After this many rounds a hash of the coordinates takes over, which keeps every decision local.
const RANKED_ROUNDS: usize = 10;

/// A point's claim to be kept.
#[derive(Clone, Copy)]
pub(crate) struct Claim {
    /// Lower goes first. It is a ratio of distances, so rounding rarely changes an order.
    rank: f32,
    /// It sees all its neighbours at one distance, so it is far from them all, and is never kept.
    stray: bool,
    rivals: [u32; RIVALS],
}

impl Claim {
    /// The claim of a point, given its nearest `others` in order.
    pub fn new(points: &[Point], place: usize, others: &[u32]) -> Self {
        let other = |rank: usize| others.get(rank).copied().unwrap_or(place as u32);
        let reach = |count: usize| -> f64 {
            others.iter().take(count).map(|&other| distance(points[other as usize], points[place])).sum()
        };
        let rank = (reach(4) / reach(AROUND)) as f32;
        Self {
            rank: if rank.is_nan() { 0.0 } else { rank },
            stray: others.len() >= AROUND && reach(1) > 0.99 * reach(AROUND) / AROUND as f64,
            rivals: std::array::from_fn(other),
        }
    }

    /// The same claim, giving way only to its `count` nearest.
    pub fn against_nearest(mut self, count: usize) -> Self {
        let nearest = self.rivals[0];
        self.rivals.iter_mut().skip(count).for_each(|rival| *rival = nearest);
        self
    }

    /// The kept point that a dropped point gave way to. A stray has none.
    pub fn winner(&self, kept: &[bool]) -> Option<u32> {
        self.rivals.into_iter().find(|&rival| !self.stray && kept[rival as usize])
    }
}

/// Says which points are kept: in order of rank, each one unless one of its own rivals has been.
/// Nobody's rival is far away, so a far outlier changes nothing.
pub(crate) fn choose(points: &[Point], claims: &[Claim]) -> Vec<bool> {
    let mut kept: Vec<Option<bool>> = vec![None; points.len()];
    let mut waiting: Vec<u32> = (0..points.len() as u32).collect();
    for round in 0.. {
        let precedes = |a: usize, b: usize| {
            if round < RANKED_ROUNDS && claims[a].rank != claims[b].rank {
                claims[a].rank < claims[b].rank
            } else {
                (hash(points[a]), a) < (hash(points[b]), b)
            }
        };
        let decide = |&place: &u32| {
            let place = place as usize;
            let rivals = claims[place].rivals.iter().map(|&rival| rival as usize).filter(|&rival| rival != place);
            if claims[place].stray || rivals.clone().any(|rival| kept[rival] == Some(true)) {
                return Some(false);
            }
            rivals.clone().all(|rival| kept[rival].is_some() || precedes(place, rival)).then_some(true)
        };
        let verdicts: Vec<Option<bool>> = waiting.par_iter().with_min_len(4096).map(decide).collect();
        waiting.iter().zip(verdicts).for_each(|(&place, verdict)| kept[place as usize] = verdict);
        waiting.retain(|&place| kept[place as usize].is_none());
        if waiting.is_empty() {
            break;
        }
    }
    kept.into_iter().map(|kept| kept == Some(true)).collect()
}

fn hash(point: Point) -> u64 {
    let stir = |state: u64| (state ^ state >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    stir(point.iter().fold(0, |state, value| stir(state ^ value.to_bits())))
}

/// The mean of a point and its `others`, nearest first, with weights that fall to zero at the farthest.
pub(crate) fn smoothed(points: &[Point], place: usize, others: &[u32]) -> Point {
    let own = points[place];
    let reach = others.last().map_or(0.0, |&last| squared_distance(points[last as usize], own));
    let (sum, total) = others.iter().fold(([0.0; 3], 1.0), |(sum, total), &other| {
        let weight = 1.0 - squared_distance(points[other as usize], own) / reach;
        (add(sum, scale(sub(points[other as usize], own), weight)), total + weight)
    });
    Some(add(own, scale(sum, total.recip()))).filter(is_finite).unwrap_or(own)
}
