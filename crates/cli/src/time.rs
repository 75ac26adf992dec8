//! `sfd time`.

use std::path::PathBuf;

use anyhow::{Context as _, Result, ensure};
use clap::{Args, ValueEnum};
use sfd_model::unless_out_of_memory;
use sfd_train::Stopwatch;

use crate::Context;
use crate::batch::read;

/// A GPU takes the whole cloud as one batch.
const MOST_POINTS: usize = 50_000;

#[derive(Args)]
pub struct Time {
    work: Work,
    /// A cloud of at most 50,000 points
    input: PathBuf,
    /// The chunks of a training step
    #[arg(long, value_name = "N", default_value_t = 16, value_parser = clap::value_parser!(u16).range(1..=1024))]
    batch: u16,
    /// How many times to take the median of
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = clap::value_parser!(u16).range(1..))]
    repeats: u16,
}

#[derive(Clone, Copy, ValueEnum)]
enum Work {
    /// Scoring the cloud
    Inference,
    /// A training step on chunks of it
    Step,
}

impl Time {
    pub fn run(self, context: &Context) -> Result<()> {
        let (points, name) = (read(context, &self.input)?.points()?.into_owned(), self.input.display());
        ensure!(points.len() <= MOST_POINTS, "{name}: it has {} points, and the limit is {MOST_POINTS}", points.len());
        let hardware = context.common.device.open()?;
        let stopwatch = Stopwatch::new(&points, self.batch.into(), self.repeats.into(), &hardware.device)
            .with_context(|| name.to_string())?;
        let (seconds, agreement) = unless_out_of_memory("lower --batch, or take a smaller cloud", || {
            let seconds = match self.work {
                Work::Inference => stopwatch.inference(),
                Work::Step => stopwatch.step(),
            };
            stopwatch.agreement().map(|agreement| (seconds, agreement))
        })??;
        let mut lines = vec![format!(
            "{hardware}: {:.4} s, or {:.4} s given the indices",
            seconds.with_indices, seconds.without_indices
        )];
        lines.extend(agreement.iter().map(ToString::to_string));
        let result = serde_json::json!({
            "device": hardware.to_string(),
            "seconds": seconds.with_indices,
            "without_indices": seconds.without_indices,
            "agreement": agreement,
        });
        context.console.result(&result, lines)
    }
}
