//! Harris corners, of the normals alone or with the gradient of an intensity.

use nalgebra::{Matrix3, Matrix6, Vector3, Vector6};
use sfd_cloud::vector::{cross, dot, sub};
use sfd_cloud::{Point, Symmetric};

use crate::error::{check_count, check_share};
use crate::neighbours::{Distinct, spread};
use crate::{Keypoints, NormalSettings, Result, normals};

/// The fewest points, itself included, around a corner.
const FEWEST: usize = 5;

/// The settings of [`harris_3d`] and [`harris_6d`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct HarrisSettings {
    /// Of the neighbourhood whose normals are compared. By default 4 spacings.
    pub radius: Option<f64>,
    /// A keypoint is the strongest point within this distance. By default 1.5 radii.
    pub suppression_radius: Option<f64>,
    /// The response that a keypoint exceeds. By default 0.002 in 3D and 0.03 in 6D.
    pub threshold: Option<f64>,
    /// For the normals that are not given.
    pub normals: NormalSettings,
}

impl HarrisSettings {
    /// The peaks of `response`, which is given a neighbourhood.
    fn peaks(
        &self,
        cloud: &Distinct,
        radius: f64,
        default_threshold: f64,
        response: impl Fn(&[u32]) -> f64 + Sync,
    ) -> Result<Keypoints> {
        let threshold = check_share("threshold", self.threshold.unwrap_or(default_threshold))?;
        let suppression = cloud.radius("suppression radius", self.suppression_radius.or(Some(1.5 * radius)), 0.0)?;
        let strengths = cloud.map_within(radius, |_, near| if near.len() < FEWEST { 0.0 } else { response(near) });
        Ok(Keypoints::peaks(cloud, &strengths, threshold, suppression, 1))
    }

    fn radius(&self, cloud: &Distinct) -> Result<f64> {
        cloud.radius("radius", self.radius, 4.0)
    }
}

/// The points around which the normals span all three directions. The strength is PCL's Harris response, which for
/// unit normals is the determinant of their second moments: at most 1/27.
pub fn harris_3d(points: &[Point], normals: Option<&[Point]>, settings: &HarrisSettings) -> Result<Keypoints> {
    let cloud = Distinct::new(points);
    let radius = settings.radius(&cloud)?;
    let normals = normals::unoriented(&cloud, normals, settings.normals.radius)?;
    settings.peaks(&cloud, radius, 0.002, |near| {
        let mut moments = Symmetric::default();
        near.iter().for_each(|&other| moments.add_outer(normals[other as usize], 1.0));
        let [xx, yy, zz, xy, xz, yz] = moments.scaled((near.len() as f64).recip()).0;
        dot([xx, xy, xz], cross([xy, yy, yz], [xz, yz, zz]))
    })
}

/// Corners of the shape, of the `intensity`, or where an edge of one crosses an edge of the other. The strength is the
/// third largest eigenvalue of the second moments of normal and gradient together. The intensity's units do not matter.
pub fn harris_6d(
    points: &[Point],
    normals: Option<&[Point]>,
    intensity: &[f64],
    settings: &HarrisSettings,
) -> Result<Keypoints> {
    check_count("intensities", intensity.len(), points.len())?;
    let cloud = Distinct::new(points);
    let radius = settings.radius(&cloud)?;
    let normals = normals::oriented(&cloud, normals, &settings.normals)?;
    let gradients = gradients(&cloud, &normals, &cloud.by_place(intensity), 0.75 * radius);
    settings.peaks(&cloud, radius, 0.03, |near| {
        let mut moments = Matrix6::zeros();
        for other in near.iter().map(|&other| other as usize) {
            let both = Vector6::from_column_slice([normals[other], gradients[other]].as_flattened());
            moments += both * both.transpose();
        }
        let mut values = (moments / near.len() as f64).symmetric_eigenvalues();
        values.as_mut_slice().sort_by(f64::total_cmp);
        values[3]
    })
}

/// The slope of the intensity along the surface, in its whole range over `radius`, and bent so as to stay under one.
fn gradients(cloud: &Distinct, normals: &[Point], intensity: &[f64], radius: f64) -> Vec<Point> {
    let (points, range) = (cloud.points(), range(intensity));
    cloud.map_within(radius, |place, near| {
        let normal = Vector3::from(normals[place]);
        let known = || near.iter().map(|&other| other as usize).filter(|&other| intensity[other].is_finite());
        let along = |other: usize| {
            let offset = Vector3::from(sub(points[other], points[place])) / radius;
            offset - normal * normal.dot(&offset)
        };
        let count = known().count() as f64;
        let centre = known().map(along).sum::<Vector3<f64>>() / count;
        let mean = known().map(|other| intensity[other]).sum::<f64>() / count;
        // The small diagonal settles the normal's direction, and a neighbourhood that is only a line.
        let (mut scatter, mut trend) = (Matrix3::identity() * (0.01 * count), Vector3::zeros());
        for other in known() {
            let offset = along(other) - centre;
            scatter += offset * offset.transpose();
            trend += offset * ((intensity[other] - mean) / range);
        }
        let slope = scatter.try_inverse().unwrap_or_default() * trend;
        let bent = slope / (1.0 + slope.norm_squared()).sqrt();
        if bent.norm().is_finite() { bent.into() } else { [0.0; 3] }
    })
}

/// The spread of the values, without the hundredth at each end unless that is all there is.
fn range(values: &[f64]) -> f64 {
    let mut values: Vec<f64> = spread(values, 100_000).copied().filter(|value| value.is_finite()).collect();
    values.sort_unstable_by(f64::total_cmp);
    let without = |ends: usize| Some(values.iter().nth_back(ends)? - values.get(ends)?).filter(|&range| range > 0.0);
    without(values.len() / 100).or(without(0)).unwrap_or(f64::INFINITY)
}
