//! The local geometric descriptor, and the other inputs of the networks.

mod descriptor;
mod error;
pub mod graph;
mod signed_normal;
mod thinning;
mod variant;

pub use descriptor::Lgd;
pub use error::Error;
pub use variant::Variant;
