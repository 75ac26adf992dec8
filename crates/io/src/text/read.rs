//! Reading a table's rows, in parallel.

use rayon::prelude::*;
use sfd_cloud::{Field, Values};

use super::cells::{BLANKS, cells_of, comment, filled, is_blank, is_grouped, split, value};
use super::layout::{Layout, UNGROUP, at_line, count_on, numbers_columns};
use super::{decode, lines};
use crate::columns::{Kind, narrowest};
use crate::error::{Outcome, cut_short, quoted};
use crate::names::{self, COLOUR, NORMAL};
use crate::{Document, coordinates};

/// Bytes of text that a thread takes at a time.
const BLOCK: usize = 1 << 18;

/// A column's numbers, and the first cell of each sort that decides what the column is.
#[derive(Clone, Default)]
struct Tally<'a> {
    numbers: Vec<f64>,
    filled: bool,
    /// Not every cell is a whole number.
    fractional: bool,
    /// A number would lose something: an identifier's leading zeros, or its last digits.
    verbatim: bool,
    word: Option<&'a str>,
    point: Option<&'a str>,
    comma: Option<&'a str>,
}

#[derive(Default)]
struct Table<'a> {
    columns: Vec<Tally<'a>>,
    /// The first row with more cells than the rest.
    long_row: Option<&'a str>,
    /// The sum of the counts that head further scans.
    counted: usize,
}

pub(crate) fn read(bytes: &[u8], extension: &str, user_names: Option<&[String]>) -> Outcome<Document> {
    let text = &*decode(bytes);
    if text.bytes().take(4096).any(|byte| byte == 0) {
        return Err("it is not text in UTF-8, or in UTF-16 with a byte-order mark".into());
    }
    let layout = Layout::of(text, user_names.is_some())?;
    layout.check_no_total(text)?;
    let mut table = layout.read_table(text)?;
    let rows = table.columns[0].numbers.len();
    let mut notes = Vec::new();
    match layout.count.map(|count| count.saturating_add(table.counted)) {
        Some(count) if count > rows => return Err(cut_short(count, rows)),
        Some(count) if count < rows => notes.push(format!("the file counts {count} points but holds {rows}")),
        _ => {}
    }
    notes.extend(
        layout.titles.first().map(|line| at_line(text, line, format!("{} is taken for a title", quoted(line)))),
    );

    // Margins and doubled delimiters leave columns with neither a name nor a value.
    let name = |at: usize| layout.header.as_ref().map_or("", |(_, names)| &names[at]);
    let kept: Vec<usize> = (0..layout.width).filter(|&at| table.columns[at].filled || !name(at).is_empty()).collect();
    let numbers = |&at: &usize| Field::new(name(at), std::mem::take(&mut table.columns[at].numbers));
    let mut columns: Vec<Field> = kept.iter().map(numbers).collect();
    if user_names.is_none() {
        layout.check_not_ambiguous(text, &columns, &table.columns)?;
    }
    let axes = coordinates::find(&mut columns, user_names)?;
    check_coordinates(text, axes, axes.map(|axis| &table.columns[kept[axis]]), &columns)?;
    let unnamed = layout.header.is_none() && user_names.is_none();
    for (index, (column, &at)) in columns.iter_mut().zip(&kept).enumerate() {
        if !axes.contains(&index) {
            layout.settle_type(at, &table.columns[at], &mut column.values);
        }
        if column.name.contains('\u{fffd}') {
            return Err(format!("the name of column {} is not UTF-8; save the file as UTF-8", at + 1));
        }
        if matches!(&column.values, Values::Text(cells) if cells.iter().any(|cell| cell.contains('\u{fffd}'))) {
            return Err(format!("column {} holds text that is not UTF-8; save the file as UTF-8", at + 1));
        }
    }

    let mut document = names::into_document(columns)?;
    let named_by_format = unnamed && name_by_extension(&mut document.cloud.fields, extension, layout.count.is_some());
    if let Some(line) = table.long_row {
        notes.push(at_line(text, line, "more values than the other rows; they are kept in the field `surplus`"));
        let surplus = layout.strings(|cells| cells[layout.width..].join(" ").trim().into());
        document.cloud.set_field("surplus", surplus.into());
    }
    Ok(Document { notes, headerless: layout.header.is_none() && !named_by_format, ..document })
}

