//! ABC's chunks in each container, with the faults that real ones have.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use sevenz_rust2::{ArchiveEntry, ArchiveWriter};
use sfd_dataset::{Noise, Recipe, Report, Result, Sampling, Split, prepare};

use crate::common::*;

fn features(sharp: bool, vertices: &str) -> String {
    let smooth = "- poles:\n  - [0.0, 1.0]\n  sharp: false\n  vert_indices: [4, 5]\n";
    format!(
        "curves:\n{smooth}- sharp: {sharp}\n  type: Line\n  vert_indices: [{vertices}]\n\
         surfaces:\n- vert_indices: [6, unread\n"
    )
}

/// Models 1, 6 and 8 are sound.
fn put_chunk(root: &Path) {
    let good = features(true, "0, 1,\n    2");
    let models = [
        (Some(CUBE), Some(good.clone())),
        (Some(CUBE), Some(features(false, "0, 1"))),
        (Some(CUBE), Some(features(true, "7, 8"))),
        (Some(CUBE), Some(features(true, "0, 6"))),
        (None, Some(good.clone())),
        (Some(CUBE), Some(good.clone())),
        (Some("v 0 0 0\nf 1 2 3\n"), Some(good.clone())),
        (Some(CUBE), Some(good)),
        (Some(CUBE), None),
    ];
    for (id, (obj, feat)) in (1..).zip(models) {
        obj.inspect(|obj| put(root.join(format!("obj/{id}/{id}_ab_trimesh_000.obj")), obj));
        feat.inspect(|feat| put(root.join(format!("feat/{id}/{id}_ab_features_000.yml")), feat));
    }
}

fn zipped(folder: &Path) -> PathBuf {
    let path = folder.with_extension("zip");
    let mut zip = zip::ZipWriter::new(File::create(&path).unwrap());
    for (name, bytes) in contents(folder) {
        zip.start_file(name.display(), zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(&bytes).unwrap();
    }
    zip.finish().unwrap();
    path
}

fn seven_zipped(folder: &Path, backwards: bool) -> PathBuf {
    let path = folder.with_extension("7z");
    let mut archive = ArchiveWriter::create(&path).unwrap();
    let mut files = Vec::from_iter(contents(folder));
    if backwards {
        files.reverse();
    }
    for (name, bytes) in files {
        archive.push_archive_entry(ArchiveEntry::new_file(name.to_str().unwrap()), Some(&bytes[..])).unwrap();
    }
    archive.finish().unwrap();
    path
}

fn run(obj: &Path, feat: &Path, split: Option<&Path>, limit: usize, out: &Path) -> Result<Report> {
    prepare::abc(obj, feat, split, limit, &Recipe { points: None, ..Recipe::default() }, out, QUIET)
}

#[test]
fn every_container_gives_the_same_set_and_the_same_reasons() {
    let folder = tempfile::tempdir().unwrap();
    let [obj, feat, set] = ["obj", "feat", "set"].map(|name| folder.path().join(name));
    put_chunk(folder.path());
    let report = run(&obj, &feat, None, 1000, &set).unwrap();
    assert_eq!((report.written, report.points, report.sharp), (3, 24, 9));
    let reasons = [
        ("2", "no sharp curve"),
        ("3", "vertex 8"),
        ("4", "shifted"),
        ("5", "no mesh"),
        ("7", "damaged"),
        ("9", "no feature"),
    ];
    assert_eq!(report.skipped.len(), reasons.len());
    for ((id, reason), (expected_id, cause)) in report.skipped.iter().zip(reasons) {
        assert!(id == expected_id && reason.contains(cause), "{id}: {reason}");
    }
    assert_eq!(load(&set, Noise::NONE, "6").sharp, [true, true, true, false, false, false, false, false]);

    for (obj, feat) in [(zipped(&obj), zipped(&feat)), (seven_zipped(&obj, false), seven_zipped(&feat, true))] {
        let out = obj.with_extension("out").join(obj.extension().unwrap());
        assert_eq!(run(&obj, &feat, None, 1000, &out).unwrap(), report);
        assert!(contents(&out) == contents(&set));
        fs::remove_file(out.join("noise_large/6.npy")).unwrap();
        assert_eq!(run(&obj, &feat, None, 1000, &out).unwrap(), Report { written: 1, reused: 2, ..report.clone() });
        assert!(contents(&out) == contents(&set));
    }
}

#[test]
fn the_limit_and_the_lists_choose_the_models() {
    let folder = tempfile::tempdir().unwrap();
    let [obj, feat, first, listed] = ["obj", "feat", "first", "listed"].map(|name| folder.path().join(name));
    put_chunk(folder.path());
    assert_eq!(run(&obj, &feat, None, 2, &first).unwrap().skipped.len(), 4);
    assert_eq!(open(&first).unwrap().all_ids(Noise::NONE).unwrap(), ["1", "6"]);

    put_lists(folder.path(), [&["8", "2"], &["77"], &["1"]]);
    let report = run(&obj, &feat, Some(folder.path()), 1000, &listed).unwrap();
    assert_eq!((report.split, report.skipped.len()), ([1, 0, 1], 2));
    assert_eq!(open(&listed).unwrap().ids(Noise::NONE, Split::Train).unwrap(), ["8"]);
}

#[test]
fn wrong_input_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let [obj, feat, set] = ["obj", "feat", "set"].map(|name| folder.path().join(name));
    put_chunk(folder.path());
    assert_refused(run(&feat, &obj, None, 10, &set), "right way round");
    for archive in [zipped(&obj), seven_zipped(&obj, false)] {
        put(&archive, &fs::read(&archive).unwrap()[..300]);
        assert_refused(run(&archive, &feat, None, 10, &set), "cut short");
    }
    for (id, cause) in [("../1", "not an id"), ("..", "not an id"), ("8", "listed twice")] {
        put_lists(folder.path(), [&["8"], &[], &[id]]);
        assert_refused(run(&obj, &feat, Some(folder.path()), 10, &set), cause);
    }
    assert!(!set.exists());
}

#[test]
#[ignore = "needs SFD_TEST_DATA"]
fn original_models_have_their_known_counts() {
    let data = PathBuf::from(std::env::var_os("SFD_TEST_DATA").unwrap()).join("abc-original");
    let set = tempfile::tempdir().unwrap();
    let report =
        run(&data.join("abc_0000_obj_v00.7z"), &data.join("abc_0000_feat_v00.7z"), None, 1000, set.path()).unwrap();
    assert_eq!(report.skipped, [("00000325".into(), "it has no mesh".into())]);
    assert_eq!(open(set.path()).unwrap().sampling(), Some(Sampling::Vertices));
    for (id, counts) in [("00000006", (16_332, 970)), ("00000952", (14_193, 680))] {
        let sample = load(set.path(), Noise::NONE, id);
        assert_eq!((sample.points.len(), count(&sample.sharp)), counts);
    }
}
