//! Reading LAS and LAZ.

use std::io::{Cursor, Read, Seek, SeekFrom};
use std::sync::Arc;

use las::raw::{Header, Vlr};
use sfd_cloud::{Bounds, Cloud, Field, Values};

use super::compression::Compressed;
use super::extra::{self, Extra};
use super::grid::{EXACT, Grid};
use super::{EXTRA_BYTES, LASZIP, Source, bytes_at, copc, header, is, slots, system, text};
use crate::columns::{Endian, Kind};
use crate::error::{Outcome, check_size, cut_short};
use crate::files::describe;
use crate::parts::{Sink, whole};
use crate::{Document, names};

pub(crate) fn read(file: &[u8]) -> Outcome<Document> {
    whole(|sink| read_parts(&mut Cursor::new(file), usize::MAX, None, sink))
}

pub(crate) fn promised_rows(file: &mut impl Read) -> Option<usize> {
    header::read(file).ok().as_ref().map(rows_of)
}

fn rows_of(header: &Header) -> usize {
    match header.large_file {
        Some(large) if large.number_of_point_records > 0 => large.number_of_point_records as usize,
        _ => header.number_of_point_records as usize,
    }
}

/// Parts of about `part` rows. Of a COPC file, only those that lie `near` a box.
pub(crate) fn read_parts<R: Read + Seek>(file: &mut R, part: usize, near: Option<Bounds>, sink: Sink) -> Outcome<()> {
    let header = header::read(file)?;
    let length = file.seek(SeekFrom::End(0)).map_err(describe)?;
    let records = read_records(file, &header, length)?;
    let format = header.point_data_record_format & 0x3f;
    let (_, standard) = slots::of_format(format).map_err(|_| format!("point format {format} is unknown"))?;
    let (start, stride) = (u64::from(header.offset_to_point_data), usize::from(header.point_data_record_length));
    if stride < standard || !Grid::of(&header).scale.iter().all(|scale| scale.is_normal()) {
        return Err("its LAS header is damaged".into());
    }
    check_size(0, (stride - standard) / 8)?;
    let rows = rows_of(&header);
    if rows == 0 {
        return Ok(());
    }
    let body = length.checked_sub(start).ok_or("cut short before its points")?;
    let (system, doubt) = system::of(&records);
    // A spatial index and COPC's octree point into this file's own bytes.
    let indexes = |record: &Vlr| text(&record.user_id) == "copc" || is(record, ("LAStools", 30));
    let extras = describe_extras(&records, stride - standard);
    let laszip = records.iter().find(|record| is(record, LASZIP)).map(|record| record.data.clone());
    let wanted = near.and_then(|near| copc::chunks_near(file, (&header, &records, rows), near));
    let kept = records.into_iter().filter(|record| !is(record, LASZIP) && !is(record, EXTRA_BYTES) && !indexes(record));
    let source = Source { header: header.clone(), records: kept.map(Arc::new).collect(), extras };
    let mut give = |data: &[u8]| {
        let mut source = source.clone();
        let cloud = unpack(data, &header, &mut source.extras);
        sink(Document {
            system: system.clone(),
            notes: Vec::from_iter(doubt.clone()),
            las: Some(source),
            ..Document::new(cloud)
        })
    };
    if header.point_data_record_format != format {
        let points = Compressed::new(&laszip.ok_or("its LAZ header is missing")?, format, stride, start)?;
        return points.each(file, rows, part, wanted.as_ref(), &mut give);
    }
    let end = header.evlr.map_or(u64::MAX, |evlr| evlr.start_of_first_evlr.saturating_sub(start));
    let held = body.min(end) as usize / stride;
    if held < rows {
        return Err(cut_short(rows, held));
    }
    for first in (0..rows).step_by(part) {
        let data = bytes_at(file, start + (first * stride) as u64, part.min(rows - first) * stride);
        if !give(&data.ok_or("its points cannot be read")?) {
            break;
        }
    }
    Ok(())
}

