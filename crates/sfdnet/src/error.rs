//! What can go wrong.

use std::path::{Path, PathBuf};

use sfd_model::CheckpointError;

/// Why a model could not be loaded or used.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum Error {
    #[error("{}: no such model; name a built-in one ({built_in}), a run folder, a .safetensors or a .pth file", path.display())]
    NoModel { path: PathBuf, built_in: String },
    #[error("{}: the folder holds no {}; has an epoch finished?", .0.display(), crate::BEST)]
    NoCheckpoint(PathBuf),
    #[error("{}: {cause}", path.display())]
    Checkpoint { path: PathBuf, cause: CheckpointError },
    #[error(transparent)]
    Geometry(#[from] sfd_lgd::Error),
    #[error(transparent)]
    Curves(#[from] sfd_curves::Error),
    #[error(transparent)]
    Export(#[from] sfd_export::Error),
    #[error(transparent)]
    Compare(#[from] sfd_inspect::Error),
    #[error(transparent)]
    Complete(#[from] sfd_complete::Error),
    #[error(transparent)]
    Guidance(#[from] sfd_sds::Error),
    #[error("{}: {cause}", path.display())]
    State { path: PathBuf, cause: sfd_sds::Error },
    #[error(transparent)]
    Device(#[from] sfd_model::DeviceError),
    #[error(transparent)]
    File(#[from] sfd_io::Error),
    #[error("adjacent files need an SFD-Local model such as `scan`, since {0} must see a whole cloud at once")]
    NeedsWhole(String),
    #[error(
        "{} and {} state different coordinate systems or units, and cannot be one cloud; if they share one, give it with --crs",
        .0.display(),
        .1.display()
    )]
    MixedSystems(PathBuf, PathBuf),
    #[error("{}: a mesh is written as .stl, .obj, .ply or .glb", .0.display())]
    MeshExtension(PathBuf),
    #[error("{}: STL's single precision would spoil a mesh so far from the origin; write .ply or .obj", .0.display())]
    TooFarForStl(PathBuf),
    #[error(transparent)]
    Solid(#[from] sfd_brep::Error),
    #[error("{}: a solid is written as .step, .stl, .obj, .ply, .glb or .json", .0.display())]
    SolidExtension(PathBuf),
    #[error("{}: {cause}", path.display())]
    InFile { path: PathBuf, cause: Box<Self> },
    #[error(
        "{}: the tiles and the output need about {:.1} GB there, and {:.1} GB are free; write to another disk",
        folder.display(),
        *needed as f64 / 1e9,
        *free as f64 / 1e9
    )]
    NoRoom { folder: PathBuf, needed: u64, free: u64 },
    #[error("{}: cannot keep the tiles there: {cause}", path.with_file_name("").display())]
    Spill { path: PathBuf, cause: std::io::Error },
    #[error("--stored needs the field `sharp` or `sharp_score`, as `sfd detect` writes")]
    NotStored,
    #[error("the mesh has no area")]
    NoArea,
    #[error("no point lies in the box of --crop")]
    OutsideCrop,
    #[error("a crop needs its lowest corner first, and a voxel a positive side")]
    Subset,
    #[error(
        "its scores reach {0}, and so are no probabilities; store those, or give a --threshold, such as 0 for logits"
    )]
    NotProbabilities(f32),
    #[error("{}: cannot write it: {cause}", path.display())]
    Write { path: PathBuf, cause: std::io::Error },
    #[error("the threshold must be from 0 to 1, but is {0}")]
    Threshold(f32),
    #[error("SFD-Net takes no scale, since it always sees the whole cloud; use an SFD-Local model such as `scan`")]
    ScaleUnsupported,
    #[error("the cloud has {found} points, and inputs for ONNX are made for at most {limit}; cut it up first")]
    TooLargeForOnnx { found: usize, limit: usize },
    #[error("the descriptor has {found} rows, and the cloud {expected}")]
    DescriptorRows { found: usize, expected: usize },
    #[error(
        "the model takes the field {0:?}, and the cloud has none; name a text or NumPy file's columns with --columns"
    )]
    NoField(String),
    #[error("the model takes the field {0:?}, and not every point has a value of it; a mesh's samples have none")]
    FieldRows(String),
    #[error("the model gave scores that are not finite; its weights or the given descriptor are out of range")]
    NotFinite,
}

impl Error {
    /// Whether its message says which file it is about.
    pub fn names_a_file(&self) -> bool {
        match self {
            Self::File(error) => !matches!(error, sfd_io::Error::Content(_)),
            Self::InFile { .. }
            | Self::MixedSystems(..)
            | Self::NoRoom { .. }
            | Self::Spill { .. }
            | Self::Write { .. } => true,
            _ => false,
        }
    }

    /// Whether it says only that a file holds no points, or none in the crop.
    pub fn leaves_no_rows(&self) -> bool {
        matches!(self, Self::OutsideCrop | Self::File(sfd_io::Error::NoPoints(_)))
    }

    pub(crate) fn in_file(path: &Path) -> impl Fn(Self) -> Self {
        move |cause| Self::InFile { path: path.into(), cause: Box::new(cause) }
    }
}
