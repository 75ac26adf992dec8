//! Reading and writing.

use std::path::PathBuf;
use std::sync::Arc;

use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use sfd_cloud::{Cloud, Field, Values, seeded};
use sfd_io::{Document, ReadOptions};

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

/// The points, the fields, the reader's notes, and the rest.
type Contents<'py> = (Bytes<'py>, Vec<(String, Outgoing<'py>)>, Vec<String>, Source);

#[pyfunction]
pub fn read(py: Python, path: PathBuf, columns: Option<Vec<String>>, samples: Option<usize>) -> PyResult<Contents> {
    if samples.is_some_and(|samples| !(1..=sfd_io::MAX_POINTS).contains(&samples)) {
        return Err(invalid(format!("samples must be from 1 to {}", sfd_io::MAX_POINTS)));
    }
    let mut document = run(py, None, move |_| {
        let document = sfd_io::read(&path, &ReadOptions { columns }).map_err(invalid)?;
        let wanted = samples.filter(|_| document.format.is_mesh());
        let Some((count, mesh)) = wanted.and_then(|count| Some((count, document.mesh()?))) else {
            return Ok(document);
        };
        match mesh.sample(count, &mut seeded(0, "surface")) {
            points if points.is_empty() => Err(invalid(format!("{}: the mesh has no area", path.display()))),
            points => Ok(Document::new(Cloud::new(points))),
        }
    })?;
    let Cloud { points, fields } = std::mem::take(&mut document.cloud);
    let fields = fields.into_iter().map(|field| (field.name, outgoing(py, field.values))).collect();
    Ok((bytes(py, &points), fields, document.notes.clone(), Source(Arc::new(document))))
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
    let fields =
        fields.into_iter().map(|(name, values)| Ok(Field::new(name, incoming(values)?))).collect::<PyResult<_>>()?;
    let (cloud, source) =
        (Cloud { points: points.0, fields }, source.map(|source| source.0.clone()).unwrap_or_default());
    run(py, None, move |_| {
        let document = source.with_cloud(cloud, same_rows);
        let notes = sfd_io::check_fits(&path, &document).map_err(invalid)?;
        sfd_io::write(&path, &document).map_err(|error| PyOSError::new_err(error.to_string()))?;
        Ok(notes)
    })
}
