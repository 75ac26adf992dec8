//! A hierarchy of boxes over triangles or segments, for casting rays and finding the nearest.

use crate::Vector;

const LEAF: usize = 4;

struct Node {
    low: Vector,
    high: Vector,
    /// A leaf's first item, or the first of two adjacent children.
    first: usize,
    /// A leaf's number of items; 0 for a branch.
    count: usize,
}

/// Boxes within boxes, over numbered items.
pub struct Bvh {
    nodes: Vec<Node>,
    items: Vec<usize>,
}

impl Bvh {
    /// Over items with `N` corners each.
    pub fn new<const N: usize>(corners: &[[Vector; N]]) -> Self {
        let centres: Vec<Vector> = corners.iter().map(|item| item.iter().sum()).collect();
        let mut items: Vec<usize> = (0..corners.len()).collect();
        let leaf = |items: &[usize], first: usize, count: usize| {
            let (low, high) = span(items[first..first + count].iter().flat_map(|&item| corners[item]));
            Node { low, high, first, count }
        };
        let mut nodes = vec![leaf(&items, 0, items.len())];
        let mut next = 0;
        while let Some(&Node { first, count, .. }) = nodes.get(next) {
            if count > LEAF {
                let own = &mut items[first..first + count];
                let (low, high) = span(own.iter().map(|&item| centres[item]));
                let (axis, half) = ((high - low).imax(), count / 2);
                own.select_nth_unstable_by(half, |&a, &b| centres[a][axis].total_cmp(&centres[b][axis]));
                (nodes[next].first, nodes[next].count) = (nodes.len(), 0);
                nodes.extend([leaf(&items, first, half), leaf(&items, first + half, count - half)]);
            }
            next += 1;
        }
        Self { nodes, items }
    }

    /// The item with the least `squared` distance from `point`, if that is under `limit`.
    #[inline]
    pub fn nearest_squared(&self, point: Vector, limit: f64, squared: impl Fn(usize) -> f64) -> Option<(usize, f64)> {
        let gap = |low: f64, high: f64, at: f64| {
            let beyond = if low - at > at - high { low - at } else { at - high };
            if beyond > 0.0 { beyond * beyond } else { 0.0 }
        };
        self.least(limit, |node| (0..3).map(|axis| gap(node.low[axis], node.high[axis], point[axis])).sum(), squared)
    }

    /// The first item along a ray and within `reach`, given the `distance` at which the ray meets an item.
    pub fn first(
        &self,
        origin: Vector,
        direction: Vector,
        reach: f64,
        distance: impl Fn(usize) -> f64,
    ) -> Option<(usize, f64)> {
        let inverse = direction.map(f64::recip);
        let entry = |node: &Node| {
            let (mut enter, mut leave) = (0.0, f64::INFINITY);
            for axis in 0..3 {
                let [a, b] = [node.low[axis], node.high[axis]].map(|side| (side - origin[axis]) * inverse[axis]);
                (enter, leave) = (a.min(b).max(enter), a.max(b).min(leave));
            }
            if enter <= leave { enter } else { f64::INFINITY }
        };
        self.least(reach, entry, distance)
    }

    /// Branch and bound: nothing in a node costs less than its `bound`.
    fn least(&self, mut limit: f64, bound: impl Fn(&Node) -> f64, cost: impl Fn(usize) -> f64) -> Option<(usize, f64)> {
        let mut best = None;
        // Halving keeps the depth, and so the stack, under the bits of an index.
        let mut stack = [(0, 0.0); 40];
        let mut size = usize::from(!self.items.is_empty());
        while size > 0 {
            size -= 1;
            let (node, at_least) = stack[size];
            if at_least >= limit {
                continue;
            }
            let Node { first, count, .. } = self.nodes[node];
            if count == 0 {
                let [a, b] = [first, first + 1].map(|child| (child, bound(&self.nodes[child])));
                (stack[size], stack[size + 1]) = if a.1 < b.1 { (b, a) } else { (a, b) };
                size += 2;
            }
            for &item in &self.items[first..first + count] {
                let cost = cost(item);
                if cost < limit {
                    (best, limit) = (Some((item, cost)), cost);
                }
            }
        }
        best
    }
}

