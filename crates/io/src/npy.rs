//! NumPy arrays: plain tables, and structured arrays with named fields.

use std::io::{self, Write};

use ndarray_npy::npy::header::{Header, Layout as Order};
use py_literal::Value;
use sfd_cloud::{Field, Values};

use crate::columns::{self, Column, Endian, Kind};
use crate::error::{Outcome, check_promise, check_size, quoted};
use crate::parts::Layout;
use crate::{Document, ReadOptions, coordinates, depth, names, units};

/// An array with more values along an axis holds no point's columns there.
const MOST_CHANNELS: usize = 32;

/// One of NumPy's simple types.
#[derive(Clone, Copy)]
enum Dtype {
    Number(Kind, Endian),
    Half(Endian),
    /// So many characters of four bytes.
    Unicode(usize, Endian),
    Bytes(usize),
    Padding(usize),
}

impl Dtype {
    fn parse(descriptor: &Value) -> Outcome<Self> {
        let text = descriptor.as_string().ok_or("nested fields are not supported")?;
        let endian = if text.starts_with('>') { Endian::Big } else { Endian::Little };
        let mut rest = text.trim_start_matches(['<', '>', '|', '=']).chars();
        let dtype = match (rest.next(), rest.as_str().parse::<u16>().map(usize::from)) {
            (Some('b'), Ok(1)) => Some(Self::Number(Kind::U8, endian)),
            (Some('f'), Ok(2)) => Some(Self::Half(endian)),
            (Some('U'), Ok(length @ 1..)) => Some(Self::Unicode(length, endian)),
            (Some('S'), Ok(length @ 1..)) => Some(Self::Bytes(length)),
            (Some('V'), Ok(length @ 1..)) => Some(Self::Padding(length)),
            (Some(letter), Ok(size)) => {
                let kind = Kind::ALL.into_iter().find(|kind| kind.letter() == letter && kind.size() == size);
                kind.map(|kind| Self::Number(kind, endian))
            }
            _ => None,
        };
        dtype.ok_or_else(|| format!("the type {} is not supported; save it as float32 or float64", quoted(text)))
    }

    fn size(self) -> usize {
        match self {
            Self::Number(kind, _) => kind.size(),
            Self::Half(_) => 2,
            Self::Unicode(length, _) => 4 * length,
            Self::Bytes(length) | Self::Padding(length) => length,
        }
    }

    fn unpack<'a>(self, slices: impl Iterator<Item = &'a [u8]>) -> Option<Values> {
        let text = |slice: &[u8]| -> String {
            let bytes = &slice[..self.size()];
            let Self::Unicode(_, endian) = self else { return String::from_utf8_lossy(bytes).into() };
            Kind::U32.column(bytes, 4, 0, endian).numbers().filter_map(|code| char::from_u32(code as u32)).collect()
        };
        match self {
            Self::Number(kind, endian) => Some(kind.unpack(slices, endian)),
            Self::Half(endian) => {
                let bits = Kind::U16.unpack(slices, endian);
                Some(Kind::F32.cast(bits.numbers().map(|bits| half::f16::from_bits(bits as u16).to_f64())))
            }
            Self::Padding(_) => None,
            _ => Some(Values::Text(slices.map(|slice| text(slice).trim_end_matches('\0').into()).collect())),
        }
    }
}

/// The contents of an NPY file.
pub(crate) struct Array<'a> {
    header: Header,
    data: &'a [u8],
}

impl<'a> Array<'a> {
    pub fn parse(bytes: &'a [u8]) -> Outcome<Self> {
        read_header(bytes).map(|(header, data)| Self { header, data })
    }

    pub fn shape(&self) -> &[usize] {
        &self.header.shape
    }

    pub fn is_structured(&self) -> bool {
        self.header.type_descriptor.is_list()
    }

