//! The paper's losses.

use burn::prelude::*;
use sfd_ops::values;

use crate::render::{Met, length};
use crate::{Batch, Diffusion, Error, Fields, Render, Settings};

/// The weight of each loss that holds the shape to what was seen.
const SENSOR: f32 = 1e5;
const EIKONAL: f32 = 1e4;

/// Each with its weight.
pub struct Losses {
    /// The seen points' mean distance from the surface.
    pub points: Tensor<1>,
    /// The mean error of the opacity along the sensor's rays.
    pub mask: Tensor<1>,
    /// The mean squared error of the depth along those that met the object.
    pub depth: Tensor<1>,
    /// The sum of how far inside the object the points under the floor are.
    pub floor: Tensor<1>,
    /// How far the length of the distance's gradient is from 1, at the seen points and in space.
    pub eikonal: Tensor<1>,
    /// Its value means nothing. Its gradient with respect to the render is the diffusion model's.
    pub distillation: Tensor<1>,
}

impl Losses {
    /// Of [tracked](Fields::tracked) `fields`.
    pub fn of(
        fields: &Fields,
        batch: &Batch,
        prompt: &str,
        settings: &Settings,
        diffusion: &mut dyn Diffusion,
    ) -> Result<Self, Error> {
        let [(at_seen, of_seen), (in_space, of_space)] = [&batch.seen, &batch.space]
            .map(|places| fields.distance_and_gradient(fields.constant(places.as_flattened(), 3)));
        let eikonal = |gradient| (length(gradient) - 1.0).abs().mean();

        let Met { opacity, depth } = batch.sensor.trace(fields);
        let mask = fields.constant(&batch.mask, 1);
        let errors = (depth - fields.constant(&batch.depths, 1)) * mask.clone();

        let colours = batch.camera.colours(fields, &batch.lighting);
        let (pixels, prompt) = (values(colours.clone().without_autodiff()), format!("{prompt}, {}", batch.side));
        if !pixels.iter().all(|value| value.is_finite()) {
            return Err(Error::Diverged);
        }
        let (side, guidance) = (settings.resolution, settings.guidance);
        let render = Render { pixels: &pixels, side, prompt: &prompt, guidance, seed: batch.seed };
        let pull = diffusion.gradient(&render).map_err(Error::Diffusion)?;
        if pull.len() != pixels.len() || !pull.iter().all(|value| value.is_finite()) {
            return Err(Error::Diffusion("its gradient is not one finite number for each of the render's".into()));
        }

        Ok(Self {
            points: at_seen.abs().mean() * SENSOR,
            mask: (opacity - mask).abs().mean() * SENSOR,
            depth: (errors.clone() * errors).sum() * (SENSOR / batch.mask.iter().sum::<f32>().max(1.0)),
            floor: (in_space.neg().clamp_min(0.0) * fields.constant(&batch.under_floor, 1)).sum() * SENSOR,
            eikonal: (eikonal(of_seen) + eikonal(of_space)) * EIKONAL,
            distillation: (colours * fields.constant(&pull, 3)).sum() * settings.distillation,
        })
    }

    /// What a step descends.
    pub fn total(self) -> Tensor<1> {
        self.points + self.mask + self.depth + self.floor + self.eikonal + self.distillation
    }
}
