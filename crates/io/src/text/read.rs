//! Reading a table's rows, in parallel.

use rayon::prelude::*;
use sfd_cloud::{Field, Values};

use super::cells::{cells_of, comment, filled, is_blank, is_grouped, split, value};
use super::layout::{Layout, UNGROUP, at_line, count_on};
use super::{decode, lines};
use crate::Document;
use crate::columns::{Kind, narrowest};
use crate::error::{Outcome, cut_short, quoted};
use crate::names::{self, COLOUR, NORMAL};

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
    let layout = Layout::of(text)?;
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
    let mut columns: Vec<Field> = kept.iter().map(|&at| Field::new(name(at), Vec::<f64>::new())).collect();
    if let Some(user_names) = user_names {
        names::rename(&mut columns, user_names)?;
    } else if columns.len() == 3 && names::find_axes(&[0, 1, 2].map(|at| &columns[at].name)) == [None; 3] {
        columns.iter_mut().for_each(|column| column.name.clear());
    }
    let axes = names::axes_of(&columns).map_err(|cause| format!("{cause}; name them, as in --columns _,x,y,z"))?;
    check_coordinates(text, axes.map(|axis| &table.columns[kept[axis]]))?;
    let unnamed = layout.header.is_none() && user_names.is_none();
    if unnamed && kept.len() > 3 && numbers_the_rows(&table.columns[kept[0]], &table.columns[kept[1]]) {
        return Err("the first column counts the rows; say which are coordinates, as in --columns _,x,y,z".into());
    }
    for (index, (column, &at)) in columns.iter_mut().zip(&kept).enumerate() {
        let tally = std::mem::take(&mut table.columns[at]);
        column.values = if axes.contains(&index) { tally.numbers.into() } else { layout.attribute(at, tally) };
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

fn check_coordinates(text: &str, axes: [&Tally; 3]) -> Outcome<()> {
    if let Some(word) = axes.iter().filter_map(|axis| axis.word).min_by_key(|word| word.as_ptr()) {
        let cure = if is_grouped(word) { format!("; {UNGROUP}") } else { String::new() };
        return Err(at_line(text, word, format!("the coordinate {} is not a number{cure}", quoted(word))));
    }
    match (axes.iter().find_map(|axis| axis.comma), axes.iter().find_map(|axis| axis.point)) {
        (Some(comma), Some(point)) => {
            let (a, b) = (quoted(comma), quoted(point));
            Err(at_line(text, comma, format!("{a} has a comma but {b} a point; use one decimal mark, and no grouping")))
        }
        _ => Ok(()),
    }
}

/// Whether the first column is 1, 2, 3... beside measured values, as in a surveyor's list of points.
fn numbers_the_rows(first: &Tally, second: &Tally) -> bool {
    let counts = first.numbers.windows(2).all(|pair| pair[1] == pair[0] + 1.0);
    counts && first.numbers.len() >= 8 && !first.fractional && second.fractional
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

    fn attribute(&self, at: usize, tally: Tally) -> Values {
        if tally.word.is_none() && (tally.fractional || !tally.verbatim) {
            return if tally.fractional { tally.numbers.into() } else { narrowest(&tally.numbers) };
        }
        fn parse_all<T: std::str::FromStr + ToString>(cells: &[String]) -> Option<Vec<T>> {
            cells.iter().map(|cell| cell.parse().ok().filter(|number: &T| number.to_string() == *cell)).collect()
        }
        let cells = self.strings(|cells| cells[at].into());
        parse_all(&cells).map(Values::I64).or_else(|| parse_all(&cells).map(Values::U64)).unwrap_or(Values::Text(cells))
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
