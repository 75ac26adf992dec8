//! `sfd eval`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use sfd_dataset::{Dataset, Noise, Split, s3dis};
use sfd_train::{Evaluator, scans_in};

use crate::detect::ModelOptions;
use crate::{Context, table};

#[derive(Args)]
pub struct Eval {
    /// A prepared set, the authors' layout, a labelled file or a folder of them, scans with a partial truth, or S3DIS
    data: PathBuf,
    #[command(flatten)]
    model: ModelOptions,
    /// train, val or test [default: test, or every cloud where there are no lists]
    #[arg(long)]
    split: Option<Split>,
    /// Only these noise levels
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    noise: Vec<Noise>,
    /// For S3DIS: the area
    #[arg(long, value_name = "N", default_value_t = 5)]
    area: u8,
    /// For S3DIS: a point counts as sharp if any of this many nearest neighbours has another class
    #[arg(long, value_name = "K", default_value_t = 16, value_parser = clap::value_parser!(u16).range(1..=1024))]
    neighbours: u16,
    /// Also write each cloud to this folder, as PLY with its truth and its scores
    #[arg(long, short, value_name = "DIR")]
    out: Option<PathBuf>,
    /// For a prepared set: score the curves and corners of `sfd curves`, in place of the points
    #[arg(long, conflicts_with_all = ["out", "area", "neighbours"])]
    curves: bool,
}

impl Eval {
    pub fn run(self, context: &Context) -> Result<()> {
        let (console, name) = (&context.console, self.data.display());
        let (detector, options) =
            if self.data.is_dir() { self.model.open_for_many(context) } else { self.model.open(context) }?;
        let progress = &|stage: &str, done, total| console.progress(stage, done, total);
        let evaluator = Evaluator { detector: &detector, options, labelled: self.out.as_deref(), progress };
        let is_whole = self.split.is_none() && self.noise.is_empty() && !self.curves;

        if s3dis::recognise(&self.data) {
            ensure!(is_whole, "{name}: S3DIS has areas, not splits, noise levels or curves; use --area");
            let rooms = s3dis::rooms(&self.data, self.area)?;
            let rows = evaluator.rooms(&rooms, self.neighbours.into(), &|note| console.warn(note))?;
            return console.result(&rows, table::points("room", &rows));
        }
        if let Some(scans) = scans_in(&self.data) {
            ensure!(is_whole, "{name}: scans are scored whole and with their curves; drop --split, --noise and --curves");
            let rows = evaluator.scans(&scans)?;
            return console.result(&rows, table::scans(&rows));
        }
        let dataset = Dataset::open(&self.data, &context.read_options())?;
        let levels = if self.noise.is_empty() { dataset.levels() } else { self.noise };
        let split = self.split.or(dataset.has_split().then_some(Split::Test));
        let empty = format!("{name}: that split holds no cloud; choose another with --split");
        if self.curves {
            let rows = levels.iter().map(|&noise| evaluator.curves(&dataset, noise, split));
            let rows: Vec<_> = rows.collect::<Result<_, _>>()?;
            ensure!(rows.iter().all(|row| row.clouds > 0), empty);
            return console.result(&rows, table::curves(&rows));
        }
        let rows = evaluator.dataset(&dataset, &levels, split)?;
        ensure!(rows.iter().all(|row| row.clouds > 0), empty);
        console.result(&rows, table::points("noise", &rows))
    }
}
