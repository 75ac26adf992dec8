//! Faces and curves.

use std::path::PathBuf;

use pyo3::prelude::*;
use sfd_cloud::Point;
use sfd_curves::{Filter, Selection};
use sfd_export::{Content, Format};
use sfdnet::{FaceOptions, Sampling, Scene, Subset};

use crate::detector::{Choices, Model, exception, options};
use crate::files::Rows;
use crate::work::{Bytes, bytes, invalid, json, run};

/// The arguments of Python's `curves` and `faces`.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Request<'py> {
    /// Those that are not used are NaN.
    rows: Rows<'py>,
    /// For a coarse mesh.
    samples: Option<usize>,
    choices: Choices,
    viewpoint: Option<Point>,
    tolerance: Option<f64>,
    /// With commas between them.
    kinds: Option<String>,
    /// The least and the greatest angle, the least length, the side, and whether rims are left out.
    selection: (f64, Option<f64>, f64, Option<bool>, bool),
    faces: bool,
    out: Option<PathBuf>,
    threads: Option<usize>,
}

/// Everything as JSON, each row's face, and warnings. With `out`, the curves or the faces are written there too.
#[pyfunction]
pub fn reconstruct<'py>(
    py: Python<'py>,
    model: &Model,
    request: Request,
) -> PyResult<(String, Bytes<'py>, Vec<String>)> {
    let Request { choices, viewpoint, tolerance, samples, out, .. } = request;
    let kinds = request
        .kinds
        .as_deref()
        .map(str::parse)
        .transpose()
        .map_err(|cause: String| invalid(cause))?
        .unwrap_or_default();
    let (min_angle_deg, max_angle_deg, min_length, convex, no_boundaries) = request.selection;
    let selection = Selection { filter: Filter { min_angle_deg, min_length }, max_angle_deg, convex, no_boundaries };
    selection.check().map_err(invalid)?;
    let content = if request.faces { Content::Faces } else { Content::Curves };
    out.as_deref().map(|path| Format::for_content(path, content)).transpose().map_err(invalid)?;

    let (document, detector) = (request.rows.document()?.using_every_row(), model.detector.clone());
    let (shapes, notes) = run(py, request.threads, move |progress| {
        let work = || {
            let sampling = Sampling { count: samples, seed: choices.2 };
            let scene = Scene::joined(vec![document], Some(sampling), Subset::default())?;
            let detection = scene.detect(&detector, &options(choices, progress))?;
            let mut shapes = scene.reconstruct(&detection, &FaceOptions { viewpoint, tolerance, kinds })?;
            let mut notes = scene.documents[0].notes.clone();
            notes.extend(selection.note(&shapes.wireframe).map(String::from));
            notes.extend(shapes.segmentation.note().filter(|_| content == Content::Faces));
            selection.apply(&mut shapes.wireframe);
            if let Some(path) = out {
                notes.extend(shapes.write(&path, content)?);
            }
            Ok((shapes, notes))
        };
        work().map_err(exception)
    })?;
    Ok((json(&shapes.drawing(content).to_json()), bytes(py, &shapes.segmentation.labels), notes))
}
