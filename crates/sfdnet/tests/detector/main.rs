//! The built-in models, on shapes whose answers are known.

mod detail;
mod golden;
mod invariance;
mod scale;
mod sensors;
mod shapes;
mod surfaces;
