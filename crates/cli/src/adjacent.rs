//! A job on a file, on each file of a folder, or with `--adjacent` on all of them as one cloud.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use clap::Args;
use serde::Serialize;
use sfdnet::{Job, Memory, Survey, Tally};

use crate::Context;
use crate::batch::{Files, each_file, rewrite};

#[derive(Args)]
pub struct Pieces {
    #[command(flatten)]
    files: Files,
    /// For a folder: its files are adjacent parts of one cloud, so leave no seam or boundary between them
    #[arg(long)]
    adjacent: bool,
    #[command(flatten)]
    budget: Budget,
}

#[derive(Args)]
pub struct Budget {
    /// Work in tiles, spilled to disk beside the output, on a cloud that needs more memory than this [default: 4G]
    #[arg(long, value_name = "SIZE")]
    memory: Option<Memory>,
}

impl Budget {
    pub fn given_to(&self, job: Job) -> Job {
        Job { memory: self.memory.unwrap_or_default(), ..job }
    }
}

impl Pieces {
    /// Writes each file with the job's fields, and reports its `summary`.
    pub fn each<T: Serialize + ToString>(
        &self,
        context: &Context,
        job: Job,
        summary: impl Fn(Tally) -> T,
    ) -> Result<()> {
        let job = self.budget.given_to(job);
        if self.adjacent {
            job.check_tiles()?;
            let jobs = self.files.jobs(context)?;
            let survey = survey(context, &job, &self.files.input, &jobs)?;
            return each_file(context, &self.files.input, &jobs, |file, _, out| {
                write_rows(context, &survey, file, out).map(&summary)
            });
        }
        self.files.each_path(context, |input, out| {
            if job.streams(input) {
                let survey = survey(context, &job, input, &[(input.into(), out.into())])?;
                return write_rows(context, &survey, 0, out).map(&summary);
            }
            rewrite(context, input, out, |document| Ok(summary(job.apply(document, &context.progress())?)))
        })
    }
}

/// Does a job on the tiles of some inputs, which the user calls by a `name`, and have their outputs.
pub fn survey(context: &Context, job: &Job, name: &Path, jobs: &[(PathBuf, PathBuf)]) -> Result<Survey> {
    context.console.status(format!("{}: working in tiles", name.display()));
    let survey = Survey::new(jobs.iter().map(|(input, _)| input.clone()).collect(), job.clone(), &jobs[0].1)?;
    let notes = match survey.run(&context.progress()) {
        Err(error) if !error.names_a_file() => Err(error).with_context(|| name.display().to_string())?,
        notes => notes?,
    };
    notes.iter().for_each(|note| context.console.warn(note));
    Ok(survey)
}

/// Writes one of a survey's files, and says what the format cannot hold.
pub fn write_rows(context: &Context, survey: &Survey, file: usize, out: &Path) -> Result<Tally> {
    let (tally, notes) = match survey.write(file, out, &context.progress()) {
        Err(error) if !error.names_a_file() => {
            Err(error).with_context(|| survey.files()[file].display().to_string())?
        }
        written => written?,
    };
    notes.iter().for_each(|note| context.console.warn(format!("{}: {note}", out.display())));
    Ok(tally)
}