fn check_coordinates(text: &str, axes: [usize; 3], tallies: [&Tally; 3], columns: &[Field]) -> Outcome<()> {
    let is_mostly_words =
        |column: &Field| 2 * column.values.numbers().filter(|value| value.is_nan()).count() > column.values.len();
    if let Some(word) = tallies.iter().filter_map(|axis| axis.word).min_by_key(|word| word.as_ptr()) {
        let cause = at_line(text, word, format!("the coordinate {} is not a number", quoted(word)));
        return Err(match word {
            _ if is_grouped(word) => format!("{cause}; {UNGROUP}"),
            _ if axes.iter().any(|&axis| is_mostly_words(&columns[axis])) => coordinates::with_cure(&cause, columns),
            _ => cause,
        });
    }
    match (tallies.iter().find_map(|axis| axis.comma), tallies.iter().find_map(|axis| axis.point)) {
        (Some(comma), Some(point)) => {
            let (a, b) = (quoted(comma), quoted(point));
            Err(at_line(text, comma, format!("{a} has a comma but {b} a point; use one decimal mark, and no grouping")))
        }
        _ => Ok(()),
    }
}

/// Whether whole numbers are the halves of `12,05,7,30,1,25`: every second has leading zeros, or is a single digit.
fn are_split_numbers(columns: &[Field], tallies: &[Tally]) -> bool {
    if columns.len() < 4 || tallies.iter().take(6).any(|tally| tally.fractional) {
        return false;
    }
    let within = |at: usize, end: f64| columns[at].values.numbers().all(|value| (0.0..end).contains(&value));
    let tenths = columns.len() >= 6 && [1, 3, 5].iter().all(|&at| within(at, 10.0)) && !within(0, 10.0);
    tenths || (tallies[1].verbatim && !tallies[0].verbatim && within(1, f64::INFINITY))
}

/// Names the columns that an extension defines, and says whether it did.
fn name_by_extension(fields: &mut [Field], extension: &str, counted: bool) -> bool {
    let ends_in_colour = fields.last_chunk::<3>().is_some_and(|f| f.iter().all(|f| Kind::of(&f.values) == Kind::U8));
    let names: &[&str] = match (extension, fields.len()) {
        ("pts", 1) if counted => &["intensity"],
        ("pts", 3) if counted && ends_in_colour => &COLOUR,
        ("pts", 4) if counted && ends_in_colour => &["intensity", "red", "green", "blue"],
        ("xyzn", 3) => &NORMAL,
        ("xyzrgb", 3) => &COLOUR,
        _ => &[],
    };
    fields.iter_mut().zip(names).for_each(|(field, &name)| field.name = name.into());
    !names.is_empty()
}

impl<'a> Layout<'a> {
    fn is_row(&self, line: &str) -> bool {
        !is_blank(line) && comment(line).is_none() && self.header.as_ref().is_none_or(|(header, _)| line != *header)
    }

    /// The count on a line that heads another scan.
    fn next_count(&self, line: &str) -> Option<usize> {
        self.count.and_then(|_| count_on(line))
    }

    /// A spreadsheet's closing sum would pass for a point.
    fn check_no_total(&self, text: &str) -> Outcome<()> {
        let last = self.body.rsplit(['\n', '\r']).find(|line| self.is_row(line)).unwrap_or(self.body);
        let sums = |cell: &&str| ["total", "grandtotal", "sum", "mean", "average"].contains(&names::key(cell).as_str());
        if cells_of(last, self.delimiter).first().is_some_and(sums) {
            return Err(at_line(text, last, format!("{} sums the rows up and is no point; remove it", quoted(last))));
        }
        Ok(())
    }

    /// Refuses what only text leaves in doubt, and `--columns` would settle.
    fn check_not_ambiguous(&self, text: &str, columns: &[Field], tallies: &[Tally]) -> Outcome<()> {
        let refuse = |line, cause: &str| Err(coordinates::with_cure(&at_line(text, line, cause), columns));
        let first = lines(self.body).next().unwrap_or_default();
        match &self.header {
            // A sentence such as `# coordinates x y z in metres` may have as many words as there are columns.
            Some((line, names)) if comment(line).is_some() && self.delimiter == BLANKS => {
                let shifted = names::find_axes(names).iter().all(|axis| axis.is_some_and(|at| at > 0));
                let sentence = shifted && !names::is_attribute(&names[0]) && !coordinates::is_whole(&columns[0].values);
                if sentence { refuse(line, "this comment may or may not be a header") } else { Ok(()) }
            }
            None if self.delimiter == b',' && are_split_numbers(columns, tallies) => {
                let cause = "commas seem to be decimal marks as well as delimiters; save it with decimal points or \
                    semicolons, or pass --columns x,y,z,... if these are whole numbers";
                Err(at_line(text, first, cause))
            }
            None if numbers_columns(&cells_of(first, self.delimiter)) && columns[0].values.len() >= 8 => {
                refuse(first, "this may be a point or the columns' numbers; remove it if it is no point")
            }
            _ => Ok(()),
        }
    }

