//! Aligning two scans from any starting pose.
//!
//! Both clouds are thinned on a voxel grid, at which the smaller fills about 2,500 voxels and the larger at most
//! 50,000. FPFHs are matched, RANSAC draws poses, and point-to-plane ICP refines the best 16. Surface that the clouds
//! share speaks for a pose, and a small plane counts about as much as a large one. So does surface that goes on
//! around an edge where the other cloud ends. Against it speaks surface that crosses the other cloud, hovers over it,
//! or is missing within its convex hull.

use serde::Serialize;
use sfd_cloud::Point;

use super::initial::Initial;
use super::matches::Described;
use super::polish::polish;
use super::scans::Scans;
use super::transform::{Candidate, Transform};
use super::{Rigid, hypotheses, ransac, verdict};
use crate::error::check_share;
use crate::voxels::Centred;
use crate::{Error, IssSettings, Result, iss};

/// The settings of [`register`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RegisterSettings {
    /// The side of the voxels that are matched. By default the smaller cloud fills about 2,500.
    pub voxel: Option<f64>,
    /// Matches only the voxels that are ISS keypoints.
    pub keypoints: bool,
    /// There is no alignment unless this share of one of the clouds lies on the other.
    pub min_overlap: f64,
    /// A rough pose. Only poses near it are weighed, and of those that fit alike the nearest is taken.
    pub initial: Option<Transform>,
    /// What the z of each cloud's file was multiplied by, to be in the unit of x and y. Poses are in the files' units.
    pub height_scales: [f64; 2],
    /// Decides RANSAC's draws.
    pub seed: u64,
}

impl Default for RegisterSettings {
    fn default() -> Self {
        Self { voxel: None, keypoints: false, min_overlap: 0.2, initial: None, height_scales: [1.0; 2], seed: 0 }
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

/// The rigid motion that lays `source` on `target`, or [`Error::NoAlignment`] or [`Error::Ambiguous`].
pub fn register(source: &[Point], target: &[Point], settings: &RegisterSettings) -> Result<Registration> {
    check_share("least overlap", settings.min_overlap)?;
    let clouds = [Centred::new(source, "source")?, Centred::new(target, "target")?];
    let scans = Scans::new(&clouds, settings.voxel)?;
    let initial = settings.initial.map(|transform| transform.with_heights_over(settings.height_scales.map(f64::recip)));
    let initial = initial.map(|transform| Initial::new(&transform, &clouds, &scans)).transpose()?;
    let hypotheses = search(&scans, initial.as_ref(), settings)?;
    let alike = verdict::alike(&hypotheses);
    let poses = match initial {
        Some(initial) => Vec::from_iter(initial.nearest(alike)),
        None => scans.distinct(alike),
    };
    let uncentred = |motion: &Rigid| {
        Transform::uncentred(motion, clouds[0].origin, clouds[1].origin).with_heights_over(settings.height_scales)
    };
    let (motion, residual) = polish(&scans, &clouds, poses[0].motion);
    let (overlap, round) = scans.check(&motion, &hypotheses, settings.min_overlap)?;
    if poses.len() > 1 {
        return Err(Error::Ambiguous(poses.iter().map(|pose| uncentred(&pose.motion)).collect()));
    }
    Ok(Registration { transform: uncentred(&motion), overlap, residual, round, voxel: scans.coarse_voxel })
}

/// The poses that [`register`] chooses among, best first, for a caller that has a better way to judge them.
pub fn rough_poses(source: &[Point], target: &[Point], seed: u64) -> Result<Vec<Transform>> {
    let clouds = [Centred::new(source, "source")?, Centred::new(target, "target")?];
    let poses = search(&Scans::new(&clouds, None)?, None, &RegisterSettings { seed, ..RegisterSettings::default() })?;
    Ok(poses.iter().map(|pose| Transform::uncentred(&pose.motion, clouds[0].origin, clouds[1].origin)).collect())
}

/// At least one pose, best first.
fn search(scans: &Scans, initial: Option<&Initial>, settings: &RegisterSettings) -> Result<Vec<Candidate>> {
    let [from, to] = [0, 1].map(|side| describe(scans, side, settings.keypoints));
    let mut candidates = ransac::candidates(&from?.matches(&to?), scans.coarse_voxel, settings.seed);
    let is_allowed = |candidate: &Candidate| initial.is_none_or(|initial| initial.allows(candidate));
    candidates.extend(initial.into_iter().flat_map(|initial| initial.candidates(scans)));
    candidates.retain(is_allowed);
    let mut hypotheses = hypotheses::narrow(scans, candidates);
    hypotheses.retain(is_allowed);
    if hypotheses.is_empty() {
        let reason = if initial.is_some() { "nothing fits near the initial pose" } else { "no three matches agree" };
        return Err(Error::NoAlignment(reason.into()));
    }
    Ok(hypotheses)
}

fn describe(scans: &Scans, side: usize, keypoints: bool) -> Result<Described> {
    let (surface, voxels) = (&scans.coarse[side], |count: f64| Some(count * scans.coarse_voxel));
    let places = if keypoints {
        let settings = IssSettings { radius: voxels(3.0), suppression_radius: voxels(1.5), ..Default::default() };
        iss(surface.index.points(), &settings)?.rows
    } else {
        (0..surface.samples.len()).collect()
    };
    Ok(Described::new(surface, 6.0 * scans.coarse_voxel, &places))
}
