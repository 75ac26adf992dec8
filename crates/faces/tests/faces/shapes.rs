//! Solids of revolution about z. Lengths are in spacings.

use std::f64::consts::{FRAC_PI_2, TAU};

use rand::RngExt;
use rand_distr::StandardNormal;
use sfd_cloud::{Point, seeded};
use sfd_faces::{Labelled, Outside, Segmentation, Settings, Vector, segment};

/// A face, as a path of radii and heights.
pub type Profile = Vec<[f64; 2]>;

/// A quarter of a circle, starting so many quarters from the outward direction.
pub fn quarter([x, z]: [f64; 2], radius: f64, start: f64) -> Profile {
    let angles = (0..=200).map(|step| (start + f64::from(step) / 200.0) * FRAC_PI_2);
    angles.map(|angle| [x + radius * angle.cos(), z + radius * angle.sin()]).collect()
}

/// A bush of radius 30 and height 30, with a chamfer below, a fillet of radius 6 above, and a bore of radius 9.
/// The bore is blind and 20 deep, unless it goes `through`.
pub fn bush(through: bool) -> Vec<Profile> {
    let (inner, floor) = if through { (9.0, 0.0) } else { (0.0, 10.0) };
    let mut faces = vec![
        vec![[inner, 0.0], [25.0, 0.0]],
        vec![[25.0, 0.0], [30.0, 5.0]],
        vec![[30.0, 5.0], [30.0, 24.0]],
        quarter([24.0, 24.0], 6.0, 0.0),
        vec![[24.0, 30.0], [9.0, 30.0]],
        vec![[9.0, 30.0], [9.0, floor]],
    ];
    faces.extend((!through).then(|| vec![[9.0, floor], [0.0, floor]]));
    faces
}

/// One point to a unit of area, with Gaussian `noise`, and each point's face.
pub fn turned(faces: &[Profile], noise: f64, seed: u64) -> (Vec<Point>, Vec<i32>) {
    let (mut random, mut points, mut labels) = (seeded(seed, "turned"), Vec::new(), Vec::new());
    for (profile, face) in faces.iter().zip(0..) {
        for &[[x0, z0], [x1, z1]] in profile.array_windows() {
            let widest = x0.max(x1);
            for _ in 0..(TAU * widest * (x1 - x0).hypot(z1 - z0) + random.random::<f64>()) as usize {
                let [along, around, chance]: [f64; 3] = random.random();
                let (radius, (sin, cos)) = (x0 + along * (x1 - x0), (TAU * around).sin_cos());
                if chance * widest < radius {
                    let shift = Vector::from_fn(|_, _| random.sample(StandardNormal)) * noise;
                    points.push((Vector::new(radius * cos, radius * sin, z0 + along * (z1 - z0)) + shift).into());
                    labels.push(face);
                }
            }
        }
    }
    (points, labels)
}

pub fn segmented(points: &[Point]) -> Segmentation {
    segmented_with(points, &Outside::default(), &Settings::default())
}

pub fn segmented_with(points: &[Point], outside: &Outside, settings: &Settings) -> Segmentation {
    let none = vec![false; points.len()];
    segment(&Labelled { points, sharp: &none, boundary: &none, spacing: None }, outside, settings)
}

pub fn kinds(found: &Segmentation) -> Vec<&'static str> {
    found.faces.iter().map(|face| face.kind()).collect()
}
