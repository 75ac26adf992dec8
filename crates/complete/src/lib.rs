//! The unseen side of an object, from one view of it.
//!
//! An [`Observation`] parts the object from its floor, and knows which space the sensor saw through. [`Evidence`] finds
//! the object's mirror planes and axis of revolution, and says what they and the view tell of any place. A small
//! perceptron weighs that, and [`Solid`] closes the result.

mod creases;
mod evidence;
mod floor;
mod grid;
mod isosurface;
mod observation;
mod pieces;
mod prior;
mod revolution;
mod sight;
mod skin;
mod solid;
mod surroundings;
mod symmetry;

pub use evidence::Evidence;
pub use floor::{Floor, Plane};
pub use grid::Grid;
pub use observation::{Observation, View};
pub use sight::{Sight, Surfel};
pub use solid::Solid;

/// A position or a direction.
pub type Vector = nalgebra::Vector3<f64>;

/// Why a view cannot be completed.
#[derive(Debug, PartialEq, thiserror::Error)]
#[allow(missing_docs)]
pub enum Error {
    #[error("nothing says where it was seen from; give --viewpoint")]
    NoViewpoint,
    #[error("it has {0} points of an object, and completing needs {least}", least = observation::FEWEST_POINTS)]
    TooFewPoints(usize),
    #[error("it shows a whole room or scene, and no one object in front of the sensor; crop or mask it first")]
    NotOneObject,
    #[error("its points lie in one line of sight or one plane with the sensor, and so show no surface")]
    NoSurface,
    #[error("the sensor or most of the points are under the floor; the object must be on its positive side")]
    UnderFloor,
}
