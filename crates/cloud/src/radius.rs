//! Every point within a radius.

use rayon::prelude::*;

use crate::kd_tree::LEAF;
use crate::vector::squared_distance;
use crate::{Bounds, KdTree, Point, vectorised};

impl KdTree {
    /// Whether any point is nearer than `radius`. That is quicker to tell than which is nearest.
    pub fn has_within(&self, query: Point, radius: f64) -> bool {
        let reach = radius * radius;
        let is_far = |&point: &Point| squared_distance(point, query) >= reach;
        !self.leaves_near(&Bounds::at(query), reach, |_, points| points.iter().all(is_far))
    }

    /// Calls `visit` with the place and the squared distance of each point nearer than `radius`, in order of place.
    #[inline]
    pub fn each_within(&self, query: Point, radius: f64, mut visit: impl FnMut(u32, f64)) {
        let reach = radius * radius;
        self.leaves_near(&Bounds::at(query), reach, |start, points| {
            for (&point, place) in points.iter().zip(start as u32..) {
                let squared = squared_distance(point, query);
                if squared < reach {
                    visit(place, squared);
                }
            }
            true
        });
    }

    /// Calls `each`, in parallel, with every query's number and the places nearer than `radius`, in order of place.
    /// Runs of queries share a walk of the tree, so they should be the [`points`](Self::points) of some index.
    pub fn map_within<T: Send>(
        &self,
        queries: &[Point],
        radius: f64,
        each: impl Fn(usize, &[u32]) -> T + Sync,
    ) -> Vec<T> {
        let reach = radius * radius;
        let numbers = (0..queries.len()).into_par_iter().with_min_len(8 * LEAF);
        let answer = |pool: &mut Pool, query: usize| {
            let run = query / LEAF;
            if pool.run.replace(run) != Some(run) {
                pool.fill(self, &queries[query..queries.len().min((run + 1) * LEAF)], reach);
            }
            each(query, pool.select(queries[query], reach))
        };
        numbers.map_init(Pool::default, answer).collect()
    }
}

/// The points within reach of the box around one run of queries.
#[derive(Default)]
struct Pool {
    run: Option<usize>,
    coordinates: [Vec<f64>; 3],
    places: Vec<u32>,
    inside: Vec<u32>,
    found: Vec<u32>,
}

impl Pool {
    fn fill(&mut self, index: &KdTree, queries: &[Point], reach: f64) {
        let region = queries.iter().fold(Bounds::at(queries[0]), |region, &query| region.join(Bounds::at(query)));
        self.places.clear();
        index.leaves_near(&region, reach, |start, points| {
            let near =
                points.iter().zip(start as u32..).filter(|near| region.squared_gap(&Bounds::at(*near.0)) < reach);
            self.places.extend(near.map(|near| near.1));
            true
        });
        for (axis, coordinates) in self.coordinates.iter_mut().enumerate() {
            coordinates.clear();
            coordinates.extend(self.places.iter().map(|&place| index.points()[place as usize][axis]));
        }
        self.inside.resize(self.places.len(), 0);
        self.found.resize(self.places.len(), 0);
    }

    /// Measures in SIMD, and then keeps without branching.
    fn select(&mut self, query: Point, reach: f64) -> &[u32] {
        let ([xs, ys, zs], inside) = (&self.coordinates, &mut self.inside[..]);
        vectorised(
            #[inline(always)]
            move || {
                for (((inside, &x), &y), &z) in inside.iter_mut().zip(xs).zip(ys).zip(zs) {
                    *inside = u32::from(squared_distance([x, y, z], query) < reach);
                }
            },
        );
        let (found, mut count) = (&mut self.found[..], 0);
        for (&place, &inside) in self.places.iter().zip(&self.inside) {
            found[count] = place;
            count += inside as usize;
        }
        &found[..count]
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::seeded;

    #[test]
    fn all_searches_find_what_measuring_every_point_finds() {
        let mut random = seeded(0, "radius");
        for (count, offset) in [(0, 0.0), (1, 0.0), (33, 0.0), (900, 5e6)] {
            // A lattice has repeats, and points at exactly the radius.
            let mut draw = || [(); 3].map(|()| offset + f64::from(random.random_range(0..12u8)));
            let (points, strangers): (Vec<Point>, Vec<Point>) = (0..count).map(|_| (draw(), draw())).unzip();
            let index = KdTree::new(&points);
            for (queries, radius) in [(index.points(), 2.0), (&strangers, 0.5), (&strangers, 3.0), (&points, 99.0)] {
                let found = index.map_within(queries, radius, |_, near| near.to_vec());
                for (&query, found) in queries.iter().zip(found) {
                    let near = |&place: &u32| squared_distance(index.points()[place as usize], query) < radius * radius;
                    let mut visited = Vec::new();
                    index.each_within(query, radius, |place, _| visited.push(place));
                    assert_eq!(found, (0..count).filter(near).collect::<Vec<_>>());
                    assert_eq!(found, visited);
                    assert_eq!(index.has_within(query, radius), !found.is_empty());
                }
            }
        }
    }
}
