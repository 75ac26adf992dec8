//! Running one of the paper's tables.

mod claims;
mod markdown;
mod plots;
mod report;
mod score;
mod table;

use std::path::{Path, PathBuf};

use sfd_dataset::{Dataset, Noise, Progress, Split, s3dis};
use sfd_io::ReadOptions;
use sfd_model::Device;
use sfdnet::load_model;
use toml::Value;

pub use self::report::Report;
use self::score::{Clouds, Exam, Score};
use self::table::{Entry, Table};
use crate::error::At;
use crate::presets::to_table;
use crate::whereabouts::{fingerprint, fingerprint_rooms};
use crate::{Config, Epoch, Error, Request, Result, Trainer};

/// The paper's schedule, and its training and test parts.
const PAPERS_EPOCHS: usize = 200;
const PAPERS_PARTS: [(Split, usize, &str); 2] =
    [(Split::Train, 400, "training parts"), (Split::Test, 510, "test parts")];
/// Those of S3DIS's area 5.
const PAPERS_ROOMS: usize = 68;

/// A table as a user asks for it.
#[derive(Clone, Debug, Default)]
pub struct Experiment {
    /// `noise`, `ablation`, `plugin`, `s3dis`, or a TOML file like theirs.
    pub source: PathBuf,
    /// A prepared set, or the authors' layout.
    pub data: PathBuf,
    /// S3DIS, for a table that tests on it.
    pub rooms: Option<PathBuf>,
    /// Holds the report, and a folder of runs for each row.
    pub folder: PathBuf,
    /// The rows to train. Without these and without `checkpoints`, all are.
    pub rows: Vec<String>,
    /// Each row is trained once for each.
    pub seeds: Vec<u64>,
    /// Changes to every row's settings, as `KEY=VALUE`.
    pub settings: Vec<String>,
    /// Levels to test at besides a row's own, or `None` for all that the data has.
    pub levels: Option<Vec<Noise>>,
    /// Rows, each with a model to test as it is.
    pub checkpoints: Vec<(String, PathBuf)>,
}

