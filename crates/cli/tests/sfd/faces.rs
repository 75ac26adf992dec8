//! `sfd faces`, and what the faces do for `sfd curves`, with the built-in model.

use std::f64::consts::{PI, TAU};

use rand::RngExt;
use serde_json::{Value, json};
use sfd_cloud::vector::{add, distance, scale};
use sfd_cloud::{Point, seeded};

use crate::curves::{block, gaussian};
use crate::workshop::*;

/// So many points of a surface, each from two numbers below 1, with Gaussian noise.
pub fn sampled(count: usize, noise: f64, surface: impl Fn(f64, f64) -> Option<Point>) -> Vec<Point> {
    let mut random = seeded(count as u64, "sampled");
    let point = |_| Some(add(surface(random.random(), random.random())?, scale(gaussian(&mut random), noise)));
    (0..count).filter_map(point).collect()
}

pub fn with(points: &[Point]) -> Workshop {
    let workshop = Workshop::new();
    workshop.write("in.txt", text(points, |_| String::new()));
    workshop
}

pub fn file(workshop: &Workshop, line: &str) -> Value {
    workshop.run(&format!("{line} --out out.json"));
    serde_json::from_slice(&workshop.read("out.json")).unwrap()
}

pub fn curves(file: &Value, boundary: bool) -> Vec<&Value> {
    file["curves"].as_array().unwrap().iter().filter(|curve| curve["boundary"] == boundary).collect()
}

pub fn points(value: &Value) -> Vec<Point> {
    serde_json::from_value(value.clone()).unwrap()
}

fn assert_near(found: &[Point], expected: &[Point], tolerance: f64) {
    let is_found = |corner: &Point| found.iter().any(|own| distance(*own, *corner) < tolerance);
    assert!(found.len() == expected.len() && expected.iter().all(is_found), "{found:?}");
}

#[test]
fn a_drilled_plate_has_seven_faces_and_a_bore_in_every_format() {
    let workshop = with(&block([1.0, 0.7, 0.1], 0.15, 0));
    let found = file(&workshop, "faces in.txt");
    let hole = &found["holes"][0];
    assert!((hole["diameter"].as_f64().unwrap() - 0.3).abs() < 1e-5 && hole["through"] == true, "{hole}");
    assert_eq!(found["faces"][0]["outline"].as_array().unwrap().len(), 2);

    let summary = workshop.run("faces in.txt --out out.ply");
    assert_eq!(json!(["faces", "planes", "cylinders", "holes"].map(|name| &summary[name])), json!([7, 6, 1, 1]));
    let labels = workshop.cloud("out.ply").field("face").unwrap().clone();
    assert_eq!(labels.type_name(), "i32");
    assert_eq!(found["faces"][0]["count"], labels.numbers().filter(|&label| label == 0.0).count());

    workshop.run("faces in.txt --out out.obj");
    let mesh = sfd_io::read(&workshop.path("out.obj"), &Default::default()).unwrap().mesh().unwrap();
    assert!((mesh.area() - (1.74 + 2.0 * PI * 0.15 * (0.1 - 0.15))).abs() < 1e-3, "{}", mesh.area());
    workshop.refuses("faces missing.txt --out out.step", &["out.step", ".fgb"]);
    workshop.refuses("eval box.txt --faces", &["box.txt", "no true"]);
}

#[test]
fn an_l_shaped_plate_is_a_closed_loop_of_six_corners() {
    let plate = sampled(30_000, 0.01, |u, v| (u < 0.5 || v < 0.5).then_some([60.0 * u, 40.0 * v, 0.0]));
    let found = file(&with(&plate), "curves in.txt");
    let corners = [[0, 0], [60, 0], [60, 20], [30, 20], [30, 40], [0, 40]].map(|[x, y]| [x.into(), y.into(), 0.0]);
    assert_near(&points(&found["boundary_corners"]), &corners, 0.05);
    assert_eq!(points(&found["faces"][0]["outline"][0]).len(), 6);
    assert_eq!((curves(&found, true).len(), curves(&found, false).len()), (6, 0));
}

