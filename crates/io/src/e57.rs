//! E57: every scan, moved by its pose into one cloud. The raw records are read, since the crate's simple points keep
//! few attributes and round those.

use std::io::{Cursor, Read, Seek, SeekFrom};

use e57::{E57Reader, PointCloud, Record, RecordDataType, RecordName, RecordValue, Transform};
use sfd_cloud::vector::cross;
use sfd_cloud::{Cloud, Field, Point};

use crate::columns::narrowest;
use crate::error::{Outcome, check_size, cut_short, quoted};
use crate::names::{COLOUR, NORMAL};
use crate::parts::{Sink, whole};
use crate::{Document, crs, files};

/// The rows since the last part.
#[derive(Default)]
struct Merged {
    points: Vec<Point>,
    columns: Vec<(String, Vec<f64>)>,
    without_position: usize,
}

pub(crate) fn read(bytes: &[u8]) -> Outcome<Document> {
    whole(|sink| read_parts(Cursor::new(bytes), usize::MAX, sink))
}

pub(crate) fn promised_rows(file: impl Read + Seek) -> Option<usize> {
    Some(rows_of(&E57Reader::new(file).ok()?.pointclouds()))
}

fn rows_of(scans: &[PointCloud]) -> usize {
    scans.iter().fold(0, |sum: usize, scan| sum.saturating_add(scan.records as usize))
}

pub(crate) fn read_parts(mut file: impl Read + Seek, rows: usize, sink: Sink) -> Outcome<()> {
    let header = e57::Header::read(&mut file).map_err(|_| "it is not an E57 file, or is cut short in its header")?;
    let length = file.seek(SeekFrom::End(0)).and_then(|end| file.rewind().map(|()| end)).map_err(files::describe)?;
    if header.phys_length > length {
        return Err(format!("cut short: the header promises {} bytes, and there are {length}", header.phys_length));
    }
    let mut reader = E57Reader::new(file).map_err(describe)?;
    let scans = reader.pointclouds();
    check_size(rows_of(&scans).min(rows), 0)?;
    let (empty, mut merged) = (without_rows(&scans, reader.coordinate_metadata()), Merged::default());
    let filled = || scans.iter().enumerate().filter(|(_, scan)| scan.records > 0);
    // Every part has every scan's columns.
    for (_, scan) in filled() {
        let names = scan.prototype.iter().filter_map(|record| field_name(&record.name));
        names.chain((scans.len() > 1).then_some("scan")).for_each(|name| _ = merged.column(name));
    }
    for (number, scan) in filled() {
        let bits: usize = scan.prototype.iter().map(|record| bits(&record.data_type)).sum();
        // The crate never ends on records of no bits.
        let room = (8 * length as usize).checked_div(bits).ok_or("a scan's records hold no data")?;
        if scan.records as usize > room {
            return Err(cut_short(scan.records as usize, room));
        }
        let mut pass_on = |merged: &mut Merged| merged.points.len() < rows || sink(merged.take(&empty));
        if !merged.add(&mut reader, scan, (scans.len() > 1).then_some(number), &mut pass_on)? {
            return Ok(());
        }
    }
    let mut last = merged.take(&empty);
    if merged.without_position > 0 {
        let count = merged.without_position;
        last.notes.push(format!("{count} records that the file marks as having no position are no points"));
    }
    sink(last);
    Ok(())
}

/// What the file says besides its rows.
fn without_rows(scans: &[PointCloud], system: Option<&str>) -> Document {
    // A scan that was merged or exported has a pose too, but no longer its rows and columns or its ranges.
    let scanner = |scan: &PointCloud| {
        let place = scan.transform.as_ref().map(|pose| &pose.translation);
        (scan.has_spherical() || scan.has_row_column()).then(|| place.map_or([0.0; 3], |at| [at.x, at.y, at.z]))
    };
    let mut document = Document { scanners: scans.iter().map(scanner).collect(), ..Document::default() };
    if let Some(system) = system.filter(|system| !system.trim().is_empty()) {
        match crs::parse(system) {
            Some(system) => document.system = system,
            None => {
                document.notes.push(format!("the coordinate system {} is unknown; give it with --crs", quoted(system)))
            }
        }
    }
    document
}

fn describe(error: e57::Error) -> String {
    format!("it is damaged: {error}")
}

fn bits(data_type: &RecordDataType) -> usize {
    match *data_type {
        RecordDataType::Single { .. } => 32,
        RecordDataType::Double { .. } => 64,
        RecordDataType::Integer { min, max } | RecordDataType::ScaledInteger { min, max, .. } => {
            if max > min {
                max.abs_diff(min).ilog2() as usize + 1
            } else {
                0
            }
        }
    }
}

/// The value of an attribute in the scans that lack it.
fn missing(name: &str) -> f64 {
    if COLOUR.contains(&name) { 0.0 } else { f64::NAN }
}

/// The field's name, or none for the parts of a position.
fn field_name(name: &RecordName) -> Option<&str> {
    Some(match name {
        RecordName::Intensity => "intensity",
        RecordName::IsIntensityInvalid => "intensity_invalid",
        RecordName::ColorRed => "red",
        RecordName::ColorGreen => "green",
        RecordName::ColorBlue => "blue",
        RecordName::IsColorInvalid => "colour_invalid",
        RecordName::RowIndex => "row_index",
        RecordName::ColumnIndex => "column_index",
        RecordName::ReturnCount => "return_count",
        RecordName::ReturnIndex => "return_index",
        RecordName::TimeStamp => "time_stamp",
        RecordName::IsTimeStampInvalid => "time_stamp_invalid",
        RecordName::Unknown { name, .. } => {
            ["normalX", "normalY", "normalZ"].iter().position(|normal| normal == name).map_or(name, |axis| NORMAL[axis])
        }
        _ => return None,
    })
}

