//! Models, and the descriptor.

use std::path::PathBuf;

use pyo3::buffer::PyBuffer;
use pyo3::exceptions::{PyFileNotFoundError, PyMemoryError, PyOSError, PyRuntimeError};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyBytes;
use sfd_cloud::Field;
use sfd_model::{Checkpoint, Precision};
use sfdnet::{Backend, Detection, Detector, Device, DeviceError, Lgd, Options, Variant, load_model};

use crate::work::{Bytes, Progress, Triples, bytes, invalid, run};

#[pyclass(frozen)]
pub struct Model {
    /// On the CPU, so that it can be pickled in any process.
    model: sfd_model::Model,
    pub detector: Detector,
}

/// The threshold, the scale and the seed.
pub type Choices = (Option<f32>, Option<f64>, u64);

/// Python's `Detection` on its way back: the bytes of its scores, its two flags, and any offsets and spacings.
#[derive(FromPyObject)]
pub struct Labels(PyBackedBytes, PyBackedBytes, PyBackedBytes, Option<PyBackedBytes>, Option<PyBackedBytes>);

impl Labels {
    pub fn detection(&self) -> Detection {
        let Self(score, sharp, boundary, offset, spacing) = self;
        let flags = |bytes: &[u8]| bytes.iter().map(|&byte| byte != 0).collect();
        Detection {
            score: bytemuck::pod_collect_to_vec(&score[..]),
            sharp: flags(sharp),
            boundary: flags(boundary),
            offset: offset.as_deref().map(bytemuck::pod_collect_to_vec),
            spacing: spacing.as_deref().map(bytemuck::pod_collect_to_vec),
            ..Detection::default()
        }
    }
}

pub fn options((threshold, scale, seed): Choices, progress: Progress) -> Options {
    Options { threshold, scale, seed, progress: Some(progress), ..Options::default() }
}

pub fn exception(error: sfdnet::Error) -> PyErr {
    match error {
        sfdnet::Error::NoModel { .. } => PyFileNotFoundError::new_err(error.to_string()),
        sfdnet::Error::Device(DeviceError::OutOfMemory(_)) => PyMemoryError::new_err(error.to_string()),
        sfdnet::Error::Device(DeviceError::Forked | DeviceError::Failed(_)) => {
            PyRuntimeError::new_err(error.to_string())
        }
        sfdnet::Error::Write { .. } | sfdnet::Error::Spill { .. } | sfdnet::Error::NoRoom { .. } => {
            PyOSError::new_err(error.to_string())
        }
        error => invalid(error),
    }
}

impl Model {
    fn on(model: sfd_model::Model, device: &str) -> PyResult<Self> {
        let backend = device.parse::<Backend>().map_err(|expected| invalid(format!("device: {expected}")))?;
        Ok(Self { detector: Detector::on(&model, backend, |_| {}).map_err(exception)?, model })
    }
}

#[pymethods]
impl Model {
    #[staticmethod]
    fn load(py: Python, name: PathBuf, device: String) -> PyResult<Self> {
        run(py, None, move |_| Self::on(load_model(&name, &Device::flex()).map_err(exception)?, &device))
    }

    #[staticmethod]
    fn from_bytes(py: Python, bytes: &[u8], device: String) -> PyResult<Self> {
        let checkpoint = Checkpoint::from_bytes(bytes).map_err(invalid)?;
        run(py, None, move |_| Self::on(checkpoint.model(&Device::flex()).map_err(invalid)?, &device))
    }

    fn to_bytes<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        let model = self.model.clone();
        Ok(PyBytes::new(py, &run(py, None, move |_| Ok(model.to_safetensors(Precision::Single)))?))
    }

    /// The names of the fields that the model takes.
    #[getter]
    fn fields(&self) -> Vec<String> {
        self.model.spec.model.fields().into()
    }

    /// The scores, the two flags, the offsets and the spacings, then the threshold and the noise. `around` the points
    /// are a margin, and the samples of a coarse mesh.
    fn detect<'py>(
        &self,
        py: Python<'py>,
        points: Triples,
        fields: Vec<(String, PyBuffer<f64>)>,
        around: (Triples, Triples),
        choices: Choices,
        threads: Option<usize>,
    ) -> PyResult<([Bytes<'py>; 5], f32, Option<f32>)> {
        let field = |(name, values): (String, PyBuffer<f64>)| Ok(Field::new(name, values.to_vec(py)?));
        let (detector, fields) = (self.detector.clone(), fields.into_iter().map(field).collect::<PyResult<Vec<_>>>()?);
        let found = run(py, threads, move |progress| {
            let (margin, samples) = around;
            let options = Options { margin: &margin.0, fields: &fields, ..options(choices, progress) };
            detector.detect_among(&points.0, &samples.0, &options).map_err(exception)
        })?;
        let offset = bytes(py, &found.offset.unwrap_or_default());
        let spacing = bytes(py, &found.spacing.unwrap_or_default());
        Ok((
            [bytes(py, &found.score), bytes(py, &found.sharp), bytes(py, &found.boundary), offset, spacing],
            found.threshold,
            found.noise,
        ))
    }
}

#[pyfunction]
pub fn lgd<'py>(py: Python<'py>, points: Triples, variant: &str, threads: Option<usize>) -> PyResult<Bytes<'py>> {
    let lgd = Lgd::new(variant.parse::<Variant>().map_err(invalid)?);
    Ok(bytes(py, &run(py, threads, move |progress| lgd.compute_with(&points.0, progress).map_err(invalid))?))
}
