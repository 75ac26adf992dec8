//! The descriptor and the network's inputs, on shapes with known answers.

mod descriptor;
#[allow(dead_code)]
mod shapes;
