//! A folder of meshes or STEP files as a prepared set.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use sfd_io::ReadOptions;
use sfd_simulate::{Shape, sample};

use super::output::{Output, fingerprint};
use super::{Progress, Report, SHARES};
use crate::dataset::files_by_id;
use crate::gmsh::Gmsh;
use crate::split::Lists;
use crate::{Error, Recipe, Result, store};

/// Prepares the OBJ, STL, OFF and PLY meshes in `folder`, with creases where triangles meet at over 18°.
pub fn meshes(folder: &Path, split: Option<&Path>, recipe: &Recipe, out: &Path, progress: Progress) -> Result<Report> {
    let absent = "holds no OBJ, STL, OFF or PLY mesh; `sfd prepare step` takes STEP files";
    let parts = Parts::list(folder, &["obj", "stl", "off", "ply"], absent, split)?;
    parts.prepare("meshes", read, recipe, out, progress)
}

/// Prepares the STEP files in `folder`, which Gmsh meshes. `python` must be able to import `gmsh`.
pub fn step(
    folder: &Path,
    python: &Path,
    split: Option<&Path>,
    recipe: &Recipe,
    out: &Path,
    progress: Progress,
) -> Result<Report> {
    let parts = Parts::list(folder, &["step", "stp"], "holds no .step or .stp file", split)?;
    // A scan hides wide facets in its noise, but exact points show them.
    let gmsh = Gmsh::new(python, if recipe.sampling.is_scan() { 2_000 } else { 16_000 })?;
    parts.prepare("STEP files", |path| gmsh.shape(path), recipe, out, progress)
}

/// The files of a folder, and the lists that choose among them.
struct Parts {
    files: BTreeMap<String, PathBuf>,
    lists: Option<Lists>,
}

impl Parts {
    fn list(folder: &Path, extensions: &[&str], absent: &str, split: Option<&Path>) -> Result<Self> {
        let lists = split.map(Lists::read).transpose()?;
        let is_part = |path: &PathBuf| {
            path.extension().is_some_and(|own| extensions.iter().any(|known| own.eq_ignore_ascii_case(known)))
        };
        let is_shown = |path: &PathBuf| path.is_file() && !store::name(path).starts_with('.');
        let files = files_by_id(store::entries(folder)?.into_iter().filter(is_part).filter(is_shown))?;
        if files.is_empty() { Err(Error::at(folder, absent)) } else { Ok(Self { files, lists }) }
    }

    fn prepare(
        self,
        kind: &str,
        shape: impl Fn(&Path) -> std::result::Result<Shape, String> + Sync,
        recipe: &Recipe,
        out: &Path,
        progress: Progress,
    ) -> Result<Report> {
        recipe.check_for_parts()?;
        let Self { mut files, lists } = self;
        // A file that cannot be read is skipped, with its reason, when its turn comes.
        let checksum =
            |path: &PathBuf| (store::name(path), std::fs::read(path).ok().map(|bytes| crc32fast::hash(&bytes)));
        let checksums: Vec<_> = files.values().map(checksum).collect();
        let source = format!("{} {kind} {}", files.len(), fingerprint(&(checksums, &lists)));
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
        output.add(&models, models.len(), |path, random| {
            sample(&shape(path)?, recipe.sampling, recipe.count(), random)
        })?;
        output.finish(lists, SHARES)
    }
}

fn read(path: &Path) -> std::result::Result<Shape, String> {
    let document = sfd_io::read(path, &ReadOptions::default()).map_err(|cause| cause.to_string())?;
    Shape::from_mesh(document.mesh().ok_or("it has no faces")?)
}
