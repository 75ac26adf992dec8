//! The local geometric descriptor.

mod descriptor;
mod error;
mod signed_normal;
pub mod spread;
mod variant;

pub use descriptor::Lgd;
pub use error::Error;
pub use variant::Variant;
