//! Neighbours for a packet of nearby queries, which share one walk of the tree: a query in each lane of a register.
//!
//! A candidate's key is its squared distance in single precision, with its slot in the lowest bits. Sorting networks
//! keep each lane's least keys. Keys that rounding may have swapped are then put in their exact order, and a query
//! that cannot be answered exactly goes to the tree alone.

mod packet;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use bytemuck::{cast_slice, cast_slice_mut};

use self::packet::Packet;
use crate::kd_tree::{Found, LEAF, Node};
use crate::simd::Simd;
use crate::simd::sort::{BLOCK, merge, sort};
use crate::vector::squared_distance;
use crate::{KdTree, Point, with_simd};

/// The queries that are answered together: the lanes of the widest register.
const PACKET: usize = 16;
/// The keys that are kept beyond the `k`th, in case they tie with it.
const SPARE: usize = 8;
/// With more neighbours than this, the tree alone is quicker.
const MOST: usize = 512;

/// One thread's search for the `k` nearest points to each of `queries`.
pub struct Search<'a> {
    queries: &'a [Point],
    /// The packet whose neighbours are in `found`.
    packet: usize,
    found: Vec<u32>,
    walk: Walk<'a>,
}

impl<'a> Search<'a> {
    /// Prepares to search. It is fastest when the queries are in spatial order, and are taken in that order.
    pub fn new(tree: &'a KdTree, queries: &'a [Point], k: usize) -> Self {
        let k = k.min(tree.points().len());
        let walk = Walk {
            tree,
            k,
            places: vec![0; (400 + 6 * k.min(MOST)).next_power_of_two()],
            least: vec![bytemuck::Zeroable::zeroed(); (k.min(MOST) + SPARE).div_ceil(BLOCK)],
            ties: Vec::new(),
            nodes: Vec::new(),
            queue: BinaryHeap::new(),
        };
        Self { queries, packet: usize::MAX, found: vec![0; queries.len().min(PACKET) * k], walk }
    }

    /// The places of the points nearest to query number `query`, nearest first.
    #[inline]
    pub fn nearest(&mut self, query: usize) -> &[u32] {
        if query / PACKET != self.packet {
            self.answer(query / PACKET);
        }
        &self.found[query % PACKET * self.walk.k..][..self.walk.k]
    }

    fn answer(&mut self, packet: usize) {
        let queries = &self.queries[packet * PACKET..self.queries.len().min((packet + 1) * PACKET)];
        with_simd!(|simd| self.walk.answer(simd, queries, &mut self.found));
        self.packet = packet;
    }
}

/// Room for a block of the widest keys.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
struct Block([[u32; PACKET]; BLOCK]);

struct Walk<'a> {
    tree: &'a KdTree,
    k: usize,
    /// The place of the candidate in each slot.
    places: Vec<u32>,
    /// The least keys so far, in order.
    least: Vec<Block>,
    /// For each of those blocks and each lane, a bit for each key that rivals the one before it.
    ties: Vec<u32>,
    /// The nodes that were met, and those still to visit by their squared distance from the nearest query.
    nodes: Vec<Node>,
    queue: BinaryHeap<Reverse<u64>>,
}

