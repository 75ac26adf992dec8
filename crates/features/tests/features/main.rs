//! The crate through its public functions.

mod ambiguity;
mod histograms;
mod keypoints;
mod locate;
mod normals;
mod odd_input;
mod register;
mod shapes;
