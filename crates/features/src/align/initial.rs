//! A rough pose from the user, and the search around it.

use super::Rigid;
use super::constraint::Pivot;
use super::scans::Scans;
use super::transform::{Candidate, Transform};
use crate::Result;
use crate::voxels::Centred;

/// How far a pose may be from the rough one: the turn, and the shift of the source's centroid as a share of the root
/// mean square distance of the source from it.
const DEGREES: f64 = 30.0;
const SHIFT: f64 = 0.5;

pub(super) struct Initial {
    motion: Rigid,
    source: Pivot,
}

impl Initial {
    pub fn new(transform: &Transform, [source, target]: &[Centred; 2], scans: &Scans) -> Result<Self> {
        let motion = transform.centred(source.origin, target.origin)?;
        Ok(Self { motion, source: Pivot::of(scans.coarse[0].samples.iter().copied()) })
    }

    /// How far `motion` is from the rough pose, as a share of the most that it may be.
    fn distance(&self, motion: &Rigid) -> f64 {
        let (change, centre) = (self.motion.inverse() * motion, self.source.centre.into());
        let degrees = ((change.rotation.matrix().trace() - 1.0) / 2.0).clamp(-1.0, 1.0).acos().to_degrees();
        (degrees / DEGREES).max((change.transform_point(&centre) - centre).norm() / (SHIFT * self.source.size))
    }

    pub fn allows(&self, candidate: &Candidate) -> bool {
        self.distance(&candidate.motion) <= 1.0
    }

    pub fn nearest(&self, candidates: impl Iterator<Item = Candidate>) -> Option<Candidate> {
        candidates.min_by(|a, b| self.distance(&a.motion).total_cmp(&self.distance(&b.motion)))
    }

    /// Where ICP takes the rough pose from several reaches. They rank before RANSAC's.
    pub fn candidates(&self, scans: &Scans) -> [Candidate; 3] {
        let samples = scans.coarse[0].drawn(1000);
        let refine = |motion, &voxels: &f64| scans.roughly_onto(1, voxels).refine(&samples, motion, 8);
        let starts: [&[f64]; 3] = [&[2.0], &[4.0, 2.0], &[8.0, 4.0, 2.0]];
        starts.map(|reaches| Candidate { motion: reaches.iter().fold(self.motion, refine), score: f64::INFINITY })
    }
}
