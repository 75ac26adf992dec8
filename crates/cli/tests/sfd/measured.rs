//! The faces of measured surfaces, which are warped, smoothed and partly seen, with the built-in model.

use std::collections::{BTreeMap, HashMap};
use std::f64::consts::{PI, TAU};
use std::path::{Path, PathBuf};

use rand::RngExt;
use serde_json::{Value, json};
use sfd_cloud::vector::{add, cross, distance, scale, sub};
use sfd_cloud::{Mesh, Point, seeded};

use crate::curves::{block, gaussian};
use crate::faces::{file, sampled, with};
use crate::workshop::*;

/// The mesh of some quadrilaterals, whose equal corners are one vertex.
fn mesh(quads: impl Iterator<Item = [Point; 4]>) -> Mesh {
    let (mut mesh, mut known) = (Mesh::default(), HashMap::new());
    for quad in quads {
        let [a, b, c, d] = quad.map(|corner| {
            *known.entry(corner.map(|value| (value * 1e6).round() as i64)).or_insert_with(|| {
                mesh.vertices.push(corner);
                mesh.vertices.len() as u32 - 1
            })
        });
        mesh.triangles.extend([[a, b, c], [a, c, d]].into_iter().filter(|[a, b, c]| a != b && b != c && c != a));
    }
    mesh
}

/// A `profile` of radii and heights, which runs anticlockwise, cut at every `step` and turned in so many steps.
fn turned(profile: &[[f64; 2]], step: f64, around: usize) -> Mesh {
    let mut rings = vec![profile[0]];
    for &[[r0, z0], [r1, z1]] in profile.array_windows() {
        let count = ((r1 - r0).hypot(z1 - z0) / step).round();
        let shares = (1..=count as usize).map(|ring| ring as f64 / count);
        rings.extend(shares.map(|share| [r0 + share * (r1 - r0), z0 + share * (z1 - z0)]));
    }
    let at = |[radius, z]: [f64; 2], turn: usize| {
        let (sin, cos) = (TAU * (turn % around) as f64 / around as f64).sin_cos();
        [radius * cos, radius * sin, z]
    };
    let quads = |&[a, b]: &[[f64; 2]; 2]| {
        (0..around).map(move |turn| [at(a, turn), at(a, turn + 1), at(b, turn + 1), at(b, turn)])
    };
    mesh(rings.array_windows().flat_map(quads))
}

/// Noise along the normals, and then the smoothing of a scanner's software.
fn scanned(mut mesh: Mesh, noise: f64, passes: usize) -> Mesh {
    let (mut random, mut normals) = (seeded(0, "scanned"), vec![[0.0; 3]; mesh.vertices.len()]);
    for corners in &mesh.triangles {
        let [a, b, c] = corners.map(|corner| mesh.vertices[corner as usize]);
        corners.iter().for_each(|&own| normals[own as usize] = add(normals[own as usize], cross(sub(b, a), sub(c, a))));
    }
    for (vertex, normal) in mesh.vertices.iter_mut().zip(normals) {
        *vertex = add(*vertex, scale(normal, noise * gaussian(&mut random)[0] / distance(normal, [0.0; 3])));
    }
    for _ in 0..passes {
        let mut sums = vec![([0.0; 3], 0.0); mesh.vertices.len()];
        for [from, to] in mesh.triangles.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]) {
            let (sum, count) = sums[from as usize];
            sums[from as usize] = (add(sum, mesh.vertices[to as usize]), count + 1.0);
        }
        mesh.vertices
            .iter_mut()
            .zip(sums)
            .for_each(|(own, (sum, count))| *own = add(scale(*own, 0.3), scale(sum, 0.7 / count)));
    }
    mesh
}

fn ply(mesh: &Mesh, label: impl Fn(&Point) -> usize) -> String {
    let faces: String = mesh.triangles.iter().map(|[a, b, c]| format!("3 {a} {b} {c}\n")).collect();
    format!(
        "ply\nformat ascii 1.0\nelement vertex {}\nproperty double x\nproperty double y\nproperty double z\n\
         property int label\nelement face {}\nproperty list uchar int vertex_indices\nend_header\n{}{faces}",
        mesh.vertices.len(),
        mesh.triangles.len(),
        text(&mesh.vertices, |vertex| format!(" {}", label(vertex))),
    )
}

