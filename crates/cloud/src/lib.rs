//! Clouds, meshes, neighbour search, PCA and sampling.

mod cloud;
mod mesh;
mod random;

pub use cloud::{Cloud, Field, Values};
pub use mesh::Mesh;
pub use random::{Random, seeded};

/// A position, in the units of its file.
pub type Point = [f64; 3];