/// The rows of plain records. An extra attribute whose name is taken gets another.
fn unpack(data: &[u8], header: &Header, extras: &mut [Extra]) -> Cloud {
    let (slots, standard) = slots::of_format(header.point_data_record_format & 0x3f).unwrap_or_default();
    let (grid, stride) = (Grid::of(header), usize::from(header.point_data_record_length));
    let steps = |record: &[u8]| [0, 1, 2].map(|i| i32::from_le_bytes(record.as_chunks().0[i]));
    let mut cloud = Cloud::new(data.chunks_exact(stride).map(|record| grid.point(steps(record))).collect());
    for slot in &slots {
        let mut values = slot.kind.column(data, stride, slot.offset, Endian::Little);
        if let (Values::U8(bytes), Some((shift, mask))) = (&mut values, slot.bits) {
            bytes.iter_mut().for_each(|byte| *byte = *byte >> shift & mask);
        }
        cloud.fields.push(Field::new(slot.name, values));
    }
    let mut offset = standard;
    for extra in extras {
        for value in 0..extra.names.len() {
            let mut values = extra.kind.column(data, stride, offset, Endian::Little);
            if let Some((scale, shift)) = extra.scaling(value) {
                values = Kind::F64.cast(values.numbers().map(|stored| stored * scale + shift));
            }
            let name = &mut extra.names[value];
            while cloud.field(name).is_some() {
                name.push_str("_2");
            }
            cloud.fields.push(Field::new(if names::is_placeholder(name) { "" } else { name }, values));
            offset += extra.kind.size();
        }
    }
    restore_exact(&mut cloud, &grid);
    cloud
}

/// The variable-length records, and then the extended ones.
fn read_records<R: Read + Seek>(file: &mut R, header: &Header, end: u64) -> Outcome<Vec<Vlr>> {
    let read_one = |file: &mut R, at: &mut u64, extended: bool| {
        // The las crate allocates the length that it reads.
        if extended && u64::from_le_bytes(*bytes_at(file, at.checked_add(20)?, 8)?.first_chunk()?) > end - *at {
            return None;
        }
        file.seek(SeekFrom::Start(*at)).ok()?;
        let record = Vlr::read_from(&mut *file, extended).ok()?;
        *at = file.stream_position().ok()?;
        Some(record)
    };
    let (mut records, mut at) = (Vec::new(), header.header_size.into());
    for _ in 0..header.number_of_variable_length_records {
        records.push(read_one(file, &mut at, false).ok_or("cut short in its variable-length records")?);
    }
    if let Some(evlr) = header.evlr {
        at = evlr.start_of_first_evlr;
        for _ in 0..evlr.number_of_evlrs {
            records.push(read_one(file, &mut at, true).ok_or("cut short before the end of its extended records")?);
        }
    } else if let Some(mut at) = header.start_of_waveform_data_packet_record {
        records.extend(read_one(file, &mut at, true));
    }
    Ok(records)
}

/// What the bytes after the standard ones are. Those that the file does not describe are kept one by one.
fn describe_extras(records: &[Vlr], mut bytes_left: usize) -> Vec<Extra> {
    let described = records.iter().filter(|record| is(record, EXTRA_BYTES));
    let described = described.flat_map(|record| record.data.as_chunks::<{ extra::SIZE }>().0).map_while(Extra::parse);
    let fit = |extra: Extra| {
        bytes_left = bytes_left.checked_sub(extra.size())?;
        Some(extra)
    };
    let mut extras: Vec<Extra> = described.map_while(fit).collect();
    extras.extend((0..bytes_left).map(|byte| Extra::new(&format!("extra_byte_{byte}"), Kind::U8)));
    extras
}

/// Takes back the coordinates that the grid had rounded, except where another program has since moved the point.
fn restore_exact(cloud: &mut Cloud, grid: &Grid) {
    if EXACT.iter().all(|name| cloud.field(name).is_some())
        && let [Some(x), Some(y), Some(z)] = EXACT.map(|name| cloud.remove_field(name))
    {
        for (row, point) in cloud.points.iter_mut().enumerate() {
            let exact = [x.get(row), y.get(row), z.get(row)];
            if grid.steps(&exact) == grid.steps(point) {
                *point = exact;
            }
        }
    }
}
