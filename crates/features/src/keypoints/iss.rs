//! Intrinsic shape signatures (Zhong, 2009).

use sfd_cloud::vector::sub;
use sfd_cloud::{Eigen, Point, Symmetric};

use crate::error::check_share;
use crate::neighbours::{Distinct, principal_axes};
use crate::{Keypoints, Result};

/// A smallest eigenvalue under this share of the largest is the rounding error of a plane.
const ROUNDING: f64 = 1e-13;

/// The settings of [`iss`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct IssSettings {
    /// Of the neighbourhood whose scatter is measured. By default 6 spacings.
    pub radius: Option<f64>,
    /// A keypoint is the strongest point within this distance. By default two thirds of the radius.
    pub suppression_radius: Option<f64>,
    /// Each eigenvalue must be under this share of the next larger.
    pub ratio: f64,
    /// The fewest points, itself included, that a keypoint has within each radius.
    pub min_neighbours: usize,
    /// Zhong's form: the scatter about the point itself, with each neighbour weighted by the inverse of its density.
    /// Otherwise Open3D's: the plain covariance.
    pub weighted: bool,
}

impl Default for IssSettings {
    fn default() -> Self {
        Self { radius: None, suppression_radius: None, ratio: 0.975, min_neighbours: 5, weighted: false }
    }
}

/// The points whose scatter has three distinct axes, and is locally thickest. The strength is the smallest eigenvalue.
pub fn iss(points: &[Point], settings: &IssSettings) -> Result<Keypoints> {
    let cloud = &Distinct::new(points);
    let ratio = check_share("eigenvalue ratio", settings.ratio)?;
    let radius = cloud.radius("radius", settings.radius, 6.0)?;
    let suppression = cloud.radius("suppression radius", settings.suppression_radius.or(Some(radius / 1.5)), 0.0)?;
    let points = cloud.points();
    let weights = settings.weighted.then(|| cloud.map_within(radius, |_, near| (near.len() as f64).recip()));
    let strengths = cloud.map_within(radius, |place, near| {
        let [low, middle, high] = match &weights {
            Some(weights) => weighted_scatter(points, weights, points[place], near).values,
            None => principal_axes(points, points[place], near).0.values,
        };
        let distinct = middle < ratio * high && low < ratio * middle && low > ROUNDING * high;
        if distinct && near.len() >= settings.min_neighbours { low } else { 0.0 }
    });
    Ok(Keypoints::peaks(cloud, &strengths, 0.0, suppression, settings.min_neighbours))
}

fn weighted_scatter(points: &[Point], weights: &[f64], centre: Point, near: &[u32]) -> Eigen {
    let (mut scatter, mut total) = (Symmetric::default(), 0.0);
    for other in near.iter().map(|&other| other as usize) {
        scatter.add_outer(sub(points[other], centre), weights[other]);
        total += weights[other];
    }
    Eigen::of([scatter.scaled(total.recip())])[0]
}
