//! The operations on the CPU: vectorised for the instructions found at run time, and the same on any number of threads.

pub mod attention;
pub mod batch_norm;
pub mod blocks;
pub mod columns;
pub mod dropout;
pub mod group_linear;
mod kernel;
pub mod layer_norm;
pub mod linear;
pub mod loss;
pub mod matrix;
pub mod messages;
pub mod mix;
pub mod optimizer;
mod panels;
pub mod pooled_norm;
pub mod ragged_max;
mod simd;
mod sparse;
mod tiles;
pub mod vectors;
