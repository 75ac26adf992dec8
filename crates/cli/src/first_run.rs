//! How `sfd train quick` ends: with a picture, and the commands to try next.

use std::io::Write;
use std::path::Path;

use anyhow::{Context as _, Result};
use sfd_dataset::{Dataset, Split};
use sfd_view::Picture;

use crate::Context;
use crate::view::marks;

/// Draws what a run's model finds in the first test cloud of `set`, and returns the lines that say so.
pub fn conclude(context: &Context, run: &Path, set: &Path) -> Result<Vec<String>> {
    let dataset = Dataset::open(set, &context.read_options())?;
    let noise = dataset.levels()[0];
    let id = dataset.ids(noise, Split::Test)?.swap_remove(0);
    let (points, picture) = (dataset.load(noise, &id)?.points, run.join("test.png"));
    let png = Picture::default().render(&points, &marks(&context.detector(run)?.detect(&points)?));
    sfd_io::replace(&picture, |file| file.write_all(&png)).with_context(|| picture.display().to_string())?;

    let quoted = |path: &Path| shlex::try_quote(&path.to_string_lossy()).map(String::from);
    let (cloud, set, run) = (quoted(dataset.file(noise, &id)?)?, quoted(set)?, quoted(run)?);
    Ok(vec![
        format!("{} shows a test part, with what this model calls sharp in red. Try next:", picture.display()),
        format!("  sfd view {cloud} --model {run} --out quick.html"),
        format!("  sfd view {cloud} --out built-in.html"),
        format!("  sfd eval {set}"),
    ])
}
