//! The local geometric descriptor, and the other inputs of the networks.

mod descriptor;
mod error;
pub mod graph;
mod mosaic;
mod reach;
mod signed_normal;
mod spread;
mod support;
mod thinning;
mod tiles;
mod variant;

pub use descriptor::Lgd;
pub use error::Error;
pub use mosaic::{Mosaic, Outline};
pub use support::Support;
pub use tiles::{MARGIN, Tile, tiles, tiles_with_margin};
pub use variant::Variant;
