//! A run's folder.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use serde::Serialize;
use sfd_io::is_half_written;
use sfd_model::Checkpoint;
use sfdnet::BEST;

use crate::error::At;
use crate::{Config, Result, presets};

const CONFIG: &str = "config.toml";
const LOCK: &str = ".lock";
/// Holds the optimiser's state and the history too, so that one rename saves an epoch. Its format version is the run's.
pub(crate) const LATEST: &str = "latest.safetensors";

/// A folder that this process alone trains in.
pub(crate) struct Run {
    pub folder: PathBuf,
    _lock: File,
}

impl Run {
    /// The settings of the run in `folder`, if there is one. Refuses a folder that training would damage.
    pub fn stored_config(folder: &Path, resume: bool) -> Result<Option<Config>> {
        let (path, has) = (folder.join(CONFIG), |name| folder.join(name).exists());
        let is_run = has(CONFIG) && has(LOCK) || has(LATEST) || has(BEST);
        let is_own = |entry: &fs::DirEntry| entry.file_name() == LOCK || is_half_written(&entry.path());
        match (is_run, resume) {
            (true, false) => Err("it holds a run already; pass --resume to go on with it, or another --out").at(folder),
            (true, true) => match [LATEST, CONFIG].into_iter().find(|&name| has(BEST) && !has(name)) {
                Some(lost) => Err(format!(
                    "the run has lost its {lost}, and cannot go on; start from its {BEST} with another --out and --set init={}",
                    folder.display()
                ))
                .at(folder),
                None => presets::parse(&presets::read(&path)?).at(&path).map(Some),
            },
            _ if !folder.exists() || fs::read_dir(folder).at(folder)?.flatten().all(|entry| is_own(&entry)) => Ok(None),
            _ => Err("the folder is not empty, and holds no run; choose another --out").at(folder),
        }
    }

    pub fn claim(folder: &Path) -> Result<Self> {
        fs::create_dir_all(folder).at(folder)?;
        let lock = File::create(folder.join(LOCK)).at(folder)?;
        if let Err(fs::TryLockError::WouldBlock) = lock.try_lock() {
            return Err("another process is training there").at(folder);
        }
        for entry in fs::read_dir(folder).at(folder)?.flatten().filter(|entry| is_half_written(&entry.path())) {
            fs::remove_file(entry.path()).at(&entry.path())?;
        }
        Ok(Self { folder: folder.to_owned(), _lock: lock })
    }

    /// The checkpoint of this name, if the run has it.
    pub fn checkpoint(&self, name: &str) -> Result<Option<Checkpoint>> {
        let path = self.folder.join(name);
        path.exists().then(|| Checkpoint::read(&path).at(&path)).transpose()
    }

    pub fn write(&self, name: &str, bytes: &[u8]) -> Result<()> {
        let path = self.folder.join(name);
        sfd_io::replace(&path, |file| file.write_all(bytes)).at(&path)
    }

    pub fn write_json(&self, name: &str, value: &impl Serialize) -> Result<()> {
        self.write(name, &serde_json::to_vec_pretty(value).at(&self.folder.join(name))?)
    }

    pub fn write_config(&self, config: &Config) -> Result<()> {
        self.write(CONFIG, presets::to_table(config)?.to_string().as_bytes())
    }
}

/// Whether `path` is the place of a run's checkpoint, or holds a copy of one.
pub fn is_run_checkpoint(path: &Path) -> bool {
    let is_in_run = [BEST, LATEST].iter().any(|name| path.ends_with(name)) && path.with_file_name(CONFIG).exists();
    is_in_run || Checkpoint::read(path).is_ok_and(|checkpoint| !checkpoint.training.is_null())
}