    /// As points: a table of them, an image of them, or with intrinsics a depth image.
    pub fn document(&self, options: &ReadOptions) -> Outcome<Document> {
        if let [height, width] | [height, width, 1] | [1, height, width] = *self.shape()
            && options.intrinsics.is_some()
            && width > 3
            && height < coordinates::WIDE * width
        {
            return depth::unproject(&self.flat()?, width, options);
        }
        let mut columns = match self.header.type_descriptor.as_list() {
            Some(fields) => read_structured(&self.header, fields, self.data)?,
            None => self.plain_columns(options.columns.is_some())?,
        };
        let axes = coordinates::find(&mut columns, options.columns.as_deref())?;
        if axes.iter().any(|&axis| matches!(columns[axis].values, Values::Text(_))) {
            return Err("its coordinates are text; save them as float32 or float64".into());
        }
        Ok(Document { headerless: self.header.type_descriptor.is_string(), ..names::into_document(columns)? })
    }

    /// Every value, with the last index changing fastest.
    pub fn flat(&self) -> Outcome<Values> {
        self.unpack(product(self.shape()), 1, |row| row)
    }

    fn plain_columns(&self, named: bool) -> Outcome<Vec<Field>> {
        let is_picture = matches!(Dtype::parse(&self.header.type_descriptor)?, Dtype::Number(Kind::U8, _)) && !named;
        let (rows, width, by_column) = match *self.shape() {
            // Three rows of many values are x, y and z, not three points.
            [3, rows] if rows > MOST_CHANNELS => (rows, 3, true),
            [rows, width @ (3..)] => (rows, width, false),
            [(2..), _, (3..)] if is_picture => {
                return Err("it looks like a picture; if it holds points, say so with --columns x,y,z,...".into());
            }
            [height, length, width @ (3..)] if height == 1 || width <= MOST_CHANNELS => {
                (product(&[height, length]), width, false)
            }
            [3, height, length] => (product(&[height, length]), 3, true),
            [_, _, 1] => return Err("a depth image needs --intrinsics FX,FY,CX,CY".into()),
            _ => return Err(format!("its shape is {:?}, but points need N rows of 3 or more columns", self.shape())),
        };
        check_size(0, width)?;
        let (row_step, column_step) = if by_column { (1, rows) } else { (width, 1) };
        let column = |at| Ok(Field::new("", self.unpack(rows, width, |row| row * row_step + at * column_step)?));
        (0..width).map(column).collect()
    }

    /// One value for each of `rows` rows of `width`, from the place that it would have in C's order.
    fn unpack(&self, rows: usize, width: usize, place: impl Fn(usize) -> usize) -> Outcome<Values> {
        let dtype = Dtype::parse(&self.header.type_descriptor)?;
        check_promise(rows, width * dtype.size(), self.data.len())?;
        let reversed = |place: usize| {
            let digit = |(rest, sum): (usize, usize), &length: &usize| (rest / length, sum * length + rest % length);
            self.shape().iter().rev().fold((place, 0), digit).1
        };
        let stored = |row| if self.header.layout.is_fortran() { reversed(place(row)) } else { place(row) };
        let values = dtype.unpack((0..rows).map(|row| &self.data[stored(row) * dtype.size()..]));
        values.ok_or_else(|| "it holds raw bytes; save it as float32 or float64".into())
    }
}

/// The header, and the data after it.
fn read_header(mut bytes: &[u8]) -> Outcome<(Header, &[u8])> {
    // ndarray-npy allocates the length that it reads, and takes twice as long for each level of brackets.
    let (length, rest) = match bytes.strip_prefix(b"\x93NUMPY") {
        Some([1, _, a, b, rest @ ..]) => (u32::from_le_bytes([*a, *b, 0, 0]), rest),
        Some([_, _, a, b, c, d, rest @ ..]) => (u32::from_le_bytes([*a, *b, *c, *d]), rest),
        _ => return Err("it is not a NumPy array file".into()),
    };
    let mut depth = 0i32;
    for byte in rest.get(..length as usize).ok_or("cut short in its header")? {
        depth = (depth + i32::from(b"([{".contains(byte)) - i32::from(b")]}".contains(byte))).max(0);
        if depth > 6 {
            return Err("nested fields are not supported".into());
        }
    }
    let header = Header::from_reader(&mut bytes).map_err(|_| "its NumPy header is damaged")?;
    Ok((header, bytes))
}

