//! Units, flags and standard fields of LAS.

use std::io::Cursor;

use las::point::{Classification, Format};
use sfd_io::{Choice, Returns};

use crate::*;

const FEET: &str =
    r#"PROJCS["plane [1]",GEOGCS["NAD83",UNIT["degree",0.01745]],UNIT["US survey foot",0.3048006096012192]]"#;

/// A file that the las crate writes, with a coordinate system's records by their numbers.
pub fn las_file(format: u8, records: &[(u16, Vec<u8>)], points: &[las::Point]) -> Vec<u8> {
    let mut builder = las::Builder::from((1, 4));
    builder.point_format = Format::new(format).unwrap();
    let record = |(record_id, data): (u16, Vec<u8>)| las::Vlr {
        user_id: "LASF_Projection".into(),
        record_id,
        data,
        ..Default::default()
    };
    builder.vlrs = records.iter().cloned().map(record).collect();
    let mut writer = las::Writer::new(Cursor::new(Vec::new()), builder.into_header().unwrap()).unwrap();
    points.iter().for_each(|point| writer.write_point(point.clone()).unwrap());
    writer.into_inner().unwrap().into_inner()
}

pub fn at([x, y, z]: [f64; 3]) -> las::Point {
    las::Point { x, y, z, ..Default::default() }
}

pub fn wkt(text: &str) -> (u16, Vec<u8>) {
    (2112, text.into())
}

pub fn keys(pairs: &[(u16, u16)]) -> (u16, Vec<u8>) {
    let entries = pairs.iter().flat_map(|&(key, value)| [key, 0, 1, value]);
    (34735, [1, 1, 0, pairs.len() as u16].into_iter().chain(entries).flat_map(u16::to_le_bytes).collect())
}

