//! Seeded clouds, and ways to disturb them.

use nalgebra::{Rotation3, Vector3};
use rand::RngExt;
use rand::seq::SliceRandom;
use rand_distr::StandardNormal;
use sfd_cloud::{Point, seeded};

/// Points on the cube from -1 to 1.
pub fn cube(count: usize) -> Vec<Point> {
    let mut random = seeded(1, "cube");
    let on_face = |face: usize| {
        let mut point = [(); 3].map(|()| random.random_range(-1.0..1.0));
        point[face % 3] = if face % 6 < 3 { 1.0 } else { -1.0 };
        point
    };
    (0..count).map(on_face).collect()
}

/// The spacing of [`cube`].
pub fn cube_spacing(count: usize) -> f64 {
    (24.0 / count as f64).sqrt()
}

/// How far a point of the cube is from an edge.
pub fn from_edge(point: Point) -> f64 {
    let mut sizes = point.map(f64::abs);
    sizes.sort_by(f64::total_cmp);
    1.0 - sizes[1]
}

/// Points on the square from -1 to 1.
pub fn square(count: usize) -> Vec<Point> {
    let mut random = seeded(1, "square");
    (0..count).map(|_| [random.random_range(-1.0..1.0), random.random_range(-1.0..1.0), 0.0]).collect()
}

pub fn grid(side: usize) -> Vec<Point> {
    (0..side * side).map(|i| [(i % side) as f64, (i / side) as f64, 0.0]).collect()
}

pub fn line(count: usize) -> Vec<Point> {
    (0..count).map(|i| [0.3, 0.5, -0.2].map(|slope| slope * i as f64)).collect()
}

pub fn noisy(points: &[Point], sigma: f64) -> Vec<Point> {
    let mut random = seeded(1, "noise");
    points.iter().map(|point| point.map(|x| x + sigma * random.sample::<f64, _>(StandardNormal))).collect()
}

/// How much [`moved`] enlarges.
pub const ENLARGED: f64 = 3.7;

/// Turned, mirrored, enlarged, and shifted to survey coordinates.
pub fn moved(points: &[Point]) -> Vec<Point> {
    let turn = Rotation3::from_euler_angles(0.3, -1.1, 2.0);
    points.iter().map(|&point| (turn * Vector3::from(point) * -ENLARGED).add_scalar(5e6).into()).collect()
}

/// The points in another order, and the row that each came from.
pub fn shuffled(points: &[Point]) -> (Vec<Point>, Vec<usize>) {
    let mut rows: Vec<usize> = (0..points.len()).collect();
    rows.shuffle(&mut seeded(1, "shuffle"));
    (rows.iter().map(|&row| points[row]).collect(), rows)
}

pub fn with_outlier(points: &[Point]) -> Vec<Point> {
    [points, &[[1e12, -3e11, 5.0]]].concat()
}

pub fn on_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
}

/// The share of rows in which no value differs by more than `tolerance`.
pub fn share_alike<T: AsRef<[f32]>>(a: &[T], b: &[T], tolerance: f32) -> f64 {
    assert_eq!(a.len(), b.len());
    let alike = |(a, b): &(&T, &T)| a.as_ref().iter().zip(b.as_ref()).all(|(a, b)| (a - b).abs() <= tolerance);
    a.iter().zip(b).filter(alike).count() as f64 / a.len() as f64
}
