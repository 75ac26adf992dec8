//! Files that are larger than memory, read and written some rows at a time.

use std::fs::File;
use std::io::{self, BufReader, Write};
use std::path::Path;

use sfd_cloud::{Bounds, Cloud, Field, Values};

use crate::columns::{Column, narrowest};
use crate::error::Outcome;
use crate::files::{describe, with_options, write_with};
use crate::geometry::NONE_USED;
use crate::{Document, Error, Format, ReadOptions, e57, las, ply, read, write};

/// So many evenly spaced rows of each part help to choose an output's types.
const EXAMPLES: usize = 16;

/// Takes the next rows of a file, and says whether it wants more.
pub type Sink<'a> = &'a mut dyn FnMut(Document) -> bool;

/// A file that is read some rows at a time. Only LAS, LAZ, E57 and binary PLY without faces can be; any other file is
/// one part.
#[derive(Clone, Copy, Debug)]
pub struct Parts<'a> {
    /// The file.
    pub path: &'a Path,
    /// How it is read.
    pub options: &'a ReadOptions,
    /// About how many rows a part has.
    pub rows: usize,
    /// With this box, a COPC file gives only the parts of its octree that lie in or around it.
    pub near: Option<Bounds>,
}

/// How many rows a file's header promises, if it can be read in [`Parts`].
pub fn promised_rows(path: &Path) -> Option<usize> {
    let file = &mut BufReader::new(File::open(path).ok()?);
    match Format::of(path)? {
        Format::Las | Format::Laz => las::promised_rows(file),
        Format::E57 => e57::promised_rows(file),
        Format::Ply => ply::promised_rows(file),
        _ => None,
    }
}

impl Parts<'_> {
    /// Gives each part to `sink`, in order. Each has its own notes, so some come more than once.
    pub fn each(&self, sink: Sink) -> Result<(), Error> {
        let Self { path, options, rows, near } = *self;
        let Some(format) = Format::of(path).filter(|_| promised_rows(path).is_some_and(|all| all > rows)) else {
            sink(read(path, options)?);
            return Ok(());
        };
        let (mut degrees, mut failure) = (None, None);
        let mut take = |part: Document| {
            // The first part settles what the coordinates are.
            let part = with_options(Document { format, path: path.into(), ..part }, options, degrees);
            let Ok(mut part) = part.map_err(|cause| failure = Some(cause)) else { return false };
            degrees = part.degrees;
            // That one part has no row to use says nothing of the file.
            part.notes.retain(|note| !note.starts_with(NONE_USED));
            sink(part)
        };
        let mut file = BufReader::new(File::open(path).map_err(|error| Error::new(path, describe(error)))?);
        let outcome = match format {
            Format::E57 => e57::read_parts(file, rows, &mut take),
            Format::Ply => ply::read_parts(&mut file, rows, &mut take),
            _ => las::read_parts(&mut file, rows, near, &mut take),
        };
        outcome.and(failure.map_or(Ok(()), Err)).map_err(|cause| Error::new(path, cause))
    }
}

/// The one document of a reader that was asked for all rows at once.
pub(crate) fn whole(read: impl FnOnce(Sink) -> Outcome<()>) -> Outcome<Document> {
    let mut whole = Document::default();
    read(&mut |part| {
        whole = part;
        true
    })?;
    Ok(whole)
}

/// A file that is a header and then rows.
pub(crate) struct Layout<'a> {
    pub head: Vec<u8>,
    pub body: Body<'a>,
}

/// Writes the rows from one on.
type Body<'a> = Box<dyn FnOnce(&mut dyn Write, usize) -> io::Result<()> + 'a>;

/// Calls back with documents that all start with the same rows of an example, which are not written.
pub(crate) type Feed<'a> = &'a mut dyn FnMut(&mut dyn FnMut(&Document) -> io::Result<()>) -> io::Result<()>;

/// A part needs other types than the header gave.
#[derive(Debug, thiserror::Error)]
#[error("its rows do not fit its header")]
pub(crate) struct Misfit;

