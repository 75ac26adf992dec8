//! How meshes become clouds.

use std::fmt;
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use crate::{Error, Noise, Result, Sampling};

const POINTS: RangeInclusive<usize> = 100..=2_000_000;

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
    /// The most points in a cloud.
    pub(crate) fn count(&self) -> usize {
        self.points.unwrap_or(usize::MAX)
    }

    /// Refuses a sampling that cannot be used on the caller's own parts.
    pub(crate) fn check_for_parts(&self) -> Result<()> {
        if self.sampling.is_sensor() {
            let cure = "use it with `prepare synthetic`, or scan parts with scan, stereo or fused";
            return Err(Error::Setting(format!("{} sampling brings its own scenes: {cure}", self.sampling)));
        }
        Ok(())
    }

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
