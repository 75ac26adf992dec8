//! The ways to take points from a shape.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// Where a cloud's points lie, which also decides what "sharp" means.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Sampling {
    /// The vertices of a fine, even mesh. Sharp points lie exactly on a crease.
    #[default]
    Vertices,
    /// Uniform by area. Sharp points lie within one spacing of a crease.
    Surface,
    /// What a simulated scanner sees. Sharp points lie within one local spacing of a crease whose faces were both seen.
    Scan,
    /// Like `Scan`, by a stereo camera, whose matching window turns its noise into bumps and ridges.
    Stereo,
    /// Like `Scan`, with the views fused into one smooth surface, on which creases are rounded off.
    Fused,
    /// A depth camera's image of a table top or a room: blurred, wavy and terraced, with shadows or mixed pixels.
    Depth,
    /// A room from a scanner that smooths and resamples.
    Smoothed,
    /// Roofs, streets and trees from a laser in an aircraft, with several returns a pulse.
    Airborne,
    /// A street from a laser on a vehicle or a tripod, or from photogrammetry.
    Mobile,
    /// A room from a laser on a tripod or a spinning one, very unevenly sampled.
    Laser,
    /// The vertices of a part scanner's mesh: warped, smoothed, and mostly reduced, so that they crowd at worn edges.
    Meshed,
}

impl Sampling {
    /// Every sampling.
    pub const ALL: [Self; 11] = [
        Self::Vertices,
        Self::Surface,
        Self::Scan,
        Self::Stereo,
        Self::Fused,
        Self::Depth,
        Self::Smoothed,
        Self::Airborne,
        Self::Mobile,
        Self::Laser,
        Self::Meshed,
    ];

    /// Whether a simulated instrument takes the points, with noise along its rays.
    pub fn is_scan(self) -> bool {
        !matches!(self, Self::Vertices | Self::Surface)
    }

    /// Whether it is a real kind of sensor, which brings its own scenes, and has noise of its own at every level.
    pub fn is_sensor(self) -> bool {
        matches!(self, Self::Depth | Self::Smoothed | Self::Airborne | Self::Mobile | Self::Laser)
    }
}

impl fmt::Display for Sampling {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(match self {
            Self::Vertices => "vertices",
            Self::Surface => "surface",
            Self::Scan => "scan",
            Self::Stereo => "stereo",
            Self::Fused => "fused",
            Self::Depth => "depth",
            Self::Smoothed => "smoothed",
            Self::Airborne => "airborne",
            Self::Mobile => "mobile",
            Self::Laser => "laser",
            Self::Meshed => "meshed",
        })
    }
}

impl FromStr for Sampling {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let known = || Self::ALL.map(|sampling| sampling.to_string()).join(", ");
        let named = Self::ALL.into_iter().find(|sampling| sampling.to_string() == text);
        named.ok_or_else(|| format!("{text:?} is not a sampling: use one of {}", known()))
    }
}
