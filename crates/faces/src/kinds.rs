//! The kinds of face, and which of them are looked for.

use std::str::FromStr;

/// A kind of face, the simplest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Kind {
    Plane,
    Cylinder,
    Cone,
    Sphere,
    Torus,
    Freeform,
}

impl Kind {
    pub(crate) const ALL: [Self; 6] =
        [Self::Plane, Self::Cylinder, Self::Cone, Self::Sphere, Self::Torus, Self::Freeform];

    /// As files and flags have it.
    pub fn name(self) -> &'static str {
        ["plane", "cylinder", "cone", "sphere", "torus", "freeform"][self as usize]
    }

    /// Its degrees of freedom. A sphere counts for more than its four: it is rare, and fits any narrow ring.
    pub(crate) fn parameters(self) -> f64 {
        [3.0, 5.0, 6.0, 6.2, 7.0, f64::INFINITY][self as usize]
    }
}

/// A set of kinds. The default has all, and `plane,cylinder` parses as those two.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Kinds {
    is_left_out: [bool; 6],
}

impl Kinds {
    /// Whether a kind is in it.
    pub fn has(self, kind: Kind) -> bool {
        !self.is_left_out[kind as usize]
    }
}

impl FromStr for Kinds {
    type Err = String;

    fn from_str(list: &str) -> Result<Self, String> {
        let (names, mut is_left_out) = (Kind::ALL.map(Kind::name), [true; 6]);
        for name in list.split(',').map(str::trim) {
            let unknown = || format!("{name:?} is no kind of face; there are {}", names.join(", "));
            is_left_out[names.iter().position(|&own| own == name).ok_or_else(unknown)?] = false;
        }
        Ok(Self { is_left_out })
    }
}