#[test]
fn a_sawn_log_has_two_closed_curves() {
    let at = |turn: f64, z: f64, share: f64| {
        let radius = share * (1.0 + 0.08 * (3.0 * turn + z).sin() + 0.04 * (7.0 * turn - 2.0 * z).sin());
        Some([radius * turn.cos(), radius * turn.sin(), z])
    };
    let ends = [(0.0, 2500), (6.0, 2501)].map(|(z, count)| sampled(count, 0.004, |u, v| at(TAU * u, z, v.sqrt())));
    let found = file(
        &with(&[sampled(30_000, 0.004, |u, v| at(TAU * u, 6.0 * v, 1.0)), ends.concat()].concat()),
        "curves in.txt",
    );
    let all = found["curves"].as_array().unwrap().iter().map(|curve| json!([curve["kind"], curve["closed"]]));
    assert_eq!(json!([Value::from_iter(all), found["corners"]]), json!([[["polyline", true], ["polyline", true]], []]));
}

#[test]
fn a_web_on_a_plate_has_two_concave_creases_and_two_convex() {
    let workshop = with(
        &[
            sampled(20_000, 0.1, |u, v| ((v - 0.5).abs() > 0.03).then_some([200.0 * u, 100.0 * v, 0.0])),
            sampled(10_000, 0.1, |u, v| Some([200.0 * u, 47.0, 50.0 * v])),
            sampled(10_001, 0.1, |u, v| Some([200.0 * u, 53.0, 50.0 * v])),
            sampled(1200, 0.1, |u, v| Some([200.0 * u, 47.0 + 6.0 * v, 50.0])),
        ]
        .concat(),
    );
    for (side, height) in [("convex", 50.0), ("concave", 0.0)] {
        let found = file(&workshop, &format!("curves in.txt --viewpoint 100,50,500 --no-boundaries --{side}"));
        let heights = found["curves"].as_array().unwrap().iter().map(|curve| points(&curve["points"])[0][2].round());
        assert_eq!(heights.collect::<Vec<_>>(), [height; 2]);
    }
    assert!(curves(&file(&workshop, "curves in.txt"), false).iter().all(|curve| curve["convex"].is_null()));
    assert_eq!(workshop.run("curves in.txt --out out.dxf --max-angle 80")["lines"], 0);
    workshop.refuses("curves in.txt --out out.dxf --min-angle 50 --max-angle 40", &["greatest angle"]);
}

/// A room of 6 × 4 × 2.7 with a door, a window and a cabinet, from two tripods.
fn room() -> Vec<Point> {
    let walls = [
        [[-0.15, -0.15, -0.1], [6.15, 4.15, 0.0]],
        [[-0.15, -0.15, 2.7], [6.15, 4.15, 2.8]],
        [[-0.15, 0.0, 0.0], [0.0, 4.0, 2.7]],
        [[0.0, 4.0, 0.0], [6.0, 4.15, 2.7]],
        [[0.0, -0.15, 0.0], [1.0, 0.0, 2.7]],
        [[1.9, -0.15, 0.0], [6.0, 0.0, 2.7]],
        [[1.0, -0.15, 2.1], [1.9, 0.0, 2.7]],
        [[6.0, 0.0, 0.0], [6.15, 1.4, 2.7]],
        [[6.0, 2.6, 0.0], [6.15, 4.0, 2.7]],
        [[6.0, 1.4, 0.0], [6.15, 2.6, 0.9]],
        [[6.0, 1.4, 2.1], [6.15, 2.6, 2.7]],
        [[2.0, 3.5, 0.0], [3.2, 4.0, 1.0]],
    ];
    let (mut random, mut points) = (seeded(0, "room"), Vec::new());
    for station in [[1.6, 1.9, 1.5], [4.4, 2.1, 1.5]] {
        for pixel in 0..720 * 299 {
            let (around, up) = (f64::from(pixel % 720) * PI / 360.0, f64::from(pixel / 720) * 2.615 / 298.0 - 1.05);
            let ray = [up.cos() * around.cos(), up.cos() * around.sin(), up.sin()].map(|part| part + 1e-9);
            let hit = |wall: &[Point; 2]| {
                let crossings = [0, 1, 2].map(|axis| wall.map(|corner| (corner[axis] - station[axis]) / ray[axis]));
                let (near, far) = crossings
                    .iter()
                    .fold((0.0, f64::MAX), |(near, far), [a, b]| (a.min(*b).max(near), a.max(*b).min(far)));
                (near < far).then_some(near)
            };
            let range = walls.iter().filter_map(hit).min_by(f64::total_cmp);
            points.extend(range.map(|range| add(station, scale(ray, range + 0.002 * gaussian(&mut random)[0]))));
        }
    }
    points
}

