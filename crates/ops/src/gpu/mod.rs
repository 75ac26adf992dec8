//! The operations as CubeCL kernels, for CUDA and wgpu alike.
//!
//! Neighbouring threads touch neighbouring addresses, sums over rows are split among many threads, and all arithmetic
//! is in 32 bits. Nothing uses atomics, so the same inputs give the same results. Sizes are run-time arguments, so a
//! new batch compiles nothing.

// A kernel takes each buffer as an argument, and has no iterators and few of Rust's methods.
#![allow(clippy::too_many_arguments, clippy::needless_range_loop, clippy::manual_div_ceil)]

pub mod attention;
pub mod audit;
pub mod batch_norm;
pub mod columns;
pub mod dropout;
mod flat;
pub mod group_linear;
mod launch;
pub mod layer_norm;
pub mod linear;
pub mod loss;
pub mod matrix;
pub mod messages;
pub mod mix;
pub mod optimizer;
pub mod pooled_norm;
pub mod ragged_max;
mod sums;
mod tiles;
pub mod vectors;
