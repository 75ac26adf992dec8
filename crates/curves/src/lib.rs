//! From sharp points and faces to corners, curves and outlines.
//!
//! [`reconstruct`] turns a detector's output into faces and a [`Wireframe`], and [`trace`] gives the wireframe alone.
//! [`Agreement`] compares curves with the truth.

mod beside;
mod breaklines;
mod corners;
mod draw;
mod error;
mod fillets;
mod filter;
mod grow;
mod intersections;
mod joints;
mod outline;
mod piece;
mod primitive;
mod reconstruction;
mod rims;
mod score;
mod tidy;
mod trace;
mod votes;
mod wedge;

pub use error::Error;
pub use filter::{Filter, Selection};
pub use outline::{Outline, area};
pub use primitive::plane_axes;
pub use reconstruction::Reconstruction;
pub use score::Agreement;
pub use sfd_cloud::{Curve, CurveShape, Wireframe};
pub use trace::{Evidence, reconstruct, reconstruct_with, trace};

type Vector = nalgebra::Vector3<f64>;
