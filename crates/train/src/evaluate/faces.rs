//! Scoring faces against the true ones of a set from STEP files.

use serde::Serialize;
use sfd_curves::Agreement;
use sfd_dataset::{Dataset, Noise, Split};
use sfdnet::{Face, Outside, Overlap};

use super::{Evaluator, Subject, ids};
use crate::Result;

/// A noise level, or a cloud. Its figures are percentages.
#[derive(Serialize)]
#[allow(missing_docs)]
pub struct FaceRow {
    pub name: String,
    pub model: String,
    pub clouds: usize,
    /// The mean over the parts.
    pub iou: f64,
    /// The share of the points whose face is of the right kind.
    pub right_kind: f64,
    /// The F-score, pooled over the parts.
    pub curves: f64,
    /// The same.
    pub corners: f64,
}

#[derive(Clone, Copy)]
struct Part {
    faces: Overlap,
    curves: Agreement,
    corners: Agreement,
}

impl Evaluator<'_> {
    /// A row for each of `levels`, over the clouds of `split` or else all of them.
    pub fn faces(&self, dataset: &Dataset, levels: &[Noise], split: Option<Split>) -> Result<Vec<FaceRow>> {
        let mut rows = Vec::new();
        for &noise in levels {
            let (ids, mut parts) = (ids(dataset, noise, split)?, Vec::new());
            for (index, id) in ids.iter().enumerate() {
                (self.progress)(&format!("fitting, noise {noise}"), index, Some(ids.len()));
                let subject = Subject::new(dataset.file(noise, id)?, id, Some(noise));
                let (creases, points) = (dataset.creases(id)?, dataset.load(noise, id)?.points);
                let truth = dataset.faces(id, points.len())?;
                let found = self.detect(&subject, &points, &self.options)?.reconstruct(&points, &Outside::default())?;
                let kinds: Vec<&str> = found.segmentation.faces.iter().map(Face::kind).collect();
                let true_kinds: Vec<&str> = truth.kinds.iter().map(String::as_str).collect();
                let part = Part {
                    faces: Overlap::of((&found.segmentation.labels, &kinds), (&truth.labels, &true_kinds)),
                    curves: Agreement::of_curves(&found.wireframe.curves, &creases.segments, creases.diagonal),
                    corners: Agreement::of_corners(&found.wireframe.corners, &creases.corners, creases.diagonal),
                };
                rows.extend(self.per_cloud.then(|| self.face_row(subject.name, &[part])));
                parts.push(part);
            }
            rows.push(self.face_row(noise.to_string(), &parts));
        }
        Ok(rows)
    }

    fn face_row(&self, name: String, parts: &[Part]) -> FaceRow {
        let mean = |values: Vec<f64>| 100.0 * values.iter().sum::<f64>() / values.len() as f64;
        let pooled = |of: fn(&Part) -> Agreement| {
            100.0 * parts.iter().map(of).fold(Agreement::default(), |sum, part| sum + part).f_score()
        };
        FaceRow {
            name,
            model: self.model.clone(),
            clouds: parts.len(),
            iou: mean(parts.iter().filter_map(|part| part.faces.iou).collect()),
            right_kind: mean(parts.iter().map(|part| part.faces.right_kind).collect()),
            curves: pooled(|part| part.curves),
            corners: pooled(|part| part.corners),
        }
    }
}
