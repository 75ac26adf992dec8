//! The optimisation, one step at a time.

use std::cell::OnceCell;

use burn::prelude::*;
use rand::seq::IndexedRandom;
use sfd_cloud::{Mesh, Random, seeded};
use sfd_complete::{Evidence, Observation, Solid, Vector};
use sfd_mesh::Distances;
use sfd_ops::{Parameter, Step, adam};

use crate::batch::in_cube;
use crate::field::flat;
use crate::render::REACH;
use crate::{Batch, Diffusion, Error, Fields, Losses, Settings};

/// The field is fitted to the geometric completion's distances at so many places, so many at a time.
const FITTING_PLACES: usize = 60_000;
const FITTING_BATCH: usize = 2048;
/// Adam's rate at the start of that. It falls to nothing.
const FITTING_RATE: f64 = 2e-3;

/// A run of SDS-Complete.
pub struct Run<'a> {
    pub(crate) observation: &'a Observation,
    /// The geometric completion, in the view's coordinates.
    start: &'a Mesh,
    pub(crate) prompt: &'a str,
    pub(crate) settings: &'a Settings,
    pub(crate) seed: u64,
    /// The sensor's.
    rays: Vec<(Vector, Option<f64>)>,
    /// Places, and their distances from `start`.
    distances: OnceCell<Vec<(Vector, f32)>>,
    pub(crate) fields: Fields,
    /// Adam's running means of each gradient, and of its square.
    pub(crate) moments: [Vec<Tensor<2>>; 2],
    pub(crate) done: usize,
}

impl<'a> Run<'a> {
    /// Before its first step.
    pub fn new(
        (observation, start): (&'a Observation, &'a Mesh),
        prompt: &'a str,
        settings: &'a Settings,
        seed: u64,
        device: &Device,
    ) -> Result<Self, Error> {
        settings.check()?;
        let fields = Fields::new(&mut seeded(seed, "fields"), device);
        let (rays, moments) = (observation.sight.rays().collect(), zeros(&fields));
        Ok(Self {
            observation,
            start,
            prompt,
            settings,
            seed,
            rays,
            distances: OnceCell::new(),
            fields,
            moments,
            done: 0,
        })
    }

    /// The steps that were taken, and those of the whole run. The fitting counts.
    pub fn progress(&self) -> (usize, usize) {
        (self.done, self.settings.fitting + self.settings.steps)
    }

    /// As they are now.
    pub fn fields(&self) -> &Fields {
        &self.fields
    }

    /// What the next step of score distillation draws.
    pub fn batch(&self) -> Batch {
        let done = self.done.saturating_sub(self.settings.fitting) as f64 / self.settings.steps as f64;
        Batch::draw(self.observation, &self.rays, (&self.fields, self.settings), done, &mut self.random())
    }

    /// Takes the next step.
    pub fn step(&mut self, diffusion: &mut dyn Diffusion) -> Result<(), Error> {
        let (tracked, &Settings { fitting, rate, .. }) = (self.fields.tracked(), self.settings);
        let (loss, taken, rate) = if self.done < fitting {
            (self.misfit(&tracked), self.done, FITTING_RATE * (1.0 - self.done as f64 / fitting as f64))
        } else {
            (
                Losses::of(&tracked, &self.batch(), self.prompt, self.settings, diffusion)?.total(),
                self.done - fitting,
                rate,
            )
        };
        if taken == 0 {
            self.moments = zeros(&self.fields);
        }
        let (gradients, [means, squares]) = (tracked.gradients(loss), &mut self.moments);
        let each = self.fields.tensors.iter_mut().zip(&gradients).zip(means.iter_mut().zip(squares));
        let each = each.map(|((weight, gradient), (mean, square))| Parameter { weight, gradient, mean, square });
        adam(&mut Vec::from_iter(each), Step { number: taken + 1, rate, weight_decay: 0.0 });
        self.done += 1;
        Ok(())
    }

    /// The field's shape, held to what was seen as the geometric completion is.
    pub fn solid(&self, evidence: &Evidence) -> Result<Solid, Error> {
        Solid::of_distances(evidence, REACH, |places| self.fields.distances(places)).ok_or(Error::Diverged)
    }

    /// Each step has a stream of its own, so that a resumed run draws the same.
    fn random(&self) -> Random {
        seeded(self.seed, &format!("step {}", self.done))
    }

    /// The mean error of the distance from the geometric completion.
    fn misfit(&self, tracked: &Fields) -> Tensor<1> {
        let distances = self.distances.get_or_init(|| {
            let (Observation { centre, size, .. }, mut random) = (self.observation, seeded(self.seed, "fitting"));
            let near = self.start.sample(FITTING_PLACES, &mut random).into_iter().enumerate();
            let places = near.map(|(i, at)| match (i % 4, in_cube(&mut random)) {
                (0, anywhere) => (centre + anywhere * *size).into(),
                (ring, way) => (Vector::from(at) + way * *size * [0.01, 0.04, 0.15][ring - 1]).into(),
            });
            let places: Vec<[f64; 3]> = places.collect();
            let in_unit =
                |row: usize, distance: f64| ((Vector::from(places[row]) - centre) / *size, (distance / size) as f32);
            Distances::new(self.start)
                .map_feet(&places, |row, foot| in_unit(row, foot.map_or(0.0, |foot| foot.distance)))
        });
        let (places, wanted): (Vec<_>, Vec<_>) = distances.sample(&mut self.random(), FITTING_BATCH).copied().unzip();
        (tracked.distance(tracked.constant(flat(&places).as_flattened(), 3)) - tracked.constant(&wanted, 1))
            .abs()
            .mean()
    }
}

fn zeros(fields: &Fields) -> [Vec<Tensor<2>>; 2] {
    let zeros = |like: &Tensor<2>| fields.constant(&vec![0.0; like.shape().num_elements()], like.dims()[1]);
    [(); 2].map(|()| fields.tensors.iter().map(zeros).collect())
}