impl Merged {
    /// Where the column of this name is, which is added if it is new.
    fn column(&mut self, name: &str) -> usize {
        self.columns.iter().position(|(known, _)| known == name).unwrap_or_else(|| {
            self.columns.push((name.into(), Vec::new()));
            self.columns.len() - 1
        })
    }

    /// Gives up its rows, to a document that has none.
    fn take(&mut self, empty: &Document) -> Document {
        let field = |(name, column): &mut (String, _)| Field::new(&*name, narrowest(&std::mem::take::<Vec<_>>(column)));
        let fields = self.columns.iter_mut().map(field).collect();
        Document { cloud: Cloud { points: std::mem::take(&mut self.points), fields }, ..empty.clone() }
    }

    /// Adds a scan's rows, with its `number` if there are several, for as long as `pass_on` wants more.
    fn add(
        &mut self,
        reader: &mut E57Reader<impl Read + Seek>,
        scan: &PointCloud,
        number: Option<usize>,
        pass_on: &mut dyn FnMut(&mut Self) -> bool,
    ) -> Outcome<bool> {
        use RecordName::*;
        let find = |name| scan.prototype.iter().position(|record| record.name == name);
        let triple = |[a, b, c]: [RecordName; 3]| Some([find(a)?, find(b)?, find(c)?]);
        let cartesian = triple([CartesianX, CartesianY, CartesianZ]);
        let position = cartesian.or(triple([SphericalRange, SphericalAzimuth, SphericalElevation]));
        let position = position.ok_or("a scan has no coordinates")?;
        let invalid = find(if cartesian.is_some() { CartesianInvalidState } else { SphericalInvalidState });
        let names: Vec<_> = scan.prototype.iter().map(|record| field_name(&record.name)).collect();
        // For each column, the record that it comes from, or else its value in this scan.
        let source = |(name, _): &(String, _)| match number.filter(|_| name == "scan") {
            Some(number) => Err(number as f64),
            None => names.iter().position(|own| *own == Some(name.as_str())).ok_or(missing(name)),
        };
        let sources: Vec<Result<usize, f64>> = self.columns.iter().map(source).collect();
        let normal = NORMAL.map(|axis| names.iter().position(|&name| name == Some(axis)));
        let stretches: Vec<f64> = scan.prototype.iter().map(|record| colour_stretch(scan, record)).collect();
        let pose = scan.transform.clone().unwrap_or_default();
        let mut row = Vec::new();
        for values in reader.pointcloud_raw(scan).map_err(describe)? {
            row.clear();
            for ((value, record), &stretch) in values.map_err(describe)?.iter().zip(&scan.prototype).zip(&stretches) {
                let value = value.to_f64(&record.data_type).map_err(describe)?;
                row.push(if stretch == 1.0 { value } else { (value * stretch).round() });
            }
            if invalid.is_some_and(|at| row[at] != 0.0) {
                self.without_position += 1;
                continue;
            }
            let local = position.map(|at| row[at]);
            let [x, y, z] = rotate(&pose, if cartesian.is_some() { local } else { from_spherical(local) });
            self.points.push([x + pose.translation.x, y + pose.translation.y, z + pose.translation.z]);
            if let [Some(x), Some(y), Some(z)] = normal {
                [row[x], row[y], row[z]] = rotate(&pose, [row[x], row[y], row[z]]);
            }
            for ((_, column), source) in self.columns.iter_mut().zip(&sources) {
                column.push(source.map_or_else(|value| value, |at| row[at]));
            }
            if !pass_on(self) {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

/// What takes a colour from the scan's own range, such as 0 to 1 or 12 bits, to 8 or 16 bits. 1 for other records.
fn colour_stretch(scan: &PointCloud, record: &Record) -> f64 {
    let limits = scan.color_limits.as_ref();
    let limit: Option<&RecordValue> = match record.name {
        RecordName::ColorRed => limits.and_then(|limits| limits.red_max.as_ref()),
        RecordName::ColorGreen => limits.and_then(|limits| limits.green_max.as_ref()),
        RecordName::ColorBlue => limits.and_then(|limits| limits.blue_max.as_ref()),
        _ => None,
    };
    match limit.and_then(|limit| limit.to_f64(&record.data_type).ok()) {
        Some(full) if full > 0.0 && full != 255.0 => 65535.0 / full,
        _ => 1.0,
    }
}

fn from_spherical([range, azimuth, elevation]: Point) -> Point {
    let level = range * elevation.cos();
    [level * azimuth.cos(), level * azimuth.sin(), range * elevation.sin()]
}

fn rotate(pose: &Transform, v: Point) -> Point {
    let q = &pose.rotation;
    let axis = [q.x, q.y, q.z];
    if axis == [0.0; 3] {
        return v;
    }
    let twice = 2.0 / (q.w * q.w + q.x * q.x + q.y * q.y + q.z * q.z);
    let (once, again) = (cross(axis, v), cross(axis, cross(axis, v)));
    [0, 1, 2].map(|i| v[i] + twice * (q.w * once[i] + again[i]))
}
