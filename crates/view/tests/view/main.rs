//! Pictures, pages and plots.

mod pictures;
mod plots;
