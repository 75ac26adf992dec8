//! Scoring faces against the true ones of a set from STEP files.

use serde::Serialize;
use sfd_cloud::median;
use sfd_curves::Agreement;
use sfd_dataset::{Dataset, Noise, Split};
use sfdnet::{Face, Outside, Overlap};

use super::{Evaluator, Subject, ids};
use crate::Result;

/// True faces of fewer points do not count towards the IoU.
const FEWEST: usize = 50;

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
    pub right_kind: Option<f64>,
    /// The median of the faces that were found over all true ones, however small. It is no percentage.
    pub faces_ratio: f64,
    /// The mean number of found faces that match no true one.
    pub spurious: f64,
    /// The F-score, pooled over the parts.
    pub curves: Option<f64>,
    /// The same.
    pub corners: Option<f64>,
}

#[derive(Clone, Copy)]
pub(super) struct Part {
    pub faces: Overlap,
    pub faces_ratio: f64,
    pub has_kinds: bool,
    /// Of its curves and of its corners, if the true ones are known.
    pub wireframe: Option<[Agreement; 2]>,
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
                    faces: Overlap::of((&found.segmentation.labels, &kinds), (&truth.labels, &true_kinds), FEWEST),
                    faces_ratio: kinds.len() as f64 / true_kinds.len() as f64,
                    has_kinds: true,
                    wireframe: Some([
                        Agreement::of_curves(&found.wireframe.curves, &creases.segments, creases.diagonal),
                        Agreement::of_corners(&found.wireframe.corners, &creases.corners, creases.diagonal),
                    ]),
                };
                rows.extend(self.per_cloud.then(|| self.face_row(subject.name, &[part])));
                parts.push(part);
            }
            rows.push(self.face_row(noise.to_string(), &parts));
        }
        Ok(rows)
    }

    pub(super) fn face_row(&self, name: String, parts: &[Part]) -> FaceRow {
        let mean = |values: Vec<f64>| values.iter().sum::<f64>() / values.len() as f64;
        let pooled = |which: usize| {
            let all = parts.iter().try_fold(Agreement::default(), |sum, part| Some(sum + part.wireframe?[which]));
            all.map(|all| 100.0 * all.f_score())
        };
        let right_kind = parts.iter().map(|part| part.has_kinds.then_some(100.0 * part.faces.right_kind));
        FaceRow {
            name,
            model: self.model.clone(),
            clouds: parts.len(),
            iou: 100.0 * mean(parts.iter().filter_map(|part| part.faces.iou).collect()),
            right_kind: right_kind.collect::<Option<_>>().map(mean),
            faces_ratio: median(parts.iter().map(|part| part.faces_ratio)).unwrap_or(0.0),
            spurious: mean(parts.iter().map(|part| part.faces.spurious as f64).collect()),
            curves: pooled(0),
            corners: pooled(1),
        }
    }
}
