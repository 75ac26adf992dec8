//! SFD-Local's front end: from a cloud to the graphs that the network reads.
//!
//! A [`Pyramid`] holds a cloud at ever coarser levels. A [`Plan`] says at which level each part is looked at, if at
//! all, and cuts that work into [`Tile`]s, each of which gives a [`graph::Graph`].

mod downsample;
mod focus;
pub mod graph;
mod kernels;
mod level;
mod measure;
mod mosaic;
mod plan;
mod pyramid;
pub mod scale;
mod subset;
mod tiles;

pub use focus::Focus;
pub use level::Level;
pub use mosaic::{Margin, Mosaic};
pub use plan::{Action, Conditions, Plan};
pub use pyramid::Pyramid;
pub use sfd_lgd::Error;
pub use tiles::{SOURCES, Tile, TileGraph};

/// The fewest points worth handing to another thread.
const TASK: usize = 512;
