//! Making a set of labelled clouds on disk. Each function can be stopped and run again, and then goes on.

mod abc;
mod meshes;
mod output;
mod synthetic;

pub use abc::abc;
pub use meshes::{meshes, step};
use serde::Serialize;
pub use synthetic::synthetic;

/// Called with the stage, the models done, and their total if that is known.
pub type Progress<'a> = &'a (dyn Fn(&str, usize, Option<usize>) + Sync);

/// What went into a prepared set.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Report {
    /// Models that this run wrote.
    pub written: usize,
    /// Models that an earlier run had written.
    pub reused: usize,
    /// The id of each model that was left out, and why.
    pub skipped: Vec<(String, String)>,
    /// The number of training, validation and test models.
    pub split: [usize; 3],
    /// The points of all models, at one noise level.
    pub points: usize,
    /// How many of those are sharp.
    pub sharp: usize,
}

/// Training, validation and test shares, for all but ABC.
const SHARES: [usize; 3] = [8, 1, 1];
