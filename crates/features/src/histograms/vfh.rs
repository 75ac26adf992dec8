//! The viewpoint feature histogram (Rusu, Bradski, Thibaux and Hsu, 2010).
//!
//! It keeps three habits of PCL 1.13, so that stored histograms match. The second and third blocks use only their
//! middle 15 bins. The fourth is empty unless distances are asked for. The viewpoint's cosines are shortened by d /
//! √(d² + 1) at a distance d, so that block depends on the units.

use std::f64::consts::{PI, TAU};

use sfd_cloud::vector::{add, cross, distance, dot, scale, sub};
use sfd_cloud::{Point, is_finite};

use crate::error::check_viewpoint;
use crate::neighbours::{Distinct, unit};
use crate::{NormalSettings, Result, normals};

const BINS: usize = 45;
const VIEW_BINS: usize = 128;

/// The settings of [`vfh`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct VfhSettings {
    /// For the normals that are not given. Its viewpoint is also the histogram's, which without one is the origin.
    pub normals: NormalSettings,
    /// Fills the fourth block with distances from the centroid, as shares of the greatest. PCL leaves it empty unless
    /// told to fill and normalise it.
    pub distances: bool,
}

/// One histogram of the whole cloud: four blocks of 45 bins for the pairs of the centroid with each point, then 128
/// for the angle between the normals and the direction of the viewpoint.
pub fn vfh(points: &[Point], normals: Option<&[Point]>, settings: &VfhSettings) -> Result<[f32; 308]> {
    let viewpoint = settings.normals.viewpoint.unwrap_or_default();
    check_viewpoint(viewpoint)?;
    let cloud = Distinct::new(points);
    let normals = normals::oriented(&cloud, normals, &settings.normals)?;
    let sight = sub(viewpoint, centroid(cloud.points()).unwrap_or_default());
    // PCL normalises this with a fourth coordinate of one, so from nearby its cosines fall short.
    let direction = scale(sight, (dot(sight, sight) + 1.0).sqrt().recip());
    Ok(vfh_of(cloud.points(), &normals, direction, settings.distances))
}

/// The mean of the finite points, if there are any.
pub fn centroid(points: &[Point]) -> Option<Point> {
    let finite = || points.iter().copied().filter(is_finite);
    let first = finite().next()?;
    let sum = finite().fold([0.0; 3], |sum, point| add(sum, sub(point, first)));
    Some(add(first, scale(sum, (finite().count() as f64).recip())))
}

/// The histogram of finite points, seen from `direction`.
pub(crate) fn vfh_of(points: &[Point], normals: &[Point], direction: Point, distances: bool) -> [f32; 308] {
    // PCL does not bring the mean normal back to unit length.
    let (Some(centre), Some(mean_normal)) = (centroid(points), centroid(normals)) else { return [0.0; 308] };
    let farthest = points.iter().map(|&point| distance(point, centre)).fold(0.0, f64::max);
    let bin = |share: f64, bins: usize| ((share * bins as f64) as usize).min(bins - 1);
    let (count, mut histogram) = (points.len() as f64, [0.0; 308]);
    let pair_share = 100.0 / (count - 1.0).max(1.0);
    for (&point, &normal) in points.iter().zip(normals) {
        histogram[4 * BINS + bin(0.5 * (dot(normal, direction) + 1.0), VIEW_BINS)] += 100.0 / count;
        let Some(features) = features(sub(point, centre), mean_normal, normal) else { continue };
        // PCL 1.13 bins the two cosines over the first feature's range, so they reach only the middle 15 bins.
        for (block, feature) in features.into_iter().enumerate() {
            histogram[block * BINS + bin((feature + PI) / TAU, BINS)] += pair_share;
        }
        if distances {
            histogram[3 * BINS + bin(distance(point, centre) / farthest, BINS)] += pair_share;
        }
    }
    histogram.map(|share| share as f32)
}

/// The features that `pairs` describes, for a first normal of any length.
fn features(offset: Point, first: Point, second: Point) -> Option<[f64; 3]> {
    let line = unit(offset)?;
    let swap = dot(first, line).abs() < dot(second, line).abs();
    let (u, other, line) = if swap { (second, first, scale(line, -1.0)) } else { (first, second, line) };
    let v = unit(cross(line, u))?;
    Some([dot(cross(u, v), other).atan2(dot(u, other)), dot(v, other), dot(u, line)])
}
