//! From sharp points to corners and curves.
//!
//! [`trace`] turns a detector's output into a [`Wireframe`], [`Format`] writes it, and [`Agreement`] compares it with
//! the truth.

mod corners;
mod draw;
mod error;
mod faces;
mod fillets;
mod grow;
mod joints;
mod piece;
mod primitive;
mod score;
mod tidy;
mod trace;
mod votes;
mod write;

pub use error::Error;
pub use score::Agreement;
pub use sfd_cloud::{Curve, CurveShape, Wireframe};
pub use trace::{Evidence, Filter, trace};
pub use write::{Format, to_json};

type Vector = nalgebra::Vector3<f64>;