fn stl(mesh: &Mesh) -> Vec<u8> {
    let triangle = |corners: &[u32; 3]| {
        let numbers = [[0.0; 3]].into_iter().chain(corners.map(|corner| mesh.vertices[corner as usize])).flatten();
        numbers.flat_map(|number| (number as f32).to_le_bytes()).chain([0; 2]).collect::<Vec<u8>>()
    };
    let header = [0; 80].into_iter().chain((mesh.triangles.len() as u32).to_le_bytes());
    header.chain(mesh.triangles.iter().flat_map(triangle)).collect()
}

fn of_mesh(mesh: &Mesh) -> Value {
    let workshop = Workshop::new();
    workshop.write("in.ply", ply(mesh, |_| 0));
    file(&workshop, "faces in.ply")
}

fn of_points(points: &[Point]) -> Value {
    file(&with(points), "faces in.txt --not-degrees")
}

fn faces(found: &Value) -> &[Value] {
    found["faces"].as_array().unwrap()
}

/// How many faces there are of each kind.
fn census(found: &Value) -> Value {
    let mut counts = BTreeMap::<&str, usize>::new();
    faces(found).iter().for_each(|face| *counts.entry(face["kind"].as_str().unwrap()).or_default() += 1);
    json!(counts)
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

fn noisy(points: Vec<Point>, noise: f64) -> Vec<Point> {
    let mut random = seeded(0, "noisy");
    points.into_iter().map(|point| add(point, scale(gaussian(&mut random), noise))).collect()
}

#[test]
fn a_smoothed_cube_is_six_planes_as_ply_and_as_stl_and_eval_scores_it() {
    let quad = |number: usize| {
        let (axis, side, u, v) = (number % 3, number / 3 % 2, number / 6 % 64, number / 384);
        let mut corners = [[u, v], [u + 1, v], [u + 1, v + 1], [u, v + 1]].map(|[u, v]| {
            let mut corner = [64 * side, u, v].map(|steps| steps as f64 * 30.0 / 64.0 - 15.0);
            corner.rotate_right(axis);
            corner
        });
        corners[..4 - 4 * side].reverse();
        corners
    };
    let (cube, workshop) = (scanned(mesh((0..6 * 64 * 64).map(quad)), 0.05, 2), Workshop::new());
    let side =
        |at: &Point| (0..6).max_by_key(|side| (at[side % 3] * if *side < 3 { 1e6 } else { -1e6 }) as i64).unwrap();
    workshop.write("scans/cube.ply", ply(&cube, side));
    workshop.write("cube.stl", stl(&cube));
    for name in ["scans/cube.ply", "cube.stl"] {
        let found = file(&workshop, &format!("faces {name}"));
        assert_eq!(
            json!([census(&found), found["holes"], found["fillets"]]),
            json!([{ "plane": 6 }, [], []]),
            "{name}"
        );
    }
    let row = &workshop.run("eval scans --faces")[0];
    assert!(number(&row["iou"]) > 95.0 && row["faces_ratio"] == 1.0 && row["spurious"] == 0.0, "{row}");
    workshop.refuses("eval . --faces", &["cube.stl", "label"]);
}

#[test]
fn a_smoothed_shaft_has_chamfers_no_fillet_and_planes_that_face_out() {
    let radii = [0.0, 9.0, 10.0, 10.0, 14.0, 15.0, 15.0, 14.0, 8.0, 8.0, 7.0, 0.0];
    let heights = [0.0, 0.0, 1.0, 20.0, 20.0, 21.0, 34.0, 35.0, 35.0, 54.0, 55.0, 55.0];
    let profile: Vec<[f64; 2]> = radii.into_iter().zip(heights).map(Into::into).collect();
    let found = of_mesh(&scanned(turned(&profile, 0.2, 300), 0.04, 3));
    assert_eq!(json!([census(&found), found["fillets"]]), json!([{ "cylinder": 3, "cone": 4, "plane": 4 }, []]));
    for face in faces(&found) {
        match face["kind"].as_str() {
            Some("plane") => assert_eq!(number(&face["normal"][2]) > 0.0, number(&face["point"][2]) > 30.0, "{face}"),
            _ => assert_eq!(face["convex"], true, "{face}"),
        }
    }
}

#[test]
fn a_thin_washer_has_a_through_hole() {
    let washer = turned(&[[3.0, 0.0], [15.0, 0.0], [15.0, 1.5], [3.0, 1.5], [3.0, 0.0]], 0.4, 120);
    let found = of_mesh(&scanned(washer, 0.05, 2));
    let hole = &found["holes"][0];
    assert_eq!(census(&found), json!({ "cylinder": 2, "plane": 2 }));
    assert!((number(&hole["diameter"]) - 6.0).abs() < 0.15 && hole["through"] == true, "{hole}");
}

#[test]
fn a_bore_with_an_unseen_end_is_blind_if_the_far_face_is_whole_and_else_unknown() {
    let profile = [[0.0, 0.0], [15.0, 0.0], [15.0, 30.0], [4.0, 30.0], [4.0, 20.0]];
    for (seen, through) in [(&profile[..], json!(false)), (&profile[1..], Value::Null)] {
        let found = of_mesh(&scanned(turned(seen, 0.35, 160), 0.01, 0));
        let hole = &found["holes"][0];
        assert!((number(&hole["diameter"]) - 8.0).abs() < 0.01 && hole["through"] == through, "{hole}");
        assert!(number(&hole["axis"][2]) > 0.99, "{hole}");
    }
}

#[test]
fn a_dense_and_noisy_pipe_is_one_cylinder_as_a_tenth_of_it_is() {
    let pipe = |u: f64, v: f64| Some([150.0 * (2.1 * (u - 0.5)).sin(), 600.0 * v, 150.0 * (2.1 * (u - 0.5)).cos()]);
    for count in [5000, 50_000] {
        let found = of_points(&sampled(count, 2.0, pipe));
        let face = &faces(&found)[0];
        assert_eq!(census(&found), json!({ "cylinder": 1 }), "{count}");
        assert!((number(&face["radius"]) - 150.0).abs() < 3.0 * number(&face["radius_uncertainty"]).min(0.4), "{face}");
    }
}

#[test]
fn a_thin_plate_keeps_its_sides_and_two_scans_of_a_block_are_one() {
    let plate = of_points(&noisy(block([100.0, 60.0, 1.6], 0.0, 0), 0.02));
    for face in &faces(&plate)[..2] {
        assert!(
            face["kind"] == "plane" && number(&face["count"]) > 9000.0 && number(&face["flatness"]) < 0.05,
            "{face}"
        );
    }
    let second = block([80.0, 40.0, 25.0], 0.0, 1).into_iter().map(|point| add(point, [0.05; 3]));
    let twice: Vec<Point> = block([80.0, 40.0, 25.0], 0.0, 0).into_iter().chain(second).collect();
    assert_eq!(census(&of_points(&twice)), json!({ "plane": 6 }));
}

#[test]
fn a_wavy_sheet_is_one_free_form_face_with_and_without_noise() {
    let height = |x: f64, y: f64| 8.0 * (x / 17.0).sin() * (y / 23.0).cos() + 3.0 * ((x + y) / 31.0).sin();
    for noise in [0.0, 0.03, 0.15] {
        let found =
            of_points(&sampled(25_000, noise, |u, v| Some([160.0 * u, 160.0 * v, height(160.0 * u, 160.0 * v)])));
        assert_eq!(json!([census(&found), found["fillets"]]), json!([{ "freeform": 1 }, []]), "{noise}");
    }
}

#[test]
fn a_sagging_roof_is_two_planes_that_face_the_sky() {
    let height = |y: f64| -0.7 * y.abs() + 0.03 * (y.abs() / 2.0 - 1.0).powi(2);
    let workshop = with(&sampled(1150, 0.015, |u, v| Some([12.0 * u, 8.0 * v - 4.0, height(8.0 * v - 4.0)])));
    for flags in ["", " --viewpoint 6,0,500"] {
        let found = file(&workshop, &format!("faces in.txt --not-degrees{flags}"));
        assert_eq!(census(&found), json!({ "plane": 2 }));
        for face in faces(&found) {
            assert!(number(&face["normal"][2]) > 0.8 && (0.015..0.045).contains(&number(&face["flatness"])), "{face}");
        }
    }
}

#[test]
fn a_depth_image_faces_its_camera_and_not_the_sky() {
    let pixel = |number: i32| {
        let [x, y] = [number % 120 - 60, number / 120 - 50].map(|pixels| f64::from(pixels) / 200.0);
        scale([x, y, 1.0], 400.0 / (1.0 - 0.3 * x - 0.2 * y))
    };
    let found = of_points(&(0..12_000).map(pixel).collect::<Vec<_>>());
    assert!(number(&faces(&found)[0]["normal"][2]) < -0.9, "{}", census(&found));
}

#[test]
fn a_bowed_room_is_six_planes_and_a_warning_says_how_to_stand_in_it() {
    let size = [5.0, 4.0, 2.7];
    let bowed = |at: Point| {
        [0, 1, 2].map(|axis| at[axis] + 0.01 * (1.0 - (2.0 * at[(axis + 2) % 3] / size[(axis + 2) % 3] - 1.0).powi(2)))
    };
    let workshop = with(&noisy(block(size, 0.0, 0).into_iter().map(bowed).collect(), 0.003));
    assert_eq!(census(&file(&workshop, "faces in.txt")), json!({ "plane": 6 }));
    assert!(workshop.warnings("curves in.txt --concave --out out.json").contains("--viewpoint"));
    assert_eq!(workshop.run("curves in.txt --concave --viewpoint 2,2,1 --out out.json")["lines"], 12);
}

#[test]
fn a_vault_a_draft_and_a_crown_are_shape_and_no_form_error() {
    let round = |radius: f64, turn: f64, z: f64| Some([radius * turn.sin(), z, radius * turn.cos()]);
    let shapes = [
        ("cylinder", sampled(12_000, 0.005, |u, v| round(5.0, u - 0.5, 10.0 * v))),
        ("cone", sampled(12_000, 0.03, |u, v| round(15.0 + 30.0 * v * (PI / 90.0).tan(), TAU * u, 30.0 * v))),
        ("torus", sampled(12_000, 0.02, |u, v| round(10.0 - 2.0 * (v - 0.5).powi(2), TAU * u, 40.0 * v))),
    ];
    for (kind, points) in shapes {
        assert_eq!(census(&of_points(&points)), json!({ kind: 1 }));
    }
}

#[test]
fn a_tolerance_and_kinds_override_the_choices_and_the_sizes_are_printed() {
    let step = |u: f64, v: f64| Some([100.0 * u, 100.0 * v, if u < 0.5 { 0.0 } else { 0.3 }]);
    let workshop = with(&sampled(10_000, 0.01, step));
    assert_eq!(census(&file(&workshop, "faces in.txt")), json!({ "plane": 2 }));
    let loose = file(&workshop, "faces in.txt --tolerance 1");
    assert!(census(&loose) == json!({ "plane": 1 }) && (number(&loose["faces"][0]["tolerance"]) - 1.0).abs() < 1e-6);
    assert!(workshop.warnings("faces in.txt --tolerance 0.0001 --out out.json").contains("--tolerance"));
    for flag in ["--tolerance 0", "--tolerance nan", "--kinds plane,tube"] {
        assert_eq!(
            workshop.command(&format!("faces in.txt --out out.json {flag}")).output().unwrap().status.code(),
            Some(2)
        );
    }

    let workshop = with(&noisy(block([100.0, 70.0, 20.0], 15.0, 0), 0.05));
    assert_eq!(census(&file(&workshop, "faces in.txt --kinds cylinder")), json!({ "cylinder": 1 }));
    assert_eq!(
        Vec::from_iter(census(&file(&workshop, "faces in.txt --kinds plane")).as_object().unwrap().keys()),
        ["plane"]
    );
    let printed = String::from_utf8(workshop.command("faces in.txt --out out.json").output().unwrap().stdout).unwrap();
    let bore: Vec<&str> = printed.lines().last().unwrap().split_whitespace().collect();
    let [_, diameter, "±", uncertainty, _, "±", _, "yes"] = bore[..] else { panic!("{printed}") };
    let [diameter, uncertainty] = [diameter, uncertainty].map(|text| text.parse::<f64>().unwrap());
    assert!(
        (diameter - 30.0).abs() < 3.0 * uncertainty && uncertainty < 0.01 && printed.contains("flatness"),
        "{printed}"
    );
}

#[test]
fn a_tree_over_a_lawn_is_on_no_face() {
    let mut random = seeded(0, "tree");
    let crown = (0..6000).map(|_| add(scale(random.random(), 20.0), [40.0, 40.0, 6.0]));
    let workshop = with(
        &sampled(10_000, 0.03, |u, v| Some([100.0 * u, 100.0 * v, 0.0])).into_iter().chain(crown).collect::<Vec<_>>(),
    );
    let summary = workshop.run("faces in.txt --out out.json");
    assert!(summary["faces"] == 1 && (9950.0..10_050.0).contains(&number(&summary["on_faces"])), "{summary}");
}

fn data(folder: &str) -> PathBuf {
    Path::new(&std::env::var("SFD_TEST_DATA").unwrap()).join(folder)
}

#[test]
#[ignore = "needs SFD_TEST_DATA"]
fn real_parts_keep_their_figures_as_ply_and_as_stl() {
    let workshop = Workshop::new();
    for truth in data("parts").read_dir().unwrap().flatten().map(|entry| entry.path()) {
        if truth.extension().is_some_and(|extension| extension == "npz") {
            let mesh = sfd_io::read(&truth.with_extension("ply"), &Default::default()).unwrap().mesh().unwrap();
            let name = truth.file_stem().unwrap().display();
            workshop.write(&format!("stl/{name}.stl"), stl(&mesh));
            workshop.write(&format!("stl/{name}.npz"), std::fs::read(&truth).unwrap());
        }
    }
    for folder in [data("parts"), workshop.path("stl")] {
        let output = workshop.command("eval --faces --json").arg(folder).output().unwrap();
        let rows: Vec<Value> = serde_json::from_slice(&output.stdout).unwrap();
        let all = &rows[10];
        assert!(
            number(&all["right"]) >= 94.0 && number(&all["traced"]) >= 82.0 && number(&all["faces"]) <= 14.0,
            "{rows:?}"
        );
    }
}

#[test]
#[ignore = "needs SFD_TEST_DATA"]
fn real_foliage_is_on_no_face_and_airborne_planes_face_up() {
    let (workshop, mut counts) = (Workshop::new(), [0, 0]);
    for name in ["outdoor-amsterdam", "outdoor-autzen", "room-office"] {
        workshop.write("in.npy", std::fs::read(data("real").join(name).with_extension("npy")).unwrap());
        workshop.run("faces in.npy --out out.ply");
        let (zones, labels) = (workshop.cloud("in.npy").fields.pop().unwrap().values, workshop.cloud("out.ply"));
        for (_, label) in zones.numbers().zip(labels.field("face").unwrap().numbers()).filter(|row| row.0 == 2.0) {
            counts[usize::from(label >= 0.0)] += 1;
        }
        if name.starts_with("outdoor") {
            let found = file(&workshop, "faces in.npy");
            let down: Vec<_> = faces(&found)
                .iter()
                .filter(|face| face["normal"][2].as_f64() < Some(-0.3) && face["kind"] == "plane")
                .collect();
            assert!(down.is_empty(), "{name}: {down:?}");
        }
    }
    assert!(99 * counts[1] <= counts[0], "{counts:?}");
}
