//! Coordinate systems and units, from the file to every result.

use rand::RngExt;
use serde_json::Value;
use sfd_cloud::vector::distance;
use sfd_cloud::{Cloud, Point, seeded};
use sfdnet::{Content, Detector, Document};

use crate::workshop::{Workshop, cube, text};

const SURVEY: Point = [500_000.0, 5_400_000.0, 100.0];
const FOOT: f64 = 0.3048;

/// A roof of 20 × 12 m, whose ridge of 61.9° is at a height of 100.
fn roof() -> Vec<Point> {
    let place = |[u, v]: [f64; 2]| [SURVEY[0] + 20.0 * u, SURVEY[1] + 12.0 * v, SURVEY[2] - 7.2 * (v - 0.5).abs()];
    seeded(0, "roof").random_iter().take(4000).map(place).collect()
}

fn write(workshop: &Workshop, name: &str, points: &[Point], crs: &str) {
    let mut document = Document::new(Cloud::new(points.into()));
    if !crs.is_empty() {
        document.set_crs(&crs.parse().unwrap());
    }
    workshop.write(name, "");
    sfdnet::write(&workshop.path(name), &document).unwrap();
}

fn code(workshop: &Workshop, name: &str) -> Option<u32> {
    sfdnet::read(&workshop.path(name), &Default::default()).unwrap().coordinate_system().epsg()
}

#[test]
fn gis_files_of_a_cloud_without_a_system_warn_and_crs_gives_one() {
    let workshop = Workshop::new();
    write(&workshop, "roof.npy", &roof(), "");
    for out in ["curves roof.npy --out out.fgb", "faces roof.npy --out out.geojson"] {
        assert!(workshop.warnings(out).contains("--crs"), "{out}");
        assert!(!workshop.warnings(&format!("{out} --crs EPSG:25832")).contains("--crs"), "{out}");
    }
    let file: Value = serde_json::from_slice(&workshop.read("out.geojson")).unwrap();
    assert_eq!(file["crs"]["properties"]["name"], "urn:ogc:def:crs:EPSG::25832");

    write(&workshop, "wrong.las", &roof(), "25833");
    workshop.run("detect wrong.las --out right.laz --crs 25832");
    workshop.run("keypoints right.laz --out corners.las --method corners");
    assert_eq!(
        ["wrong.las", "right.laz", "corners.las"].map(|name| code(&workshop, name)),
        [25833, 25832, 25832].map(Some)
    );
    for (crs, cause) in [("EPSG:4326", "degrees"), ("EPSG:1", "no known"), ("5703", "no known"), ("a.prj", "a.prj")] {
        let output = workshop.command(&format!("info roof.npy --crs {crs}")).output().unwrap();
        assert!(!output.status.success() && String::from_utf8(output.stderr).unwrap().contains(cause), "{crs}");
    }
}

#[test]
fn a_result_in_rust_has_the_file_s_heights_and_system() {
    let (workshop, detector) = (Workshop::new(), Detector::load("scan").unwrap());
    write(&workshop, "roof.las", &Vec::from_iter(roof().iter().map(|&[x, y, z]| [x, y, z / FOOT])), "25832+8050");
    let shapes = detector.shapes(sfdnet::read(&workshop.path("roof.las"), &Default::default()).unwrap()).unwrap();
    let ridge = shapes.wireframe.curves.iter().find(|curve| !curve.boundary).unwrap();
    assert!(
        (ridge.angle_deg.unwrap() - 61.9).abs() < 0.5 && (ridge.points[0][2] - 100.0 / FOOT).abs() < 0.1,
        "{ridge:?}"
    );
    assert!(shapes.write(&workshop.path("rust.geojson"), Content::Curves).unwrap().is_empty());
    workshop.run("curves roof.las --out command.geojson");
    assert!(workshop.read("rust.geojson") == workshop.read("command.geojson"));
    assert!(String::from_utf8(workshop.read("rust.geojson")).unwrap().contains("MSL height (ft)"));
    assert!(workshop.warnings("curves roof.las --out out.obj").contains("unit of its own"));
}

#[test]
fn adjacent_files_must_share_a_system() {
    let workshop = Workshop::new();
    let (west, east): (Vec<Point>, Vec<Point>) = roof().iter().partition(|point| point[0] < SURVEY[0] + 10.0);
    write(&workshop, "tiles/a.las", &west, "25832");
    for other in ["25833", "", "25832+8050"] {
        write(&workshop, "tiles/b.las", &east, other);
        for command in ["detect tiles --out out", "lgd tiles --out out", "curves tiles --out out.json"] {
            workshop.refuses(&format!("{command} --adjacent"), &["a.las", "b.las", "--crs"]);
        }
        assert!(!workshop.path("out/a.las").exists());
    }
    write(&workshop, "tiles/b.las", &east, "25832+7837");
    assert_eq!(workshop.run("curves tiles --adjacent --out out.json")["lines"], 1);
    write(&workshop, "tiles/b.las", &east, "25833");
    assert_eq!(workshop.run("curves tiles --adjacent --out out.json --crs 25832")["lines"], 1);
}

#[test]
fn a_registered_cloud_takes_the_target_s_system_and_heights() {
    let workshop = Workshop::new();
    let wedge = cube(8000).into_iter().map(|[x, y, z]| [x * (10.0 + 5.0 * y), 7.0 * y, z * (2.0 + 5.0 * x * x)]);
    let (wedge, placed) = (Vec::from_iter(wedge), |&[x, y, z]: &Point| [SURVEY[0] + z, SURVEY[1] + x, y / FOOT]);
    write(&workshop, "source.las", &wedge[..4000], "25833");
    let target = Vec::from_iter(wedge[4000..].iter().map(placed));
    write(&workshop, "target.las", &target, "25832+8050");
    let found = workshop.run("register source.las target.las --out out.las");
    let [out, goal] =
        ["out.las", "target.las"].map(|name| sfdnet::read(&workshop.path(name), &Default::default()).unwrap());
    assert_eq!(out.coordinate_system(), goal.coordinate_system());
    let transform = sfd_features::Transform(serde_json::from_value(found["transform"].clone()).unwrap());
    for (point, moved) in wedge.iter().zip(&out.cloud.points) {
        assert!(distance(*moved, placed(point)) < 0.3 && distance(transform.apply(*point), *moved) < 1e-6);
    }
    workshop.write("pose.json", found.to_string());
    workshop.run("register source.las target.las --initial pose.json");

    workshop.write("local.txt", text(&wedge[4000..], |_| String::new()));
    workshop.run("register source.las local.txt --out out.las");
    assert_eq!(code(&workshop, "out.las"), None);
}
