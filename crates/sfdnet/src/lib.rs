//! Find creases and corners in point clouds.
//!
//! ```
//! // A roof, whose ridge runs along x = 0.
//! let grid = (0..61 * 61).map(|i| (f64::from(i % 61 - 30), f64::from(i / 61)));
//! let points: Vec<_> = grid.map(|(x, y)| [x, y, -0.5 * x.abs()]).collect();
//!
//! let found = sfdnet::Detector::load("scan")?.detect(&points)?;
//! assert!(found.sharp[30 * 61 + 30] && !found.sharp[30 * 61 + 15]);
//! # Ok::<(), sfdnet::Error>(())
//! ```

mod chunks;
mod compare;
mod complete;
mod curves;
mod detector;
mod error;
mod faces;
mod job;
mod local;
mod mesh;
mod mesh_file;
mod models;
mod onnx;
mod placement;
mod scene;
mod shapes;
mod solid;
mod stored;
mod subset;
mod survey;
mod unit;

pub use chunks::named_fields;
pub use compare::{CompareOptions, Inspection, Reference, compare};
pub use complete::{CompleteOptions, Completion, Guidance, complete};
pub use detector::{Detection, Detector, Options};
pub use error::Error;
pub use faces::FaceOptions;
pub use job::{Job, Memory, Progress, Tally, Task};
pub use mesh::{Sampling, is_coarse};
pub use mesh_file::{write_mesh, write_mesh_in};
pub use models::{BEST, DEFAULT_MODEL, load_model, was_trained_on};
pub use onnx::OnnxInputs;
pub use scene::{CommonSystem, Scene};
pub use sfd_brep as brep;
pub use sfd_cloud::{Bounds, Cloud, CoordinateSystem, Curve, CurveShape, Field, Mesh, Point, Values, Wireframe};
pub use sfd_complete::Floor;
pub use sfd_curves::{Error as CurveError, Filter, Outline, Reconstruction, Selection};
pub use sfd_export::{Content, Drawing, Error as ExportError, Format as CurveFormat};
pub use sfd_faces::{
    Border, Errors, Face, Fillet, Hole, Kind, Kinds, Node, Outside, Overlap, Segmentation, Surface, Uncertainty, Vector,
};
pub use sfd_inspect::{BoreReport, Comparison, Error as CompareError, FaceReport, Report, Settings as CompareSettings};
pub use sfd_io::{
    Choice, Crs, Document, Error as FileError, Format, Intrinsics, Listing, Parts, ReadOptions, Returns, read, write,
    write_parts,
};
pub use sfd_lgd::{Error as GeometryError, Lgd, Variant};
pub use sfd_local::Mosaic;
pub use sfd_model::{Backend, CheckpointError, Device, DeviceError, Hardware, Model, Spec};
pub use sfd_sds::{Diffusion, Render, Settings as SdsSettings};
pub use sfd_view::Picture;
pub use shapes::Shapes;
pub use solid::Solid;
pub use subset::Subset;
pub use survey::Survey;
pub use unit::Unit;
