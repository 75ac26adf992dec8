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

/// The `poses` of a source on a target that differ from each earlier one in more than a symmetry of both together. Two
/// halves of a symmetric part have none by themselves.
pub(super) fn distinct_together([source, target]: &[Surface; 2], gap: f64, poses: Vec<Candidate>) -> Vec<Candidate> {
    let (probes, mut kept) = ([source, target].map(|surface| surface.drawn(2000)), Vec::<Candidate>::new());
    // Whether one side, once it is `moved`, lies on what the two make in this `pose`.
    let is_covered = |side: usize, moved: Rigid, pose: Rigid| {
        let to_source = pose.inverse() * moved;
        let mut astray = probes[side].iter().filter(|probe| {
            !target.is_near(probe.moved(&moved).point, gap) && !source.is_near(probe.moved(&to_source).point, gap)
        });
        astray.nth((ASTRAY * probes[side].len() as f64) as usize).is_none()
    };
    let is_same = |a: Rigid, b: Rigid| is_covered(0, a, b) && is_covered(0, b, a) && is_covered(1, b * a.inverse(), a);
    for pose in poses {
        if !kept.iter().any(|earlier| is_same(earlier.motion, pose.motion)) {
            kept.push(pose);
        }
    }
    kept
}
