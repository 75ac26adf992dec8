//! Features with flat attributes, as a GIS wants them, and GeoJSON.

use std::io::{self, Write};

use serde_json::{Map, Value, json};
use sfd_cloud::vector::{cross, sub};
use sfd_cloud::{Curve, Point, Wireframe};
use sfd_curves::{Outline, Reconstruction};
use sfd_faces::{Face, Hole, Surface};

use crate::json::{self, merged};
use crate::object::Object;
use crate::{Content, Drawing};

pub(crate) enum Geometry {
    Point(Point),
    Line(Vec<Point>),
    /// Each ring ends with its first point.
    Polygon(Vec<Vec<Point>>),
}

impl Geometry {
    /// From loops, the outer one first. Seen from above that runs anticlockwise and the others clockwise, as RFC 7946
    /// has it.
    fn polygon(loops: &[Vec<Point>]) -> Self {
        let ring = |(number, points): (usize, &Vec<Point>)| {
            let mut ring = closed(points);
            let turn = |ends: &[Point]| cross(sub(ends[0], points[0]), sub(ends[1], points[0]))[2];
            let twice_area: f64 = ring.windows(2).map(turn).sum();
            if (number == 0 && twice_area < 0.0) || (number > 0 && twice_area > 0.0) {
                ring.reverse();
            }
            ring
        };
        Self::Polygon(loops.iter().enumerate().map(ring).collect())
    }
}

fn closed(points: &[Point]) -> Vec<Point> {
    points.iter().chain(points.first()).copied().collect()
}

pub(crate) struct Feature {
    pub geometry: Geometry,
    /// Text, numbers and truth values. What is not known is left out.
    pub attributes: Map<String, Value>,
}

impl Feature {
    /// A vector `v` becomes `v_x`, `v_y` and `v_z`, and `faces` becomes `face_1` and `face_2`.
    fn new(geometry: Geometry, fields: Value) -> Self {
        let mut attributes = Map::new();
        for (name, value) in fields.as_object().into_iter().flatten() {
            match value {
                Value::Null => {}
                Value::Array(faces) if name == "faces" => {
                    attributes.extend(faces.iter().zip(1..).map(|(face, side)| (format!("face_{side}"), face.clone())));
                }
                Value::Array(parts) => attributes.extend(
                    parts.iter().zip(["x", "y", "z"]).map(|(part, axis)| (format!("{name}_{axis}"), part.clone())),
                ),
                _ => _ = attributes.insert(name.clone(), value.clone()),
            }
        }
        Self { geometry, attributes }
    }
}

/// Made one at a time, since each takes many times the memory of what it shows.
pub(crate) fn features<'a>(drawing: &Drawing<'a>) -> Box<dyn Iterator<Item = Feature> + 'a> {
    match drawing.content {
        Content::Curves => Box::new(curves_and_corners(&drawing.found.wireframe)),
        Content::Faces => Box::new(faces_and_holes(drawing.found)),
    }
}

fn curves_and_corners(Wireframe { curves, corners, boundary_corners }: &Wireframe) -> impl Iterator<Item = Feature> {
    let curve = |(number, curve): (usize, &Curve)| {
        let line = if curve.closed { closed(&curve.points) } else { curve.points.clone() };
        let more = json!({ "curve": number, "length": curve.length() });
        Feature::new(Geometry::Line(line), merged(json::curve(curve), more))
    };
    let corner = |boundary: bool| {
        move |&at: &Point| Feature::new(Geometry::Point(at), json!({ "kind": "corner", "boundary": boundary }))
    };
    let corners = corners.iter().map(corner(false)).chain(boundary_corners.iter().map(corner(true)));
    curves.iter().enumerate().map(curve).chain(corners)
}

fn faces_and_holes(Reconstruction { segmentation, outlines, .. }: &Reconstruction) -> impl Iterator<Item = Feature> {
    // A face without a polygon is marked by one of its points.
    let mut marks = vec![None; segmentation.faces.len()];
    segmentation.nodes.iter().for_each(|node| _ = marks[node.face].get_or_insert(node.at));
    let face = move |(number, (face, outline)): (usize, (&Face, &Outline))| {
        let mut fields = merged(json::face(face, outline), json!({ "face": number }));
        if let Some(Surface::Plane { normal, .. }) = face.surface {
            // The way downhill, clockwise from north.
            let up = normal * normal.z.signum();
            let (slope, aspect) = (up.z.min(1.0).acos(), up.x.atan2(up.y).rem_euclid(std::f64::consts::TAU));
            fields = merged(fields, json!({ "slope_deg": slope.to_degrees(), "aspect_deg": aspect.to_degrees() }));
        }
        if let Some(fillet) = segmentation.fillets.iter().find(|fillet| fillet.face == number) {
            fields = merged(fields, json!({ "fillet_radius": fillet.radius }));
        }
        let polygon = (!outline.is_empty()).then(|| Geometry::polygon(outline));
        let geometry = polygon.or(marks[number].map(|mark| Geometry::Point(mark.into())));
        geometry.map(|geometry| Feature::new(geometry, fields))
    };
    let hole = |hole: &Hole| {
        Feature::new(Geometry::Point(hole.centre.into()), merged(json::hole(hole), json!({ "kind": "hole" })))
    };
    segmentation.faces.iter().zip(outlines).enumerate().filter_map(face).chain(segmentation.holes.iter().map(hole))
}

/// The coordinates stay the input's, and the `crs` member of GeoJSON's 2008 version says what they are.
pub(crate) fn geojson(drawing: &Drawing, out: impl Write) -> io::Result<()> {
    let feature = |Feature { geometry, attributes }| {
        let (kind, coordinates) = match geometry {
            Geometry::Point(point) => ("Point", json!(point)),
            Geometry::Line(points) => ("LineString", json!(points)),
            Geometry::Polygon(rings) => ("Polygon", json!(rings)),
        };
        json!({ "type": "Feature", "geometry": { "type": kind, "coordinates": coordinates }, "properties": attributes })
    };
    let code = drawing.system.epsg().map(|code| format!("urn:ogc:def:crs:EPSG::{code}"));
    let system = |name| json!({ "type": "name", "properties": { "name": name } });
    Object::default()
        .with("type", Some(json!("FeatureCollection")))
        .with("crs", code.or(drawing.system.wkt.clone()).map(system))
        .with_list("features", features(drawing).map(feature))
        .write(out)
}
