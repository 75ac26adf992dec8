//! Files that appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// How the name of a file begins while it is being written.
const TEMPORARY: &str = ".sfd-";

/// The name of the file in a [`Scratch`] folder that its process holds a lock on.
const LOCK: &str = "lock";

/// The temporary files and folders that are being written.
static UNFINISHED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Writes a file so that it appears whole or not at all: beside its place first, then synced and renamed.
pub fn replace(path: &Path, fill: impl FnOnce(&mut BufWriter<&mut File>) -> io::Result<()>) -> io::Result<()> {
    let mut temporary = {
        let mut unfinished = unfinished();
        // `File::create_new` gives the permissions of any new file; tempfile's own are for the owner alone.
        let file = tempfile::Builder::new().prefix(TEMPORARY).make_in(folder_of(path), |at| File::create_new(at))?;
        // Not every file system has locks.
        drop(file.as_file().try_lock());
        unfinished.push(file.path().to_owned());
        file
    };
    let mut out = BufWriter::with_capacity(1 << 16, temporary.as_file_mut());
    let written = fill(&mut out).and_then(|()| out.flush());
    drop(out);
    let written = written.and_then(|()| temporary.as_file().sync_all());
    let mut unfinished = unfinished();
    unfinished.retain(|other| other != temporary.path());
    written?;
    temporary.persist(path)?;
    Ok(())
}

/// A hidden folder for work in progress, which goes when it is dropped.
#[derive(Debug)]
pub struct Scratch {
    folder: tempfile::TempDir,
    _lock: File,
}

impl Scratch {
    /// Makes one beside an output, after deleting what killed processes left there.
    pub fn beside(output: &Path) -> io::Result<Self> {
        let mut unfinished = unfinished();
        for path in fs::read_dir(folder_of(output))?.flatten().map(|entry| entry.path()) {
            let lock = if path.is_dir() { path.join(LOCK) } else { path.clone() };
            // A lock ends with its process.
            if is_half_written(&path) && File::open(lock).is_ok_and(|file| file.try_lock().is_ok()) {
                remove(&path);
            }
        }
        let folder = tempfile::Builder::new().prefix(TEMPORARY).tempdir_in(folder_of(output))?;
        let lock = File::create(folder.path().join(LOCK))?;
        drop(lock.try_lock());
        unfinished.push(folder.path().to_owned());
        Ok(Self { folder, _lock: lock })
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        unfinished().retain(|other| other != self.path());
    }
}

fn remove(path: &Path) {
    drop(fs::remove_file(path).or_else(|_| fs::remove_dir_all(path)));
}

/// Deletes each [`Scratch`] and the files that [`replace`] is writing, for a process that is about to end.
/// No write begins or ends until the result is dropped.
pub fn discard_unfinished() -> impl Sized {
    let unfinished = unfinished();
    unfinished.iter().for_each(|path| remove(path));
    unfinished
}

/// Whether [`replace`] was writing this file when its process was killed.
pub fn is_half_written(path: &Path) -> bool {
    let random = path.file_name().and_then(|name| name.to_str()?.strip_prefix(TEMPORARY));
    random.is_some_and(|random| random.len() == 6 && random.chars().all(|letter| letter.is_ascii_alphanumeric()))
}

fn unfinished() -> MutexGuard<'static, Vec<PathBuf>> {
    UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
