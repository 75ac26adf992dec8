//! From RANSAC's many rough poses to a few refined ones.

use rayon::prelude::*;

use super::Rigid;
use super::evidence::Probes;
use super::icp::Icp;
use super::scans::Scans;
use super::surface::Sample;
use super::transform::{Candidate, cluster};

/// Distinct poses scored by their evidence, best first. Ever more is spent on ever fewer of the candidates.
pub(super) fn narrow(scans: &Scans, candidates: Vec<Candidate>) -> Vec<Candidate> {
    // A small cloud's samples all say something about the motion, where most of a large one's find no partner.
    let from = usize::from(scans.coarse[0].samples.len() > scans.coarse[1].samples.len());
    let turned = |motion: Rigid| if from == 1 { motion.inverse() } else { motion };
    let refine = |icp: Icp, samples: &[Sample], motion, rounds| turned(icp.refine(samples, turned(motion), rounds));
    let distinct = |candidates| cluster(candidates, scans.coarse_voxel, 5.0, f64::max);
    let round = |candidates: Vec<Candidate>, count: usize, improve: &(dyn Fn(Rigid) -> Candidate + Sync)| {
        distinct(candidates.into_par_iter().take(count).map(|candidate| improve(candidate.motion)).collect())
    };
    let (rough, fine) = (scans.roughly_onto(1 - from, 2.0), scans.onto(1 - from));
    let [few, more, many] = [100, 300, 1000].map(|count| scans.surfaces[from].drawn(count));
    let [glance, look] = [500, 4000].map(|count| Probes::new(scans, count));

    let candidates = round(distinct(candidates), 400, &|motion| {
        let motion = refine(rough, &few, motion, 4);
        Candidate { motion, score: rough.score(&few, &turned(motion)) }
    });
    let candidates = round(candidates, 100, &|motion| {
        let motion = refine(fine, &more, refine(rough, &more, motion, 3), 4);
        let evidence = glance.evidence(&motion);
        // Among so few samples a slight overlap may be free of conflict by luck.
        Candidate { motion, score: evidence.score() * evidence.support }
    });
    round(candidates, 16, &|motion| {
        let motion = refine(fine, &many, motion, 8);
        Candidate { motion, score: look.evidence(&motion).score() }
    })
}
