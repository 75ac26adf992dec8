//! A scan against its nominal.

use std::path::PathBuf;
use std::sync::Arc;

use pyo3::exceptions::{PyOSError, PyRuntimeError};
use pyo3::prelude::*;
use sfd_io::{Document, ReadOptions};
use sfdnet::{CompareError, CompareOptions, CompareSettings, Error, Picture, Reference};

use crate::files::Rows;
use crate::work::{Bytes, bytes, invalid, json, run};

/// A file, or Python's cloud.
#[derive(FromPyObject)]
pub enum Input<'py> {
    Path(PathBuf),
    Rows(Rows<'py>),
}

impl Input<'_> {
    /// The cloud, or else the file to read.
    fn take(self) -> PyResult<Result<Document, PathBuf>> {
        Ok(match self {
            Self::Path(path) => Err(path),
            Self::Rows(rows) => Ok(rows.document()?),
        })
    }
}

#[pyclass(frozen)]
pub struct Inspection(Arc<sfdnet::Inspection>);

#[pymethods]
impl Inspection {
    #[new]
    fn new(
        py: Python,
        inputs: (Input, Input),
        tolerance: Option<f64>,
        align: bool,
        unit: Option<&str>,
        seed: u64,
        threads: Option<usize>,
    ) -> PyResult<Self> {
        let (scan, nominal, unit) = (inputs.0.take()?, inputs.1.take()?, unit.map(str::parse).transpose());
        let options =
            CompareOptions { settings: CompareSettings { tolerance, align, seed }, unit: unit.map_err(invalid)? };
        let work = move || {
            let reading = ReadOptions::default();
            let reference = nominal.map_or_else(|path| Reference::read(&path, &reading), Reference::new)?;
            sfdnet::compare(scan.or_else(|path| sfd_io::read(&path, &reading))?, &reference, &options)
        };
        let raised = |error: Error| match error {
            Error::Compare(CompareError::NoAlignment(_)) => PyRuntimeError::new_err(error.to_string()),
            _ => invalid(error),
        };
        run(py, threads, move |_| work().map(Arc::new).map(Self).map_err(raised))
    }

    /// The aligned points, their deviations and faces, the report as JSON, and the scan's notes.
    fn contents<'py>(&self, py: Python<'py>) -> (Bytes<'py>, Bytes<'py>, Bytes<'py>, String, Vec<String>) {
        let sfdnet::Inspection { document, comparison, .. } = &*self.0;
        let (points, deviation) = (bytes(py, &document.cloud.points), bytes(py, &comparison.deviation));
        (points, deviation, bytes(py, &comparison.face), json(&comparison.report), document.notes.clone())
    }

    /// Returns notes on what the format had no place for.
    fn write(&self, py: Python, path: PathBuf, is_report: bool, camera: (f64, f64, bool)) -> PyResult<Vec<String>> {
        let (inspection, (azimuth_deg, elevation_deg, cutaway)) = (self.0.clone(), camera);
        sfd_io::check_destination(inspection.document.path(), &path).map_err(invalid)?;
        run(py, None, move |_| {
            let view = Picture { azimuth_deg, elevation_deg, cutaway, ..Picture::default() };
            let notes = if is_report {
                inspection.write_report(&path).map(|()| Vec::new())
            } else {
                inspection.write(&path, view)
            };
            notes.map_err(|error| PyOSError::new_err(error.to_string()))
        })
    }
}
