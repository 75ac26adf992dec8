//! `sfd lgd`.

use std::fmt;

use anyhow::Result;
use clap::Args;
use serde::Serialize;
use sfd_cloud::Point;
use sfd_io::Document;
use sfd_lgd::Variant;

use crate::Context;
use crate::adjacent::{Job, Pieces};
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
        self.files.each(context, &(&self, context))
    }
}

impl Job for (&Lgd, &Context) {
    type Summary = Summary;

    fn points(&self, mut document: Document) -> Result<Vec<Point>> {
        self.0.subset.get().thin(&mut document)?;
        Ok(document.points()?.into_owned())
    }

    fn change(&self, document: &mut Document, margin: Vec<Point>) -> Result<Summary> {
        let (Lgd { subset, variant, .. }, context) = self;
        let margin = subset.apply(document, margin, None)?;
        let (points, count) =
            (document.cloud.len(), |done, total| context.console.progress("describing", done, Some(total)));
        let mut seen = document.points()?;
        if !margin.is_empty() {
            seen.to_mut().extend(margin);
        }
        let descriptor = sfd_lgd::Lgd::new(*variant).compute_with(&seen, &count)?;
        document.add_descriptor(&descriptor[..points]);
        Ok(Summary { points, skipped: Skipped::of(document), variant: *variant })
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "the {} descriptor of {} points{}", self.variant, self.points, self.skipped)
    }
}
