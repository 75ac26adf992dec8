//! Pictures, pages and plots.

mod pages;
mod pictures;
mod plots;
