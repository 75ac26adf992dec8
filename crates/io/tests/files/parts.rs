//! Files that are read and written in parts, against the same files at once.

use std::fs;
use std::path::{Path, PathBuf};

use rand::RngExt;
use sfd_cloud::{Bounds, Cloud, Field, seeded};
use sfd_io::{Document, Parts, ReadOptions, Scratch, promised_rows, write_parts};

use crate::{WRITABLE, assert_says, random_cloud, through};

/// Copies a file in parts of so many `rows`, checks that against a copy at once, and gives the number of parts.
fn copies_alike(path: &Path, rows: usize, extension: &str) -> usize {
    let (folder, options) = (tempfile::tempdir().unwrap(), &ReadOptions::default());
    let [at_once, in_parts] = ["a", "b"].map(|name| folder.path().join(name).with_extension(extension));
    let (whole, parts) = (sfd_io::read(path, options).unwrap(), Parts { path, options, rows, near: None });
    sfd_io::write(&at_once, &whole).unwrap();
    write_parts(&in_parts, whole.cloud.len(), |sink| parts.each(sink)).unwrap();
    assert!(fs::read(at_once).unwrap() == fs::read(in_parts).unwrap(), "{} to {extension}", path.display());
    let mut count = 0;
    parts
        .each(&mut |_| {
            count += 1;
            true
        })
        .unwrap();
    count
}

fn saved(folder: &Path, name: &str, cloud: Cloud) -> PathBuf {
    sfd_io::write(&folder.join(name), &Document::new(cloud)).unwrap();
    folder.join(name)
}

#[test]
fn parts_give_the_bytes_of_the_whole() {
    let folder = tempfile::tempdir().unwrap();
    for (seed, name) in (0..3).flat_map(|seed| [(seed, "in.ply"), (seed, "in.las")]) {
        let path = saved(folder.path(), name, random_cloud(&mut seeded(seed, "parts"), 1000));
        WRITABLE.iter().for_each(|extension| assert_eq!(copies_alike(&path, 300, extension), 4));
    }
    let points = seeded(0, "chunks").random_iter().take(110_000).map(|steps: [i16; 3]| steps.map(f64::from));
    let path = saved(folder.path(), "in.laz", Cloud::new(points.collect()));
    assert_eq!((copies_alike(&path, 1000, "laz"), promised_rows(&path)), (3, Some(110_000)));
}

#[test]
fn one_late_row_that_needs_a_wider_type_gets_it() {
    let (folder, mut random) = (tempfile::tempdir().unwrap(), seeded(0, "late"));
    let mut cloud = Cloud::new((0..900).map(|_| random.random::<[u8; 3]>().map(f64::from)).collect());
    cloud.points[777] = [100.1, 100.0, 100.000_000_1];
    let colour = Vec::from_iter((0..900u16).map(|row| if row == 801 { 60_000 } else { row % 200 }));
    cloud.fields = ["red", "green", "blue"].map(|name| Field::new(name, colour.clone())).into();
    for name in ["in.ply", "in.las"] {
        let path = saved(folder.path(), name, cloud.clone());
        WRITABLE.iter().for_each(|extension| assert_eq!(copies_alike(&path, 200, extension), 5));
    }
}

#[test]
fn a_file_that_is_cut_short_leaves_no_output() {
    let (folder, options) = (tempfile::tempdir().unwrap(), &ReadOptions::default());
    for name in ["in.ply", "in.las"] {
        let (path, out) =
            (&saved(folder.path(), name, random_cloud(&mut seeded(0, "cut"), 1000)), folder.path().join("out.laz"));
        let bytes = fs::read(path).unwrap();
        fs::write(path, &bytes[..bytes.len() - 100]).unwrap();
        assert_says(
            write_parts(&out, 1000, |sink| Parts { path, options, rows: 100, near: None }.each(sink)),
            "cut short",
        );
        assert!(!out.exists());
    }
}

#[test]
fn scratch_of_a_living_process_stays_and_that_of_a_dead_one_goes() {
    let folder = tempfile::tempdir().unwrap();
    let [out, dead, half, own] =
        ["out.laz", ".sfd-abc123", ".sfd-def456", ".sfd-notes"].map(|name| folder.path().join(name));
    fs::create_dir(&dead).unwrap();
    [&dead.join("lock"), &half, &own].iter().for_each(|path| fs::write(path, "").unwrap());
    let (first, second) = (Scratch::beside(&out).unwrap(), Scratch::beside(&out).unwrap());
    assert!(first.path().exists() && own.exists() && !dead.exists() && !half.exists());
    drop((first, second));
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn every_format_says_that_z_has_a_unit_of_its_own() {
    for (crs, scale) in [("25832+8050", 0.3048), ("2263+5703", 3937.0 / 1200.0), ("2314+5703", 1.0 / 0.304_797_265_4)] {
        let mut document = Document::new(Cloud::new(seeded(0, "units").random_iter().take(50).collect()));
        document.set_crs(&crs.parse().unwrap());
        for (first, second) in WRITABLE.iter().flat_map(|first| WRITABLE.map(|second| (first, second))) {
            let again = through(second, &through(first, &document));
            assert!((again.height_scale() / scale - 1.0).abs() < 1e-5, "{crs}, {first}, {second}");
            assert_eq!(again.cloud.points, document.cloud.points);
        }
    }
}

#[test]
fn a_prj_file_of_proj_s_parameters_gives_the_units() {
    let folder = tempfile::tempdir().unwrap();
    let path = saved(folder.path(), "in.csv", Cloud::new(seeded(0, "proj").random_iter().take(50).collect()));
    fs::write(path.with_extension("prj"), "+proj=utm +zone=32 +units=m +vunits=ft +no_defs").unwrap();
    assert_eq!(sfd_io::read(&path, &ReadOptions::default()).unwrap().height_scale(), 0.3048);
}

#[test]
#[ignore = "needs SFD_TEST_DATA"]
fn other_programs_files_give_the_same_in_parts() {
    let (formats, options) =
        (PathBuf::from(std::env::var_os("SFD_TEST_DATA").unwrap()).join("formats"), &ReadOptions::default());
    let files = ["las", "e57", "ply"].into_iter().flat_map(|kind| sfd_io::files_in(&formats.join(kind)).unwrap());
    let mut split = Vec::new();
    for path in files.filter(|path| promised_rows(path).is_some() && sfd_io::read(path, options).is_ok()) {
        let rows = promised_rows(&path).unwrap() / 3 + 1;
        split.extend((copies_alike(&path, rows, "laz").min(copies_alike(&path, rows, "npy")) > 1).then_some(path));
    }
    assert!(
        ["las", "laz", "e57", "ply"].iter().all(|kind| split.iter().any(|path| path.extension().unwrap() == *kind))
    );

    let path = &formats.join("las/laspy__simple.copc.laz");
    let (all, mut read) = (sfd_io::read(path, options).unwrap().cloud.points, Vec::new());
    let far = Bounds::of(&all).unwrap().widened(1e6).max;
    for (near, expected) in [(Bounds::at(all[0]), all.len()), (Bounds::at(far), 0)] {
        read.clear();
        let mut take = |part: Document| {
            read.extend(part.cloud.points);
            true
        };
        Parts { path, options, rows: 100, near: Some(near) }.each(&mut take).unwrap();
        assert_eq!(read.len(), expected);
    }
}
