//! From any pose to the best one.
//!
//! Rough poses come from the principal axes and from matched histograms. Each is refined, and the best is then tried
//! against its near symmetries and across thin walls, by the points that do not fit yet.

use nalgebra::{Matrix3, Rotation3};
use rayon::prelude::*;
use sfd_cloud::{KdTree, Point, one_per_voxel};
use sfd_features::{LocateSettings, Transform, locate, rough_poses};
use sfd_mesh::Vector;

use crate::fit::{partner, polish, refine, score};
use crate::scan::{FEWEST, Probe, Scan};
use crate::statistics::{Frame, evenly, mean};
use crate::symmetry::{NEARLY, across_walls, keeps, near_symmetries};
use crate::{Error, Nominal, Rigid, place};

/// A point fits if it is within this share of the diagonal, or within the noise.
const BAND: f64 = 0.004;
/// How far off a rough pose may be, in the same measure.
const ROUGH: f64 = 0.08;
/// With less than the first share of the scan on the nominal the pose is doubtful, and with less than the second,
/// there is none unless that covers as much of the nominal.
const SHARES: [f64; 2] = [0.9, 0.4];
/// Scores that are this close are alike.
const ALIKE: f64 = 0.002;

#[derive(Clone, Copy)]
struct Pose {
    motion: Rigid,
    score: f64,
}

struct Search<'a> {
    nominal: &'a Nominal,
    /// The scan without its table, thinned so that its dense parts weigh no more than the rest.
    probes: Vec<Probe>,
    /// Those that poses are compared by.
    jury: Vec<Probe>,
    band: f64,
}

/// The motion that lays the scan on the nominal, and any doubts about it.
pub(crate) fn align(scan: &Scan, table: &[bool], nominal: &Nominal, seed: u64) -> Result<(Rigid, Vec<String>), Error> {
    let kept = one_per_voxel(scan.index.points(), nominal.size.min(scan.size) / 400.0);
    let probes = Vec::from_iter((0..kept.len()).filter(|&at| kept[at] && !table[at]).map(|at| scan.probes[at]));
    if probes.len() < FEWEST {
        return Err(Error::NoAlignment(0.0));
    }
    let (jury, band) = (evenly(&probes, 10_000).collect(), (BAND * nominal.size).max(4.0 * scan.noise));
    let search = Search { nominal, probes, jury, band };
    let poses = search.poses(seed);
    let motion = polish(nominal, &search.some(30_000), poses[0].motion, band);

    let (share, mut warnings) = (search.share(&motion), Vec::new());
    if share < SHARES[1] && search.covered(&motion) < SHARES[1] {
        return Err(Error::NoAlignment(share));
    }
    if share < SHARES[0] {
        warnings.push(format!("only {:.0}% of the scan lies on the nominal, so check the pose", 100.0 * share));
    }
    if search.has_rival(&poses) {
        warnings.push("another pose fits as well, since the scan does not show what tells them apart".into());
    }
    Ok((motion, warnings))
}

