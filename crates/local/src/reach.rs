//! How far apart places of a cloud are, in spacings.
//!
//! The work is done on cells around a sample of the points. Distance is measured from cell to nearby cell in the local
//! spacing, so a margin is wide where points are sparse, and an outlier does not draw the whole cloud into it.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap, HashMap};
use std::f64::consts::PI;

use sfd_cloud::vector::distance;
use sfd_cloud::{KdTree, Point};

/// Cells that one step reaches. They hold more points than a graph's widest neighbourhood, so margins cross any gap
/// that features see across.
const STEP: usize = 56;

/// Cells, by the places of their centres.
pub(crate) struct Reach {
    pub centres: KdTree,
    steps: Vec<Vec<u32>>,
    spacings_a_step: f64,
}

/// One of every `cell` points, evenly over the cloud.
pub(crate) fn sample(index: &KdTree, cell: usize) -> Vec<Point> {
    index.points().chunks(cell).map(|run| run[run.len() / 2]).collect()
}

impl Reach {
    /// For `centres` that each stand for about `cell` points.
    pub fn new(centres: KdTree, cell: usize) -> Self {
        let steps = centres.map_nearest(centres.points(), STEP, |_, near| near.to_vec());
        Self { centres, steps, spacings_a_step: ((STEP * cell) as f64 / PI).sqrt() }
    }

    pub fn centre(&self, cell: u32) -> Point {
        self.centres.points()[cell as usize]
    }

    /// The length of the longest step from a cell.
    pub fn stride(&self, cell: u32) -> f64 {
        let steps = &self.steps[cell as usize];
        distance(self.centre(cell), self.centre(steps[steps.len() - 1]))
    }

    /// A group and the cells within `margin` spacings of it, by Dijkstra's method.
    pub fn around(&self, group: &[u32], margin: f64) -> BTreeSet<u32> {
        let mut distances: HashMap<u32, f64> = group.iter().map(|&cell| (cell, 0.0)).collect();
        // Floats that are not negative sort as their bits do.
        let mut queue: BinaryHeap<_> = group.iter().map(|&cell| Reverse((0, cell))).collect();
        while let Some(Reverse((bits, cell))) = queue.pop() {
            let (so_far, stride) = (f64::from_bits(bits), self.stride(cell));
            if so_far > distances[&cell] {
                continue;
            }
            for &next in &self.steps[cell as usize] {
                let share = (distance(self.centre(cell), self.centre(next)) / stride).min(1.0);
                let total = so_far + self.spacings_a_step * share;
                if total <= margin && distances.get(&next).is_none_or(|&known| total < known) {
                    distances.insert(next, total);
                    queue.push(Reverse((total.to_bits(), next)));
                }
            }
        }
        distances.into_keys().collect()
    }
}
