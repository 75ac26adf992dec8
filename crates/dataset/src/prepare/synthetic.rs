//! Generated solids as a prepared set.

use std::path::Path;

use sfd_simulate::{generate, version};

use super::output::Output;
use super::{Progress, Report, SHARES};
use crate::{Error, Recipe, Result};

/// Ids have six digits.
const MOST: usize = 1_000_000;

/// Prepares `count` generated parts and scenes.
pub fn synthetic(count: usize, recipe: &Recipe, out: &Path, progress: Progress) -> Result<Report> {
    if !(1..=MOST).contains(&count) {
        return Err(Error::Setting(format!("the count must be from 1 to {MOST}, not {count}")));
    }
    let mut output =
        Output::open(out, format!("{count} solids of generator {}", version(recipe.sampling)), recipe, progress)?;
    let models: Vec<_> = (0..count).map(|index| (format!("{index:06}"), ())).collect();
    output.add(&models, count, |(), random| generate(recipe.sampling, recipe.count(), random))?;
    output.finish(None, SHARES)
}
