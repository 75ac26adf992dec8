//! The operations that the networks are made of, all on `[rows, width]` tensors.
//!
//! Each has two forms, in `cpu` and in `gpu`, with backward passes of their own. The tests hold both to a plain twin.

mod autodiff;
mod cpu;
mod dispatch;
#[cfg(feature = "gpu")]
mod gpu;
mod indices;
mod resident;
mod types;

pub use cpu::blocks::Blocks;
pub use cpu::matrix::transposed;
pub use dispatch::*;
#[cfg(feature = "gpu")]
pub use gpu::audit::{Audit, Report};
pub use indices::{Blend, Edges, Indices, Members, Sequences, Spans};
pub use resident::Resident;
pub use types::*;
