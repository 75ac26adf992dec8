//! How meshes become clouds.

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{Error, Noise, Result};

const POINTS: RangeInclusive<usize> = 100..=2_000_000;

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
}

impl Sampling {
    /// Every sampling.
    pub const ALL: [Self; 10] = [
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
        })
    }
}

impl FromStr for Sampling {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::ALL.into_iter().find(|sampling| sampling.to_string() == text).ok_or_else(|| {
            Error::Setting(format!(
                "{text:?} is not a sampling: use one of {}",
                Self::ALL.map(|sampling| sampling.to_string()).join(", ")
            ))
        })
    }
}

/// Everything, beside its source, that decides a prepared set's bytes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Recipe {
    /// The most points in a cloud; `None` keeps all vertices.
    pub points: Option<usize>,
    /// Each cloud is written once for each level.
    pub noise: Vec<Noise>,
    /// Where the points lie.
    pub sampling: Sampling,
    /// Decides the generated shapes, the points, the noise and the split.
    pub seed: u64,
}

impl Default for Recipe {
    fn default() -> Self {
        Self { points: Some(10_000), noise: Noise::PAPER.to_vec(), sampling: Sampling::Vertices, seed: 0 }
    }
}

impl Recipe {
    /// The recipe with its levels in rising order, if it can be followed.
    pub(crate) fn checked(&self) -> Result<Self> {
        let refuse = |cause| Err(Error::Setting(cause));
        match self.points {
            None if self.sampling != Sampling::Vertices => {
                return refuse(format!("{} sampling needs a number of points: `all` is for vertices", self.sampling));
            }
            Some(points) if !POINTS.contains(&points) => {
                return refuse(format!("a cloud takes {} to {} points, not {points}", POINTS.start(), POINTS.end()));
            }
            _ if self.noise.is_empty() => return refuse("name at least one noise level, such as none".into()),
            _ => {}
        }
        let mut recipe = self.clone();
        recipe.noise.sort_by(|a, b| a.fraction().total_cmp(&b.fraction()));
        recipe.noise.dedup();
        Ok(recipe)
    }
}

impl fmt::Display for Recipe {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let points = self.points.map_or("all".into(), |points| points.to_string());
        let noise = self.noise.iter().map(Noise::to_string).collect::<Vec<_>>().join(",");
        write!(formatter, "--points {points} --noise {noise} --sampling {} --seed {}", self.sampling, self.seed)
    }
}
