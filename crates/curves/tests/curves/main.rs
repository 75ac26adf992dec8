//! The tracer, fed by a detector that knows the truth.

mod between;
mod invariance;
mod oracle;
mod outlines;
mod scoring;
mod shapes;
