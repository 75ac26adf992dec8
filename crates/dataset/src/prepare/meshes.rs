//! A folder of meshes as a prepared set.

use std::path::{Path, PathBuf};

use sfd_io::ReadOptions;

use super::output::{Output, fingerprint};
use super::{Progress, Report, SHARES};
use crate::dataset::files_by_id;

use crate::shape::{Edge, Shape, weld};
use crate::split::Lists;
use crate::{Error, Recipe, Result, sampling, store};

/// A mesh with fewer vertices is too coarse to serve as a cloud.
const FEWEST_VERTICES: usize = 2_000;

/// Prepares the OBJ, STL, OFF and PLY meshes in `folder`, with creases where triangles meet at over 18°.
pub fn meshes(folder: &Path, split: Option<&Path>, recipe: &Recipe, out: &Path, progress: Progress) -> Result<Report> {
    let lists = split.map(Lists::read).transpose()?;
    let is_mesh = |path: &PathBuf| {
        path.extension()
            .is_some_and(|own| ["obj", "stl", "off", "ply"].iter().any(|mesh| own.eq_ignore_ascii_case(mesh)))
    };
    let mut files = files_by_id(sfd_io::files_in(folder)?.into_iter().filter(is_mesh))?;
    if files.is_empty() {
        return Err(Error::at(
            folder,
            "holds no OBJ, STL, OFF or PLY mesh; scripts/step_to_mesh.py converts STEP files",
        ));
    }
    // A file that cannot be read is skipped, with its reason, when its turn comes.
    let checksum = |path: &PathBuf| (store::name(path), std::fs::read(path).ok().map(|bytes| crc32fast::hash(&bytes)));
    let checksums: Vec<_> = files.values().map(checksum).collect();
    let source = format!("{} meshes {}", files.len(), fingerprint(&(checksums, &lists)));
    let mut output = Output::open(out, source, recipe, progress)?;

    let wanted: Vec<String> =
        lists.as_ref().map_or(files.keys().cloned().collect(), |lists| lists.all().cloned().collect());
    let mut models = Vec::new();
    for id in wanted {
        match files.remove(&id) {
            Some(path) => models.push((id, path)),
            None => output.skip(&id, "it has no mesh"),
        }
    }
    output.add(&models, models.len(), |path, random| sampling::draft(&read(path)?, recipe, random))?;
    output.finish(lists, SHARES)
}

fn read(path: &Path) -> std::result::Result<Shape, String> {
    let document = sfd_io::read(path, &ReadOptions::default()).map_err(|cause| cause.to_string())?;
    let mesh = document.mesh().ok_or("it has no faces")?;
    let mut shape = Shape::by_angle(weld(&sampling::placed(mesh)?));
    if shape.mesh.triangles.is_empty() {
        return Err("it has no area".into());
    }
    if is_fine_and_even(&shape) {
        shape.sharp_vertices = Some(shape.vertices_on(Edge::Crease));
    }
    Ok(shape)
}

/// Whether vertices cover the faces, as a mesher's do. A CAD export has nearly all of its on creases.
fn is_fine_and_even(shape: &Shape) -> bool {
    let vertices = shape.mesh.vertices.len();
    let spacing = (shape.mesh.area() / vertices as f64).sqrt();
    vertices >= FEWEST_VERTICES
        && shape.sides().map(|side| shape.ends(side)).all(|[a, b]| (b - a).norm() < 5.0 * spacing)
}
