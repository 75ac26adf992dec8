//! Units of length.

use std::str::FromStr;

const UNITS: [(&str, f64); 6] = [("um", 1e-6), ("mm", 1e-3), ("cm", 1e-2), ("m", 1.0), ("in", 0.0254), ("ft", 0.3048)];

/// What a user says that a file's coordinates are in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Unit(f64);

impl Unit {
    /// That of STEP, and of a scan beside it that states none.
    pub const MILLIMETRE: Self = Self(1e-3);

    /// Its length.
    pub fn metres(self) -> f64 {
        self.0
    }
}

impl FromStr for Unit {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let known = UNITS.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
        known.map(|&(_, metres)| Self(metres)).ok_or("the unit must be um, mm, cm, m, in or ft")
    }
}
