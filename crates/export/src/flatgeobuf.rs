//! FlatGeobuf, without an index. The numbers of fields and types are those of its schema.

use std::collections::BTreeMap;
use std::io::{self, Write};

use flatbuffers::{FlatBufferBuilder, field_index_to_field_offset as field};
use serde_json::Value;
use sfd_cloud::{CoordinateSystem, Point};

use crate::Drawing;
use crate::gis::{Feature, Geometry, features};

const MAGIC: &[u8] = b"fgb\x03fgb\x01";

pub(crate) const POINT: u8 = 1;
pub(crate) const LINE: u8 = 2;
pub(crate) const POLYGON: u8 = 3;

/// Each attribute's name and type.
type Columns = BTreeMap<String, u8>;

/// The features of one `kind` of geometry. GeoPandas refuses a file that has z and mixes kinds.
pub(crate) fn write(drawing: &Drawing, kind: u8, mut out: impl Write) -> io::Result<()> {
    let features = || features(drawing).filter(|feature| rings(&feature.geometry).0 == kind);
    let (mut columns, mut count) = (Columns::new(), 0);
    for Feature { attributes, .. } in features() {
        columns.extend(attributes.into_iter().map(|(name, value)| (name, encoded(&value).0)));
        count += 1;
    }
    let mut builder = FlatBufferBuilder::new();
    header(&mut builder, kind, &columns, count, drawing.system);
    out.write_all(&[MAGIC, builder.finished_data()].concat())?;
    for own in features() {
        builder.reset();
        feature(&mut builder, &own, &columns);
        out.write_all(builder.finished_data())?;
    }
    Ok(())
}

/// A value's column type, and its bytes.
fn encoded(value: &Value) -> (u8, Vec<u8>) {
    match (value.as_bool(), value.as_i64(), value.as_f64(), value.as_str().unwrap_or_default()) {
        (Some(flag), ..) => (2, vec![flag.into()]),
        (_, Some(whole), ..) => (7, whole.to_le_bytes().into()),
        (_, _, Some(number), _) => (10, number.to_le_bytes().into()),
        (.., text) => (11, [&(text.len() as u32).to_le_bytes(), text.as_bytes()].concat()),
    }
}

fn header(builder: &mut FlatBufferBuilder, kind: u8, columns: &Columns, count: usize, system: &CoordinateSystem) {
    let column = |(name, &kind): (&String, &u8)| {
        let (name, table) = (builder.create_string(name), builder.start_table());
        builder.push_slot_always(field(0), name);
        builder.push_slot_always(field(1), kind);
        builder.end_table(table)
    };
    let columns: Vec<_> = columns.iter().map(column).collect();
    let columns = builder.create_vector(&columns);
    let crs = system.wkt.as_ref().map(|wkt| {
        let (wkt, table) = (builder.create_string(wkt), builder.start_table());
        builder.push_slot(field(1), system.epsg().unwrap_or(0) as i32, 0);
        builder.push_slot_always(field(4), wkt);
        builder.end_table(table)
    });
    let (has_z, index_node_size, table) = (true, 0u16, builder.start_table());
    builder.push_slot_always(field(2), kind);
    builder.push_slot_always(field(3), has_z);
    builder.push_slot_always(field(7), columns);
    builder.push_slot_always(field(8), count as u64);
    builder.push_slot_always(field(9), index_node_size);
    crs.into_iter().for_each(|crs| builder.push_slot_always(field(10), crs));
    let table = builder.end_table(table);
    builder.finish_size_prefixed(table, None);
}

/// A geometry's kind, and its runs of points.
fn rings(geometry: &Geometry) -> (u8, Vec<&[Point]>) {
    match geometry {
        Geometry::Point(point) => (POINT, vec![std::slice::from_ref(point)]),
        Geometry::Line(points) => (LINE, vec![points]),
        Geometry::Polygon(rings) => (POLYGON, rings.iter().map(Vec::as_slice).collect()),
    }
}

fn feature(builder: &mut FlatBufferBuilder, Feature { geometry, attributes }: &Feature, columns: &Columns) {
    let (kind, rings) = rings(geometry);
    let ends: Vec<u32> =
        (1..=rings.len()).map(|count| rings[..count].iter().map(|ring| ring.len() as u32).sum()).collect();
    let points = rings.concat();
    let ends = builder.create_vector(&ends);
    let xy = builder.create_vector(&points.iter().flat_map(|point| [point[0], point[1]]).collect::<Vec<_>>());
    let z = builder.create_vector(&points.iter().map(|point| point[2]).collect::<Vec<_>>());
    let table = builder.start_table();
    if rings.len() > 1 {
        builder.push_slot_always(field(0), ends);
    }
    builder.push_slot_always(field(1), xy);
    builder.push_slot_always(field(2), z);
    builder.push_slot_always(field(6), kind);
    let geometry = builder.end_table(table);

    let property =
        |(name, column): (&String, u16)| Some([column.to_le_bytes().into(), encoded(attributes.get(name)?).1].concat());
    let properties: Vec<u8> = columns.keys().zip(0..).filter_map(property).flatten().collect();
    let (properties, table) = (builder.create_vector(&properties), builder.start_table());
    builder.push_slot_always(field(0), geometry);
    builder.push_slot_always(field(1), properties);
    let table = builder.end_table(table);
    builder.finish_size_prefixed(table, None);
}
