//! Writing binary PLY.

use std::io::{self, Write};
use std::ops::Range;

use super::PREFIX;
use crate::columns::{self, Column, Kind};
use crate::faces::List;
use crate::names::{self, DETECTION, NORMAL};
use crate::parts::Layout;
use crate::{Document, colour, units};

pub(crate) fn layout(document: &Document, rows: usize) -> io::Result<Layout<'_>> {
    let mut head = Vec::new();
    let mut tables = vec![("vertex", document.cloud.len(), document.lists.as_slice(), vertex_columns(document))];
    for element in document.elements.iter().filter(|element| element.count > 0) {
        let columns = element.fields.iter().map(|field| Column::borrowed(&field.name, &field.values));
        tables.push((&element.name, element.count, &element.lists, columns.collect()));
    }
    writeln!(head, "ply\nformat binary_little_endian 1.0")?;
    for remark in &document.ply.remarks {
        head.write_all(remark)?;
        writeln!(head)?;
    }
    if let Some(remark) = units::remark(&document.system) {
        writeln!(head, "comment {remark}")?;
    }
    for (number, (name, count, lists, columns)) in tables.iter().enumerate() {
        writeln!(head, "element {name} {}", if number == 0 { rows } else { *count })?;
        for list in *lists {
            let (length, item) = (type_name(length_kind(list)), type_name(Kind::of(&list.values)));
            writeln!(head, "property list {length} {item} {}", list.name)?;
        }
        for column in columns {
            writeln!(head, "property {} {}", type_name(column.kind), column.name)?;
        }
    }
    writeln!(head, "end_header")?;
    // Only a file of one table comes in parts.
    let body = move |out: &mut dyn Write, first: usize| {
        tables.iter().try_for_each(|(_, count, lists, columns)| write_table(out, first..*count, lists, columns))
    };
    Ok(Layout { head, body: Box::new(body) })
}

/// The columns under the names, and in the types, that PLY readers know.
fn vertex_columns(document: &Document) -> Vec<Column<'_>> {
    let fields = &document.cloud.fields;
    let as_it_was = |name: &str| document.ply.had(name) && !DETECTION.contains(&name);
    let mut columns = Column::all(&document.cloud);
    let mut own = vec![0, 1, 2];
    if let Some(at) = names::find_colour(fields) {
        if !as_it_was(&fields[at[0]].name) {
            colour::convert(&mut columns, at.map(|at| at + 3), Kind::U8);
        }
        own.extend(at.map(|at| at + 3));
        own.extend(columns.iter().position(|column| column.name == "alpha"));
    }
    for (at, name) in names::find_normal(fields).into_iter().flatten().zip(NORMAL) {
        columns[at + 3].name = name.into();
        own.push(at + 3);
    }
    names::make_distinct(columns.iter_mut().map(|column| &mut column.name), names::one_word);
    for (at, column) in columns.iter_mut().enumerate() {
        // Few readers know these types, so they are written only where the input had them and needs them.
        if matches!(column.kind, Kind::U64 | Kind::I64) && column.values().is_some_and(columns::fits_f64) {
            column.kind = if Kind::I32.holds(column.numbers()) { Kind::I32 } else { Kind::F64 };
        }
        if !own.contains(&at) && !as_it_was(&column.name) && !column.name.starts_with(PREFIX) {
            column.name.insert_str(0, PREFIX);
        }
    }
    columns
}

fn type_name(kind: Kind) -> &'static str {
    match kind {
        Kind::I8 => "char",
        Kind::U8 => "uchar",
        Kind::I16 => "short",
        Kind::U16 => "ushort",
        Kind::I32 => "int",
        Kind::U32 => "uint",
        Kind::F32 => "float",
        Kind::F64 => "double",
        Kind::I64 => "int64",
        Kind::U64 => "uint64",
    }
}

fn length_kind(list: &List) -> Kind {
    if (0..list.len()).all(|row| list.span(row).len() < 256) { Kind::U8 } else { Kind::U32 }
}

fn write_table(out: &mut dyn Write, rows: Range<usize>, lists: &[List], columns: &[Column]) -> io::Result<()> {
    if lists.is_empty() {
        return columns::write_rows(out, rows, columns);
    }
    let sizes: Vec<_> = lists.iter().map(|list| (length_kind(list).size(), Kind::of(&list.values).size())).collect();
    let mut bytes = Vec::new();
    for row in rows {
        bytes.clear();
        for (list, &(length_size, item_size)) in lists.iter().zip(&sizes) {
            let span = list.span(row);
            bytes.extend_from_slice(&span.len().to_le_bytes()[..length_size]);
            columns::pack(&list.values, span.start, grow(&mut bytes, span.len() * item_size).chunks_mut(item_size));
        }
        for column in columns {
            column.pack(row, std::iter::once(grow(&mut bytes, column.kind.size())));
        }
        out.write_all(&bytes)?;
    }
    Ok(())
}

fn grow(bytes: &mut Vec<u8>, by: usize) -> &mut [u8] {
    let start = bytes.len();
    bytes.resize(start + by, 0);
    &mut bytes[start..]
}
