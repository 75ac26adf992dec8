//! Which poses of a surface are the same to look at.

use super::Rigid;
use super::surface::Surface;
use super::transform::Candidate;

/// A symmetry may take this share of the surface's weight off the surface.
const ASTRAY: f64 = 0.01;

/// The `poses` of `surface` that no symmetry makes equal to an earlier one. A point within `gap` of a sample is on it.
pub(super) fn distinct(surface: &Surface, gap: f64, poses: impl IntoIterator<Item = Candidate>) -> Vec<Candidate> {
    let (probes, mut kept) = (surface.drawn(2000), Vec::<Candidate>::new());
    let is_symmetry = |motion: Rigid| {
        let mut astray = probes.iter().filter(|probe| !surface.is_near(probe.moved(&motion).point, gap));
        astray.nth((ASTRAY * probes.len() as f64) as usize).is_none()
    };
    for pose in poses {
        if !kept.iter().any(|earlier| is_symmetry(earlier.motion.inverse() * pose.motion)) {
            kept.push(pose);
        }
    }
    kept
}
