//! Neighbours for a run of nearby queries, which share one walk of the tree.
//!
//! The points around a leaf's worth of queries are copied out once. Each query then measures them all, keeps a few
//! more than it needs, and sorts those by counting. These loops have no branches, and compile to SIMD.
//! A query that the copy cannot answer exactly goes to the tree.

use crate::kd_tree::{Found, LEAF};
use crate::ranks::Ranks;
use crate::vector::squared_distance;
use crate::{Bounds, KdTree, Point, vectorised};

const LANES: usize = 8;

/// The bits of a sort key that say which of the kept points it belongs to.
const SLOT_BITS: u32 = 8;

/// The most points that one query sorts.
const SLOTS: usize = 1 << SLOT_BITS;

/// For each byte, the positions of its set bits.
const SET_BITS: [[u32; LANES]; 256] = {
    let mut table = [[0; LANES]; 256];
    let mut entry = 0;
    while entry < 256 * LANES {
        let (byte, bit) = (entry / LANES, entry % LANES);
        table[byte][(byte & ((1 << bit) - 1)).count_ones() as usize] = bit as u32;
        entry += 1;
    }
    table
};

/// One thread's search for the `k` nearest points to each of `queries`.
pub struct Search<'a> {
    index: &'a KdTree,
    queries: &'a [Point],
    k: usize,
    /// The run of queries for which `pool` was filled.
    run: usize,
    pool: Pool,
    /// The squared distance to the last query's farthest neighbour, and the largest of those in this run.
    last: f64,
    widest: f64,
    found: Vec<u32>,
}

impl<'a> Search<'a> {
    /// Prepares to search. It is fastest when the queries are an index's points, and are taken in order.
    pub fn new(index: &'a KdTree, queries: &'a [Point], k: usize) -> Self {
        let k = k.min(index.points().len());
        let pool = Pool::new(1024 + 16 * k.min(SLOTS));
        Self { index, queries, k, run: usize::MAX, pool, last: 0.0, widest: 0.0, found: Vec::new() }
    }

    /// The places of the points nearest to query number `query`, nearest first.
    pub fn nearest(&mut self, query: usize) -> &[u32] {
        vectorised(
            #[inline(always)]
            || self.find(query),
        );
        &self.found
    }

    #[inline(always)]
    fn find(&mut self, query: usize) {
        let (point, run) = (self.queries[query], query / LEAF);
        if self.k == 0 || self.k > SLOTS * 3 / 4 {
            self.found = self.index.nearest_places(point, self.k);
            return;
        }
        let rest = &self.queries[query..self.queries.len().min((run + 1) * LEAF)];
        if run != self.run {
            self.pool.fill(self.index, rest, 1.15 * self.widest);
            (self.run, self.widest) = (run, 0.0);
        }
        let mut answered = self.pool.select(point, self.k, self.last, &mut self.found);
        if !answered && self.pool.count > 0 {
            self.pool.fill(self.index, rest, 2.0 * self.pool.reach);
            answered = self.pool.select(point, self.k, self.last, &mut self.found);
        }
        if !answered {
            self.found = self.index.nearest_places(point, self.k);
        }
        self.last = squared_distance(self.index.points()[self.found[self.k - 1] as usize], point);
        self.widest = self.widest.max(self.last);
        if !answered {
            self.pool.fill(self.index, rest, 1.5 * self.last);
        }
    }
}

/// Every point within `sqrt(reach)` of `region`, or none if they are too many.
struct Pool {
    region: Bounds,
    reach: f64,
    count: usize,
    coordinates: [Vec<f64>; 3],
    places: Vec<u32>,
    /// The current query's squared distances, as shares of `reach`.
    shares: Vec<f32>,
    /// One for each share that is within the limit.
    flags: Vec<u8>,
    kept: [u32; SLOTS + LANES],
    keys: [i32; SLOTS],
    sorted: [i32; SLOTS],
}

impl Pool {
    fn new(capacity: usize) -> Self {
        Self {
            region: Bounds::default(),
            reach: 0.0,
            count: 0,
            coordinates: [(); 3].map(|()| vec![0.0; capacity]),
            places: vec![0; capacity],
            shares: vec![0.0; capacity],
            flags: vec![0; capacity],
            kept: [0; SLOTS + LANES],
            keys: [0; SLOTS],
            sorted: [0; SLOTS],
        }
    }

    #[inline(always)]
    fn fill(&mut self, index: &KdTree, queries: &[Point], reach: f64) {
        let region = queries.iter().fold(Bounds::at(queries[0]), |region, &query| region.join(Bounds::at(query)));
        let ([xs, ys, zs], places) = (&mut self.coordinates, &mut self.places);
        let mut count = 0;
        let fits = reach.is_normal()
            && index.leaves_near(
                &region,
                reach,
                #[inline(always)]
                |start, points| {
                    if count + LEAF + LANES > places.len() {
                        return false;
                    }
                    for (&point, place) in points.iter().zip(start as u32..) {
                        ([xs[count], ys[count], zs[count]], places[count]) = (point, place);
                        count += usize::from(region.squared_gap(&Bounds::at(point)) <= reach);
                    }
                    true
                },
            );
        (self.region, self.reach, self.count) = (region, reach, if fits { count } else { 0 });
    }

