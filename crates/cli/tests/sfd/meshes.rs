//! The one rule for meshes, in every format.

use rand::RngExt;
use serde_json::{Value, json};
use sfd_cloud::vector::distance;
use sfd_cloud::{Mesh, Point, seeded};
use sfdnet::{Content, Detector};

use crate::workshop::{Workshop, text};

const FORMATS: [&str; 5] = ["ply", "stl", "obj", "off", "glb"];

/// A box whose sides are cut into squares, wound outwards. Each side has vertices of its own.
fn block(size: [u32; 3], square: u32) -> Mesh {
    let mut mesh = Mesh::default();
    for (axis, far) in (0..3).flat_map(|axis| [(axis, false), (axis, true)]) {
        let [u, v] = if far { [1, 2] } else { [2, 1] }.map(|step| (axis + step) % 3);
        let (first, [across, along]) = (mesh.vertices.len() as u32, [u, v].map(|axis| size[axis] / square));
        for (i, j) in (0..=across).flat_map(|i| (0..=along).map(move |j| (i, j))) {
            let mut point = [0; 3];
            (point[axis], point[u], point[v]) = (size[axis] * u32::from(far), i * square, j * square);
            mesh.vertices.push(point.map(f64::from));
            let (at, next) = (first + i * (along + 1) + j, along + 1);
            if i < across && j < along {
                mesh.triangles.extend([[at, at + next, at + 1], [at + 1, at + next, at + next + 1]]);
            }
        }
    }
    mesh
}

/// A box of 48 × 30 × 18 as a scanner's software gives it, in single precision.
fn scanned() -> Mesh {
    let (mut mesh, mut random) = (block([48, 30, 18], 1).welded(), seeded(0, "scan"));
    for value in mesh.vertices.as_flattened_mut() {
        *value = f64::from((*value + random.random_range(-0.03..0.03)) as f32);
    }
    mesh
}

fn inside_out(mut mesh: Mesh) -> Mesh {
    mesh.triangles.iter_mut().for_each(|corners| corners.swap(1, 2));
    mesh
}

fn floats(points: impl IntoIterator<Item = Point>) -> Vec<u8> {
    points.into_iter().flatten().flat_map(|value| (value as f32).to_le_bytes()).collect()
}

/// With the `cloud`, if there is one, as a primitive of points.
fn glb(mesh: &Mesh, cloud: &[Point]) -> Vec<u8> {
    // As exporters write flat shading: every triangle has vertices of its own.
    let corners = (0..mesh.triangles.len()).flat_map(|triangle| mesh.corners(triangle));
    let (data, count) = (floats(corners.chain(cloud.iter().copied())), 3 * mesh.triangles.len());
    let accessor = |start: usize, count| json!({ "bufferView": 0, "byteOffset": 12 * start, "componentType": 5126, "count": count, "type": "VEC3" });
    let primitives =
        [json!({ "attributes": { "POSITION": 0 } }), json!({ "attributes": { "POSITION": 1 }, "mode": 0 })];
    let json = json!({
        "scenes": [{ "nodes": [0] }], "nodes": [{ "mesh": 0 }], "bufferViews": [{ "buffer": 0 }],
        "meshes": [{ "primitives": primitives[..1 + usize::from(!cloud.is_empty())] }],
        "accessors": [accessor(0, count), accessor(count, cloud.len())],
    });
    let chunk = |kind: &[u8], data: &[u8]| [&(data.len() as u32).to_le_bytes(), kind, data].concat();
    let chunks = [chunk(b"JSON", json.to_string().as_bytes()), chunk(b"BIN\0", &data)].concat();
    [b"glTF\x02\0\0\0", &(chunks.len() as u32 + 12).to_le_bytes()[..], &chunks].concat()
}

/// With the mesh as `part.ply`, `part.stl` and so on.
fn with(mesh: &Mesh) -> Workshop {
    let (workshop, vertices, faces) = (Workshop::new(), mesh.vertices.len(), mesh.triangles.len());
    let lines = |start: &str, first: u32| -> String {
        mesh.triangles.iter().map(|[a, b, c]| format!("{start} {} {} {}\n", a + first, b + first, c + first)).collect()
    };
    let rows = text(&mesh.vertices, |_| String::new());
    let header = format!(
        "ply\nformat ascii 1.0\nelement vertex {vertices}\nproperty double x\nproperty double y\nproperty double z\n\
         element face {faces}\nproperty list uchar int vertex_indices\nend_header\n"
    );
    workshop.write("part.ply", header + &rows + &lines("3", 0));
    workshop.write("part.off", format!("OFF\n{vertices} {faces} 0\n{rows}{}", lines("3", 0)));
    workshop.write("part.obj", String::from_iter(rows.lines().map(|row| format!("v {row}\n"))) + &lines("f", 1));
    let facet = |triangle| [vec![0; 12], floats(mesh.corners(triangle)), vec![0; 2]].concat();
    let facets = Vec::from_iter((0..faces).flat_map(facet));
    workshop.write("part.stl", [&[0; 80][..], &(faces as u32).to_le_bytes(), &facets].concat());
    workshop.write("part.glb", glb(mesh, &[]));
    workshop
}

