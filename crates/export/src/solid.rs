//! A solid as JSON.

use serde_json::{Value, json};
use sfd_brep::{Curve, Edge, Face, Geometry, Solid};
use sfd_cloud::Point;
use sfd_faces::Surface;

use crate::json::{merged, surface};

/// Its vertices, edges and faces, which name each other by number, and what was found out about it.
pub fn solid_to_json(solid: &Solid) -> Value {
    let model = &solid.model;
    let edge = |Edge { vertices, faces, curve, is_tangent }: &Edge| {
        let points = Vec::from_iter(curve.points(f64::INFINITY, 10.0 * model.tolerance).into_iter().map(Point::from));
        let fields = json!({ "kind": curve.kind(), "vertices": vertices, "faces": faces, "tangent": is_tangent, "points": points });
        let round = match *curve {
            Curve::Ellipse { centre, axes: [x, y], .. } if curve.kind() != "ellipse" => {
                json!({ "centre": Point::from(centre), "normal": Point::from(x.cross(&y).normalize()), "radius": x.norm() })
            }
            _ => Value::Null,
        };
        merged(fields, round)
    };
    let face = |face: &Face| {
        let kind = if face.is_facet { "facet" } else { face.geometry.kind().name() };
        let fields = json!({ "kind": kind, "loops": face.loops, "seen": face.is_seen });
        let parameters = match face.geometry {
            Geometry::Analytic(Surface::Plane { point, normal }, false) => {
                surface(&Surface::Plane { point, normal: -normal })
            }
            Geometry::Analytic(own, _) if own.is_plane() => surface(&own),
            Geometry::Analytic(own, convex) => merged(surface(&own), json!({ "convex": convex })),
            _ => Value::Null,
        };
        merged(fields, parameters)
    };
    let ([rms, most, greatest], relations) = (solid.distances, solid.relations.iter());
    json!({
        "vertices": Vec::from_iter(model.vertices.iter().map(|&at| Point::from(at))),
        "edges": Value::from_iter(model.edges.iter().map(edge)),
        "faces": Value::from_iter(model.faces.iter().map(face)),
        "bodies": model.bodies,
        "relations": Value::from_iter(relations.map(|(relation, faces)| json!({ "kind": relation.name(), "faces": faces }))),
        "volume": solid.volume(),
        "distance": { "rms": rms, "p95": most, "max": greatest },
        "unseen": solid.unseen,
        "table": solid.had_table,
    })
}
