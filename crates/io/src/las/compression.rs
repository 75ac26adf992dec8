//! LAZ. The laz crate allocates whatever sizes it reads, so they are checked first.

use std::io::{self, BufWriter, Cursor, Seek, Write};

use laz::laszip::{ChunkTable, ChunkTableEntry};
use laz::{LasZipDecompressor, LazItemRecordBuilder, LazItemType, LazVlr, ParLasZipCompressor};

use crate::error::{Outcome, check_promise, cut_short};

/// Identical records shrink about a thousandfold; nothing shrinks this much.
const BEST_RATIO: usize = 20_000;
/// Where a LAZ header lists its items, each as a kind, a size and a version of two bytes.
const ITEMS_START: usize = 34;
const WAVE_PACKET: u8 = 9;
const DAMAGED: &str = "its compressed points are damaged";

/// The plain records of a file whose compressed ones begin at `start`.
pub(super) fn decompress(
    file: &[u8],
    start: usize,
    vlr: &[u8],
    format: u8,
    rows: usize,
    stride: usize,
) -> Outcome<Vec<u8>> {
    let unchunked = vlr.first() == Some(&1);
    let vlr = LazVlr::from_buffer(vlr).map_err(|_| DAMAGED)?;
    let expected = describe(format, stride).map_err(|_| DAMAGED)?;
    let shape = |vlr: &LazVlr| vlr.items().iter().map(|item| (item.item_type(), item.size())).collect::<Vec<_>>();
    if shape(&vlr) != shape(&expected) {
        return Err(DAMAGED.into());
    }
    check_promise(rows, stride, file.len() * BEST_RATIO)?;
    let chunks = if unchunked { Vec::new() } else { chunks(file, start, &vlr, rows)? };
    let mut records = vec![0; rows * stride];
    let decode = || {
        if unchunked {
            let mut decompressor = LasZipDecompressor::new(Cursor::new(&file[start..]), vlr.clone()).ok()?;
            return decompressor.decompress_many(&mut records).ok();
        }
        let length: u64 = chunks.iter().map(|chunk| chunk.byte_count).sum();
        laz::par_decompress(&file[start + 8..][..length as usize], &mut records, &vlr, &chunks).ok()
    };
    // LAZ has no checksum, and the arithmetic decoder indexes with whatever it decodes.
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(decode)).ok().flatten().ok_or(DAMAGED)?;
    Ok(records)
}

/// The chunks that hold exactly `rows` points, each known to lie within the file.
fn chunks(file: &[u8], start: usize, vlr: &LazVlr, rows: usize) -> Outcome<Vec<ChunkTableEntry>> {
    let offset_at = |at: usize| Some(i64::from_le_bytes(*file.get(at..)?.first_chunk()?));
    // A writer that cannot seek leaves the table's place at the end of the file.
    let table = offset_at(start).filter(|&at| at > start as i64).or(offset_at(file.len() - 8));
    let table = table.and_then(|at| usize::try_from(at).ok()).filter(|&at| at >= start + 8);
    let count = table.and_then(|at| file.get(at..)?.get(4..)?.first_chunk()).map(|&count| u32::from_le_bytes(count));
    let cut = "cut short: the table that ends its compressed points is missing";
    if count.ok_or(cut)? as usize > file.len() {
        return Err(DAMAGED.into());
    }
    let mut cursor = Cursor::new(file);
    cursor.set_position(start as u64);
    let table = ChunkTable::read_from(cursor, vlr).map_err(|_| cut)?;
    let (mut chunks, mut left, mut data) = (Vec::new(), rows as u64, &file[start + 8..]);
    for chunk in &table {
        if left > 0 {
            let bytes = data.split_off(..chunk.byte_count as usize).ok_or(DAMAGED)?;
            let point_count = chunk.point_count.min(left);
            if point_count > 0 && layered_rows(bytes, vlr).ok_or(DAMAGED)? < point_count {
                break;
            }
            chunks.push(ChunkTableEntry { point_count, byte_count: chunk.byte_count });
            left -= point_count;
        }
    }
    if left > 0 { Err(cut_short(rows, rows - left as usize)) } else { Ok(chunks) }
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