#[test]
fn a_room_s_walls_and_openings_close_within_five_millimetres() {
    let found = file(&with(&room()), "curves in.txt");
    let wall = |axis: usize, at: f64| {
        let is_there = |face: &&Value| face["point"][axis].as_f64().is_some_and(|own| (own - at).abs() < 0.01);
        found["faces"].as_array().unwrap().iter().find(is_there).unwrap()["outline"].clone()
    };
    let door = [[0.0, 0.0], [1.0, 0.0], [1.0, 2.1], [1.9, 2.1], [1.9, 0.0], [6.0, 0.0], [6.0, 2.7], [0.0, 2.7]];
    assert_near(&points(&wall(1, 0.0)[0]), &door.map(|[x, z]| [x, 0.0, z]), 0.005);
    let window = [[1.4, 0.9], [2.6, 0.9], [2.6, 2.1], [1.4, 2.1]];
    assert_near(&points(&wall(0, 6.0)[1]), &window.map(|[y, z]| [6.0, y, z]), 0.005);
    for curve in curves(&found, false) {
        assert!(curve["angle_deg"].as_f64().is_none_or(|angle| (angle - 90.0).abs() < 0.5), "{curve}");
    }
}

#[test]
fn a_crop_s_cut_is_no_rim() {
    let (workshop, sheet) = (Workshop::new(), sampled(8000, 0.0005, |x, y| Some([x, y, 0.0])));
    let (left, right): (Vec<Point>, Vec<Point>) = sheet.iter().partition(|point| point[0] < 0.4);
    for (name, points) in [("whole", &sheet), ("tiles/left", &left), ("tiles/right", &right)] {
        workshop.write(&format!("{name}.txt"), text(points, |_| String::new()));
    }
    for input in ["whole.txt", "tiles --adjacent"] {
        // The box's other sides lie just outside the true rim.
        let found = file(&workshop, &format!("curves {input} --crop 0,0,-1,0.7,1,1"));
        let rims: Vec<_> = curves(&found, true).iter().map(|rim| points(&rim["points"])).collect();
        assert!(rims.len() == 3 && rims.iter().all(|rim| rim.iter().any(|point| point[0] < 0.05)), "{input}: {rims:?}");
    }
}

#[test]
fn adjacent_files_and_stored_labels_give_the_whole_box() {
    let (workshop, whole) = (Workshop::new(), block([1.0, 0.7, 0.4], 0.0, 0));
    let (left, right): (Vec<Point>, Vec<Point>) = whole.iter().partition(|point| point[0] < 0.4);
    workshop.write("tiles/left.txt", text(&left, |_| String::new()));
    workshop.write("tiles/right.txt", text(&right, |_| String::new()));
    let counts = |line: &str| json!(["corners", "lines", "boundaries"].map(|name| workshop.run(line)[name].clone()));
    assert_eq!(counts("curves tiles --adjacent --out whole.dxf"), json!([8, 12, 0]));
    let apart = workshop.run("faces tiles --out apart --format geojson");
    assert_eq!(json!([apart["files"][0]["planes"], apart["files"][1]["output"]]), json!([5, "apart/right.geojson"]));
    assert_eq!(workshop.run("faces tiles --adjacent --out labelled --format ply")["planes"], 6);
    assert_eq!(workshop.cloud("labelled/right.ply").field("face").unwrap().len(), right.len());

    workshop.run("detect tiles --adjacent --out all --format ply");
    workshop.run("detect tiles --adjacent --out sharp --format ply --sharp-only");
    for folder in ["all", "sharp"] {
        assert_eq!(
            counts(&format!("curves {folder} --adjacent --stored --out out.json")),
            json!([8, 12, 0]),
            "{folder}"
        );
    }
    workshop.refuses("curves box.txt --stored --out out.json", &["box.txt", "sharp_score"]);
}