fn traced(workshop: &Workshop, arguments: &str) -> Value {
    workshop.run(&format!("curves {arguments} --out out.json"));
    serde_json::from_slice(&workshop.read("out.json")).unwrap()
}

/// Whether each crease is convex.
fn sides(file: &Value) -> Vec<Option<bool>> {
    let creases = file["curves"].as_array().unwrap().iter().filter(|curve| curve["boundary"] == false);
    creases.map(|curve| curve["convex"].as_bool()).collect()
}

fn corners(file: &Value) -> Vec<Point> {
    serde_json::from_value(file["corners"].clone()).unwrap()
}

#[test]
fn a_scan_gives_the_same_creases_in_every_format_and_in_rust() {
    let (mesh, detector) = (scanned(), Detector::load("scan").unwrap());
    let workshop = with(&mesh);
    let sharp_points = |cloud: &sfd_cloud::Cloud| {
        let flags = cloud.field("sharp").unwrap().numbers();
        let sharp = cloud.points.iter().zip(flags).filter(|&(_, sharp)| sharp == 1.0);
        std::collections::BTreeSet::from_iter(sharp.map(|(point, _)| point.map(f64::to_bits)))
    };
    workshop.run("detect part.ply --out first.ply");
    let (first, wanted) = (sharp_points(&workshop.cloud("first.ply")), traced(&workshop, "part.ply"));
    assert!(first.len() > 250 && corners(&wanted).len() == 8 && sides(&wanted) == [Some(true); 12], "{wanted}");
    for name in FORMATS.map(|format| format!("part.{format}")) {
        assert_eq!(workshop.run(&format!("detect {name} --out out.ply"))["points"], mesh.vertices.len(), "{name}");
        assert_eq!(workshop.run("info out.ply")["faces"], mesh.triangles.len(), "{name}");
        let mut document = sfdnet::read(&workshop.path(&name), &Default::default()).unwrap();
        let shapes = detector.shapes(document.clone()).unwrap();
        detector.label(&mut document, &Default::default()).unwrap();
        assert!(sharp_points(&workshop.cloud("out.ply")) == first && sharp_points(&document.cloud) == first, "{name}");

        let found = traced(&workshop, &name);
        assert_eq!(shapes.drawing(Content::Curves).to_json(), found, "{name}");
        let is_found = |corner: &Point| corners(&found).iter().any(|own| distance(*own, *corner) < 1e-6);
        assert!(sides(&found) == sides(&wanted) && corners(&wanted).iter().all(is_found), "{name}");
        assert_eq!(workshop.run(&format!("detect {name} --out out.npy --points 1500"))["points"], 1500, "{name}");
    }
}

#[test]
fn a_cad_export_is_sampled_in_every_format() {
    let workshop = with(&block([30, 24, 18], 6));
    let wanted = traced(&workshop, "part.ply --points 8000");
    assert_eq!((corners(&wanted).len(), sides(&wanted)), (8, vec![Some(true); 12]));
    for format in &FORMATS[1..] {
        assert_eq!(traced(&workshop, &format!("part.{format} --points 8000")), wanted, "{format}");
    }
    assert_eq!(workshop.run("detect part.glb --out out.npy")["points"], Mesh::USUAL_SAMPLES);
}

#[test]
fn the_winding_tells_the_side_of_an_open_mesh_and_a_closed_one_is_a_solid() {
    let closed = scanned();
    let mut roof = closed.clone();
    roof.triangles.retain(|corners| {
        let on = |axis: usize, at: f64| corners.iter().all(|&v| (closed.vertices[v as usize][axis] - at).abs() < 0.1);
        on(2, 18.0) || on(1, 0.0)
    });
    for (mesh, expected) in [
        (roof.clone(), vec![Some(true)]),
        (inside_out(roof), vec![Some(false)]),
        (inside_out(closed), vec![Some(true); 12]),
    ] {
        let workshop = with(&mesh);
        for arguments in ["part.stl", "part.stl --points 6000"] {
            assert_eq!(sides(&traced(&workshop, arguments)), expected, "{arguments}");
        }
    }
}

#[test]
fn points_beside_a_mesh_are_kept() {
    let (workshop, cloud) = (Workshop::new(), scanned().vertices);
    let mut marker = block([1, 1, 1], 1);
    marker.vertices.iter_mut().for_each(|vertex| vertex[2] += 40.0);
    workshop.write("marked.glb", glb(&marker, &cloud));
    assert_eq!(workshop.run("detect marked.glb --out out.ply")["points"], cloud.len() + 8);
    assert_eq!(corners(&traced(&workshop, "marked.glb")).len(), 8);

    workshop.write("probed.glb", glb(&block([30, 24, 18], 6), &cloud[..50]));
    workshop.run("detect probed.glb --out out.ply --points 2000");
    assert_eq!(workshop.cloud("out.ply").points[2000..], cloud[..50]);
}

#[test]
fn a_page_of_a_labelled_cad_export_shows_its_surface() {
    let workshop = with(&block([30, 24, 18], 6));
    workshop.run("detect part.ply --out out.ply --points 5000");
    assert_eq!(workshop.run("view out.ply --out out.html --points 5000")["points"], 5000);
}
