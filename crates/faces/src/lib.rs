//! From a labelled cloud to planes, cylinders, cones, spheres and tori.
//!
//! [`segment`] splits a cloud into faces, and finds its bores and fillets. [`Overlap`] compares faces with the truth.

mod blends;
mod clutter;
mod contacts;
mod facets;
mod features;
mod fit;
mod freeform;
mod graph;
mod grow;
mod guess;
mod limits;
mod merge;
mod noise;
mod orient;
mod patches;
mod relabel;
mod rounding;
mod score;
mod segment;
mod surface;

pub use features::{Fillet, Hole};
pub use orient::Outside;
pub use score::Overlap;
pub use segment::{Border, Face, Labelled, Node, Segmentation, segment};
pub use surface::Surface;

/// A position or a direction.
pub type Vector = nalgebra::Vector3<f64>;

/// Faces that meet at more than this make a crease.
pub const CREASE_ANGLE: f64 = 18f64.to_radians();
