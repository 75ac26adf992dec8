//! Working out a table's delimiter, header and width from its first lines.

use super::cells::{BLANKS, cells_of, comment, filled, is_blank, is_grouped, value};
use super::lines;
use crate::error::{Outcome, check_size, quoted};
use crate::names::{find_axes, is_attribute};

/// In order of preference, where several split the rows equally well.
const DELIMITERS: [u8; 5] = [b';', b'\t', b'|', b',', BLANKS];
/// How many lines may come before the first point, and how many rows are looked at.
const SAMPLE: usize = 1000;

pub(super) const UNGROUP: &str = "save numbers without thousands separators";

/// The shape of a table.
pub(super) struct Layout<'a> {
    pub delimiter: u8,
    /// The cells in a row.
    pub width: usize,
    /// The header line, and a name for each cell.
    pub header: Option<(&'a str, Vec<String>)>,
    /// The number of points, where a line before them gives it.
    pub count: Option<usize>,
    /// Lines before the points that are no comment, header or count.
    pub titles: Vec<&'a str>,
    /// Everything from the first point on.
    pub body: &'a str,
}

/// Where a piece of `text` starts.
fn offset(text: &str, piece: &str) -> usize {
    piece.as_ptr().addr() - text.as_ptr().addr()
}

/// A cause, headed by the number of the line that holds this piece of `text`.
pub(super) fn at_line(text: &str, piece: &str, cause: impl std::fmt::Display) -> String {
    let before = &text[..offset(text, piece)];
    let breaks = before.matches(['\n', '\r']).count() - before.matches("\r\n").count();
    format!("line {}: {cause}", breaks + 1)
}

/// The number on a line that holds one whole number and no more.
pub(super) fn count_on(line: &str) -> Option<usize> {
    line.trim_end_matches([' ', '\t', ',', ';']).trim().parse().ok()
}

fn numbers_in(line: &str, delimiter: u8) -> usize {
    cells_of(line, delimiter).iter().filter(|cell| !cell.is_empty() && value(cell).is_some()).count()
}

fn names_axes(cells: &[&str]) -> bool {
    !find_axes(cells).contains(&None)
}

/// Whether the cells are 0, 1, 2 and so on, as pandas heads columns that have no names.
pub(super) fn numbers_columns(cells: &[&str]) -> bool {
    cells.iter().zip(0..).all(|(cell, number)| *cell == u32::to_string(&number))
}

impl<'a> Layout<'a> {
    /// A header need not fit the rows if the user has `named` their columns.
    pub fn of(text: &'a str, named: bool) -> Outcome<Self> {
        let head: Vec<&str> = lines(text).filter(|line| !is_blank(line)).take(2 * SAMPLE).collect();
        let uncommented = || head.iter().copied().filter(|line| comment(line).is_none());
        let delimiter = choose_delimiter(&uncommented().collect::<Vec<_>>());
        let is_row = |line: &&str| {
            // pandas heads unnamed columns with their numbers, after an empty cell for its index.
            comment(line).is_none() && numbers_in(line, delimiter) >= 3 && !line.starts_with(",0,1,2")
        };
        let Some(first) = head.iter().position(is_row) else {
            let example = uncommented().find(|line| line.contains(char::is_numeric) && count_on(line).is_none());
            return Err(example.map_or(crate::error::NO_POINTS.into(), |line| {
                let grouped = DELIMITERS.iter().any(|&delimiter| cells_of(line, delimiter).into_iter().any(is_grouped));
                let cure = if grouped { UNGROUP } else { "a point is x, y and z on one line" };
                at_line(text, line, format!("{} does not hold 3 numbers; {cure}", quoted(line)))
            }));
        };
        let rows: Vec<_> = head[first..].iter().copied().filter(is_row).map(|row| cells_of(row, delimiter)).collect();
        let usual = |measure: fn(&[&str]) -> usize| {
            let mut lengths: Vec<usize> = rows.iter().map(|cells| measure(cells)).collect();
            lengths.sort_unstable();
            lengths[lengths.len() / 2]
        };
        let widest = rows.iter().map(|cells| filled(cells)).max().unwrap_or(0);
        let width = usual(|cells| cells.len()).min(widest);
        check_size(0, width)?;
        let body = &text[offset(text, head[first])..];
        let mut layout = Self { delimiter, width, header: None, count: None, titles: Vec::new(), body };
        layout.read_preamble(text, &head[..first], usual(filled)..=usual(|cells| cells.len()), named)?;
        let measured = |cells: &Vec<&str>| cells[..3].iter().any(|cell| cell.contains(['.', ',']));
        if layout.header.is_none() && numbers_columns(&rows[0]) && rows.iter().any(measured) {
            layout.header = Some((head[first], vec![String::new(); width]));
        }
        Ok(layout)
    }

