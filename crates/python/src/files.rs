//! Reading and writing.

use std::path::PathBuf;
use std::sync::Arc;

use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use sfd_cloud::{Cloud, Field, Mesh, Values};
use sfd_io::{Choice, Document, ReadOptions};

use crate::work::{Bytes, Triples, bytes, invalid, run};

/// All that a file said besides its rows, such as its coordinate system and faces.
#[pyclass(frozen)]
pub struct Source(Arc<Document>);

/// A field on its way to Python: numbers by NumPy's code for their type, or words.
#[derive(IntoPyObject)]
pub enum Outgoing<'py> {
    Numbers(&'static str, Bytes<'py>),
    #[pyo3(transparent)]
    Words(Vec<String>),
}

/// The same on its way back.
#[derive(FromPyObject)]
pub enum Incoming {
    Numbers(String, PyBackedBytes),
    #[pyo3(transparent)]
    Words(Vec<String>),
}

macro_rules! conversions {
    ($($variant:ident $code:literal),*) => {
        fn outgoing(py: Python, values: Values) -> Outgoing {
            match values {
                $(Values::$variant(values) => Outgoing::Numbers($code, bytes(py, &values)),)*
                Values::Text(words) => Outgoing::Words(words),
            }
        }

        fn incoming(values: Incoming) -> PyResult<Values> {
            match values {
                $(Incoming::Numbers(code, bytes) if code == $code => Ok(Values::$variant(bytemuck::pod_collect_to_vec(&bytes[..]))),)*
                Incoming::Numbers(code, _) => Err(invalid(format!("no file holds a field of the type {code}"))),
                Incoming::Words(words) => Ok(Values::Text(words)),
            }
        }
    };
}

conversions!(U8 "u1", I8 "i1", U16 "u2", I16 "i2", U32 "u4", I32 "i4", U64 "u8", I64 "i8", F32 "f4", F64 "f8");

/// The arguments of Python's `read`.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Request {
    path: PathBuf,
    reading: Reading,
    sampled: bool,
    samples: Option<usize>,
}

/// Those of them that say how a file is read.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Reading {
    columns: Option<Vec<String>>,
    drop: Vec<String>,
    classes: Option<Vec<u8>>,
    returns: Option<String>,
    not_degrees: bool,
    intrinsics: Option<Vec<f64>>,
    depth_unit: Option<f64>,
}

impl Reading {
    pub fn options(&self) -> PyResult<ReadOptions> {
        let Self { not_degrees, depth_unit, .. } = *self;
        let returns = self.returns.as_deref().map(str::parse).transpose().map_err(invalid)?;
        let intrinsics = self.intrinsics.as_deref().map(TryFrom::try_from).transpose().map_err(invalid)?;
        let (columns, drop, choice) =
            (self.columns.clone(), self.drop.clone(), Choice { classes: self.classes.clone(), returns });
        Ok(ReadOptions { columns, drop, choice, not_degrees, intrinsics, depth_unit })
    }
}

/// Which rows are used, what z is multiplied by, whether x and y are degrees, and a coarse mesh's triangles.
type Geometry<'py> = (Option<Bytes<'py>>, f64, Option<bool>, Option<Bytes<'py>>);
/// The points, the fields, the reader's notes, and the rest.
type Contents<'py> = (Bytes<'py>, Vec<(String, Outgoing<'py>)>, Vec<String>, Source, Geometry<'py>);

#[pyfunction]
pub fn read(py: Python, request: Request) -> PyResult<Contents> {
    if request.samples.is_some_and(|samples| !(1..=sfd_io::MAX_POINTS).contains(&samples)) {
        return Err(invalid(format!("samples must be from 1 to {}", sfd_io::MAX_POINTS)));
    }
    let (mut document, coarse) = run(py, None, move |_| {
        let document = sfd_io::read(&request.path, &request.reading.options()?).map_err(invalid)?;
        match document.mesh() {
            Some(mesh) if request.sampled && document.format.is_mesh() => {
                let no_area = || invalid(format!("{}: the mesh has no area", request.path.display()));
                Ok((document.with_samples(mesh.surface(request.samples, 0).ok_or_else(no_area)?), None))
            }
            mesh => Ok((document, mesh.filter(Mesh::is_coarse))),
        }
    })?;
    let (used, triangles) =
        (document.used().map(|used| bytes(py, &used)), coarse.map(|mesh| bytes(py, &mesh.triangles)));
    let geometry = (used, document.height_scale(), document.in_degrees(), triangles);
    let Cloud { points, fields } = std::mem::take(&mut document.cloud);
    let fields = fields.into_iter().map(|field| (field.name, outgoing(py, field.values))).collect();
    Ok((bytes(py, &points), fields, document.notes.clone(), Source(Arc::new(document)), geometry))
}

/// Samples of a mesh: `count`, or as many as it needs.
#[pyfunction]
pub fn surface<'py>(
    py: Python<'py>,
    vertices: Triples,
    triangles: &[u8],
    count: Option<usize>,
    seed: u64,
) -> PyResult<Bytes<'py>> {
    let mesh = Mesh { vertices: vertices.0, triangles: bytemuck::pod_collect_to_vec(triangles) };
    if mesh.triangles.as_flattened().iter().any(|&vertex| vertex as usize >= mesh.vertices.len()) {
        return Err(invalid("the mesh has lost vertices that its faces use; pick rows with `select`"));
    }
    Ok(bytes(py, &run(py, None, move |_| mesh.surface(count, seed).ok_or_else(|| invalid("the mesh has no area")))?))
}

#[pyfunction]
pub fn check_not_degrees(points: Triples, known: Option<bool>) -> PyResult<()> {
    sfd_io::check_not_degrees(&points.0, known).map_err(invalid)
}

/// Python's cloud, with all that its file said.
pub fn document(
    points: Triples,
    fields: Vec<(String, Incoming)>,
    source: Option<PyRef<Source>>,
    same_rows: bool,
) -> PyResult<Document> {
    let fields =
        fields.into_iter().map(|(name, values)| Ok(Field::new(name, incoming(values)?))).collect::<PyResult<_>>()?;
    let source = source.map(|source| source.0.clone()).unwrap_or_default();
    Ok(source.with_cloud(Cloud { points: points.0, fields }, same_rows))
}

/// Returns notes on what the format had no place for.
#[pyfunction]
pub fn write(
    py: Python,
    path: PathBuf,
    points: Triples,
    fields: Vec<(String, Incoming)>,
    source: Option<PyRef<Source>>,
    same_rows: bool,
) -> PyResult<Vec<String>> {
    let document = document(points, fields, source, same_rows)?;
    run(py, None, move |_| {
        let notes = sfd_io::check_fits(&path, &document).map_err(invalid)?;
        sfd_io::write(&path, &document).map_err(|error| PyOSError::new_err(error.to_string()))?;
        Ok(notes)
    })
}
