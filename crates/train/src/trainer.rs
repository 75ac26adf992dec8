//! The training loop.

use std::fmt;
use std::path::Path;
use std::sync::mpsc::{Receiver, sync_channel};
use std::time::Instant;

use serde::{Deserialize, Serialize};
use sfd_cloud::seeded;
use sfd_dataset::{Progress, Split};
use sfd_model::ops::values;
use sfd_model::{Checkpoint, Device, Family, Model, Spec, Tensor, Threshold, unless_out_of_memory};
use sfdnet::{BEST, Detector, load_model};

use crate::error::At;
use crate::events::Events;
use crate::feed::{self, Batch, Feed, Set};
use crate::optimizer::{Optimizer, batch_norm_momentum};
use crate::run::{LATEST, Run};
use crate::whereabouts::Whereabouts;
use crate::{Config, Error, Evaluator, Figures, Request, Result, Row};

/// Batches that may wait for the device: enough to last while the next pool of patches is cut.
const PREFETCH: usize = 32;
/// Losses stay on the device for this many steps, since reading one makes the host wait for all that is queued.
const UNREAD_STEPS: usize = 50;

/// What one epoch achieved.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Epoch {
    /// Counting from 1.
    pub epoch: usize,
    /// The mean over its steps.
    pub loss: f64,
    /// On the validation clouds.
    pub validation: Figures,
    /// Whether neither an earlier epoch nor the starting weights did better.
    /// A network that calls nothing sharp yet ties with itself, and is learning.
    pub best: bool,
}

impl fmt::Display for Epoch {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let (Figures { macro_f1, f1, .. }, best) = (self.validation, if self.best { " (best)" } else { "" });
        write!(formatter, "loss {:.4}, validation macro F1 {macro_f1:.2}, sharp F1 {f1:.2}{best}", self.loss)
    }
}

/// A finished run.
#[derive(Clone, Debug, Serialize)]
pub struct Outcome {
    /// The validation figures of the weights of `init`, if the run began with those just now.
    pub start: Option<Figures>,
    /// The epoch that the best checkpoint holds, or 0 for the starting weights.
    pub best_epoch: usize,
    /// Every epoch, those before a resumption included.
    pub history: Vec<Epoch>,
    /// For each data set with test clouds, its path and the best checkpoint's table.
    pub test: Vec<(String, Vec<Row>)>,
}

/// A run that is ready to start or go on.
pub struct Trainer {
    config: Config,
    run: Run,
    sets: Vec<Set>,
    model: Model,
    optimizer: Optimizer,
    history: Vec<Epoch>,
    /// The epoch that the best checkpoint holds, and its validation figures.
    best: Option<(usize, Figures)>,
}

impl Trainer {
    /// Checks the request, claims `folder`, and generates any data. With `resume`, picks up the run that is there.
    pub fn open(request: &Request, folder: &Path, resume: bool, device: &Device, progress: Progress) -> Result<Self> {
        let (config, mut sets) = match Run::stored_config(folder, resume)? {
            Some(stored) => resumed(request, stored, folder)?,
            None => request.resolve(None).and_then(|config| Set::given(&config).map(|sets| (config, sets)))?,
        };
        let mut model = first_model(&config, !folder.join(LATEST).exists(), device)?;
        let run = Run::claim(folder)?;
        if sets.is_empty() {
            run.write_config(&config)?;
            sets = Set::generated(&config, folder, progress)?;
        }
        if config.init.is_none() {
            model.spec.labels = sets[0].labels();
        }
        model.spec.focus = model.spec.focus.map(|start| feed::focus_for(&sets, start)).transpose()?;
        let (mut optimizer, mut history) = (Optimizer::new(&config.optimizer, &model.weights), Vec::new());
        if let Some(latest) = run.checkpoint(LATEST)? {
            let path = folder.join(LATEST);
            model = latest.model(device).at(&path)?;
            optimizer.restore(&latest.arrays).at(&path)?;
            history = serde_json::from_value(latest.training).at(&path)?;
        }
        Ok(Self { config, run, sets, model, optimizer, history, best: None })
    }

    /// The settings in force.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// The epochs that are done.
    pub fn history(&self) -> &[Epoch] {
        &self.history
    }

    /// The number of trained values.
    pub fn parameters(&self) -> usize {
        self.model.weights.parameters()
    }

    /// Trains to the end, then tests. `on_epoch` also gets the seconds that a step took.
    pub fn train(self, progress: Progress, on_epoch: &(dyn Fn(&Epoch, f64) + Sync)) -> Result<Outcome> {
        let advice = "start again in another --out with a lower --set batch=N, or resume with --device cpu";
        unless_out_of_memory(advice, || self.train_and_test(progress, on_epoch)).map_err(sfdnet::Error::from)?
    }

