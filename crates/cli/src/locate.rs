//! `sfd locate`.

use std::path::PathBuf;

use anyhow::{Context as _, Result, ensure};
use clap::Args;
use serde_json::json;
use sfd_features::{LocateSettings, Pose, locate};

use crate::Context;
use crate::poses::{height_scales, list_if_ambiguous, matrix_lines};
use crate::surface::read_surface;

#[derive(Args)]
pub struct Locate {
    /// The part: a mesh, or a cloud of its whole surface
    model: PathBuf,
    /// The cloud to search, in the same units
    scene: PathBuf,
    /// The most poses to give
    #[arg(long, value_name = "N", default_value_t = LocateSettings::default().instances as u16)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..))]
    instances: u16,
    /// The lowest score of a pose that is given; a score is about the share of the part that was seen
    #[arg(long, value_name = "SHARE", default_value_t = LocateSettings::default().min_score)]
    min_score: f64,
    /// The distance between the points that are paired [default: the model gets about 800]
    #[arg(long, value_name = "LENGTH")]
    step: Option<f64>,
}

impl Locate {
    pub fn run(self, context: &Context) -> Result<()> {
        let Self { model, scene, instances, min_score, step } = self;
        let both = format!("{} in {}", model.display(), scene.display());
        let ((part, model), (whole, scene)) = (read_surface(context, &model)?, read_surface(context, &scene)?);
        let (height_scales, seed) = (height_scales(context, [&part, &whole]), context.seed());
        let settings = LocateSettings { step, instances: instances.into(), min_score, height_scales, seed };
        let advice = "the scene does not show what tells those listed apart";
        let poses = list_if_ambiguous(context, locate(&model, &scene, &settings), advice).context(both.clone())?;
        ensure!(!poses.is_empty(), "{both}: found no instance with a score of {min_score} or more");

        let lines = poses.iter().zip(1..).flat_map(|(Pose { transform, score, overlap, residual }, rank)| {
            let head = format!("{rank}: score {score:.2}, overlap {:.1}%, residual {residual:.3e}", 100.0 * overlap);
            [head].into_iter().chain(matrix_lines(transform))
        });
        context.console.result(&json!({ "poses": poses }), lines)
    }
}
