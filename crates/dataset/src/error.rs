//! What can go wrong, each as one line.

use std::fmt::Display;
use std::path::{Path, PathBuf};

/// A result with this crate's [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

/// Why data could not be read or prepared.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A cloud or mesh could not be read or written.
    #[error(transparent)]
    Io(#[from] sfd_io::Error),
    /// A file or folder is missing, or is not what it should be.
    #[error("{}: {cause}", path.display())]
    File {
        /// The file or folder.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
    /// A setting has a value that makes no sense.
    #[error("{0}")]
    Setting(String),
}

impl Error {
    pub(crate) fn at(path: &Path, cause: impl Display) -> Self {
        Self::File { path: path.to_owned(), cause: cause.to_string() }
    }
}

/// Names the file that another library's error is about.
pub(crate) trait At<T> {
    fn at(self, path: &Path) -> Result<T>;
}

impl<T, E: Display> At<T> for std::result::Result<T, E> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|cause| Error::at(path, cause))
    }
}
