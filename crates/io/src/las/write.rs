//! Writing LAS 1.4 and LAZ, or 1.5 if the input was.

use std::io::{self, Seek, Write};

use las::raw::header::{Evlr, LargeFile};
use las::raw::vlr::RecordLength;
use las::raw::{Header, Vlr};
use sfd_cloud::{Bounds, is_finite};

use super::extra::{self, Extra, NAME_LENGTH};
use super::grid::{EXACT, Grid};
use super::slots::{self, FIRST_EXTENDED, Slot};
use super::{EXTRA_BYTES, LASZIP, RecordId, Source, USES_WKT, WAVEFORMS, WKT, compression, header, is, padded};
use crate::columns::{self, Column, Kind};
use crate::names::{self, DESCRIPTOR, DETECTION};
use crate::parts::{Feed, Misfit};
use crate::{Document, colour, units};

const COMPRESSED: u8 = 0x80;
/// The degrees in a step of the extended formats' scan angle.
const ANGLE_STEP: f64 = 0.006;

/// Where everything goes in a point's record.
struct Plan<'a> {
    format: u8,
    grid: Grid,
    standard: Vec<(Slot, Column<'a>)>,
    extras: Vec<Extra>,
    extra_columns: Vec<Column<'a>>,
    extras_start: usize,
    stride: usize,
}

/// What the header says of the points that were written.
#[derive(Default)]
struct Totals {
    rows: u64,
    by_return: [u64; 16],
    bounds: Option<Bounds>,
}

/// With a `feed`, its rows are written, and the document is only an example of them.
pub(crate) fn write<W: Write + Seek + Send + Sync>(
    out: &mut W,
    document: &Document,
    feed: Option<Feed>,
    compress: bool,
) -> io::Result<()> {
    let plan = Plan::of(document)?;
    let mut header = plan.header(document)?;
    let mut records = Vec::new();
    let mut source = document.las.clone();
    let wkt = document.system.wkt.clone().or_else(|| units::local_wkt(&document.system));
    if let Some(wkt) = wkt.filter(|_| !source.as_ref().is_some_and(Source::states_system)) {
        source.iter_mut().for_each(|source| source.replace_system(None));
        records.push(record(WKT, format!("{wkt}\0").into_bytes()));
        header.global_encoding |= USES_WKT;
    }
    if plan.extras.len() * extra::SIZE > u16::MAX.into() {
        return Err(io::Error::other("LAS has room for 341 extra fields; write another format"));
    }
    if !plan.extras.is_empty() {
        records.push(record(EXTRA_BYTES, plan.extras.iter().flat_map(|extra| extra.description).collect()));
    }
    let laszip = compress.then(|| compression::describe(plan.format, plan.stride)).transpose()?;
    if let Some(laszip) = &laszip {
        let mut data = Vec::new();
        laszip.write_to(&mut data)?;
        records.push(record(LASZIP, data));
        header.point_data_record_format |= COMPRESSED;
    }
    let (early, late): (Vec<_>, Vec<_>) = source
        .iter()
        .flat_map(|source| source.records.iter().map(AsRef::as_ref))
        .chain(&records)
        .partition(|record| matches!(record.record_length_after_header, RecordLength::Vlr(_)));

    header::write(out, &header)?;
    early.iter().try_for_each(|record| record.write_to(&mut *out)).map_err(io::Error::other)?;
    header.number_of_variable_length_records = early.len() as u32;
    header.offset_to_point_data = out.stream_position()? as u32;
    let mut totals = Totals::default();
    let fill = |out: &mut dyn Write| {
        let Some(feed) = feed else { return plan.write_points(out, document, 0, &mut totals) };
        feed(&mut |part| match Plan::of(part)? {
            own if own.agrees_with(&plan) => own.write_points(out, part, document.cloud.len(), &mut totals),
            _ => Err(io::Error::other(Misfit)),
        })
    };
    match laszip {
        Some(laszip) => compression::compress(&mut *out, laszip, fill)?,
        None => fill(out)?,
    }
    plan.sum_up(&totals, &mut header);
    let start_of_first_evlr = out.stream_position()?;
    header.evlr = (!late.is_empty()).then_some(Evlr { start_of_first_evlr, number_of_evlrs: late.len() as u32 });
    for record in late {
        if is(record, WAVEFORMS) {
            header.start_of_waveform_data_packet_record = Some(out.stream_position()?);
        }
        record.write_to(&mut *out).map_err(io::Error::other)?;
    }
    out.rewind()?;
    header::write(out, &header)
}

