//! Clouds to try, and ways to judge the result.

use rand::RngExt;
use rand_distr::StandardNormal;
use sfd_cloud::seeded;
use sfdnet::{Detection, Detector, Point};

pub fn detect(points: &[Point]) -> Detection {
    Detector::load("scan").unwrap().detect(points).unwrap()
}

pub fn uniform(count: usize) -> impl Iterator<Item = Point> {
    seeded(0, "uniform").random_iter().take(count)
}

pub fn square(count: usize) -> Vec<Point> {
    uniform(count).map(|[x, y, _]| [x, y, 0.0]).collect()
}

pub fn cube(count: usize) -> Vec<Point> {
    let onto_face = |(index, mut point): (usize, Point)| {
        point[index % 3] = (index % 2) as f64;
        point
    };
    uniform(count).enumerate().map(onto_face).collect()
}

pub fn sphere(count: usize) -> Vec<Point> {
    noisy(&vec![[0.0; 3]; count], 1.0)
        .into_iter()
        .map(|point| nalgebra::Vector3::from(point).normalize().into())
        .collect()
}

/// A ceiling one unit above a rotating laser, with `rings` of `around` points each.
pub fn rings(rings: usize, around: usize) -> Vec<Point> {
    let hit = |index: usize| {
        let radius = (1.2 * (index / around + 1) as f64 / rings as f64).tan();
        let (sin, cos) = (std::f64::consts::TAU * (index % around) as f64 / around as f64).sin_cos();
        [radius * cos, radius * sin, 1.0]
    };
    (0..rings * around).map(hit).collect()
}

pub fn noisy(points: &[Point], sigma: f64) -> Vec<Point> {
    let mut random = seeded(0, &format!("noise {sigma}"));
    points.iter().map(|point| point.map(|value| value + sigma * random.sample::<f64, _>(StandardNormal))).collect()
}

/// From a point on or near the unit cube to its nearest edge.
pub fn from_edge(point: &Point) -> f64 {
    let mut gaps = point.map(|value| value.abs().min((1.0 - value).abs()));
    gaps.sort_by(f64::total_cmp);
    gaps[0].hypot(gaps[1])
}

/// The share of the `chosen` points that have their flag set.
pub fn share(flags: &[bool], points: &[Point], chosen: impl Fn(&Point) -> bool) -> f64 {
    let flags: Vec<bool> = flags.iter().zip(points).filter(|pair| chosen(pair.1)).map(|pair| *pair.0).collect();
    flags.iter().filter(|&&flag| flag).count() as f64 / flags.len() as f64
}

/// The sharp F1 against a band of `width` around the edges of the `clean` cube.
pub fn f1(sharp: &[bool], clean: &[Point], width: f64) -> f64 {
    let truth = clean.iter().map(|point| from_edge(point) < width);
    let hits = truth.clone().zip(sharp).filter(|&(truth, &sharp)| truth && sharp).count();
    200.0 * hits as f64 / (truth.filter(|&truth| truth).count() + sharp.iter().filter(|&&sharp| sharp).count()) as f64
}
