//! Choosing the points that a page shows.
//!
//! The most crowded parts are thinned first. Points that are sharp, on a rim or true are all kept until they would take
//! two thirds of the page.

use std::cmp::Reverse;

use rayon::prelude::*;
use sfd_cloud::{Point, is_finite};

/// Rows of the cloud.
pub(super) struct Thinned {
    /// Spread evenly through space, marked or not.
    pub even: Vec<usize>,
    /// Those, and then further marked ones.
    pub shown: Vec<usize>,
}

/// At most `limit` finite rows. Marked ones go last: only once the even sample is down to a third of the limit.
/// The frame of the `points` has a radius of 1.
pub(super) fn thin(points: &[Point], is_marked: impl Fn(usize) -> bool, limit: usize) -> Thinned {
    let mut order = coarse_to_fine(points);
    let marked = order.iter().filter(|&&row| is_marked(row)).count();
    let mut plain = (0..order.len()).filter(|&at| !is_marked(order[at]));
    let first_dropped = limit.checked_sub(marked).map_or(0, |room| plain.nth(room).unwrap_or(order.len()));
    let rest = order.split_off(first_dropped.max(limit.div_ceil(3)).min(order.len()));
    let mut shown = order.clone();
    shown.extend(rest.into_iter().filter(|&row| is_marked(row)).take(limit - order.len()));
    Thinned { even: order, shown }
}

/// The finite rows, in an order whose every beginning is an even sample: one point for each cell of an octree's first
/// level, then of its second, and so on. So a scan loses its crowded parts first.
fn coarse_to_fine(points: &[Point]) -> Vec<usize> {
    let finite = points.par_iter().enumerate().filter(|(_, point)| is_finite(point));
    let mut curve: Vec<(u64, usize)> = finite.map(|(row, &point)| (morton(point), row)).collect();
    curve.par_sort_unstable();
    let rank = |at: usize| {
        // Along the curve, a point opens a cell at the level where it parts from the one before.
        let parting = at.checked_sub(1).map_or(u64::MAX, |before| curve[before].0 ^ curve[at].0);
        let scattered = (at as u32).wrapping_mul(0x9e37_79b9);
        (Reverse(parting.checked_ilog2().map(|bit| bit / 3)), scattered, curve[at].1)
    };
    let mut ranks: Vec<_> = (0..curve.len()).into_par_iter().map(rank).collect();
    ranks.par_sort_unstable();
    ranks.into_iter().map(|(.., row)| row).collect()
}

/// The bits of a point's cell, interleaved. The grid reaches 16 times as far as the frame.
fn morton(point: Point) -> u64 {
    const BITS: u64 = 21;
    let cell = point.map(|value| (((value / 32.0 + 0.5) * (1 << BITS) as f64) as u64).min((1 << BITS) - 1));
    (0..3 * BITS).fold(0, |code, bit| code | (cell[bit as usize % 3] >> (bit / 3) & 1) << bit)
}
