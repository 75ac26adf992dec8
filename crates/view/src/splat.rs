//! From points to discs.

use sfd_cloud::vector::{distance, dot, sub};
use sfd_cloud::{Eigen, Index, Moments, Point};

use crate::Mark;

const NEIGHBOURS: usize = 16;
/// A disc's radius over the distance to the furthest of its neighbours. Smaller leaves holes between random samples.
const COVER: f64 = 0.72;
/// How many times the usual radius a disc may have. A lone point is no surface.
const WIDEST: f64 = 2.0;

/// A disc in the surface.
#[derive(Clone, Copy)]
pub(crate) struct Splat {
    pub centre: Point,
    /// Of unit length, and of either sign.
    pub normal: Point,
    pub radius: f64,
    pub mark: Mark,
}

/// One disc for each distinct finite point.
pub(crate) fn of(points: &[Point], marks: &[Mark]) -> Vec<Splat> {
    let (index, _) = Index::distinct(points);
    let places = index.points();
    if places.is_empty() {
        return Vec::new();
    }
    let mut splats = index.map_nearest(places, NEIGHBOURS.min(places.len()), |place, nearest| {
        let (centre, mut moments) = (places[place], Moments::default());
        nearest.iter().for_each(|&other| moments.add(sub(places[other as usize], centre)));
        let reach = nearest.last().map_or(0.0, |&furthest| distance(places[furthest as usize], centre));
        let mark = marks[index.rows()[place] as usize];
        let [Eigen { values, axes }] = Eigen::of([moments.covariance()]);
        // Discs at a crease or in clutter would stick out, so the thicker the neighbourhood, the smaller they are.
        let thickness = (values[0] / values[2].max(f64::MIN_POSITIVE)).sqrt();
        Splat { centre, normal: axes[0], radius: COVER * reach * (1.0 - 0.7 * thickness), mark }
    });
    let [usual] = quantiles(splats.iter().map(|splat| splat.radius), [0.7]);
    for splat in splats.iter_mut().filter(|splat| splat.radius > WIDEST * usual) {
        splat.radius = (WIDEST * usual * (WIDEST * usual / splat.radius)).max(usual);
    }
    splats
}

/// Drops the top of the cloud, and the walls that stand between its middle and the camera.
pub(crate) fn cut_away(splats: &mut Vec<Splat>, to_camera: Point) {
    let ranges = [0, 1, 2].map(|axis| quantiles(splats.iter().map(|splat| splat.centre[axis]), [0.02, 0.98]));
    let (middle, [floor, ceiling]) = (ranges.map(|[low, high]| (low + high) / 2.0), ranges[2]);
    let shortest = (ranges[0][1] - ranges[0][0]).min(ranges[1][1] - ranges[1][0]);
    splats.retain(|splat| {
        let height = (splat.centre[2] - floor) / (ceiling - floor);
        let outwards = dot(splat.normal, sub(splat.centre, middle));
        let upright = splat.normal[2].abs() < 0.7;
        let shows_its_back = outwards * dot(splat.normal, to_camera) > 0.0 && outwards.abs() > 0.25 * shortest;
        let hidden = height > 0.85 || (height > 0.1 && upright && shows_its_back);
        !hidden
    });
}

/// The values that these fractions of all values lie below; zeros if there are none.
pub(crate) fn quantiles<const N: usize>(values: impl Iterator<Item = f64>, fractions: [f64; N]) -> [f64; N] {
    let mut values: Vec<f64> = values.collect();
    let Some(last) = values.len().checked_sub(1) else { return [0.0; N] };
    fractions
        .map(|fraction| *values.select_nth_unstable_by((fraction * last as f64).round() as usize, f64::total_cmp).1)
}
