//! The files of the ABC data set.

mod archive;
mod curves;

pub(crate) use archive::Archive;
pub(crate) use curves::sharp_curves;
