//! The table of an evaluation.

use sfd_train::Row;

use crate::console::plain;

const COLUMNS: [&str; 10] =
    ["clouds", "macro F1", "macro FPR", "precision", "recall", "sharp F1", "IoU", "MCC", "sharp FPR", "never sharp"];

/// Aligned lines, with `heading` over the rows' names.
pub fn lines(heading: &str, rows: &[Row]) -> Vec<String> {
    let cells = |Row { name, clouds, figures: all, never_sharp: never, .. }: &Row| {
        let figures = [all.macro_f1, all.macro_fpr, all.precision, all.recall, all.f1, all.iou, all.mcc, all.fpr];
        let mut cells = vec![plain(name.clone()), clouds.to_string()];
        cells.extend(figures.map(|figure| format!("{figure:.2}")));
        cells.push(format!("{:.2} / {:.2}", never.macro_f1, never.macro_fpr));
        cells
    };
    let header = [heading].into_iter().chain(COLUMNS).map(String::from).collect();
    let table: Vec<Vec<String>> = [header].into_iter().chain(rows.iter().map(cells)).collect();
    let widths: Vec<usize> = (0..=COLUMNS.len())
        .map(|column| table.iter().map(|row| row[column].chars().count()).max().unwrap_or(0))
        .collect();
    let line = |row: &Vec<String>| {
        let figures: String =
            row.iter().zip(&widths).skip(1).map(|(cell, &width)| format!("  {cell:>width$}")).collect();
        format!("{:<width$}{figures}", row[0], width = widths[0])
    };
    table.iter().map(line).collect()
}
