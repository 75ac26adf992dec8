//! The points that stand for a mesh in the classical methods.

use std::path::Path;

use anyhow::{Context as _, Result};
use sfd_cloud::{Mesh, Point};
use sfd_io::Document;
use sfdnet::{Sampling, is_coarse};

use crate::Context;
use crate::batch::read;

/// Makes a mesh the rows that get keypoints or histograms. These need no more samples of a thin part.
pub fn make_rows(context: &Context, document: &mut Document) -> Result<()> {
    let count = is_coarse(document).then_some(Mesh::USUAL_SAMPLES);
    Sampling { count, seed: context.seed() }.make_rows(document)?;
    Ok(())
}

/// A file, and even points on its surface: samples of its faces if it has any, and else its rows.
pub fn read_surface(context: &Context, path: &Path) -> Result<(Document, Vec<Point>)> {
    let (document, sampling) =
        (read(context, path)?, Sampling { count: Some(Mesh::USUAL_SAMPLES), seed: context.seed() });
    let points = || {
        let sampled = document.mesh().map(|mesh| sampling.sample(&document, &mesh)).transpose()?;
        anyhow::Ok(sampled.as_ref().unwrap_or(&document).points()?.into_owned())
    };
    let points = points().with_context(|| path.display().to_string())?;
    Ok((document, points))
}
