//! Files that appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// How the name of a file begins while it is being written.
const TEMPORARY: &str = ".sfd-";

/// The temporary files that are being written.
static UNFINISHED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Writes a file so that it appears whole or not at all: beside its place first, then synced and renamed.
pub fn replace(path: &Path, fill: impl FnOnce(&mut BufWriter<&mut File>) -> io::Result<()>) -> io::Result<()> {
    let mut temporary = {
        let mut unfinished = unfinished();
        // `File::create_new` gives the permissions of any new file; tempfile's own are for the owner alone.
        let file = tempfile::Builder::new().prefix(TEMPORARY).make_in(folder_of(path), |at| File::create_new(at))?;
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

/// Deletes the files that [`replace`] is writing, for a process that is about to end.
/// No write begins or ends until the result is dropped.
pub fn discard_unfinished() -> impl Sized {
    let unfinished = unfinished();
    unfinished.iter().for_each(|path| drop(fs::remove_file(path)));
    unfinished
}

/// Whether [`replace`] was writing this file when its process was killed.
pub fn is_half_written(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(TEMPORARY.as_bytes()))
}

fn unfinished() -> MutexGuard<'static, Vec<PathBuf>> {
    UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
