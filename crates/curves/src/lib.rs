//! From sharp points to corners and curves.
//!
//! [`trace`] turns a detector's output into a [`Wireframe`], [`Format`] writes it, and [`Score`] compares it with the
//! truth.

mod error;
mod score;
mod trace;
mod write;

pub use error::Error;
pub use score::{Agreement, Score};
pub use sfd_cloud::{Curve, CurveShape, Wireframe};
pub use trace::{Evidence, Filter, trace};
pub use write::{Format, to_json};

type Vector = nalgebra::Vector3<f64>;
