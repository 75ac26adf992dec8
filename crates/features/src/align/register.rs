//! Aligning two scans from any starting pose.

use rayon::prelude::*;
use serde::Serialize;
use sfd_cloud::{KdTree, Point};

use super::icp::Icp;
use super::matches::Described;
use super::surface::{Flatness, Sample, Surface};
use super::transform::{Candidate, Transform, cluster};
use super::verdict::Scans;
use super::{Rigid, ransac};
use crate::error::{check_length, check_share};
use crate::voxels::{Centred, FEWEST, thin};
use crate::{Error, IssSettings, Result, iss};

/// About how many voxels the smaller cloud fills, and the most that the larger may.
const VOXELS: usize = 2500;
const MOST_VOXELS: usize = 50_000;

/// The settings of [`register`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RegisterSettings {
    /// The side of the voxels that are matched. By default the smaller cloud fills about 2,500.
    pub voxel: Option<f64>,
    /// Matches only the voxels that are ISS keypoints.
    pub keypoints: bool,
    /// There is no alignment unless this share of one of the clouds lies on the other.
    pub min_overlap: f64,
    /// Decides RANSAC's draws.
    pub seed: u64,
}

impl Default for RegisterSettings {
    fn default() -> Self {
        Self { voxel: None, keypoints: false, min_overlap: 0.2, seed: 0 }
    }
}

/// An alignment.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Registration {
    /// Takes the source onto the target.
    pub transform: Transform,
    /// The share of the source's surface that then lies on the target's.
    pub overlap: f64,
    /// The root mean square distance from those points to the target's surface.
    pub residual: f64,
    /// The overlap is round about an axis, so any turn about that fits as well.
    pub round: bool,
    /// The voxel that was used.
    pub voxel: f64,
}

/// The rigid motion that lays `source` on `target`, or [`Error::NoAlignment`].
pub fn register(source: &[Point], target: &[Point], settings: &RegisterSettings) -> Result<Registration> {
    check_share("least overlap", settings.min_overlap)?;
    let clouds = [Centred::new(source, "source")?, Centred::new(target, "target")?];
    let pair = Pair::new(&clouds, settings.voxel)?;
    let [from, to] = [0, 1].map(|side| pair.describe(side, settings.keypoints));
    let candidates = ransac::candidates(&from?.matches(&to?), pair.voxel, settings.seed);
    let motion = pair.choose(candidates).ok_or(Error::NoAlignment("no three matches agree".into()))?;
    let (motion, residual) = pair.polish(&clouds, motion);
    let (overlap, round) = pair.fine.judge(&motion, settings.min_overlap)?;
    let transform = Transform::uncentred(&motion, clouds[0].origin, clouds[1].origin);
    Ok(Registration { transform, overlap, residual, round, voxel: pair.voxel })
}

/// The source and the target, each on a coarse grid for matching and on a fine one for fitting.
struct Pair {
    coarse: [Surface; 2],
    voxel: f64,
    fine: Scans,
}

impl Pair {
    fn new(clouds: &[Centred; 2], voxel: Option<f64>) -> Result<Self> {
        let spacing = clouds[0].spacing.max(clouds[1].spacing);
        let voxels_for = |count| clouds.each_ref().map(|cloud| cloud.voxel_for(count));
        let ([a, b], [c, d]) = (voxels_for(VOXELS), voxels_for(MOST_VOXELS));
        let finest = c.max(d);
        let voxel = check_length("voxel", voxel.unwrap_or(a.min(b).max(finest)))?;
        if voxel < finest && finest > spacing {
            return Err(Error::Setting {
                name: "voxel",
                range: "large enough for each cloud to fit in 50,000 voxels",
                value: voxel,
            });
        }
        let (voxel, fine_voxel) = (voxel.max(spacing), spacing.max(voxel / 2.5));
        let thinned = clouds.each_ref().map(|cloud| KdTree::new(&cloud.thin(fine_voxel)));
        let Flatness { radius, noise } = Flatness::of(thinned.each_ref(), fine_voxel);
        let coarse = thinned.each_ref().map(|points| {
            Surface::fitted(&KdTree::new(&thin(points.points(), voxel)), points, radius.max(1.5 * voxel))
        });
        let surfaces = thinned.each_ref().map(|points| Surface::fitted(points, points, radius));
        for (side, role) in ["source", "target"].into_iter().enumerate() {
            if coarse[side].samples.len().min(surfaces[side].samples.len()) < FEWEST {
                return Err(Error::TooSmall(role));
            }
        }
        let fine = Scans { surfaces, voxel: fine_voxel, tolerance: (2.5 * noise).max(0.3 * fine_voxel) };
        Ok(Self { coarse, voxel, fine })
    }

