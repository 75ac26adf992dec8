//! Noise levels.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// The standard deviation of Gaussian noise, in percent of the bounding box's diagonal.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Serialize, Deserialize)]
#[serde(try_from = "Written", into = "String")]
pub struct Noise(f64);

const NAMES: [&str; 4] = ["none", "small", "medium", "large"];

impl Noise {
    /// No noise.
    pub const NONE: Self = Self(0.0);
    /// The paper's levels, which are named `none`, `small`, `medium` and `large`.
    pub const PAPER: [Self; 4] = [Self::NONE, Self(0.125), Self(0.6), Self(1.2)];

    /// The standard deviation over the diagonal.
    pub fn fraction(self) -> f64 {
        self.0 / 100.0
    }

    /// The name of the level's folder, which for the paper's levels is the authors'.
    pub(crate) fn folder(self) -> String {
        match Self::PAPER.iter().position(|&level| level == self) {
            Some(level) => format!("noise_{}", NAMES[level]),
            None => format!("noise_{}", self.0),
        }
    }
}

impl fmt::Display for Noise {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(&if *self == Self::NONE { "none".into() } else { format!("{}%", self.0) })
    }
}

impl FromStr for Noise {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim();
        if let Some(level) = NAMES.iter().position(|name| name.eq_ignore_ascii_case(text)) {
            return Ok(Self::PAPER[level]);
        }
        match text.strip_suffix('%').unwrap_or(text).trim_end().parse::<f64>() {
            Ok(percent) if (0.0..=100.0).contains(&percent) => Ok(Self(percent.abs())),
            _ => Err(Error::Setting(format!(
                "{text:?} is not a noise level: use none, small, medium, large, or a percentage from 0 to 100"
            ))),
        }
    }
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a noise level: none, small, medium, large, or a percentage")]
enum Written {
    Percent(f64),
    Text(String),
}

impl TryFrom<Written> for Noise {
    type Error = Error;

    fn try_from(written: Written) -> Result<Self> {
        match written {
            Written::Percent(percent) => percent.to_string().parse(),
            Written::Text(text) => text.parse(),
        }
    }
}

impl From<Noise> for String {
    fn from(noise: Noise) -> Self {
        noise.to_string()
    }
}
