//! JSON, which holds everything.

use serde_json::{Value, json};
use sfd_cloud::{Curve, CurveShape, Point, Wireframe};
use sfd_faces::{Face, Fillet, Hole, Surface};

use super::Drawing;
use crate::Vector;

/// `{"corners": [[x, y, z]], "boundary_corners": [[x, y, z]], "curves": [{"kind", "points", ...}]}`.
pub fn to_json(wireframe: &Wireframe) -> Value {
    let with_points = |own: &Curve| merged(curve(own), json!({ "points": own.points }));
    let curves = Value::from_iter(wireframe.curves.iter().map(with_points));
    json!({ "corners": wireframe.corners, "boundary_corners": wireframe.boundary_corners, "curves": curves })
}

impl Drawing<'_> {
    /// The wireframe's [`to_json`], with `faces`, `holes`, `fillets`, and a `crs` if there is one.
    pub fn to_json(&self) -> Value {
        let (segmentation, outlines) = (&self.found.segmentation, &self.found.outlines);
        let with_outline = |(own, outline): (&Face, _)| match own.kind() {
            "plane" => merged(face(own), json!({ "outline": outline })),
            _ => face(own),
        };
        let fillet = |&Fillet { face, radius, convex }| json!({ "face": face, "radius": radius, "convex": convex });
        let faces = json!({
            "faces": Value::from_iter(segmentation.faces.iter().zip(outlines).map(with_outline)),
            "holes": Value::from_iter(segmentation.holes.iter().map(hole)),
            "fillets": Value::from_iter(segmentation.fillets.iter().map(fillet)),
        });
        let system = self.system.wkt.as_ref().map_or(json!({}), |wkt| json!({ "crs": wkt }));
        merged(merged(to_json(&self.found.wireframe), faces), system)
    }
}

/// All but its points.
pub(super) fn curve(curve: &Curve) -> Value {
    let Curve { closed, boundary, angle_deg, faces, residual, convex, .. } = curve;
    let fields = json!({
        "kind": curve.kind(),
        "closed": closed,
        "boundary": boundary,
        "angle_deg": angle_deg,
        "faces": faces,
        "residual": residual,
        "convex": convex,
    });
    match curve.shape {
        CurveShape::Round { centre, normal, radius } => {
            merged(fields, json!({ "centre": centre, "normal": normal, "radius": radius }))
        }
        _ => fields,
    }
}

/// All but its outline.
pub(super) fn face(face: &Face) -> Value {
    let xyz = |vector: Vector| Point::from(vector);
    let parameters = match face.surface {
        None => json!({}),
        Some(Surface::Plane { point, normal }) => json!({ "point": xyz(point), "normal": xyz(normal) }),
        Some(Surface::Cylinder { point, axis, radius }) => {
            json!({ "point": xyz(point), "axis": xyz(axis), "radius": radius })
        }
        Some(Surface::Cone { point, axis, radius, half_angle }) => {
            json!({ "point": xyz(point), "axis": xyz(axis), "radius": radius, "half_angle_deg": half_angle.to_degrees() })
        }
        Some(Surface::Sphere { centre, radius }) => json!({ "centre": xyz(centre), "radius": radius }),
        Some(Surface::Torus { centre, axis, major_radius, radius }) => {
            json!({ "centre": xyz(centre), "axis": xyz(axis), "major_radius": major_radius, "radius": radius })
        }
    };
    let Face { count, residual, convex, .. } = face;
    merged(json!({ "kind": face.kind(), "count": count, "residual": residual, "convex": convex }), parameters)
}

pub(super) fn hole(&Hole { face, centre, axis, diameter, depth, through }: &Hole) -> Value {
    let [centre, axis] = [centre, axis].map(Point::from);
    json!({ "face": face, "centre": centre, "axis": axis, "diameter": diameter, "depth": depth, "through": through })
}

/// The fields of two objects.
pub(super) fn merged(mut object: Value, more: Value) -> Value {
    if let (Some(object), Value::Object(more)) = (object.as_object_mut(), more) {
        object.extend(more);
    }
    object
}
