//! A face ends where the next one's surface cuts it, and so lies on one side of that surface.

use crate::contacts::Contact;
use crate::fit::subsample;
use crate::graph::Graph;
use crate::patches::Patches;
use crate::{CREASE_ANGLE, Vector};

/// For each patch, the patches that cut it, each with the sign of its own distance from them.
#[derive(Default)]
pub(crate) struct Limits(Vec<Vec<(usize, f64)>>);

impl Limits {
    pub fn new(graph: &Graph, patches: &Patches, contacts: &[Contact]) -> Self {
        let mut limits = vec![Vec::new(); patches.all.len()];
        for contact in contacts.iter().filter(|contact| contact.turn > 0.8 * CREASE_ANGLE) {
            let pairs = subsample(&contact.pairs, 64);
            for side in [0, 1] {
                let [own, other] = [side, 1 - side].map(|side| contact.patches[side]);
                let foot = |pair: &[usize; 2]| patches.surface(own).project(graph.points[pair[side]]);
                let distances = pairs.iter().map(|pair| patches.surface(other).distance(foot(pair)));
                let (sum, size) = distances.fold((0.0, 0.0), |(sum, size), own: f64| (sum + own, size + own.abs()));
                limits[own].extend((sum.abs() > 0.7 * size).then_some((other, sum.signum())));
            }
        }
        limits.iter_mut().for_each(|own| own.sort_unstable_by_key(|limit| limit.0));
        Self(limits)
    }

    /// The sign of a patch's distance from an `other` one that cuts it.
    pub fn side(&self, patch: usize, other: usize) -> Option<f64> {
        let limits = self.0.get(patch)?;
        Some(limits[limits.binary_search_by_key(&other, |limit| limit.0).ok()?].1)
    }

    /// The negative logarithm of the chance that `noise` moves a point of one patch this far beyond another.
    pub fn cost(&self, own: &Offset, other: &Offset, noise: f64) -> f64 {
        let Some(side) = self.side(own.patch, other.patch) else { return 0.0 };
        let cosine = own.normal.dot(&other.normal);
        let inside = side * (other.distance - own.distance * cosine) / (1.0 - cosine * cosine).max(0.01).sqrt();
        // It is bounded, since a face may go round the end of its neighbour.
        (-normal_cdf(inside / noise).ln()).min(4.0)
    }
}

/// Where a point lies from a patch's surface.
pub(crate) struct Offset {
    pub patch: usize,
    pub distance: f64,
    pub normal: Vector,
}

impl Offset {
    pub fn of(at: Vector, patch: usize, patches: &Patches) -> Self {
        let (distance, normal) = patches.surface(patch).measure(at);
        Self { patch, distance, normal }
    }
}

/// The logistic function that is within 0.01 of the standard normal distribution's.
pub(crate) fn normal_cdf(deviations: f64) -> f64 {
    (1.0 + (-1.702 * deviations).exp()).recip()
}
