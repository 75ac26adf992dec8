//! Reading LAS and LAZ.

use std::borrow::Cow;
use std::sync::Arc;

use las::raw::{Header, Vlr};
use sfd_cloud::{Cloud, Field, Values};

use super::extra::{self, Extra};
use super::grid::{EXACT, Grid};
use super::{EXTRA_BYTES, LASZIP, Source, compression, header, is, slots, system, text};
use crate::columns::{Endian, Kind};
use crate::error::{Outcome, check_promise, check_size};
use crate::{Document, names};

pub(crate) fn read(file: &[u8]) -> Outcome<Document> {
    let header = header::read(file)?;
    let mut records = read_records(file, &header)?;
    let format = header.point_data_record_format & 0x3f;
    let (slots, standard) = slots::of_format(format).map_err(|_| format!("point format {format} is unknown"))?;
    let (start, stride) = (header.offset_to_point_data as usize, usize::from(header.point_data_record_length));
    let grid = Grid::of(&header);
    if stride < standard || !grid.scale.iter().all(|scale| scale.is_normal()) {
        return Err("its LAS header is damaged".into());
    }
    check_size(0, (stride - standard) / 8)?;
    let rows = match header.large_file {
        Some(large) if large.number_of_point_records > 0 => large.number_of_point_records as usize,
        _ => header.number_of_point_records as usize,
    };
    if rows == 0 {
        return Ok(Document::default());
    }
    let body = file.get(start..).ok_or("cut short before its points")?;
    let data = if header.point_data_record_format == format {
        let end = header.evlr.map_or(usize::MAX, |evlr| (evlr.start_of_first_evlr as usize).saturating_sub(start));
        check_promise(rows, stride, body.len().min(end))?;
        Cow::Borrowed(&body[..rows * stride])
    } else {
        let laszip = records.iter().find(|record| is(record, LASZIP)).ok_or("its LAZ header is missing")?;
        Cow::Owned(compression::decompress(file, start, &laszip.data, format, rows, stride)?)
    };

    let steps = |record: &[u8]| [0, 1, 2].map(|i| i32::from_le_bytes(record.as_chunks().0[i]));
    let mut cloud = Cloud::new(data.chunks_exact(stride).map(|record| grid.point(steps(record))).collect());
    for slot in &slots {
        let mut values = slot.kind.column(&data, stride, slot.offset, Endian::Little);
        if let (Values::U8(bytes), Some((shift, mask))) = (&mut values, slot.bits) {
            bytes.iter_mut().for_each(|byte| *byte = *byte >> shift & mask);
        }
        cloud.fields.push(Field::new(slot.name, values));
    }
    let mut extras = describe_extras(&records, stride - standard);
    let mut offset = standard;
    for extra in &mut extras {
        for value in 0..extra.names.len() {
            let mut values = extra.kind.column(&data, stride, offset, Endian::Little);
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
    let (system, doubt) = system::of(&records);
    // A spatial index and COPC's octree point into this file's own bytes.
    let indexes = |record: &Vlr| text(&record.user_id) == "copc" || is(record, ("LAStools", 30));
    records.retain(|record| !is(record, LASZIP) && !is(record, EXTRA_BYTES) && !indexes(record));
    let las = Some(Source { header, records: records.into_iter().map(Arc::new).collect(), extras });
    Ok(Document { system, notes: Vec::from_iter(doubt), las, ..Document::new(cloud) })
}

/// The variable-length records, and then the extended ones.
fn read_records(file: &[u8], header: &Header) -> Outcome<Vec<Vlr>> {
    let read_one = |rest: &mut &[u8], extended: bool| {
        // The las crate allocates the length that it reads.
        let length = rest.get(20..).and_then(|rest| rest.first_chunk()).map_or(0, |&length| u64::from_le_bytes(length));
        (!extended || length <= rest.len() as u64).then(|| Vlr::read_from(rest, extended).ok()).flatten()
    };
    let mut records = Vec::new();
    let mut rest = file.get(header.header_size.into()..).unwrap_or_default();
    for _ in 0..header.number_of_variable_length_records {
        records.push(read_one(&mut rest, false).ok_or("cut short in its variable-length records")?);
    }
    if let Some(evlr) = header.evlr {
        let mut rest = file.get(evlr.start_of_first_evlr as usize..).unwrap_or_default();
        for _ in 0..evlr.number_of_evlrs {
            records.push(read_one(&mut rest, true).ok_or("cut short before the end of its extended records")?);
        }
    } else if let Some(at) = header.start_of_waveform_data_packet_record {
        records.extend(read_one(&mut file.get(at as usize..).unwrap_or_default(), true));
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
