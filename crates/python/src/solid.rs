//! Solids.

use std::path::PathBuf;
use std::sync::Arc;

use pyo3::prelude::*;

use crate::detector::{Model, exception};
use crate::faces::{Request, to_python};
use crate::work::{Bytes, bytes, invalid, run};

#[pyclass(frozen)]
pub struct Solid(Arc<sfdnet::Solid>, Vec<String>);

#[pymethods]
impl Solid {
    /// `out` is only checked, so that a wrong name does not fail after the work.
    #[new]
    fn new(py: Python, model: &Model, request: Request, unit: Option<&str>, out: Option<PathBuf>) -> PyResult<Self> {
        let unit = unit.map(str::parse).transpose().map_err(invalid)?;
        out.as_deref().map(sfdnet::Solid::check_output).transpose().map_err(exception)?;
        let (solid, notes) = request.run(py, model, move |scene, detection, options| {
            let solid = scene.solid(detection, options, unit)?;
            let notes = solid.notes();
            Ok((solid, notes))
        })?;
        Ok(Self(Arc::new(solid), notes))
    }

    /// The fields of the JSON format, the mesh's vertices, triangles and their faces, and warnings.
    fn contents<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyAny>, [Bytes<'py>; 3], Vec<String>)> {
        let (mesh, fields) = (self.0.mesh.mesh(), to_python(py, &sfd_export::solid_to_json(&self.0))?);
        Ok((
            fields,
            [bytes(py, &mesh.vertices), bytes(py, &mesh.triangles), bytes(py, &self.0.mesh.faces)],
            self.1.clone(),
        ))
    }

    fn write(&self, py: Python, path: PathBuf) -> PyResult<()> {
        let solid = self.0.clone();
        run(py, Some(1), move |_| solid.write(&path).map_err(exception))
    }
}
