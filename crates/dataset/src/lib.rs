//! Labelled clouds for training and evaluation: ABC, S3DIS, and sets prepared from meshes or by simulation.
//!
//! [`prepare`] writes a set to disk, and [`Dataset`] reads it, or any other labelled clouds.

mod abc;
mod dataset;
mod error;
mod gmsh;
mod labelled;
mod noise;
pub mod prepare;
mod recipe;
pub mod s3dis;
mod split;
mod store;

pub use dataset::Dataset;
pub use error::{Error, Result};
pub use labelled::read_labelled;
pub use noise::Noise;
pub use prepare::{Progress, Report};
pub use recipe::Recipe;
pub use sfd_simulate::{Creases, Faces, Resolution, Sample, Sampling};
pub use split::Split;
