//! From a line to its cells, and from a cell to its number.

use crate::words::number;

/// The delimiter that stands for any run of spaces and tabs.
pub(super) const BLANKS: u8 = b' ';

/// Cells that would pass for the start of a comment.
const SPREADSHEET_ERRORS: [&str; 7] = ["#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"];

/// The text of a comment line.
pub(super) fn comment(line: &str) -> Option<&str> {
    let line = line.trim_start();
    let marked = line.starts_with(['#', '%']) || line.starts_with("//");
    (marked && !SPREADSHEET_ERRORS.iter().any(|error| line.starts_with(error)))
        .then(|| line.trim_start_matches(['#', '%', '/', ' ']))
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
pub(crate) fn value(cell: &str) -> Option<f64> {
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

/// Whether a cell is a number with its thousands set apart, such as `1,234.5`, `1.234,5` or `1 234,5`.
pub(super) fn is_grouped(cell: &str) -> bool {
    let groups: Vec<&str> = cell.trim_start_matches('-').split(['.', ',', '\'', ' ', '\u{a0}', '\u{202f}']).collect();
    let [first, middle @ .., _] = groups.as_slice() else { return false };
    let digits = groups.iter().all(|group| !group.is_empty() && group.bytes().all(|byte| byte.is_ascii_digit()));
    let marked = cell.contains(['.', ',']);
    digits && marked && first.len() <= 3 && !middle.is_empty() && middle.iter().all(|group| group.len() == 3)
}
