//! Surfaces with known answers, and motions.

use nalgebra::{Isometry3, Matrix4, Point3, Vector3};
use rand::RngExt;
use rand_distr::StandardNormal;
use sfd_cloud::vector::{add, dot, scale};
use sfd_cloud::{Point, seeded};
use sfd_features::Transform;

pub type Motion = Isometry3<f64>;

/// A box, by its lowest and highest corners.
pub type Block = [Point; 2];

pub const CUBE: [Block; 1] = [[[0.0; 3], [1.0; 3]]];

/// It has no symmetry.
pub const BRACKET: [Block; 3] =
    [[[0.0; 3], [1.0, 0.6, 0.15]], [[0.0; 3], [0.2, 0.6, 0.55]], [[0.6, 0.1, 0.0], [0.85, 0.3, 0.35]]];

pub const CROSS: [Block; 2] = [[[0.0, 0.3, 0.3], [1.0, 0.5, 0.5]], [[0.3, 0.0, 0.1], [0.5, 0.9, 0.7]]];

/// Points on the outside of some boxes, so many to a unit of area, with their outward normals.
pub fn solid(blocks: &[Block], density: f64, seed: u64) -> (Vec<Point>, Vec<Point>) {
    let (mut random, mut all) = (seeded(seed, "solid"), Vec::new());
    let inside =
        |point: Point, [low, high]: &Block| (0..3).all(|i| (low[i] - 1e-9..high[i] + 1e-9).contains(&point[i]));
    for (number, &[low, high]) in blocks.iter().enumerate() {
        for (axis, sign) in (0..6).map(|face| (face / 2, [-1.0, 1.0][face % 2])) {
            let area: f64 = (0..3).filter(|&i| i != axis).map(|i| high[i] - low[i]).product();
            for _ in 0..(area * density) as usize {
                let (mut point, mut normal) = ([0, 1, 2].map(|i| random.random_range(low[i]..high[i])), [0.0; 3]);
                (point[axis], normal[axis]) = (if sign > 0.0 { high[axis] } else { low[axis] }, sign);
                let covered = blocks.iter().any(|block| inside(add(point, scale(normal, 1e-6)), block));
                if !covered && !blocks[..number].iter().any(|block| inside(point, block)) {
                    all.push((point, normal));
                }
            }
        }
    }
    all.into_iter().unzip()
}

/// Points of the unit square, taken through `shape`.
pub fn sheet(count: usize, seed: u64, shape: impl Fn(f64, f64) -> Point) -> Vec<Point> {
    let mut random = seeded(seed, "sheet");
    (0..count).map(|_| shape(random.random(), random.random())).collect()
}

/// On the unit sphere.
pub fn sphere(count: usize, seed: u64) -> Vec<Point> {
    let onto = |point: Point| scale(point, dot(point, point).sqrt().recip());
    noisy(&vec![[0.0; 3]; count], 1.0, seed).into_iter().map(onto).collect()
}

pub fn noisy(points: &[Point], deviation: f64, seed: u64) -> Vec<Point> {
    let mut random = seeded(seed, "noise");
    points.iter().map(|point| point.map(|x| x + deviation * random.sample::<f64, _>(StandardNormal))).collect()
}

/// A random turn, and then this shift.
pub fn motion(seed: u64, shift: Point) -> Motion {
    Motion::new(shift.into(), Vector3::from(noisy(&[[0.0; 3]], 2.0, seed)[0]))
}

pub fn moved(points: &[Point], motion: &Motion) -> Vec<Point> {
    points.iter().map(|&point| (motion * Point3::from(point)).into()).collect()
}

/// The angle in degrees between a result and the truth, and how far apart they put `point`.
pub fn error(found: &Transform, truth: &Motion, point: Point) -> (f64, f64) {
    let turn =
        Matrix4::from(found.0).transpose().fixed_view::<3, 3>(0, 0).dot(truth.rotation.to_rotation_matrix().matrix());
    let angle = ((turn - 1.0) / 2.0).clamp(-1.0, 1.0).acos().to_degrees();
    (angle, (Point3::from(found.apply(point)) - truth * Point3::from(point)).norm())
}
