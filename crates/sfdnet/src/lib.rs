//! Find creases and corners in point clouds.

mod chunks;
mod detector;
mod error;
mod models;
mod neighbourhoods;

pub use detector::{Detection, Detector, Options};
pub use error::Error;
pub use models::{BEST, DEFAULT_MODEL, load_model};
pub use sfd_cloud::{Cloud, Point};
pub use sfd_io::{Document, ReadOptions, read, write};
pub use sfd_lgd::{Lgd, Variant};
pub use sfd_model::{Backend, Device};
