//! The source and the target, thinned to common grids.

use sfd_cloud::KdTree;

use super::hull::Hull;
use super::icp::Icp;
use super::surface::{Flatness, Surface};
use crate::error::check_length;
use crate::voxels::{Centred, FEWEST, thin};
use crate::{Error, Result};

/// About how many voxels the smaller cloud fills, and the most that the larger may.
const VOXELS: usize = 2500;
const MOST_VOXELS: usize = 50_000;

/// Each cloud on a coarse grid for matching, and on a fine one for fitting. Side 0 is the source.
pub(super) struct Scans {
    pub coarse: [Surface; 2],
    pub coarse_voxel: f64,
    pub surfaces: [Surface; 2],
    pub voxel: f64,
    /// A sample this near to the other surface lies on it.
    pub tolerance: f64,
    /// For each of the surfaces' samples, whether its scan goes on all around it.
    pub interior: [Vec<bool>; 2],
    pub hulls: [Hull; 2],
}

impl Scans {
    pub fn new(clouds: &[Centred; 2], coarse_voxel: Option<f64>) -> Result<Self> {
        let spacing = clouds[0].spacing.max(clouds[1].spacing);
        let voxels_for = |count| clouds.each_ref().map(|cloud| cloud.voxel_for(count));
        let ([a, b], [c, d]) = (voxels_for(VOXELS), voxels_for(MOST_VOXELS));
        let finest = c.max(d);
        let coarse_voxel = check_length("voxel", coarse_voxel.unwrap_or(a.min(b).max(finest)))?;
        if coarse_voxel < finest && finest > spacing {
            let range = "large enough for each cloud to fit in 50,000 voxels";
            return Err(Error::Setting { name: "voxel", range, value: coarse_voxel });
        }
        let (coarse_voxel, voxel) = (coarse_voxel.max(spacing), spacing.max(coarse_voxel / 2.5));
        let thinned = clouds.each_ref().map(|cloud| KdTree::new(&cloud.thin(voxel)));
        let Flatness { radius, noise } = Flatness::of(thinned.each_ref(), voxel);
        let fitted = |points: &KdTree, support, radius| {
            Surface::fitted(points, support, radius).weighted_by_rarity(coarse_voxel)
        };
        let coarse = thinned.each_ref().map(|points| {
            fitted(&KdTree::new(&thin(points.points(), coarse_voxel)), points, radius.max(1.5 * coarse_voxel))
        });
        let surfaces = thinned.each_ref().map(|points| fitted(points, points, radius));
        for (side, role) in ["source", "target"].into_iter().enumerate() {
            if coarse[side].samples.len().min(surfaces[side].samples.len()) < FEWEST {
                return Err(Error::TooSmall(role));
            }
        }
        let tolerance = (2.5 * noise).max(0.3 * voxel);
        let interior = surfaces.each_ref().map(Surface::interior);
        let hulls = surfaces.each_ref().map(|surface| Hull::new(surface.index.points(), 0.5 * tolerance));
        Ok(Self { coarse, coarse_voxel, surfaces, voxel, tolerance, interior, hulls })
    }

    pub fn onto(&self, side: usize) -> Icp<'_> {
        Icp { target: &self.surfaces[side], reach: 2.0 * self.voxel + self.tolerance, tolerance: self.tolerance }
    }

    /// For a motion that is up to about `voxels` of the coarse grid off.
    pub fn roughly_onto(&self, side: usize, voxels: f64) -> Icp<'_> {
        let reach = voxels * self.coarse_voxel;
        Icp { target: &self.coarse[side], reach, tolerance: self.tolerance.max(0.25 * reach) }
    }

    /// A point that is farther than this from every sample of a surface is not on it.
    pub fn gap(&self) -> f64 {
        self.tolerance.hypot(1.5 * self.voxel)
    }
}
