//! Whether a pose is an alignment. Any two scans have a best pose, and most man-made things share a plane or two.

use sfd_cloud::vector::dot;

use super::constraint::Hold;
use super::evidence::Probes;
use super::scans::Scans;
use super::surface::Sample;
use super::transform::Candidate;
use super::{Rigid, symmetry};
use crate::{Error, Result};

/// A motion that is resisted less than this is free.
const FREE: f64 = 0.003;

/// The mean squared cosine between normals is a third if they are random, and a little more in a volume, for its
/// outside. Fins, threads and knurls that are too fine for the voxels still give over a half.
const RANDOM_NORMALS: f64 = 0.5;

/// This share of the least overlap must fit closely. Under noise, two different shapes can touch loosely all over.
const CLOSE: f64 = 0.6;

/// Poses fit alike if their scores are within this factor.
const ALIKE: f64 = 1.125;

/// A pose that scores this many times as much as any other is allowed twice the conflicts, for things get moved
/// between scans.
const CLEAR: f64 = 1.5;

/// The `hypotheses` that fit about as well as the first.
pub(super) fn alike(hypotheses: &[Candidate]) -> impl Iterator<Item = Candidate> {
    within(hypotheses, ALIKE)
}

fn within(hypotheses: &[Candidate], factor: f64) -> impl Iterator<Item = Candidate> {
    hypotheses.iter().take_while(move |it| it.score * factor >= hypotheses[0].score).copied()
}

impl Scans {
    /// The `poses` that no symmetry makes equal to an earlier one.
    pub fn distinct(&self, poses: impl Iterator<Item = Candidate>) -> Vec<Candidate> {
        symmetry::distinct_together(
            &self.surfaces,
            self.gap(),
            symmetry::distinct(&self.surfaces[0], self.gap(), poses),
        )
    }

    /// The source's overlap and whether that is round, or why the motion chosen from `hypotheses` is no alignment.
    pub fn check(&self, motion: &Rigid, hypotheses: &[Candidate], min_overlap: f64) -> Result<(f64, bool)> {
        let [source, target] = self.surfaces.each_ref().map(|surface| surface.some(20_000));
        let pairs = self.onto(1).pairs(&source, motion);
        let forth = pairs.len() as f64 / source.len() as f64;
        let back = self.onto(0).pairs(&target, &motion.inverse()).len() as f64 / target.len() as f64;
        let evidence = Probes::new(self, 4000).evidence(motion);
        let leniency = if self.distinct(within(hypotheses, CLEAR)).len() == 1 { 2.0 } else { 1.0 };
        // Noise makes conflicts of its own.
        let allowed = 0.025 * leniency + 0.04 * self.tolerance / self.voxel;
        let hold = Hold::of(&pairs);
        let reason = if forth.max(back) < min_overlap || forth == 0.0 {
            format!("in the best pose {:.0}% of a cloud lies on the other", 100.0 * forth.max(back))
        } else if self.by_chance(motion) {
            "the clouds fill a volume, and fit about as well in any pose".into()
        } else if evidence.conflict > allowed * evidence.support || evidence.close < CLOSE * min_overlap {
            "in the best pose the surfaces touch, but their shapes differ".into()
        } else if hold.shift.min(hold.motions[1]) < FREE {
            "the surfaces slide along each other, as planes, cylinders and spheres do".into()
        } else {
            return Ok((forth, hold.motions[0] < FREE));
        };
        Err(Error::NoAlignment(reason))
    }

    /// Whether the normals where the clouds meet agree little better than random ones do.
    fn by_chance(&self, motion: &Rigid) -> bool {
        let [source, target] = &self.surfaces;
        let agreement = |sample: Sample| {
            let nearest = target.samples[target.nearest(sample.point, self.voxel, |_| true)?];
            Some(dot(sample.normal, nearest.normal).powi(2))
        };
        let all = Vec::from_iter(source.some(2000).iter().filter_map(|sample| agreement(sample.moved(motion))));
        all.iter().sum::<f64>() < RANDOM_NORMALS * all.len() as f64
    }
}
