//! `sfd eval --curves`.

use std::path::Path;

use anyhow::{Context as _, Result, ensure};
use serde::Serialize;
use sfd_curves::{Agreement, Filter};
use sfd_dataset::{Dataset, Noise, Split};
use sfdnet::{Detector, Options};

use crate::Context;

const HEADER: &str = "noise   clouds  curves F  precision  recall  corners F  precision  recall  without facets  by part: curves  corners";

/// A noise level. Its figures are percentages.
#[derive(Serialize)]
struct Row {
    name: String,
    clouds: usize,
    curves: Figures,
    corners: Figures,
    corners_without_facets: Figures,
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
struct Figures {
    f_score: f64,
    precision: f64,
    recall: f64,
    mean_f_score: f64,
}

pub fn run(
    context: &Context,
    (detector, options): (&Detector, &Options),
    data: &Path,
    levels: &[Noise],
    split: Option<Split>,
) -> Result<()> {
    let dataset = Dataset::open(data, &context.read_options())?;
    let split = split.or(dataset.has_split().then_some(Split::Test));
    let level = |noise: Noise| {
        let ids = split.map_or_else(|| dataset.all_ids(noise), |split| dataset.ids(noise, split))?;
        ensure!(!ids.is_empty(), "{}: that split holds no cloud; choose another with --split", data.display());
        let part = |(index, id): (usize, &String)| {
            context.console.progress(&format!("tracing, noise {noise}"), index, Some(ids.len()));
            let (truth, points, file) =
                (dataset.creases(id)?, dataset.load(noise, id)?.points, dataset.file(noise, id)?);
            let detection = detector.detect_with(&points, options).with_context(|| file.display().to_string())?;
            let traced = detection.curves(&points, &Filter::default())?;
            let corners = |corners| Agreement::of_corners(&traced.corners, corners, truth.diagonal);
            Ok(Part {
                id: id.clone(),
                curves: Agreement::of_curves(&traced.curves, &truth.segments, truth.diagonal),
                corners: corners(&truth.corners),
                corners_without_facets: corners(&truth.corners_without_facets),
            })
        };
        Ok(Row::new(noise, ids.iter().enumerate().map(part).collect::<Result<_>>()?))
    };
    let levels = if levels.is_empty() { dataset.levels() } else { levels.to_vec() };
    let rows: Vec<Row> = levels.into_iter().map(level).collect::<Result<_>>()?;
    context.console.result(&rows, [HEADER.into()].into_iter().chain(rows.iter().map(Row::line)))
}

impl Row {
    fn new(noise: Noise, parts: Vec<Part>) -> Self {
        let figures = |of: fn(&Part) -> Agreement| {
            let pooled = parts.iter().map(of).fold(Agreement::default(), |sum, part| sum + part);
            Figures {
                f_score: 100.0 * pooled.f_score(),
                precision: 100.0 * pooled.precision(),
                recall: 100.0 * pooled.recall(),
                mean_f_score: 100.0 * parts.iter().map(|part| of(part).f_score()).sum::<f64>() / parts.len() as f64,
            }
        };
        Self {
            name: noise.to_string(),
            clouds: parts.len(),
            curves: figures(|part| part.curves),
            corners: figures(|part| part.corners),
            corners_without_facets: figures(|part| part.corners_without_facets),
            parts,
        }
    }

    fn line(&self) -> String {
        let Self { name, clouds, curves, corners, corners_without_facets: firm, .. } = self;
        let [curve_cells, corner_cells] =
            [curves, corners].map(|all| format!("{:9.2}  {:9.2}  {:6.2}", all.f_score, all.precision, all.recall));
        format!(
            "{name:7} {clouds:6} {curve_cells}  {corner_cells}  {:14.2}  {:15.2}  {:7.2}",
            firm.f_score, curves.mean_f_score, corners.mean_f_score
        )
    }
}
