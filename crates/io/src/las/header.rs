//! Headers up to LAS 1.5. The las crate knows 1.4, to which 1.5 only appends the range and the offset of its times.

use std::io::{self, Read, Write};

use las::raw::Header;

use crate::error::Outcome;
use crate::files::describe;

/// Where the minor version is.
const MINOR: usize = 25;
const APPENDED_BY_1_5: usize = 18;

/// A header of 1.5 comes as one of 1.4, with what it appends as its padding. No other keeps any padding.
pub(super) fn read(file: &mut impl Read) -> Outcome<Header> {
    let mut start = Vec::new();
    file.take(u16::MAX.into()).read_to_end(&mut start).map_err(describe)?;
    if !start.starts_with(b"LASF") {
        return Err("it is not a LAS file: it does not start with LASF".into());
    }
    let appended = match start.get(MINOR - 1..=MINOR) {
        Some([1, 0..=4]) | None => 0,
        Some([1, 5]) => {
            start[MINOR] = 4;
            APPENDED_BY_1_5
        }
        Some(_) => return Err("its version is none of LAS 1.0 to 1.5; convert it with `las2las`".into()),
    };
    let mut header = Header::read_from(&start[..]).map_err(|_| "cut short in its header")?;
    header.padding.resize(appended, 0);
    Ok(header)
}

/// Writes a header of 1.4, or of 1.5 if it has that one's padding.
pub(super) fn write(out: &mut impl Write, header: &Header) -> io::Result<()> {
    let mut bytes = Vec::new();
    header.write_to(&mut bytes).map_err(io::Error::other)?;
    bytes[MINOR] += u8::from(!header.padding.is_empty());
    out.write_all(&bytes)
}
