//! The networks, their fused operations, losses and checkpoints.

mod checkpoint;
mod device;
mod layers;
mod local;
mod loss;
mod model;
mod net;
pub mod ops;
mod pass;
mod spec;
mod weights;

pub use burn::tensor::Device;
pub use checkpoint::{Checkpoint, CheckpointError};
pub use device::{Backend, DeviceError, Hardware};
pub use local::{Linked, LocalSettings};
pub use loss::{Loss, Target};
pub use model::{Backward, Frozen, Input, Model, Output, Prediction};
pub use net::{BranchSettings, Inputs, LevelSettings, NetSettings, Packed, Row, normalised_rows};
pub use spec::{Architecture, Labels, Spec, Threshold, require};
pub use weights::{Array, Arrays, Entry, Role, Weights};
