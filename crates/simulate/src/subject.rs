//! What is scanned, where a scanner may stand in it, and what it looks at.

use rand::seq::IndexedRandom;
use sfd_cloud::Random;

use crate::Vector;
use crate::random::{Draw, gaussian};
use crate::shape::{Edge, Shape};
use sfd_mesh::Triangles;

/// What is scanned. `eyes` is the box in which a scanner may stand.
pub(crate) enum Subject {
    /// Seen whole, from outside.
    Part,
    /// Seen from inside, often only in part.
    Room { eyes: (Vector, Vector) },
    /// Things around the origin, seen from nearby.
    Table { eyes: (Vector, Vector) },
}

/// A place worth looking at: mostly one on a crease, by length.
pub(crate) fn landmark(shape: &Shape, random: &mut Random) -> Vector {
    let creases: Vec<_> = shape.sides_of(Edge::Crease).map(|side| shape.ends(side)).collect();
    match creases.choose_weighted(random, |[start, end]| (end - start).norm()) {
        Ok([start, end]) if random.chance(0.85) => start.lerp(end, random.between(0.0, 1.0)) + gaussian(random) * 0.15,
        _ => shape.mesh.sample(1, random)[0].into(),
    }
}

/// A random place in the box of `eyes`, if it is in the open.
pub(crate) fn stand(
    shape: &Shape,
    surface: &Triangles,
    (low, high): &(Vector, Vector),
    random: &mut Random,
) -> Option<Vector> {
    let eye = Vector::from_fn(|axis, _| random.between(low[axis], high[axis]));
    // A scene's solid is its air, so from inside it every surface faces away.
    let clear = |ray: Vector| {
        surface.cast(eye, ray).is_none_or(|(hit, range)| range > 0.3 && shape.normals[hit].dot(&ray) > 0.0)
    };
    (0..12).all(|_| clear(gaussian(random).normalize())).then_some(eye)
}
