//! Rooms, table tops, streets and districts, in metres.

mod buildings;
mod furniture;
pub(crate) mod interiors;
pub(crate) mod plants;
pub(crate) mod rooms;
pub(crate) mod town;