impl Walk<'_> {
    #[inline(always)]
    fn answer<S: Simd>(&mut self, simd: S, queries: &[Point], found: &mut [u32]) {
        let (k, width) = (self.k, S::U32_LANES);
        for (queries, found) in queries.chunks(width).zip(found.chunks_mut(width * k.max(1))) {
            let packet = Packet::new(simd, queries, self.places.len());
            let is_whole = k <= MOST && self.collect(&packet);
            for (lane, (&query, found)) in queries.iter().zip(found.chunks_exact_mut(k)).enumerate() {
                if !(is_whole && self.read(&packet, lane, query, found)) {
                    found.copy_from_slice(&self.tree.nearest_places(query, k));
                }
            }
        }
    }

    /// Visits the leaves, nearest first, until none can hold a neighbour. Says whether the slots were enough.
    #[inline(always)]
    fn collect<S: Simd>(&mut self, packet: &Packet<S>) -> bool {
        let (simd, blocks) = (packet.simd, self.least.len());
        let least = &mut cast_slice_mut::<_, S::u32s>(&mut self.least).as_chunks_mut::<BLOCK>().0[..blocks];
        let (none, slot_bits) = (simd.splat_u32s(u32::MAX), self.places.len() as u32 - 1);
        least.fill([none; BLOCK]);
        // Candidates wait until they fill a block.
        let (mut waiting, mut limit, mut taken, mut sorted) = ([none; 4 * BLOCK], none, 0, 0);
        self.queue.clear();
        self.nodes.clear();
        let mut next = Some(self.tree.root());
        while let Some(node) = next.take() {
            if let Some(children) = node.children() {
                for child in children {
                    let gap = packet.squared_gap(self.tree, child);
                    let nearest = cast_slice(&[gap]).iter().copied().fold(u32::MAX, u32::min);
                    if nearest == 0 && next.is_none() {
                        next = Some(child);
                    } else if packet.any_within(gap, limit) {
                        self.queue.push(Reverse(u64::from(nearest) << 32 | self.nodes.len() as u64));
                        self.nodes.push(child);
                    }
                }
            } else if taken + LEAF > self.places.len() {
                return false;
            } else {
                let points = &self.tree.points()[node.start..][..node.count];
                for (&point, place) in packet.relative(points)[..node.count].iter().zip(node.start as u32..) {
                    let key = simd.and_u32s(packet.squared_distance(point), simd.splat_u32s(!slot_bits));
                    waiting[taken % waiting.len()] = simd.or_u32s(key, simd.splat_u32s(taken as u32));
                    self.places[taken] = place;
                    taken += usize::from(packet.any_within(key, limit));
                }
                while sorted + BLOCK <= taken {
                    insert(packet, least, sorted / BLOCK, waiting.as_chunks().0[sorted / BLOCK % 4]);
                    (limit, sorted) = (packet.rival(least.as_flattened()[self.k - 1]), sorted + BLOCK);
                }
            }
            let furthest = cast_slice(&[limit]).iter().copied().fold(0, u32::max);
            while let Some(Reverse(entry)) = next.is_none().then(|| self.queue.pop()).flatten() {
                let node = self.nodes[entry as u32 as usize];
                if (entry >> 32) as u32 > furthest {
                    self.queue.clear();
                } else if packet.any_within(packet.squared_gap(self.tree, node), limit) {
                    next = Some(node);
                }
            }
        }
        if sorted < taken {
            let mut rest = waiting.as_chunks().0[sorted / BLOCK % 4];
            rest[taken - sorted..].fill(none);
            insert(packet, least, sorted / BLOCK, rest);
        }
        self.ties.clear();
        let mut rival = simd.splat_u32s(0);
        for block in least {
            let mut ties = simd.splat_u32s(0);
            for (bit, &key) in block.iter().enumerate() {
                let tied = simd.or_u32s(ties, simd.splat_u32s(1 << bit));
                (ties, rival) =
                    (simd.select_u32s(simd.less_than_or_equal_u32s(key, rival), tied, ties), packet.rival(key));
            }
            self.ties.extend_from_slice(cast_slice(&[ties]));
        }
        true
    }

    /// Writes one lane's neighbours, unless rounding leaves a doubt about which they are.
    #[inline(always)]
    fn read<S: Simd>(&self, packet: &Packet<S>, lane: usize, query: Point, found: &mut [u32]) -> bool {
        let keys: &[u32] = cast_slice(&self.least);
        let (key, kept) = (|rank: usize| keys[rank * S::U32_LANES + lane], self.least.len() * BLOCK);
        let limit = packet.rival_in(lane, key(self.k - 1));
        if limit >= f32::INFINITY.to_bits() || key(kept - 1) <= limit {
            return false;
        }
        let place = |key: u32| self.places[key as usize & (self.places.len() - 1)];
        for (found, keys) in found.iter_mut().zip(keys.chunks_exact(S::U32_LANES)) {
            *found = place(keys[lane]);
        }
        let exact = |place: u32| {
            let point = self.tree.points()[place as usize];
            Found { squared: squared_distance(point, query), point, place }
        };
        // An insertion sort, in which only a key that rivals the one before it can move.
        for (first, ties) in (0..).step_by(BLOCK).zip(self.ties.chunks_exact(S::U32_LANES)) {
            let mut ties = ties[lane];
            while ties != 0 {
                let rank = first + ties.trailing_zeros() as usize;
                if key(rank) > limit {
                    return true;
                }
                let own = exact(place(key(rank)));
                for at in (0..rank.min(self.k)).rev() {
                    if exact(found[at]) < own {
                        break;
                    }
                    let passed = std::mem::replace(&mut found[at], own.place);
                    found.get_mut(at + 1).into_iter().for_each(|after| *after = passed);
                }
                ties &= ties - 1;
            }
        }
        true
    }
}

/// Adds a block of keys to the `least`, which have had so many blocks `before`.
#[inline(always)]
fn insert<S: Simd>(packet: &Packet<S>, least: &mut [[S::u32s; BLOCK]], before: usize, mut keys: [S::u32s; BLOCK]) {
    let simd = packet.simd;
    let order = std::convert::identity(
        #[inline(always)]
        |a, b| [simd.min_u32s(a, b), simd.max_u32s(a, b)],
    );
    sort(&mut keys, order);
    for block in least.iter_mut().take(before) {
        if packet.any_within(keys[0], block[BLOCK - 1]) {
            merge(block, &mut keys, order);
        }
    }
    if let Some(empty) = least.get_mut(before) {
        *empty = keys;
    }
}
