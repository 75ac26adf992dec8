//! Writing, resuming and opening a prepared set.

use std::fs;

use sfd_dataset::{Noise, Recipe, Sampling, Split, prepare};

use crate::common::*;

#[test]
fn a_stopped_run_ends_with_the_bytes_of_an_unbroken_one_on_any_threads() {
    for sampling in [Sampling::Vertices, Sampling::Surface, Sampling::Scan, Sampling::Stereo, Sampling::Fused] {
        let folder = tempfile::tempdir().unwrap();
        let (whole, broken, recipe) =
            (folder.path().join("whole"), folder.path().join("broken"), recipe(sampling, 400));
        let threads = |count| rayon::ThreadPoolBuilder::new().num_threads(count).build().unwrap();
        let report = threads(3).install(|| prepare::synthetic(10, &recipe, &whole, QUIET)).unwrap();
        assert_eq!((report.written, report.split), (10, [8, 1, 1]));

        let stopped = || threads(1).install(|| prepare::synthetic(10, &recipe, &broken, &|_, _, _| panic!("stopped")));
        assert!(std::panic::catch_unwind(stopped).is_err());
        fs::rename(broken.join("noise_medium/000003.npy"), broken.join("noise_medium/.sfd-a1B2c3")).unwrap();
        assert_refused(open(&broken), "not finished");

        let resumed = prepare::synthetic(10, &recipe, &broken, QUIET).unwrap();
        assert_eq!((resumed.reused, resumed.written, resumed.sharp), (7, 3, report.sharp));
        assert!(contents(&whole) == contents(&broken), "{sampling}");
    }
}

#[test]
fn nothing_is_written_among_other_files() {
    let folder = tempfile::tempdir().unwrap();
    let (set, recipe) = (folder.path().join("set"), recipe(Sampling::Surface, 200));
    prepare::synthetic(2, &recipe, &set, QUIET).unwrap();
    let before = contents(folder.path());
    assert_refused(prepare::synthetic(2, &Recipe { seed: 1, ..recipe.clone() }, &set, QUIET), "--seed 0");
    assert_refused(prepare::synthetic(3, &recipe, &set, QUIET), "made from 2 solids");
    assert_refused(prepare::synthetic(2, &recipe, folder.path(), QUIET), "is not empty");
    assert!(contents(folder.path()) == before);
}

#[test]
fn a_set_opens_whole_or_by_level_and_names_its_damage() {
    let folder = tempfile::tempdir().unwrap();
    let set = folder.path();
    prepare::synthetic(3, &recipe(Sampling::Surface, 200), set, QUIET).unwrap();
    let dataset = open(set).unwrap();
    assert_eq!(
        (dataset.sampling(), dataset.has_split(), dataset.has_known_noise()),
        (Some(Sampling::Surface), true, true)
    );
    assert_eq!(Split::ALL.map(|split| dataset.ids(Noise::NONE, split).unwrap().len()), [1, 1, 1]);
    assert_refused(dataset.ids(Noise::PAPER[1], Split::Test), "only none, 0.6%");
    assert_eq!(open(&set.join("noise_medium")).unwrap().levels(), [Noise::PAPER[2]]);

    let file = set.join("noise_none/000000.npy");
    assert_eq!(load(&file, Noise::NONE, "000000").sharp, load(set, Noise::NONE, "000000").sharp);
    assert_eq!(open(&set.join("noise_medium/000000.npy")).unwrap().levels(), [Noise::PAPER[2]]);
    put(&file, &fs::read(&file).unwrap()[..1000]);
    assert_refused(dataset.load(Noise::NONE, "000000"), "000000.npy: it is damaged");
    put(set.join("sfd-dataset.json"), r#"{"format": 2}"#);
    assert_refused(open(set), "newer");
}

#[test]
fn true_curves_are_found_from_any_part_of_a_set() {
    let folder = tempfile::tempdir().unwrap();
    let set = folder.path().join("set");
    put(folder.path().join("cube.obj"), CUBE);
    prepare::meshes(folder.path(), None, &recipe(Sampling::Surface, 200), &set, QUIET).unwrap();
    for path in ["", "noise_medium", "noise_none/cube.npy"] {
        let creases = open(&set.join(path)).unwrap().creases("cube").unwrap();
        assert_eq!((creases.corners.len(), creases.segments.len(), creases.diagonal), (8, 12, 3f64.sqrt()));
    }
}

#[test]
fn a_scan_keeps_its_clutter_and_resolution_and_opens_without_them() {
    let folder = tempfile::tempdir().unwrap();
    let set = folder.path();
    for (sampling, set) in
        [Sampling::Scan, Sampling::Airborne].map(|sampling| (sampling, set.join(sampling.to_string())))
    {
        let prepare = || prepare::synthetic(1, &recipe(sampling, 1_000), &set, QUIET).unwrap();
        prepare();
        let made = sfd_simulate::generate(sampling, 1_000, &mut sfd_cloud::seeded(0, "000000")).unwrap().clean;
        let (stored, whole) = (load(&set, Noise::NONE, "000000"), contents(&set));
        assert!(made.clutter.is_some() && (&stored.clutter, &stored.resolution) == (&made.clutter, &made.resolution));

        // As version 0.1.0 wrote it.
        fs::remove_dir_all(set.join("noise_none/resolution")).unwrap();
        let older = load(&set, Noise::NONE, "000000");
        assert_eq!(
            (older.points, older.sharp, older.clutter, older.resolution),
            (stored.points, stored.sharp, None, None)
        );
        prepare();
        assert!(contents(&set) == whole);
    }
}
