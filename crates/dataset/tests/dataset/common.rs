//! Files and checks that the tests share.

use std::collections::BTreeMap;
use std::fmt::{Debug, Display};
use std::fs;
use std::path::{Path, PathBuf};

use sfd_dataset::{Dataset, Noise, Progress, Recipe, Result, Sample, Sampling};
use sfd_io::ReadOptions;

pub const QUIET: Progress = &|_, _, _| ();

/// The unit cube, wound outwards.
pub const CUBE: &str = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nv 0 0 1\nv 1 0 1\nv 1 1 1\nv 0 1 1\n\
    f 1 4 3 2\nf 5 6 7 8\nf 1 2 6 5\nf 2 3 7 6\nf 3 4 8 7\nf 4 1 5 8\n";

pub fn recipe(sampling: Sampling, points: usize) -> Recipe {
    Recipe { points: Some(points), noise: vec![Noise::NONE, Noise::PAPER[2]], sampling, seed: 0 }
}

pub fn put(path: impl AsRef<Path>, contents: impl AsRef<[u8]>) {
    fs::create_dir_all(path.as_ref().parent().unwrap()).unwrap();
    fs::write(path, contents).unwrap();
}

pub fn put_lists(folder: &Path, lists: [&[&str]; 3]) {
    for (split, ids) in ["train", "val", "test"].iter().zip(lists) {
        put(folder.join(format!("train_test_split/shuffled_{split}_file_list.json")), format!("{ids:?}"));
    }
}

pub fn open(path: &Path) -> Result<Dataset> {
    Dataset::open(path, &ReadOptions::default())
}

pub fn load(set: &Path, noise: Noise, id: &str) -> Sample {
    open(set).unwrap().load(noise, id).unwrap()
}

/// Every file under `root`, by its path from there.
pub fn contents(root: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut files = BTreeMap::new();
    for entry in fs::read_dir(root).unwrap().map(|entry| entry.unwrap()) {
        let name = PathBuf::from(entry.file_name());
        if entry.path().is_dir() {
            files.extend(contents(&entry.path()).into_iter().map(|(path, bytes)| (name.join(path), bytes)));
        } else {
            files.insert(name, fs::read(entry.path()).unwrap());
        }
    }
    files
}

pub fn count(flags: &[bool]) -> usize {
    flags.iter().filter(|&&flag| flag).count()
}

#[track_caller]
pub fn assert_refused<T: Debug>(result: std::result::Result<T, impl Display>, cause: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(cause) && !message.contains('\n'), "{message:?} should say {cause:?}");
}
