//! Vectors in space.

pub(crate) type Vector = nalgebra::Vector3<f64>;

/// Right-handed axes whose last is the unit vector `z`, and whose others follow the world's where they can.
pub(crate) fn frame(z: Vector) -> [Vector; 3] {
    let [y, backward] = sfd_cloud::vector::perpendiculars(z.into()).map(Vector::from);
    [-backward, y, z]
}
