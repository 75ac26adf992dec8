//! Tables of text as people save them, and the pieces that every text format shares.

mod cells;
mod layout;
mod read;
mod write;

use std::borrow::Cow;

pub(crate) use cells::value;
pub(crate) use read::read;
use sfd_cloud::Point;
pub(crate) use write::{layout, write_rows};

use crate::error::{Outcome, quoted};
use crate::words::number;

/// UTF-8, or what a byte-order mark says.
pub(crate) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// The lines, whether they end in LF, CRLF or CR.
fn lines(text: &str) -> impl Iterator<Item = &str> + Clone {
    text.lines().flat_map(|line| line.split('\r'))
}

/// The lines that say something, with their numbers, and without `#` comments.
pub(crate) fn statements(text: &str) -> impl Iterator<Item = (usize, &str)> + Clone {
    fn bare(line: &str) -> &str {
        // The `#` of Windows' `1.#QNAN` starts no comment.
        let comment = line.match_indices('#').find(|&(at, _)| !line[..at].ends_with("1."));
        line[..comment.map_or(line.len(), |(at, _)| at)].trim()
    }
    (1..).zip(lines(text).map(bare)).filter(|(_, line)| !line.is_empty())
}

/// Reads the words into `values`, and returns the first three.
pub(crate) fn numbers<'a>(words: impl Iterator<Item = &'a str>, values: &mut Vec<f64>) -> Outcome<Point> {
    values.clear();
    for word in words {
        values.push(number(word).ok_or_else(|| format!("{} is not a number", quoted(word)))?);
    }
    values.first_chunk().copied().ok_or_else(|| "a vertex needs 3 coordinates".into())
}
