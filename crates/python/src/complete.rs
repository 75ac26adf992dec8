//! Completion, and diffusion models that are Python's.

use std::path::PathBuf;

use pyo3::buffer::PyBuffer;
use pyo3::prelude::*;
use sfd_cloud::Point;
use sfdnet::{Backend, CompleteOptions, Completion, Diffusion, Floor, Guidance, Render, SdsSettings};

use crate::detector::exception;
use crate::files::Rows;
use crate::work::{Bytes, bytes, invalid, run};

/// A function of a render's bytes, its side, the prompt, the guidance and a seed, which returns float32.
struct Callback(Py<PyAny>);

impl Diffusion for Callback {
    fn gradient(&mut self, &Render { pixels, side, prompt, guidance, seed }: &Render) -> Result<Vec<f32>, String> {
        Python::attach(|py| {
            let gradient = self.0.bind(py).call1((bytes(py, pixels), side, prompt, guidance, seed));
            gradient.and_then(|gradient| PyBuffer::get(&gradient)?.to_vec(py)).map_err(|error| error.to_string())
        })
    }
}

/// For the `sfd` command.
pub fn load_diffusion(name: &str) -> Result<Box<dyn Diffusion>, String> {
    Python::attach(|py| {
        let loaded = py.import("sfdnet._complete").and_then(|module| module.call_method1("callback", (name,)));
        loaded.map(|model| Box::new(Callback(model.unbind())) as _).map_err(|error| error.value(py).to_string())
    })
}

/// The arguments of Python's `complete`.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Request<'py> {
    rows: Rows<'py>,
    viewpoint: Option<Point>,
    /// As `--floor` takes it.
    floor: Option<String>,
    /// The prompt, and the model's callback.
    guide: Option<(String, Py<PyAny>)>,
    settings: Vec<String>,
    state: Option<PathBuf>,
    seed: u64,
    device: String,
    /// Gets the steps that are done, and all of them.
    progress: Option<Py<PyAny>>,
    out: Option<PathBuf>,
    threads: Option<usize>,
}

/// The vertices, the triangles, the cloud's points, the seen rows, the floor, the mirror planes, and warnings.
type Completed<'py> = (Bytes<'py>, Bytes<'py>, Bytes<'py>, Vec<usize>, Option<[f64; 4]>, Vec<[f64; 4]>, Vec<String>);

#[pyfunction]
pub fn complete<'py>(py: Python<'py>, request: Request) -> PyResult<Completed<'py>> {
    let Request { viewpoint, guide, state, seed, progress: report, out, .. } = request;
    let floor = request
        .floor
        .as_deref()
        .map_or(Ok(Floor::Find), str::parse)
        .map_err(|cause| invalid(format!("floor: {cause}")))?;
    let backend: Backend = request.device.parse().map_err(|expected| invalid(format!("device: {expected}")))?;
    let settings = SdsSettings::with(&request.settings).map_err(invalid)?;
    let (document, options) = (request.rows.document()?.using_every_row(), CompleteOptions { viewpoint, floor });
    let (found, notes) = run(py, request.threads, move |go_on| {
        let progress = &|done, all| {
            go_on(done, all);
            if let Some(report) = &report {
                Python::attach(|py| {
                    report.call1(py, (done, all)).map(drop).unwrap_or_else(|error| error.write_unraisable(py, None))
                });
            }
        };
        let work = || {
            let found = match guide {
                None => sfdnet::complete(&document, &options, None)?,
                Some((prompt, model)) => {
                    let (diffusion, device, state) = (&mut Callback(model), &backend.open()?.device, state.as_deref());
                    let guidance =
                        Guidance { prompt: &prompt, diffusion, settings: &settings, seed, device, state, progress };
                    sfdnet::complete(&document, &options, Some(guidance))?
                }
            };
            let notes = out.map(|path| found.write(&path, false)).transpose()?;
            Ok((found, notes.unwrap_or_default()))
        };
        work().map_err(exception)
    })?;
    let Completion { mesh, cloud, rows, floor, mirrors } = found;
    Ok((
        bytes(py, &mesh.vertices),
        bytes(py, &mesh.triangles),
        bytes(py, &cloud.cloud.points),
        rows,
        floor,
        mirrors,
        notes,
    ))
}
