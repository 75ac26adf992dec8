//! The local geometric descriptor, and the other inputs of the networks.

mod descriptor;
mod error;
mod signed_normal;
mod variant;

pub use descriptor::Lgd;
pub use error::Error;
pub use variant::Variant;
