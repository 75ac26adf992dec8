//! What can be changed about a run.

use serde::{Deserialize, Serialize};

use crate::Error;

/// The defaults are the paper's, but for `fitting`.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Of score distillation. The cameras' and the shading's schedules stretch with them.
    pub steps: usize,
    /// The steps before those, which fit the field to the geometric completion.
    pub fitting: usize,
    /// Adam's.
    pub rate: f64,
    /// The side of a render, in pixels.
    pub resolution: usize,
    /// The sensor's rays in a step. Half as many points are drawn on the seen surface, and half as many in space.
    pub rays: usize,
    /// Along each ray, evenly. Half as many more are drawn where the surface is.
    pub samples: usize,
    /// The scale of the Laplace distribution that turns distance into density, in diameters of the object.
    pub softness: f64,
    /// The scale of classifier-free guidance.
    pub guidance: f64,
    /// The weight of score distillation, beside 1e5 for what was seen.
    pub distillation: f64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            steps: 200_000,
            fitting: 2000,
            rate: 1e-4,
            resolution: 80,
            rays: 2000,
            samples: 64,
            softness: 0.001,
            guidance: 100.0,
            distillation: 1.0,
        }
    }
}

impl Settings {
    /// The defaults, with changes such as `steps=20000`.
    pub fn with(changes: &[String]) -> Result<Self, Error> {
        let pair = |change: &String| {
            let (key, value) = change.split_once('=')?;
            Some((key.trim().to_owned(), serde_json::Value::Number(value.trim().parse().ok()?)))
        };
        let changes = changes.iter().map(|change| pair(change).ok_or(format!("expected KEY=NUMBER, not `{change}`")));
        let changes = serde_json::Value::Object(changes.collect::<Result<_, _>>().map_err(Error::Settings)?);
        let settings: Self = serde_json::from_value(changes).map_err(|error| Error::Settings(error.to_string()))?;
        settings.check().map(|()| settings)
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        let rules = [
            (
                (1..=100_000_000).contains(&self.steps) && self.fitting <= 1_000_000,
                "steps must be from 1 to 1e8, and fitting at most 1e6",
            ),
            ((4..=512).contains(&self.resolution), "resolution must be from 4 to 512"),
            ((2..=100_000).contains(&self.rays), "rays must be from 2 to 100000"),
            ((4..=256).contains(&self.samples), "samples must be from 4 to 256"),
            (self.rate > 0.0 && self.softness > 0.0, "rate and softness must be positive"),
            (self.guidance >= 0.0 && self.distillation >= 0.0, "guidance and distillation must not be negative"),
        ];
        rules.iter().find(|rule| !rule.0).map_or(Ok(()), |rule| Err(Error::Settings(rule.1.into())))
    }
}
