//! `sfd register`.

use std::path::PathBuf;

use anyhow::{Context as _, Result};
use clap::Args;
use sfd_features::{RegisterSettings, Registration, register};

use crate::Context;
use crate::batch::write;
use crate::poses::{self, height_scales, list_if_ambiguous, matrix_lines};
use crate::surface::read_surface;

#[derive(Args)]
pub struct Register {
    /// The cloud or mesh to move
    source: PathBuf,
    /// The one that stays
    target: PathBuf,
    /// Write the moved source, with its attributes and the target's coordinate system, in the format of this file's extension
    #[arg(long, short)]
    out: Option<PathBuf>,
    /// The side of the voxels that are matched [default: the smaller cloud fills about 2,500]
    #[arg(long, value_name = "LENGTH")]
    voxel: Option<f64>,
    /// Match only the voxels that are ISS keypoints
    #[arg(long)]
    keypoints: bool,
    /// There is no alignment unless this share of one cloud lies on the other
    #[arg(long, value_name = "SHARE", default_value_t = RegisterSettings::default().min_overlap)]
    min_overlap: f64,
    /// A rough pose to stay near: a 4 × 4 matrix as 16 numbers with commas, or a file that holds it
    #[arg(long, value_name = "POSE", allow_hyphen_values = true)]
    initial: Option<String>,
}

impl Register {
    pub fn run(self, context: &Context) -> Result<()> {
        let Self { source, target, out, voxel, keypoints, min_overlap, initial } = self;
        let initial = initial.as_deref().map(poses::parse).transpose().context("--initial")?;
        if let Some(out) = &out {
            [&source, &target].into_iter().try_for_each(|input| sfd_io::check_output(input, out))?;
        }
        let ((mut document, from), (goal, to)) = (read_surface(context, &source)?, read_surface(context, &target)?);
        out.as_ref().map(|out| sfd_io::check_fits(out, &document)).transpose()?;
        let (height_scales, seed) = (height_scales(context, [&document, &goal]), context.seed());
        let found =
            register(&from, &to, &RegisterSettings { voxel, keypoints, min_overlap, initial, height_scales, seed });
        let found = list_if_ambiguous(context, found, "give the right one of those listed to --initial")
            .with_context(|| format!("{} and {}", source.display(), target.display()))?;

        let Registration { transform, overlap, residual, round, .. } = found;
        if let Some(out) = &out {
            document.move_to(&goal, &transform.0);
            write(context, out, &document)?;
        }
        if round {
            context.console.warn("the overlap is round, so any turn about its axis fits as well");
        }
        let summary = format!("overlap {:.1}%, residual {residual:.3e}", 100.0 * overlap);
        context.console.result(&found, matrix_lines(&transform).chain([summary]))
    }
}
