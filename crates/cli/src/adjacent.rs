//! `--adjacent`: a folder's files as one cloud.

use anyhow::{Context as _, Result};
use clap::Args;
use serde::Serialize;
use sfd_cloud::Point;
use sfd_io::Document;
use sfd_local::Mosaic;
use sfdnet::CommonSystem;

use crate::Context;
use crate::batch::Files;

#[derive(Args)]
pub struct Pieces {
    #[command(flatten)]
    files: Files,
    /// For a folder: its files are adjacent parts of one cloud, so leave no seam or boundary between them
    #[arg(long)]
    pub adjacent: bool,
}

/// What a command does to each file.
pub trait Job {
    /// What is said about a file.
    type Summary: Serialize + ToString;

    /// The spacing that it works at, if the user chose one.
    fn scale(&self) -> Option<f64> {
        None
    }

    /// The points that a file brings to its neighbours' margins.
    fn points(&self, document: Document) -> Result<Vec<Point>>;

    /// The `margin` is the points of adjacent files that bear on this one.
    fn change(&self, document: &mut Document, margin: Vec<Point>) -> Result<Self::Summary>;
}

impl Pieces {
    /// Lets `job` work on each file, among its neighbours if the files are adjacent.
    pub fn each(&self, context: &Context, job: &impl Job) -> Result<()> {
        if !self.adjacent {
            return self.files.each(context, |document| job.change(document, Vec::new()));
        }
        let jobs = self.files.jobs(context)?;
        let read = |index: usize| sfd_io::read(&jobs[index].0, &context.read_options());
        let points_of = |document: Document| {
            let name = document.path().display().to_string();
            job.points(document).context(name)
        };
        let (points, mut common) = (|index: usize| points_of(read(index)?), CommonSystem::default());
        // Here a bad file does stop the rest, since it would leave a false hole in its neighbours' results.
        let mosaic = Mosaic::new(jobs.len(), job.scale(), |index| {
            context.console.progress("surveying", index, Some(jobs.len()));
            let document = match read(index) {
                Err(sfd_io::Error::NoPoints(_)) => return Ok(Vec::new()),
                document => document?,
            };
            common.admit(document.path(), document.coordinate_system())?;
            points_of(document)
        })?;
        self.files.each_numbered(context, &jobs, |index, document| job.change(document, mosaic.margin(index, points)?))
    }
}
