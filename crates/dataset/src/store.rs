//! The files of a prepared set.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use ndarray::{Array2, ArrayView1, ArrayView2};
use ndarray_npy::{ViewNpyExt, WriteNpyExt};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sfd_cloud::is_finite;

use crate::error::At;
use crate::{Creases, Error, Faces, Noise, Recipe, Resolution, Result, Sample};

pub(crate) const FORMAT: u64 = 1;
pub(crate) const MANIFEST: &str = "sfd-dataset.json";
pub(crate) const CREASES: &str = "creases";
/// The folder, in a level's, of each scan's `gap noise blur clutter`.
pub(crate) const RESOLUTION: &str = "resolution";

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

pub(crate) fn faces_path(root: &Path, id: &str) -> PathBuf {
    root.join("faces").join(format!("{id}.json"))
}

pub(crate) fn write_faces(root: &Path, id: &str, faces: &Faces) -> Result<()> {
    let path = faces_path(root, id);
    path.parent().map_or(Ok(()), fs::create_dir_all).at(&path)?;
    write(&path, &serde_json::to_vec(faces).at(&path)?)
}

pub(crate) fn write_creases(path: &Path, creases: &Creases) -> Result<()> {
    write(path, &serde_json::to_vec(creases).at(path)?)
}

pub(crate) fn write_cloud(path: &Path, sample: &Sample) -> Result<()> {
    if let (Some(resolution), Some(clutter)) = (&sample.resolution, &sample.clutter) {
        let row = |(local, &clutter): (&Resolution, &bool)| [local.gap, local.noise, local.blur, clutter.into()];
        write_table(&resolution_path(path), &resolution.iter().zip(clutter).map(row).collect::<Vec<_>>().into())?;
    }
    let table = Array2::from_shape_fn((sample.points.len(), COLUMNS), |(row, column)| match column {
        0..3 => sample.points[row][column] as f32,
        3..6 => sample.to_crease.as_ref().map_or(f32::NAN, |offsets| offsets[row][column - 3]),
        6 => sample.boundary.as_ref().is_some_and(|boundary| boundary[row]).into(),
        _ => sample.sharp[row].into(),
    });
    write_table(path, &table)
}

pub(crate) fn resolution_path(cloud: &Path) -> PathBuf {
    cloud.with_file_name(RESOLUTION).join(name(cloud))
}

fn write_table(path: &Path, table: &Array2<f32>) -> Result<()> {
    let mut bytes = Vec::new();
    table.write_npy(&mut bytes).at(path)?;
    write(path, &bytes)
}

fn read_table(path: &Path, columns: usize) -> Result<Array2<f32>> {
    let bytes = fs::read(path).at(path)?;
    let table = ArrayView2::<f32>::view_npy(&bytes).map_err(|cause| format!("it is damaged ({cause})")).at(path)?;
    if table.ncols() != columns {
        return Err(Error::at(path, format!("has {} columns, but a prepared cloud has {columns}", table.ncols())));
    }
    Ok(table.to_owned())
}

pub(crate) fn read_cloud(path: &Path, id: &str) -> Result<Sample> {
    let (table, beside) = (read_table(path, COLUMNS)?, resolution_path(path));
    let scan = beside.is_file().then(|| read_table(&beside, 4)).transpose()?;
    if scan.as_ref().is_some_and(|scan| scan.nrows() != table.nrows()) {
        return Err(Error::at(&beside, "it is damaged (its rows are not those of its cloud)"));
    }
    let resolution = |row: ArrayView1<f32>| Resolution { gap: row[0], noise: row[1], blur: row[2] };
    let triples = |first: usize| table.outer_iter().map(move |row| [row[first], row[first + 1], row[first + 2]]);
    let flags = |column| table.column(column).iter().map(|&flag| flag != 0.0).collect();
    let sample = Sample {
        id: id.to_owned(),
        points: triples(0).map(|point| point.map(f64::from)).collect(),
        sharp: flags(7),
        boundary: Some(flags(6)),
        to_crease: Some(triples(3).collect()),
        clutter: scan.as_ref().map(|scan| scan.column(3).iter().map(|&flag| flag != 0.0).collect()),
        resolution: scan.as_ref().map(|scan| scan.outer_iter().map(resolution).collect()),
        descriptor: None,
    };
    finite(sample, path)
}

pub(crate) fn finite_rows(sample: &Sample) -> Vec<usize> {
    let described =
        |row: usize| sample.descriptor.as_ref().is_none_or(|values| values[row].iter().all(|w| w.is_finite()));
    (0..sample.points.len()).filter(|&row| is_finite(&sample.points[row]) && described(row)).collect()
}

/// Without the rows that are not finite; an error about `path` if that is all of them.
pub(crate) fn finite(sample: Sample, path: &Path) -> Result<Sample> {
    let rows = finite_rows(&sample);
    match rows.len() {
        0 => Err(Error::at(path, "it holds no finite point")),
        count if count == sample.points.len() => Ok(sample),
        _ => Ok(sample.select(&rows)),
    }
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
