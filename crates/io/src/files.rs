//! From paths to documents and back.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use sfd_cloud::Values;

use crate::atomic::{folder_of, replace};
use crate::error::{Outcome, check_size, quoted};
use crate::format::{extension, list_extensions};
use crate::{Document, Error, Format, MAX_BYTES, columns, e57, las, npy, obj, off, pcd, ply, stl, text, words};

/// What the user says about a file.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// A name for each column of a text or NPY file, among them `x`, `y` and `z`. `_` gives a column no name.
    pub columns: Option<Vec<String>>,
}

/// Reads a file in the format that its extension names. A file with no points is an error.
pub fn read(path: &Path, options: &ReadOptions) -> Result<Document, Error> {
    read_document(path, options).map_err(|cause| Error::new(path, cause))
}

fn read_document(path: &Path, options: &ReadOptions) -> Outcome<Document> {
    let metadata = fs::metadata(path).map_err(describe)?;
    if metadata.is_dir() {
        return Err("it is a folder, not a file".into());
    }
    let format =
        Format::of(path).ok_or_else(|| format!("unknown format; the known ones are {}", list_extensions(|_| true)))?;
    if metadata.len() > MAX_BYTES {
        return Err(format!("it is larger than the limit of {} GiB; split it into tiles", MAX_BYTES >> 30));
    }
    let bytes = fs::read(path).map_err(describe)?;
    if bytes.is_empty() {
        return Err("the file is empty".into());
    }
    let names = options.columns.as_deref();
    let mut document = match format {
        Format::Text => text::read(&bytes, &extension(path), names),
        Format::Npy => npy::read(&bytes, names),
        Format::Ply => ply::read(&bytes),
        Format::Obj => obj::read(&bytes),
        Format::Pcd => pcd::read(&bytes),
        Format::Las | Format::Laz => las::read(&bytes),
        Format::E57 => e57::read(&bytes),
        Format::Stl => stl::read(bytes),
        Format::Off => off::read(&bytes),
    }?;
    if document.cloud.is_empty() {
        return Err("it holds no points".into());
    }
    check_size(document.cloud.len(), document.cloud.fields.len())?;
    if names.is_some() && !matches!(format, Format::Text | Format::Npy) {
        document.notes.push(format!("--columns is not used: {format} files name their own columns"));
    }
    document.format = format;
    document.path = path.into();
    Ok(document)
}

/// Writes a document in the format that the extension names. The file appears whole or not at all.
pub fn write(path: &Path, document: &Document) -> Result<(), Error> {
    check_fits(path, document)?;
    let format = writable_format(path)?;
    replace(path, |out| match format {
        Format::Text => text::write(out, document, &extension(path)),
        Format::Npy => npy::write(out, document),
        Format::Pcd => pcd::write(out, document),
        Format::Las | Format::Laz => las::write(out, document, format == Format::Laz),
        _ => ply::write(out, document),
    })
    .map_err(|error| Error::new(path, format!("cannot write it: {}", describe(error))))
}

/// Refuses, before any work is done, an output that cannot be written or that is the input.
pub fn check_output(input: &Path, output: &Path) -> Result<(), Error> {
    check_destination(input, output)?;
    writable_format(output).map(drop)
}

/// The same for an output that is no cloud, and so may have any extension.
pub fn check_destination(input: &Path, output: &Path) -> Result<(), Error> {
    if output.is_dir() {
        return Err(Error::new(output, "it is a folder; name a file to write"));
    }
    if output.is_file() && input.is_file() && same_file::is_same_file(input, output).unwrap_or(false) {
        return Err(Error::new(output, "the output would replace the input; choose another name"));
    }
    let folder = folder_of(output);
    if !folder.is_dir() {
        return Err(Error::new(output, format!("the folder {} does not exist", folder.display())));
    }
    let probe = tempfile::tempfile_in(folder);
    probe.map(drop).map_err(|error| Error::new(output, format!("cannot write in its folder: {}", describe(error))))
}

/// Refuses an output format that would lose one of the document's attributes, and returns a note for anything else
/// that it has no place for, such as faces. Call it once the input is read, so as not to fail after the work.
pub fn check_fits(output: &Path, document: &Document) -> Result<Vec<String>, Error> {
    let format = writable_format(output)?;
    for field in &document.cloud.fields {
        let name = quoted(&field.name);
        let cause = match &field.values {
            values if values.len() != document.cloud.len() => Some(format!("the field {name} lacks one value a row")),
            Values::Text(cells) if !matches!(format, Format::Text | Format::Npy) => {
                let word = cells.iter().find(|cell| words::number(cell).is_none());
                word.map(|word| format!("{format} has no place for text such as {}; write .csv or .npy", quoted(word)))
            }
            values if format == Format::Ply && !columns::fits_f64(values) => {
                Some(format!("PLY would round the long integers of the field {name}; write another format"))
            }
            _ => None,
        };
        cause.map_or(Ok(()), |cause| Err(Error::new(output, cause)))?;
    }
    let mut notes = Vec::new();
    let mut left_out =
        |what: &str, keeper| notes.push(format!("{format} has no place for {what}; {keeper} keeps that"));
    if format != Format::Ply {
        let elements = document.elements.iter().filter(|element| element.count > 0).map(|element| &element.name);
        for name in elements.chain(document.lists.iter().map(|list| &list.name)) {
            left_out(&format!("the {} data", quoted(name)), Format::Ply);
        }
    }
    let located = document.wkt.is_some() || document.las.as_ref().is_some_and(las::Source::has_coordinate_system);
    if located && !matches!(format, Format::Las | Format::Laz) {
        left_out("the coordinate system", Format::Las);
    }
    Ok(notes)
}

fn writable_format(path: &Path) -> Result<Format, Error> {
    Format::of(path).filter(|format| format.is_writable()).ok_or_else(|| {
        Error::new(path, format!("cannot write this format; use one of {}", list_extensions(Format::is_writable)))
    })
}

/// The files directly in a folder that have a known extension and are not hidden, in order of name.
pub fn files_in(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let entries = fs::read_dir(folder).and_then(|entries| entries.collect::<io::Result<Vec<_>>>());
    let entries = entries.map_err(|error| Error::new(folder, describe(error)))?;
    let visible = entries.iter().filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    let mut paths: Vec<_> = visible.map(|entry| entry.path()).collect();
    paths.retain(|path| Format::of(path).is_some() && !path.is_dir());
    paths.sort();
    Ok(paths)
}

fn describe(error: io::Error) -> String {
    match error.kind() {
        io::ErrorKind::NotFound => "no such file or folder".into(),
        io::ErrorKind::PermissionDenied => "permission denied".into(),
        _ => error.to_string(),
    }
}
