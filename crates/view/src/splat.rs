//! From points to discs.

use sfd_cloud::vector::{distance, sub};
use sfd_cloud::{Eigen, KdTree, Moments, Point};

use crate::Mark;
use crate::frame::quantiles;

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
    pub colour: [u8; 3],
}

impl Splat {
    /// Light grey, and not marked.
    pub fn plain(centre: Point, normal: Point, radius: f64) -> Self {
        Self { centre, normal, radius, mark: Mark::Plain, colour: [232, 235, 240] }
    }
}

/// One disc for each distinct finite point, which `paint` is given with its row.
pub(crate) fn of(points: &[Point], paint: impl Fn(&mut Splat, usize)) -> Vec<Splat> {
    let (index, _) = KdTree::distinct(points);
    let mut splats = fitted(&index, index.points());
    splats.iter_mut().zip(index.rows()).for_each(|(splat, &row)| paint(splat, row as usize));
    splats
}

/// A plain disc at each of the `centres`, in the surface that the index holds.
pub(crate) fn fitted(index: &KdTree, centres: &[Point]) -> Vec<Splat> {
    let places = index.points();
    if places.is_empty() {
        return Vec::new();
    }
    let mut splats = index.map_nearest(centres, NEIGHBOURS.min(places.len()), |at, nearest| {
        let (centre, mut moments) = (centres[at], Moments::default());
        nearest.iter().for_each(|&other| moments.add(sub(places[other as usize], centre)));
        let reach = nearest.last().map_or(0.0, |&furthest| distance(places[furthest as usize], centre));
        let [Eigen { values, axes }] = Eigen::of([moments.covariance()]);
        // Discs at a crease or in clutter would stick out, so the thicker the neighbourhood, the smaller they are.
        let thickness = (values[0] / values[2].max(f64::MIN_POSITIVE)).sqrt();
        Splat::plain(centre, axes[0], COVER * reach * (1.0 - 0.7 * thickness))
    });
    let [usual] = quantiles(splats.iter().map(|splat| splat.radius), [0.7]);
    for splat in splats.iter_mut().filter(|splat| splat.radius > WIDEST * usual) {
        splat.radius = (WIDEST * usual * (WIDEST * usual / splat.radius)).max(usual);
    }
    splats
}
