//! `sfd curves` and `sfd eval --curves`, with the built-in model.

use std::f64::consts::TAU;

use rand::RngExt;
use serde_json::{Value, json};
use sfd_cloud::vector::{add, distance, scale};
use sfd_cloud::{Point, Random, seeded};

use crate::workshop::*;

const COUNT: usize = 20_000;

/// A block from the origin to `size`, with an upright hole of `radius` through its middle.
pub fn block(size: Point, radius: f64, seed: u64) -> Vec<Point> {
    let (mut random, [x, y, z]) = (seeded(seed, "block"), size);
    let faces = [y * z, x * z, x * y];
    let density = COUNT as f64 / (2.0 * faces.iter().sum::<f64>());
    let mut points = Vec::new();
    for (axis, side) in (0..3).flat_map(|axis| [(axis, 0.0), (axis, size[axis])]) {
        for _ in 0..(faces[axis] * density) as usize {
            let mut point = size.map(|length| length * random.random::<f64>());
            point[axis] = side;
            points.extend(((point[0] - x / 2.0).hypot(point[1] - y / 2.0) >= radius).then_some(point));
        }
    }
    for _ in 0..(TAU * radius * z * density) as usize {
        let (sin, cos) = (TAU * random.random::<f64>()).sin_cos();
        points.push([x / 2.0 + radius * cos, y / 2.0 + radius * sin, z * random.random::<f64>()]);
    }
    points
}

pub fn gaussian(random: &mut Random) -> Point {
    [(); 3].map(|()| (-2.0 * (1.0 - random.random::<f64>()).ln()).sqrt() * (TAU * random.random::<f64>()).cos())
}

/// The counts of corners, lines, arcs, circles, polylines and boundaries, and the file, without and with 0.125% noise.
fn traced(points: &[Point]) -> [(Value, Value); 2] {
    let (workshop, mut random) = (Workshop::new(), seeded(0, "noise"));
    let diagonal = sfd_cloud::Bounds::of(points).unwrap().diagonal();
    [0.0, 0.00125 * diagonal].map(|sigma| {
        let noisy: Vec<Point> = points.iter().map(|&point| add(point, scale(gaussian(&mut random), sigma))).collect();
        workshop.write("in.txt", text(&noisy, |_| String::new()));
        let summary = workshop.run("curves in.txt --out out.json");
        let counts = ["corners", "lines", "arcs", "circles", "polylines", "boundaries"].map(|name| &summary[name]);
        (json!(counts), serde_json::from_slice(&workshop.read("out.json")).unwrap())
    })
}

#[test]
fn a_box_has_eight_corners_and_twelve_lines() {
    let size = [1.0, 0.7, 0.4];
    for (counts, file) in traced(&block(size, 0.0, 0)) {
        assert_eq!(counts, json!([8, 12, 0, 0, 0, 0]));
        let corners: Vec<Point> = serde_json::from_value(file["corners"].clone()).unwrap();
        for number in 0..8 {
            let expected = [0, 1, 2].map(|axis| size[axis] * f64::from((number >> axis) & 1));
            assert!(corners.iter().any(|&corner| distance(corner, expected) < 0.004), "{corners:?}");
        }
        for curve in file["curves"].as_array().unwrap() {
            assert!((curve["angle_deg"].as_f64().unwrap() - 90.0).abs() < 5.0, "{curve}");
        }
    }
}

#[test]
fn a_round_hole_adds_two_circles() {
    for (counts, file) in traced(&block([1.0, 0.7, 0.1], 0.15, 0)) {
        assert_eq!(counts, json!([8, 12, 0, 2, 0, 0]));
        for circle in file["curves"].as_array().unwrap().iter().filter(|curve| curve["kind"] == "circle") {
            assert!((circle["radius"].as_f64().unwrap() / 0.15 - 1.0).abs() < 0.01, "{}", circle["radius"]);
        }
    }
}

#[test]
fn other_samples_of_the_plate_get_no_fragments() {
    for (counts, _) in (1..4).flat_map(|seed| traced(&block([1.0, 0.7, 0.1], 0.15, seed))) {
        let count = |kind: usize| counts[kind].as_u64().unwrap();
        assert!([0, 1, 2, 3, 4].map(count) == [8, 12, 0, 2, 0], "{counts}");
    }
}

#[test]
fn a_sphere_gives_nothing() {
    let mut random = seeded(0, "sphere");
    let points = (0..COUNT).map(|_| gaussian(&mut random)).map(|way| scale(way, distance(way, [0.0; 3]).recip()));
    for (_, file) in traced(&points.collect::<Vec<_>>()) {
        assert_eq!(json!([file["corners"], file["boundary_corners"], file["curves"]]), json!([[], [], []]));
        assert_eq!(file["faces"].as_array().unwrap().iter().map(|face| &face["kind"]).collect::<Vec<_>>(), ["sphere"]);
    }
}

#[test]
fn filters_apply_and_bad_requests_are_refused_before_reading() {
    let workshop = Workshop::new();
    assert_eq!(workshop.run("curves box.txt --out box.ply --min-angle 60 --min-length 0.9")["lines"], 12);
    assert_eq!(workshop.run("curves box.txt --out none.dxf --min-angle 120")["lines"], 0);
    assert_eq!(workshop.run("curves box.txt --out none.obj --min-length 1.1")["corners"], 0);

    let before = workshop.read("box.ply");
    workshop.refuses("curves box.ply --out ./box.ply", &["would replace the input"]);
    assert!(workshop.read("box.ply") == before);
    workshop.refuses("curves missing.txt --out box.step", &["box.step", ".dxf"]);
    workshop.refuses("curves missing.txt --out nowhere/box.dxf", &["the folder nowhere does not exist"]);
    workshop.refuses("curves missing.txt --out box.dxf --min-angle 200", &["angle", "200"]);
    workshop.refuses("curves missing.txt --out box.dxf", &["missing.txt"]);
}

#[test]
fn eval_scores_curves_against_the_mesh() {
    let workshop = Workshop::new();
    workshop
        .write("meshes/tetrahedron.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 2 3\nf 1 2 4\nf 1 3 4\nf 2 3 4\n");
    workshop.run("prepare meshes meshes --out set --sampling surface --points 10000 --noise none");
    let row = &workshop.run("eval set/noise_none/tetrahedron.npy --curves")[0];
    assert!(row["curves"]["f_score"].as_f64().unwrap() > 99.0, "{row}");
    assert_eq!(row["parts"][0]["corners"], json!({ "traced": 4.0, "right": 4.0, "truth": 4.0, "found": 4.0 }));

    std::fs::remove_dir_all(workshop.path("set/creases")).unwrap();
    workshop.refuses("eval set/noise_none/tetrahedron.npy --curves", &["`sfd prepare` command again"]);
    workshop.refuses("eval box.txt --curves", &["box.txt", "no true curves"]);
}
