//! All that is drawn at random for one step.

use rand::RngExt;
use rand::seq::IndexedRandom;
use serde::Serialize;
use sfd_cloud::Random;
use sfd_complete::{Observation, Vector};

use crate::cameras::Camera;
use crate::field::flat;
use crate::render::{Lighting, Rays};
use crate::{Fields, Settings};

/// For this share of the run, renders have colour and no shading.
const UNSHADED: f64 = 0.005;

/// The inputs of one step's [`Losses`](crate::Losses).
#[derive(Clone, Debug, Serialize)]
pub struct Batch {
    /// Seen points.
    pub(crate) seen: Vec<[f32; 3]>,
    /// Points of the cube from -1 to 1, and for each 1 if it is under the floor.
    pub(crate) space: Vec<[f32; 3]>,
    pub(crate) under_floor: Vec<f32>,
    /// Some of the sensor's rays; for each, 1 if it met the object; and how far away.
    pub(crate) sensor: Rays,
    pub(crate) mask: Vec<f32>,
    pub(crate) depths: Vec<f32>,
    /// The render's.
    pub(crate) camera: Rays,
    pub(crate) lighting: Lighting,
    /// The side that it shows.
    pub(crate) side: &'static str,
    /// For the diffusion model.
    pub(crate) seed: u64,
}

impl Batch {
    /// For when a share of the run is `done`. `rays` are all of the sensor's.
    pub(crate) fn draw(
        observation: &Observation,
        rays: &[(Vector, Option<f64>)],
        (fields, settings): (&Fields, &Settings),
        done: f64,
        random: &mut Random,
    ) -> Self {
        let seen = Vec::from_iter(observation.points.sample(random, settings.rays / 2).copied());
        let space = Vec::from_iter((0..settings.rays / 2).map(|_| in_cube(random)));
        let is_under = |&at: &Vector| f32::from(observation.floor.is_some_and(|floor| floor.height(at) < 0.0));
        let (ways, depths): (Vec<_>, Vec<_>) = rays.sample(random, settings.rays).copied().unzip();

        let camera = Camera::draw(observation, done, random);
        let light = (camera.eye.normalize() + 0.5 * in_cube(random)).normalize().cast().into();
        let (is_shaded, is_coloured) = match random.random::<f64>() {
            draw if done < UNSHADED || draw < 0.2 => (false, true),
            draw => (true, draw < 0.6),
        };
        Self {
            seen: flat(&seen),
            under_floor: space.iter().map(is_under).collect(),
            space: flat(&space),
            sensor: Rays::new(fields, observation.sight.eye, &ways, settings, random),
            mask: depths.iter().map(|depth| f32::from(depth.is_some())).collect(),
            depths: depths.iter().map(|depth| depth.unwrap_or(0.0) as f32).collect(),
            camera: Rays::new(fields, camera.eye, &camera.ways(settings.resolution), settings, random),
            lighting: Lighting { background: random.random(), light: is_shaded.then_some(light), is_coloured },
            side: camera.name(),
            seed: random.random::<u32>().into(),
        }
    }
}

pub(crate) fn in_cube(random: &mut Random) -> Vector {
    Vector::from_fn(|_, _| random.random_range(-1.0..1.0))
}
