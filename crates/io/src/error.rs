//! What can go wrong, as one line.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use crate::{MAX_COLUMNS, MAX_POINTS};

pub(crate) const NO_POINTS: &str = "it holds no points";

/// A file that cannot be read, written or used.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Something is wrong with a file or folder.
    #[error("{}: {cause}", one_line(&path.to_string_lossy()))]
    File {
        /// The file or folder.
        path: PathBuf,
        /// What is wrong and, where there is one, the cure.
        cause: String,
    },
    /// A file is whole, and has no rows. A survey's edge leaves such tiles.
    #[error("{}: {NO_POINTS}", one_line(&.0.to_string_lossy()))]
    NoPoints(PathBuf),
    /// Something is wrong with data that came from no file; the caller knows what to call it.
    #[error("{0}")]
    Content(String),
}

impl Error {
    pub(crate) fn new(path: &Path, cause: impl Display) -> Self {
        let cause = one_line(&cause.to_string());
        match cause.as_str() {
            _ if path.as_os_str().is_empty() => Self::Content(cause),
            NO_POINTS => Self::NoPoints(path.into()),
            _ => Self::File { path: path.into(), cause },
        }
    }
}

/// A result whose error is a cause, to which the file's name is added later.
pub(crate) type Outcome<T> = Result<T, String>;

fn one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// A piece of a file, made short and harmless enough for a message.
pub(crate) fn quoted(text: &str) -> String {
    let start: String = text.chars().take(40).collect();
    format!("{start:?}{}", if start.len() < text.len() { "..." } else { "" })
}

/// Refuses a table that is past the limits.
pub(crate) fn check_size(rows: usize, columns: usize) -> Outcome<()> {
    if rows > MAX_POINTS {
        return Err(format!("it claims {rows} rows, and the limit is {MAX_POINTS}; it may be damaged"));
    }
    if columns > MAX_COLUMNS {
        return Err(format!("it has {columns} values a row, and the limit is {MAX_COLUMNS}"));
    }
    Ok(())
}

/// Refuses a header that promises more rows, of at least `row_bytes` each, than the bytes left can hold.
pub(crate) fn check_promise(rows: usize, row_bytes: usize, bytes_left: usize) -> Outcome<()> {
    if rows.saturating_mul(row_bytes) > bytes_left {
        return Err(cut_short(rows, bytes_left / row_bytes));
    }
    check_size(rows, 0)
}

pub(crate) fn cut_short(promised: usize, held: usize) -> String {
    format!("cut short: the header promises {promised} rows, and the file holds at most {held}")
}
