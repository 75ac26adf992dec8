//! Reading PLY.

use std::io::{Read, Seek, SeekFrom};

use ply_rs_bw::parser::Parser;
use ply_rs_bw::ply::{DefaultElement, Encoding, PropertyType, ScalarType};
use sfd_cloud::Field;

use super::{PREFIX, Source};
use crate::columns::{Endian, Kind};
use crate::error::{Outcome, check_promise, check_size, cut_short, quoted};
use crate::faces::{self, Element, List};
use crate::files::describe;
use crate::parts::Sink;
use crate::text::{decode, statements};
use crate::words::Words;
use crate::{Document, names, units};

/// In bytes. A file with a longer one is read whole.
const LONGEST_HEADER: u64 = 1 << 16;

#[derive(Clone)]
struct Property {
    name: String,
    kind: Kind,
    /// The type of a list's length.
    length: Option<Kind>,
}

/// An element with no rows yet, and what they will hold.
type Table = (Element, Vec<Property>);

pub(crate) fn read(bytes: &[u8]) -> Outcome<Document> {
    let (lines, mut data) = split_header(bytes)?;
    let header = &bytes[..bytes.len() - data.len()];
    let (encoding, tables) = parse_header(&lines)?;
    let mut notes = Vec::new();
    let elements = if encoding == Encoding::Ascii {
        let text = decode(data);
        let mut rows = statements(&text).map(|(number, line)| (number + lines.len(), line));
        let read = |table| read_ascii(table, &mut rows, text.len(), &mut notes);
        tables.into_iter().map(read).collect::<Outcome<Vec<_>>>()?
    } else {
        let endian = if encoding == Encoding::BinaryBigEndian { Endian::Big } else { Endian::Little };
        tables.into_iter().map(|table| read_binary(table, &mut data, endian)).collect::<Outcome<Vec<_>>>()?
    };
    into_document(elements, header, notes)
}

fn into_document(mut elements: Vec<Element>, header: &[u8], notes: Vec<String>) -> Outcome<Document> {
    let vertices = elements.iter().position(|element| element.name == "vertex").ok_or("it has no vertex element")?;
    let Element { mut fields, lists, count, .. } = elements.remove(vertices);
    faces::check(&elements, count)?;
    let unprefixed: Vec<String> = fields.iter().map(|f| f.name.clone()).filter(|n| !n.starts_with(PREFIX)).collect();
    for field in &mut fields {
        if let Some(bare) = field.name.strip_prefix(PREFIX).filter(|bare| !unprefixed.iter().any(|n| n == bare)) {
            field.name = bare.into();
        }
    }
    // As bytes, since nothing says how they are encoded.
    let raw_lines = header.split(|byte| b"\r\n".contains(byte)).map(<[u8]>::trim_ascii);
    let mut remarks: Vec<_> = raw_lines.filter(|line| is_remark(&decode(line))).map(<[u8]>::to_vec).collect();
    let mut document = names::into_document(fields)?;
    remarks.retain(|line| units::of_remark(&decode(line)).map(|system| document.system = system).is_none());
    Ok(Document { notes, lists, elements, ply: Source { remarks, unprefixed }, ..document })
}

/// A binary file's header, byte order and vertices, if those are all that it holds and have no lists.
fn plain_table(file: &mut impl Read) -> Option<(Vec<u8>, Endian, Table)> {
    let mut header = Vec::new();
    file.take(LONGEST_HEADER).read_to_end(&mut header).ok()?;
    let (lines, data) = split_header(&header).ok()?;
    header.truncate(header.len() - data.len());
    let (encoding, mut tables) = parse_header(&lines).ok()?;
    tables.retain(|(element, _)| element.count > 0);
    let table = tables.pop().filter(|(_, properties)| properties.iter().all(|property| property.length.is_none()))?;
    let endian = if encoding == Encoding::BinaryBigEndian { Endian::Big } else { Endian::Little };
    (encoding != Encoding::Ascii && tables.is_empty()).then_some((header, endian, table))
}

pub(crate) fn promised_rows(file: &mut impl Read) -> Option<usize> {
    plain_table(file).map(|(.., (vertices, _))| vertices.count)
}

