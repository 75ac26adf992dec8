//! What a link tells the network.

use sfd_cloud::vector::{dot, scale, sub};

use super::fold::{Frame, closeness};
use super::nodes::Nodes;
use super::scaling::EDGE;
use super::{EDGE_VALUES, EDGES};
use crate::kernels::{Vector, bounded, narrow, sine};

/// A link's features and its step, in fixed point: they are most of a graph, and every round of messages reads them.
#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Zeroable)]
pub struct Edge([i16; EDGE_VALUES]);

impl Edge {
    /// The fixed-point numbers in a unit.
    pub const STEPS: f32 = 4096.0;

    /// The values as they are stored.
    pub fn steps(self) -> [i16; EDGE_VALUES] {
        self.0
    }

    /// Rounds `values`, which lie within ±4.
    #[inline(always)]
    pub fn new(values: [f32; EDGE_VALUES]) -> Self {
        let mut steps = [0; EDGE_VALUES];
        for (step, value) in steps.iter_mut().zip(&values) {
            // The sum has the nearest integer in its low bits. Unlike a cast, this vectorises.
            *step = (value * Self::STEPS + 12_582_912.0).to_bits() as i16;
        }
        Self(steps)
    }

    /// The features, and then the step.
    #[inline(always)]
    pub fn values(&self) -> [f32; EDGE_VALUES] {
        let mut values = [0.0; EDGE_VALUES];
        for (value, &step) in values.iter_mut().zip(&self.0) {
            *value = f32::from(step) / Self::STEPS;
        }
        values
    }
}

/// The usual proportions of a kind of link, so that all kinds give features of the same size.
#[derive(Clone, Copy)]
pub(super) struct Kind {
    /// The link's length, against that of a link within the source's level.
    length: f32,
    /// The logarithm of the target's spacing over the source's.
    growth: f32,
}

impl Kind {
    pub const WITHIN: Self = Self { length: 1.0, growth: 0.0 };
    pub const DOWN: Self = Self { length: 0.45, growth: -0.67 };
    pub const UP: Self = Self { length: 1.2, growth: 0.67 };
}

/// A row of a level.
#[derive(Clone, Copy)]
pub(super) struct End<'a>(pub &'a Nodes, pub usize);

impl End<'_> {
    /// The way to `target`, in this row's spacing.
    #[inline(always)]
    fn step_to(self, target: Self) -> Vector {
        let offset = sub(target.0.points[target.1], self.0.points[self.1]);
        narrow(scale(offset, self.0.frames[self.1].spacing.recip()))
    }

    /// The features of the links to `targets`, at most [`EDGES`] rows of `nodes`.
    ///
    /// The targets are first laid out a number at a time, so that the arithmetic runs across them in SIMD.
    #[inline(always)]
    pub fn link_to(self, nodes: &Nodes, targets: &[u32], kind: Kind, edges: &mut [Edge]) {
        let own = &self.0.frames[self.1];
        let (mut far, mut raw) = ([[0.0; EDGES]; FAR], [[0.0; EDGES]; EDGE_VALUES]);
        for (link, &target) in (0..EDGES).zip(targets) {
            let seen = self.see(End(nodes, target as usize));
            for (far, &value) in far.iter_mut().zip(seen.as_flattened()) {
                far[link] = value;
            }
        }
        for link in 0..EDGES {
            let mut seen = [[0.0; 3]; FAR / 3];
            for (value, far) in seen.as_flattened_mut().iter_mut().zip(&far) {
                *value = far[link];
            }
            for (raw, &value) in raw.iter_mut().zip(&describe(own, seen, kind)) {
                raw[link] = value;
            }
        }
        for (link, edge) in (0..EDGES).zip(edges) {
            let mut values = [0.0; EDGE_VALUES];
            for (value, raw) in values.iter_mut().zip(&raw) {
                *value = raw[link];
            }
            *edge = Edge::new(EDGE.apply(values));
        }
    }

    /// What a link needs of its target.
    #[inline(always)]
    fn see(self, target: Self) -> [Vector; FAR / 3] {
        let (own, theirs) = (&self.0.frames[self.1], &target.0.frames[target.1]);
        let sizes = [theirs.log_spacing, (own.spacing / theirs.spacing) as f32, 0.0];
        let [small, medium, large] = theirs.normals;
        let crease = [theirs.clarity, theirs.crease, 0.0];
        [self.step_to(target), small, medium, large, theirs.across, sizes, crease]
    }
}

/// The numbers that a link takes from its target.
const FAR: usize = 21;

#[inline(always)]
fn describe(own: &Frame, target: [Vector; FAR / 3], kind: Kind) -> [f32; EDGE_VALUES] {
    let [way, small, medium, large, across, [log_spacing, ratio, _], [clarity, crease, _]] = target;
    let step = scale(way, kind.length.recip());
    let [x, y, z] = bounded(step);
    [
        dot(step, step).sqrt(),
        dot(step, own.normals[0]).abs(),
        dot(step, small).abs(),
        sine(own.normals[0], small),
        dot(step, own.normals[1]) * own.side,
        dot(step, medium).abs(),
        sine(own.normals[1], medium),
        dot(step, own.normals[2]).abs(),
        sine(own.normals[2], large),
        log_spacing - own.log_spacing - kind.growth,
        dot(step, own.outward),
        dot(step, own.along).abs() * own.clarity,
        closeness(clarity, -dot(way, across) * ratio - crease),
        x,
        y,
        z,
    ]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fixed_point_keeps_the_nearest_step() {
        for start in -400..=385 {
            let values = std::array::from_fn(|i| (start + i as i32) as f32 / 100.0);
            assert_eq!(Edge::new(values).values(), values.map(|value| (value * 4096.0).round_ties_even() / 4096.0));
        }
    }
}
