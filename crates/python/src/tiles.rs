//! A folder of adjacent files, one at a time.

use std::path::PathBuf;
use std::sync::Arc;

use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;
use sfdnet::Options;

use crate::detector::{Model, exception};
use crate::files::Reading;
use crate::work::{Bytes, Triples, bytes, invalid, run};

#[pyfunction]
pub fn outputs_for(folder: PathBuf, out: PathBuf, extension: Option<&str>) -> PyResult<Vec<(PathBuf, PathBuf)>> {
    sfd_io::outputs_for(&folder, &out, extension).map_err(invalid)
}

#[pyfunction]
pub fn is_half_written(path: PathBuf) -> bool {
    sfd_io::is_half_written(&path)
}

#[pyfunction]
pub fn outline(
    py: Python,
    file: PathBuf,
    reading: Reading,
    scale: Option<f64>,
    threads: Option<usize>,
) -> PyResult<Bytes> {
    let outline =
        run(py, threads, move |_| sfdnet::Survey::outline(&file, &reading.options()?, scale).map_err(exception))?;
    Ok(bytes(py, &outline))
}

#[pyclass(frozen)]
pub struct Survey(Arc<sfdnet::Survey>);

#[pymethods]
impl Survey {
    #[new]
    fn new(py: Python, files: Vec<(PathBuf, Triples)>, reading: Reading, scale: Option<f64>) -> PyResult<Self> {
        let (files, outlines): (Vec<_>, Vec<_>) = files.into_iter().map(|(file, outline)| (file, outline.0)).unzip();
        run(py, None, move |_| Ok(Self(Arc::new(sfdnet::Survey::new(files, &outlines, reading.options()?, scale)))))
    }

    fn threshold(&self, py: Python, model: &Model, threads: Option<usize>) -> PyResult<f32> {
        let (survey, detector) = (self.0.clone(), model.detector.clone());
        run(py, threads, move |_| survey.threshold(&detector).map_err(exception))
    }

    /// Labels a file, by its place, and writes it. Returns the notes of the reader and the writer.
    fn label(
        &self,
        py: Python,
        tile: (usize, PathBuf),
        model: &Model,
        choices: (f32, Option<f64>),
        threads: Option<usize>,
    ) -> PyResult<Vec<String>> {
        let (survey, detector) = (self.0.clone(), model.detector.clone());
        let ((file, output), (threshold, scale)) = (tile, choices);
        run(py, threads, move |progress| {
            let options = Options { threshold: Some(threshold), scale, progress: Some(progress), ..Options::default() };
            let (mut document, detection) = survey.detect(file, &detector, &options).map_err(exception)?;
            detection.add_to(&mut document.cloud);
            let notes = sfd_io::check_fits(&output, &document).map_err(invalid)?;
            sfd_io::write(&output, &document).map_err(|error| PyOSError::new_err(error.to_string()))?;
            Ok([document.notes, notes].concat())
        })
    }
}
