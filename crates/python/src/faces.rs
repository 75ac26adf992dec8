//! Faces and curves.

use std::path::PathBuf;

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList};
use serde_json::Value;
use sfdnet::{
    Content, CurveFormat, Detection, Error, FaceOptions, Filter, Point, Sampling, Scene, Selection, Shapes, Subset,
};

use crate::detector::{Choices, Labels, Model, exception, options};
use crate::files::Rows;
use crate::work::{Bytes, bytes, invalid, run};

/// The arguments that Python's `curves`, `faces` and `solid` share.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Request<'py> {
    /// Those that are not used are NaN.
    rows: Rows<'py>,
    /// For a coarse mesh.
    samples: Option<usize>,
    choices: Choices,
    /// With these, no model is run.
    detection: Option<Labels>,
    finding: Finding,
    threads: Option<usize>,
}

/// Those that say how faces are found.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Finding {
    viewpoint: Option<Point>,
    tolerance: Option<f64>,
    /// With commas between them.
    kinds: Option<String>,
}

/// Those that say what is kept and written.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Finishing {
    /// The least and the greatest angle, the least length, the side, and whether rims are left out.
    selection: (f64, Option<f64>, f64, Option<bool>, bool),
    faces: bool,
    out: Option<PathBuf>,
}

impl Request<'_> {
    /// Labels the rows, and gives what `work` makes of them. Its warnings follow the reader's.
    pub fn run<T: Send + 'static>(
        self,
        py: Python,
        model: &Model,
        work: impl FnOnce(&Scene, &Detection, &FaceOptions) -> Result<(T, Vec<String>), Error> + Send + 'static,
    ) -> PyResult<(T, Vec<String>)> {
        let Self { rows, samples, choices, detection, finding, threads } = self;
        let face_options = finding.options()?;
        let (document, detector) = (rows.document()?.using_every_row(), model.detector.clone());
        run(py, threads, move |progress| {
            let whole = || {
                let sampling = Sampling { count: samples, seed: choices.2 };
                let scene = Scene::joined(vec![document], Some(sampling), Subset::default())?;
                let detection = match detection {
                    Some(labels) => labels.detection(),
                    None => scene.detect(&detector, &options(choices, progress))?,
                };
                let (found, notes) = work(&scene, &detection, &face_options)?;
                Ok((found, [scene.documents[0].notes.clone(), notes].concat()))
            };
            whole().map_err(exception)
        })
    }
}

impl Finding {
    pub fn options(&self) -> PyResult<FaceOptions> {
        let kinds = self.kinds.as_deref().map(str::parse).transpose().map_err(|cause: String| invalid(cause))?;
        Ok(FaceOptions { viewpoint: self.viewpoint, tolerance: self.tolerance, kinds: kinds.unwrap_or_default() })
    }
}

impl Finishing {
    fn selection(&self) -> Selection {
        let (min_angle_deg, max_angle_deg, min_length, convex, no_boundaries) = self.selection;
        Selection { filter: Filter { min_angle_deg, min_length }, max_angle_deg, convex, no_boundaries }
    }

    fn content(&self) -> Content {
        if self.faces { Content::Faces } else { Content::Curves }
    }

    /// Chooses among the curves, and writes any file. Gives the fields of the JSON format, and warnings.
    pub fn finish(&self, shapes: &mut Shapes) -> Result<(Value, Vec<String>), Error> {
        let mut notes = Vec::from_iter(self.selection().note(&shapes.wireframe).map(String::from));
        notes.extend(shapes.segmentation.note().filter(|_| self.faces));
        self.selection().apply(&mut shapes.wireframe);
        if let Some(path) = &self.out {
            notes.extend(shapes.write(path, self.content())?);
        }
        Ok((shapes.drawing(self.content()).to_json(), notes))
    }
}

/// Refuses, before any work is done, what would fail after it.
#[pyfunction]
pub fn check_finishing(finishing: Finishing) -> PyResult<()> {
    finishing.selection().check().map_err(invalid)?;
    let format = finishing.out.as_deref().map(|path| CurveFormat::for_content(path, finishing.content()));
    format.transpose().map(drop).map_err(invalid)
}

/// The fields of the JSON format, each row's face, and warnings.
#[pyfunction]
pub fn reconstruct<'py>(
    py: Python<'py>,
    model: &Model,
    request: Request,
    finishing: Finishing,
) -> PyResult<(Bound<'py, PyAny>, Bytes<'py>, Vec<String>)> {
    let ((found, labels), notes) = request.run(py, model, move |scene, detection, options| {
        let mut shapes = scene.reconstruct(detection, options)?;
        let (found, notes) = finishing.finish(&mut shapes)?;
        Ok(((found, shapes.found.segmentation.labels), notes))
    })?;
    Ok((to_python(py, &found)?, bytes(py, &labels), notes))
}

/// As Python's own types, but a list of points as the bytes of an array.
pub fn to_python<'py>(py: Python<'py>, value: &Value) -> PyResult<Bound<'py, PyAny>> {
    let point = |value: &Value| match &value.as_array()?[..] {
        [x, y, z] if x.is_f64() => Some([x.as_f64()?, y.as_f64()?, z.as_f64()?]),
        _ => None,
    };
    match value {
        Value::Null => py.None().into_bound_py_any(py),
        Value::Bool(flag) => flag.into_bound_py_any(py),
        Value::Number(number) if number.is_f64() => number.as_f64().into_bound_py_any(py),
        Value::Number(number) => number.as_i64().into_bound_py_any(py),
        Value::String(text) => text.into_bound_py_any(py),
        Value::Array(items) => match items.iter().map(point).collect::<Option<Vec<Point>>>() {
            Some(points) if !points.is_empty() => bytes(py, &points).into_bound_py_any(py),
            _ => {
                let items = items.iter().map(|item| to_python(py, item)).collect::<PyResult<Vec<_>>>()?;
                PyList::new(py, items)?.into_bound_py_any(py)
            }
        },
        Value::Object(fields) => {
            let object = PyDict::new(py);
            fields.iter().try_for_each(|(name, value)| object.set_item(name, to_python(py, value)?))?;
            object.into_bound_py_any(py)
        }
    }
}
