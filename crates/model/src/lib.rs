//! The networks, their checkpoints and export.

mod check;
mod checkpoint;
pub mod chunks;
mod device;
mod export;
pub mod layers;
mod model;
mod pass;
mod plug_in;
mod repsurf;
mod sfd_local;
mod sfd_net;
mod spec;
mod weights;

pub use burn::tensor::{Device, Tensor};
pub use check::require;
pub use checkpoint::{Checkpoint, CheckpointError, Precision};
pub use chunks::{Backbone, Chunking, Inputs, Packed, Row, normalised_rows};
pub use device::{Backend, DeviceError, Hardware, is_forked, unless_gpu_fails, unless_out_of_memory};
pub use export::{Data, Named, graph_inputs};
pub use model::{Backward, Frozen, Input, Model, Prediction};
pub use pass::Pass;
pub use plug_in::{Constructor, PlugInSettings, register_backbone};
pub use sfd_local::{Correction, Linked, LocalSettings};
pub use sfd_net::{BranchSettings, LevelSettings, NetSettings};
pub use sfd_ops as ops;
pub use sfd_ops::{Loss, Target};
pub use spec::{Architecture, Family, Labels, Spec, Threshold};
pub use weights::{Array, Arrays, Entry, Role, Weights};
