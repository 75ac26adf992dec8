//! SFD-Local's front end: from a cloud to the graphs that the network reads.

pub mod graph;
mod mosaic;
mod reach;
mod support;
mod thinning;
mod tiles;

pub use mosaic::{Mosaic, Outline};
pub use sfd_lgd::Error;
pub use support::Support;
pub use tiles::{MARGIN, Tile, tiles, tiles_with_margin};
