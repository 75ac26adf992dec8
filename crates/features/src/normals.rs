//! Unit normals, from a file or from the points.

use sfd_cloud::Point;
use sfd_cloud::vector::sub;

use crate::Result;
use crate::error::{check_count, check_viewpoint};
use crate::neighbours::{Distinct, facing, principal_axes, unit};
use crate::orient::orient;

/// A point with fewer within the radius takes this many nearest instead.
const FEWEST: usize = 6;

/// How normals are estimated.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct NormalSettings {
    /// A plane is fitted to the points within this distance. By default 3 spacings.
    pub radius: Option<f64>,
    /// Where the sensor stood: every normal faces it. Without it neighbours are made to agree, and point outwards.
    pub viewpoint: Option<Point>,
}

/// A unit normal for each row, consistently oriented; zeros for a row that is not finite.
pub fn normals(points: &[Point], settings: &NormalSettings) -> Result<Vec<Point>> {
    complete_normals(points, None, settings)
}

/// The `given` normals at unit length, with an estimate for each that is missing, zero or not finite.
pub fn complete_normals(points: &[Point], given: Option<&[Point]>, settings: &NormalSettings) -> Result<Vec<Point>> {
    let cloud = Distinct::new(points);
    Ok(cloud.by_row(&oriented(&cloud, given, settings)?, [0.0; 3]))
}

/// [`complete_normals`], by place.
pub(crate) fn oriented(cloud: &Distinct, given: Option<&[Point]>, settings: &NormalSettings) -> Result<Vec<Point>> {
    complete(cloud, given, || {
        let mut normals = estimate(cloud, settings.radius)?;
        if let Some(viewpoint) = settings.viewpoint {
            check_viewpoint(viewpoint)?;
            let pairs = normals.iter_mut().zip(cloud.points());
            pairs.for_each(|(normal, &point)| *normal = facing(*normal, sub(viewpoint, point)));
        } else {
            orient(&cloud.index, &mut normals);
        }
        Ok(normals)
    })
}

/// The same, for uses in which their signs do not matter.
pub(crate) fn unoriented(cloud: &Distinct, given: Option<&[Point]>, radius: Option<f64>) -> Result<Vec<Point>> {
    complete(cloud, given, || estimate(cloud, radius))
}

fn complete(
    cloud: &Distinct,
    given: Option<&[Point]>,
    estimate: impl FnOnce() -> Result<Vec<Point>>,
) -> Result<Vec<Point>> {
    let Some(given) = given else { return estimate() };
    check_count("normals", given.len(), cloud.rows())?;
    let given: Vec<Option<Point>> = cloud.by_place(given).into_iter().map(unit).collect();
    if let Some(all) = given.iter().copied().collect() {
        return Ok(all);
    }
    let estimates = estimate()?;
    Ok(cloud.index.map_nearest(cloud.points(), 16, |place, near| {
        let guide = near.iter().find_map(|&other| given[other as usize]);
        given[place].unwrap_or(guide.map_or(estimates[place], |guide| facing(estimates[place], guide)))
    }))
}

fn estimate(cloud: &Distinct, radius: Option<f64>) -> Result<Vec<Point>> {
    let points = cloud.points();
    Ok(cloud.map_within(cloud.radius("normal radius", radius, 3.0)?, |place, near| {
        let normal = |near: &[u32]| principal_axes(points, points[place], near).0.axes[0];
        if near.len() >= FEWEST { normal(near) } else { normal(&cloud.index.nearest_places(points[place], FEWEST)) }
    }))
}
