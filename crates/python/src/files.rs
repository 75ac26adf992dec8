//! Reading and writing.

use std::path::PathBuf;
use std::sync::Arc;

use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use sfd_cloud::{Cloud, Field, Mesh, Values};
use sfd_io::{Choice, Crs, Document, ReadOptions};
use sfdnet::{Sampling, is_coarse};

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
    crs: Option<String>,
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
        let crs = self.crs.as_deref().map(str::parse).transpose().map_err(invalid)?;
        Ok(ReadOptions { columns, drop, choice, not_degrees, crs, intrinsics, depth_unit })
    }
}

/// Which rows are used, what z is multiplied by, whether x and y are degrees, and any triangles, with whether they
/// are coarse.
type Geometry<'py> = (Option<Bytes<'py>>, f64, Option<bool>, Option<(Bytes<'py>, bool)>);
/// The points, the fields, the reader's notes, and the rest.
type Contents<'py> = (Bytes<'py>, Vec<(String, Outgoing<'py>)>, Vec<String>, Source, Geometry<'py>);

#[pyfunction]
pub fn read(py: Python, request: Request) -> PyResult<Contents> {
    if request.samples.is_some_and(|samples| !(1..=sfd_io::MAX_POINTS).contains(&samples)) {
        return Err(invalid(format!("samples must be from 1 to {}", sfd_io::MAX_POINTS)));
    }
    let (mut document, mesh) = run(py, None, move |_| {
        let mut document = sfd_io::read(&request.path, &request.reading.options()?).map_err(invalid)?;
        if request.sampled {
            let rows = Sampling { count: request.samples, seed: 0 }.make_rows(&mut document);
            rows.map_err(|error| invalid(format!("{}: {error}", request.path.display())))?;
        }
        let mesh = document.mesh().map(|mesh| (mesh.triangles, is_coarse(&document)));
        Ok((document, mesh))
    })?;
    let (used, mesh) =
        (document.used().map(|used| bytes(py, &used)), mesh.map(|(triangles, coarse)| (bytes(py, &triangles), coarse)));
    let geometry = (used, document.height_scale(), document.in_degrees(), mesh);
    // Samples know their side only for as long as they are not moved, which takes the first ones to tell.
    let Cloud { points, fields } =
        if document.is_sampled() { document.cloud.clone() } else { std::mem::take(&mut document.cloud) };
    let fields = fields.into_iter().map(|field| (field.name, outgoing(py, field.values))).collect();
    Ok((bytes(py, &points), fields, std::mem::take(&mut document.notes), Source(Arc::new(document)), geometry))
}

/// Samples of a mesh, `count` or as many as it needs, and warnings.
#[pyfunction]
pub fn surface<'py>(
    py: Python<'py>,
    vertices: Triples,
    triangles: &[u8],
    count: Option<usize>,
    seed: u64,
) -> PyResult<(Bytes<'py>, Vec<String>)> {
    let mesh = Mesh { vertices: vertices.0, triangles: bytemuck::pod_collect_to_vec(triangles) };
    if mesh.triangles.as_flattened().iter().any(|&vertex| vertex as usize >= mesh.vertices.len()) {
        return Err(invalid("the mesh has lost vertices that its faces use; pick rows with `select`"));
    }
    let samples =
        run(py, None, move |_| Sampling { count, seed }.sample(&Document::default(), &mesh).map_err(invalid))?;
    Ok((bytes(py, &samples.cloud.points), samples.notes))
}

/// Refuses degrees. For points that came from no file, of which nothing is `known`, it gives the reader's warning.
#[pyfunction]
pub fn check_points(points: Triples, known: Option<bool>) -> PyResult<Option<String>> {
    let Triples(points) = points;
    sfd_io::check_not_degrees(&points, known).map_err(invalid)?;
    Ok(known.is_none().then(|| sfd_io::note_on_rounding(&points)).flatten())
}

/// Python's cloud.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Rows<'py> {
    points: Triples,
    fields: Vec<(String, Incoming)>,
    source: Option<PyRef<'py, Source>>,
    same_rows: bool,
    crs: Option<String>,
}

impl Rows<'_> {
    /// With all that its file said.
    pub fn document(self) -> PyResult<Document> {
        let fields = self.fields.into_iter().map(|(name, values)| Ok(Field::new(name, incoming(values)?)));
        let cloud = Cloud { points: self.points.0, fields: fields.collect::<PyResult<_>>()? };
        let mut document =
            self.source.map(|source| source.0.clone()).unwrap_or_default().with_cloud(cloud, self.same_rows);
        if let Some(crs) = self.crs {
            document.set_crs(&crs.parse::<Crs>().map_err(invalid)?);
        }
        Ok(document)
    }
}

/// Returns notes on what the format had no place for.
#[pyfunction]
pub fn write(py: Python, path: PathBuf, rows: Rows) -> PyResult<Vec<String>> {
    let document = rows.document()?;
    run(py, None, move |_| {
        let notes = sfd_io::check_fits(&path, &document).map_err(invalid)?;
        sfd_io::write(&path, &document).map_err(|error| PyOSError::new_err(error.to_string()))?;
        Ok(notes)
    })
}
