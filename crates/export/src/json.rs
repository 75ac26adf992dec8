//! JSON, which holds everything.

use serde_json::{Value, json};
use sfd_cloud::{Curve, CurveShape, Point, Wireframe};
use sfd_curves::{Outline, area};
use sfd_faces::{Face, Fillet, Hole, Surface, Uncertainty};

use crate::object::Object;
use crate::{Content, Drawing, Vector, faces};

/// `{"corners": [[x, y, z]], "boundary_corners": [[x, y, z]], "curves": [{"kind", "points", ...}]}`.
pub fn to_json(wireframe: &Wireframe) -> Value {
    lines(wireframe).into_value()
}

fn lines(Wireframe { corners, boundary_corners, curves }: &Wireframe) -> Object<'_> {
    Object::default()
        .with_list("corners", corners.iter().map(|corner| json!(corner)))
        .with_list("boundary_corners", boundary_corners.iter().map(|corner| json!(corner)))
        .with_list("curves", curves.iter().map(|own| merged(curve(own), json!({ "points": own.points }))))
}

impl Drawing<'_> {
    /// The wireframe's [`to_json`], with `faces`, `holes`, `fillets`, and a `crs` if there is one.
    pub fn to_json(&self) -> Value {
        self.object().into_value()
    }

    pub(crate) fn object(&self) -> Object<'_> {
        let (segmentation, outlines) = (&self.found.segmentation, &self.found.outlines);
        let loops = if self.content == Content::Faces { faces::loops(self) } else { Vec::new() };
        let with_outline = move |(number, (own, outline)): (usize, (&Face, _))| match (own.kind(), loops.get(number)) {
            ("plane", _) => merged(face(own, outline), json!({ "outline": outline })),
            (_, Some(loops)) => merged(face(own, outline), json!({ "loops": loops })),
            _ => face(own, outline),
        };
        lines(&self.found.wireframe)
            .with_list("faces", segmentation.faces.iter().zip(outlines).enumerate().map(with_outline))
            .with_list("holes", segmentation.holes.iter().map(hole))
            .with_list("fillets", segmentation.fillets.iter().map(fillet))
            .with("crs", self.system.wkt.as_ref().map(|wkt| json!(wkt)))
    }
}

fn fillet(&Fillet { face, radius, radius_uncertainty, convex }: &Fillet) -> Value {
    json!({ "face": face, "radius": radius, "radius_uncertainty": radius_uncertainty, "convex": convex })
}

/// All but its points.
pub(crate) fn curve(curve: &Curve) -> Value {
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

/// The parameters of its kind.
pub(crate) fn surface(surface: &Surface) -> Value {
    let xyz = |vector: Vector| Point::from(vector);
    let parameters = match *surface {
        Surface::Plane { point, normal } => return json!({ "point": xyz(point), "normal": xyz(normal) }),
        Surface::Cylinder { point, axis, .. } => json!({ "point": xyz(point), "axis": xyz(axis) }),
        Surface::Cone { point, axis, half_angle, .. } => {
            json!({ "point": xyz(point), "axis": xyz(axis), "half_angle_deg": half_angle.to_degrees() })
        }
        Surface::Sphere { centre, .. } => json!({ "centre": xyz(centre) }),
        Surface::Torus { centre, axis, major_radius, .. } => {
            json!({ "centre": xyz(centre), "axis": xyz(axis), "major_radius": major_radius })
        }
    };
    merged(parameters, json!({ "radius": surface.radius() }))
}

/// All but its outline.
pub(crate) fn face(face: &Face, outline: &Outline) -> Value {
    let Uncertainty { radius, major_radius, half_angle } = face.uncertainty;
    let measures = match face.surface {
        None => Value::Null,
        Some(Surface::Plane { normal, .. }) => {
            let area: f64 = outline.iter().map(|ring| area(ring, normal)).sum();
            json!({ "area": area + 0.0, "flatness": face.form_error })
        }
        Some(Surface::Cone { .. }) => {
            json!({ "radius_uncertainty": radius, "half_angle_uncertainty_deg": half_angle.to_degrees() })
        }
        Some(Surface::Torus { .. }) => {
            json!({ "radius_uncertainty": radius, "major_radius_uncertainty": major_radius })
        }
        Some(_) => json!({ "radius_uncertainty": radius }),
    };
    let Face { count, residual, tolerance, convex, .. } = face;
    let fields =
        json!({ "kind": face.kind(), "count": count, "residual": residual, "tolerance": tolerance, "convex": convex });
    merged(merged(fields, measures), face.surface.as_ref().map_or(Value::Null, surface))
}

pub(crate) fn hole(hole: &Hole) -> Value {
    json!({
        "face": hole.face,
        "centre": Point::from(hole.centre),
        "axis": Point::from(hole.axis),
        "diameter": hole.diameter,
        "diameter_uncertainty": hole.diameter_uncertainty,
        "depth": hole.depth,
        "depth_uncertainty": hole.depth_uncertainty,
        "through": hole.through,
    })
}

/// The fields of two objects.
pub(crate) fn merged(mut object: Value, more: Value) -> Value {
    if let (Some(object), Value::Object(more)) = (object.as_object_mut(), more) {
        object.extend(more);
    }
    object
}
