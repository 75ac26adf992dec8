//! The writers. Other programs read their files in `scripts/tests`.

use sfd_cloud::{Curve, CurveShape, Wireframe};
use sfd_export::Format;

/// A line from a corner, and a closed rim.
fn written(name: &str) -> String {
    let (corner, end) = ([500_000.123_456_789, 5_000_000.25, 1.0], [1.0, 2.0, 3.0]);
    let line = Curve {
        shape: CurveShape::Line,
        angle_deg: Some(90.0),
        points: vec![end, corner],
        faces: vec![0, 1],
        ..Curve::default()
    };
    let points = vec![end, [0.0; 3], [0.0, 1.0, 0.0]];
    let rim = Curve { closed: true, boundary: true, points, ..Curve::default() };
    let mut bytes = Vec::new();
    let wireframe = Wireframe { corners: vec![corner], curves: vec![line, rim], ..Wireframe::default() };
    Format::of(name.as_ref()).unwrap().write(&wireframe, &mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

#[test]
fn survey_coordinates_keep_their_digits() {
    for name in ["a.json", "a.geojson", "a.obj", "a.ply", "a.DXF"] {
        assert!(written(name).contains("500000.123456789"), "{name}");
    }
    assert!(Format::of("a.txt".as_ref()).is_err() && Format::of("json".as_ref()).is_err());
}

#[test]
fn curves_share_vertices_and_loops_close() {
    assert!(written("a.obj").ends_with("v 0 1 0\ng creases\nl 2 1\ng boundaries\nl 2 3 4 2\ng corners\np 1\n"));
    assert!(written("a.ply").ends_with("0 1 0 0\n1 0 0 0\n1 2 1 1\n2 3 1 1\n3 1 1 1\n"));
}
