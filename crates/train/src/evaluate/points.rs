//! Scoring each point's label.

use std::path::Path;

use serde::{Deserialize, Serialize};
use sfd_cloud::{Bounds, Cloud, Point, seeded};
use sfd_dataset::{Dataset, Noise, Split, s3dis};
use sfdnet::Options;

use super::{Evaluator, Method, Subject, ids};
use crate::{Counts, Error, Estimates, Figures, Parts, Ranking, Result};

/// One line of a table: a cloud, or several of them pooled.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Row {
    /// What was scored.
    pub name: String,
    /// Whose predictions they were.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub model: String,
    /// How many clouds that was.
    pub clouds: usize,
    /// Pooled over their points.
    pub counts: Counts,
    /// The method's.
    #[serde(flatten)]
    pub figures: Figures,
    /// Of the sharp class. Experiments of version 0.1.0 did not store it.
    pub average_precision: Option<f64>,
    /// What calling no point sharp would score.
    pub never_sharp: Figures,
    /// The macro F1's 95% interval over the clouds, if they are enough for one.
    pub macro_f1_interval: Option<[f64; 2]>,
    /// The same of the sharp F1.
    pub f1_interval: Option<[f64; 2]>,
    /// From another model, after [`compare`](Self::compare).
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub difference: Option<Difference>,
    /// Each cloud's counts.
    #[serde(skip)]
    pub parts: Parts,
}

/// By how much a row lies above another model's, on the same clouds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Difference {
    /// That model.
    pub against: String,
    /// The paired differences.
    #[serde(flatten)]
    pub estimates: Estimates,
}

impl Row {
    /// Notes the difference from an `other` model's row, if that is of the same clouds.
    pub fn compare(&mut self, other: &Self) {
        let estimates = Estimates::difference(&[&self.parts], &[&other.parts]);
        self.difference = estimates.map(|estimates| Difference { against: other.model.clone(), estimates });
    }
}

/// What is kept of some scored clouds.
#[derive(Default)]
pub(crate) struct Tally {
    parts: Parts,
    pub ranking: Ranking,
}

impl Tally {
    fn add(&mut self, other: &Self) {
        self.parts.extend(other.parts.clone());
        self.ranking.add(&other.ranking);
    }
}

impl Evaluator<'_> {
    /// A row for each of `levels`, over the clouds of `split` or else all of them.
    pub fn dataset(&self, dataset: &Dataset, levels: &[Noise], split: Option<Split>) -> Result<Vec<Row>> {
        let rows = levels.iter().map(|&noise| Ok(self.level(dataset, noise, split)?.0));
        Ok(rows.collect::<Result<Vec<_>>>()?.concat())
    }

    /// One level's rows, the pooled one last. Loose files get their noise here.
    pub(crate) fn level(&self, dataset: &Dataset, noise: Noise, split: Option<Split>) -> Result<(Vec<Row>, Tally)> {
        let stored = if dataset.has_known_noise() { noise } else { Noise::NONE };
        let is_as_given = !dataset.has_known_noise() && noise == Noise::NONE;
        let name = if is_as_given { "as given".into() } else { noise.to_string() };
        if let Method::Model(detector) = self.method {
            detector.lgd().map_or(Ok(()), |lgd| dataset.check_descriptor(stored, &lgd))?;
        }
        let (ids, mut rows, mut pooled) = (ids(dataset, stored, split)?, Vec::new(), Tally::default());
        for (index, id) in ids.iter().enumerate() {
            (self.progress)(&format!("evaluating, noise {name}"), index, Some(ids.len()));
            let (mut sample, fields) = dataset.load_with_fields(stored, id)?;
            if stored != noise {
                if matches!(self.method, Method::Model(detector) if !detector.spec().model.fields().is_empty()) {
                    return Err(Error::Setting(
                        "noise cannot be added, since the model's fields would not show it".into(),
                    ));
                }
                let sigma = noise.fraction() * Bounds::of(&sample.points).map_or(0.0, |bounds| bounds.diagonal());
                sample = sample.with_noise(sigma, &mut seeded(self.options.seed, &format!("noise {id}")));
            }
            let options = Options { descriptor: sample.descriptor.as_deref(), fields: &fields, ..self.options };
            let subject = Subject::new(dataset.file(stored, id)?, id, (!is_as_given).then_some(noise));
            let mut tally = self.tally(&subject, sample.points, &sample.sharp, &options)?;
            rows.extend(self.per_cloud.then(|| self.row(&subject.name, &mut tally)));
            pooled.add(&tally);
        }
        rows.push(self.row(&name, &mut pooled));
        Ok((rows, pooled))
    }

    /// A row for each S3DIS room, then one for all. `note` hears of damaged rows.
    pub fn rooms(&self, rooms: &[s3dis::Room], neighbours: usize, note: &dyn Fn(&str)) -> Result<Vec<Row>> {
        Ok(self.area(rooms, neighbours, note)?.0)
    }

    pub(crate) fn area(
        &self,
        rooms: &[s3dis::Room],
        neighbours: usize,
        note: &dyn Fn(&str),
    ) -> Result<(Vec<Row>, Tally)> {
        let (mut rows, mut pooled) = (Vec::new(), Tally::default());
        for (index, room) in rooms.iter().enumerate() {
            let report = |done: usize, total: usize| {
                (self.progress)("evaluating rooms", 100 * index + 100 * done / total, Some(100 * rooms.len()))
            };
            report(0, 1);
            let cloud = room.load()?;
            cloud.notes.iter().for_each(|text| note(text));
            let truth = s3dis::proxy_labels(&cloud.points, &cloud.classes, neighbours);
            let options = Options { progress: Some(&report), ..self.options };
            let subject = Subject::new(Path::new(&room.name), &room.name, None);
            let mut tally = self.tally(&subject, cloud.points, &truth, &options)?;
            rows.push(self.row(&room.name, &mut tally));
            pooled.add(&tally);
        }
        rows.push(self.row("pooled", &mut pooled));
        Ok((rows, pooled))
    }

    fn tally(&self, subject: &Subject, points: Vec<Point>, truth: &[bool], options: &Options) -> Result<Tally> {
        let (detection, mut cloud) = (self.detect(subject, &points, options)?, Cloud::new(points));
        cloud.set_field("label", truth.iter().copied().map(u8::from).collect::<Vec<_>>().into());
        self.write_labelled(subject, cloud, &detection)?;
        let counts = Counts::of(detection.sharp.into_iter().zip(truth.iter().copied()));
        Ok(Tally { parts: [(subject.id.into(), counts)].into(), ranking: Ranking::of(&detection.score, truth) })
    }

    fn row(&self, name: &str, tally: &mut Tally) -> Row {
        let (counts, estimates) = (tally.parts.values().copied().sum::<Counts>(), Estimates::of(&[&tally.parts]));
        Row {
            name: name.into(),
            model: self.model.clone(),
            clouds: tally.parts.len(),
            counts,
            figures: counts.figures(),
            average_precision: Some(tally.ranking.average_precision()),
            never_sharp: counts.never_sharp().figures(),
            macro_f1_interval: estimates.and_then(|all| all.macro_f1.interval),
            f1_interval: estimates.and_then(|all| all.f1.interval),
            difference: None,
            parts: tally.parts.clone(),
        }
    }
}
