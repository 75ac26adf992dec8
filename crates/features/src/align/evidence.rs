//! What speaks for a pose and against it. A wrong pose often has the larger overlap, so that alone says little.

use sfd_cloud::vector::squared_distance;

use super::Rigid;
use super::scans::Scans;
use super::surface::Sample;

/// So many samples contradict a right pose too, by a poor normal or a gap. They must not decide between equal poses.
const CHANCE: f64 = 3.0;

/// Each is a share of the smaller cloud's weight, as the mean of both directions.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Evidence {
    /// Samples that lie on the other surface, each counted by how closely.
    pub support: f64,
    /// Samples that hover over the other surface or pass through it, away from its rims. Had the other scan merely
    /// not seen them, it would end there.
    pub conflict: f64,
    /// Samples within the other cloud's hull that it has nothing near. These count by area, for a hole in a large plane
    /// is as telling as any.
    pub missing: f64,
}

impl Evidence {
    /// Support over contradiction. The powers were fitted to pairs of training parts and rooms. Occlusion leaves much
    /// missing in a right pose too, so that only tells next to none from some.
    pub fn score(&self) -> f64 {
        self.support / ((self.conflict + 0.003).powf(0.8) * (self.missing.min(0.02) + 0.0005).powf(0.4))
    }
}

/// Samples of both surfaces, drawn by weight.
pub(super) struct Probes<'a> {
    scans: &'a Scans,
    samples: [Vec<Sample>; 2],
    mean_weights: [f64; 2],
    /// Of the lighter surface.
    weight: f64,
    count: usize,
}

impl<'a> Probes<'a> {
    /// `count` of the surface with less weight, and as dense a draw of the other.
    pub fn new(scans: &'a Scans, count: usize) -> Self {
        let weights = scans.surfaces.each_ref().map(|surface| surface.weight());
        let weight = weights[0].min(weights[1]);
        let counts = weights.map(|own| (count as f64 * own / weight) as usize);
        let mean_weights = [0, 1].map(|side| weights[side] / scans.surfaces[side].samples.len() as f64);
        Self {
            scans,
            samples: [0, 1].map(|side| scans.surfaces[side].drawn(counts[side])),
            mean_weights,
            weight,
            count,
        }
    }

    pub fn evidence(&self, motion: &Rigid) -> Evidence {
        let (scans, share, mut evidence) = (self.scans, 0.5 / self.count as f64, Evidence::default());
        let Scans { voxel, tolerance, .. } = *scans;
        // Random sampling leaves no gap of this squared radius.
        let hole = 4.0 * voxel * voxel + tolerance * tolerance;
        let mut heaviest = 0f64;
        for (side, motion) in [*motion, motion.inverse()].iter().enumerate() {
            let (icp, other) = (scans.onto(1 - side), 1 - side);
            for moved in self.samples[side].iter().map(|sample| sample.moved(motion)) {
                if let Some((_, fit)) = icp.fit(&moved) {
                    evidence.support += fit * share;
                    continue;
                }
                let mut squared = f64::INFINITY;
                if let Some(place) = icp.target.nearest(moved.point, 4.0 * voxel + 3.0 * tolerance, |_| true) {
                    let nearest = &icp.target.samples[place];
                    let height = nearest.height(moved.point).abs();
                    squared = squared_distance(nearest.point, moved.point);
                    let is_over = squared - height * height < 0.5 * (voxel * voxel + tolerance * tolerance);
                    if is_over && height > tolerance.max(0.8 * voxel) && scans.interior[other][place] {
                        evidence.conflict += share;
                        heaviest = heaviest.max(moved.weight);
                    }
                }
                if squared > hole && scans.hulls[other].holds(moved.point) {
                    evidence.missing += share * self.mean_weights[side] / moved.weight;
                }
            }
        }
        let beyond_chance = |share: f64, weight: f64| (share - CHANCE * 0.5 * weight / self.weight).max(0.0);
        Evidence {
            conflict: beyond_chance(evidence.conflict, heaviest),
            missing: beyond_chance(evidence.missing, self.mean_weights[0].max(self.mean_weights[1])),
            ..evidence
        }
    }
}
