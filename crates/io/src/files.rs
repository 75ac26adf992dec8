//! From paths to documents and back.

use std::fs;
use std::io::{self, Read, Write};
use std::path::Path;

use sfd_cloud::Values;

use crate::atomic::{folder_of, replace};
use crate::error::{Outcome, check_size, quoted};
use crate::format::{extension, how_to_convert, list_extensions, unzipped};
use crate::parts::{Feed, Layout, Misfit};
use crate::{
    Choice, Crs, Document, Error, Format, Intrinsics, MAX_BYTES, columns, crs, degrees, names, rounding, words,
};
use crate::{depth, e57, esri, glb, kitti, las, npy, npz, obj, off, pcd, ply, ptx, step, stl, text};

/// What the user says about a file.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// A name for each column of a text, NumPy or KITTI file, among them `x`, `y` and `z`. `_` gives a column no name,
    /// and a last `...` does so for all the rest.
    pub columns: Option<Vec<String>>,
    /// Fields to leave out.
    pub drop: Vec<String>,
    /// The rows to use.
    pub choice: Choice,
    /// The coordinates are lengths, whatever the file says or they look like.
    pub not_degrees: bool,
    /// The coordinate system, in place of any that the file states.
    pub crs: Option<Crs>,
    /// The camera of a depth image.
    pub intrinsics: Option<Intrinsics>,
    /// The length that a depth of 1 stands for. By default 0.001 for whole numbers, and else 1.
    pub depth_unit: Option<f64>,
}

/// Reads a file in the format that its extension names. A file with no points is an error.
pub fn read(path: &Path, options: &ReadOptions) -> Result<Document, Error> {
    let failure = |cause| Error::new(path, cause);
    let (format, bytes) = load(path).map_err(failure)?;
    let document = parse(format, bytes, &unzipped(path), options).map_err(failure)?;
    if document.cloud.is_empty() {
        return Err(Error::NoPoints(path.into()));
    }
    with_options(Document { format, path: path.into(), ..document }, options, None).map_err(failure)
}

/// `in_degrees` is what an earlier part of the same file turned out to be.
pub(crate) fn with_options(
    mut document: Document,
    options: &ReadOptions,
    in_degrees: Option<bool>,
) -> Outcome<Document> {
    let format = document.format;
    check_size(document.cloud.len(), document.cloud.fields.len())?;
    if options.columns.is_some() && !matches!(format, Format::Text | Format::Npy | Format::Npz | Format::Kitti) {
        document.notes.push(format!("--columns is not used: {format} files name their own columns"));
    }
    let own_names = names::of_fields(&document.cloud.fields);
    let absent = options.drop.iter().filter(|name| !own_names.contains(name));
    document.notes.extend(absent.map(|name| format!("--drop: it has no field {}", quoted(name))));
    let mut dropped = own_names.iter().map(|name| options.drop.contains(name));
    document.cloud.fields.retain(|_| dropped.next() == Some(false));
    document.choose(&options.choice)?;
    match &options.crs {
        Some(crs) => document.set_crs(crs),
        None if format.takes_prj() && !document.system.is_stated => {
            crs::prj::read_beside(&unzipped(&document.path), &mut document)
        }
        None => {}
    }
    let may_be_degrees = !options.not_degrees && document.degrees.is_none();
    let are_degrees = in_degrees
        .unwrap_or_else(|| may_be_degrees && degrees::are_degrees(&document.cloud.points, document.system.degrees));
    document.degrees = Some(are_degrees);
    // The file was projected, and kept its old system.
    document.system.wkt.take_if(|_| document.system.degrees && !are_degrees);
    document.forget_stale_scanners();
    let may_be_rounded = format != Format::Grid && !are_degrees;
    document.notes.extend(may_be_rounded.then(|| rounding::note_on_rounding(&document.cloud.points)).flatten());
    Ok(document)
}

/// A file's format and its bytes, unpacked if it is gzipped.
pub(crate) fn load(path: &Path) -> Outcome<(Format, Vec<u8>)> {
    let (metadata, plain) = (fs::metadata(path).map_err(describe)?, unzipped(path));
    if metadata.is_dir() {
        return Err("it is a folder, not a file".into());
    }
    let unknown = || format!("unknown format; {}. Known: {}", how_to_convert(&plain), list_extensions(|_| true));
    let format = Format::of(&plain).ok_or_else(unknown)?;
    let mut bytes = fs::read(path).map_err(describe)?;
    if plain != path {
        bytes = inflate(flate2::bufread::MultiGzDecoder::new(&bytes[..]), MAX_BYTES)?;
    }
    if bytes.is_empty() {
        return Err("the file is empty".into());
    }
    Ok((if format == Format::Text && esri::is_grid(&bytes) { Format::Grid } else { format }, bytes))
}

