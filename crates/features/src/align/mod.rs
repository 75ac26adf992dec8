//! Rigid poses: of one scan in another, and of a part in a scene.
//!
//! Nothing here depends on the signs of normals, which no method gets right on every thin wall and crease.

mod constraint;
mod evidence;
mod hull;
mod hypotheses;
mod icp;
mod initial;
mod locate;
mod matches;
mod pair_table;
mod polish;
mod ransac;
mod register;
mod scans;
mod surface;
mod symmetry;
mod transform;
mod verdict;

pub use locate::{LocateSettings, Pose, locate};
pub use register::{RegisterSettings, Registration, register, rough_poses};
pub use transform::Transform;

type Rigid = nalgebra::IsometryMatrix3<f64>;