fn product(lengths: &[usize]) -> usize {
    lengths.iter().fold(1, |product, &length| product.saturating_mul(length))
}

fn read_structured(header: &Header, fields: &[Value], data: &[u8]) -> Outcome<Vec<Field>> {
    let (mut layout, mut stride) = (Vec::new(), 0);
    for field in fields {
        let Some([Value::String(name), dtype, shape @ ..]) = field.as_tuple().map(Vec::as_slice) else {
            return Err("its NumPy header is damaged".into());
        };
        let lengths = shape.iter().filter_map(Value::as_tuple).flatten().filter_map(Value::as_integer);
        let count = product(&lengths.map(|length| length.try_into().unwrap_or(usize::MAX)).collect::<Vec<_>>());
        check_size(0, count.saturating_add(layout.len()))?;
        let dtype = Dtype::parse(dtype)?;
        for i in 0..count {
            layout.push((if count == 1 { name.clone() } else { format!("{name}_{i}") }, dtype, stride));
            stride += dtype.size();
        }
    }
    let rows = product(&header.shape);
    check_promise(rows, stride, data.len())?;
    let columns = layout.into_iter().filter_map(|(name, dtype, offset)| {
        Some(Field::new(name, dtype.unpack((0..rows).map(|row| &data[row * stride + offset..]))?))
    });
    Ok(columns.collect())
}

/// Writes a plain table if no field has a name, and otherwise a structured array.
pub(crate) fn layout(document: &Document, rows: usize) -> io::Result<Layout<'_>> {
    let (cloud, mut head) = (&document.cloud, Vec::new());
    let mut columns = Column::all(cloud);
    let describe = |kind: Kind| Value::String(format!("<{}{}", kind.letter(), kind.size()));
    let plain = |f: &Field| f.name.is_empty() && columns::fits_f64(&f.values) && !matches!(f.values, Values::Text(_));
    if !units::name_axes(&mut columns, &document.system) && cloud.fields.iter().all(plain) {
        let kind = if columns.iter().all(|column| Kind::F32.holds(column.numbers())) { Kind::F32 } else { Kind::F64 };
        columns.iter_mut().for_each(|column| column.kind = kind);
        write_header(&mut head, describe(kind), vec![rows, columns.len()])?;
        return Ok(Layout {
            head,
            body: Box::new(move |out, first| columns::write_rows(out, first..cloud.len(), &columns)),
        });
    }
    names::make_distinct(columns.iter_mut().map(|column| &mut column.name), str::to_owned);
    let (mut fields, mut offsets, mut stride) = (Vec::new(), Vec::new(), 0);
    for column in &columns {
        let (dtype, size) = if let Some(Values::Text(cells)) = column.values() {
            let length = cells.iter().map(|cell| cell.chars().count()).fold(1, usize::max);
            (Value::String(format!("<U{length}")), 4 * length)
        } else {
            (describe(column.kind), column.kind.size())
        };
        fields.push(Value::Tuple(vec![Value::String(column.name.clone()), dtype]));
        offsets.push(stride);
        stride += size;
    }
    write_header(&mut head, Value::List(fields), vec![rows])?;
    let fill = move |first: usize, block: &mut [u8]| {
        for (column, &offset) in columns.iter().zip(&offsets) {
            let slices = block.chunks_exact_mut(stride).map(|row| &mut row[offset..]);
            let Some(Values::Text(cells)) = column.values() else {
                column.pack(first, slices);
                continue;
            };
            for (cell, slice) in cells[first..].iter().zip(slices) {
                cell.chars().zip(slice.as_chunks_mut().0).for_each(|(c, slot)| *slot = u32::from(c).to_le_bytes());
            }
        }
    };
    Ok(Layout { head, body: Box::new(move |out, first| columns::write_blocks(out, first..cloud.len(), stride, fill)) })
}

pub(crate) fn write_header(out: &mut impl Write, type_descriptor: Value, shape: Vec<usize>) -> io::Result<()> {
    out.write_all(&Header { type_descriptor, layout: Order::Standard, shape }.to_bytes().map_err(io::Error::other)?)
}
