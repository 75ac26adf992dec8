//! Other tools' files, against what an independent reader found in them.

use std::path::PathBuf;

use sfd_cloud::is_finite;

use crate::*;

fn data() -> PathBuf {
    std::env::var_os("SFD_TEST_DATA").expect("SFD_TEST_DATA names the folder of test data").into()
}

#[test]
#[ignore = "needs SFD_TEST_DATA"]
fn every_sample_agrees_with_an_independent_reader_and_survives_every_format() {
    let table = fs::read_to_string(data().join("formats/expected.tsv")).unwrap();
    assert!(table.lines().count() > 100);
    for cells in table.lines().skip(1).map(|line| line.split('\t').collect::<Vec<_>>()) {
        let (name, result) = (cells[0], sfd_io::read(&data().join("formats").join(cells[0]), &ReadOptions::default()));
        match (name, cells[1]) {
            (_, "0") => assert_says(result, "no points"),
            ("ply/pdal__sized_dims.ply", _) => assert_says(result, "no x, y and z"),
            _ => check(name, &cells[1..6], &result.unwrap_or_else(|error| panic!("{error}"))),
        };
    }
}

/// `expected` is the count, the count of finite points and their mean, or blanks.
fn check(name: &str, expected: &[&str], document: &Document) {
    let finite: Vec<_> = document.cloud.points.iter().copied().filter(is_finite).collect();
    let mean = |axis: usize| finite.iter().map(|point| point[axis]).sum::<f64>() / finite.len() as f64;
    let found = [document.cloud.len() as f64, finite.len() as f64, mean(0), mean(1), mean(2)];
    for (found, expected) in found.iter().zip(expected.iter().filter_map(|cell| cell.parse::<f64>().ok())) {
        assert!((found - expected).abs() < 1e-7 + 1e-9 * expected.abs(), "{name}: {found} is not {expected}");
    }
    assert_eq!(document.points().map(drop).is_err(), name.contains("epsg_4326"), "{name}");
    for extension in ["ply", "pcd", "laz", "npy", "csv"] {
        let back = through(extension, document);
        let (before, after) = (document.cloud.points.as_flattened(), back.cloud.points.as_flattened());
        let close = before.iter().zip(after).all(|(a, b)| (a - b).abs() < 1e-8);
        assert!(same(before, after) || (extension == "laz" && close), "{name} as {extension}");
        assert!(back.cloud.fields.len() >= document.cloud.fields.len(), "{name} as {extension}");
        if name.starts_with("las/") && extension == "laz" {
            assert!(back.cloud == document.cloud, "{name}");
        }
    }
}

#[test]
#[ignore = "needs SFD_TEST_DATA"]
fn scans_agree_with_the_pcd_crate_s_own_reader() {
    let scans = sfd_io::files_in(&data().join("scans")).unwrap();
    assert_eq!(scans.len(), 4);
    for path in scans {
        let document = sfd_io::read(&path, &ReadOptions::default()).unwrap();
        let records = pcd_rs::DynReader::open(&path).unwrap().map(|record| record.unwrap().to_xyz::<f32>().unwrap());
        assert!(same(document.cloud.points.as_flattened(), &records.flatten().map(f64::from).collect::<Vec<_>>()));
        document.points().map(drop).unwrap();
    }
}
