//! E57: every scan, moved by its pose into one cloud. The raw records are read, since the crate's simple points keep
//! few attributes and round those.

use std::io::Cursor;

use e57::{E57Reader, PointCloud, Record, RecordDataType, RecordName, RecordValue, Transform};
use sfd_cloud::vector::cross;
use sfd_cloud::{Cloud, Field, Point};

use crate::Document;
use crate::columns::narrowest;
use crate::crs;
use crate::error::{Outcome, check_size, cut_short, quoted};
use crate::names::{COLOUR, NORMAL};

type Reader<'a> = E57Reader<Cursor<&'a [u8]>>;

/// The scans so far.
#[derive(Default)]
struct Merged {
    points: Vec<Point>,
    columns: Vec<(String, Vec<f64>)>,
    without_position: usize,
}

pub(crate) fn read(bytes: &[u8]) -> Outcome<Document> {
    let header = e57::Header::read(&mut &*bytes).map_err(|_| "it is not an E57 file, or is cut short in its header")?;
    if header.phys_length > bytes.len() as u64 {
        return Err(format!(
            "cut short: the header promises {} bytes, and there are {}",
            header.phys_length,
            bytes.len()
        ));
    }
    let mut reader = E57Reader::new(Cursor::new(bytes)).map_err(describe)?;
    let scans = reader.pointclouds();
    check_size(scans.iter().fold(0, |sum: usize, scan| sum.saturating_add(scan.records as usize)), 0)?;
    let mut merged = Merged::default();
    for (number, scan) in scans.iter().enumerate().filter(|(_, scan)| scan.records > 0) {
        let bits: usize = scan.prototype.iter().map(|record| bits(&record.data_type)).sum();
        // The crate never ends on records of no bits.
        let room = (8 * bytes.len()).checked_div(bits).ok_or("a scan's records hold no data")?;
        if scan.records as usize > room {
            return Err(cut_short(scan.records as usize, room));
        }
        merged.add(&mut reader, scan)?;
        if scans.len() > 1 {
            let at = merged.column("scan");
            merged.columns[at].1.resize(merged.points.len(), number as f64);
        }
        for (name, column) in &mut merged.columns {
            column.resize(merged.points.len(), missing(name));
        }
    }
    let fields = merged.columns.into_iter().map(|(name, column)| Field::new(name, narrowest(&column))).collect();
    let mut document = Document::new(Cloud { points: merged.points, fields });
    // A scan that was merged or exported has a pose too, but no longer its rows and columns or its ranges.
    let scanner = |scan: &e57::PointCloud| {
        let place = scan.transform.as_ref().map(|pose| &pose.translation);
        (scan.has_spherical() || scan.has_row_column()).then(|| place.map_or([0.0; 3], |at| [at.x, at.y, at.z]))
    };
    document.scanners = scans.iter().map(scanner).collect();
    if let Some(system) = reader.coordinate_metadata().filter(|system| !system.trim().is_empty()) {
        match crs::parse(system) {
            Some(system) => document.system = system,
            None => {
                document.notes.push(format!("the coordinate system {} is unknown; give it with --crs", quoted(system)))
            }
        }
    }
    if merged.without_position > 0 {
        document.notes.push(format!(
            "{} records that the file marks as having no position are no points",
            merged.without_position
        ));
    }
    Ok(document)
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
    /// Where the column of this name is. A new one has no value for the earlier scans.
    fn column(&mut self, name: &str) -> usize {
        self.columns.iter().position(|(known, _)| known == name).unwrap_or_else(|| {
            self.columns
                .push((name.into(), if name == "scan" { Vec::new() } else { vec![missing(name); self.points.len()] }));
            self.columns.len() - 1
        })
    }

    fn add(&mut self, reader: &mut Reader, scan: &PointCloud) -> Outcome<()> {
        use RecordName::*;
        let find = |name| scan.prototype.iter().position(|record| record.name == name);
        let triple = |[a, b, c]: [RecordName; 3]| Some([find(a)?, find(b)?, find(c)?]);
        let cartesian = triple([CartesianX, CartesianY, CartesianZ]);
        let position = cartesian.or(triple([SphericalRange, SphericalAzimuth, SphericalElevation]));
        let position = position.ok_or("a scan has no coordinates")?;
        let invalid = find(if cartesian.is_some() { CartesianInvalidState } else { SphericalInvalidState });
        let names: Vec<_> = scan.prototype.iter().map(|record| field_name(&record.name)).collect();
        let first_of_name = |&at: &usize| !names[..at].contains(&names[at]);
        let targets: Vec<_> =
            (0..names.len()).filter(first_of_name).filter_map(|at| Some((at, self.column(names[at]?)))).collect();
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
            targets.iter().for_each(|&(at, column)| self.columns[column].1.push(row[at]));
        }
        Ok(())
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
