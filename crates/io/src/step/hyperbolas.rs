//! Edges along hyperbolas, as a chamfer leaves on a nut. The mesher has no such curve, and an exact spline stands in.

use std::collections::HashSet;

use sfd_cloud::vector::{dot, sub};
use stepmesh::internals::{Brep, Curve, Nurbs1};
use stepmesh::p21::{Exchange, Record, Value};

/// The edges that lie on one.
pub(super) struct Hyperbolas(HashSet<u64>);

impl Hyperbolas {
    /// Gives each such edge an ellipse with the same frame and semi-axes, so that its solid can be decoded.
    pub fn disguise(file: &mut Exchange) -> Self {
        let found = Vec::from_iter(file.entities.keys().filter_map(|&edge| Some((edge, curve_of(file, edge)?))));
        let mut unused = (1..).map(|number| u64::MAX - number);
        for &(edge, curve) in &found {
            let (mut ellipse, id) = (file.entities[&curve].clone(), unused.find(|id| !file.entities.contains_key(id)));
            ellipse.records[0].name = "ELLIPSE".into();
            file.entities.extend(id.map(|id| (id, ellipse)));
            file.entities
                .entry(edge)
                .and_modify(|edge| edge.records[0].params[3] = id.map_or(Value::Unset, Value::Ref));
        }
        Self(found.into_iter().map(|(edge, _)| edge).collect())
    }

    /// Replaces those ellipses by rational quadratics from end to end.
    pub fn restore(&self, solid: &mut Brep) {
        for (_, edge) in solid.edges.iter_mut().filter(|(id, _)| self.0.contains(id)) {
            let Curve::Ellipse { frame, a, b } = &edge.curve else { continue };
            let [from, to] = [edge.start, edge.end].map(|end| (dot(sub(end, frame.origin), frame.y) / b).asinh());
            // The tangents at the ends meet at the middle point, drawn in by its weight.
            let (middle, weight) = (from.midpoint(to), ((to - from) / 2.0).cosh());
            let control = |(at, weight): (f64, f64)| {
                let [x, y, z] = frame.to_world([a * at.cosh() / weight, b * at.sinh() / weight, 0.0]);
                [x * weight, y * weight, z * weight, weight]
            };
            let ctrl = [(from, 1.0), (middle, weight), (to, 1.0)].map(control).into();
            edge.curve = Curve::Nurbs(Nurbs1 { degree: 2, knots: vec![0.0, 0.0, 0.0, 1.0, 1.0, 1.0], ctrl });
            edge.same_sense = true;
        }
    }
}

/// The hyperbola of an entity that is an edge along one.
fn curve_of(file: &Exchange, edge: u64) -> Option<u64> {
    let record = |id: u64| file.entities.get(&id)?.records.first();
    let reference =
        |record: &Record, at: usize| if let Value::Ref(id) = record.params.get(at)? { Some(*id) } else { None };
    let curve = reference(record(edge).filter(|record| record.name == "EDGE_CURVE")?, 3)?;
    let curve =
        record(curve).filter(|record| record.name == "SURFACE_CURVE").map_or(Some(curve), |it| reference(it, 1))?;
    (record(curve)?.name == "HYPERBOLA").then_some(curve)
}
