//! Labelled clouds for training and evaluation: ABC, S3DIS, generated parts and simulated scans.
//!
//! [`prepare`] turns meshes into a set on disk, and [`Dataset`] reads it, or any other labelled clouds.

mod abc;
mod bvh;
mod clutter;
mod creases;
mod dataset;
mod dice;
mod error;
mod field;
mod noise;
pub mod prepare;
mod recipe;
pub mod s3dis;
mod sample;
mod sampling;
mod scan;
mod sensors;
mod shape;
mod split;
mod store;
mod synthetic;
mod vector;

pub use creases::Creases;
pub use dataset::Dataset;
pub use error::{Error, Result};
pub use noise::Noise;
pub use prepare::{Progress, Report};
pub use recipe::{Recipe, Sampling};
pub use sample::{Resolution, Sample};
pub use split::Split;
use vector::Vector;
