//! An experiment's results so far, pooled over seeds.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::claims::Finding;
use super::score::Score;
use super::table::{Published, Table};
use super::{markdown, plots};
use crate::error::At;
use crate::{Estimates, Figures, Parts, Result};

const JSON: &str = "report.json";
const MARKDOWN: &str = "report.md";

/// Every row of a table, with what has been measured of it.
#[derive(Debug, Serialize)]
pub struct Report {
    pub(super) title: String,
    pub(super) data: PathBuf,
    /// Whether `data` is S3DIS.
    #[serde(skip)]
    pub(super) rooms: bool,
    pub(super) rows: Vec<Line>,
    pub(super) claims: Vec<Finding>,
}

/// Those of a row's models that differ by their seed alone. There are none if the row has not been run.
#[derive(Debug, Serialize)]
pub(super) struct Line {
    pub name: String,
    pub label: String,
    pub published: Option<Published>,
    pub departures: Vec<String>,
    pub macro_f1: Option<Spread>,
    pub macro_fpr: Option<Spread>,
    pub precision: Option<Spread>,
    pub recall: Option<Spread>,
    pub sharp_f1: Option<Spread>,
    pub average_precision: Option<Spread>,
    /// The 95% interval over the parts and seeds.
    pub macro_f1_interval: Option<[f64; 2]>,
    pub sharp_f1_interval: Option<[f64; 2]>,
    pub models: Vec<Score>,
}

impl Line {
    /// Each model's counts on each part.
    pub fn parts(&self) -> Vec<&Parts> {
        parts(&self.models)
    }
}

fn parts(models: &[Score]) -> Vec<&Parts> {
    models.iter().map(|score| &score.parts).collect()
}

/// A figure over seeds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub(super) struct Spread {
    pub mean: f64,
    /// The sample standard deviation, which one seed does not have.
    pub deviation: Option<f64>,
}

impl Spread {
    pub fn of(values: impl Iterator<Item = f64>) -> Option<Self> {
        let values: Vec<f64> = values.collect();
        let count = values.len() as f64;
        let mean = values.iter().sum::<f64>() / count;
        let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
        (count > 0.0).then(|| Self { mean, deviation: (count > 1.0).then(|| (squares / (count - 1.0)).sqrt()) })
    }
}

impl Report {
    /// Refuses a folder whose files the report would replace.
    pub(super) fn check_folder(folder: &Path, table: &Table) -> Result<()> {
        let is_empty = !folder.exists()
            || fs::read_dir(folder).at(folder)?.flatten().all(|entry| sfd_io::is_half_written(&entry.path()));
        let earlier =
            fs::read(folder.join(JSON)).ok().and_then(|bytes| serde_json::from_slice::<serde_json::Value>(&bytes).ok());
        if is_empty || earlier.is_some_and(|earlier| earlier["title"] == table.title) {
            return fs::create_dir_all(folder).at(folder);
        }
        Err("the folder is not empty, and holds no experiment with this title; choose another --out").at(folder)
    }

    pub(super) fn is_in(folder: &Path) -> bool {
        folder.join(JSON).exists()
    }

    /// From the scores in `folder` that were measured on `data`, or on the same `contents` in another place.
    pub(super) fn gather(folder: &Path, table: &Table, data: &Path, contents: u32) -> Result<Self> {
        let mut rows = Vec::new();
        for entry in &table.entries {
            let runs = fs::read_dir(folder.join(&entry.name)).into_iter().flatten().flatten();
            let mut scores: Vec<Score> =
                runs.filter_map(|run| Score::read(&run.path()).transpose()).collect::<Result<_>>()?;
            scores.retain(|score| score.data == data || score.contents == Some(contents));
            scores.sort_by(|a, b| (&a.departures, a.seed).cmp(&(&b.departures, b.seed)));
            let line = |models: &[Score]| {
                let figure = |pick: fn(&Figures) -> f64| {
                    Spread::of(models.iter().filter_map(|score| score.at(score.noise)).map(|row| pick(&row.figures)))
                };
                let estimates = Estimates::of(&parts(models));
                Line {
                    name: entry.name.clone(),
                    label: entry.label.clone(),
                    published: entry.published,
                    departures: models.first().map(|score| score.departures.clone()).unwrap_or_default(),
                    macro_f1: figure(|all| all.macro_f1),
                    macro_fpr: figure(|all| all.macro_fpr),
                    precision: figure(|all| all.precision),
                    recall: figure(|all| all.recall),
                    sharp_f1: figure(|all| all.f1),
                    average_precision: Spread::of(models.iter().map(Score::average_precision)),
                    macro_f1_interval: estimates.and_then(|all| all.macro_f1.interval),
                    sharp_f1_interval: estimates.and_then(|all| all.f1.interval),
                    models: models.into(),
                }
            };
            rows.extend(scores.chunk_by(|a, b| a.departures == b.departures).map(line));
            rows.extend(scores.is_empty().then(|| line(&[])));
        }
        let claims = table.claims.iter().map(|claim| Finding::of(claim, &rows)).collect();
        Ok(Self { title: table.title.clone(), data: data.into(), rooms: table.rooms, rows, claims })
    }

    /// The table, and that of any claims, as lines of Markdown.
    pub fn table(&self) -> Vec<String> {
        markdown::tables(self)
    }

    /// The JSON comes first, since it marks the folder as an experiment's.
    pub(super) fn write(&self, folder: &Path) -> Result<()> {
        let plots = plots::of(self);
        let texts = [(JSON, serde_json::to_string_pretty(self).at(folder)?), (MARKDOWN, markdown::page(self, &plots))];
        for (name, text) in texts.into_iter().chain(plots.iter().map(|(name, plot)| (*name, plot.svg()))) {
            let path = folder.join(name);
            sfd_io::replace(&path, |file| file.write_all(text.as_bytes())).at(&path)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_spread_is_the_sample_deviation() {
        assert_eq!(Spread::of([1.0, 3.0, 5.0].into_iter()), Some(Spread { mean: 3.0, deviation: Some(2.0) }));
        assert_eq!(Spread::of([4.0].into_iter()), Some(Spread { mean: 4.0, deviation: None }));
        assert_eq!(Spread::of([].into_iter()), None);
    }
}
