//! `sfd eval`.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;
use sfd_dataset::{Dataset, Noise, Split, s3dis};
use sfd_model::Labels;
use sfd_train::{Evaluator, Meshes, Row, Stored, labels_of, scans_in};
use sfdnet::{DEFAULT_MODEL, Detector, Listing, Options, was_trained_on};

use crate::detect::ModelOptions;
use crate::{Context, table};

#[derive(Args)]
pub struct Eval {
    /// A prepared set, the authors' layout, a labelled file or a folder of them, scans with a partial truth, or S3DIS
    data: PathBuf,
    #[command(flatten)]
    model: ModelOptions,
    /// Run no model, and score the `sharp` or `sharp_score` that the files hold
    #[arg(long, conflicts_with_all = ["model", "scale", "out"])]
    stored: bool,
    /// The same from another folder, whose files are named as those of --out are
    #[arg(long, value_name = "DIR", conflicts_with_all = ["model", "scale", "out"])]
    predictions: Option<PathBuf>,
    /// Also score this model, with its own threshold, and give the paired difference from it
    #[arg(long, value_name = "MODEL", conflicts_with_all = ["curves", "faces"])]
    against: Option<PathBuf>,
    /// train, val or test [default: test, or every cloud where there are no lists]
    #[arg(long)]
    split: Option<Split>,
    /// Only these noise levels. Labelled files that are in no set get this noise added
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    noise: Vec<Noise>,
    /// Give each cloud a row too
    #[arg(long)]
    per_cloud: bool,
    /// For S3DIS: the area
    #[arg(long, value_name = "N", default_value_t = s3dis::TEST_AREA)]
    area: u8,
    /// For S3DIS: a point counts as sharp if any of this many nearest neighbours has another class
    #[arg(long, value_name = "K", default_value_t = s3dis::NEIGHBOURS, value_parser = clap::value_parser!(u16).range(1..=1024))]
    neighbours: u16,
    /// Also write each cloud to this folder, as PLY with its truth and its scores
    #[arg(long, short, value_name = "DIR")]
    out: Option<PathBuf>,
    /// For a prepared set: score the curves and corners of `sfd curves`, in place of the points
    #[arg(long, conflicts_with_all = ["out", "area", "neighbours"])]
    curves: bool,
    /// For a set from STEP files, or a folder of scanned meshes with their truth: score the faces of `sfd faces`
    #[arg(long, conflicts_with_all = ["out", "area", "neighbours", "curves"])]
    faces: bool,
}

enum Data {
    Rooms(Vec<s3dis::Room>),
    Scans(Vec<PathBuf>),
    Meshes(Meshes),
    Set(Box<Dataset>),
}

impl Eval {
    pub fn run(self, context: &Context) -> Result<()> {
        let (data, console) = (self.open(context)?, &context.console);
        let progress = &|stage: &str, done, total| console.progress(stage, done, total);
        if let Some(other) = &self.against {
            let (name, is_labelled) = (self.data.display(), matches!(data, Data::Set(_) | Data::Rooms(_)));
            ensure!(is_labelled, "{name}: --against needs a label for every point, and scans have a partial truth");
            Detector::load(other)?;
            if let Data::Set(dataset) = &data {
                self.warn_of_training_parts(context, dataset, other);
            }
        }
        if self.stored || self.predictions.is_some() {
            let stored = Stored::new(self.predictions.as_deref(), context.read_options())?;
            return self.report(context, &data, Evaluator::of_stored(&stored, progress), self.model.options(context));
        }
        let labels = if let Data::Set(dataset) = &data { labels_of(dataset) } else { Labels::Band };
        let fitting = if labels == Labels::Vertices { "abc" } else { DEFAULT_MODEL };
        let name = self.model.name().unwrap_or(Path::new(fitting));
        let (detector, options) = self.model.checked(context, Detector::load(name)?)?;
        match (detector.spec().labels, labels) {
            (Labels::Band, Labels::Custom) => {
                console.status("the model marks a band; for mesh vertices, take --model abc")
            }
            (Labels::Band, Labels::Vertices) => {
                console.warn("the model marks a band, and the labels are single vertices")
            }
            (Labels::Vertices, Labels::Band) => {
                console.warn("the model marks single vertices, and the labels are a band")
            }
            _ => {}
        }
        if let Data::Set(dataset) = &data {
            self.warn_of_training_parts(context, dataset, name);
        }
        let report =
            |detector| self.report(context, &data, Evaluator::of(&detector, name.display(), progress), options);
        // The many clouds of a data set gain from a GPU together, however small each is.
        match self.data.is_dir() {
            true => context.on_device(|device| report(Detector::load_on(name, device)?)),
            false => report(context.detector(name)?),
        }
    }

