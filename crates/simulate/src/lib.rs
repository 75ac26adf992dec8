//! Generated parts and scenes, and simulated sensors that turn them into labelled clouds.
//!
//! [`generate()`] makes a cloud from random numbers, and [`sample()`] from a [`Shape`] of your own.

mod brep;
mod clutter;
mod creases;
mod draft;
mod field;
mod folds;
mod generate;
mod import;
mod lattice;
mod mesh_points;
mod random;
mod sample;
mod sampling;
mod scan;
mod scenes;
mod sensors;
mod shape;
mod smoothing;
mod solids;
mod subject;
#[cfg(test)]
mod tests;
mod vector;

pub use brep::{Brep, Faces};
pub use creases::Creases;
pub use draft::Draft;
pub use generate::{generate, sample, version};
pub use sample::{Resolution, Sample};
pub use sampling::Sampling;
pub use shape::Shape;
use vector::Vector;
