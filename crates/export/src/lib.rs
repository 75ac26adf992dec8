//! Results as files. Every coordinate keeps all its digits.
//!
//! A [`Drawing`] is the curves or the faces of a cloud, and is written in a [`Format`].

mod drawing;
mod dxf;
mod error;
mod faces;
mod flatgeobuf;
mod gis;
mod json;
mod lines;
mod meshes;
mod object;
mod seams;
mod solid;
mod step;

pub use drawing::{Content, Drawing, Format};
pub use error::Error;
pub use json::to_json;
pub use meshes::MeshFormat;
pub use solid::solid_to_json;
pub use step::write_step;

type Vector = nalgebra::Vector3<f64>;
