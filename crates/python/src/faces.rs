//! Faces and curves.

use std::path::PathBuf;

use pyo3::prelude::*;
use sfd_cloud::Point;
use sfd_curves::{Content, Drawing, Filter, Format, Selection};
use sfdnet::Scene;

use crate::detector::{Choices, Model, exception, options};
use crate::files::{Incoming, Source, document};
use crate::work::{Bytes, Triples, bytes, invalid, json, run};

/// The arguments of Python's `curves` and `faces`.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Request<'py> {
    /// To compute with.
    points: Triples,
    height_scale: f64,
    /// The rows that they stand for, with their fields and their file.
    cloud: (Triples, Vec<(String, Incoming)>, Option<PyRef<'py, Source>>),
    choices: Choices,
    viewpoint: Option<Point>,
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
) -> PyResult<(String, Bytes<'py>, Vec<&'static str>)> {
    let Request { points: Triples(points), height_scale, cloud: (rows, fields, source), choices, viewpoint, .. } =
        request;
    let (min_angle_deg, max_angle_deg, min_length, convex, no_boundaries) = request.selection;
    let selection = Selection { filter: Filter { min_angle_deg, min_length }, max_angle_deg, convex, no_boundaries };
    selection.check().map_err(invalid)?;
    let content = if request.faces { Content::Faces } else { Content::Curves };
    let format = request.out.as_deref().map(|path| match content {
        Content::Curves => Format::of(path).map_err(invalid),
        Content::Faces => Format::for_faces(path).ok_or_else(|| {
            invalid("faces are written as .json, .geojson, .fgb, .obj or .dxf; `write` takes their `fields`")
        }),
    });
    let format = format.transpose()?;

    let document = document(rows, fields, source, false)?;
    let outward = document.outward().filter(|outward| outward.len() == points.len());
    let outward = outward.unwrap_or_else(|| vec![[0.0; 3]; points.len()]);
    let (detector, system) = (model.detector.clone(), document.coordinate_system());
    let scene = Scene { points, outward, system: system.clone(), height_scale };
    let mut found = run(py, request.threads, move |progress| {
        let detection = detector.detect_with(&scene.points, &options(choices, progress));
        detection.and_then(|detection| scene.reconstruct(&detection, viewpoint)).map_err(exception)
    })?;
    let mut notes = Vec::from_iter(selection.note(&found.wireframe));
    selection.apply(&mut found.wireframe);
    let drawing = Drawing { found: &found, content, system: &system };
    if let Some((path, format)) = request.out.zip(format) {
        py.detach(|| sfd_io::replace(&path, |file| drawing.write(format, file)))?;
        notes.extend(drawing.note(format));
    }
    Ok((json(&drawing.to_json()), bytes(py, &found.segmentation.labels), notes))
}
