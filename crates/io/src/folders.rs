//! A folder's files, and the names of their outputs.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::{Error, Format, files_in};

/// Each cloud or mesh in `folder`, with a file of its own in `out`, which is made. That has the `extension` given, or
/// else the input's, or `ply` where that cannot be written.
pub fn outputs_for(folder: &Path, out: &Path, extension: Option<&str>) -> Result<Vec<(PathBuf, PathBuf)>, Error> {
    if !folder.is_dir() {
        return Err(Error::new(folder, "it is not a folder"));
    }
    let inputs = files_in(folder)?;
    if inputs.is_empty() {
        return Err(Error::new(folder, "the folder holds no cloud or mesh"));
    }
    let is_writable = |path: &Path| Format::of(path).is_some_and(Format::is_writable);
    let extension = extension.map(|extension| extension.trim_start_matches('.'));
    let is_bad =
        |format: &&str| format.contains(std::path::is_separator) || !is_writable(format!("a.{format}").as_ref());
    if let Some(format) = extension.filter(is_bad) {
        let cause = format!("--format {format} cannot be written; use ply, las, laz, pcd, npy, txt or csv");
        return Err(Error::new("".as_ref(), cause));
    }
    std::fs::create_dir_all(out).map_err(|error| Error::new(out, format!("cannot make this folder: {error}")))?;
    if same_file::is_same_file(folder, out).unwrap_or(false) {
        return Err(Error::new(out, "the outputs would replace the inputs; choose another folder"));
    }

    let name = |input: &PathBuf, whole: bool| {
        let name = PathBuf::from(input.file_name().unwrap_or_default());
        let own = input.extension().filter(|_| is_writable(input));
        let extension = extension.map(AsRef::as_ref).or(own).unwrap_or("ply".as_ref());
        if whole { name.with_added_extension(extension) } else { name.with_extension(extension) }
    };
    // If two inputs would share an output, as a.stl and a.ply do, every name keeps its old extension too.
    let short = BTreeSet::from_iter(inputs.iter().map(|input| name(input, false).as_os_str().to_ascii_lowercase()));
    Ok(inputs.iter().map(|input| (input.clone(), out.join(name(input, short.len() < inputs.len())))).collect())
}
