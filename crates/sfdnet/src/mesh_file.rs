//! Meshes as files.

use std::path::Path;

use sfd_cloud::Mesh;
use sfd_export::MeshFormat;

use crate::Error;

/// Writes a mesh in metres as `.stl`, `.obj`, `.ply` or `.glb`, whole or not at all.
pub fn write_mesh(path: &Path, mesh: &Mesh) -> Result<(), Error> {
    write_mesh_in(path, mesh, 1.0)
}

/// The same for a mesh whose unit is so many `metres`, which matters to GLB alone.
pub fn write_mesh_in(path: &Path, mesh: &Mesh, metres: f64) -> Result<(), Error> {
    let format = MeshFormat::of(path).ok_or_else(|| Error::MeshExtension(path.into()))?;
    if !format.keeps(mesh) {
        return Err(Error::TooFarForStl(path.into()));
    }
    sfd_io::replace(path, |file| format.write(mesh, metres, file))
        .map_err(|cause| Error::Write { path: path.into(), cause })
}
