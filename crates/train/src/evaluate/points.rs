//! Scoring each point's label.

use std::path::Path;

use serde::{Deserialize, Serialize};
use sfd_cloud::{Bounds, Cloud, Point, seeded};
use sfd_dataset::{Dataset, Noise, Split, s3dis};
use sfdnet::Options;

use super::{Evaluator, Method, Subject, ids};
use crate::{Counts, Figures, Ranking, Result};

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
}

/// What is kept of some scored clouds.
#[derive(Default)]
pub(crate) struct Tally {
    counts: Vec<Counts>,
    pub ranking: Ranking,
}

impl Tally {
    fn add(&mut self, other: &Self) {
        self.counts.extend(&other.counts);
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
            let mut sample = dataset.load(stored, id)?;
            if stored != noise {
                let sigma = noise.fraction() * Bounds::of(&sample.points).map_or(0.0, |bounds| bounds.diagonal());
                sample = sample.with_noise(sigma, &mut seeded(self.options.seed, &format!("noise {id}")));
            }
            let options = Options { descriptor: sample.descriptor.as_deref(), ..self.options };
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
        Ok(rows)
    }

    fn tally(&self, subject: &Subject, points: Vec<Point>, truth: &[bool], options: &Options) -> Result<Tally> {
        let (detection, mut cloud) = (self.detect(subject, &points, options)?, Cloud::new(points));
        cloud.set_field("label", truth.iter().copied().map(u8::from).collect::<Vec<_>>().into());
        self.write_labelled(subject, cloud, &detection)?;
        let counts = Counts::of(detection.sharp.into_iter().zip(truth.iter().copied()));
        Ok(Tally { counts: vec![counts], ranking: Ranking::of(&detection.score, truth) })
    }

    fn row(&self, name: &str, tally: &mut Tally) -> Row {
        let counts: Counts = tally.counts.iter().copied().sum();
        Row {
            name: name.into(),
            model: self.model.clone(),
            clouds: tally.counts.len(),
            counts,
            figures: counts.figures(),
            average_precision: Some(tally.ranking.average_precision()),
            never_sharp: counts.never_sharp().figures(),
        }
    }
}