    fn train_and_test(mut self, progress: Progress, on_epoch: &(dyn Fn(&Epoch, f64) + Sync)) -> Result<Outcome> {
        let feed = feed::open(&self.config, &self.model, &self.sets, progress)?;
        // Only now that the data is known to be usable does the folder count as a run.
        self.run.write_config(&self.config)?;
        Whereabouts::write(&self.run, &self.sets)?;
        let mut events = Events::create(&self.run.folder.join("events"))?;
        let (epochs, feed) = (self.history.len()..self.config.epochs, &*feed);
        // A run has its latest checkpoint before its best, so one with the best alone has lost a file.
        if !self.run.folder.join(LATEST).exists() {
            self.write_latest(self.model.spec.threshold.clone())?;
        }
        self.find_best(feed)?;
        // Starting weights that stay the best keep their own kind of label.
        self.model.spec.labels = self.sets[0].labels();
        let start = self.best.filter(|_| self.history.is_empty()).map(|best| best.1);
        // Batches have a pool of their own, since the loop below may block every thread of the main one.
        let helpers = rayon::ThreadPoolBuilder::new().num_threads(rayon::current_num_threads().div_ceil(2)).build();
        let helpers = helpers.map_err(|error| Error::Setting(error.to_string()))?;
        std::thread::scope(|scope| {
            let (sender, batches) = sync_channel(PREFETCH);
            let (upcoming, trainer) = (epochs.clone(), &mut self);
            let is_on_cpu = trainer.model.is_on_cpu();
            let send = move |batch: Result<Batch>| {
                if let (Ok(batch), false) = (&batch, is_on_cpu) {
                    batch.input.prepare_backward();
                }
                sender.send(batch).is_ok()
            };
            scope.spawn(move || helpers.install(|| upcoming.flat_map(|epoch| feed.batches(epoch)).all(send)));
            // On a thread of the pool, a small operation need not wake another.
            rayon::scope(move |_| {
                epochs.into_iter().try_for_each(|epoch| {
                    let start = Instant::now();
                    let loss = trainer.epoch(epoch, feed.steps_per_epoch(), &batches, &mut events, progress)?;
                    let seconds = start.elapsed().as_secs_f64() / feed.steps_per_epoch() as f64;
                    on_epoch(trainer.conclude(loss, feed, &mut events)?, seconds);
                    Ok::<_, Error>(())
                })
            })
        })?;
        self.run.write_json("history.json", &self.history)?;
        let test = if self.config.test { self.test(progress)? } else { Vec::new() };
        Ok(Outcome { start, best_epoch: self.best.map_or(0, |best| best.0), history: self.history, test })
    }

    /// Takes an epoch's steps, and returns their mean loss.
    fn epoch(
        &mut self,
        epoch: usize,
        steps: usize,
        batches: &Receiver<Result<Batch>>,
        events: &mut Events,
        progress: Progress,
    ) -> Result<f64> {
        let (config, mut total, mut pending) = (&self.config, 0.0, Vec::new());
        for (step, batch) in (epoch * steps..(epoch + 1) * steps).zip(batches) {
            progress("training", step, Some(config.epochs * steps));
            let Batch { input, targets } = batch?;
            let dropout = seeded(config.seed, &format!("dropout {step}"));
            let backward = self.model.backward(&input, &targets, &config.loss, Some(dropout));
            let rate = config.optimizer.rate_at(step as f64 / steps as f64, config.epochs);
            self.optimizer.step(&mut self.model.weights, &backward.gradients, step + 1, rate);
            self.model.track(&backward, batch_norm_momentum(epoch));
            pending.push((backward.loss, (step + 1, rate)));
            if pending.len() == UNREAD_STEPS || step + 1 == (epoch + 1) * steps {
                let (losses, taken): (_, Vec<_>) = pending.drain(..).unzip();
                for (loss, (step, rate)) in values(Tensor::cat(losses, 0)).into_iter().map(f64::from).zip(taken) {
                    if !loss.is_finite() {
                        return Err(self.diverged("the loss is"));
                    }
                    events.write(step, &[("train/loss", loss), ("train/rate", rate)])?;
                    total += loss;
                }
            }
        }
        Ok(total / steps as f64)
    }

    /// Validates and saves. The latest checkpoint comes last, so a run killed before it repeats the epoch.
    fn conclude(&mut self, loss: f64, feed: &dyn Feed, events: &mut Events) -> Result<&Epoch> {
        self.model.gather_statistics(feed.statistics().iter().map(|batch| &batch.input));
        let arrays = [self.model.weights.to_arrays(""), self.optimizer.state()];
        if !arrays.iter().flatten().flat_map(|(_, array)| &array.values).all(|value| value.is_finite()) {
            return Err(self.diverged("the weights are"));
        }
        let (threshold, counts) = feed.validate(&self.model)?;
        let (validation, metric) = (counts.figures(), self.config.metric);
        let best = self.best.is_none_or(|(_, best)| metric.of(&best) <= metric.of(&validation));
        self.history.push(Epoch { epoch: self.history.len() + 1, loss, validation, best });
        let scalars = [
            ("validation/macro_f1", validation.macro_f1),
            ("validation/macro_fpr", validation.macro_fpr),
            ("validation/sharp_f1", validation.f1),
        ];
        events.write(self.history.len() * feed.steps_per_epoch(), &scalars)?;

        if best {
            self.write_best(threshold.clone(), validation)?;
        }
        self.write_latest(threshold)?;
        Ok(&self.history[self.history.len() - 1])
    }