    /// Writes the `k` nearest places to `found`, if the pool is sure to hold them. `guess` is their squared reach.
    #[inline(always)]
    fn select(&mut self, query: Point, k: usize, guess: f64, found: &mut Vec<u32>) -> bool {
        if self.count < k || self.region.squared_gap(&Bounds::at(query)) > 0.0 {
            return false;
        }
        self.measure(query);
        let Some(limit) = self.limit(k, (guess / self.reach) as f32) else { return false };
        let kept = self.keep(limit);
        self.sort(kept, limit);
        self.settle_ties(query, kept);
        found.clear();
        found.extend(self.sorted[..k].iter().map(|&key| self.places[self.kept[key as usize % SLOTS] as usize]));
        true
    }

    #[inline(always)]
    fn measure(&mut self, query: Point) {
        let ([xs, ys, zs], unit) = (&self.coordinates, self.reach.recip());
        let padded = self.count.next_multiple_of(LANES);
        for (((share, &x), &y), &z) in self.shares[..padded].iter_mut().zip(xs).zip(ys).zip(zs) {
            *share = (squared_distance([x, y, z], query) * unit) as f32;
        }
        self.shares[self.count..padded].fill(f32::INFINITY);
    }

    /// A share below one within which lie at least `k` points, and not many more.
    #[inline(always)]
    fn limit(&self, k: usize, guess: f32) -> Option<f32> {
        const WHOLE: f32 = 0.9999;
        let shares = &self.shares[..self.count.next_multiple_of(LANES)];
        let (aim, plenty) = ((k + 4 + k / 16) as f32, k + 12 + k / 6);
        let (mut low, mut high, mut enough) = (0.0, WHOLE, None);
        let mut limit = (guess * aim / k as f32).clamp(1e-6, WHOLE);
        for attempt in 0..12 {
            let count =
                shares.iter().fold(0u32, |count, &share| count.wrapping_add(u32::from(share <= limit))) as usize;
            if count < k {
                low = limit;
            } else {
                high = limit;
                enough = (count <= SLOTS).then_some(limit);
            }
            if (k..=plenty).contains(&count) || low == WHOLE || (attempt >= 3 && enough.is_some()) {
                break;
            }
            // On a surface the count grows with the squared distance.
            let next = (limit * aim / count.max(1) as f32).min(WHOLE);
            limit = if low < next && (next < high || high == WHOLE) { next } else { 0.5 * (low + high) };
        }
        enough
    }

    #[inline(always)]
    fn keep(&mut self, limit: f32) -> usize {
        let mut kept = 0;
        let flags = &mut self.flags[..self.count.next_multiple_of(LANES)];
        for (flag, &share) in flags.iter_mut().zip(&self.shares) {
            *flag = u8::from(share <= limit);
        }
        for (block, &flags) in flags.as_chunks::<LANES>().0.iter().enumerate() {
            // The product gathers the lowest bit of each byte into its top byte.
            let inside = (u64::from_le_bytes(flags).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8;
            for (slot, lane) in self.kept[kept..kept + LANES].iter_mut().zip(SET_BITS[usize::from(inside)]) {
                *slot = lane | (block * LANES) as u32;
            }
            kept += inside.count_ones() as usize;
        }
        kept
    }

    /// Sorts by rounded distance: a key's rank is the number of smaller keys.
    #[inline(always)]
    fn sort(&mut self, kept: usize, limit: f32) {
        let unit = 0.99 / limit;
        for (slot, (key, &member)) in self.keys.iter_mut().zip(&self.kept[..kept]).enumerate() {
            // Between 1 and 2, a float's fraction bits are a fixed-point number.
            let fraction = (1.0 + self.shares[member as usize] * unit).to_bits() & 0x7f_ffff;
            *key = (fraction << SLOT_BITS | slot as u32) as i32;
        }
        let mut ranks = [0; SLOTS];
        let padded = kept.next_multiple_of(Ranks::BLOCK);
        pulp::Arch::new().dispatch(Ranks { keys: &self.keys[..padded], count: kept, ranks: &mut ranks });
        for (&rank, &key) in ranks.iter().zip(&self.keys[..kept]) {
            self.sorted[rank as usize % SLOTS] = key;
        }
    }

    /// Puts points whose rounded distances are equal in their exact order.
    #[inline(always)]
    fn settle_ties(&mut self, query: Point, kept: usize) {
        let tied = |a: &i32, b: &i32| (a ^ b) >> SLOT_BITS == 0;
        let sorted = &mut self.sorted[..kept];
        if !sorted.iter().zip(&sorted[1..]).fold(false, |any, (a, b)| any | tied(a, b)) {
            return;
        }
        let exact = |&key: &i32| {
            let member = self.kept[key as usize % SLOTS] as usize;
            let point = [self.coordinates[0][member], self.coordinates[1][member], self.coordinates[2][member]];
            Found { squared: squared_distance(point, query), point, place: self.places[member] }
        };
        sorted.chunk_by_mut(tied).for_each(|run| run.sort_unstable_by_key(exact));
    }
}
