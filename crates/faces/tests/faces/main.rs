//! Shapes with known faces. No detector takes part: nothing is marked sharp.

mod borders;
mod invariance;
mod kinds;
mod shapes;
