//! Whether a pose is an alignment. Any two scans have a best pose, and most man-made things share a plane or two.

use nalgebra::Translation3;
use rayon::prelude::*;
use sfd_cloud::vector::squared_distance;

use super::Rigid;
use super::constraint::Hold;
use super::icp::Icp;
use super::surface::{Sample, Surface};
use crate::{Error, Result};

/// A motion that is resisted less than this is free.
const FREE: f64 = 0.003;

/// The source and the target on one fine grid.
pub(super) struct Scans {
    pub surfaces: [Surface; 2],
    pub voxel: f64,
    /// A sample this near to the other surface lies on it.
    pub tolerance: f64,
}

/// How the samples of one surface lie on the other, as shares of them all.
#[derive(Default)]
pub(super) struct Agreement {
    /// Those that lie on it; and the same, with each counted by how closely.
    overlap: f64,
    fit: f64,
    /// Those that hover over it or pass through it.
    clash: f64,
}

impl Agreement {
    /// A wrong pose often has the larger overlap, so a little clash outweighs a lot of that.
    pub fn score(&self) -> f64 {
        self.fit - 8.0 * self.clash
    }
}

impl Scans {
    pub fn onto(&self, side: usize) -> Icp<'_> {
        Icp { target: &self.surfaces[side], reach: 2.0 * self.voxel + self.tolerance, tolerance: self.tolerance }
    }

    pub fn agreement(&self, samples: &[Sample], motion: &Rigid, onto: usize) -> Agreement {
        let (icp, share, mut agreement) = (self.onto(onto), (samples.len() as f64).recip(), Agreement::default());
        for moved in samples.iter().map(|sample| sample.moved(motion)) {
            if let Some((_, fit)) = icp.fit(&moved) {
                agreement.overlap += share;
                agreement.fit += fit * share;
            } else if let Some(place) = icp.target.nearest(moved.point, icp.reach + 2.0 * self.tolerance, |_| true) {
                // Past the rim of what the other scan saw, the nearest sample is off to the side.
                let nearest = &icp.target.samples[place];
                let height = nearest.height(moved.point).abs();
                let is_over = squared_distance(nearest.point, moved.point) - height * height < 0.5 * self.voxel.powi(2);
                agreement.clash += if is_over && height > self.tolerance.max(0.8 * self.voxel) { share } else { 0.0 };
            }
        }
        agreement
    }

    /// The source's overlap and whether that is round, or why the motion is no alignment.
    pub fn judge(&self, motion: &Rigid, min_overlap: f64) -> Result<(f64, bool)> {
        let [source, target] = self.surfaces.each_ref().map(|surface| surface.some(20_000));
        let (forth, back) = (self.agreement(&source, motion, 1), self.agreement(&target, &motion.inverse(), 0));
        let overlap = forth.overlap.max(back.overlap);
        let clash = (forth.clash + back.clash) / (forth.overlap + back.overlap);
        // Noise hides differences, so noisy scans may show fewer.
        let allowed = 0.3 * overlap / (1.0 + 0.75 * self.tolerance / self.voxel);
        let hold = Hold::of(&self.onto(1).pairs(&source, motion));
        let reason = if overlap < min_overlap || forth.overlap == 0.0 {
            format!("at best {:.0}% of a cloud lies on the other", 100.0 * overlap)
        } else if self.by_chance(motion) {
            "the clouds fill a volume, and fit about as well in any pose".into()
        } else if clash + 0.3 * self.parting(motion) > allowed {
            "in the best pose the surfaces touch, but their shapes differ".into()
        } else if hold.shift.min(hold.motions[1]) < FREE {
            "the surfaces slide along each other, as planes, cylinders and spheres do".into()
        } else {
            return Ok((forth.overlap.min(1.0), hold.motions[0] < FREE));
        };
        Err(Error::NoAlignment(reason))
    }

    /// Whether no small shift spoils the fit, as one must for surfaces.
    fn by_chance(&self, motion: &Rigid) -> bool {
        let (icp, samples) = (self.onto(1), self.surfaces[0].some(2000));
        let shifted = |signs: [f64; 3]| Translation3::from(signs.map(|sign| 1.5 * sign * self.tolerance)) * motion;
        let diagonals = [[1.0, 1.0, 1.0], [1.0, -1.0, -1.0], [-1.0, 1.0, -1.0], [-1.0, -1.0, 1.0]];
        let score = icp.score(&samples, motion);
        diagonals.into_iter().all(|signs| icp.score(&samples, &shifted(signs)) > 0.6 * score)
    }

    /// Where a true overlap ends, one of the scans ends. Where a false one does, both go on, each its own way.
    /// This is the share of the samples just outside the overlap that have such a sample of the other scan nearby.
    fn parting(&self, motion: &Rigid) -> f64 {
        let (on, motions) = (1.2 * self.voxel.hypot(self.tolerance), [*motion, motion.inverse()]);
        let near = on + 1.5 * self.voxel.max(self.tolerance);
        let fringes = [0, 1].map(|side| {
            let is_fringe = |sample: &&Sample| {
                let (other, point) = (&self.surfaces[1 - side], sample.moved(&motions[side]).point);
                !other.is_near(point, on) && other.is_near(point, near)
            };
            Surface::new(&self.surfaces[side].samples.par_iter().filter(is_fringe).copied().collect::<Vec<_>>())
        });
        let parted = |side: usize| {
            let moved = fringes[side].samples.iter().map(|sample| sample.moved(&motions[side]));
            moved.filter(|moved| fringes[1 - side].is_near(moved.point, near)).count()
        };
        // Scans that overlap wholly have only noise for a fringe.
        let floor = 0.05 * self.surfaces[0].samples.len().min(self.surfaces[1].samples.len()) as f64;
        (parted(0) + parted(1)) as f64 / ((fringes[0].samples.len() + fringes[1].samples.len()) as f64 + floor)
    }
}