pub(crate) fn read_parts(file: &mut (impl Read + Seek), rows: usize, sink: Sink) -> Outcome<()> {
    let (header, endian, (vertices, properties)) = plain_table(file).ok_or("its PLY header is damaged")?;
    let stride: usize = properties.iter().map(|property| property.kind.size()).sum();
    let held = (file.seek(SeekFrom::End(0)).map_err(describe)? as usize - header.len()) / stride;
    if held < vertices.count {
        return Err(cut_short(vertices.count, held));
    }
    file.seek(SeekFrom::Start(header.len() as u64)).map_err(describe)?;
    for first in (0..vertices.count).step_by(rows) {
        let count = rows.min(vertices.count - first);
        let mut bytes = vec![0; count * stride];
        file.read_exact(&mut bytes).map_err(describe)?;
        let element =
            read_binary((Element { count, ..vertices.clone() }, properties.clone()), &mut &bytes[..], endian)?;
        if !sink(into_document(vec![element], &header, Vec::new())?) {
            break;
        }
    }
    Ok(())
}

fn is_remark(line: &str) -> bool {
    line.starts_with("comment") || line.starts_with("obj_info")
}

/// The header's lines, and the data after them.
fn split_header(bytes: &[u8]) -> Outcome<(Vec<String>, &[u8])> {
    let (mut lines, mut end) = (Vec::new(), 0);
    let ending = if bytes.starts_with(b"ply\r") && !bytes.starts_with(b"ply\r\n") { b'\r' } else { b'\n' };
    for line in bytes.split_inclusive(|&byte| byte == ending) {
        end += line.len();
        let line = decode(line).trim().to_owned();
        if lines.is_empty() && line != "ply" {
            return Err("it is not a PLY file: the first line is not \"ply\"".into());
        }
        let last = line == "end_header";
        lines.push(line);
        if last {
            return Ok((lines, &bytes[end..]));
        }
    }
    Err("cut short in its header".into())
}

fn parse_header(lines: &[String]) -> Outcome<(Encoding, Vec<Table>)> {
    // ply-rs-bw refuses names such as `foo[0]` and merges repeated ones, so it is given line numbers for names.
    let parser = Parser::<DefaultElement>::new();
    // Nor does it know integers of 64 bits.
    let known = |kind: &str| if long_kind(kind).is_some() { "double".to_owned() } else { kind.to_owned() };
    let mut numbered = String::new();
    for (at, line) in lines.iter().enumerate().filter(|(_, line)| !line.is_empty() && !is_remark(line)) {
        let plain = match line.split_ascii_whitespace().collect::<Vec<_>>().as_slice() {
            ["element", _, count] => format!("element _{at} {count}"),
            ["property", "bool", _] => format!("property uchar _{at}"),
            ["property", "list", length, kind, _] => format!("property list {length} {} _{at}", known(kind)),
            ["property", kind, _] => format!("property {} _{at}", known(kind)),
            _ => line.clone(),
        };
        if parser.read_header_line(&plain).is_err() {
            return Err(format!("line {}: {} is not a PLY header line", at + 1, quoted(line)));
        }
        numbered += &(plain + "\n");
    }
    let header = parser.read_ply_header(&mut numbered.as_bytes()).map_err(|_| "its PLY header is damaged")?;
    let word = |number: &str, from_end: usize| {
        let line = number[1..].parse().ok().and_then(|at: usize| lines.get(at));
        line.and_then(|line| line.split_ascii_whitespace().nth_back(from_end)).unwrap_or_default().to_owned()
    };
    let tables = header.elements.values().map(|element| {
        check_size(0, element.properties.len())?;
        let properties = element.properties.values().map(|property| {
            let (length, item) = match &property.data_type {
                PropertyType::Scalar(item) => (None, item),
                PropertyType::List(length, item) => (Some(kind(length)), item),
            };
            Property {
                name: word(&property.name, 0),
                kind: long_kind(&word(&property.name, 1)).unwrap_or(kind(item)),
                length,
            }
        });
        Ok((Element { name: word(&element.name, 1), count: element.count, ..Element::default() }, properties.collect()))
    });
    let tables = tables.collect::<Outcome<Vec<Table>>>()?;
    Ok((header.encoding, tables.into_iter().filter(|(_, properties)| !properties.is_empty()).collect()))
}

fn long_kind(name: &str) -> Option<Kind> {
    match name {
        "int64" => Some(Kind::I64),
        "uint64" => Some(Kind::U64),
        _ => None,
    }
}

