//! One model's result, kept beside it so that a stopped experiment does not test it again.

use std::cell::RefCell;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use sfd_dataset::{Dataset, Noise, Progress, Split};
use sfd_model::Model;
use sfdnet::{Detector, Options};

use crate::error::At;
use crate::{Epoch, Evaluator, Result, Row};

const FILE: &str = "score.json";
const FORMAT: u64 = 1;
/// Scores are counted by their logit, from -16 to 16, since these losses push them close to 0 and 1.
const BINS: usize = 128;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Score {
    format: u64,
    /// Of the weights, the data and the levels.
    fingerprint: u64,
    pub data: PathBuf,
    /// The data's fingerprint, by which it is known after a move.
    pub contents: Option<u32>,
    /// The level that the row is about.
    pub noise: Noise,
    /// How the model and its data differ from the paper's.
    pub departures: Vec<String>,
    /// None for a given checkpoint, and then there is no history.
    pub seed: Option<u64>,
    pub history: Vec<Epoch>,
    /// On the test clouds, by level.
    pub tests: Vec<(Noise, Row)>,
    /// Recall and precision at the row's level, as the threshold falls.
    pub curve: Vec<[f64; 2]>,
}

/// What a model is tested on.
pub(super) struct Exam<'a> {
    pub data: &'a Path,
    pub contents: u32,
    pub dataset: &'a Dataset,
    pub noise: Noise,
    pub levels: Vec<Noise>,
}

impl Score {
    /// The score in `folder`, if there is one.
    pub fn read(folder: &Path) -> Result<Option<Self>> {
        let path = folder.join(FILE);
        if !path.is_file() {
            return Ok(None);
        }
        let json: serde_json::Value = serde_json::from_slice(&std::fs::read(&path).at(&path)?).at(&path)?;
        match json["format"].as_u64() {
            Some(format) if format > FORMAT => {
                Err(format!("format {format} is newer than this sfd reads; update sfd")).at(&path)
            }
            _ => serde_json::from_value(json).map(Some).at(&path),
        }
    }

    pub fn write(&self, folder: &Path) -> Result<()> {
        std::fs::create_dir_all(folder).at(folder)?;
        let (path, json) = (folder.join(FILE), serde_json::json!(self).to_string());
        sfd_io::replace(&path, |file| file.write_all(json.as_bytes())).at(&path)
    }

    /// Tests `model`, unless `folder` holds the result of just that.
    pub fn of(model: &Model, exam: &Exam, folder: &Path, progress: Progress) -> Result<Self> {
        let mut hasher = DefaultHasher::new();
        (model.to_safetensors(Default::default()), exam.contents, format!("{:?}", (exam.noise, &exam.levels)))
            .hash(&mut hasher);
        let fingerprint = hasher.finish();
        if let Some(stored) = Self::read(folder)?.filter(|stored| stored.fingerprint == fingerprint) {
            return Ok(Self { data: exam.data.into(), ..stored });
        }
        let bins = RefCell::new([[0u64; 2]; BINS]);
        let observe = |noise, scores: &[f32], truth: &[bool]| {
            let mut bins = bins.borrow_mut();
            for (score, &sharp) in scores.iter().zip(truth).filter(|_| noise == exam.noise) {
                let bin = ((score / (1.0 - score)).ln() / 32.0 + 0.5) * BINS as f32;
                bins[(bin as usize).min(BINS - 1)][usize::from(sharp)] += 1;
            }
        };
        let evaluator =
            Evaluator { detector: &Detector::from(model), options: Options::default(), labelled: None, progress };
        let rows = evaluator.dataset_observed(exam.dataset, &exam.levels, Some(Split::Test), observe)?;
        Ok(Self {
            format: FORMAT,
            fingerprint,
            data: exam.data.into(),
            contents: Some(exam.contents),
            noise: exam.noise,
            departures: Vec::new(),
            seed: None,
            history: Vec::new(),
            tests: exam.levels.iter().copied().zip(rows).collect(),
            curve: curve(&bins.into_inner()),
        })
    }

    /// The area under the curve, which no threshold decides.
    pub fn average_precision(&self) -> f64 {
        let before = [0.0].into_iter().chain(self.curve.iter().map(|[recall, _]| *recall));
        self.curve.iter().zip(before).map(|([recall, precision], before)| (recall - before) / 100.0 * precision).sum()
    }

    /// The result at one level, if it was tested there.
    pub fn at(&self, noise: Noise) -> Option<&Row> {
        self.tests.iter().find(|test| test.0 == noise).map(|test| &test.1)
    }
}

/// From the plain and the sharp points in each bin.
fn curve(bins: &[[u64; 2]]) -> Vec<[f64; 2]> {
    let (sharp, mut alarms, mut hits) = (bins.iter().map(|bin| bin[1]).sum::<u64>(), 0, 0);
    let point = |bin: &[u64; 2]| {
        (alarms, hits) = (alarms + bin[0], hits + bin[1]);
        (bin[1] > 0).then(|| [sharp, hits + alarms].map(|whole| 100.0 * hits as f64 / whole as f64))
    };
    bins.iter().rev().filter_map(point).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_curve_runs_from_the_highest_scores_down() {
        assert_eq!(
            super::curve(&[[5, 1], [1, 0], [0, 0], [1, 1], [0, 2]]),
            [[50.0, 100.0], [75.0, 75.0], [100.0, 400.0 / 11.0]]
        );
    }
}
