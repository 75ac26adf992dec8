//! Clouds, meshes, neighbour search, PCA and sampling.

mod bounds;
mod cloud;
mod eigen;
mod index;
mod pca;
mod ranks;
mod search;
mod simd;
mod spacing;
pub mod vector;
mod mesh;
mod random;

pub use bounds::{Bounds, is_finite};
pub use eigen::Eigen;
pub use index::Index;
pub use pca::{Moments, Symmetric};
pub use search::Search;
pub use simd::vectorised;
pub use spacing::spacing;
pub use cloud::{Cloud, Field, Values};
pub use mesh::Mesh;
pub use random::{Random, seeded};

/// A position, in the units of its file.
pub type Point = [f64; 3];
