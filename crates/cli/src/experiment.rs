//! `sfd experiment`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use sfd_dataset::Noise;
use sfd_train::Event;

use crate::Context;

#[derive(Args)]
pub struct Experiment {
    /// A table (noise, ablation, plugin, s3dis), or a TOML file like theirs
    #[arg(value_name = "NAME_OR_FILE")]
    source: PathBuf,
    /// A prepared set, or the authors' layout
    #[arg(long, value_name = "DIR")]
    data: PathBuf,
    /// For the table s3dis: your copy of S3DIS, which the models are tested on
    #[arg(long, value_name = "DIR")]
    rooms: Option<PathBuf>,
    /// The folder for the runs and the report. What it holds already is not done again [default: runs/experiment-NAME]
    #[arg(long, short, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Train only these rows
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    rows: Vec<String>,
    /// Train each row with this many seeds, counting from --seed
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u64).range(1..=100))]
    seeds: u64,
    /// Change a setting of every row, as in epochs=30. May be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// Test at only these noise levels, besides each row's own [default: all that the data has]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    noise: Option<Vec<Noise>>,
    /// Test this model for a row, and train only what --rows names. May be repeated
    #[arg(long, value_name = "ROW=MODEL", value_parser = parse_checkpoint)]
    checkpoint: Vec<(String, PathBuf)>,
}

fn parse_checkpoint(text: &str) -> Result<(String, PathBuf), &'static str> {
    text.split_once('=').map(|(row, model)| (row.into(), model.into())).ok_or("expected ROW=MODEL")
}

impl Experiment {
    pub fn run(self, context: &Context) -> Result<()> {
        let (console, name) = (&context.console, self.source.file_stem().unwrap_or_default().to_string_lossy());
        let experiment = sfd_train::Experiment {
            folder: self.out.unwrap_or_else(|| Path::new("runs").join(format!("experiment-{name}"))),
            source: self.source,
            data: self.data,
            rooms: self.rooms,
            rows: self.rows,
            seeds: (context.seed()..context.seed() + self.seeds).collect(),
            settings: self.set,
            levels: self.noise,
            checkpoints: self.checkpoint,
        };
        let progress = &|stage: &str, done, total| console.progress(stage, done, total);
        let on_event = |event: Event| match event {
            Event::Model(folder) => console.status(folder.display()),
            Event::Epoch(epoch) => console.status(format!("epoch {}: {epoch}", epoch.epoch)),
            Event::Warning(note) => console.warn(note),
        };
        let report = context.on_device(|device| Ok(experiment.run(device, progress, &on_event)?))?;
        console.status(format!("the report and its plots are in {}", experiment.folder.display()));
        console.result(&report, report.table())
    }
}
