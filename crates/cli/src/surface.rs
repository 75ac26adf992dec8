//! Points that stand for a mesh.

use std::path::Path;

use anyhow::{Context as _, Result};
use sfd_cloud::{Cloud, Point, seeded};
use sfd_io::Document;

use crate::Context;
use crate::batch::read;

/// How many, unless the user says.
pub const SAMPLES: u32 = 100_000;

/// Replaces an STL, OBJ or OFF mesh by samples of its surface.
pub fn sample_cad_mesh(context: &Context, document: &mut Document, count: u32) -> Result<()> {
    if let Some(samples) = document.format.is_mesh().then(|| samples(context, document, count)).flatten() {
        *document = Document::new(Cloud::new(samples?));
    }
    Ok(())
}

/// A file, and points on its surface: samples of its faces if it has any, and else its rows.
pub fn read_surface(context: &Context, path: &Path) -> Result<(Document, Vec<Point>)> {
    let document = read(context, path)?;
    document.check_not_degrees()?;
    let points = samples(context, &document, SAMPLES).unwrap_or_else(|| Ok(document.cloud.points.clone()));
    Ok((document, points.with_context(|| path.display().to_string())?))
}

fn samples(context: &Context, document: &Document, count: u32) -> Option<Result<Vec<Point>>> {
    let samples = document.mesh()?.sample(count as usize, &mut seeded(context.seed(), "surface"));
    Some((!samples.is_empty()).then_some(samples).context("the mesh has no area"))
}
