//! Points that stand for a mesh.

use std::path::Path;

use anyhow::{Context as _, Result};
use sfd_cloud::{Mesh, Point};
use sfd_io::Document;

use crate::Context;
use crate::batch::read;

/// How many, for the classical methods.
pub const SAMPLES: Option<usize> = Some(Mesh::USUAL_SAMPLES);

/// Replaces an STL, OBJ, OFF or GLB mesh by samples of its surface: `count`, or else as many as it needs.
pub fn sample_cad_mesh(context: &Context, document: &mut Document, count: Option<usize>) -> Result<()> {
    if let Some(mesh) = document.format.is_mesh().then(|| document.mesh()).flatten() {
        *document = document.with_samples(samples(context, &mesh, count)?);
    }
    Ok(())
}

/// Samples of a mesh that is too coarse to be a cloud, and none of anything else.
pub fn samples_if_coarse(context: &Context, document: &Document, count: Option<usize>) -> Result<Vec<Point>> {
    document.mesh().filter(Mesh::is_coarse).map_or(Ok(Vec::new()), |mesh| samples(context, &mesh, count))
}

/// A file, and points on its surface: samples of its faces if it has any, and else its rows.
pub fn read_surface(context: &Context, path: &Path) -> Result<(Document, Vec<Point>)> {
    let document = read(context, path)?;
    let points = || {
        let sampled = document.mesh().map(|mesh| samples(context, &mesh, SAMPLES)).transpose()?;
        anyhow::Ok(
            sampled.map(|samples| document.with_samples(samples)).as_ref().unwrap_or(&document).points()?.to_vec(),
        )
    };
    let points = points().with_context(|| path.display().to_string())?;
    Ok((document, points))
}

fn samples(context: &Context, mesh: &Mesh, count: Option<usize>) -> Result<Vec<Point>> {
    let samples = mesh.surface(count, context.seed()).context("the mesh has no area")?;
    if count.is_none() && samples.len() == Mesh::MOST_SAMPLES {
        context.console.warn(format!("the mesh is too thin for {} samples; --points gives more", samples.len()));
    }
    Ok(samples)
}
