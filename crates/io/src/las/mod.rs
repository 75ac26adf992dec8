//! LAS and LAZ. The las crate reads and writes headers and records, and laz compresses. Their high-level reader is
//! not used: it keeps only the first extended record, and has no names for extra bytes.

mod compression;
mod copc;
mod extra;
mod grid;
mod header;
mod read;
mod slots;
mod system;
mod write;

use std::io::{Read, Seek, SeekFrom};
use std::sync::Arc;

use las::raw::{Header, Vlr};
pub(crate) use read::{promised_rows, read, read_parts};
pub(crate) use write::write;

/// A record's user and number.
type RecordId = (&'static str, u16);

/// The user of every record about the coordinate system.
const PROJECTION: &str = "LASF_Projection";
/// The bit of the global encoding that says a coordinate system, if any, is WKT.
const USES_WKT: u16 = 16;

const EXTRA_BYTES: RecordId = ("LASF_Spec", 4);
const WAVEFORMS: RecordId = ("LASF_Spec", 65535);
const WKT: RecordId = (PROJECTION, 2112);
const GEO_KEYS: RecordId = (PROJECTION, 34735);
const LASZIP: RecordId = (laz::LazVlr::USER_ID, laz::LazVlr::RECORD_ID);

/// What a LAS file said that another LAS file can say again.
#[derive(Clone, Debug)]
pub(crate) struct Source {
    header: Header,
    /// All but those that describe the layout of this very file.
    records: Vec<Arc<Vlr>>,
    extras: Vec<extra::Extra>,
}

impl Source {
    /// Whether its own records state the document's coordinate system.
    pub fn states_system(&self) -> bool {
        self.records.iter().any(|record| is(record, GEO_KEYS) || (is(record, WKT) && record.data.contains(&b'[')))
    }

    /// Drops its records about the coordinate system, for those of any `other` file.
    pub fn replace_system(&mut self, other: Option<&Self>) {
        // libLAS kept WKT under a name of its own, which PDAL still reads.
        let is_about_it = |record: &&Arc<Vlr>| {
            text(&record.user_id).eq_ignore_ascii_case(PROJECTION) || is(record, ("liblas", WKT.1))
        };
        let theirs = other.iter().flat_map(|other| other.records.iter()).filter(is_about_it);
        self.records = self.records.iter().filter(|record| !is_about_it(record)).chain(theirs).cloned().collect();
        self.header.global_encoding &= !USES_WKT;
        self.header.global_encoding |= other.map_or(0, |other| other.header.global_encoding & USES_WKT);
    }
}

/// So many bytes from a place in a file, if it has them.
fn bytes_at(file: &mut (impl Read + Seek), start: u64, length: usize) -> Option<Vec<u8>> {
    (start.checked_add(length as u64)? <= file.seek(SeekFrom::End(0)).ok()?).then_some(())?;
    let mut bytes = vec![0; length];
    file.seek(SeekFrom::Start(start)).and_then(|_| file.read_exact(&mut bytes)).ok()?;
    Some(bytes)
}

fn is(record: &Vlr, (user, number): RecordId) -> bool {
    record.record_id == number && text(&record.user_id).eq_ignore_ascii_case(user)
}

/// The text in a field that is padded with zeros.
fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next().unwrap_or_default()).trim().into()
}

/// The text, cut or padded with zeros.
fn padded<const N: usize>(text: &str) -> [u8; N] {
    let (mut bytes, length) = ([0; N], text.floor_char_boundary(N));
    bytes[..length].copy_from_slice(&text.as_bytes()[..length]);
    bytes
}
