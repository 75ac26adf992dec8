//! The Point Cloud Library's PCD. pcd-rs reads the header. Rows are unpacked here, a column at a time: its own reader
//! allocates for every value, believes any size, and rounds survey coordinates that a header calls 4 bytes.

use std::io::{self, Write};

use pcd_rs::{DataKind, PcdMeta, ValueKind};
use sfd_cloud::{Bounds, Field, Point, Values};

use crate::columns::{self, Column, Endian, Kind};
use crate::error::{Outcome, check_promise, check_size, cut_short};
use crate::names::{self, AXES, COLOUR};
use crate::parts::Layout;
use crate::text::{self, decode, statements};
use crate::words::Words;
use crate::{Document, colour, units};

/// LZF turns 3 bytes into at most 264.
const BEST_RATIO: usize = 88;
/// A comment in the header of a text file whose coordinates have more digits than their declared type.
const DOUBLE: &str = "# x y z are printed in double precision";

/// What a PCD file said that another PCD file can say again.
#[derive(Clone, Debug, Default)]
pub(crate) struct Source {
    /// The width and height of an organised cloud. They hold for as long as no row is dropped.
    pub grid: [usize; 2],
    /// A position, and a quaternion with its real part first.
    pub viewpoint: Option<[f64; 7]>,
    /// The fields with several values a row, which are now `name_0`, `name_1` and so on.
    pub arrays: Vec<(String, usize)>,
}

/// One value of each row.
struct Slot {
    name: String,
    kind: Kind,
    /// Where its field starts in a row, how wide the field is, and where it is in the field, all in bytes.
    place: [usize; 3],
}

pub(crate) fn read(bytes: &[u8]) -> Outcome<Document> {
    let mut data = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let meta = PcdMeta::from_reader(&mut data).map_err(|error| format!("its PCD header is damaged: {error}"))?;
    let (mut slots, mut arrays, mut stride) = (Vec::new(), Vec::new(), 0);
    for field in &meta.field_defs {
        let (kind, count) = (kind(field.kind), field.count as usize);
        check_size(0, count.saturating_add(slots.len()))?;
        for i in 0..count {
            let name =
                if count == 1 || field.is_padding() { field.name.clone() } else { format!("{}_{i}", field.name) };
            slots.push(Slot { name, kind, place: [stride, count * kind.size(), i * kind.size()] });
        }
        arrays.extend((count > 1).then(|| (field.name.clone(), count)));
        stride += count * kind.size();
    }
    let (rows, header) = (meta.num_points as usize, decode(&bytes[..bytes.len() - data.len()]));
    let values = match meta.data {
        _ if rows == 0 => return Ok(Document::default()),
        DataKind::Ascii => {
            let is_double = |slot: &&mut Slot| header.contains(DOUBLE) && AXES.contains(&slot.name.as_str());
            slots.iter_mut().filter(is_double).for_each(|slot| slot.kind = Kind::F64);
            read_ascii(&decode(data), &slots, rows, header.lines().count())?
        }
        DataKind::Binary => {
            check_promise(rows, stride, data.len())?;
            let column = |&Slot { kind, place: [start, _, within], .. }| {
                kind.column(&data[..rows * stride], stride, start + within, Endian::Little)
            };
            slots.iter().map(column).collect()
        }
        DataKind::BinaryCompressed => {
            let data = decompress(data, rows, stride)?;
            let column = |&Slot { kind, place: [start, width, within], .. }| {
                kind.column(&data[rows * start..rows * (start + width)], width, within, Endian::Little)
            };
            slots.iter().map(column).collect()
        }
    };
    let fields = slots.into_iter().zip(values).flat_map(|(slot, values)| unpack_colour(slot, values)).collect();
    let view = &meta.viewpoint;
    let viewpoint = Some([view.tx, view.ty, view.tz, view.qw, view.qx, view.qy, view.qz]);
    let pcd = Source { grid: [meta.width as usize, meta.height as usize], viewpoint, arrays };
    // Writers put the origin there when they know nothing, so only a camera's image is believed in that.
    let scanner = Some([view.tx, view.ty, view.tz]).filter(|&place| place != [0.0; 3] || meta.height > 1);
    let document = names::into_document(fields)?;
    let system = header.lines().find_map(units::of_remark).unwrap_or(document.system);
    Ok(Document { pcd, system, scanners: vec![scanner], ..document })
}

