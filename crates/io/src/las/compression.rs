//! LAZ. The laz crate allocates whatever sizes it reads, so they are checked first.

use std::collections::HashSet;
use std::io::{self, BufWriter, Cursor, Read, Seek, SeekFrom, Write};

use laz::laszip::{ChunkTable, ChunkTableEntry};
use laz::{LasZipDecompressor, LazItemRecordBuilder, LazItemType, LazVlr, ParLasZipCompressor};

use super::bytes_at;
use crate::error::{Outcome, check_size, cut_short};

/// Identical records shrink about a thousandfold; nothing shrinks this much.
const BEST_RATIO: usize = 20_000;
/// Where a LAZ header lists its items, each as a kind, a size and a version of two bytes.
const ITEMS_START: usize = 34;
const WAVE_PACKET: u8 = 9;
const DAMAGED: &str = "its compressed points are damaged";

/// A file's compressed records.
pub(super) struct Compressed {
    vlr: LazVlr,
    /// The oldest files are one stream.
    is_chunked: bool,
    /// Where in the file they begin.
    start: u64,
}

/// A chunk, and where in the file it begins.
type Chunk = (u64, ChunkTableEntry);

impl Compressed {
    pub fn new(vlr: &[u8], format: u8, stride: usize, start: u64) -> Outcome<Self> {
        let is_chunked = vlr.first() != Some(&1);
        let vlr = LazVlr::from_buffer(vlr).map_err(|_| DAMAGED)?;
        let expected = describe(format, stride).map_err(|_| DAMAGED)?;
        let shape = |vlr: &LazVlr| vlr.items().iter().map(|item| (item.item_type(), item.size())).collect::<Vec<_>>();
        if shape(&vlr) == shape(&expected) { Ok(Self { vlr, is_chunked, start }) } else { Err(DAMAGED.into()) }
    }

    /// Gives the plain records of so many `rows`, about `part` at a time, for as long as `give` wants more. Chunks that
    /// start elsewhere than is `wanted` are passed over.
    pub fn each(
        &self,
        file: &mut (impl Read + Seek),
        rows: usize,
        part: usize,
        wanted: Option<&HashSet<u64>>,
        give: &mut dyn FnMut(&[u8]) -> bool,
    ) -> Outcome<()> {
        let length = file.seek(SeekFrom::End(0)).map_err(|_| DAMAGED)?;
        let most = length as usize * BEST_RATIO / self.vlr.items_size() as usize;
        if rows > most {
            return Err(cut_short(rows, most));
        }
        let one = (self.start, ChunkTableEntry { point_count: rows as u64, byte_count: length - self.start });
        let mut chunks = if self.is_chunked { self.chunks(file, length, rows)? } else { vec![one] };
        chunks.retain(|chunk| wanted.is_none_or(|wanted| wanted.contains(&chunk.0)));
        let (mut bytes, mut batch, mut held, mut given) = (Vec::new(), Vec::new(), 0, 0);
        for (number, &(at, chunk)) in chunks.iter().enumerate() {
            let own = bytes_at(file, at, chunk.byte_count as usize).ok_or(DAMAGED)?;
            if self.is_chunked && layered_rows(&own, &self.vlr).ok_or(DAMAGED)? < chunk.point_count {
                return Err(cut_short(rows, given + held));
            }
            bytes.extend(own);
            batch.push(chunk);
            held += chunk.point_count as usize;
            if held >= part || number + 1 == chunks.len() {
                if !give(&self.decompress(&std::mem::take(&mut bytes), &std::mem::take(&mut batch), held)?) {
                    break;
                }
                given += std::mem::take(&mut held);
            }
        }
        Ok(())
    }

    fn decompress(&self, bytes: &[u8], chunks: &[ChunkTableEntry], rows: usize) -> Outcome<Vec<u8>> {
        check_size(rows, 0)?;
        let records = bytemuck::allocation::try_zeroed_vec(rows * self.vlr.items_size() as usize);
        let mut records = records.map_err(|()| format!("it claims {rows} rows, which memory cannot hold"))?;
        let decode = || match self.is_chunked {
            true => laz::par_decompress(bytes, &mut records, &self.vlr, chunks).ok(),
            false => {
                LasZipDecompressor::new(Cursor::new(bytes), self.vlr.clone()).ok()?.decompress_many(&mut records).ok()
            }
        };
        // LAZ has no checksum, and the arithmetic decoder indexes with whatever it decodes.
        std::panic::catch_unwind(std::panic::AssertUnwindSafe(decode)).ok().flatten().ok_or(DAMAGED)?;
        Ok(records)
    }

