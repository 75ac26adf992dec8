//! From a line to its cells, and from a cell to its number.

use crate::columns::number;

/// The delimiter that stands for any run of spaces and tabs.
pub(super) const BLANKS: u8 = b' ';

/// The text of a comment line.
pub(super) fn comment(line: &str) -> Option<&str> {
    let line = line.trim_start();
    let marked = (line.starts_with(['#', '%']) && !line.starts_with("#N/A")) || line.starts_with("//");
    marked.then(|| line.trim_start_matches(['#', '%', '/', ' ']))
}

/// Whether a line holds only delimiters, as a spreadsheet's empty row does, or DOS's end-of-file mark.
pub(super) fn is_blank(line: &str) -> bool {
    line.bytes().all(|byte| b" \t,;|\"\x1a".contains(&byte))
}

/// Replaces `cells` with the line's. They lose their padding and outer quotes; inner quotes stay doubled.
pub(super) fn split<'a>(line: &'a str, delimiter: u8, cells: &mut Vec<&'a str>) {
    cells.clear();
    let bytes = line.as_bytes();
    let ends_cell = |byte: u8| byte == delimiter || (delimiter == BLANKS && byte == b'\t');
    let pads = |byte: u8| byte == b' ' || (byte == b'\t' && delimiter != b'\t');
    let mut at = 0;
    while at <= bytes.len() {
        at += bytes[at..].iter().take_while(|&&byte| pads(byte)).count();
        if delimiter == BLANKS && matches!(bytes[at..], [] | [b'#'] | [b'#', b' ', ..] | [b'/', b'/', ..]) {
            return;
        }
        let closed = if bytes.get(at) == Some(&b'"') { closing_quote(bytes, at) } else { None };
        let from = closed.unwrap_or(at);
        let end = bytes[from..].iter().position(|&byte| ends_cell(byte)).map_or(bytes.len(), |length| from + length);
        let cell = line[at..end].trim_end();
        cells.push(if closed == Some(at + cell.len().saturating_sub(1)) { &cell[1..cell.len() - 1] } else { cell });
        at = end + 1;
    }
}

fn closing_quote(bytes: &[u8], opening: usize) -> Option<usize> {
    let mut at = opening + 1;
    loop {
        at += bytes[at..].iter().position(|&byte| byte == b'"')?;
        if bytes.get(at + 1) != Some(&b'"') {
            return Some(at);
        }
        at += 2;
    }
}

/// The cells of one line.
pub(super) fn cells_of(line: &str, delimiter: u8) -> Vec<&str> {
    let mut cells = Vec::new();
    split(line, delimiter, &mut cells);
    cells
}

/// How many cells there are up to the last that holds something.
pub(super) fn filled(cells: &[&str]) -> usize {
    cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
}

/// A cell's number, with a decimal point or comma, and with a typeset minus sign or Fortran's exponent.
pub(super) fn value(cell: &str) -> Option<f64> {
    number(cell).or_else(|| {
        let fortran = cell.contains('.') && (cell.contains("D+") || cell.contains("D-"));
        let plain = |c| match c {
            ',' => '.',
            '−' => '-',
            'D' if fortran => 'e',
            _ => c,
        };
        cell.trim().chars().map(plain).collect::<String>().parse().ok()
    })
}