/// The corners of the box around `points`.
pub fn span(points: impl IntoIterator<Item = Vector>) -> (Vector, Vector) {
    let empty = (Vector::repeat(f64::INFINITY), Vector::repeat(f64::NEG_INFINITY));
    points.into_iter().fold(empty, |(low, high), point| (low.inf(&point), high.sup(&point)))
}

/// Straight pieces of curves, searchable by distance.
pub struct Segments {
    /// Of each.
    pub ends: Vec<[Vector; 2]>,
    bvh: Bvh,
}

impl Segments {
    /// Indexes them.
    pub fn new(ends: Vec<[Vector; 2]>) -> Self {
        Self { bvh: Bvh::new(&ends), ends }
    }

    /// The nearest segment within `reach`, and the offset from `point` to it.
    pub fn nearest(&self, point: Vector, reach: f64) -> Option<(usize, Vector)> {
        let (segment, _) =
            self.bvh.nearest_squared(point, reach * reach, |segment| self.offset(segment, point).norm_squared())?;
        Some((segment, self.offset(segment, point)))
    }

    fn offset(&self, segment: usize, point: Vector) -> Vector {
        let [start, end] = self.ends[segment];
        let along = end - start;
        let share = (point - start).dot(&along) / along.norm_squared().max(f64::MIN_POSITIVE);
        start + along * share.clamp(0.0, 1.0) - point
    }
}

/// Triangles that rays can be cast at.
pub struct Triangles {
    corners: Vec<[Vector; 3]>,
    bvh: Bvh,
}

impl Triangles {
    /// Indexes a mesh.
    pub fn new(mesh: &sfd_cloud::Mesh) -> Self {
        let corners: Vec<_> =
            (0..mesh.triangles.len()).map(|triangle| mesh.corners(triangle).map(Vector::from)).collect();
        Self { bvh: Bvh::new(&corners), corners }
    }

    /// The first triangle that a ray meets, from either side, and how far away in lengths of `direction`.
    pub fn cast(&self, origin: Vector, direction: Vector) -> Option<(usize, f64)> {
        self.bvh.first(origin, direction, f64::INFINITY, |triangle| self.range(triangle, origin, direction))
    }

    /// Möller and Trumbore's test; infinite for a miss.
    fn range(&self, triangle: usize, origin: Vector, direction: Vector) -> f64 {
        let [a, b, c] = self.corners[triangle];
        let (first, second, from) = (b - a, c - a, origin - a);
        let (p, q) = (direction.cross(&second), from.cross(&first));
        let scale = first.dot(&p).recip();
        let (u, v, range) = (from.dot(&p) * scale, direction.dot(&q) * scale, second.dot(&q) * scale);
        if u >= 0.0 && v >= 0.0 && u + v <= 1.0 && range > 0.0 { range } else { f64::INFINITY }
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;
    use sfd_cloud::{Mesh, seeded};

    use super::*;

    #[test]
    fn searches_agree_with_trying_everything() {
        let mut random = seeded(0, "bvh");
        let mut vector = || Vector::from_fn(|_, _| random.random_range(-1.0..1.0));
        let mut mesh = Mesh::default();
        for triangle in 0..300 {
            let centre = vector();
            mesh.vertices.extend([(); 3].map(|()| <[f64; 3]>::from(centre + vector() * 0.2)));
            mesh.triangles.push([0, 1, 2].map(|corner| 3 * triangle + corner));
        }
        let triangles = Triangles::new(&mesh);
        let segments = Segments::new(triangles.corners.iter().map(|&[a, b, _]| [a, b]).collect());
        for _ in 0..500 {
            let (point, direction) = (vector(), vector());
            let range = (0..300).map(|item| triangles.range(item, point, direction)).fold(f64::INFINITY, f64::min);
            assert_eq!(triangles.cast(point, direction).map_or(f64::INFINITY, |hit| hit.1), range);
            let distance = (0..300).map(|item| segments.offset(item, point).norm()).fold(0.15, f64::min);
            assert_eq!(segments.nearest(point, 0.15).map_or(0.15, |near| near.1.norm()), distance);
        }
        assert!(Segments::new(Vec::new()).nearest(Vector::zeros(), 1.0).is_none());
    }
}
