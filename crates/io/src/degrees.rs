//! Telling longitude and latitude from lengths.

use sfd_cloud::{Point, is_finite};

/// Heights are in metres while a metre across is 0.00001°, so a cloud in degrees is a needle. A mast 30 m tall and
/// 5 cm thick has a ratio of 600; a house in degrees has 50,000.
const NEEDLE: f64 = 1000.0;

/// Whether a coordinate system, as WKT or an EPSG code, is in degrees; none if it does not say.
pub(crate) fn stated_by(system: &str) -> Option<bool> {
    let system = system.to_uppercase();
    let says = |words: &[&str]| words.iter().any(|word| system.contains(word));
    if says(&["PROJCS[", "PROJCRS[", "PROJECTEDCRS[", "GEOCCS[", "CS[CARTESIAN"]) {
        return Some(false);
    }
    let code = matches!(system.trim(), "EPSG:4326" | "EPSG:4979" | "EPSG:4269" | "EPSG:4258");
    (code || says(&["GEOGCS[", "GEOGCRS[", "CS[ELLIPSOIDAL"])).then_some(true)
}

/// Whether the values are small enough. Files that were projected sometimes keep their old names or system.
pub(crate) fn could_be_degrees(points: &[Point]) -> bool {
    2 * points.iter().filter(|point| point[0].abs().max(point[1].abs()) > 360.0).count() < points.len()
}

/// Whether the points are a needle that stands, away from the origin, where longitude and latitude can be.
pub(crate) fn look_like_degrees(points: &[Point]) -> bool {
    let sample = points.iter().step_by(points.len() / 10_000 + 1).filter(|point| is_finite(point));
    let sample: Vec<&Point> = sample.collect();
    if sample.len() < 4 {
        return false;
    }
    let [(x, width), (y, depth), (_, height)] = [0, 1, 2].map(|axis| {
        let mut values: Vec<f64> = sample.iter().map(|point| point[axis]).collect();
        values.sort_by(f64::total_cmp);
        let outliers = values.len() / 50;
        (values[values.len() / 2].abs(), values[values.len() - 1 - outliers] - values[outliers])
    });
    let across = width.max(depth);
    let on_earth = x.max(y) <= 360.0 && x.min(y) <= 90.0;
    // Under 0.000002° is a hand's breadth: that is rounding on a vertical line, not a survey.
    on_earth && width.min(depth) > 2e-6 && x.max(y) > 20.0 * across && height > NEEDLE * across
}
