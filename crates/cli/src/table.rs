//! The tables of an evaluation.

use sfd_train::{CurveRow, Difference, Estimates, FaceRow, PartRow, Row, ScanRow};

use crate::console::plain;

/// With `heading` over the rows' names.
pub fn points(heading: &str, rows: &[Row]) -> Vec<String> {
    let header = [
        heading,
        "clouds",
        "macro F1",
        "macro FPR",
        "precision",
        "recall",
        "sharp F1",
        "IoU",
        "MCC",
        "sharp FPR",
        "never sharp",
        "AP",
        "95%: macro F1",
        "sharp F1",
        "model",
    ];
    let interval = |ends: Option<[f64; 2]>| ends.map_or("-".into(), |ends| ends.map(percent).join("-"));
    let cells = |row @ Row { name, model, clouds, figures: all, never_sharp: never, average_precision, .. }: &Row| {
        let figures = [all.macro_f1, all.macro_fpr, all.precision, all.recall, all.f1, all.iou, all.mcc, all.fpr];
        let never = format!("{:.2} / {:.2}", never.macro_f1, never.macro_fpr);
        let last = [
            never,
            average_precision.map_or("-".into(), percent),
            interval(row.macro_f1_interval),
            interval(row.f1_interval),
            model.clone(),
        ];
        [name.clone(), clouds.to_string()].into_iter().chain(figures.map(percent)).chain(last).collect()
    };
    let difference = |row: &Row| {
        let Difference { against, estimates: Estimates { macro_f1, f1 } } = row.difference.as_ref()?;
        Some(plain(format!("{}: {} minus {against}: macro F1 {macro_f1:+}, sharp F1 {f1:+}", row.name, row.model)))
    };
    aligned(header, rows.iter().map(cells)).into_iter().chain(rows.iter().filter_map(difference)).collect()
}

pub fn curves(rows: &[CurveRow]) -> Vec<String> {
    let header = [
        "noise",
        "clouds",
        "curves F",
        "precision",
        "recall",
        "corners F",
        "precision",
        "recall",
        "without facets",
        "by part: curves",
        "corners",
        "model",
    ];
    let cells = |CurveRow { name, model, clouds, curves, corners, corners_without_facets: firm, .. }: &CurveRow| {
        let pooled = [curves, corners].into_iter().flat_map(|all| [all.f_score, all.precision, all.recall]);
        let figures = pooled.chain([firm.f_score, curves.mean_f_score, corners.mean_f_score]);
        [name.clone(), clouds.to_string()].into_iter().chain(figures.map(percent)).chain([model.clone()]).collect()
    };
    aligned(header, rows.iter().map(cells))
}

pub fn faces(heading: &str, rows: &[FaceRow]) -> Vec<String> {
    let cells = |row: &FaceRow| {
        let figures =
            [Some(row.iou), row.right_kind, Some(row.faces_ratio), Some(row.spurious), row.curves, row.corners];
        let figures = figures.map(|figure| figure.map_or("-".into(), percent));
        [row.name.clone(), row.clouds.to_string()].into_iter().chain(figures).chain([row.model.clone()]).collect()
    };
    let header =
        [heading, "clouds", "face IoU", "right kind", "found / true", "spurious", "curves F", "corners F", "model"];
    aligned(header, rows.iter().map(cells))
}

pub fn parts(rows: &[PartRow]) -> Vec<String> {
    let cells = |PartRow { name, model, right, traced, faces }: &PartRow| {
        vec![name.clone(), percent(*right), traced.map_or("-".into(), percent), faces.to_string(), model.clone()]
    };
    aligned(["part", "right", "traced", "faces", "model"], rows.iter().map(cells))
}

pub fn scans(rows: &[ScanRow]) -> Vec<String> {
    let cells = |ScanRow { name, model, figures }: &ScanRow| {
        let figures = ScanRow::COLUMNS.map(|column| figures.get(column).copied().map_or("-".into(), percent));
        [name.clone()].into_iter().chain(figures).chain([model.clone()]).collect()
    };
    aligned(
        ["scan"].into_iter().chain(ScanRow::COLUMNS).chain(["model"]).map(|column| column.replace('_', " ")),
        rows.iter().map(cells),
    )
}

fn percent(figure: f64) -> String {
    // Adding zero turns -0 into 0.
    format!("{:.2}", figure + 0.0)
}

/// The first column to the left, and the others to the right.
pub fn aligned(
    header: impl IntoIterator<Item = impl Into<String>>,
    rows: impl Iterator<Item = Vec<String>>,
) -> Vec<String> {
    let header: Vec<String> = header.into_iter().map(Into::into).collect();
    let table: Vec<Vec<String>> =
        [header].into_iter().chain(rows).map(|row| row.into_iter().map(plain).collect()).collect();
    let widths: Vec<usize> = (0..table[0].len())
        .map(|column| table.iter().map(|row| row[column].chars().count()).max().unwrap_or(0))
        .collect();
    let line = |row: &Vec<String>| {
        let figures: String =
            row.iter().zip(&widths).skip(1).map(|(cell, &width)| format!("  {cell:>width$}")).collect();
        format!("{:<width$}{figures}", row[0], width = widths[0])
    };
    table.iter().map(line).collect()
}
