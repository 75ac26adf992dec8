//! Thinning on a voxel grid.

use rayon::prelude::*;
use sfd_cloud::vector::{add, scale, sub};
use sfd_cloud::{KdTree, Point, median};

use crate::neighbours::spread;
use crate::{Error, Result};

/// The fewest points that can show a shape.
pub(crate) const FEWEST: usize = 20;

/// A cloud's distinct finite points, moved to lie around the origin.
pub(crate) struct Centred {
    /// Where that was: the median along each axis, which strays do not move.
    pub origin: Point,
    pub index: KdTree,
    pub spacing: f64,
}

/// A point's voxel and its number.
type Member = ([i32; 3], u32);

impl Centred {
    /// `role` names the cloud if it has too few points.
    pub fn new(points: &[Point], role: &'static str) -> Result<Self> {
        let (distinct, _) = KdTree::distinct(points);
        let origin = [0, 1, 2].map(|axis| median(distinct.points().iter().map(|point| point[axis])).unwrap_or(0.0));
        let (index, _) =
            KdTree::distinct(&distinct.points().iter().map(|&point| sub(point, origin)).collect::<Vec<_>>());
        let spacing = sfd_cloud::spacing(index.points()).filter(|spacing| spacing.powi(4).is_normal());
        let spacing = spacing.filter(|_| index.points().len() >= FEWEST).ok_or(Error::TooFew(role))?;
        Ok(Self { origin, index, spacing })
    }

    /// The centroid of each occupied voxel.
    pub fn thin(&self, voxel: f64) -> Vec<Point> {
        thin(self.index.points(), voxel)
    }

    /// The voxel of which the surface fills about `count`, or the spacing if that is larger.
    pub fn voxel_for(&self, count: usize) -> f64 {
        let points = self.index.points();
        let sample = spread(points, 40 * count);
        let mut voxel = 2.0 * self.spacing * (points.len() as f64 / sample.len() as f64).sqrt();
        loop {
            // A voxel with a single point may hold a stray.
            let filled = sorted(sample.clone(), voxel).chunk_by(|a, b| a.0 == b.0).filter(|all| all.len() > 1).count();
            let excess = filled as f64 / count as f64;
            voxel *= excess.sqrt();
            if excess < 1.1 {
                return voxel.max(self.spacing);
            }
        }
    }
}

/// The centroid of each occupied voxel, for points around the origin.
pub(crate) fn thin(points: &[Point], voxel: f64) -> Vec<Point> {
    let centroid = |members: &[Member]| {
        let sum = members.iter().fold([0.0; 3], |sum, member| add(sum, points[member.1 as usize]));
        scale(sum, (members.len() as f64).recip())
    };
    sorted(points.iter(), voxel).chunk_by(|a, b| a.0 == b.0).map(centroid).collect()
}

fn sorted<'a>(points: impl Iterator<Item = &'a Point>, voxel: f64) -> Vec<Member> {
    // The odd shift keeps a face through the origin off the voxels' walls.
    let cell = |point: &Point| point.map(|value| (value / voxel + 0.4142).floor() as i32);
    let mut members: Vec<Member> = points.map(cell).zip(0..).collect();
    members.par_sort_unstable();
    members
}
