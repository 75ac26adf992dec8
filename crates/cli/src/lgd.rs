//! `sfd lgd`.

use std::fmt;

use anyhow::Result;
use clap::Args;
use serde::Serialize;
use sfd_lgd::Variant;

use crate::Context;
use crate::batch::{Files, count_skipped, mention_skipped};

#[derive(Args)]
pub struct Lgd {
    #[command(flatten)]
    files: Files,
    /// invariant ignores pose and size; authors is what the paper's checkpoints need
    #[arg(long, default_value_t)]
    variant: Variant,
}

#[derive(Serialize)]
struct Summary {
    points: usize,
    not_finite: usize,
    variant: Variant,
}

impl Lgd {
    pub fn run(self, context: &Context) -> Result<()> {
        self.files.each(context, |document| {
            document.add_descriptor(&sfd_lgd::Lgd::new(self.variant).compute(&document.cloud.points)?);
            Ok(Summary { points: document.cloud.len(), not_finite: count_skipped(document), variant: self.variant })
        })
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(
            formatter,
            "the {} descriptor of {} points{}",
            self.variant,
            self.points,
            mention_skipped(self.not_finite)
        )
    }
}
