//! `sfd eval`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use sfd_dataset::{Dataset, Noise, Split, s3dis};
use sfd_train::Evaluator;

use crate::detect::ModelOptions;
use crate::{Context, eval_curves, table};

#[derive(Args)]
pub struct Eval {
    /// A prepared set, the authors' layout, a labelled file or a folder of them, or S3DIS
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
        if self.curves {
            return eval_curves::run(context, (&detector, &options), &self.data, &self.noise, self.split);
        }
        let progress = &|stage: &str, done, total| console.progress(stage, done, total);
        let evaluator = Evaluator { detector: &detector, options, labelled: self.out.as_deref(), progress };

        let (heading, rows) = if s3dis::recognise(&self.data) {
            ensure!(
                self.split.is_none() && self.noise.is_empty(),
                "{name}: S3DIS has areas, not splits or noise levels; use --area"
            );
            let rooms = s3dis::rooms(&self.data, self.area)?;
            ("room", evaluator.rooms(&rooms, self.neighbours.into(), &|note| console.warn(note))?)
        } else {
            let dataset = Dataset::open(&self.data, &context.read_options())?;
            let levels = if self.noise.is_empty() { dataset.levels() } else { self.noise };
            let rows =
                evaluator.dataset(&dataset, &levels, self.split.or(dataset.has_split().then_some(Split::Test)))?;
            ensure!(
                rows.iter().all(|row| row.clouds > 0),
                "{name}: that split holds no cloud; choose another with --split"
            );
            ("noise", rows)
        };
        console.result(&rows, table::lines(heading, &rows))
    }
}
