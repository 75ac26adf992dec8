//! One model's result, kept beside it so that a stopped experiment does not test it again.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use sfd_dataset::{Dataset, Noise, Progress, Split, s3dis};
use sfd_model::Model;
use sfdnet::Detector;

use crate::error::At;
use crate::ranking::area;
use crate::{Epoch, Evaluator, Parts, Result, Row};

const FILE: &str = "score.json";
const FORMAT: u64 = 1;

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
    /// Recall and precision at the row's level, as the threshold falls: a point for each percent of recall.
    pub curve: Vec<[f64; 2]>,
    /// Each test cloud's counts at that level. A score from before they were stored is measured again.
    #[serde(default)]
    pub parts: Parts,
}

/// What a model is tested on.
pub(super) struct Exam<'a> {
    pub data: &'a Path,
    pub contents: u32,
    pub clouds: &'a Clouds,
    pub noise: Noise,
    pub levels: Vec<Noise>,
}

pub(super) enum Clouds {
    /// Its test split.
    Set(Box<Dataset>),
    /// Which stand for a row's own level.
    Rooms(Vec<s3dis::Room>),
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
    pub fn of(model: &Model, exam: &Exam, folder: &Path, progress: Progress, note: &dyn Fn(&str)) -> Result<Self> {
        let mut hasher = DefaultHasher::new();
        (model.to_safetensors(Default::default()), exam.contents, format!("{:?}", (exam.noise, &exam.levels)))
            .hash(&mut hasher);
        let fingerprint = hasher.finish();
        if let Some(stored) =
            Self::read(folder)?.filter(|stored| stored.fingerprint == fingerprint && !stored.parts.is_empty())
        {
            return Ok(Self { data: exam.data.into(), ..stored });
        }
        let (detector, mut tests, mut curve, mut parts) = (Detector::from(model), Vec::new(), Vec::new(), Parts::new());
        let evaluator = Evaluator::of(&detector, "", progress);
        for &noise in &exam.levels {
            let (mut rows, mut tally) = match exam.clouds {
                Clouds::Set(dataset) => evaluator.level(dataset, noise, Some(Split::Test))?,
                Clouds::Rooms(rooms) => evaluator.area(rooms, s3dis::NEIGHBOURS.into(), note)?,
            };
            let pooled = rows.pop().expect("the last row pools the others");
            if noise == exam.noise {
                parts.clone_from(&pooled.parts);
                curve = tally.ranking.curve().collect();
                curve.dedup_by_key(|[recall, _]| *recall as u8);
            }
            tests.push((noise, pooled));
        }
        Ok(Self {
            format: FORMAT,
            fingerprint,
            data: exam.data.into(),
            contents: Some(exam.contents),
            noise: exam.noise,
            departures: Vec::new(),
            seed: None,
            history: Vec::new(),
            tests,
            curve,
            parts,
        })
    }

    /// The area under the curve, which no threshold decides.
    pub fn average_precision(&self) -> f64 {
        self.at(self.noise).and_then(|row| row.average_precision).unwrap_or_else(|| area(self.curve.iter().copied()))
    }

    /// The result at one level, if it was tested there.
    pub fn at(&self, noise: Noise) -> Option<&Row> {
        self.tests.iter().find(|test| test.0 == noise).map(|test| &test.1)
    }
}
