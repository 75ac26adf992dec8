//! Columns of numbers, to and from the packed rows that files hold.

use std::borrow::Cow;
use std::io::{self, Write};
use std::ops::Range;

use sfd_cloud::{Cloud, Point, Values};

use crate::names::AXES;
use crate::words::number;

/// Rows packed at a time, so that a block stays in cache while each column fills its part.
const BLOCK: usize = 4096;

/// The order of a number's bytes.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Endian {
    Little,
    Big,
}

macro_rules! kinds {
    ($($kind:ident($number:ty)),*) => {
        /// A type of number. The narrower come first.
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub(crate) enum Kind { $($kind),* }

        impl Kind {
            pub const ALL: [Kind; 10] = [$(Kind::$kind),*];

            /// Text counts as `F64`, which is what it becomes where only numbers can be stored.
            pub fn of(values: &Values) -> Self {
                match values { $(Values::$kind(_) => Self::$kind,)* Values::Text(_) => Self::F64 }
            }

            pub fn size(self) -> usize {
                match self { $(Self::$kind => size_of::<$number>()),* }
            }

            pub fn cast(self, numbers: impl Iterator<Item = f64>) -> Values {
                match self { $(Self::$kind => Values::$kind(numbers.map(|v| v as $number).collect())),* }
            }

            /// Whether [`Kind::cast`] would change nothing.
            pub fn holds(self, mut numbers: impl Iterator<Item = f64>) -> bool {
                match self {
                    $(Self::$kind => numbers.all(|v| v as $number as f64 == v || (v.is_nan() && self.is_float()))),*
                }
            }

            /// Unpacks the number at the start of each slice.
            pub fn unpack<'a>(self, slices: impl Iterator<Item = &'a [u8]>, endian: Endian) -> Values {
                match self {
                    $(Self::$kind => Values::$kind(slices.map(|slice| {
                        let bytes = *slice.first_chunk().expect("the caller checked the length");
                        match endian {
                            Endian::Little => <$number>::from_le_bytes(bytes),
                            Endian::Big => <$number>::from_be_bytes(bytes),
                        }
                    }).collect())),*
                }
            }
        }

        /// Packs values, from the row `first` on, into the start of each slice, low byte first.
        pub(crate) fn pack<'a>(values: &Values, first: usize, slices: impl Iterator<Item = &'a mut [u8]>) {
            match values {
                $(Values::$kind(values) => for (value, slice) in values[first..].iter().zip(slices) {
                    slice[..size_of::<$number>()].copy_from_slice(&value.to_le_bytes());
                })*
                Values::Text(cells) => for (cell, slice) in cells[first..].iter().zip(slices) {
                    slice[..8].copy_from_slice(&number(cell).unwrap_or(f64::NAN).to_le_bytes());
                }
            }
        }
    };
}

kinds!(U8(u8), I8(i8), U16(u16), I16(i16), I32(i32), U32(u32), I64(i64), U64(u64), F32(f32), F64(f64));

impl Kind {
    pub fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    /// `u`, `i` or `f`, as NumPy and PCD spell it.
    pub fn letter(self) -> char {
        match self {
            Self::U8 | Self::U16 | Self::U32 | Self::U64 => 'u',
            Self::I8 | Self::I16 | Self::I32 | Self::I64 => 'i',
            Self::F32 | Self::F64 => 'f',
        }
    }

    /// Unpacks the column that starts `offset` bytes into each row of `stride` bytes.
    pub fn column(self, rows: &[u8], stride: usize, offset: usize, endian: Endian) -> Values {
        self.unpack(rows.chunks_exact(stride).map(|row| &row[offset..]), endian)
    }
}

/// The numbers in the narrowest type that holds them all.
pub(crate) fn narrowest(numbers: &[f64]) -> Values {
    let kind = Kind::ALL.into_iter().find(|kind| kind.holds(numbers.iter().copied()));
    kind.unwrap_or(Kind::F64).cast(numbers.iter().copied())
}