    fn describe(&self, side: usize, keypoints: bool) -> Result<Described> {
        let (surface, voxels) = (&self.coarse[side], |count: f64| Some(count * self.voxel));
        let places = if keypoints {
            let settings = IssSettings { radius: voxels(3.0), suppression_radius: voxels(1.5), ..Default::default() };
            iss(surface.index.points(), &settings)?.rows
        } else {
            (0..surface.samples.len()).collect()
        };
        Ok(Described::new(surface, 6.0 * self.voxel, &places))
    }

    /// Spends ever more on ever fewer of the candidates.
    fn choose(&self, candidates: Vec<Candidate>) -> Option<Rigid> {
        // A small cloud's samples all say something about the motion, where most of a large one's find no partner.
        let swap = self.coarse[0].samples.len() > self.coarse[1].samples.len();
        let (from, to) = if swap { (1, 0) } else { (0, 1) };
        let turned = |motion: Rigid| if swap { motion.inverse() } else { motion };
        let tolerance = self.fine.tolerance.max(0.5 * self.voxel);
        let rough = Icp { target: &self.coarse[to], reach: 2.0 * self.voxel, tolerance };
        let fine = |samples: &[Sample], motion, rounds| {
            let motion = self.fine.onto(to).refine(samples, motion, rounds);
            Candidate { motion, score: self.fine.agreement(samples, &motion, to).score() }
        };
        let narrow = |candidates, count: usize, improve: &(dyn Fn(Rigid) -> Candidate + Sync)| -> Vec<Candidate> {
            let best = cluster(candidates, self.voxel, 5.0, f64::max);
            best.into_par_iter().take(count).map(|candidate| improve(candidate.motion)).collect()
        };
        let [few, more, many] = [100, 400, 2000].map(|count| self.fine.surfaces[from].some(count));
        let candidates = candidates.into_iter().map(|it| Candidate { motion: turned(it.motion), ..it }).collect();
        let candidates = narrow(candidates, 400, &|motion| {
            let motion = rough.refine(&few, motion, 4);
            Candidate { motion, score: rough.score(&few, &motion) }
        });
        let candidates = narrow(candidates, 60, &|motion| fine(&more, rough.refine(&more, motion, 3), 4));
        let candidates = narrow(candidates, 10, &|motion| fine(&many, motion, 8));
        candidates.into_iter().max_by(|a, b| a.score.total_cmp(&b.score)).map(|best| turned(best.motion))
    }

    /// Ends on the clouds' own points. Gives the motion and its residual.
    fn polish(&self, [source, target]: &[Centred; 2], motion: Rigid) -> (Rigid, f64) {
        let icp = self.fine.onto(1);
        let samples = self.fine.surfaces[0].some(20_000);
        let motion = icp.refine(&samples, motion, 15);
        let own_point = |sample: &Sample| {
            let point = source.index.points()[source.index.nearest_places(sample.point, 1)[0] as usize];
            Sample { point, ..*sample }
        };
        let samples: Vec<Sample> = samples.par_iter().map(own_point).collect();
        let target = self.fine.surfaces[1].over(target.index.points(), 2.0 * self.fine.voxel);
        let icp = Icp { target: &target, reach: self.fine.voxel + self.fine.tolerance, ..icp };
        let motion = icp.refine(&samples, motion, 8);
        (motion, icp.residual(&samples, &motion))
    }
}
