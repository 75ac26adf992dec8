//! Clouds, meshes, neighbour search, PCA and sampling.

mod bounds;
mod cloud;
mod coordinate_system;
mod eigen;
mod groups;
mod kd_tree;
mod median;
mod mesh;
mod pca;
mod radius;
mod random;
mod resolution;
mod search;
pub mod simd;
mod spacing;
pub mod vector;
mod voxels;
mod weld;
mod winding;
mod wireframe;

pub use bounds::{Bounds, is_finite};
pub use cloud::{Cloud, Field, Values};
pub use coordinate_system::CoordinateSystem;
pub use eigen::Eigen;
pub use groups::Groups;
pub use kd_tree::KdTree;
pub use median::median;
pub use mesh::Mesh;
pub use pca::{Moments, Number, Symmetric};
pub use random::{Random, seeded};
pub use search::Search;
pub use simd::vectorised;
pub use spacing::spacing;
pub use voxels::one_per_voxel;
pub use wireframe::{Curve, CurveShape, Wireframe};

/// A position, in the units of its file.
pub type Point = [f64; 3];
