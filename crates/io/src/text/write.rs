//! Writing tables, with every number in the fewest digits that read back the same.

use std::fmt::Write as _;
use std::io::{self, Write};
use std::ops::Range;

use rayon::prelude::*;
use sfd_cloud::Values;

use crate::columns::{Column, Kind};
use crate::names::{self, DETECTION};
use crate::parts::Layout;
use crate::{Document, units};

/// Rows that a thread prints at a time.
const BLOCK: usize = 4096;

pub(crate) fn layout<'a>(document: &'a Document, rows: usize, extension: &str) -> io::Result<Layout<'a>> {
    let mut head = Vec::new();
    let (cloud, mut columns) = (&document.cloud, Column::all(&document.cloud));
    let (delimiter, header_mark) = match extension {
        "csv" => (',', ""),
        "tsv" => ('\t', ""),
        _ => (' ', "# "),
    };
    let named = cloud.fields.iter().any(|field| !field.name.is_empty());
    let scored = DETECTION.iter().any(|name| cloud.field(name).is_some());
    if units::name_axes(&mut columns, &document.system)
        || scored
        || (!document.headerless && (named || delimiter != ' '))
    {
        names::make_distinct(columns.iter_mut().map(|column| &mut column.name), str::to_owned);
        let mut header = header_mark.to_owned();
        for column in &columns {
            push_text(&mut header, &column.name, delimiter);
            header.push(delimiter);
        }
        header.pop();
        writeln!(head, "{header}")?;
    }
    if extension == "pts" {
        writeln!(head, "{rows}")?;
    }
    Ok(Layout { head, body: Box::new(move |out, first| write_rows(out, first..cloud.len(), &columns, delimiter)) })
}

/// Writes one line a row.
pub(crate) fn write_rows(
    out: &mut dyn Write,
    rows: Range<usize>,
    columns: &[Column],
    delimiter: char,
) -> io::Result<()> {
    let blocks: Vec<usize> = rows.clone().step_by(BLOCK).collect();
    for batch in blocks.chunks(32) {
        let print = |&first: &usize| print_rows(columns, first..rows.end.min(first + BLOCK), delimiter);
        batch.par_iter().map(print).collect::<Vec<_>>().iter().try_for_each(|text| out.write_all(text.as_bytes()))?;
    }
    Ok(())
}

fn print_rows(columns: &[Column], rows: Range<usize>, delimiter: char) -> String {
    let (mut text, mut digits) = (String::new(), zmij::Buffer::new());
    for row in rows {
        for column in columns {
            match column.values() {
                Some(Values::Text(cells)) => push_text(&mut text, &cells[row], delimiter),
                Some(Values::F32(values)) => text.push_str(digits.format(values[row])),
                Some(Values::U64(values)) => _ = write!(text, "{}", values[row]),
                Some(Values::I64(values)) => _ = write!(text, "{}", values[row]),
                _ if matches!(column.kind, Kind::F32 | Kind::F64) => text.push_str(digits.format(column.get(row))),
                _ => _ = write!(text, "{}", column.get(row) as i64),
            }
            text.push(delimiter);
        }
        text.pop();
        text.push('\n');
    }
    text
}

/// Appends a cell so that it stays one cell, and so that a spreadsheet shows it and does not run it as a formula.
fn push_text(line: &mut String, cell: &str, delimiter: char) {
    let formula = delimiter != ' ' && cell.len() > 1 && cell.starts_with(['=', '+', '-', '@']);
    let guard = if formula && cell.parse::<f64>().is_err() { "'" } else { "" };
    let cell = cell.replace(['\n', '\r'], " ");
    if (cell.is_empty() && delimiter == ' ') || cell.contains([' ', '\t', ',', ';', '|', '"', '#', '/']) {
        line.extend(["\"", guard, &cell.replace('"', "\"\""), "\""]);
    } else {
        line.extend([guard, &cell]);
    }
}