fn record((user, record_id): RecordId, data: Vec<u8>) -> Vlr {
    let length = u16::try_from(data.len()).map_or(RecordLength::Evlr(data.len() as u64), RecordLength::Vlr);
    Vlr { user_id: padded(user), record_id, record_length_after_header: length, data, ..Vlr::default() }
}

/// The input's own point format, or the one with slots for these fields; with room for colours if there are any.
fn choose_format(document: &Document) -> u8 {
    let has = |name: &str| document.cloud.fields.iter().any(|field| names::key(&field.name) == name);
    let fits_legacy = || {
        let (columns, (slots, _)) = (Column::all(&document.cloud), slots::of_format(0).unwrap_or_default());
        let mut narrow = slots.iter().filter(|slot| slot.bits.is_some() || slot.kind == Kind::I8);
        narrow.all(|slot| find(&columns, slot.name).is_none_or(|at| fits(slot, &columns[at])))
    };
    let plain = match &document.las {
        Some(source) => source.header.point_data_record_format & 0x3f,
        None if has("scananglerank") && document.system.wkt.is_none() && fits_legacy() => u8::from(has("gpstime")),
        None if has("nir") => 8,
        None => FIRST_EXTENDED,
    };
    match (plain, names::find_colour(&document.cloud.fields)) {
        (0 | 1, Some(_)) => plain + 2,
        (4 | 6 | 9, Some(_)) => plain + 1,
        _ => plain,
    }
}

fn find(columns: &[Column], name: &str) -> Option<usize> {
    columns.iter().position(|column| names::key(&column.name) == names::key(name))
}

fn fits(slot: &Slot, column: &Column) -> bool {
    (column.kind == slot.kind || slot.kind.holds(column.numbers()))
        && slot.bits.is_none_or(|(_, largest)| column.numbers().all(|value| value <= largest.into()))
}

/// Turns a scan angle in degrees into the extended formats' steps. Where that rounds it, the original stays too.
fn convert_scan_angle(columns: &mut Vec<Column>) {
    let Some(at) = find(columns, "scan_angle").or(find(columns, "scan_angle_rank")) else { return };
    // A table that was made from such a format has the steps already, under these very names.
    let in_steps = columns[at].name == "scan_angle" && columns.iter().any(|column| column.name == "scanner_channel");
    if in_steps || columns[at].numbers().any(|angle| angle.abs() > 180.0) {
        return;
    }
    let steps: Vec<f64> = columns[at].numbers().map(|angle| angle / ANGLE_STEP).collect();
    if steps.iter().all(|steps| (steps - steps.round()).abs() < 1e-3) {
        columns.remove(at);
    }
    columns.insert(0, Column::owned("scan_angle", Kind::I16.cast(steps.into_iter().map(f64::round))));
}

