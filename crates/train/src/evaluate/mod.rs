//! Scoring a detector against the truth.

mod curves;
mod scans;

use std::path::Path;

pub use curves::{CurveFigures, CurveRow};
pub use scans::{ScanRow, scans_in};
use serde::{Deserialize, Serialize};
use sfd_cloud::{Cloud, Point};
use sfd_dataset::{Dataset, Noise, Progress, Split, s3dis};
use sfd_io::Document;
use sfdnet::{Detection, Detector, Options};

use crate::error::At;
use crate::{Counts, Figures, Result};

/// One line of a table: a noise level, a room, or several of them pooled.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Row {
    /// What was scored.
    pub name: String,
    /// How many clouds that was.
    pub clouds: usize,
    /// Pooled over their points.
    pub counts: Counts,
    /// The detector's.
    #[serde(flatten)]
    pub figures: Figures,
    /// What calling no point sharp would score.
    pub never_sharp: Figures,
}

impl Row {
    /// Pools the counts of some clouds.
    pub fn new(name: impl ToString, clouds: &[Counts]) -> Self {
        let counts: Counts = clouds.iter().copied().sum();
        Self {
            name: name.to_string(),
            clouds: clouds.len(),
            counts,
            figures: counts.figures(),
            never_sharp: counts.never_sharp().figures(),
        }
    }
}

/// Runs a detector on labelled clouds, holding one at a time.
pub struct Evaluator<'a> {
    /// What is scored.
    pub detector: &'a Detector,
    /// Its threshold, scale and seed.
    pub options: Options<'a>,
    /// A folder to write each cloud to, with its truth and its scores.
    pub labelled: Option<&'a Path>,
    /// Told how far the work is.
    pub progress: Progress<'a>,
}

impl Evaluator<'_> {
    /// A row for each of `levels`, over the clouds of `split` or else all of them.
    pub fn dataset(&self, dataset: &Dataset, levels: &[Noise], split: Option<Split>) -> Result<Vec<Row>> {
        self.dataset_observed(dataset, levels, split, |_, _, _| {})
    }

    /// The same, showing `observe` each cloud's level, scores and truth.
    pub(crate) fn dataset_observed(
        &self,
        dataset: &Dataset,
        levels: &[Noise],
        split: Option<Split>,
        observe: impl Fn(Noise, &[f32], &[bool]),
    ) -> Result<Vec<Row>> {
        let level = |&noise: &Noise| {
            let ids = split.map_or_else(|| dataset.all_ids(noise), |split| dataset.ids(noise, split))?;
            let name = if dataset.has_known_noise() { noise.to_string() } else { "as given".into() };
            self.detector.lgd().map_or(Ok(()), |lgd| dataset.check_descriptor(noise, &lgd))?;
            let cloud = |(index, id): (usize, &String)| {
                (self.progress)(&format!("evaluating, noise {name}"), index, Some(ids.len()));
                let sample = dataset.load(noise, id)?;
                let options = Options { descriptor: sample.descriptor.as_deref(), ..self.options };
                let label =
                    if dataset.has_known_noise() { format!("{id}_{}", name.trim_end_matches('%')) } else { id.clone() };
                let (counts, scores) =
                    self.count(sample.points, &sample.sharp, &options, dataset.file(noise, id)?, &label)?;
                observe(noise, &scores, &sample.sharp);
                Ok(counts)
            };
            let counts: Vec<Counts> = ids.iter().enumerate().map(cloud).collect::<Result<_>>()?;
            Ok(Row::new(name, &counts))
        };
        levels.iter().map(level).collect()
    }

    /// A row for each S3DIS room, then one for all. `note` hears of damaged rows.
    pub fn rooms(&self, rooms: &[s3dis::Room], neighbours: usize, note: &dyn Fn(&str)) -> Result<Vec<Row>> {
        let mut counts = Vec::new();
        for (index, room) in rooms.iter().enumerate() {
            let report = |done: usize, total: usize| {
                (self.progress)("evaluating rooms", 100 * index + 100 * done / total, Some(100 * rooms.len()))
            };
            report(0, 1);
            let cloud = room.load()?;
            cloud.notes.iter().for_each(|text| note(text));
            let truth = s3dis::proxy_labels(&cloud.points, &cloud.classes, neighbours);
            let options = Options { progress: Some(&report), ..self.options };
            counts.push(self.count(cloud.points, &truth, &options, Path::new(&room.name), &room.name)?.0);
        }
        let each = rooms.iter().zip(&counts).map(|(room, &counts)| Row::new(&room.name, &[counts]));
        Ok(each.chain([Row::new("pooled", &counts)]).collect())
    }

    fn count(
        &self,
        points: Vec<Point>,
        truth: &[bool],
        options: &Options,
        source: &Path,
        name: &str,
    ) -> Result<(Counts, Vec<f32>)> {
        let detection = self.detector.detect_with(&points, options).at(source)?;
        let mut cloud = Cloud::new(points);
        cloud.set_field("label", truth.iter().copied().map(u8::from).collect::<Vec<_>>().into());
        self.write_labelled(cloud, &detection, source, name)?;
        Ok((Counts::of(detection.sharp.into_iter().zip(truth.iter().copied())), detection.score))
    }

    /// Writes a cloud with its scores, if that was asked for.
    fn write_labelled(&self, mut cloud: Cloud, detection: &Detection, source: &Path, name: &str) -> Result<()> {
        let Some(folder) = self.labelled else { return Ok(()) };
        let path = folder.join(format!("{name}.ply"));
        detection.add_to(&mut cloud);
        std::fs::create_dir_all(folder).at(folder)?;
        sfd_io::check_output(source, &path)?;
        Ok(sfd_io::write(&path, &Document::new(cloud))?)
    }
}