/// Writes so many `rows`, which `parts` gives as often as it is asked, as [`write()`] would write them at once.
///
/// A format chooses types and scales by the values. So each part is laid out together with an example that has every
/// column's extremes, and one that still needs another layout joins the example.
pub fn write_parts<E: From<Error>>(
    path: &Path,
    rows: usize,
    parts: impl Fn(Sink) -> Result<(), E>,
) -> Result<Vec<String>, E> {
    let is_las = |format| matches!(format, Some(Format::Las | Format::Laz));
    let gather = |is_thorough: bool| -> Result<(Document, bool), E> {
        let (mut example, mut is_complete) = (None, true);
        parts(&mut |mut part| {
            let is_las_to_las = is_las(Some(part.format)) && is_las(Format::of(path));
            is_complete = is_thorough || !is_las_to_las || [0, rows].contains(&part.cloud.len());
            // A small file keeps its faces and its grid.
            if part.cloud.len() < rows {
                part.retain(&extremes(&part.cloud));
            }
            example = Some(example.as_ref().map_or(part.clone(), |example| joined(example, &part)));
            is_complete
        })?;
        Ok((example.unwrap_or_default(), is_complete))
    };
    // From LAS to LAS, the first rows nearly always tell.
    let (mut example, mut is_complete) = gather(false)?;
    let notes = crate::check_fits(path, &example)?;
    if example.cloud.len() == rows && is_complete {
        write(path, &example)?;
        return Ok(notes);
    }
    loop {
        let (mut misfit, mut failure) = (None, None);
        let mut feed = |append: &mut dyn FnMut(&Document) -> io::Result<()>| {
            let (mut outcome, mut written) = (Ok(()), 0);
            let read = parts(&mut |part| {
                outcome = append(&joined(&example, &part));
                written += part.cloud.len();
                let inner = outcome.as_ref().err().and_then(io::Error::get_ref);
                misfit = inner.is_some_and(|inner| inner.is::<Misfit>()).then_some(part);
                outcome.is_ok()
            });
            failure = read.err();
            outcome?;
            let is_whole = failure.is_none() && written == rows;
            if is_whole { Ok(()) } else { Err(io::Error::other("the input changed while it was read")) }
        };
        let outcome = write_with(path, &example, Some((rows, &mut feed)));
        match (misfit, failure) {
            (_, Some(failure)) => return Err(failure),
            (Some(_), _) if !is_complete => (example, is_complete) = gather(true)?,
            (Some(part), _) => example = joined(&example, &part),
            (None, _) => return Ok(outcome.map(|()| notes)?),
        }
    }
}

/// Marks each column's least and greatest finite value and one that is neither, and a few rows more.
fn extremes(cloud: &Cloud) -> Vec<bool> {
    let mut keep = vec![false; cloud.len()];
    keep.iter_mut().step_by(cloud.len() / EXAMPLES + 1).for_each(|keep| *keep = true);
    for column in Column::all(cloud) {
        let finite = column.numbers().enumerate().filter(|(_, value)| value.is_finite());
        let by_value = |a: &(usize, f64), b: &(usize, f64)| a.1.total_cmp(&b.1);
        let ends = finite.clone().min_by(by_value).into_iter().chain(finite.max_by(by_value)).map(|end| end.0);
        ends.chain(column.numbers().position(|value| !value.is_finite())).for_each(|row| keep[row] = true);
    }
    keep
}

/// The rows of two parts of one file.
fn joined(first: &Document, second: &Document) -> Document {
    macro_rules! concatenated {
        ($a:expr, $b:expr, $($kind:ident),*) => {
            match ($a, $b) {
                $((Values::$kind(a), Values::$kind(b)) => Values::$kind([&a[..], b].concat()),)*
                (a, b) if b.is_empty() => a.clone(),
                (a, b) => narrowest(&Vec::from_iter(a.numbers().chain(b.numbers()))),
            }
        };
    }
    let fields = first.cloud.fields.iter().zip(&second.cloud.fields).map(|(a, b)| {
        Field::new(&a.name, concatenated!(&a.values, &b.values, U8, I8, U16, I16, U32, I32, U64, I64, F32, F64, Text))
    });
    let points = [&first.cloud.points[..], &second.cloud.points].concat();
    Document { cloud: Cloud { points, fields: fields.collect() }, ..first.clone() }
}
