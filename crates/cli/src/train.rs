//! `sfd train`.

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::Result;
use clap::Args;
use indicatif::HumanDuration;
use sfd_train::{Epoch, Figures, Request, Trainer};
use sfdnet::{BEST, Device};

use crate::{Context, first_run, table};

#[derive(Args)]
pub struct Train {
    /// A preset (paper, plugin, quick, improved, scan, abc, finetune, calibrate), or a TOML file of changes to one
    #[arg(value_name = "PRESET_OR_FILE")]
    source: PathBuf,
    /// A prepared set, the authors' layout or a folder of labelled files. May be repeated
    #[arg(long, value_name = "DIR")]
    data: Vec<PathBuf>,
    /// The run's folder [default: runs/NAME]
    #[arg(long, short, value_name = "RUN")]
    out: Option<PathBuf>,
    /// Change a setting, as in epochs=30, noise=0.6 or model.inputs=xyz. May be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// Go on with the run in the folder, as if it had never stopped
    #[arg(long)]
    resume: bool,
}

impl Train {
    pub fn run(mut self, context: &Context) -> Result<()> {
        let folder = self.out.unwrap_or_else(|| Path::new("runs").join(self.source.file_stem().unwrap_or_default()));
        self.set.extend(context.common.seed.map(|seed| format!("seed={seed}")));
        let columns = context.common.reading.only_columns()?;
        self.set.extend(columns.map(|names| format!("data.columns={}", serde_json::json!(names))));
        let request = Request { source: self.source, data: self.data, settings: self.set };
        // A second attempt goes on from the first.
        context.on_device(|device| train(context, &request, &folder, std::mem::replace(&mut self.resume, true), device))
    }
}

fn train(context: &Context, request: &Request, folder: &Path, resume: bool, device: &Device) -> Result<()> {
    let console = &context.console;
    let progress = &|stage: &str, done, total| console.progress(stage, done, total);
    let trainer = Trainer::open(request, folder, resume, device, progress)?;

    let (epochs, done, start) = (trainer.config().epochs, trainer.history().len(), Instant::now());
    let (name, parameters) = (trainer.config().model.name(), trainer.parameters());
    let is_first_run = trainer.config().base == "quick";
    console
        .status(format!("{}: {name} with {parameters} parameters, {done} of {epochs} epochs done", folder.display()));
    let outcome = trainer.train(progress, &|figures @ Epoch { epoch, .. }, seconds| {
        let left = HumanDuration(start.elapsed().mul_f64((epochs - epoch) as f64 / (epoch - done) as f64));
        console.status(format!("epoch {epoch}/{epochs}: {figures}, {seconds:.3} s a step, {left} left"));
    })?;

    let mut lines = Vec::from_iter(outcome.start.map(|Figures { macro_f1, f1, .. }| {
        format!("the starting weights: validation macro F1 {macro_f1:.2}, sharp F1 {f1:.2}")
    }));
    lines.push(match (folder.join(BEST).display(), outcome.best_epoch) {
        (best, 0) => format!("{best} holds the starting weights, since no epoch did better"),
        (best, epoch) => format!("{best} holds epoch {epoch}"),
    });
    for (set, rows) in &outcome.test {
        lines.push(format!("on the test clouds of {set}:"));
        lines.extend(table::points("noise", rows));
    }
    if let Some((set, _)) = outcome.test.first().filter(|_| is_first_run) {
        lines.extend(first_run::conclude(context, folder, set.as_ref())?);
    }
    console.result(&outcome, lines)
}
