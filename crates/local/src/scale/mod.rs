//! Scale selection: local statistics of every level, and a learned estimate from them.

mod selector;
mod shape;
mod statistics;

pub use selector::{Estimate, estimate};
pub use statistics::{Cells, Statistics, describe};
