//! Labelled clouds that we did not prepare.

use std::path::Path;

use sfd_cloud::seeded;
use sfd_dataset::{Noise, Sample, Split, read_labelled};
use sfd_io::ReadOptions;
use sfd_lgd::{Lgd, Variant};

use crate::common::*;

/// A rough cube as the authors' extractor writes it, to six decimals.
fn described(variant: Variant) -> String {
    let mut random = seeded(0, "cube");
    let points = sfd_io::parse_obj(CUBE.as_bytes()).unwrap().sample(1_500, &mut random);
    let points = Sample { points, ..Sample::default() }.with_noise(0.005, &mut random).points;
    let rows = points.iter().zip(Lgd::new(variant).compute(&points).unwrap());
    rows.map(|([x, y, z], [a, b, c])| format!("{x:.6} {y:.6} {z:.6} {a:.6} {b:.6} {c:.6} {}\n", u8::from(*x > 0.9)))
        .collect()
}

fn put_level(folder: &Path, variant: Variant) {
    for id in ["a", "b"] {
        put(folder.join(format!("{id}.txt")), described(variant));
    }
    put_lists(folder, [&["a"], &["lost"], &["b"]]);
}

#[test]
fn the_authors_layout_opens_at_its_root_or_at_a_level() {
    let root = tempfile::tempdir().unwrap();
    let (small, large) = (Noise::PAPER[1], Noise::PAPER[3]);
    put_level(&root.path().join("noise_small"), Variant::Authors);
    put_level(&root.path().join("noise_large"), Variant::Invariant);
    assert_eq!(open(&root.path().join("noise_large")).unwrap().levels(), [large]);

    let dataset = open(root.path()).unwrap();
    assert_eq!(dataset.levels(), [small, large]);
    assert_eq!(dataset.ids(small, Split::Test).unwrap(), ["b"]);
    assert_refused(dataset.ids(small, Split::Val), "no file for \"lost\"");
    let sample = dataset.load(small, "a").unwrap();
    assert_eq!(sample.descriptor.as_ref().unwrap().len(), 1_500);
    assert_eq!(sample.with_noise(0.1, &mut seeded(0, "noise")).descriptor, None);

    let (authors, invariant) = (Lgd::new(Variant::Authors), Lgd::new(Variant::Invariant));
    dataset.check_descriptor(small, &authors).unwrap();
    dataset.check_descriptor(large, &invariant).unwrap();
    assert_refused(dataset.check_descriptor(small, &invariant), "are the authors variant");
    assert_refused(dataset.check_descriptor(large, &authors), "are the invariant variant");
    assert_refused(dataset.check_descriptor(large, &Lgd { sizes: [10, 20, 40], ..invariant }), "[10, 20, 40]");
}

#[test]
fn loose_files_have_a_fixed_division_and_no_guessed_descriptor() {
    let folder = tempfile::tempdir().unwrap();
    assert_refused(open(folder.path()), "no labelled clouds");
    for id in 0..10 {
        put(folder.path().join(format!("{id}.xyz")), "0 0 0 .1 .2 .3 1\nnan 0 0 .1 .2 .3 1\n300 200 0 .1 .2 .3 0\n");
    }
    let dataset = open(folder.path()).unwrap();
    assert_eq!((dataset.sampling(), dataset.has_split(), dataset.has_known_noise()), (None, false, false));
    assert_eq!(Split::ALL.map(|split| dataset.ids(Noise::NONE, split).unwrap().len()), [8, 2, 0]);
    let sample = dataset.load(Noise::NONE, "3").unwrap();
    assert_eq!((sample.sharp, sample.descriptor), (vec![true, false], None));
    assert_refused(dataset.load(Noise::NONE, "../3"), "no cloud");

    let options = ReadOptions {
        columns: Some("x,y,z,w0,w1,w2,label".split(',').map(String::from).collect()),
        ..ReadOptions::default()
    };
    assert_eq!(
        read_labelled(&folder.path().join("3.xyz"), &options).unwrap().descriptor.unwrap(),
        [[0.1, 0.2, 0.3]; 2]
    );
    put(folder.path().join("3.txt"), "0 0 0 1\n");
    assert_refused(open(folder.path()), "same id");
}
