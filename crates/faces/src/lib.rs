//! From a labelled cloud to planes, cylinders, cones, spheres and tori.
//!
//! [`segment`] splits a cloud into faces, and finds its bores and fillets. [`Overlap`] compares faces with the truth.

mod clutter;
mod contacts;
mod facets;
mod features;
mod fit;
mod freeform;
mod graph;
mod grow;
mod guess;
mod merge;
mod noise;
mod orient;
mod patches;
mod relabel;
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
#[doc(hidden)]
pub fn knob(name: &str, default: f64) -> f64 {
    static K: std::sync::LazyLock<Vec<(String, f64)>> = std::sync::LazyLock::new(|| {
        std::env::vars().filter_map(|(k, v)| Some((k.strip_prefix("K_")?.to_owned(), v.parse().ok()?))).collect()
    });
    K.iter().find(|k| k.0 == name).map_or(default, |k| k.1)
} // TEMP