impl<'a> Plan<'a> {
    fn of(document: &'a Document) -> io::Result<Self> {
        let (cloud, source) = (&document.cloud, document.las.as_ref());
        let format = choose_format(document);
        let (slots, extras_start) = slots::of_format(format).map_err(io::Error::other)?;
        let own_grid = source.map(|source| Grid::of(&source.header)).filter(|grid| grid.holds(&cloud.points));
        let grid = own_grid.unwrap_or_else(|| Grid::fit(&cloud.points));
        let mut columns = Column::all(cloud);
        let axes: Vec<Column> = columns.drain(..3).collect();
        let mut plan = Self {
            format,
            grid,
            standard: Vec::new(),
            extras: Vec::new(),
            extra_columns: Vec::new(),
            extras_start,
            stride: 0,
        };

        if let Some(at) =
            names::find_colour(&cloud.fields).filter(|at| source.is_none() || columns[at[0]].kind != Kind::U16)
        {
            colour::convert(&mut columns, at, Kind::U16);
        }
        if source.is_none() && format >= FIRST_EXTENDED {
            convert_scan_angle(&mut columns);
        }
        source.iter().flat_map(|source| &source.extras).for_each(|extra| plan.keep_extra(extra, &mut columns));
        let mut taken: Vec<String> =
            slots.iter().map(|slot| slot.name).chain(["X", "Y", "Z"]).map(String::from).collect();
        slots.into_iter().for_each(|slot| plan.fill_slot(slot, &mut columns, document));
        if !cloud.points.iter().all(is_finite) || (own_grid.is_none() && !grid.holds(&cloud.points)) {
            columns.extend(axes.into_iter().zip(EXACT).map(|(axis, name)| Column { name: name.into(), ..axis }));
        }
        taken.extend(plan.extras.iter().flat_map(|extra| extra.names.clone()));
        // Long names leave room for the number that tells them apart.
        let shorten = |name: &str| {
            name[..if name.len() > NAME_LENGTH { name.floor_char_boundary(NAME_LENGTH - 4) } else { name.len() }]
                .to_owned()
        };
        names::make_distinct(taken.iter_mut().chain(columns.iter_mut().map(|column| &mut column.name)), shorten);
        plan.extras.extend(columns.iter().map(|column| Extra::new(&column.name, column.kind)));
        plan.extra_columns.extend(columns);
        plan.stride = extras_start + plan.extras.iter().map(Extra::size).sum::<usize>();
        Ok(plan)
    }

    /// Stores one of the input's extra attributes as the input did, if its fields are still there and are not ours.
    fn keep_extra(&mut self, extra: &Extra, columns: &mut Vec<Column<'a>>) {
        let stored = extra.names.iter().enumerate().map(|(value, name)| {
            let ours = DETECTION.iter().chain(&DESCRIPTOR).any(|ours| ours == name);
            let column = columns.iter().find(|column| column.name == *name && !name.is_empty() && !ours)?;
            let Some((scale, offset)) = extra.scaling(value) else {
                return (column.kind == extra.kind).then(|| column.clone());
            };
            let steps = column.numbers().map(|real| (real - offset) / scale);
            let steps = extra.kind.cast(steps.map(|steps| if extra.kind.is_float() { steps } else { steps.round() }));
            Some(Column::owned(name, steps))
        });
        if let Some(stored) = stored.collect::<Option<Vec<_>>>() {
            columns.retain(|column| !extra.names.contains(&column.name));
            self.extra_columns.extend(stored);
            self.extras.push(extra.clone());
        }
    }

    /// Moves the column of the slot's name into it, if all its values fit. Otherwise that column stays, for extra bytes.
    fn fill_slot(&mut self, slot: Slot, columns: &mut Vec<Column<'a>>, document: &Document) {
        let points = &document.cloud.points;
        let own = |values| Column::owned(slot.name, values);
        let column = match (find(columns, slot.name), slot.name) {
            (Some(at), _) if fits(&slot, &columns[at]) => Column { kind: slot.kind, ..columns.remove(at) },
            (Some(at), "intensity") => {
                let finite = columns[at].numbers().filter(|value| value.is_finite());
                let (low, high) = finite.fold((0.0, 1.0), |(low, high), value| (value.min(low), value.max(high)));
                own(slot.kind.cast(columns[at].numbers().map(|value| (65535.0 * (value - low) / (high - low)).round())))
            }
            (_, "return_number" | "number_of_returns") => own(vec![1u8; points.len()].into()),
            (_, "withheld") => own(points.iter().map(|p| u8::from(!is_finite(p))).collect::<Vec<_>>().into()),
            _ => return,
        };
        self.standard.push((slot, column));
    }

