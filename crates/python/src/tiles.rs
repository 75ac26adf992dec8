//! The steps of a survey, each of which may be a task of a cluster.

use std::path::PathBuf;
use std::sync::Arc;

use pyo3::prelude::*;
use sfdnet::{Bounds, Job, Listing, Memory, Point, Subset, Task};

use crate::detector::{Model, exception};
use crate::faces::{Finding, Finishing, to_python};
use crate::files::Reading;
use crate::work::{invalid, run};

/// Each input, and its output.
type Jobs = Vec<(PathBuf, PathBuf)>;

/// A folder's clouds, and warnings that name what is skipped.
#[pyfunction]
pub fn inputs_in(folder: PathBuf, reading: Reading) -> PyResult<(Vec<PathBuf>, Vec<String>)> {
    let listing = Listing::with_clouds(&folder, &reading.options()?).map_err(invalid)?;
    Ok((listing.clouds.clone(), listing.notes()))
}

/// Of a file, or of a folder's clouds.
#[pyfunction]
pub fn outputs_for(input: PathBuf, out: PathBuf, extension: Option<&str>, reading: Reading) -> PyResult<Jobs> {
    if input.is_dir() {
        let listing = Listing::with_clouds(&input, &reading.options()?);
        return listing.and_then(|listing| listing.outputs(&out, extension)).map_err(invalid);
    }
    sfd_io::check_output(&input, &out).map_err(invalid)?;
    Ok(vec![(input, out)])
}

/// Deletes what killed processes were writing beside an output.
#[pyfunction]
pub fn clear_beside(output: PathBuf) -> PyResult<()> {
    Ok(sfd_io::Scratch::beside(&output).map(drop)?)
}

/// The arguments of Python's `detect_tiles`, `curves_tiles` and `faces_tiles`.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Request {
    reading: Reading,
    threshold: Option<f32>,
    scale: Option<f64>,
    crop: Option<(Point, Point)>,
    voxel: Option<f64>,
    memory: Option<String>,
    sharp_only: bool,
    colour: bool,
    /// For faces and curves.
    finding: Option<Finding>,
}

#[pyclass(frozen)]
pub struct Survey {
    survey: Arc<sfdnet::Survey>,
    threads: Option<usize>,
}

impl Survey {
    fn step<T: Send + 'static>(
        &self,
        py: Python,
        step: impl FnOnce(&sfdnet::Survey, sfdnet::Progress) -> Result<T, sfdnet::Error> + Send + 'static,
    ) -> PyResult<T> {
        let survey = self.survey.clone();
        run(py, self.threads, move |progress| step(&survey, &|_, done, total| progress(done, total)).map_err(exception))
    }
}

#[pymethods]
impl Survey {
    #[new]
    fn new(
        files: Vec<PathBuf>,
        folder: PathBuf,
        model: &Model,
        request: Request,
        threads: Option<usize>,
    ) -> PyResult<Self> {
        let (Request { threshold, scale, voxel, sharp_only, colour, .. }, detector) =
            (&request, model.detector.clone());
        let task = match &request.finding {
            Some(finding) => Task::Reconstruct { detector: Some(detector), options: finding.options()? },
            None => Task::Detect { detector, sharp_only: *sharp_only, colour: *colour },
        };
        let memory = request.memory.as_deref().map(str::parse::<Memory>).transpose();
        let job = Job {
            reading: request.reading.options()?,
            subset: Subset { crop: request.crop.map(|(min, max)| Bounds { min, max }), voxel: *voxel },
            threshold: *threshold,
            scale: *scale,
            memory: memory.map_err(|cause| invalid(format!("memory: {cause}")))?.unwrap_or_default(),
            ..Job::new(task)
        };
        Ok(Self { survey: Arc::new(sfdnet::Survey::in_folder(files, job, folder).map_err(exception)?), threads })
    }

    fn check_room(&self) -> PyResult<()> {
        self.survey.check_room().map_err(exception)
    }

    fn spill(&self, py: Python, file: usize) -> PyResult<()> {
        self.step(py, move |survey, progress| survey.spill(file, progress))
    }

    /// With the readers' warnings.
    fn tiles_of(&self, py: Python, files: Vec<usize>) -> PyResult<(Vec<usize>, Vec<String>)> {
        self.step(py, move |survey, _| {
            let skipped = |file: &std::path::Path| format!("{}, and is skipped", sfd_io::Error::NoPoints(file.into()));
            let notes = survey.empty_files()?.into_iter().map(skipped).chain(survey.notes()?);
            Ok((survey.tiles_of(&files)?, notes.collect()))
        })
    }

    fn work_on(&self, py: Python, tile: usize) -> PyResult<()> {
        self.step(py, move |survey, progress| survey.work_on(tile, progress))
    }

    /// Returns the writer's warnings. A file with no rows to write has no output.
    fn write(&self, py: Python, file: usize, output: PathBuf) -> PyResult<Vec<String>> {
        self.step(py, move |survey, progress| match survey.write(file, &output, progress) {
            Err(error) if error.leaves_no_rows() => Ok(Vec::new()),
            written => Ok(written?.1.iter().map(|note| format!("{}: {note}", output.display())).collect()),
        })
    }

    /// As `reconstruct` gives them, with warnings.
    fn shapes<'py>(&self, py: Python<'py>, finishing: Finishing) -> PyResult<(Bound<'py, PyAny>, Vec<String>)> {
        let (found, notes) = self.step(py, move |survey, _| finishing.finish(&mut survey.shapes()?))?;
        Ok((to_python(py, &found)?, notes))
    }
}
