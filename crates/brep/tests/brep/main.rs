//! Solids and meshes of shapes with known answers.

mod labellings;
mod meshes;
mod shapes;
mod solids;
