//! The networks, their fused operations, losses, checkpoints and export.

mod backbone;
mod checkpoint;
pub mod chunks;
mod device;
mod export;
pub mod layers;
mod local;
mod loss;
mod model;
mod net;
pub mod ops;
mod pass;
mod repsurf;
mod spec;
mod weights;

pub use backbone::{Backbone, Constructor, PlugInSettings, register_backbone};
pub use burn::tensor::{Device, Tensor};
pub use checkpoint::{Checkpoint, CheckpointError, Precision};
pub use chunks::{Chunking, Inputs, Packed, Row, normalised_rows};
pub use device::{Backend, DeviceError, Hardware};
pub use export::{Data, Named, graph_inputs};
pub use local::{Linked, LocalSettings, unless_rim};
pub use loss::{Loss, Target};
pub use model::{Backward, Frozen, Input, Model, Output, Prediction};
pub use net::{BranchSettings, LevelSettings, NetSettings};
pub use pass::Pass;
pub use spec::{Architecture, Labels, Spec, Threshold, require};
pub use weights::{Array, Arrays, Entry, Role, Weights};
