//! Chunks of points, and the sampling, grouping and interpolation that the networks for them share.

mod backbone;
mod packed;
mod rows;
mod sampling;

pub use backbone::Backbone;
pub use packed::{Groups, Level, Neighbourhood, Packed, Plan, Tier};
pub use rows::{Chunking, Inputs, Row, normalised_rows};
pub(crate) use sampling::{Rows, nearest};
