//! The files of a prepared set.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use ndarray::{Array2, ArrayView2};
use ndarray_npy::{ViewNpyExt, WriteNpyExt};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::error::At;
use crate::{Creases, Error, Noise, Recipe, Result, Sample};

pub(crate) const FORMAT: u64 = 1;
pub(crate) const MANIFEST: &str = "sfd-dataset.json";
pub(crate) const CREASES: &str = "creases";

/// `x y z`, the offset to the crease, `boundary`, `sharp`.
const COLUMNS: usize = 8;

/// What a prepared set was made from, and whether all of it is there.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Manifest {
    pub format: u64,
    pub source: String,
    pub recipe: Recipe,
    pub finished: bool,
}

impl Manifest {
    /// The manifest of the set in `root`, if that is one.
    pub fn read(root: &Path) -> Result<Option<Self>> {
        let path = root.join(MANIFEST);
        if !path.is_file() {
            return Ok(None);
        }
        let json: serde_json::Value = read_json(&path)?;
        if let Some(format) = json["format"].as_u64().filter(|&format| format > FORMAT) {
            return Err(Error::at(
                &path,
                format!("format {format} is newer than this sfd reads ({FORMAT}): update sfd"),
            ));
        }
        serde_json::from_value(json).map(Some).at(&path)
    }

    pub fn write(&self, root: &Path) -> Result<()> {
        write_json(&root.join(MANIFEST), self)
    }
}

pub(crate) fn cloud_path(root: &Path, noise: Noise, id: &str) -> PathBuf {
    root.join(noise.folder()).join(format!("{id}.npy"))
}

pub(crate) fn creases_path(root: &Path, id: &str) -> PathBuf {
    root.join(CREASES).join(format!("{id}.json"))
}

pub(crate) fn write_creases(path: &Path, creases: &Creases) -> Result<()> {
    write(path, &serde_json::to_vec(creases).at(path)?)
}

pub(crate) fn write_cloud(path: &Path, sample: &Sample) -> Result<()> {
    let table = Array2::from_shape_fn((sample.points.len(), COLUMNS), |(row, column)| match column {
        0..3 => sample.points[row][column] as f32,
        3..6 => sample.to_crease.as_ref().map_or(f32::NAN, |offsets| offsets[row][column - 3]),
        6 => sample.boundary.as_ref().is_some_and(|boundary| boundary[row]).into(),
        _ => sample.sharp[row].into(),
    });
    let mut bytes = Vec::new();
    table.write_npy(&mut bytes).at(path)?;
    write(path, &bytes)
}

pub(crate) fn read_cloud(path: &Path, id: &str) -> Result<Sample> {
    let bytes = fs::read(path).at(path)?;
    let table = ArrayView2::<f32>::view_npy(&bytes).map_err(|cause| format!("it is damaged ({cause})")).at(path)?;
    if table.ncols() != COLUMNS {
        return Err(Error::at(path, format!("has {} columns, but a prepared cloud has {COLUMNS}", table.ncols())));
    }
    let triples = |first: usize| table.outer_iter().map(move |row| [row[first], row[first + 1], row[first + 2]]);
    let flags = |column| table.column(column).iter().map(|&flag| flag != 0.0).collect();
    Sample {
        id: id.to_owned(),
        points: triples(0).map(|point| point.map(f64::from)).collect(),
        sharp: flags(7),
        boundary: Some(flags(6)),
        to_crease: Some(triples(3).collect()),
        descriptor: None,
    }
    .finite(path)
}

pub(crate) fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    serde_json::from_str(fs::read_to_string(path).at(path)?.trim_start_matches('\u{feff}')).at(path)
}

pub(crate) fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    write(path, (serde_json::to_string_pretty(value).at(path)? + "\n").as_bytes())
}

fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    sfd_io::replace(path, |writer| writer.write_all(bytes)).at(path)
}

/// What is in `folder`, sorted.
pub(crate) fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let paths: std::io::Result<Vec<_>> =
        fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths = paths.at(folder)?;
    paths.sort();
    Ok(paths)
}

/// A file's name without its folder and extension.
pub(crate) fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

/// A file's or folder's own name.
pub(crate) fn name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