fn kind(scalar: &ScalarType) -> Kind {
    match scalar {
        ScalarType::Char => Kind::I8,
        ScalarType::UChar => Kind::U8,
        ScalarType::Short => Kind::I16,
        ScalarType::UShort => Kind::U16,
        ScalarType::Int => Kind::I32,
        ScalarType::UInt => Kind::U32,
        ScalarType::Float => Kind::F32,
        ScalarType::Double => Kind::F64,
    }
}

impl Property {
    fn add_to(self, element: &mut Element, values: sfd_cloud::Values, ends: Vec<usize>) {
        match self.length {
            Some(_) => element.lists.push(List { name: self.name, ends, values }),
            None => element.fields.push(Field::new(self.name, values)),
        }
    }
}

fn read_ascii<'a>(
    (mut element, properties): Table,
    rows: &mut impl Iterator<Item = (usize, &'a str)>,
    bytes: usize,
    notes: &mut Vec<String>,
) -> Outcome<Element> {
    check_promise(element.count, properties.len(), bytes)?;
    let mut columns: Vec<_> = properties.iter().map(|property| (Words::new(property.kind), Vec::new())).collect();
    let mut surplus = None;
    for row in 0..element.count {
        let (number, line) = rows.next().ok_or_else(|| cut_short(element.count, row))?;
        let at_line = |cause: String| format!("line {number}: {cause}");
        let mut words = line.split_ascii_whitespace();
        let mut next = || words.next().ok_or_else(|| at_line("fewer values than the header lists".into()));
        for (property, (values, ends)) in properties.iter().zip(&mut columns) {
            let mut length = 1;
            if property.length.is_some() {
                length = next()?.parse::<u32>().map_err(|_| at_line("a list has no length".into()))? as usize;
                ends.push(ends.last().unwrap_or(&0) + length);
            }
            for _ in 0..length {
                values.push(next()?).map_err(at_line)?;
            }
        }
        if surplus.is_none() && words.next().is_some() {
            surplus = Some(at_line("more values than the header lists".into()));
        }
    }
    Words::share_precision(properties.iter().zip(&mut columns).map(|(p, (words, _))| (p.name.as_str(), words)));
    match surplus {
        Some(cause) if element.name == "vertex" => return Err(cause),
        Some(cause) => notes.push(format!("{cause}; the surplus of each {} is left out", quoted(&element.name))),
        None => {}
    }
    for (property, (values, ends)) in properties.into_iter().zip(columns) {
        property.add_to(&mut element, values.finish(), ends);
    }
    Ok(element)
}

fn read_binary((mut element, properties): Table, data: &mut &[u8], endian: Endian) -> Outcome<Element> {
    let stride = properties.iter().map(|property| property.length.unwrap_or(property.kind).size()).sum();
    check_promise(element.count, stride, data.len())?;
    if properties.iter().all(|property| property.length.is_none()) {
        let rows = data.split_off(..element.count * stride).unwrap_or_default();
        let mut offset = 0;
        for Property { name, kind, .. } in properties {
            element.fields.push(Field::new(name, kind.column(rows, stride, offset, endian)));
            offset += kind.size();
        }
        return Ok(element);
    }
    let mut columns = vec![(Vec::new(), Vec::new()); properties.len()];
    for row in 0..element.count {
        let mut take = |size: usize| data.split_off(..size).ok_or_else(|| cut_short(element.count, row));
        for (property, (bytes, ends)) in properties.iter().zip(&mut columns) {
            let mut length = 1;
            if let Some(kind) = property.length {
                let digit = |sum: usize, &byte: &u8| sum << 8 | usize::from(byte);
                let digits = take(kind.size())?.iter();
                length = if endian == Endian::Big { digits.fold(0, digit) } else { digits.rfold(0, digit) };
                ends.push(length.saturating_add(*ends.last().unwrap_or(&0)));
            }
            bytes.extend_from_slice(take(length.saturating_mul(property.kind.size()))?);
        }
    }
    for (property, (bytes, ends)) in properties.into_iter().zip(columns) {
        let values = property.kind.column(&bytes, property.kind.size(), 0, endian);
        property.add_to(&mut element, values, ends);
    }
    Ok(element)
}
