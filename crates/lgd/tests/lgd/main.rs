//! The descriptor and the network's inputs, on shapes with known answers.

mod descriptor;
mod graph;
mod shapes;
mod support;
mod tiles;