fn kind(kind: ValueKind) -> Kind {
    match kind {
        ValueKind::U8 => Kind::U8,
        ValueKind::U16 => Kind::U16,
        ValueKind::U32 => Kind::U32,
        ValueKind::U64 => Kind::U64,
        ValueKind::I8 => Kind::I8,
        ValueKind::I16 => Kind::I16,
        ValueKind::I32 => Kind::I32,
        ValueKind::I64 => Kind::I64,
        ValueKind::F32 => Kind::F32,
        ValueKind::F64 => Kind::F64,
    }
}

fn read_ascii(text: &str, slots: &[Slot], rows: usize, header_lines: usize) -> Outcome<Vec<Values>> {
    check_promise(rows, slots.len(), text.len())?;
    let mut columns: Vec<Words> = slots.iter().map(|slot| Words::new(slot.kind)).collect();
    let mut held = 0;
    for (number, line) in statements(text) {
        let at_line = |cause: String| format!("line {}: {cause}", header_lines + number);
        let miscounted = || at_line(format!("the header lists {} values a row", slots.len()));
        let mut words = line.split([' ', '\t', ',']).filter(|word| !word.is_empty());
        for column in &mut columns {
            column.push(words.next().ok_or_else(miscounted)?).map_err(at_line)?;
        }
        if words.next().is_some() {
            return Err(miscounted());
        }
        held += 1;
    }
    Words::share_precision(slots.iter().map(|slot| slot.name.as_str()).zip(&mut columns));
    if held < rows { Err(cut_short(rows, held)) } else { Ok(columns.into_iter().map(Words::finish).collect()) }
}

fn decompress(data: &[u8], rows: usize, stride: usize) -> Outcome<Vec<u8>> {
    let compressed = data.first_chunk().and_then(|&size| data.get(8..)?.get(..u32::from_le_bytes(size) as usize));
    let compressed = compressed.ok_or("cut short in its compressed points")?;
    check_promise(rows, stride, compressed.len() * BEST_RATIO)?;
    let plain = lzf::decompress(compressed, rows * stride).ok().filter(|plain| plain.len() == rows * stride);
    plain.ok_or_else(|| format!("its compressed points are damaged, or are not the {rows} that the header promises"))
}

/// The slot as fields: none for padding, three or four for a packed colour, and otherwise itself.
fn unpack_colour(slot: Slot, values: Values) -> Vec<Field> {
    let channels = match slot.name.as_str() {
        "_" => return Vec::new(),
        "rgb" if slot.kind.size() == 4 => 3,
        "rgba" if slot.kind.size() == 4 => 4,
        _ => return vec![Field::new(slot.name, values)],
    };
    // As a float a colour is under 1e-37, or negative if opaque; some writers print the integer under TYPE F.
    let bits =
        |value: f64| if slot.kind.is_float() && value < 1.0 { (value as f32).to_bits() } else { value as i64 as u32 };
    let packed: Vec<u32> = match &values {
        Values::F32(floats) => {
            let integer = |value: f32| (1.0..4.3e9).contains(&value) && value.fract() == 0.0;
            let printed = floats.iter().all(|&value| value == 0.0 || integer(value));
            floats.iter().map(|&value| if printed { value as u32 } else { value.to_bits() }).collect()
        }
        _ => values.numbers().map(bits).collect(),
    };
    let channel = |(name, shift)| Field::new(name, packed.iter().map(|bits| (bits >> shift) as u8).collect::<Vec<_>>());
    COLOUR.into_iter().chain(["alpha"]).zip([16, 8, 0, 24]).take(channels).map(channel).collect()
}

/// A warning, if single precision would move the points by a share of their extent that matters.
pub(crate) fn note_on_precision(points: &[Point]) -> Option<String> {
    let rounding =
        points.as_flattened().iter().map(|&value| (f64::from(value as f32) - value).abs()).fold(0.0, f64::max);
    (rounding > 1e-6 * Bounds::of(points)?.diagonal()).then(|| {
        format!("the file has every digit, but PCL reads single precision, which moves points by up to {rounding:.1e}")
    })
}

