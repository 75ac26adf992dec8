//! The two forms of the descriptor.
//!
//! `Invariant` adds 1e-8 to each weight and to their sum, and 1e-6 to the trace, so that a plane gives 0. Repeated
//! points score as the one point would. `Authors` has no epsilons, gives 0 for a zero trace, and counts repeated points
//! as neighbours.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::Error;

/// How the descriptor treats the signs of normals.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Variant {
    /// Turns each neighbour's normal to agree with the point's own, and so ignores pose, size and repeats.
    #[default]
    Invariant,
    /// Keeps the signs that Eigen's solver gives, as the authors' program and checkpoints do.
    Authors,
}

impl Variant {
    /// The usual sizes of the three neighbourhoods, the point itself included.
    pub fn sizes(self) -> [usize; 3] {
        match self {
            Self::Invariant => [20, 40, 80],
            Self::Authors => [20, 41, 82],
        }
    }
}

impl fmt::Display for Variant {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(match self {
            Self::Invariant => "invariant",
            Self::Authors => "authors",
        })
    }
}

impl FromStr for Variant {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let named = [Self::Invariant, Self::Authors].into_iter().find(|variant| variant.to_string() == name);
        named.ok_or_else(|| Error::UnknownVariant(name.to_owned()))
    }
}