    /// The chunks that hold exactly `rows` points, in a file of this `length`.
    fn chunks(&self, file: &mut (impl Read + Seek), length: u64, rows: usize) -> Outcome<Vec<Chunk>> {
        let mut offset_at = |at: u64| Some(i64::from_le_bytes(*bytes_at(file, at, 8)?.first_chunk()?));
        // A writer that cannot seek leaves the table's place at the end of the file.
        let table = offset_at(self.start).filter(|&at| at > self.start as i64).or(offset_at(length - 8));
        let table = table.and_then(|at| u64::try_from(at).ok()).filter(|&at| at >= self.start + 8);
        let count = table.and_then(|at| Some(u32::from_le_bytes(*bytes_at(file, at + 4, 4)?.first_chunk()?)));
        let cut = "cut short: the table that ends its compressed points is missing";
        if u64::from(count.ok_or(cut)?) > length {
            return Err(DAMAGED.into());
        }
        file.seek(SeekFrom::Start(self.start)).map_err(|_| cut)?;
        let (mut chunks, mut left, mut at) = (Vec::new(), rows as u64, self.start + 8);
        for chunk in &ChunkTable::read_from(file, &self.vlr).map_err(|_| cut)? {
            let point_count = chunk.point_count.min(left);
            chunks.extend((point_count > 0).then_some((at, ChunkTableEntry { point_count, ..*chunk })));
            (left, at) = (left - point_count, at.saturating_add(chunk.byte_count));
        }
        if left > 0 { Err(cut_short(rows, rows - left as usize)) } else { Ok(chunks) }
    }
}

/// A LAS 1.4 chunk starts with one plain record, its count of points, and the size of each layer. This gives the count
/// if the layers fit the chunk. Older chunks state none, and may hold any number.
fn layered_rows(chunk: &[u8], vlr: &LazVlr) -> Option<u64> {
    let layers = vlr.items().iter().map(|item| match item.item_type() {
        LazItemType::Point14 => 9,
        LazItemType::RGB14 | LazItemType::WavePacket14 => 1,
        LazItemType::RGBNIR14 => 2,
        LazItemType::Byte14(bytes) => usize::from(bytes),
        _ => 0,
    });
    let layers: usize = layers.sum();
    if layers == 0 {
        return Some(u64::MAX);
    }
    let numbers = chunk.get(vlr.items_size() as usize..)?.as_chunks().0.get(..=layers)?;
    let mut numbers = numbers.iter().map(|&number| u64::from(u32::from_le_bytes(number)));
    numbers.next().filter(|_| numbers.sum::<u64>() <= chunk.len() as u64)
}

/// How records of this format and size are compressed.
pub(super) fn describe(format: u8, stride: usize) -> io::Result<LazVlr> {
    let standard = super::slots::of_format(format).map_err(io::Error::other)?.1;
    let items = LazItemRecordBuilder::default_for_point_format_id(format, (stride - standard) as u16);
    let mut bytes = Vec::new();
    LazVlr::from_laz_items(items.map_err(io::Error::other)?).write_to(&mut bytes)?;
    // The laz crate gives the older wave packet version 2, but LASzip knows only 1, which is the same.
    let items = bytes[ITEMS_START..].as_chunks_mut::<6>().0.iter_mut();
    items.filter(|[kind, ..]| *kind == WAVE_PACKET).for_each(|[.., version, _]| *version = 1);
    LazVlr::from_buffer(bytes).map_err(io::Error::other)
}

/// Compresses what `fill` writes.
pub(super) fn compress<W: Write + Seek + Send + Sync>(
    out: W,
    vlr: LazVlr,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    struct Compressing<W>(ParLasZipCompressor<W>);
    impl<W: Write + Seek + Send + Sync> Write for Compressing<W> {
        fn write(&mut self, records: &[u8]) -> io::Result<usize> {
            self.0.compress_many(records).map(|()| records.len())
        }
        fn flush(&mut self) -> io::Result<()> {
            self.0.done().map_err(io::Error::other)
        }
    }
    // Chunks are compressed side by side only if several arrive at once.
    let batch = vlr.items_size() as usize * vlr.chunk_size() as usize * 8;
    let mut compressor = ParLasZipCompressor::new(out, vlr).map_err(io::Error::other)?;
    compressor.reserve_offset_to_chunk_table()?;
    let mut batches = BufWriter::with_capacity(batch.min(1 << 26), Compressing(compressor));
    fill(&mut batches)?;
    batches.flush()
}
