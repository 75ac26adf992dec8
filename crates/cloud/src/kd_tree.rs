//! A k-d tree that keeps its points in spatial order.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use rayon::prelude::*;

use crate::search::Search;
use crate::vector::{hash, squared_distance};
use crate::{Bounds, Point, is_finite};

/// Points in a leaf. Only the last leaf holds fewer, so a run of this many places is always compact.
pub(crate) const LEAF: usize = 32;

/// The fewest points worth handing to another thread.
const TASK: usize = 1024;

/// Exact nearest-neighbour search over fewer than 2³² finite points.
///
/// A *row* counts the points as they were given, and a *place* counts them in spatial order. Points at the same
/// distance come in the order of their coordinates, so no result depends on row order, threads or far-away points.
#[derive(Clone, Debug)]
pub struct KdTree {
    points: Vec<Point>,
    rows: Vec<u32>,
    /// Each node's box, parents first.
    boxes: Vec<Bounds>,
}

impl KdTree {
    /// The place of a row that is not finite.
    pub const ABSENT: u32 = u32::MAX;

    /// Indexes finite points.
    pub fn new(points: &[Point]) -> Self {
        Self::build(points.iter().copied().zip(0..).collect())
    }

    /// Indexes each distinct finite point once, under its first row. Also gives every row's place, or [`Self::ABSENT`].
    pub fn distinct(points: &[Point]) -> (Self, Vec<u32>) {
        let mut entries: Vec<Entry> = Vec::with_capacity(points.len());
        // -0 becomes 0, and so do values whose differences could square to 0, so that distinct points are apart.
        let flushed = |point: &Point| point.map(|x| if x.abs() < 1e-130 { 0.0 } else { x });
        entries.extend(points.iter().map(flushed).zip(0..).filter(|entry| is_finite(&entry.0)));
        let (repeats, mut places) = (repeats(&entries), vec![Self::ABSENT; points.len()]);
        repeats.iter().for_each(|&(copy, first)| places[copy as usize] = first);
        entries.retain(|entry| places[entry.1 as usize] == Self::ABSENT);

        let index = Self::build(entries);
        index.rows.iter().zip(0..).for_each(|(&row, place)| places[row as usize] = place);
        repeats.iter().for_each(|&(copy, first)| places[copy as usize] = places[first as usize]);
        (index, places)
    }

    fn build(mut entries: Vec<Entry>) -> Self {
        let mut boxes = vec![Bounds::default(); (2 * entries.len().div_ceil(LEAF)).saturating_sub(1)];
        split(&mut entries, &mut boxes);
        let rows = entries.iter().map(|entry| entry.1).collect();
        let mut points: Vec<Point> = entries.into_iter().map(|entry| entry.0).collect();
        points.shrink_to_fit();
        Self { points, rows, boxes }
    }

    /// The points, by place.
    #[inline(always)]
    pub fn points(&self) -> &[Point] {
        &self.points
    }

    /// The row at each place.
    #[inline(always)]
    pub fn rows(&self) -> &[u32] {
        &self.rows
    }

    /// The rows of the `k` points nearest to `query` and their distances, nearest first.
    pub fn nearest(&self, query: Point, k: usize) -> Vec<(u32, f64)> {
        let found = self.nearest_places(query, k).into_iter().map(|place| place as usize);
        found.map(|place| (self.rows[place], squared_distance(self.points[place], query).sqrt())).collect()
    }

    /// The places of the `k` points nearest to `query`, nearest first.
    pub fn nearest_places(&self, query: Point, k: usize) -> Vec<u32> {
        let k = k.min(self.points.len());
        let mut best = BinaryHeap::with_capacity(k);
        if k > 0 {
            self.descend(self.root(), query, k, &mut best);
        }
        best.into_sorted_vec().into_iter().map(|found| found.place).collect()
    }

    /// Calls `each` with every row and the rows of its `k` nearest points, nearest first, starting with itself.
    /// Runs in parallel, stores no lists, and returns the results in row order.
    pub fn map_neighbours<T: Send>(&self, k: usize, each: impl Fn(usize, &[u32]) -> T + Sync) -> Vec<T> {
        let start = || (Search::new(self, &self.points, k), Vec::new());
        let by_place = self.rows.par_iter().enumerate().with_min_len(TASK).map_init(start, |state, (place, &row)| {
            let (search, rows) = state;
            rows.clear();
            rows.extend(search.nearest(place).iter().map(|&near| self.rows[near as usize]));
            // A point with copies need not be the first of them, nor among the first `k`.
            if let Some(own) = rows.iter().position(|&near| near == row).or(rows.len().checked_sub(1)) {
                rows[own] = row;
                rows[..=own].rotate_right(1);
            }
            (row, each(row as usize, rows))
        });
        let mut results: Vec<(u32, T)> = by_place.collect();
        results.par_sort_unstable_by_key(|result| result.0);
        results.into_iter().map(|result| result.1).collect()
    }

    /// Calls `each`, in parallel, with every query's number and the places of its `k` nearest points, nearest first.
    /// It is fastest when the queries are the [`points`](Self::points) of this or another index.
    pub fn map_nearest<T: Send>(
        &self,
        queries: &[Point],
        k: usize,
        each: impl Fn(usize, &[u32]) -> T + Sync,
    ) -> Vec<T> {
        self.par_nearest(queries, k, &each).collect()
    }

