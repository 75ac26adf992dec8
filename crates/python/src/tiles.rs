//! A folder of adjacent files, one at a time.

use std::path::PathBuf;
use std::sync::Arc;

use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;
use sfdnet::{CoordinateSystem, Listing, Options, Outline};

use crate::detector::{Model, exception};
use crate::files::Reading;
use crate::work::{Bytes, Triples, bytes, invalid, run};

/// A coordinate system as Python can pickle it: its text, its two units, and whether it is in degrees or stated.
type System = (Option<String>, Option<f64>, Option<f64>, bool, bool);

/// Each input, and its output.
type Jobs = Vec<(PathBuf, PathBuf)>;

/// With warnings that name what is skipped.
#[pyfunction]
pub fn outputs_for(
    folder: PathBuf,
    out: PathBuf,
    extension: Option<&str>,
    reading: Reading,
) -> PyResult<(Jobs, Vec<String>)> {
    let listing = Listing::with_clouds(&folder, &reading.options()?).map_err(invalid)?;
    Ok((listing.outputs(&out, extension).map_err(invalid)?, listing.notes()))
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
) -> PyResult<(Bytes, Option<System>)> {
    let Outline { points, system } =
        run(py, threads, move |_| sfdnet::Survey::outline(&file, &reading.options()?, scale).map_err(exception))?;
    let parts = |own: CoordinateSystem| (own.wkt, own.unit, own.height_unit, own.degrees, own.is_stated);
    Ok((bytes(py, &points), system.map(parts)))
}

#[pyclass(frozen)]
pub struct Survey(Arc<sfdnet::Survey>);

#[pymethods]
impl Survey {
    #[new]
    fn new(py: Python, files: Vec<(PathBuf, Triples, Option<System>)>, reading: Reading) -> PyResult<Self> {
        let whole = |(wkt, unit, height_unit, degrees, is_stated)| CoordinateSystem {
            wkt,
            unit,
            height_unit,
            degrees,
            is_stated,
        };
        let outline = |(file, Triples(points), system): (_, _, Option<System>)| {
            (file, Outline { points, system: system.map(whole) })
        };
        let (files, outlines): (Vec<_>, Vec<_>) = files.into_iter().map(outline).unzip();
        run(py, None, move |_| {
            let survey = sfdnet::Survey::new(files, &outlines, reading.options()?);
            survey.check().map_err(exception)?;
            Ok(Self(Arc::new(survey)))
        })
    }

    /// Labels a file, by its place, and writes it. Returns the notes of the reader and the writer.
    fn label(
        &self,
        py: Python,
        tile: (usize, PathBuf),
        model: &Model,
        choices: (Option<f32>, Option<f64>),
        threads: Option<usize>,
    ) -> PyResult<Vec<String>> {
        let (survey, detector) = (self.0.clone(), model.detector.clone());
        let ((file, output), (threshold, scale)) = (tile, choices);
        run(py, threads, move |progress| {
            let options = Options { threshold, scale, progress: Some(progress), ..Options::default() };
            let (mut document, detection) = match survey.detect(file, &detector, &options) {
                Err(sfdnet::Error::File(empty @ sfd_io::Error::NoPoints(_))) => {
                    return Ok(vec![format!("{empty}, and is skipped")]);
                }
                labelled => labelled.map_err(exception)?,
            };
            detection.add_to(&mut document.cloud);
            let notes = sfd_io::check_fits(&output, &document).map_err(invalid)?;
            sfd_io::write(&output, &document).map_err(|error| PyOSError::new_err(error.to_string()))?;
            Ok([document.notes, notes].concat())
        })
    }
}
