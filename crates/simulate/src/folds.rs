//! The edges of a mesh that a scan may show as creases.

use crate::Vector;
use crate::shape::{Edge, Shape};

/// A mesh that folds this much shows a crease to a scanner, even where it stands for a curved face.
const FOLD: f64 = 30f64.to_radians();

/// An edge of a mesh that a scan may show as a crease.
pub(crate) struct Fold {
    pub ends: [Vector; 2],
    /// The unit difference of the normals on either side.
    pub across: Vector,
    /// Of the fillet whose middle it is, or zero.
    pub width: f64,
    /// The angle between the faces.
    pub turn: f64,
}

/// The creases of a shape, and the middle lines of its fillets.
pub(crate) fn folds(shape: &Shape) -> impl Iterator<Item = Fold> {
    shape.sides().filter_map(|side| {
        let (width, turn) = match shape.edges[side] {
            Edge::Fillet(fillet) if fillet.turn > FOLD => (fillet.width, fillet.turn),
            edge if edge == Edge::Crease || shape.angle(side) > FOLD => (0.0, shape.angle(side)),
            _ => return None,
        };
        let across = shape.normals_beside(side).and_then(|[a, b]| (a - b).try_normalize(1e-9))?;
        Some(Fold { ends: shape.ends(side), across, width, turn })
    })
}

impl Fold {
    /// Visits it in stretches of one spacing, or longer ones far from the cloud. `nearest` gives the distance to the
    /// cloud and the spacing there, which `visit` gets too.
    pub fn walk(&self, nearest: impl Fn(Vector) -> (f64, f64), mut visit: impl FnMut([Vector; 2], f64, f64)) {
        let [start, end] = self.ends;
        let length = (end - start).norm();
        let along = |distance: f64| start.lerp(&end, (distance / length).min(1.0));
        let mut done = 0.0;
        while done < length {
            let (distance, spacing) = nearest(along(done));
            let step = spacing.max(distance - 2.0 * spacing).max(1e-4 * length);
            visit([along(done), along(done + step)], distance, spacing);
            done += step;
        }
    }
}