    /// Whether both lay out a record alike.
    fn agrees_with(&self, other: &Plan) -> bool {
        let shape = |plan: &Plan| {
            let extras = Vec::from_iter(plan.extras.iter().map(|extra| extra.description));
            (plan.format, plan.grid.scale, plan.grid.offset, extras)
        };
        shape(self) == shape(other)
    }

    /// The header, but for its totals and the places of the records.
    fn header(&self, document: &Document) -> io::Result<Header> {
        let (grid, version) = (self.grid, las::Version::new(1, 4));
        let mut header = document.las.as_ref().map_or_else(Header::default, |source| source.header.clone());
        [header.x_scale_factor, header.y_scale_factor, header.z_scale_factor] = grid.scale;
        [header.x_offset, header.y_offset, header.z_offset] = grid.offset;
        if !document.las.as_ref().is_some_and(Source::states_system) && self.format >= FIRST_EXTENDED {
            header.global_encoding |= USES_WKT;
        }
        Ok(Header {
            version,
            header_size: version.header_size() + header.padding.len() as u16,
            generating_software: padded("sfd"),
            point_data_record_format: self.format,
            point_data_record_length: self
                .stride
                .try_into()
                .map_err(|_| io::Error::other("too many fields for LAS"))?,
            large_file: Some(LargeFile::default()),
            start_of_waveform_data_packet_record: None,
            ..header
        })
    }

    fn sum_up(&self, &Totals { rows, by_return, bounds }: &Totals, header: &mut Header) {
        let Bounds { min, max } = bounds.unwrap_or_default();
        let [low, high] = [min, max].map(|corner| self.grid.point(self.grid.steps(&corner)));
        ([header.min_x, header.min_y, header.min_z], [header.max_x, header.max_y, header.max_z]) = (low, high);
        let legacy =
            |count: u64| if self.format < FIRST_EXTENDED && rows <= u32::MAX.into() { count as u32 } else { 0 };
        header.number_of_point_records = legacy(rows);
        header.number_of_points_by_return = std::array::from_fn(|i| legacy(by_return[i + 1]));
        let number_of_points_by_return = std::array::from_fn(|i| by_return[i + 1]);
        header.large_file = Some(LargeFile { number_of_point_records: rows, number_of_points_by_return });
    }

    /// Writes the rows from `start` on.
    fn write_points(
        &self,
        out: &mut dyn Write,
        document: &Document,
        start: usize,
        totals: &mut Totals,
    ) -> io::Result<()> {
        let (points, stride) = (&document.cloud.points, self.stride);
        totals.rows += (points.len() - start) as u64;
        totals.bounds = totals.bounds.into_iter().chain(Bounds::of(&points[start..])).reduce(Bounds::join);
        for (_, column) in self.standard.iter().filter(|(slot, _)| slot.name == "return_number") {
            column.numbers().skip(start).for_each(|number| totals.by_return[number as usize] += 1);
        }
        columns::write_blocks(out, start..points.len(), stride, |first, block| {
            for (record, point) in block.chunks_exact_mut(stride).zip(&points[first..]) {
                record[..12].copy_from_slice(self.grid.steps(point).map(i32::to_le_bytes).as_flattened());
            }
            for (slot, column) in &self.standard {
                let slices = block.chunks_exact_mut(stride).map(|record| &mut record[slot.offset..]);
                match slot.bits {
                    Some((shift, _)) => {
                        slices.zip(first..).for_each(|(at, row)| at[0] |= (column.get(row) as u8) << shift)
                    }
                    None => column.pack(first, slices),
                }
            }
            columns::pack_rows(&self.extra_columns, first, block, stride, self.extras_start);
        })
    }
}