    /// Sorts the lines before the first point into header, count and titles. A header has so many names.
    fn read_preamble(
        &mut self,
        text: &str,
        lines: &[&'a str],
        widths: std::ops::RangeInclusive<usize>,
        named: bool,
    ) -> Outcome<()> {
        let names_on = |line: &'a str| {
            // A comment may introduce the names, as in `# Columns: x y z`.
            let line = comment(line).map_or(line, |text| text.split_once(": ").map_or(text, |(_, names)| names));
            let ways = [self.delimiter].into_iter().chain(DELIMITERS).map(|delimiter| cells_of(line, delimiter));
            ways.into_iter().find(|cells| names_axes(cells)).unwrap_or_else(|| cells_of(line, self.delimiter))
        };
        let fits = |line: &'a str| widths.contains(&filled(&names_on(line)));
        let spoken = |line: &str| comment(line).is_none();
        let candidates = || lines.iter().rev().copied();
        let lists_names = |line: &'a str| {
            let names = names_on(line);
            let marked = self.delimiter != BLANKS && names.iter().all(|name| !name.contains(' '));
            fits(line) && names.iter().all(|name| value(name).is_none()) && (marked || is_attribute(names[0]))
        };
        let header = candidates()
            .find(|&line| names_axes(&names_on(line)) && (spoken(line) || fits(line)))
            .or_else(|| candidates().find(|&line| spoken(line) && fits(line) && numbers_in(line, self.delimiter) == 0))
            .or_else(|| candidates().find(|line| line.starts_with(",0,1,2")))
            .or_else(|| candidates().next().filter(|&line| lists_names(line)));
        for &line in lines.iter().filter(|&&line| spoken(line) && Some(line) != header) {
            let cells = cells_of(line, self.delimiter);
            let numbers = numbers_in(line, self.delimiter);
            if let Some(count) = count_on(line) {
                self.count = Some(count);
            } else if numbers > 0 && (2 * numbers > filled(&cells) || value(cells[0]).is_some()) {
                return Err(at_line(text, line, format!("{} is neither a header nor a point", quoted(line))));
            } else {
                self.titles.push(line);
            }
        }
        let Some(line) = header else { return Ok(()) };
        let names = names_on(line);
        let width = filled(&names);
        if !fits(line) && named {
            self.header = Some((line, vec![String::new(); self.width]));
            return Ok(());
        }
        if !fits(line) {
            let cause = format!("the header names {width} columns, but the rows hold {}", widths.start());
            let commas = self.delimiter == b',' && width < *widths.start();
            let hint = if commas { "; are commas also decimal marks?" } else { "; name them with --columns x,y,z,..." };
            return Err(at_line(text, line, cause + hint));
        }
        self.width = width;
        self.header = Some((line, names[..width].iter().map(|name| name.replace("\"\"", "\"")).collect()));
        Ok(())
    }
}

/// The delimiter that finds the most numbers, unless it finds more only by cutting cells such as `wall 3` apart.
fn choose_delimiter(lines: &[&str]) -> u8 {
    let score = |delimiter| lines.iter().map(|line| numbers_in(line, delimiter)).filter(|&n| n >= 3).sum::<usize>();
    let cells = |delimiter| lines.iter().flat_map(move |line| cells_of(line, delimiter));
    let same_width = |delimiter| {
        let rows = lines.iter().filter(|line| numbers_in(line, delimiter) >= 3);
        let widths: Vec<usize> = rows.map(|line| cells_of(line, delimiter).len()).collect();
        widths.windows(2).all(|pair| pair[0] == pair[1])
    };
    if lines.iter().any(|line| line.contains('\t') && cells_of(line, b'\t').into_iter().any(is_grouped)) {
        return b'\t';
    }
    let marks = DELIMITERS.into_iter().rev().filter(|&delimiter| delimiter != BLANKS);
    let Some((_, best)) = marks.map(|mark| (score(mark), mark)).filter(|&(n, _)| n > 0).max_by_key(|&(n, _)| n) else {
        return BLANKS;
    };
    let several_numbers = |cell: &str| cell.contains(' ') && cell.split_whitespace().all(|word| value(word).is_some());
    let mixed = cells(best).any(several_numbers) && score(BLANKS) > score(best);
    // Runs of tabs that line columns up are no empty cells.
    let aligned = best == b'\t' && !same_width(best) && same_width(BLANKS);
    if mixed || aligned { BLANKS } else { best }
}
