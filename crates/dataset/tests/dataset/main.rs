//! The crate as its users see it.

mod abc;
mod common;
mod layouts;
mod meshes;
mod prepared;
mod s3dis;
mod settings;
