//! From a labelled cloud to planes, cylinders, cones, spheres and tori.
//!
//! [`segment`] splits a cloud into faces, and finds its bores and fillets. [`Overlap`] compares faces with the truth.

mod assign;
mod blends;
mod contacts;
mod cost;
mod facets;
mod features;
mod fit;
mod freeform;
mod graph;
mod grow;
mod guess;
mod kinds;
mod limits;
mod measure;
mod merge;
mod orient;
mod patches;
mod probe;
mod prune;
mod score;
mod segment;
mod segmentation;
mod simplest;
mod surface;
mod tolerance;

pub use features::{Fillet, Hole};
pub use kinds::{Kind, Kinds};
pub use orient::Outside;
pub use score::Overlap;
pub use segment::segment;
pub use segmentation::{Border, Errors, Face, Labelled, Node, Segmentation, Settings, Uncertainty};
pub use surface::Surface;

/// A position or a direction.
pub type Vector = nalgebra::Vector3<f64>;

/// Faces that meet at more than this make a crease.
pub const CREASE_ANGLE: f64 = 18f64.to_radians();
