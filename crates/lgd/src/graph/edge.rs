//! What a link tells the network.

use sfd_cloud::vector::{dot, scale, sub};

use super::EDGE_FEATURES;
use super::kernels::{Vector, narrow, sine};
use super::scaling::EDGE;
use super::stage::Stage;

/// A link's features, in fixed point: they are most of a graph, and every round of messages reads them.
#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Zeroable)]
pub struct Edge([i16; EDGE_FEATURES]);

impl Edge {
    const STEPS: f32 = 4096.0;

    /// Rounds `values`, which lie within ±4.
    #[inline(always)]
    pub fn new(values: [f32; EDGE_FEATURES]) -> Self {
        let mut steps = [0; EDGE_FEATURES];
        for (step, value) in steps.iter_mut().zip(values) {
            // The sum has the nearest integer in its low bits. Unlike a cast, this vectorises.
            *step = (value * Self::STEPS + 12_582_912.0).to_bits() as i16;
        }
        Self(steps)
    }

    /// The features.
    #[inline(always)]
    pub fn values(&self) -> [f32; EDGE_FEATURES] {
        let mut values = [0.0; EDGE_FEATURES];
        values.iter_mut().zip(self.0).for_each(|(value, step)| *value = f32::from(step) / Self::STEPS);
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
pub(super) struct End<'a>(pub &'a Stage, pub usize);

impl End<'_> {
    /// The way to `target`, in this row's spacing.
    #[inline(always)]
    pub fn step_to(self, target: Self) -> Vector {
        let offset = sub(target.0.points()[target.1], self.0.points()[self.1]);
        narrow(scale(offset, self.0.frames[self.1].spacing.recip()))
    }

    /// The features of the link to `target`.
    #[inline(always)]
    pub fn link_to(self, target: Self, kind: Kind) -> Edge {
        let (own, theirs) = (&self.0.frames[self.1], &target.0.frames[target.1]);
        let way = self.step_to(target);
        let step = scale(way, kind.length.recip());
        let their_height = -dot(step, theirs.normals[2]) * dot(theirs.normals[2], theirs.outward);
        Edge::new(EDGE.apply([
            dot(step, step).sqrt(),
            dot(step, own.normals[0]).abs(),
            dot(step, theirs.normals[0]).abs(),
            sine(own.normals[0], theirs.normals[0]),
            dot(step, own.normals[1]) * own.side,
            dot(step, theirs.normals[1]).abs(),
            sine(own.normals[1], theirs.normals[1]),
            dot(step, own.normals[2]).abs(),
            their_height,
            sine(own.normals[2], theirs.normals[2]),
            dot(step, own.inward),
            theirs.log_spacing - own.log_spacing - kind.growth,
            dot(step, own.outward),
            dot(step, own.across) * own.clarity * (4.0 * own.crease).clamp(-1.0, 1.0),
            dot(step, own.along).abs() * own.clarity,
            theirs.closeness(-dot(way, theirs.across) * (own.spacing / theirs.spacing) as f32),
        ]))
    }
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
