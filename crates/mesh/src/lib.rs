//! Rays and exact distances to triangle meshes.

mod bvh;
mod distance;

pub use bvh::{Bvh, Segments, Triangles, span};
pub use distance::{Distances, Foot};

/// A position or a direction.
pub type Vector = nalgebra::Vector3<f64>;
