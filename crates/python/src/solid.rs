//! Solids.

use std::path::PathBuf;
use std::sync::Arc;

use pyo3::prelude::*;
use sfdnet::{Sampling, Scene, Subset};

use crate::detector::{Choices, Labels, Model, exception, options};
use crate::faces::{Finding, to_python};
use crate::files::Rows;
use crate::work::{Bytes, bytes, invalid, run};

/// The arguments of Python's `solid`.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Request<'py> {
    rows: Rows<'py>,
    samples: Option<usize>,
    choices: Choices,
    detection: Option<Labels>,
    finding: Finding,
    unit: Option<String>,
    /// It is only checked, so that a wrong name does not fail after the work.
    out: Option<PathBuf>,
    threads: Option<usize>,
}

#[pyclass(frozen)]
pub struct Solid(Arc<sfdnet::Solid>, Vec<String>);

#[pymethods]
impl Solid {
    #[new]
    fn new(py: Python, model: &Model, request: Request) -> PyResult<Self> {
        let Request { choices, samples, detection, .. } = request;
        let (face_options, unit) =
            (request.finding.options()?, request.unit.as_deref().map(str::parse).transpose().map_err(invalid)?);
        request.out.as_deref().map(sfdnet::Solid::check_output).transpose().map_err(exception)?;
        let (document, detector) = (request.rows.document()?.using_every_row(), model.detector.clone());
        run(py, request.threads, move |progress| {
            let work = || {
                let scene = Scene::joined(
                    vec![document],
                    Some(Sampling { count: samples, seed: choices.2 }),
                    Subset::default(),
                )?;
                let detection = detection
                    .map_or_else(|| scene.detect(&detector, &options(choices, progress)), |own| Ok(own.detection()))?;
                let solid = scene.solid(&detection, &face_options, unit)?;
                let notes = [scene.documents[0].notes.clone(), solid.notes()].concat();
                Ok(Self(Arc::new(solid), notes))
            };
            work().map_err(exception)
        })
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