fn parse(format: Format, bytes: Vec<u8>, path: &Path, options: &ReadOptions) -> Outcome<Document> {
    let names = options.columns.as_deref();
    match format {
        Format::Text => text::read(&bytes, &extension(path), names),
        Format::Npy => npy::Array::parse(&bytes)?.document(options),
        Format::Npz => npz::read(&bytes, options),
        Format::Ply => ply::read(&bytes),
        Format::Obj => obj::read(&bytes),
        Format::Pcd => pcd::read(&bytes),
        Format::Las | Format::Laz => las::read(&bytes),
        Format::E57 => e57::read(&bytes),
        Format::Stl => stl::read(bytes),
        Format::Off => off::read(&bytes),
        Format::Glb => glb::read(&bytes),
        Format::Step => step::read(&bytes),
        Format::Ptx => ptx::read(&bytes),
        Format::Kitti => kitti::read(&bytes, &path.to_string_lossy(), names),
        Format::Grid => esri::read(&bytes),
        Format::Png => depth::read_png(&bytes, options),
    }
}

/// All that a decompressor gives, up to a limit.
pub(crate) fn inflate(decompressor: impl Read, limit: u64) -> Outcome<Vec<u8>> {
    let mut bytes = Vec::new();
    decompressor.take(limit + 1).read_to_end(&mut bytes).map_err(|error| format!("cannot unpack it: {error}"))?;
    if bytes.len() as u64 > limit { Err(too_large()) } else { Ok(bytes) }
}

fn too_large() -> String {
    format!("it unpacks to over {} GiB; unpack it first", MAX_BYTES >> 30)
}

/// Writes a document in the format that the extension names. The file appears whole or not at all.
pub fn write(path: &Path, document: &Document) -> Result<(), Error> {
    check_fits(path, document)?;
    write_with(path, document, None)
}

/// With a `feed` of so many rows, those are written, and the document is only an example of them.
pub(crate) fn write_with(path: &Path, document: &Document, feed: Option<(usize, Feed)>) -> Result<(), Error> {
    let (format, extension) = (writable_format(path)?, extension(path));
    let (rows, feed) = feed.map_or((document.cloud.len(), None), |(rows, feed)| (rows, Some(feed)));
    replace(path, |out| {
        if matches!(format, Format::Las | Format::Laz) {
            return las::write(out, document, feed, format == Format::Laz);
        }
        let Layout { head, body } = layout(format, &extension, document, rows)?;
        out.write_all(&head)?;
        let Some(feed) = feed else { return body(out, 0) };
        feed(&mut |part| match layout(format, &extension, part, rows)? {
            own if own.head == head => (own.body)(out, document.cloud.len()),
            _ => Err(io::Error::other(Misfit)),
        })
    })
    .map_err(|error| Error::new(path, format!("cannot write it: {}", describe(error))))
}

/// For a file of so many `rows`.
fn layout<'a>(format: Format, extension: &str, document: &'a Document, rows: usize) -> io::Result<Layout<'a>> {
    match format {
        Format::Text => text::layout(document, rows, extension),
        Format::Npy => npy::layout(document, rows),
        Format::Pcd => pcd::layout(document, rows),
        _ => ply::layout(document, rows),
    }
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
    for (field, name) in document.cloud.fields.iter().zip(names::of_fields(&document.cloud.fields)) {
        let name = quoted(&name);
        let cure = format!("write .csv or .npy, or leave the field out with --drop {name}");
        let cause = match &field.values {
            values if values.len() != document.cloud.len() => Some(format!("the field {name} lacks one value a row")),
            Values::Text(cells) if !matches!(format, Format::Text | Format::Npy) => {
                let word = cells.iter().find(|cell| words::number(cell).is_none());
                word.map(|word| format!("{format} has no place for text such as {}; {cure}", quoted(word)))
            }
            values if format == Format::Ply && !columns::fits_f64(values) && !document.ply.had(&field.name) => {
                Some(format!("PLY would round the long integers of the field {name}; {cure}"))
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
            // Not to be taken for the field `face`, which is written.
            let what = if name == "face" { "the mesh's faces".into() } else { format!("the {} data", quoted(name)) };
            left_out(&what, Format::Ply);
        }
    }
    if document.system.is_stated && !matches!(format, Format::Las | Format::Laz) {
        left_out("the coordinate system", Format::Las);
    }
    let is_las = matches!(format, Format::Las | Format::Laz);
    let keeps_system =
        is_las && (document.system.wkt.is_some() || document.las.as_ref().is_some_and(las::Source::states_system));
    if is_las && document.system.is_stated && !keeps_system {
        notes.push("the input's coordinate system has no WKT or EPSG code, and is left out; give it with --crs".into());
    }
    notes.extend((format == Format::Pcd).then(|| pcd::note_on_precision(&document.cloud.points)).flatten());
    if document.height_scale() != 1.0 && !is_las {
        notes.push(
            "z keeps a unit of its own, as in the input; the header says so, but other programs may not see it".into(),
        );
    }
    Ok(notes)
}

fn writable_format(path: &Path) -> Result<Format, Error> {
    Format::of(path).filter(|format| format.is_writable()).ok_or_else(|| {
        Error::new(path, format!("cannot write this format; use one of {}", list_extensions(Format::is_writable)))
    })
}

pub(crate) fn describe(error: io::Error) -> String {
    match error.kind() {
        io::ErrorKind::NotFound => "no such file or folder".into(),
        io::ErrorKind::PermissionDenied => "permission denied".into(),
        _ => error.to_string(),
    }
}
