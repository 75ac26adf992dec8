//! Telling longitude and latitude from lengths.
//!
//! A coordinate system, or names such as `lon` and `lat`, count only if the numbers lie where longitude and latitude
//! can. Otherwise a cloud is in degrees if it lies there, over 20 widths from the origin, and is either 1,000 times as
//! tall as it is wide, or 10 times and under 0.01 wide or shaped like ground.

use sfd_cloud::{KdTree, Point, is_finite};

use crate::Error;

/// Heights are in metres while a metre across is 0.00001°, so a cloud in degrees is a needle. A mast 30 m tall and
/// 5 cm thick has a ratio of 600; a house in degrees has 50,000.
const NEEDLE: f64 = 1000.0;
/// Gentle ground in degrees is still this many times as tall as it is wide.
const TALL: f64 = 10.0;
/// A kilometre in degrees. As a length it is thinner than any tall thing that is scanned.
const THIN: f64 = 0.01;

/// Refuses longitude and latitude, in which distances and angles mean nothing. `known` is what
/// [`Document::in_degrees`](crate::Document::in_degrees) said of the points, if they came from a file.
pub fn check_not_degrees(points: &[Point], known: Option<bool>) -> Result<(), Error> {
    if known == Some(false) || !are_degrees(points, known == Some(true)) {
        return Ok(());
    }
    Err(Error::Content(
        "the coordinates seem to be degrees of longitude and latitude; project them first, to UTM for instance, with \
         `pdal translate` or `las2las`, or pass --not-degrees if they are lengths"
            .into(),
    ))
}

/// Whether the points are in degrees. Files that were projected sometimes keep their old names or system, so what one
/// has `stated` counts only where the numbers allow it.
pub(crate) fn are_degrees(points: &[Point], stated: bool) -> bool {
    let sample: Vec<Point> = points.iter().step_by(points.len() / 10_000 + 1).copied().filter(is_finite).collect();
    if sample.is_empty() {
        return false;
    }
    let [x, y, z] = [0, 1, 2].map(|axis| Extent::of(sample.iter().map(|point| point[axis]).collect()));
    let on_earth = x.reach.max(y.reach) <= 360.0 && x.reach.min(y.reach) <= 90.0;
    if stated || !on_earth {
        return on_earth;
    }
    // Under 0.000002° is a hand's breadth: that is rounding on a vertical line, not a survey.
    let across = x.length.max(y.length);
    let stands_apart = sample.len() >= 4 && x.length.min(y.length) > 2e-6 && x.reach.max(y.reach) > 20.0 * across;
    let ratio = z.length / across;
    stands_apart && ratio > TALL && (ratio > NEEDLE || across < THIN || is_ground(&sample, z.length))
}

/// Of the values on one axis, less the outliers.
struct Extent {
    length: f64,
    /// From zero to the farther end.
    reach: f64,
}

impl Extent {
    fn of(mut values: Vec<f64>) -> Self {
        values.sort_by(f64::total_cmp);
        let outliers = values.len() / 50;
        let (low, high) = (values[outliers], values[values.len() - 1 - outliers]);
        Self { length: high - low, reach: low.abs().max(high.abs()) }
    }
}

/// Whether neighbours on the map have about the same height. On a wall or a mast they differ by a quarter of it.
fn is_ground(points: &[Point], height: f64) -> bool {
    let (map, _) = KdTree::distinct(&points.iter().map(|&[x, y, _]| [x, y, 0.0]).collect::<Vec<_>>());
    let is_level = |&(&place, &row): &(&Point, &u32)| {
        let neighbour = map.nearest(place, 2).get(1).map(|&(other, _)| points[other as usize][2]);
        neighbour.is_some_and(|other| (other - points[row as usize][2]).abs() < 0.1 * height)
    };
    2 * map.points().iter().zip(map.rows()).filter(is_level).count() > points.len()
}
