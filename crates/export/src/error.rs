//! What can go wrong.

use std::path::PathBuf;

/// Why a result could not be written.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum Error {
    #[error("{}: curves are written as .json, .geojson, .fgb, .obj, .ply or .dxf", .0.display())]
    Extension(PathBuf),
    #[error("{}: faces are written as .json, .geojson, .fgb, .obj or .dxf, or as a field of a cloud", .0.display())]
    FaceExtension(PathBuf),
}
