//! `sfd register`.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use clap::Args;
use sfd_cloud::is_finite;
use sfd_features::{RegisterSettings, Registration, Transform, register};
use sfd_io::Document;

use crate::Context;
use crate::poses::{self, list_if_ambiguous, matrix_lines};
use crate::surface::read_surface;

#[derive(Args)]
pub struct Register {
    /// The cloud or mesh to move
    source: PathBuf,
    /// The one that stays
    target: PathBuf,
    /// Write the moved source, with its attributes, in the format of this file's extension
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
        let ((document, from), (_, to)) = (read_surface(context, &source)?, read_surface(context, &target)?);
        let notes = out.as_ref().map(|out| sfd_io::check_fits(out, &document)).transpose()?;
        let found =
            register(&from, &to, &RegisterSettings { voxel, keypoints, min_overlap, initial, seed: context.seed() });
        let found = list_if_ambiguous(context, found, "give the right one of those listed to --initial")
            .with_context(|| format!("{} and {}", source.display(), target.display()))?;

        let Registration { transform, overlap, residual, round, .. } = found;
        if let Some(out) = &out {
            notes.iter().flatten().for_each(|note| context.console.warn(format!("{}: {note}", out.display())));
            write_moved(out, document, &transform)?;
        }
        if round {
            context.console.warn("the overlap is round, so any turn about its axis fits as well");
        }
        let summary = format!("overlap {:.1}%, residual {residual:.3e}", 100.0 * overlap);
        context.console.result(&found, matrix_lines(&transform).chain([summary]))
    }
}

fn write_moved(out: &Path, mut document: Document, transform: &Transform) -> Result<()> {
    let scale = document.height_scale();
    let finite = document.cloud.points.iter_mut().filter(|point| is_finite(point));
    for point in finite {
        let [x, y, z] = transform.apply([point[0], point[1], point[2] * scale]);
        *point = [x, y, z / scale];
    }
    if let Some(normals) = document.normals() {
        document.set_normals(&normals.into_iter().map(|normal| transform.rotate(normal)).collect::<Vec<_>>());
    }
    Ok(sfd_io::write(out, &document)?)
}
