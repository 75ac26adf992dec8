//! The built-in models, on shapes whose answers are known.

mod golden;
mod invariance;
mod sensors;
mod scale;
mod shapes;
mod surfaces;