/// News of a running experiment.
pub enum Event<'a> {
    /// Work begins on the model in this folder.
    Model(&'a Path),
    /// An epoch has ended.
    Epoch(&'a Epoch),
    /// Something in the data is amiss.
    Warning(&'a str),
}

/// A model to score.
struct Task<'a> {
    entry: &'a Entry,
    request: Request,
    config: Config,
    given: Option<&'a Path>,
}

impl Experiment {
    /// Does whatever of the experiment its folder does not hold yet, and writes the report after each model.
    pub fn run(&self, device: &Device, progress: Progress, tell: &(dyn Fn(Event) + Sync)) -> Result<Report> {
        let table = Table::open(&self.source)?;
        // Every mistake in the request shows now, and not hours later.
        let tasks = self.tasks(&table, device)?;
        let columns = tasks.first().and_then(|task| task.config.data.columns.clone());
        let dataset =
            Dataset::open(&self.data.canonicalize().at(&self.data)?, &ReadOptions { columns, ..Default::default() })?;
        let (data, contents, clouds) = self.test_clouds(&table, &dataset)?;
        let exams: Vec<Exam> = tasks
            .iter()
            .map(|task| self.exam(&data, contents, &clouds, task.config.noise[0]))
            .collect::<Result<_>>()?;
        Report::check_folder(&self.folder, &table)?;
        let gather = || Report::gather(&self.folder, &table, &data, contents);
        // An earlier report stays until there is a new result, since the first run may yet refuse this data.
        if !Report::is_in(&self.folder) {
            gather()?.write(&self.folder)?;
        }
        for (task, exam) in tasks.iter().zip(&exams) {
            let name = task.given.map_or(format!("seed-{}", task.config.seed), |_| "given".into());
            let folder = self.folder.join(&task.entry.name).join(name);
            tell(Event::Model(&folder));
            let history = if task.given.is_some() { Vec::new() } else { task.train(&folder, device, progress, tell)? };
            let model = load_model(task.given.unwrap_or(&folder), device)?;
            let mut score = Score::of(&model, exam, &folder, progress, &|note| tell(Event::Warning(note)))?;
            score.departures = task.departures(history.len(), &dataset, exam)?;
            (score.seed, score.history) = (task.given.is_none().then_some(task.config.seed), history);
            score.write(&folder)?;
            gather()?.write(&self.folder)?;
        }
        gather()
    }

    fn tasks<'a>(&'a self, table: &'a Table, device: &Device) -> Result<Vec<Task<'a>>> {
        let task = |name: &str, seed: u64, given| {
            let entry = table.entry(name).at(&self.source)?;
            let own = [format!("seed={seed}"), "test=false".into()];
            let settings = entry.set.iter().chain(&self.settings).chain(&own).cloned().collect();
            let request = Request { source: entry.base.clone(), data: vec![self.data.clone()], settings };
            Ok(Task { entry, config: request.resolve(None)?, request, given })
        };
        let is_whole = self.rows.is_empty() && self.checkpoints.is_empty();
        let rows: Vec<&String> =
            if is_whole { table.entries.iter().map(|entry| &entry.name).collect() } else { self.rows.iter().collect() };
        let given = self.checkpoints.iter().map(|(name, path)| {
            load_model(path, device)?;
            task(name, 0, Some(path.as_path()))
        });
        // A seed at a time, so that a table that was stopped early has every row.
        let trained = self.seeds.iter().flat_map(|&seed| rows.iter().map(move |name| (name, seed)));
        given.chain(trained.map(|(name, seed)| task(name, seed, None))).collect()
    }

    /// What the models are tested on, after its path and fingerprint.
    fn test_clouds(&self, table: &Table, dataset: &Dataset) -> Result<(PathBuf, u32, Clouds)> {
        let refuse = |cause: &str| Err(Error::At { path: self.source.clone(), cause: cause.into() });
        match (&self.rooms, table.rooms) {
            (None, false) => Ok((
                self.data.canonicalize().at(&self.data)?,
                fingerprint(dataset),
                Clouds::Set(dataset.clone().into()),
            )),
            (None, true) => refuse("it is tested on S3DIS; name your copy with --rooms"),
            (Some(_), false) => refuse("it is not tested on S3DIS; drop --rooms, or take the table s3dis"),
            (Some(_), true) if self.levels.is_some() => refuse("rooms have no noise levels; drop --noise"),
            (Some(path), true) => {
                let rooms = s3dis::rooms(path, s3dis::TEST_AREA)?;
                Ok((path.canonicalize().at(path)?, fingerprint_rooms(&rooms), Clouds::Rooms(rooms)))
            }
        }
    }

    fn exam<'a>(&self, data: &'a Path, contents: u32, clouds: &'a Clouds, noise: Noise) -> Result<Exam<'a>> {
        let Clouds::Set(dataset) = clouds else {
            return Ok(Exam { data, contents, clouds, noise, levels: vec![noise] });
        };
        let mut levels = self.levels.clone().unwrap_or_else(|| dataset.levels());
        levels.push(noise);
        levels.sort_by(|a, b| a.fraction().total_cmp(&b.fraction()));
        levels.dedup();
        for &level in &levels {
            if dataset.ids(level, Split::Test)?.is_empty() {
                return Err("it has no cloud in its test split").at(data);
            }
        }
        Ok(Exam { data, contents, clouds, noise, levels })
    }
}

impl Task<'_> {
    /// Trains, or goes on training, unless the run has had its epochs.
    fn train(
        &self,
        folder: &Path,
        device: &Device,
        progress: Progress,
        tell: &(dyn Fn(Event) + Sync),
    ) -> Result<Vec<Epoch>> {
        let mut request = self.request.clone();
        request.settings.push(format!("epochs={}", self.config.epochs));
        let trainer = Trainer::open(&request, folder, true, device, progress)?;
        if *trainer.config() != self.config {
            return Err("its run began with other settings; give the same --set again, or another --out").at(folder);
        }
        if trainer.history().len() >= self.config.epochs {
            return Ok(trainer.history().to_vec());
        }
        Ok(trainer.train(progress, &|epoch, _| tell(Event::Epoch(epoch)))?.history)
    }

    /// How the result of `epochs` differs from the row as the paper has it.
    fn departures(&self, epochs: usize, dataset: &Dataset, exam: &Exam) -> Result<Vec<String>> {
        let mut found = Vec::new();
        if let Some(path) = self.given {
            found.push(format!("the given {}", path.display()));
        } else {
            found.extend((epochs != PAPERS_EPOCHS).then(|| format!("{epochs} of {PAPERS_EPOCHS} epochs")));
            let own = Request { settings: self.entry.set.clone(), ..self.request.clone() }.resolve(None)?;
            let own = Config { seed: self.config.seed, epochs: self.config.epochs, test: false, ..own };
            changes("", &to_table(&self.config)?.into(), Some(&to_table(&own)?.into()), &mut found);
        }
        for (split, papers, kind) in PAPERS_PARTS.into_iter().skip(usize::from(self.given.is_some())) {
            let (count, papers, kind) = match (split, exam.clouds) {
                (Split::Test, Clouds::Rooms(rooms)) => (rooms.len(), PAPERS_ROOMS, "rooms"),
                _ => (dataset.ids(exam.noise, split)?.len(), papers, kind),
            };
            found.extend((count != papers).then(|| format!("{count} {kind}, not {papers}")));
        }
        Ok(found)
    }
}

/// Lists each setting under `key` that is not as it `was`.
fn changes(key: &str, value: &Value, was: Option<&Value>, found: &mut Vec<String>) {
    match value {
        _ if was == Some(value) => {}
        Value::Table(table) => {
            let inner = |name: &str| if key.is_empty() { name.into() } else { format!("{key}.{name}") };
            table
                .iter()
                .for_each(|(name, value)| changes(&inner(name), value, was.and_then(|was| was.get(name)), found));
        }
        _ => found.push(format!("{key} = {value}")),
    }
}
