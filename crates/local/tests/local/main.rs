//! SFD-Local's front end, on clouds with known answers.

mod graph;
mod plan;
#[path = "../../../lgd/tests/lgd/shapes.rs"]
#[allow(dead_code)]
mod shapes;

mod tiles;
