//! Finding a run's data again after it, or the run, has moved.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use sfd_dataset::{Dataset, Split, s3dis};

use crate::error::At;
use crate::feed::Set;
use crate::run::Run;
use crate::{Error, Result};

const FILE: &str = "data.json";
/// The bytes of each cloud that go into a fingerprint. Reading all would take minutes on a large set.
const SAMPLED_BYTES: u64 = 4096;

/// Where a run was when it last trained, and what its `data.sets` held.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Whereabouts {
    run: PathBuf,
    fingerprints: Vec<u32>,
}

impl Whereabouts {
    /// Empty, if the run has no such record.
    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(FILE);
        if path.exists() { serde_json::from_slice(&fs::read(&path).at(&path)?).at(&path) } else { Ok(Self::default()) }
    }

    pub fn write(run: &Run, sets: &[Set]) -> Result<()> {
        let place = run.folder.canonicalize().at(&run.folder)?.to_string_lossy().into_owned().into();
        let fingerprints = sets.iter().map(|set| fingerprint(&set.dataset)).collect();
        run.write_json(FILE, &Self { run: place, fingerprints })
    }

    /// Where the set that was at `path` is, if it has moved along with the run that is now in `folder`.
    pub fn follow(&self, path: &Path, folder: &Path) -> Option<PathBuf> {
        let folder = folder.canonicalize().ok().filter(|_| !path.exists())?;
        let moved = |(old, new): (&Path, &Path)| Some(new.join(path.strip_prefix(old).ok()?));
        self.run.ancestors().zip(folder.ancestors()).find_map(moved).filter(|path| path.exists())
    }

    /// Refuses `sets` that stand in for the run's `stored` ones and hold other clouds.
    /// A set that has changed in its place passes, so that a damaged file can be mended.
    pub fn check(&self, stored: &[PathBuf], sets: &[Set]) -> Result<()> {
        if stored.len() != sets.len() {
            let count = stored.len();
            return Err(Error::Setting(format!(
                "cannot resume with other `data`: the run began with --data {count} times"
            )));
        }
        for (index, (old, set)) in stored.iter().zip(sets).enumerate().filter(|(_, (old, set))| **old != set.path) {
            let still_there = || Dataset::open(old, &Default::default()).ok().as_ref().map(fingerprint);
            let expected = self.fingerprints.get(index).copied().or_else(still_there);
            if expected.is_some_and(|expected| expected != fingerprint(&set.dataset)) {
                let cause = format!("it holds other clouds than {} did; name those with --data", old.display());
                return Err(format!("cannot resume, since {cause}, or choose another --out")).at(&set.path);
            }
        }
        Ok(())
    }
}

/// Tells one data set from another, wherever it lies: by the split, names, sizes and first bytes of its lowest level.
pub(crate) fn fingerprint(dataset: &Dataset) -> u32 {
    let (noise, mut hasher) = (dataset.levels()[0], crc32fast::Hasher::new());
    for split in [Split::Train, Split::Val, Split::Test] {
        // Whatever cannot be read is reported by the work that needs it.
        for id in dataset.ids(noise, split).unwrap_or_default() {
            let Some(file) = dataset.file(noise, &id).ok().and_then(|path| File::open(path).ok()) else { continue };
            let mut bytes = format!("{split} {id} {} ", file.metadata().map_or(0, |file| file.len())).into_bytes();
            drop(file.take(SAMPLED_BYTES).read_to_end(&mut bytes));
            hasher.update(&bytes);
        }
    }
    hasher.finalize()
}

/// The same for S3DIS, by its rooms' names and the sizes of their files.
pub(crate) fn fingerprint_rooms(rooms: &[s3dis::Room]) -> u32 {
    fn bytes(path: &Path) -> u64 {
        match fs::read_dir(path) {
            Ok(entries) => entries.flatten().map(|entry| bytes(&entry.path())).sum(),
            Err(_) => path.metadata().map_or(0, |file| file.len()),
        }
    }
    let each = rooms.iter().map(|room| format!("{} {} ", room.name, bytes(&room.path)));
    crc32fast::hash(String::from_iter(each).as_bytes())
}
