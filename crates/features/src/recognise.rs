//! Which known part a cloud shows, by the nearest viewpoint feature histogram.

use std::collections::HashMap;
use std::f64::consts::PI;

use rayon::prelude::*;
use serde::Serialize;
use sfd_cloud::Point;
use sfd_cloud::vector::{dot, perpendiculars, scale};

use crate::histograms::vfh_of;
use crate::neighbours::{Distinct, facing, unit};
use crate::voxels::Centred;
use crate::{NormalSettings, Result, centroid, normals};

/// A whole part is looked at from this many directions.
const VIEWS: usize = 120;

/// About how many points a cloud is thinned to.
const POINTS: usize = 4000;

/// The normals of a closed surface cancel out. Those of one view have a mean at least this long.
const ONE_SIDED: f64 = 0.3;

/// What a part looks like, whatever its pose and size: the histograms of its views.
#[derive(Clone, Debug, PartialEq)]
pub struct Appearance {
    views: Vec<[f32; 308]>,
    whole: bool,
}

/// How like a known part a cloud is.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Match {
    /// Its position among the known parts.
    pub part: usize,
    /// The chi-squared distance between histograms, from 0 for equal ones to 1.
    pub distance: f64,
}

impl Appearance {
    /// Of one part without its surroundings: its whole surface, or a single view of it.
    pub fn of(points: &[Point]) -> Result<Self> {
        let centred = Centred::new(points, "cloud")?;
        let voxel = centred.voxel_for(POINTS);
        let cloud = Distinct::new(&centred.thin(voxel));
        let points = cloud.points();
        let normals = normals::oriented(&cloud, None, &NormalSettings { radius: Some(2.5 * voxel), viewpoint: None })?;
        let mean = centroid(&normals).unwrap_or_default();
        let whole = dot(mean, mean) < ONE_SIDED * ONE_SIDED;
        let views = if whole {
            let look = |view| look(points, &normals, direction(view), voxel);
            (0..VIEWS).into_par_iter().map(look).collect()
        } else {
            // A view does not say from which side it was taken.
            let side = |sign| seen_from_mean(points, &normals.iter().map(|&n| scale(n, sign)).collect::<Vec<_>>());
            vec![side(1.0), side(-1.0)]
        };
        Ok(Self { views, whole })
    }

    /// Between the nearest two views or, for two whole parts, the mean from each view to its nearest.
    pub fn distance(&self, known: &Self) -> f64 {
        let nearest = |view| known.views.iter().map(|other| chi_squared(view, other)).fold(1.0, f64::min);
        let distances = self.views.iter().map(nearest);
        if self.whole && known.whole { distances.sum::<f64>() / VIEWS as f64 } else { distances.fold(1.0, f64::min) }
    }
}

/// Every known part, the most alike first.
pub fn recognise(cloud: &Appearance, known: &[Appearance]) -> Vec<Match> {
    let compare = |(part, known)| Match { part, distance: cloud.distance(known) };
    let mut matches: Vec<Match> = known.par_iter().enumerate().map(compare).collect();
    matches.sort_by(|a, b| a.distance.total_cmp(&b.distance));
    matches
}

/// One of [`VIEWS`] directions that cover the sphere evenly.
fn direction(view: usize) -> Point {
    let z = 1.0 - (2 * view + 1) as f64 / VIEWS as f64;
    let ((sin, cos), radius) = ((view as f64 * PI * (3.0 - 5f64.sqrt())).sin_cos(), (1.0 - z * z).sqrt());
    [radius * cos, radius * sin, z]
}

/// The histogram of what a depth buffer shows from far off in `direction`.
fn look(points: &[Point], normals: &[Point], direction: Point, voxel: f64) -> [f32; 308] {
    let axes = perpendiculars(direction);
    let pixel = |point: Point| axes.map(|axis| (dot(point, axis) / (1.5 * voxel)).floor() as i32);
    let mut front = HashMap::new();
    for &point in points {
        let height = front.entry(pixel(point)).or_insert(f64::NEG_INFINITY);
        *height = dot(point, direction).max(*height);
    }
    let visible = points.iter().zip(normals).filter(|&(&point, &normal)| {
        dot(point, direction) > front[&pixel(point)] - 3.0 * voxel && dot(normal, direction) > -0.1
    });
    let (points, normals): (Vec<Point>, Vec<Point>) =
        visible.map(|(&point, &normal)| (point, facing(normal, direction))).unzip();
    seen_from_mean(&points, &normals)
}

/// The mean normal stands in for the direction of the viewpoint, so that a scan need not say where that was.
fn seen_from_mean(points: &[Point], normals: &[Point]) -> [f32; 308] {
    vfh_of(points, normals, centroid(normals).and_then(unit).unwrap_or_default(), true)
}

fn chi_squared(a: &[f32; 308], b: &[f32; 308]) -> f64 {
    let (apart, total) = a.iter().zip(b).fold((0.0, 0.0), |(apart, total), (a, b)| {
        (apart + (a - b) * (a - b) / (a + b).max(f32::MIN_POSITIVE), total + a + b)
    });
    f64::from(apart / total.max(f32::MIN_POSITIVE))
}
