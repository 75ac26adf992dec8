//! What a survey keeps on disk between its steps.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use bytemuck::Pod;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sfd_cloud::{Bounds, CoordinateSystem, Curve, CurveShape, Point};
use sfd_faces::{Errors, Face, Fillet, Hole, Node, Surface, Uncertainty, Vector};
use tempfile::NamedTempFile;

use super::curves::SeenCurve;
use super::faces::SeenFace;
use super::failure;
use crate::Error;

/// What a tile found, besides its rows' fields.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Findings {
    pub noise: Option<f32>,
    /// Its own points that were used.
    pub count: usize,
    /// By its own numbers. A face that has none of its own points is left out.
    pub faces: Vec<Option<SeenFace>>,
    pub curves: Vec<SeenCurve>,
    /// The rows on either side of its seams, with their faces.
    pub seam: Vec<(u64, u32)>,
}

/// A file that gets its name once it is whole. It is not synced, since it can be made again.
pub(super) struct Draft {
    file: NamedTempFile,
    path: PathBuf,
}

impl Draft {
    pub fn new(path: &Path) -> Result<Self, Error> {
        // Tempfile's own permissions would shut out a cluster's other users.
        let file = tempfile::Builder::new().make_in(path.with_file_name(""), |at| File::create_new(at));
        Ok(Self { file: file.map_err(failure(path))?, path: path.into() })
    }

    pub fn finish(self) -> Result<(), Error> {
        self.file.persist(&self.path).map(drop).map_err(|error| failure(&self.path)(error.error))
    }
}

impl Write for Draft {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.as_file_mut().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub(super) fn save_bytes(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    let mut draft = Draft::new(path)?;
    draft.write_all(bytes).map_err(failure(path))?;
    draft.finish()
}

pub(super) fn save(path: &Path, record: &impl Serialize) -> Result<(), Error> {
    save_bytes(path, &postcard::to_allocvec(record).map_err(io::Error::other).map_err(failure(path))?)
}

pub(super) fn load<T: DeserializeOwned>(path: &Path) -> Result<T, Error> {
    std::fs::read(path).and_then(|bytes| postcard::from_bytes(&bytes).map_err(io::Error::other)).map_err(failure(path))
}

/// Appends so many records of a file, from the `first` on.
pub(super) fn read_into<T: Pod>(records: &mut Vec<T>, file: &mut File, first: usize, count: usize) -> io::Result<()> {
    let start = records.len();
    records.resize(start + count, T::zeroed());
    file.seek(SeekFrom::Start((first * size_of::<T>()) as u64))?;
    file.read_exact(bytemuck::cast_slice_mut(&mut records[start..]))
}

#[derive(Serialize, Deserialize)]
pub(super) struct System(#[serde(with = "SystemFields")] pub CoordinateSystem);

#[derive(Serialize, Deserialize)]
pub(super) struct Bore(#[serde(with = "HoleFields")] pub Hole);

#[derive(Serialize, Deserialize)]
pub(super) struct Rounding(#[serde(with = "FilletFields")] pub Fillet);

// Serde must be told the fields of other crates' types.

#[derive(Serialize, Deserialize)]
#[serde(remote = "Bounds")]
pub(super) struct BoundsFields {
    min: Point,
    max: Point,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "CoordinateSystem")]
struct SystemFields {
    wkt: Option<String>,
    unit: Option<f64>,
    height_unit: Option<f64>,
    degrees: bool,
    is_stated: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Curve")]
pub(super) struct CurveFields {
    #[serde(with = "ShapeFields")]
    shape: CurveShape,
    closed: bool,
    boundary: bool,
    angle_deg: Option<f64>,
    points: Vec<Point>,
    faces: Vec<usize>,
    residual: f64,
    convex: Option<bool>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "CurveShape")]
enum ShapeFields {
    Line,
    Round { centre: Point, normal: Point, radius: f64 },
    Polyline,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Face")]
pub(super) struct FaceFields {
    #[serde(with = "surface")]
    surface: Option<Surface>,
    count: usize,
    residual: f64,
    convex: Option<bool>,
    tolerance: f64,
    form_error: f64,
    #[serde(with = "UncertaintyFields")]
    uncertainty: Uncertainty,
    #[serde(with = "ErrorsFields")]
    errors: Errors,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Uncertainty")]
struct UncertaintyFields {
    radius: f64,
    major_radius: f64,
    half_angle: f64,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Errors")]
enum ErrorsFields {
    None,
    Independent,
    Shared,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Node")]
pub(super) struct NodeFields {
    #[serde(with = "vector")]
    at: Vector,
    face: usize,
    #[serde(with = "vector")]
    normal: Vector,
    is_oriented: bool,
    spacing: f64,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Hole")]
struct HoleFields {
    face: usize,
    #[serde(with = "vector")]
    centre: Vector,
    #[serde(with = "vector")]
    axis: Vector,
    diameter: f64,
    depth: f64,
    through: Option<bool>,
    diameter_uncertainty: f64,
    depth_uncertainty: f64,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Fillet")]
struct FilletFields {
    face: usize,
    radius: f64,
    radius_uncertainty: f64,
    convex: Option<bool>,
}

mod vector {
    use super::*;

    pub fn serialize<S: serde::Serializer>(vector: &Vector, to: S) -> Result<S::Ok, S::Error> {
        Point::from(*vector).serialize(to)
    }

    pub fn deserialize<'a, D: serde::Deserializer<'a>>(from: D) -> Result<Vector, D::Error> {
        Point::deserialize(from).map(Vector::from)
    }
}

/// A surface as its kind's number, a point, a direction and two sizes.
mod surface {
    use super::*;

    type Parameters = (u8, Point, Point, f64, f64);

    pub fn serialize<S: serde::Serializer>(surface: &Option<Surface>, to: S) -> Result<S::Ok, S::Error> {
        let parameters = |surface: Surface| -> Parameters {
            match surface {
                Surface::Plane { point, normal } => (0, point.into(), normal.into(), 0.0, 0.0),
                Surface::Cylinder { point, axis, radius } => (1, point.into(), axis.into(), radius, 0.0),
                Surface::Cone { point, axis, radius, half_angle } => (2, point.into(), axis.into(), radius, half_angle),
                Surface::Sphere { centre, radius } => (3, centre.into(), [0.0; 3], radius, 0.0),
                Surface::Torus { centre, axis, major_radius, radius } => {
                    (4, centre.into(), axis.into(), radius, major_radius)
                }
            }
        };
        surface.map(parameters).serialize(to)
    }

    pub fn deserialize<'a, D: serde::Deserializer<'a>>(from: D) -> Result<Option<Surface>, D::Error> {
        let surface = |(kind, point, axis, radius, more): Parameters| match (kind, point.into(), axis.into()) {
            (0, point, normal) => Surface::Plane { point, normal },
            (1, point, axis) => Surface::Cylinder { point, axis, radius },
            (2, point, axis) => Surface::Cone { point, axis, radius, half_angle: more },
            (3, centre, _) => Surface::Sphere { centre, radius },
            (_, centre, axis) => Surface::Torus { centre, axis, major_radius: more, radius },
        };
        Ok(Option::deserialize(from)?.map(surface))
    }
}
