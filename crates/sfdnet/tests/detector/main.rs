//! The built-in models, on shapes whose answers are known.

mod golden;
mod invariance;
mod scale;
mod sensors;
mod shapes;
mod surfaces;
