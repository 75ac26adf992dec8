//! One of ABC's chunks: a 7z or zip archive, or the folder that it unpacks to.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::{BufReader, Read};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use sevenz_rust2::{ArchiveReader, EntryDecision, Password};
use zip::ZipArchive;

use crate::error::At;
use crate::split::check_id;
use crate::store::entries;
use crate::{Error, Result};

enum Container {
    SevenZip(Box<ArchiveReader<BufReader<File>>>),
    Zip(ZipArchive<BufReader<File>>),
    Folder,
}

/// A model's file in an archive.
pub(crate) struct Member {
    name: PathBuf,
    pub size: u64,
}

pub(crate) struct Archive {
    path: PathBuf,
    container: Container,
    /// By the model's id.
    pub members: BTreeMap<String, Member>,
}

impl Archive {
    /// Lists the files with this `extension`, without unpacking any.
    pub fn open(path: &Path, extension: &str) -> Result<Self> {
        let (container, files) = list(path)?;
        let mut members = BTreeMap::new();
        for file in files.into_iter().filter(|file| file.name.extension().is_some_and(|own| own == extension)) {
            // `<id>_<hash>_trimesh_NNN.obj`. Hidden files, such as those macOS adds to a zip, have no id.
            let name = crate::store::name(&file.name);
            let id = name.split(['_', '.']).next().unwrap_or_default();
            if check_id(id, path).is_ok() && members.insert(id.to_owned(), file).is_some() {
                return Err(Error::at(path, format!("holds two .{extension} files for model {id}")));
            }
        }
        if members.is_empty() {
            return Err(Error::at(
                path,
                format!("holds no .{extension} files; are --obj and --feat the right way round?"),
            ));
        }
        Ok(Self { path: path.to_owned(), container, members })
    }

    /// Hands each model's id and file to `visit`, in one pass: a 7z in its own order, the others by id.
    pub fn stream(self, mut visit: impl FnMut(&str, &mut dyn Read) -> Result<ControlFlow<()>>) -> Result<()> {
        let Self { path, mut container, members } = self;
        if let Container::SevenZip(reader) = &mut container {
            let ids: HashMap<_, _> = members.iter().map(|(id, member)| (member.name.as_path(), id)).collect();
            let mut outcome = Ok(ControlFlow::Continue(()));
            let pass = reader.for_each_entries_with_decision(|entry, file| {
                if let Some(id) = ids.get(Path::new(entry.name())) {
                    outcome = visit(id, file);
                }
                Ok(if matches!(outcome, Ok(ControlFlow::Continue(()))) {
                    EntryDecision::Continue
                } else {
                    EntryDecision::Stop
                })
            });
            return outcome.and(pass.map_err(|cause| damaged(&path, cause)));
        }
        for (id, Member { name, .. }) in &members {
            let flow = match &mut container {
                Container::Zip(zip) => visit(id, &mut zip.by_name(&name.to_string_lossy()).at(&path)?)?,
                _ => visit(id, &mut File::open(name).at(name)?)?,
            };
            if flow.is_break() {
                break;
            }
        }
        Ok(())
    }
}

fn list(path: &Path) -> Result<(Container, Vec<Member>)> {
    if path.is_dir() {
        return Ok((Container::Folder, files_under(path, 3)?));
    }
    let file = BufReader::new(File::open(path).at(path)?);
    match path.extension().map(|extension| extension.to_ascii_lowercase()) {
        Some(extension) if extension == "7z" => {
            let mut reader = ArchiveReader::new(file, Password::empty()).map_err(|cause| damaged(path, cause))?;
            // Decoding on several threads holds whole blocks in memory, and ABC's are gigabytes.
            reader.set_thread_count(1);
            let member = |entry: &sevenz_rust2::ArchiveEntry| Member { name: entry.name().into(), size: entry.size() };
            let files = reader.archive().files.iter().map(member).collect();
            Ok((Container::SevenZip(Box::new(reader)), files))
        }
        Some(extension) if extension == "zip" => {
            let mut zip = ZipArchive::new(file).map_err(|cause| damaged(path, cause))?;
            let count = zip.len();
            let member = |index| {
                let file = zip.by_index_raw(index).at(path)?;
                Ok(Member { name: file.name().at(path)?.as_ref().into(), size: file.size() })
            };
            let files = (0..count).map(member).collect::<Result<_>>()?;
            Ok((Container::Zip(zip), files))
        }
        _ => Err(Error::at(path, "expected a .7z or .zip archive, or a folder")),
    }
}

fn files_under(folder: &Path, depth: usize) -> Result<Vec<Member>> {
    let mut files = Vec::new();
    for name in entries(folder)? {
        if name.is_file() {
            files.push(Member { size: name.metadata().at(&name)?.len(), name });
        } else if name.is_dir() && depth > 0 {
            files.extend(files_under(&name, depth - 1)?);
        }
    }
    Ok(files)
}

fn damaged(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::at(path, format!("the archive is damaged or cut short ({cause})"))
}