    fn warn_of_training_parts(&self, context: &Context, dataset: &Dataset, model: &Path) {
        let noise = self.noise.first().copied().filter(|_| dataset.has_known_noise()).unwrap_or(dataset.levels()[0]);
        let ids = self.split(dataset).map_or_else(|| dataset.all_ids(noise), |split| dataset.ids(noise, split));
        let ids = ids.unwrap_or_default();
        if let seen @ 1.. = ids.iter().filter(|id| was_trained_on(model, id)).count() {
            context.console.warn(format!(
                "`{}` was trained on {seen} of these {} ABC parts, so its figures are too good; checkpoints/abc-ids.txt \
                 lists them",
                model.display(),
                ids.len()
            ));
        }
    }

    fn split(&self, dataset: &Dataset) -> Option<Split> {
        self.split.or(dataset.has_split().then_some(Split::Test))
    }

    fn open(&self, context: &Context) -> Result<Data> {
        let (name, is_whole) =
            (self.data.display(), self.split.is_none() && self.noise.is_empty() && !self.curves && !self.faces);
        if s3dis::recognise(&self.data) {
            ensure!(is_whole, "{name}: S3DIS has areas, not splits, noise levels or curves; use --area");
            ensure!(!self.stored, "{name}: S3DIS holds no predictions; name their folder with --predictions");
            return Ok(Data::Rooms(s3dis::rooms(&self.data, self.area)?));
        }
        if let Some(scans) = scans_in(&self.data) {
            ensure!(
                is_whole,
                "{name}: scans are scored whole and with their curves; drop --split, --noise and --curves"
            );
            return Ok(Data::Scans(scans));
        }
        if let Some(meshes) = self.faces.then(|| Meshes::in_folder(&self.data)).flatten() {
            ensure!(
                self.split.is_none() && self.noise.is_empty(),
                "{name}: meshes are scored whole; drop --split and --noise"
            );
            return Ok(Data::Meshes(meshes));
        }
        let dataset = Dataset::open(&self.data, &context.read_options())?;
        if self.data.is_dir() && !dataset.has_split() && !dataset.has_known_noise() {
            Listing::of(&self.data, &Default::default())?.notes().iter().for_each(|note| context.console.warn(note));
        }
        Ok(Data::Set(dataset.into()))
    }

    fn report(&self, context: &Context, data: &Data, evaluator: Evaluator, options: Options<'static>) -> Result<()> {
        let evaluator = Evaluator { options, per_cloud: self.per_cloud, labelled: self.out.as_deref(), ..evaluator };
        let console = &context.console;
        let dataset = match data {
            Data::Rooms(rooms) => {
                let note = &|note: &str| console.warn(note);
                let rows = self.compared(context, &evaluator, |by| by.rooms(rooms, self.neighbours.into(), note))?;
                return console.result(&rows, table::points("room", &rows));
            }
            Data::Scans(scans) => {
                let rows = evaluator.scans(scans)?;
                return console.result(&rows, table::scans(&rows));
            }
            Data::Meshes(Meshes::Probed(meshes)) => {
                let rows = evaluator.probed_meshes(meshes)?;
                return console.result(&rows, table::parts(&rows));
            }
            Data::Meshes(Meshes::Labelled(meshes)) => {
                let rows = evaluator.labelled_meshes(meshes)?;
                return console.result(&rows, table::faces("part", &rows));
            }
            Data::Set(dataset) => dataset,
        };
        let levels = if self.noise.is_empty() { dataset.levels() } else { self.noise.clone() };
        let split = self.split(dataset);
        let empty = format!("{}: that split holds no cloud; choose another with --split", self.data.display());
        if self.faces {
            let rows = evaluator.faces(dataset, &levels, split)?;
            ensure!(rows.iter().all(|row| row.clouds > 0), empty);
            return console.result(&rows, table::faces("noise", &rows));
        }
        if self.curves {
            let rows = evaluator.curves(dataset, &levels, split)?;
            ensure!(rows.iter().all(|row| row.clouds > 0), empty);
            return console.result(&rows, table::curves(&rows));
        }
        let rows = self.compared(context, &evaluator, |by| by.dataset(dataset, &levels, split))?;
        ensure!(rows.iter().all(|row| row.clouds > 0), empty);
        console.result(&rows, table::points("noise", &rows))
    }

    /// The rows that `score` gives, followed by those of any model of `--against`.
    fn compared(
        &self,
        context: &Context,
        evaluator: &Evaluator,
        score: impl Fn(&Evaluator) -> sfd_train::Result<Vec<Row>>,
    ) -> Result<Vec<Row>> {
        let mut rows = score(evaluator)?;
        let Some(name) = &self.against else { return Ok(rows) };
        let others = context.on_device(|device| {
            let (detector, options) =
                (Detector::load_on(name, device)?, Options { seed: context.seed(), ..Options::default() });
            let other = Evaluator::of(&detector, name.display(), evaluator.progress);
            Ok(score(&Evaluator { options, per_cloud: self.per_cloud, ..other })?)
        })?;
        rows.iter_mut().zip(&others).for_each(|(row, other)| row.compare(other));
        Ok([rows, others].concat())
    }
}
