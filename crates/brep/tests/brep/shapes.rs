//! Clouds with one point to a unit of area.

use std::collections::HashSet;
use std::f64::consts::{FRAC_PI_2, TAU};

use rand::RngExt;
use rand_distr::StandardNormal;
use sfd_brep::{Error, FaceMesh, Solid, Vector};
use sfd_cloud::{Point, seeded};
use sfd_faces::{Labelled, Outside, Segmentation, Settings, segment};

/// The surface that a path of radii and heights sweeps about z.
pub fn turned(profile: &[[f64; 2]]) -> Vec<Point> {
    let (mut random, mut points) = (seeded(0, "turned"), Vec::new());
    for &[[x0, z0], [x1, z1]] in profile.array_windows() {
        for _ in 0..(TAU * x0.max(x1) * (x1 - x0).hypot(z1 - z0) + random.random::<f64>()) as usize {
            let [along, around, chance]: [f64; 3] = random.random();
            let (radius, (sin, cos)) = (x0 + along * (x1 - x0), (TAU * around).sin_cos());
            points.extend((chance * x0.max(x1) < radius).then_some([
                radius * cos,
                radius * sin,
                z0 + along * (z1 - z0),
            ]));
        }
    }
    points
}

/// So many quarters of a circle, from one that is counted from the outward direction.
pub fn arc([x, z]: [f64; 2], radius: f64, first: f64, quarters: f64) -> Vec<[f64; 2]> {
    let angles = (0..=400).map(|step| (first + quarters * f64::from(step) / 400.0) * FRAC_PI_2);
    angles.map(|angle| [x + radius * angle.cos(), z + radius * angle.sin()]).collect()
}

/// Of radius 30 and height 30, with a chamfer of 5 below, a fillet of 6 above, and a bore of radius 9.
pub fn bush() -> Vec<Point> {
    turned(
        &[&[[9.0, 0.0], [25.0, 0.0], [30.0, 5.0]], &arc([24.0, 24.0], 6.0, 0.0, 1.0)[..], &[[9.0, 30.0], [9.0, 0.0]]]
            .concat(),
    )
}

/// A box that stands on the origin.
pub fn block(size: Point) -> Vec<Point> {
    let (mut random, mut points) = (seeded(0, "block"), Vec::new());
    for (axis, side) in (0..3).flat_map(|axis| [(axis, 0.0), (axis, 1.0)]) {
        points.extend((0..(size.iter().product::<f64>() / size[axis]) as usize).map(|_| {
            let mut unit: Point = random.random();
            unit[axis] = side;
            [(unit[0] - 0.5) * size[0], (unit[1] - 0.5) * size[1], unit[2] * size[2]]
        }));
    }
    points
}

/// Of 80 by 50 by 15, with a bore of radius 10.
pub fn plate() -> Vec<Point> {
    let outer = block([80.0, 50.0, 15.0]).into_iter().filter(|at| at[0].hypot(at[1]) > 10.0);
    outer.chain(turned(&[[10.0, 0.0], [10.0, 15.0]])).collect()
}

pub fn noisy(points: &[Point], noise: f64) -> Vec<Point> {
    let mut random = seeded(0, "noise");
    points.iter().map(|point| point.map(|value| value + noise * random.sample::<f64, _>(StandardNormal))).collect()
}

pub fn segmented(points: &[Point]) -> Segmentation {
    let none = vec![false; points.len()];
    segment(
        &Labelled { points, sharp: &none, boundary: &none, spacing: None },
        &Outside::default(),
        &Settings::default(),
    )
}

/// It is checked to be valid and watertight.
pub fn solid_of(points: &[Point], faces: &Segmentation) -> Result<Solid, Error> {
    let solid = sfd_brep::solid(points, None, faces)?;
    assert_eq!(solid.model.faults(), []);
    assert!(rims(&solid.mesh).is_empty());
    Ok(solid)
}

/// The sides that no triangle runs back along. None may be run along twice.
pub fn rims(mesh: &FaceMesh) -> Vec<[Vector; 2]> {
    let sides: HashSet<[u32; 2]> = mesh.triangles.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]).collect();
    assert_eq!(sides.len(), 3 * mesh.triangles.len());
    sides
        .iter()
        .filter(|&&[from, to]| !sides.contains(&[to, from]))
        .map(|side| side.map(|end| mesh.vertices[end as usize]))
        .collect()
}