    fn read_table(&self, text: &str) -> Outcome<Table<'a>> {
        let (mut blocks, mut rest) = (Vec::new(), self.body);
        while !rest.is_empty() {
            let line_end = rest.bytes().skip(BLOCK).position(|byte| byte == b'\n' || byte == b'\r');
            let (block, after) = rest.split_at(line_end.map_or(rest.len(), |at| BLOCK + at));
            blocks.push(block);
            rest = after;
        }
        let mut table = Table { columns: vec![Tally::default(); self.width], ..Table::default() };
        for batch in blocks.chunks(64) {
            for part in batch.par_iter().map(|block| self.read_block(block)).collect::<Vec<_>>() {
                let part = part.map_err(|(line, cause)| at_line(text, line, cause))?;
                table.long_row = table.long_row.or(part.long_row);
                table.counted = table.counted.saturating_add(part.counted);
                table.columns.iter_mut().zip(part.columns).for_each(|(column, part)| column.append(part));
            }
        }
        Ok(table)
    }

    fn read_block(&self, block: &'a str) -> Result<Table<'a>, (&'a str, String)> {
        let mut table = Table { columns: vec![Tally::default(); self.width], ..Table::default() };
        let mut cells = Vec::new();
        for line in lines(block).filter(|line| self.is_row(line)) {
            if let Some(count) = self.next_count(line) {
                table.counted = table.counted.saturating_add(count);
                continue;
            }
            split(line, self.delimiter, &mut cells);
            let long = filled(&cells) > self.width;
            // Coordinates with decimal points cannot be the halves of a split number, so the surplus comes after them.
            if cells.len() < self.width || (long && !cells[..3].iter().all(|cell| cell.contains('.'))) {
                if line.matches('"').count() % 2 == 1 {
                    return Err((line, "a quoted cell goes on past the end of the line; remove its line break".into()));
                }
                let (found, width) = (filled(&cells), self.width);
                return Err((line, format!("the rows have {width} values, but {} has {found}", quoted(line))));
            }
            table.long_row = table.long_row.or(long.then_some(line));
            table.columns.iter_mut().zip(&cells).for_each(|(column, cell)| column.push(cell));
        }
        Ok(table)
    }

    /// Goes through the rows again, for what is not a number.
    fn strings(&self, pick: impl Fn(&[&str]) -> String) -> Vec<String> {
        let mut cells = Vec::new();
        let rows = lines(self.body).filter(|line| self.is_row(line) && self.next_count(line).is_none());
        rows.map(|line| {
            split(line, self.delimiter, &mut cells);
            pick(&cells).replace("\"\"", "\"")
        })
        .collect()
    }

    /// Turns an attribute's numbers into the narrowest type that loses nothing of its cells.
    fn settle_type(&self, at: usize, tally: &Tally, values: &mut Values) {
        if tally.word.is_none() && (tally.fractional || !tally.verbatim) {
            if !tally.fractional {
                *values = narrowest(&values.to_f64());
            }
            return;
        }
        fn parse_all<T: std::str::FromStr + ToString>(cells: &[String]) -> Option<Vec<T>> {
            cells.iter().map(|cell| cell.parse().ok().filter(|number: &T| number.to_string() == *cell)).collect()
        }
        let cells = self.strings(|cells| cells[at].into());
        let long = parse_all(&cells).map(Values::I64).or_else(|| parse_all(&cells).map(Values::U64));
        *values = long.unwrap_or(Values::Text(cells));
    }
}

impl<'a> Tally<'a> {
    fn push(&mut self, cell: &'a str) {
        let digits = cell.strip_prefix(['-', '+']).unwrap_or(cell).as_bytes();
        self.filled |= !cell.is_empty();
        if !digits.is_empty() && digits.iter().all(u8::is_ascii_digit) {
            self.verbatim |= digits.len() > 15 || (digits.len() > 1 && digits[0] == b'0');
        } else {
            self.fractional = true;
            self.point = self.point.or_else(|| (digits.contains(&b'.') && !digits.contains(&b'#')).then_some(cell));
        }
        let number = cell.parse().ok().or_else(|| {
            self.comma = self.comma.or_else(|| cell.contains(',').then_some(cell));
            value(cell)
        });
        self.word = self.word.or(number.is_none().then_some(cell));
        self.numbers.push(number.unwrap_or(f64::NAN));
    }

    fn append(&mut self, later: Self) {
        self.numbers.extend(later.numbers);
        self.filled |= later.filled;
        self.fractional |= later.fractional;
        self.verbatim |= later.verbatim;
        self.word = self.word.or(later.word);
        self.point = self.point.or(later.point);
        self.comma = self.comma.or(later.comma);
    }
}
