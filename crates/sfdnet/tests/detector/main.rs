//! The built-in models, on shapes whose answers are known.

mod invariance;
mod scale;
mod shapes;
mod surfaces;
