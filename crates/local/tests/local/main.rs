//! SFD-Local's front end, on clouds with known answers.

mod graph;
#[path = "../../../lgd/tests/lgd/shapes.rs"]
#[allow(dead_code)]
mod shapes;
mod support;
mod tiles;
