//! The networks as a whole: against a dense twin, against PyTorch, across devices and through files.

mod backbones;
mod cases;
mod checkpoints;
mod dense;
#[cfg(any(feature = "cuda", feature = "wgpu"))]
mod gpu;
mod local;
mod losses;
mod packed;
mod pytorch;