pub(crate) fn layout(document: &Document, rows: usize) -> io::Result<Layout<'_>> {
    let (cloud, source, mut head) = (&document.cloud, &document.pcd, Vec::new());
    let mut columns = Column::all(cloud);
    // PCL and Open3D take coordinates of 8 bytes for zeros, so those are declared as 4, and keep their digits as text.
    let ascii = columns[0].kind == Kind::F64;
    for column in columns.iter_mut().filter(|column| matches!(column.values(), Some(Values::Text(_)))) {
        *column = Column::owned(&column.name, column.numbers().collect::<Vec<_>>().into());
    }
    for (at, name) in names::find_normal(&cloud.fields).into_iter().flatten().zip(["normal_x", "normal_y", "normal_z"])
    {
        columns[at + 3].name = name.into();
    }
    if let Some(at) = names::find_colour(&cloud.fields) {
        pack_colour(&mut columns, at.map(|at| at + 3), ascii);
    }
    names::make_distinct(columns.iter_mut().map(|column| &mut column.name), names::one_word);
    let (mut fields, mut rest) = (Vec::new(), columns.as_slice());
    while let [first, ..] = rest {
        let whole = |(name, count): &&(String, usize)| {
            (0..*count).all(|i| rest.get(i).is_some_and(|c| c.name == format!("{name}_{i}") && c.kind == first.kind))
        };
        let (name, count) = source.arrays.iter().find(whole).cloned().unwrap_or((first.name.clone(), 1));
        let letter = first.kind.letter().to_ascii_uppercase();
        let size = if first.values().is_none() { 4 } else { first.kind.size() };
        fields.push([name, size.to_string(), letter.to_string(), count.to_string()]);
        rest = &rest[count..];
    }
    writeln!(head, "# .PCD v0.7 - Point Cloud Data file format")?;
    if ascii {
        writeln!(head, "{DOUBLE}")?;
    }
    if let Some(remark) = units::remark(&document.system) {
        writeln!(head, "# {remark}")?;
    }
    writeln!(head, "VERSION 0.7")?;
    for (i, keyword) in ["FIELDS", "SIZE", "TYPE", "COUNT"].into_iter().enumerate() {
        writeln!(head, "{keyword} {}", fields.iter().map(|field| field[i].as_str()).collect::<Vec<_>>().join(" "))?;
    }
    let [width, height] =
        if source.grid[0].checked_mul(source.grid[1]) == Some(rows) { source.grid } else { [rows, 1] };
    let viewpoint = source.viewpoint.unwrap_or([0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0]).map(|v| v.to_string()).join(" ");
    writeln!(head, "WIDTH {width}\nHEIGHT {height}\nVIEWPOINT {viewpoint}\nPOINTS {rows}")?;
    writeln!(head, "DATA {}", if ascii { "ascii" } else { "binary" })?;
    let body = move |out: &mut dyn Write, first: usize| match ascii {
        true => text::write_rows(out, first..cloud.len(), &columns, ' '),
        false => columns::write_rows(out, first..cloud.len(), &columns),
    };
    Ok(Layout { head, body: Box::new(body) })
}

/// Turns the three colour columns, and any alpha, into PCL's one: a float's bits, or in text an integer.
fn pack_colour(columns: &mut Vec<Column>, at: [usize; 3], ascii: bool) {
    colour::convert(columns, at, Kind::U8);
    let alpha = columns.iter().position(|column| column.name == "alpha" && column.kind == Kind::U8);
    let bytes =
        |row| [Some(at[2]), Some(at[1]), Some(at[0]), alpha].map(|at| at.map_or(0, |at| columns[at].get(row) as u8));
    let packed = (0..columns[0].len()).map(|row| u32::from_le_bytes(bytes(row)));
    columns[at[0]] = match alpha {
        Some(_) => Column::owned("rgba", packed.collect::<Vec<_>>().into()),
        None if ascii => Column::owned("rgb", packed.collect::<Vec<_>>().into()),
        None => Column::owned("rgb", packed.map(f32::from_bits).collect::<Vec<_>>().into()),
    };
    let mut position = 0..;
    columns.retain(|_| ![Some(at[1]), Some(at[2]), alpha].contains(&position.next()));
}