/// Whether `f64` holds every value, as it does for all but the longest integers.
pub(crate) fn fits_f64(values: &Values) -> bool {
    !matches!(values, Values::U64(_) | Values::I64(_)) || values.numbers().all(|value| value.abs() < 2f64.powi(53))
}

/// A column on its way into a file.
#[derive(Clone)]
pub(crate) struct Column<'a> {
    pub name: String,
    pub kind: Kind,
    pub data: Data<'a>,
}

#[derive(Clone)]
pub(crate) enum Data<'a> {
    Axis(&'a [Point], usize),
    Values(Cow<'a, Values>),
}

impl<'a> Column<'a> {
    pub fn borrowed(name: &str, values: &'a Values) -> Self {
        Self { name: name.into(), kind: Kind::of(values), data: Data::Values(Cow::Borrowed(values)) }
    }

    pub fn owned(name: &str, values: Values) -> Self {
        Self { name: name.into(), kind: Kind::of(&values), data: Data::Values(Cow::Owned(values)) }
    }

    /// `x`, `y` and `z`, in single precision where that loses nothing, and then the fields.
    pub fn all(cloud: &'a Cloud) -> Vec<Self> {
        let kind = if Kind::F32.holds(cloud.points.as_flattened().iter().copied()) { Kind::F32 } else { Kind::F64 };
        let axes = (0..3).map(|axis| Self { name: AXES[axis].into(), kind, data: Data::Axis(&cloud.points, axis) });
        axes.chain(cloud.fields.iter().map(|field| Self::borrowed(&field.name, &field.values))).collect()
    }

    /// The values of any column but a coordinate.
    pub fn values(&self) -> Option<&Values> {
        if let Data::Values(values) = &self.data { Some(values) } else { None }
    }

    pub fn get(&self, row: usize) -> f64 {
        match &self.data {
            Data::Axis(points, axis) => points[row][*axis],
            Data::Values(values) => values.get(row),
        }
    }

    pub fn len(&self) -> usize {
        match &self.data {
            Data::Axis(points, _) => points.len(),
            Data::Values(values) => values.len(),
        }
    }

    pub fn numbers(&self) -> impl Iterator<Item = f64> + Clone {
        (0..self.len()).map(|row| self.get(row))
    }

    /// Packs rows from `first` on, one into each slice, as this column's kind.
    pub fn pack<'b>(&self, first: usize, slices: impl ExactSizeIterator<Item = &'b mut [u8]>) {
        match self.values() {
            Some(values) if Kind::of(values) == self.kind => pack(values, first, slices),
            _ => pack(&self.kind.cast((first..first + slices.len()).map(|row| self.get(row))), 0, slices),
        }
    }
}

/// Writes rows of `stride` bytes, which `fill` sets a block at a time, given the block's first row.
pub(crate) fn write_blocks(
    out: &mut dyn Write,
    rows: Range<usize>,
    stride: usize,
    fill: impl Fn(usize, &mut [u8]),
) -> io::Result<()> {
    let mut block = Vec::new();
    for first in rows.clone().step_by(BLOCK) {
        block.clear();
        block.resize(stride * BLOCK.min(rows.end - first), 0);
        fill(first, &mut block);
        out.write_all(&block)?;
    }
    Ok(())
}

/// Writes the columns side by side, low byte first.
pub(crate) fn write_rows(out: &mut dyn Write, rows: Range<usize>, columns: &[Column]) -> io::Result<()> {
    let stride = columns.iter().map(|column| column.kind.size()).sum();
    write_blocks(out, rows, stride, |first, block| pack_rows(columns, first, block, stride, 0))
}

/// Packs the columns side by side into a block's rows, from `offset` bytes into each.
pub(crate) fn pack_rows(columns: &[Column], first: usize, block: &mut [u8], stride: usize, mut offset: usize) {
    for column in columns {
        column.pack(first, block.chunks_exact_mut(stride).map(|row| &mut row[offset..]));
        offset += column.kind.size();
    }
}
