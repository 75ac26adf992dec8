//! Solids whose creases are known, and the machine parts that are made of them.

pub(crate) mod faceted;
mod features;
pub(crate) mod modeller;
pub(crate) mod outline;
pub(crate) mod parts;
mod primitives;
mod profiles;
