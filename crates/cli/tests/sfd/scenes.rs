//! Breaklines, polygons and meshes of open scenes, with the built-in model.

use std::collections::BTreeSet;
use std::f64::consts::{PI, TAU};

use serde_json::{Value, json};
use sfd_cloud::Point;

use crate::faces::{curves, file, points, sampled, with};

fn kinds(found: &Value) -> Vec<&Value> {
    found["faces"].as_array().unwrap().iter().map(|face| &face["kind"]).collect()
}

/// Whether a crease runs from 0 to `length` along x, with every point within a `tolerance` of the `true` y and z.
fn assert_follows(crease: &Value, length: f64, truth: impl Fn(f64) -> [f64; 2], tolerance: f64) {
    let points = points(&crease["points"]);
    let miss = |&[x, y, z]: &Point| (y - truth(x)[0]).hypot(z - truth(x)[1]);
    let (worst, run) = (points.iter().map(miss).fold(0.0, f64::max), points[points.len() - 1][0] - points[0][0]);
    assert!(
        crease["kind"] == "polyline" && worst < tolerance && run.abs() > 0.98 * length,
        "{worst} {run} {:?}",
        Vec::from_iter(points.iter().filter(|at| miss(at) > tolerance))
    );
}

#[test]
fn a_wall_on_rolling_ground_has_one_foot() {
    let height = |x: f64, y: f64| 0.6 * (x / 6.0).sin() * (y / 15.0).cos();
    let ground = sampled(16_000, 0.02, |u, v| Some([80.0 * u, 20.0 * v, height(80.0 * u, 20.0 * v)]));
    let wall = sampled(5600, 0.02, |u, v| Some([80.0 * u, 0.0, 7.0 * v - 1.0]).filter(|at| at[2] > height(at[0], 0.0)));
    let found = file(&with(&[ground, wall].concat()), "faces in.txt --not-degrees");
    assert_eq!(json!([kinds(&found), curves(&found, false).len()]), json!([["freeform", "plane"], 1]));
    assert_follows(curves(&found, false)[0], 80.0, |x| [0.0, height(x, 0.0)], 0.05);
    assert!(!found["faces"][0]["loops"].as_array().unwrap().is_empty());
}

#[test]
fn a_kerb_along_a_road_that_rises_and_falls_has_a_foot_and_a_top() {
    let level = |x: f64| 0.15 * (x / 5.0).sin();
    let across = |y: f64| 0.025 * (y - 3.5).abs() + if y > 3.5 { 0.12 } else { 0.0 };
    let street = sampled(36_000, 0.01, |u, v| Some([30.0 * u, 6.0 * v, level(30.0 * u) + across(6.0 * v)]));
    let riser = sampled(720, 0.01, |u, v| Some([30.0 * u, 3.5, level(30.0 * u) + 0.12 * v]));
    let found = file(&with(&[street, riser].concat()), "curves in.txt --not-degrees");
    let mut creases = curves(&found, false);
    creases.sort_by_key(|crease| crease["convex"].as_bool());
    assert_eq!(creases.len(), 2);
    for (crease, height) in creases.into_iter().zip([0.0, 0.12]) {
        assert_follows(crease, 30.0, |x| [3.5, level(x) + height], 0.03);
    }
}

#[test]
fn a_roof_side_that_a_wing_cuts_in_two_keeps_both_lobes() {
    let roof = sampled(2300, 0.02, |u, v| {
        let (x, y) = (16.0 * u - 8.0, 12.0 * v - 8.0);
        (y > -4.0 || x.abs() < 4.0).then_some([x, y, -0.7 * if x.abs() < -y { x.abs() } else { y.abs() }])
    });
    let found = file(&with(&roof), "faces in.txt --not-degrees");
    let area: f64 = found["faces"].as_array().unwrap().iter().map(|face| face["area"].as_f64().unwrap()).sum();
    assert!((area - 160.0 * 0.7f64.hypot(1.0)).abs() < 3.0, "{area}");
}

#[test]
fn a_bush_is_a_welded_mesh_of_four_faces_and_its_cylinders_have_two_loops() {
    let at = |radius: f64, turn: f64, z: f64| Some([radius * (TAU * turn).cos(), radius * (TAU * turn).sin(), z]);
    let end = |count, z| sampled(count, 0.0, move |u, v| at((25.0 + 200.0 * v).sqrt(), u, z));
    let side = |count, radius| sampled(count, 0.0, move |u, v| at(radius, u, 20.0 * v));
    let workshop = with(&[end(5000, 0.0), end(5001, 20.0), side(5002, 5.0), side(15_000, 15.0)].concat());
    workshop.run("faces in.txt --not-degrees --out out.obj");
    let text = String::from_utf8(workshop.read("out.obj")).unwrap();
    assert_eq!(text.lines().filter(|line| line.starts_with("g ")).count(), 4);
    let mesh = sfd_io::read(&workshop.path("out.obj"), &Default::default()).unwrap().mesh().unwrap();
    let sides = BTreeSet::from_iter(mesh.triangles.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]));
    assert!(sides.len() == 3 * mesh.triangles.len() && sides.iter().all(|&[a, b]| sides.contains(&[b, a])));
    assert!((mesh.area() / (1200.0 * PI) - 1.0).abs() < 0.003, "{}", mesh.area());

    let found = file(&workshop, "faces in.txt --not-degrees");
    assert_eq!(kinds(&found).iter().filter(|&&kind| kind == "cylinder").count(), 2);
    for face in found["faces"].as_array().unwrap().iter().filter(|face| face["kind"] == "cylinder") {
        let (loops, radius) = (face["loops"].as_array().unwrap(), face["radius"].as_f64().unwrap());
        let is_on_edge = |[x, y, z]: Point| (x.hypot(y) - radius).hypot(z.min(20.0 - z)) < 1e-3;
        assert!(loops.len() == 2 && loops.iter().flat_map(points).all(is_on_edge), "{face}");
    }
}
