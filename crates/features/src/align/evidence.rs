//! What speaks for a pose and against it. A wrong pose often has the larger overlap, so that alone says little.

use sfd_cloud::vector::{dot, squared_distance};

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
    /// The support of samples that lie well within the tolerance once both surfaces are smoothed, with like normals.
    pub close: f64,
    /// Samples that then still hover, by area.
    pub apart: f64,
    /// Samples just beyond the other surface, and off its plane. A scan often ends at an edge, and the other goes on.
    pub adjoining: f64,
}

impl Evidence {
    /// What speaks for a pose over what speaks against it. The powers were fitted to 310 pairs of training parts and
    /// rooms, with that of `missing` held high enough for one hole to count. Occlusion leaves much missing in a right
    /// pose too, and a wrong one can adjoin all along a wall, so those two only tell next to none from some.
    pub fn score(&self) -> f64 {
        let (adjoining, missing) = (self.adjoining.min(0.03) + 0.03, self.missing.min(0.003) + 0.0005);
        let against = (self.conflict + 0.01).powf(0.54) * ((self.apart + 0.003) * missing).powf(0.3);
        (self.close + 0.01) * adjoining / against
    }

    /// Adds a sample by how it lies to the `nearest` of the other surface. Its `shares` are by weight and by area.
    fn compare(&mut self, scans: &Scans, [sample, nearest]: [Sample; 2], is_interior: bool, shares: [f64; 2]) {
        let (voxel, tolerance, height) = (scans.voxel, scans.tolerance, nearest.height(sample.point).abs());
        let squared = squared_distance(sample.point, nearest.point);
        if squared - height * height < voxel * voxel + 0.5 * tolerance * tolerance {
            let closeness = (-(height / (0.4 * tolerance)).powi(2)).exp() * dot(sample.normal, nearest.normal).powi(8);
            self.close += closeness * shares[0];
            self.apart += f64::from(is_interior && height > 0.5 * tolerance.max(voxel)) * shares[1];
        } else if height > tolerance && squared < 9.0 * voxel * voxel + tolerance * tolerance {
            self.adjoining += shares[0];
        }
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
                // The nearest sample is seldom far, and a short search is quick.
                let reaches = [1.5 * voxel, 4.0 * voxel + 3.0 * tolerance];
                let place = reaches.into_iter().find_map(|reach| icp.target.nearest(moved.point, reach, |_| true));
                let area = share * self.mean_weights[side] / moved.weight;
                if let Some(place) = place {
                    let pair = [moved, icp.target.samples[place]].map(|sample| sample.smoothed());
                    evidence.compare(scans, pair, scans.interior[other][place], [share, area]);
                }
                if let Some((_, fit)) = icp.fit(&moved) {
                    evidence.support += fit * share;
                    continue;
                }
                let mut squared = f64::INFINITY;
                if let Some(place) = place {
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
                    evidence.missing += area;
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
