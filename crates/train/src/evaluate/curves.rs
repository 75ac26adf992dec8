//! Scoring traced curves and corners against a prepared set's true ones.

use serde::Serialize;
use sfd_curves::{Agreement, Filter};
use sfd_dataset::{Dataset, Noise, Split};

use super::Evaluator;
use crate::Result;
use crate::error::At;

/// A noise level. Its figures are percentages.
#[derive(Serialize)]
#[allow(missing_docs)]
pub struct CurveRow {
    pub name: String,
    pub clouds: usize,
    pub curves: CurveFigures,
    pub corners: CurveFigures,
    pub corners_without_facets: CurveFigures,
    parts: Vec<Part>,
}

#[derive(Serialize)]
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
    /// The row of one noise level, over the clouds of `split` or else all of them.
    pub fn curves(&self, dataset: &Dataset, noise: Noise, split: Option<Split>) -> Result<CurveRow> {
        let ids = split.map_or_else(|| dataset.all_ids(noise), |split| dataset.ids(noise, split))?;
        let part = |(index, id): (usize, &String)| {
            (self.progress)(&format!("tracing, noise {noise}"), index, Some(ids.len()));
            let (truth, points) = (dataset.creases(id)?, dataset.load(noise, id)?.points);
            let detection = self.detector.detect_with(&points, &self.options).at(dataset.file(noise, id)?)?;
            let traced = detection.curves(&points, &Filter::default())?;
            let corners = |corners| Agreement::of_corners(&traced.corners, corners, truth.diagonal);
            Ok(Part {
                id: id.clone(),
                curves: Agreement::of_curves(&traced.curves, &truth.segments, truth.diagonal),
                corners: corners(&truth.corners),
                corners_without_facets: corners(&truth.corners_without_facets),
            })
        };
        let parts: Vec<Part> = ids.iter().enumerate().map(part).collect::<Result<_>>()?;
        let figures = |of: fn(&Part) -> Agreement| {
            let pooled = parts.iter().map(of).fold(Agreement::default(), |sum, part| sum + part);
            CurveFigures {
                f_score: 100.0 * pooled.f_score(),
                precision: 100.0 * pooled.precision(),
                recall: 100.0 * pooled.recall(),
                mean_f_score: 100.0 * parts.iter().map(|part| of(part).f_score()).sum::<f64>() / parts.len() as f64,
            }
        };
        Ok(CurveRow {
            name: noise.to_string(),
            clouds: parts.len(),
            curves: figures(|part| part.curves),
            corners: figures(|part| part.corners),
            corners_without_facets: figures(|part| part.corners_without_facets),
            parts,
        })
    }
}
