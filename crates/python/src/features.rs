//! The classical methods.

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use sfd_cloud::Point;
use sfd_features as features;
use sfd_features::{
    Appearance, Error, HarrisSettings, HistogramSettings, IssSettings, Keypoints, LocateSettings, NormalSettings,
    RegisterSettings, Transform, VfhSettings,
};

use crate::work::{Bytes, Triples, bytes, invalid, json, run};

/// Of the neighbourhood, and of the suppression.
type Radii = (Option<f64>, Option<f64>);

/// Two clouds, and what their heights have been multiplied by.
type Pair = ([Triples; 2], [f64; 2]);

/// Rows, and their strengths.
type Found = (Vec<usize>, Vec<f64>);

fn found(keypoints: features::Result<Keypoints>) -> PyResult<Found> {
    keypoints.map(|keypoints| (keypoints.rows, keypoints.strengths)).map_err(invalid)
}

#[pyfunction]
pub fn normals(
    py: Python,
    points: Triples,
    radius: Option<f64>,
    viewpoint: Option<Point>,
    threads: Option<usize>,
) -> PyResult<Bytes> {
    let settings = NormalSettings { radius, viewpoint };
    Ok(bytes(py, &run(py, threads, move |_| features::normals(&points.0, &settings).map_err(invalid))?))
}

#[pyfunction]
pub fn iss(py: Python, points: Triples, radii: Radii, weighted: bool, threads: Option<usize>) -> PyResult<Found> {
    let settings = IssSettings { radius: radii.0, suppression_radius: radii.1, weighted, ..IssSettings::default() };
    run(py, threads, move |_| found(features::iss(&points.0, &settings)))
}

#[pyfunction]
pub fn harris(
    py: Python,
    points: Triples,
    normals: Option<Triples>,
    intensity: Option<Vec<f64>>,
    radii: Radii,
    threshold: Option<f64>,
    threads: Option<usize>,
) -> PyResult<Found> {
    let settings =
        HarrisSettings { radius: radii.0, suppression_radius: radii.1, threshold, ..HarrisSettings::default() };
    run(py, threads, move |_| {
        let (points, normals) = (points.0, normals.as_ref().map(|normals| &normals.0[..]));
        found(match intensity {
            Some(intensity) => features::harris_6d(&points, normals, &intensity, &settings),
            None => features::harris_3d(&points, normals, &settings),
        })
    })
}

#[pyfunction]
pub fn describe(
    py: Python,
    points: Triples,
    method: String,
    normals: Option<Triples>,
    radius: Option<f64>,
    viewpoint: Option<Point>,
    threads: Option<usize>,
) -> PyResult<Bytes> {
    let values = run(py, threads, move |_| {
        let (points, given) = (points.0, normals.as_ref().map(|normals| &normals.0[..]));
        let normals = NormalSettings { radius: None, viewpoint };
        let values = match method.as_str() {
            "fpfh" => features::fpfh(&points, given, &HistogramSettings { radius, normals }).map(Vec::into_flattened),
            "pfh" => features::pfh(&points, given, &HistogramSettings { radius, normals }).map(Vec::into_flattened),
            "vfh" => features::vfh(&points, given, &VfhSettings { normals, ..VfhSettings::default() }).map(Vec::from),
            _ => return Err(invalid(format!("unknown method {method:?}: use fpfh, pfh or vfh"))),
        };
        values.map_err(invalid)
    })?;
    Ok(bytes(py, &values))
}

#[pyfunction]
pub fn recognise(
    py: Python,
    points: Triples,
    known: Vec<Triples>,
    threads: Option<usize>,
) -> PyResult<Vec<(usize, f64)>> {
    run(py, threads, move |_| {
        let appearance = |points: Triples| Appearance::of(&points.0).map_err(invalid);
        let known: Vec<Appearance> = known.into_iter().map(appearance).collect::<PyResult<_>>()?;
        Ok(features::recognise(&appearance(points)?, &known).iter().map(|found| (found.part, found.distance)).collect())
    })
}

/// As JSON. That of an ambiguous result has its message and poses, from which Python makes the exception.
fn poses(result: features::Result<impl serde::Serialize>) -> PyResult<String> {
    match &result {
        Ok(found) => Ok(json(found)),
        Err(error @ Error::Ambiguous(poses)) => {
            Ok(json(&serde_json::json!({ "message": error.to_string(), "ambiguous": poses })))
        }
        Err(error @ Error::NoAlignment(_)) => Err(PyRuntimeError::new_err(error.to_string())),
        Err(error) => Err(invalid(error)),
    }
}

#[pyfunction]
pub fn register(
    py: Python,
    clouds: Pair,
    matching: (Option<f64>, bool),
    min_overlap: Option<f64>,
    initial: Option<[[f64; 4]; 4]>,
    seed: u64,
    threads: Option<usize>,
) -> PyResult<String> {
    let ((clouds, height_scales), (voxel, keypoints)) = (clouds, matching);
    let min_overlap = min_overlap.unwrap_or(RegisterSettings::default().min_overlap);
    let settings =
        RegisterSettings { voxel, keypoints, min_overlap, initial: initial.map(Transform), height_scales, seed };
    run(py, threads, move |_| {
        let [source, target] = clouds.map(|cloud| cloud.0);
        poses(features::register(&source, &target, &settings))
    })
}

#[pyfunction]
pub fn locate(
    py: Python,
    clouds: Pair,
    step: Option<f64>,
    instances: Option<usize>,
    min_score: Option<f64>,
    seed: u64,
    threads: Option<usize>,
) -> PyResult<String> {
    let ((clouds, height_scales), usual) = (clouds, LocateSettings::default());
    let settings = LocateSettings {
        step,
        instances: instances.unwrap_or(usual.instances),
        min_score: min_score.unwrap_or(usual.min_score),
        height_scales,
        seed,
    };
    run(py, threads, move |_| {
        let [model, scene] = clouds.map(|cloud| cloud.0);
        poses(features::locate(&model, &scene, &settings))
    })
}