impl Search<'_> {
    /// At least one, best first.
    fn poses(&self, seed: u64) -> Vec<Pose> {
        let points = |probes: &[Probe]| Vec::from_iter(evenly(probes, 60_000).map(|probe| Point::from(probe.point)));
        let (scan, nominal) = (points(&self.probes), points(&self.nominal.samples));
        let mut rough = self.by_principal_axes();
        rough.extend(rough_poses(&scan, &nominal, seed).unwrap_or_default().iter().map(rigid));
        let mut poses = self.narrow(rough);
        if self.share(&poses[0].motion) < SHARES[0] {
            // Among clutter, pairs of points find what histograms miss.
            let settings = LocateSettings { instances: 1, min_score: 0.1, seed, ..LocateSettings::default() };
            let found = match locate(&nominal, &scan, &settings) {
                Err(sfd_features::Error::Ambiguous(transforms)) => transforms,
                found => found.into_iter().flatten().map(|pose| pose.transform).collect(),
            };
            poses.extend(self.narrow(found.iter().map(|transform| rigid(transform).inverse()).collect()));
        }
        let symmetries = near_symmetries(self.nominal);
        for _ in 0..4 {
            poses.sort_by(best_first);
            let (best, known) = (poses[0], poses.len());
            poses.extend(self.variants(&best.motion, &symmetries));
            if poses[known..].iter().all(|pose| pose.score < best.score + ALIKE / 4.0) {
                break;
            }
        }
        poses.sort_by(best_first);
        poses
    }

    /// The 24 ways to lay the scan's principal axes on the nominal's.
    fn by_principal_axes(&self) -> Vec<Rigid> {
        let (from, to) = (Frame::of(self.probes.iter().map(|probe| probe.point)), self.nominal.frame());
        let ways = Vec::<Vector>::from_iter(to.axes.into_iter().flat_map(|axis| [axis, -axis]));
        let pairs =
            ways.iter().flat_map(|a| ways.iter().filter(|b| a.dot(b).abs() < 0.5).map(move |b| [*a, *b, a.cross(b)]));
        let motion = |axes: [Vector; 3]| {
            let turn = Matrix3::from_columns(&axes) * Matrix3::from_columns(&from.axes).transpose();
            Rigid::from_parts((to.centre - turn * from.centre).into(), Rotation3::from_matrix_unchecked(turn))
        };
        pairs.map(motion).collect()
    }

    /// Refines all on a few points, and the best distinct ones on more.
    fn narrow(&self, rough: Vec<Rigid>) -> Vec<Pose> {
        let (few, near) = (self.some(300), (NEARLY * self.nominal.size).max(self.band));
        let glance = |motion: Rigid| {
            // A pose that is nearly right must not be dragged off by what lies around the part.
            let tried = [ROUGH * self.nominal.size, near].map(|first| {
                let motion = refine(self.nominal, &few, motion, [first.max(near), self.band]);
                Pose { motion, score: score(self.nominal, &few, &motion, 2.0 * self.band) }
            });
            tried.into_iter().min_by(best_first)
        };
        self.finish(rough.into_par_iter().filter_map(glance).collect(), &self.some(1000), 8)
    }

    /// Poses that may be better than a good one.
    fn variants(&self, best: &Rigid, symmetries: &[Rigid]) -> Vec<Pose> {
        let is_off = |probe: &&Probe| self.nominal.foot(place(best, probe.point), self.band).is_none();
        let off = Vec::from_iter(evenly(&self.jury.par_iter().filter(is_off).copied().collect::<Vec<_>>(), 100));
        if off.len() < 3 {
            return Vec::new();
        }
        let rank = |change: &Rigid| {
            let motion = change * best;
            Pose { motion, score: score(self.nominal, &off, &motion, NEARLY * self.nominal.size) }
        };
        let shifts = across_walls(self.nominal, self.some(50).iter().map(|probe| probe.moved(best)), self.band);
        let probes = [self.some(500), off.clone()].concat();
        let [turned, shifted] = [symmetries, &shifts].map(|changes| changes.par_iter().map(rank).collect());
        [self.finish(turned, &probes, 8), self.finish(shifted, &probes, 3)].concat()
    }

    /// Refines the best `count` distinct poses, and scores them all by the same points.
    fn finish(&self, mut poses: Vec<Pose>, probes: &[Probe], count: usize) -> Vec<Pose> {
        poses.sort_by(best_first);
        let (marks, mut distinct) = (self.some(16), Vec::<Rigid>::new());
        for Pose { motion, .. } in poses {
            let moves = |known: &Rigid, at| (place(known, at) - place(&motion, at)).norm() > 2.0 * self.band;
            if distinct.len() < count && distinct.iter().all(|known| marks.iter().any(|it| moves(known, it.point))) {
                distinct.push(motion);
            }
        }
        let finish = |motion: Rigid| {
            let motion = refine(self.nominal, probes, motion, [4.0 * self.band, self.band]);
            Pose { motion, score: score(self.nominal, &self.jury, &motion, self.band) }
        };
        let mut poses: Vec<Pose> = distinct.into_par_iter().map(finish).collect();
        poses.sort_by(best_first);
        poses
    }

    /// Whether a pose fits as well as the first, and no symmetry of the nominal makes the two equal.
    fn has_rival(&self, poses: &[Pose]) -> bool {
        let samples = Vec::from_iter(evenly(&self.nominal.samples, 2000));
        let mut alike = poses[1..].iter().take_while(|pose| pose.score > poses[0].score - ALIKE);
        let is_on = |sample: &Probe| partner(self.nominal, sample, self.band).is_some();
        let samples = Vec::from_iter(samples.into_iter().filter(is_on));
        alike.any(|pose| {
            !keeps(self.nominal, &samples, &(pose.motion * poses[0].motion.inverse()), 2.0 * self.band, 0.02)
        })
    }

    /// The share of the scan that lies on the nominal.
    fn share(&self, motion: &Rigid) -> f64 {
        let fits = |probe: &&Probe| self.nominal.foot(place(motion, probe.point), self.band).is_some();
        self.jury.par_iter().filter(fits).count() as f64 / self.jury.len() as f64
    }

    /// The share of the nominal that the scan lies on.
    fn covered(&self, motion: &Rigid) -> f64 {
        let feet = self.probes.iter().filter_map(|probe| partner(self.nominal, &probe.moved(motion), self.band));
        let index = KdTree::new(&Vec::from_iter(feet.map(|foot| foot.at.into())));
        let reach = self.band.max(2.0 * self.jury[0].spacing);
        let is_near = |sample: &Probe| index.has_within(sample.point.into(), reach);
        mean(evenly(&self.nominal.samples, 1000).map(|sample| f64::from(is_near(&sample))))
    }

    fn some(&self, count: usize) -> Vec<Probe> {
        evenly(&self.probes, count).collect()
    }
}

fn best_first(a: &Pose, b: &Pose) -> std::cmp::Ordering {
    b.score.total_cmp(&a.score)
}

fn rigid(Transform(rows): &Transform) -> Rigid {
    let turn = Rotation3::from_matrix_unchecked(Matrix3::from_fn(|row, column| rows[row][column]));
    Rigid::from_parts([0, 1, 2].map(|row| rows[row][3]).into(), turn)
}