#[test]
fn two_units_become_one_and_are_written_as_they_were() {
    let second_version = r#"COMPOUNDCRS["c",PROJCRS["p",BASEGEOGCRS["g",ELLIPSOID["e",1,1,LENGTHUNIT["foot",0.3048]]],
        CONVERSION["c",PARAMETER["e",0,LENGTHUNIT["foot",0.3048]]],CS[Cartesian,2],AXIS["x",east,LENGTHUNIT["metre",1]]],
        VERTCRS["v",CS[vertical,1],AXIS["h",up,LENGTHUNIT["foot",0.3048]]]]"#;
    for (record, scale) in [
        (wkt(&format!(r#"COMPD_CS["mixed",{FEET},VERT_CS["NAVD88",UNIT["metre",1]]]"#)), 3.28083),
        (wkt(&format!(r#"{FEET},VERTCS["NAVD_1988",PARAMETER["Direction",1.0],UNIT["Meter",1.0]]"#)), 3.28083),
        (wkt(second_version), 0.3048),
        (keys(&[(1024, 1), (3076, 9003), (4099, 9001)]), 3.28083),
        (keys(&[(1024, 1), (3072, 2263), (4099, 9001)]), 3.28083),
        (keys(&[(1024, 1), (3072, 26910), (4096, 6360)]), 0.3048),
        (keys(&[(1024, 1), (3076, 9002), (4099, 9003)]), 1.0),
        (wkt(FEET), 1.0),
    ] {
        let document = read("las", las_file(0, &[record], &[at([1000.0, 2000.0, 10.0])]));
        for document in [&document, &through("laz", &document)] {
            let [x, y, z] = document.points().unwrap()[0];
            assert!([x, y] == [1000.0, 2000.0] && (z - 10.0 * scale).abs() < 1e-4, "{z} for {scale}");
            assert_eq!(document.cloud.points, [[1000.0, 2000.0, 10.0]]);
        }
    }
    let table = read("csv", "X (mm),Y (mm),Z (µm)\n1,2,3000\n");
    assert!((table.points().unwrap()[0][2] - 3.0).abs() < 1e-12);
    assert!(sfd_io::check_fits("out.csv".as_ref(), &table).unwrap()[0].contains("unit"));
}

#[test]
fn a_header_s_degrees_count_only_where_the_numbers_allow_them() {
    let passes = |record: &(u16, Vec<u8>), corner: [f64; 3], size: [f64; 3]| {
        let points: Vec<_> =
            (0..64).map(|n| at([0, 1, 2].map(|i| corner[i] + size[i] * f64::from(n >> (2 * i) & 3) / 3.0))).collect();
        read("las", las_file(0, std::slice::from_ref(record), &points)).points().is_ok()
    };
    for record in [wkt(r#"GEOGCS["WGS 84",UNIT["degree",0.01745]]"#), keys(&[(1024, 2), (2048, 4326)])] {
        assert!(passes(&record, [0.0; 3], [226.0, 100.0, 50.0]));
        assert!(passes(&record, [-120.0, -95.0, 0.0], [20.0; 3]));
        assert!(passes(&record, [0.0; 3], [400.0, 20.0, 5.0]));
        assert!(!passes(&record, [150.0, -30.0, 0.0], [0.3, 0.3, 0.0]));
    }
    assert!(!passes(&wkt(FEET), [-94.6, 31.0, 0.0], [0.003, 0.003, 30.0]));
}

fn used(document: &Document) -> Vec<usize> {
    let points = document.points().unwrap();
    (0..points.len()).filter(|&row| points[row][0].is_finite()).collect()
}

#[test]
fn withheld_noisy_and_unchosen_rows_are_kept_but_not_used() {
    let rows =
        [(2, 1, 1, false), (6, 1, 2, false), (2, 2, 2, false), (6, 1, 1, true), (7, 1, 1, false), (18, 2, 3, false)];
    for format in [0, 6] {
        let points = rows.map(|(class, return_number, number_of_returns, is_withheld)| las::Point {
            classification: Classification::new(class).unwrap(),
            gps_time: (format == 6).then_some(0.0),
            return_number,
            number_of_returns,
            is_withheld,
            ..at([1000.0, 2000.0, class.into()])
        });
        let file = las_file(format, &[], &points);
        let chosen = |classes: Option<&[u8]>, returns| {
            let choice = Choice { classes: classes.map(Vec::from), returns };
            read_with("las", &file, &ReadOptions { choice, ..ReadOptions::default() }).unwrap()
        };
        assert_eq!(used(&chosen(Some(&[6, 7]), None)), [1, 4]);
        assert_eq!(used(&chosen(None, Some(Returns::First))), [0, 1]);
        assert_eq!(used(&chosen(None, Some(Returns::Last))), [0, 2]);
        assert_eq!(used(&chosen(Some(&[2]), Some(Returns::Only))), [0]);
        assert!(chosen(Some(&[9]), None).notes[0].contains("{2, 6, 7, 18}"));
        let document = chosen(None, None);
        assert_eq!(through("las", &chosen(Some(&[6]), None)).cloud, document.cloud);
        for extension in ["laz", "ply", "csv"] {
            assert_eq!(used(&through(extension, &document)), [0, 1, 2], "{extension}");
        }
    }
    assert_eq!(used(&read("csv", "x,y,z,classification\n1,2,3,7\n")), [0]);
    for (classes, returns, flag) in [(Some(vec![2]), None, "--class"), (None, Some(Returns::Last), "--returns")] {
        let options = ReadOptions { choice: Choice { classes, returns }, ..ReadOptions::default() };
        assert_says(read_with("xyz", "1 2 3\n", &options), flag);
    }
}

#[test]
fn version_1_5_is_read_and_keeps_its_offset_of_time() {
    let old = las_file(6, &[], &[las::Point { gps_time: Some(5.0), ..at([1000.0, 2000.0, 3.0]) }]);
    let appended: Vec<u8> = (1..=18).collect();
    let mut new = [&old[..375], &appended, &old[375..]].concat();
    (new[25], new[94], new[96]) = (5, old[94] + 18, old[96] + 18);
    let document = read("las", &new);
    assert_eq!(document.cloud, read("las", &old).cloud);
    for extension in ["las", "laz"] {
        let written = write(extension, &document);
        assert_eq!((written[25], &written[375..393]), (5, &appended[..]));
        assert_eq!(read(extension, written).cloud, document.cloud);
    }
    new[24] = 2;
    assert_says(read_named("las", new, ""), "version");
}

#[test]
fn laz_gives_wave_packets_the_version_that_laszip_knows() {
    for (format, item) in [(4, [9, 1]), (5, [9, 1]), (9, [13, 3]), (10, [13, 3])] {
        let (color, nir) = ([5, 10].contains(&format).then(Default::default), (format == 10).then_some(0));
        let point = |size| {
            let waveform =
                Some(las::raw::point::Waveform { waveform_packet_size_in_bytes: size, ..Default::default() });
            las::Point { gps_time: Some(0.0), color, nir, waveform, ..at([1000.0, 2000.0, 3.0]) }
        };
        let document = read("las", las_file(format, &[], &[7, 8, 9].map(point)));
        let written = write("laz", &document);
        assert!(written.windows(6).any(|bytes| bytes == [item[0], 0, 29, 0, item[1], 0]), "{format}");
        assert_eq!(read("laz", written).cloud, document.cloud);
    }
}

#[test]
fn a_table_s_classes_and_scan_angles_fill_the_standard_fields() {
    for (columns, row, class, angle) in [
        ("Classification,ScanAngleRank,GpsTime", "40.000,-12.006,3.000", 40, -12.006),
        ("Classification,ScanAngleRank", "64,-12", 64, -12.0),
        ("Classification,ScanAngleRank", "6,-12", 6, -12.0),
        ("Classification,ScanAngleRank,ReturnNumber", "6,13,9", 6, 13.002),
        ("ScanAngle", "-12", 0, -12.0),
        ("scan_angle", "-12", 0, -12.0),
        ("Scan Angle (deg)", "7.5", 0, 7.5),
        ("scan_angle", "-2000", 0, -12.0),
        ("scanner_channel,scan_angle", "0,-12", 0, -0.072),
    ] {
        let written = write("las", &read("csv", format!("X,Y,Z,{columns}\n1,2,3,{row}\n")));
        let point =
            las::Reader::new(Cursor::new(written)).unwrap().read_all().unwrap().points().next().unwrap().unwrap();
        assert!(u8::from(point.classification) == class && (point.scan_angle - angle).abs() < 1e-4, "{row}: {point:?}");
    }
    assert_eq!(values(&through("las", &read("csv", "x,y,z,ScanAngle\n1,2,3,13\n")), "ScanAngle"), [13.0]);
}
