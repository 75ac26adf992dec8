//! Meshes, and scans of them.

use std::f64::consts::TAU;

use nalgebra::{Isometry3, Vector3};
use rand::RngExt;
use rand_distr::StandardNormal;
use sfd_cloud::{Mesh, Point, seeded};

/// The solid of those of the boxes between the `grid`'s planes that are `filled`.
pub fn boxes(grid: [&[f64]; 3], filled: impl Fn([usize; 3]) -> bool) -> Mesh {
    let [nx, ny, nz] = grid.map(|planes| planes.len() - 1);
    let has = |cell: [usize; 3]| cell[0] < nx && cell[1] < ny && cell[2] < nz && filled(cell);
    let mut mesh = Mesh::default();
    for cell in (0..nx * ny * nz).map(|at| [at % nx, at / nx % ny, at / nx / ny]).filter(|&cell| has(cell)) {
        for (axis, side) in (0..6).map(|face| (face / 2, face % 2)) {
            let mut next = cell;
            next[axis] = (cell[axis] + 2 * side).wrapping_sub(1);
            let corner = |[u, v]: [usize; 2]| {
                let mut at = cell;
                (0..3).for_each(|step| at[(axis + step) % 3] += [side, u, v][step]);
                [0, 1, 2].map(|axis| grid[axis][at[axis]])
            };
            if !has(next) {
                let corners =
                    if side == 1 { [[0, 0], [1, 0], [1, 1], [0, 1]] } else { [[0, 0], [0, 1], [1, 1], [1, 0]] };
                add_quad(&mut mesh, corners.map(corner));
            }
        }
    }
    mesh.welded()
}

/// 100 by 60 by 20, with a notch in one corner that leaves it no symmetry.
pub fn block() -> Mesh {
    boxes([&[0.0, 70.0, 100.0], &[0.0, 40.0, 60.0], &[0.0, 12.0, 20.0]], |cell| cell != [1, 1, 1])
}

/// 20 high and 60 across, with a bore about `centre`. One of its 96 sides is `raised`.
pub fn ring(centre: [f64; 2], diameter: f64, raised: f64) -> Mesh {
    let mut mesh = Mesh::default();
    let section = |step: u32| {
        let (sin, cos) = (TAU * f64::from(step % 96) / 96.0).sin_cos();
        let outer = 30.0 + if (1..4).contains(&step) { raised } else { 0.0 };
        let [inner, outer] =
            [[centre[0] + cos * diameter / 2.0, centre[1] + sin * diameter / 2.0], [cos * outer, sin * outer]];
        [(inner, 0.0), (outer, 0.0), (outer, 20.0), (inner, 20.0)].map(|([x, y], z)| [x, y, z])
    };
    for (a, b) in (0..96).map(|step| (section(step), section(step + 1))) {
        (0..4).for_each(|at| add_quad(&mut mesh, [a[at], b[at], b[(at + 1) % 4], a[(at + 1) % 4]]));
    }
    mesh.welded()
}

fn add_quad(mesh: &mut Mesh, corners: [Point; 4]) {
    let first = mesh.vertices.len() as u32;
    mesh.vertices.extend(corners);
    mesh.triangles.extend([[0, 1, 2], [0, 2, 3]].map(|triangle| triangle.map(|corner| first + corner)));
}

/// Samples about 1 apart.
pub fn scan(mesh: &Mesh, noise: f64, seed: u64) -> Vec<Point> {
    let mut random = seeded(seed, "scan");
    let points = mesh.sample(mesh.area() as usize, &mut random);
    points.into_iter().map(|point| point.map(|value| value + noise * random.sample::<f64, _>(StandardNormal))).collect()
}

pub fn posed(points: &[Point], seed: u64) -> Vec<Point> {
    let mut random = seeded(seed, "pose");
    let mut vector = |reach: f64| Vector3::from_fn(|_, _| random.random_range(-reach..reach));
    let pose = Isometry3::new(vector(500.0), vector(2.0));
    points.iter().map(|&point| pose.transform_point(&point.into()).into()).collect()
}