    /// [`map_nearest`](Self::map_nearest) as a parallel iterator, for results that go into several arrays.
    pub fn par_nearest<'a, T: Send>(
        &'a self,
        queries: &'a [Point],
        k: usize,
        each: impl Fn(usize, &[u32]) -> T + Send + Sync,
    ) -> impl IndexedParallelIterator<Item = T> {
        let numbers = (0..queries.len()).into_par_iter().with_min_len(TASK);
        numbers.map_init(move || Search::new(self, queries, k), move |search, query| each(query, search.nearest(query)))
    }

    /// Calls `visit` with the first place and the points of each leaf that comes within `sqrt(squared)` of `region`,
    /// until it returns false. Says whether all were visited.
    #[inline(always)]
    pub(crate) fn leaves_near(
        &self,
        region: &Bounds,
        squared: f64,
        mut visit: impl FnMut(usize, &[Point]) -> bool,
    ) -> bool {
        let mut stack = [self.root(); 32];
        let mut depth = usize::from(!self.points.is_empty());
        while depth > 0 {
            depth -= 1;
            let node = stack[depth];
            if self.boxes[node.id].squared_gap(region) > squared {
                continue;
            }
            if let Some([left, right]) = node.children() {
                (stack[depth], stack[depth + 1]) = (right, left);
                depth += 2;
            } else if !visit(node.start, &self.points[node.start..][..node.count]) {
                return false;
            }
        }
        true
    }

    #[inline(always)]
    pub(crate) fn bounds(&self, node: Node) -> &Bounds {
        &self.boxes[node.id]
    }

    pub(crate) fn root(&self) -> Node {
        Node { id: 0, start: 0, count: self.points.len() }
    }

    fn descend(&self, node: Node, query: Point, k: usize, best: &mut BinaryHeap<Found>) {
        let Some(children) = node.children() else {
            for (&point, place) in self.points[node.start..][..node.count].iter().zip(node.start as u32..) {
                let found = Found { squared: squared_distance(point, query), point, place };
                if best.len() < k {
                    best.push(found);
                } else if let Some(mut worst) = best.peek_mut().filter(|worst| found < **worst) {
                    *worst = found;
                }
            }
            return;
        };
        // Nothing in a child comes before its bound, ties included, so heaps of equal points are skipped too.
        let [left, right] = children.map(|child| {
            let bounds = &self.boxes[child.id];
            (
                Found { squared: bounds.squared_gap(&Bounds::at(query)), point: bounds.min, place: child.start as u32 },
                child,
            )
        });
        for (bound, child) in if right.0 < left.0 { [right, left] } else { [left, right] } {
            if best.len() < k || best.peek().is_some_and(|worst| bound < *worst) {
                self.descend(child, query, k, best);
            }
        }
    }
}

/// A point and its row.
type Entry = (Point, u32);

fn by_coordinates(a: &Entry, b: &Entry) -> Ordering {
    a.partial_cmp(b).unwrap_or(Ordering::Equal)
}

/// The row of each entry that repeats a point, with the point's first row. Hashes sort far faster than coordinates.
fn repeats(entries: &[Entry]) -> Vec<(u32, u32)> {
    let key = |(index, entry): (usize, &Entry)| hash(entry.0) & !u64::from(u32::MAX) | index as u64;
    let mut keys: Vec<u64> = entries.par_iter().enumerate().with_min_len(TASK).map(key).collect();
    keys.par_sort_unstable();
    let (mut repeats, mut alike) = (Vec::new(), Vec::new());
    for run in keys.chunk_by(|a, b| a >> 32 == b >> 32).filter(|run| run.len() > 1) {
        alike.clear();
        alike.extend(run.iter().map(|&key| entries[key as u32 as usize]));
        alike.sort_unstable_by(by_coordinates);
        for same in alike.chunk_by(|a, b| a.0 == b.0) {
            repeats.extend(same[1..].iter().map(|copy| (copy.1, same[0].1)));
        }
    }
    repeats
}

/// Halves `entries` across their longest side, again and again, and records the boxes.
fn split(entries: &mut [Entry], boxes: &mut [Bounds]) {
    let Some(bounds) = entries.iter().map(|entry| Bounds::at(entry.0)).reduce(Bounds::join) else { return };
    boxes[0] = bounds;
    let axis = bounds.longest_axis();
    let along = |a: &Entry, b: &Entry| {
        let (x, y) = (a.0[axis], b.0[axis]);
        if x == y { by_coordinates(a, b) } else { x.total_cmp(&y) }
    };
    let Some([left, right]) = Node { id: 0, start: 0, count: entries.len() }.children() else {
        return entries.sort_unstable_by(along);
    };
    entries.select_nth_unstable_by(left.count, along);
    let (low, high) = entries.split_at_mut(left.count);
    let (low_boxes, high_boxes) = boxes[1..].split_at_mut(right.id - 1);
    if left.count < TASK {
        split(low, low_boxes);
        split(high, high_boxes);
    } else {
        rayon::join(|| split(low, low_boxes), || split(high, high_boxes));
    }
}

/// A run of places, and the number of its box.
#[derive(Clone, Copy)]
pub(crate) struct Node {
    id: usize,
    pub start: usize,
    pub count: usize,
}

impl Node {
    #[inline(always)]
    pub fn children(self) -> Option<[Self; 2]> {
        let leaves = self.count.div_ceil(2 * LEAF);
        let count = leaves * LEAF;
        (self.count > LEAF).then(|| {
            let right = Self { id: self.id + 2 * leaves, start: self.start + count, count: self.count - count };
            [Self { id: self.id + 1, start: self.start, count }, right]
        })
    }
}

/// A neighbour. The order of the fields is the order of every result.
#[derive(PartialEq)]
pub(crate) struct Found {
    pub squared: f64,
    pub point: Point,
    pub place: u32,
}

impl Eq for Found {}

impl Ord for Found {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        let tie = || by_coordinates(&(self.point, self.place), &(other.point, other.place));
        self.squared.total_cmp(&other.squared).then_with(tie)
    }
}

impl PartialOrd for Found {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}
