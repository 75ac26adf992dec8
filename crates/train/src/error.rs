//! What can go wrong.

use std::fmt::Display;
use std::path::{Path, PathBuf};

/// Why training or evaluation stopped.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum Error {
    #[error("{0}")]
    Setting(String),
    #[error("{}: {cause}", path.display())]
    At { path: PathBuf, cause: String },
    #[error("training diverged in epoch {epoch}: {what} not finite; {kept}. Try a lower optimizer.rate")]
    Diverged { epoch: usize, what: &'static str, kept: String },
    #[error(transparent)]
    Data(#[from] sfd_dataset::Error),
    #[error(transparent)]
    File(#[from] sfd_io::Error),
    #[error(transparent)]
    Model(#[from] sfdnet::Error),
}

/// A value, or an [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

/// Names the file that an error is about.
pub(crate) trait At<T> {
    fn at(self, path: &Path) -> Result<T>;
}

impl<T, E: Display> At<T> for std::result::Result<T, E> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|cause| Error::At { path: path.to_owned(), cause: cause.to_string() })
    }
}