    /// Scores the weights that an epoch has to beat: the best checkpoint's, or else any trained ones that are at hand.
    /// The history cannot tell, since the checkpoint may be newer than it, and the data may have been mended.
    fn find_best(&mut self, feed: &dyn Feed) -> Result<()> {
        if let Some(mut best) = self.run.checkpoint(BEST)? {
            let model = best.model(self.model.device()).at(&self.run.folder.join(BEST))?;
            let by_history = self.history.iter().rfind(|epoch| epoch.best).map_or(0, |epoch| epoch.epoch);
            let epoch = best.training["epoch"].as_u64().map_or(by_history, |epoch| epoch as usize);
            let (threshold, counts) = feed.validate(&model)?;
            self.best = Some((epoch, counts.figures()));
            // Those figures hold only at that threshold.
            if threshold != best.spec.threshold {
                best.spec.threshold = threshold;
                self.run.write(BEST, &best.to_bytes())?;
            }
        } else if self.config.init.is_some() || !self.history.is_empty() {
            let (threshold, counts) = feed.validate(&self.model)?;
            self.write_best(threshold, counts.figures())?;
        }
        Ok(())
    }

    fn write_best(&mut self, threshold: Threshold, validation: Figures) -> Result<()> {
        let (mut checkpoint, epoch) = (Checkpoint::of(&self.model), self.history.len());
        (checkpoint.spec.threshold, checkpoint.training) = (threshold, serde_json::json!({ "epoch": epoch }));
        self.best = Some((epoch, validation));
        self.run.write(BEST, &checkpoint.to_bytes())
    }

    fn write_latest(&self, threshold: Threshold) -> Result<()> {
        let mut checkpoint = Checkpoint::of(&self.model);
        (checkpoint.spec.threshold, checkpoint.training) = (threshold, serde_json::json!(self.history));
        checkpoint.arrays.extend(self.optimizer.state());
        self.run.write(LATEST, &checkpoint.to_bytes())
    }

    fn diverged(&self, what: &'static str) -> Error {
        let kept = match self.history.len() {
            0 => "no epoch had finished".into(),
            done => format!("{} still holds epoch {done}", self.run.folder.join(LATEST).display()),
        };
        Error::Diverged { epoch: self.history.len() + 1, what, kept }
    }

    fn test(&self, progress: Progress) -> Result<Vec<(String, Vec<Row>)>> {
        let detector = Detector::load_on(self.run.folder.join(BEST), self.model.device())?;
        let evaluator = Evaluator::of(&detector, self.run.folder.display(), progress);
        let mut tables = Vec::new();
        for Set { path, dataset } in Set::distinct(&self.sets) {
            let (name, levels) = (path.display().to_string(), dataset.levels());
            if !dataset.ids(levels[0], Split::Test)?.is_empty() {
                tables.push((name, evaluator.dataset(dataset, &levels, Some(Split::Test))?));
            }
        }
        self.run.write_json("test.json", &tables)?;
        Ok(tables)
    }
}

/// The settings and the given sets of the run in `folder`, wherever its data is now.
fn resumed(request: &Request, mut stored: Config, folder: &Path) -> Result<(Config, Vec<Set>)> {
    let (whereabouts, old) = (Whereabouts::read(folder)?, stored.data.sets.clone());
    stored.data.sets = old.iter().map(|path| whereabouts.follow(path, folder).unwrap_or(path.clone())).collect();
    let config = request.resolve(Some(&stored))?;
    let sets = Set::given(&config)?;
    whereabouts.check(&old, &sets)?;
    Ok((config, sets))
}

/// The model before any step: random or, if the run is `fresh`, with the weights of its `init`.
fn first_model(config: &Config, fresh: bool, device: &Device) -> Result<Model> {
    let mut model = Model::new(Spec::from(config.model.clone()), config.seed, device).map_err(Error::Setting)?;
    let size = match config.model.family() {
        Family::Chunks(chunking) => chunking.size,
        Family::Graph => config.patches.size,
    };
    let (batch, most) = (config.batch, model.most_points() / size);
    if batch > most {
        let advice = if most > 0 { format!("pass --set batch={most}, or ") } else { String::new() };
        return Err(Error::Setting(format!(
            "a batch of {batch} does not fit this GPU's buffers; {advice}use --device cpu"
        )));
    }
    if let Some(name) = config.init.as_ref().filter(|_| fresh) {
        let start = load_model(name, device)?;
        let (theirs, ours) = (&start.spec.model, &config.model);
        if (theirs.lgd(), theirs.fields()) != (ours.lgd(), ours.fields())
            || start.weights.parameters() != model.weights.parameters()
        {
            return Err("it was trained with other `model` settings than this run's").at(name);
        }
        model.weights = model.weights.filled_from(&start.weights.to_arrays(""), "").at(name)?;
        model.spec.labels = start.spec.labels;
        if config.model.family() == Family::Graph {
            (model.spec.focus, model.spec.threshold) = (Some(start.spec.focus()), start.spec.threshold);
        }
    }
    Ok(model)
}
