//! Scoring traced curves and corners against a prepared set's true ones.

use serde::Serialize;
use sfd_cloud::Point;
use sfd_curves::{Agreement, Filter, Wireframe};
use sfd_dataset::{Dataset, Noise, Split};

use super::{Evaluator, Method, Subject, ids};
use crate::Result;

/// A noise level, or a cloud. Its figures are percentages.
#[derive(Serialize)]
#[allow(missing_docs)]
pub struct CurveRow {
    pub name: String,
    pub model: String,
    pub clouds: usize,
    pub curves: CurveFigures,
    pub corners: CurveFigures,
    pub corners_without_facets: CurveFigures,
    parts: Vec<Part>,
}

#[derive(Clone, Serialize)]
struct Part {
    id: String,
    curves: Agreement,
    corners: Agreement,
    corners_without_facets: Agreement,
}

/// Pooled over the parts, but for the last.
#[derive(Serialize)]
#[allow(missing_docs)]
pub struct CurveFigures {
    pub f_score: f64,
    pub precision: f64,
    pub recall: f64,
    pub mean_f_score: f64,
}

impl Evaluator<'_> {
    /// A row for each of `levels`, over the clouds of `split` or else all of them.
    pub fn curves(&self, dataset: &Dataset, levels: &[Noise], split: Option<Split>) -> Result<Vec<CurveRow>> {
        let mut rows = Vec::new();
        for &noise in levels {
            let (ids, mut parts) = (ids(dataset, noise, split)?, Vec::new());
            for (index, id) in ids.iter().enumerate() {
                (self.progress)(&format!("tracing, noise {noise}"), index, Some(ids.len()));
                let (truth, subject) = (dataset.creases(id)?, Subject::new(dataset.file(noise, id)?, id, Some(noise)));
                let traced = self.wireframe(&subject, &dataset.load(noise, id)?.points)?;
                let corners = |corners| Agreement::of_corners(&traced.corners, corners, truth.diagonal);
                let part = Part {
                    id: id.clone(),
                    curves: Agreement::of_curves(&traced.curves, &truth.segments, truth.diagonal),
                    corners: corners(&truth.corners),
                    corners_without_facets: corners(&truth.corners_without_facets),
                };
                rows.extend(self.per_cloud.then(|| self.curve_row(subject.name, vec![part.clone()])));
                parts.push(part);
            }
            rows.push(self.curve_row(noise.to_string(), parts));
        }
        Ok(rows)
    }

    /// The curves that are stored, or else those that are traced from the method's labels.
    fn wireframe(&self, subject: &Subject, points: &[Point]) -> Result<Wireframe> {
        if let Method::Stored(stored) = self.method
            && let Some(wireframe) = stored.wireframe(subject)?
        {
            return Ok(wireframe);
        }
        Ok(self.detect(subject, points, &self.options)?.curves(points, &Filter::default())?)
    }

    fn curve_row(&self, name: String, parts: Vec<Part>) -> CurveRow {
        let figures = |of: fn(&Part) -> Agreement| {
            let pooled = parts.iter().map(of).fold(Agreement::default(), |sum, part| sum + part);
            CurveFigures {
                f_score: 100.0 * pooled.f_score(),
                precision: 100.0 * pooled.precision(),
                recall: 100.0 * pooled.recall(),
                mean_f_score: 100.0 * parts.iter().map(|part| of(part).f_score()).sum::<f64>() / parts.len() as f64,
            }
        };
        CurveRow {
            name,
            model: self.model.clone(),
            clouds: parts.len(),
            curves: figures(|part| part.curves),
            corners: figures(|part| part.corners),
            corners_without_facets: figures(|part| part.corners_without_facets),
            parts,
        }
    }
}
