//! Poisson-disc downsampling to about a quarter, by a rule that is local and ignores pose, size and row order.

use rayon::prelude::*;
use sfd_cloud::simd::{Simd, Wide};
use sfd_cloud::vector::{add, dot, hash, scale};
use sfd_cloud::{KdTree, Number, Point, is_finite};

use crate::TASK;
use crate::graph::EDGES;
use crate::level::{Level, cycled};
use crate::measure::Measure;

/// A point's disc holds this many of its nearest others. It is dropped if one of them is kept.
const DISC: usize = 5;

/// Where ranks change smoothly, as along a scan line, each decision would wait for the next without end.
/// After this many rounds a hash of the coordinates takes over, which keeps every decision local.
const RANKED_ROUNDS: usize = 10;

/// The rank of a point that sees all its neighbours at one distance, and so is far from them all. It is never kept.
const STRAY: f32 = f32::INFINITY;

/// Points are copies of one reading if they are this many times nearer than their farthest neighbour.
const COPY: f64 = 30.0;

/// What downsampling needs to know of each of a level's points.
pub(crate) fn discs(level: &Level) -> Vec<Disc> {
    level.measure(&Vec::from_iter(0..level.points().len() as u32), Discs)
}

/// For each point, the first of those that are nearly the same; none unless one point in a hundred is such a copy.
/// Points also come close by chance, so the points around must have copies too.
pub(crate) fn originals(discs: &[Disc]) -> Option<Vec<u32>> {
    let has_copy = |index: &&u32| discs[**index as usize].copy != KdTree::ABSENT;
    let original = |(disc, index): (&Disc, u32)| match disc.copy < index {
        true if disc.others.iter().filter(has_copy).count() >= DISC - 1 => disc.copy,
        _ => index,
    };
    let mut originals: Vec<u32> = discs.iter().zip(0..).map(original).collect();
    let copies = originals.iter().zip(0..).filter(|&(&original, index)| original != index).count();
    (100 * copies > discs.len()).then(|| {
        // A copy of a copy takes that one's original.
        (0..originals.len()).for_each(|index| originals[index] = originals[originals[index] as usize]);
        originals
    })
}

/// For each point, the kept point that stands for it: itself, or the nearest in its disc. A stray has
/// [`KdTree::ABSENT`]. No disc holds a far outlier, so one changes nothing.
pub(crate) fn owners(level: &Level, discs: &[Disc]) -> Vec<u32> {
    let points = level.points();
    let indices = || (0..points.len() as u32).into_par_iter().with_min_len(8 * TASK);
    let size = DISC.min(level.degree());
    let (disc, rank) =
        (|index: u32| discs[index as usize].others[..size].iter().copied(), |index: usize| discs[index].rank);
    let mut kept: Vec<Option<bool>> = discs.iter().map(|disc| (disc.rank == STRAY).then_some(false)).collect();
    let mut waiting: Vec<u32> = indices().filter(|&index| kept[index as usize].is_none()).collect();
    for round in 0.. {
        let precedes = |a: usize, b: usize| {
            if round < RANKED_ROUNDS && rank(a) != rank(b) { rank(a) < rank(b) } else { precedes_by_hash(points, a, b) }
        };
        let decide = |&index: &u32| {
            // Without early exits, which no processor can predict.
            let (mut is_dropped, mut is_first) = (false, true);
            for other in disc(index).map(|other| other as usize) {
                is_dropped |= kept[other] == Some(true);
                is_first &= kept[other].is_some() | precedes(index as usize, other);
            }
            (is_dropped | is_first).then_some(!is_dropped)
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
        owner.filter(|_| rank(index as usize) != STRAY).unwrap_or(KdTree::ABSENT)
    };
    indices().map(owner).collect()
}

#[derive(bytemuck::Zeroable)]
pub(crate) struct Disc {
    /// Lower goes first. It is a ratio of distances, so rounding rarely changes an order.
    rank: f32,
    others: [u32; DISC],
    /// The first other point that is nearly the same, or [`KdTree::ABSENT`].
    copy: u32,
}

struct Discs;

impl Measure for Discs {
    type Output = Disc;

    #[inline(always)]
    fn of<S: Simd>(&self, _: [Wide<S>; 3], lists: &[[u32; EDGES]], offsets: &mut [[Wide<S>; 3]], discs: &mut [Disc]) {
        let zero = offsets[0][0].constant(0.0);
        let (mut first, mut nearest, mut total) = (zero, zero, zero);
        for (rank, &offset) in offsets.iter().enumerate() {
            total += dot(offset, offset).sqrt();
            (first, nearest) = (if rank == 0 { total } else { first }, if rank < 4 { total } else { nearest });
        }
        let mut rank = (nearest / total).max(zero);
        if offsets.len() == EDGES {
            rank = first.exceeds(total * 0.99 / EDGES as f64).select(zero + f64::from(STRAY), rank);
        }
        // The last but one sets the scale, since in a tiny level the last may be an outlier.
        let far = offsets[offsets.len().saturating_sub(2)];
        let limit = dot(far, far) * COPY.powi(-2);
        for (lane, (disc, list)) in discs.iter_mut().zip(lists).enumerate() {
            let mut copy = KdTree::ABSENT;
            for (&offset, &other) in offsets.iter().zip(list) {
                if dot(offset, offset).lane(lane) >= limit.lane(lane) {
                    break;
                }
                copy = copy.min(other);
            }
            *disc = Disc { rank: rank.lane(lane) as f32, others: cycled(list), copy };
        }
    }
}

#[cold]
#[inline(never)]
fn precedes_by_hash(points: &[Point], a: usize, b: usize) -> bool {
    (hash(points[a]), a) < (hash(points[b]), b)
}

/// The mean of a point and its neighbours, with weights that fall to zero at the farthest.
pub(crate) struct Means;

impl Measure for Means {
    type Output = Point;

    #[inline(always)]
    fn of<S: Simd>(&self, own: [Wide<S>; 3], _: &[[u32; EDGES]], offsets: &mut [[Wide<S>; 3]], means: &mut [Point]) {
        let (last, one) = (offsets[offsets.len() - 1], own[0].constant(1.0));
        let (reach, mut sum, mut total) = (dot(last, last), [one.constant(0.0); 3], one);
        for &offset in &*offsets {
            let weight = one - dot(offset, offset) / reach;
            (sum, total) = (add(sum, scale(offset, weight)), total + weight);
        }
        let moved = add(own, scale(sum, total.recip()));
        for (lane, mean) in means.iter_mut().enumerate() {
            *mean = Some(Wide::point(&moved, lane)).filter(is_finite).unwrap_or(Wide::point(&own, lane));
        }
    }
}
