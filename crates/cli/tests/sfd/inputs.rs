//! Units, flags, choices and meshes, from the file to the result.

use rand::RngExt;
use serde_json::{Value, json};
use sfd_cloud::{Cloud, Point, seeded};
use sfd_io::Document;

use crate::workshop::{Workshop, text};

fn sheet(count: usize, place: impl Fn(f64, f64) -> Point) -> Vec<Point> {
    let mut random = seeded(0, "sheet");
    (0..count).map(|_| place(random.random(), random.random())).collect()
}

/// The creases that `sfd curves` finds, and its counts of corners, lines, arcs, circles and polylines.
fn creases(workshop: &Workshop, arguments: &str) -> (Vec<Value>, Value) {
    let summary = workshop.run(&format!("curves {arguments} --out out.json"));
    let file: Value = serde_json::from_slice(&workshop.read("out.json")).unwrap();
    let curves = file["curves"].as_array().unwrap().iter().filter(|curve| curve["boundary"] == false);
    (curves.cloned().collect(), json!(["corners", "lines", "arcs", "circles", "polylines"].map(|name| &summary[name])))
}

/// A PLY mesh of quadrilaterals.
fn ply(vertices: &[Point], faces: &[[usize; 4]]) -> String {
    let (count, rows) = (faces.len(), faces.iter().map(|[a, b, c, d]| format!("4 {a} {b} {c} {d}\n")));
    format!(
        "ply\nformat ascii 1.0\nelement vertex {}\nproperty double x\nproperty double y\nproperty double z\n\
         element face {count}\nproperty list uchar int vertex_indices\nend_header\n{}{}",
        vertices.len(),
        text(vertices, |_| String::new()),
        rows.collect::<String>()
    )
}

fn block(size: Point) -> String {
    let corners: Vec<Point> = (0..8).map(|n| [0, 1, 2].map(|axis| size[axis] * f64::from(n >> axis & 1))).collect();
    ply(&corners, &[[0, 2, 3, 1], [4, 5, 7, 6], [0, 1, 5, 4], [2, 6, 7, 3], [0, 4, 6, 2], [1, 3, 7, 5]])
}

#[test]
fn a_roof_in_two_units_has_its_true_angle_and_the_file_s_heights() {
    let workshop = Workshop::new();
    let roof = sheet(4000, |u, v| [20.0 * u / 0.3048, 20.0 * v / 0.3048, 100.0 - 0.4142 * (20.0 * u - 10.0).abs()]);
    workshop.write("roof.txt", format!("x(ft) y(ft) z(m)\n{}", text(&roof, |_| String::new())));
    let (found, _) = creases(&workshop, "roof.txt");
    let [ridge] = &found[..] else { panic!("{found:?}") };
    assert!((ridge["angle_deg"].as_f64().unwrap() - 45.0).abs() < 2.0, "{ridge}");
    assert!((ridge["points"][0][2].as_f64().unwrap() - 100.0).abs() < 0.1, "{ridge}");
    workshop.run("detect roof.txt --out out.npy");
    assert_eq!(workshop.cloud("out.npy").points, roof);
}

#[test]
fn rows_that_are_withheld_or_not_chosen_stay_unscored() {
    let workshop = Workshop::new();
    let (floor, wall) = (sheet(2000, |u, v| [10.0 * u, 10.0 * v, 0.0]), sheet(600, |u, v| [5.0, 10.0 * u, 3.0 * v]));
    for (field, on_wall, flags) in [
        ("withheld", 1, ""),
        ("classification", 7, ""),
        ("classification", 6, " --class 0,2"),
        ("return_number", 2, " --returns first"),
    ] {
        let mut cloud = Cloud::new([&floor[..], &wall].concat());
        cloud.set_field(field, [vec![0u8; 2000], vec![on_wall; 600]].concat().into());
        sfd_io::write(&workshop.path("in.las"), &Document::new(cloud)).unwrap();
        let summary = workshop.run(&format!("detect in.las --out out.las{flags}"));
        assert_eq!(json!([summary["points"], summary["unused"], summary["sharp"]]), json!([2600, 600, 0]), "{field}");
        assert_eq!(workshop.cloud("out.las").points, workshop.cloud("in.las").points);
    }
    assert!(workshop.run("detect in.las --out out.las")["sharp"].as_u64().unwrap() > 50);
    assert_eq!(workshop.run("detect in.las --out out.las --class 9")["unused"], 2600);
    let part = workshop.run("detect in.las --out out.las --returns first --voxel 0.2 --crop 2,0,0,8,10,3");
    assert!(part["sharp"] == 0 && part["unused"].as_u64().unwrap() > 300, "{part}");
    workshop.run("view out.las --out out.html --returns first");
    workshop.refuses("detect box.txt --out out.las --class 2", &["box.txt", "classification"]);
}

#[test]
fn degrees_are_refused_by_every_command_that_computes() {
    let workshop = Workshop::new();
    let ground = sheet(500, |u, v| [4.9 + u / 34.0, 52.3 + v / 55.0, 2.0 * (3.0 * u).sin() + v]);
    workshop.write("ground.xyz", text(&ground, |_| " 0".into()));
    for rest in [
        "curves --out a.json",
        "view --out a.png",
        "keypoints --out a.ply",
        "describe --out a.npy",
        "eval",
        "register box.txt",
    ] {
        workshop.refuses(&format!("{rest} ground.xyz"), &["ground.xyz", "--not-degrees"]);
    }
    assert_eq!(workshop.run("info ground.xyz")["points"], 500);
    assert_eq!(workshop.run("lgd ground.xyz --out a.ply --not-degrees")["points"], 500);
}

#[test]
fn a_coarse_ply_is_traced_and_scored_on_samples_of_its_surface() {
    let workshop = Workshop::new();
    let around = (0..64).map(|step| (f64::from(step) * std::f64::consts::TAU / 64.0).sin_cos());
    let section = [(0.5, 0.0), (1.0, 0.0), (1.0, 0.5), (1.0, 1.0), (0.5, 1.0)];
    let ring: Vec<Point> = around.flat_map(|(sin, cos)| section.map(|(r, z)| [r * cos, r * sin, z])).collect();
    let quad = |at: usize| [at, (at + 5) % 320, (at / 5 * 5 + (at + 1) % 5 + 5) % 320, at / 5 * 5 + (at + 1) % 5];
    workshop.write("ring.ply", ply(&ring, &Vec::from_iter((0..320).map(quad))));
    assert_eq!(creases(&workshop, "ring.ply --points 30000").1, json!([0, 0, 0, 4, 0]));
    workshop.run("detect ring.ply --out out.ply --points 30000");
    let sharp: Vec<f64> = ring.iter().map(|point| f64::from(point[2] != 0.5)).collect();
    assert_eq!(workshop.cloud("out.ply").field("sharp").unwrap().to_f64(), sharp);
    assert_eq!(workshop.run("info out.ply")["faces"], 320);

    workshop.write("box.ply", block([1.0, 0.7, 0.4]));
    assert_eq!(workshop.run("detect box.ply --out out.ply --points 5000")["sharp"], 8);
}

#[test]
fn a_thin_sheet_gets_the_samples_that_it_needs() {
    let workshop = Workshop::new();
    workshop.write("sheet.ply", block([300.0, 200.0, 1.0]));
    assert_eq!(creases(&workshop, "sheet.ply").1, json!([8, 12, 0, 0, 0]));
}
