//! `sfd lgd`.

use std::fmt;

use anyhow::Result;
use clap::Args;
use serde::Serialize;
use sfd_lgd::Variant;
use sfdnet::{Job, Task};

use crate::Context;
use crate::adjacent::Pieces;
use crate::batch::Skipped;
use crate::subset::SubsetFlags;

#[derive(Args)]
pub struct Lgd {
    #[command(flatten)]
    files: Pieces,
    #[command(flatten)]
    subset: SubsetFlags,
    /// invariant ignores pose and size; authors is what the paper's checkpoints need
    #[arg(long, default_value_t)]
    variant: Variant,
}

#[derive(Serialize)]
pub struct Summary {
    points: usize,
    #[serde(flatten)]
    skipped: Skipped,
    variant: Variant,
}

impl Lgd {
    pub fn run(self, context: &Context) -> Result<()> {
        let task = Task::Describe(sfd_lgd::Lgd::new(self.variant));
        let job = Job { reading: context.read_options(), subset: self.subset.get(), ..Job::new(task) };
        self.files.each(context, job, |tally| Summary {
            points: tally.points,
            skipped: tally.into(),
            variant: self.variant,
        })
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "the {} descriptor of {} points{}", self.variant, self.points, self.skipped)
    }
}
