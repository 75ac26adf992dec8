//! Each operation, on the CPU and on wgpu if that is built in, against its plain twin and against finite differences.

mod checks;
mod graphs;
mod layers;
mod plain;
mod training;
