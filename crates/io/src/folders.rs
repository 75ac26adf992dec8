//! A folder's files, and the names of their outputs.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::files::describe;
use crate::format::{extension, unzipped};
use crate::{Error, Format, ReadOptions, read};

/// The tables that come with scans, and hold none of their points.
const COMPANIONS: &str = "pose poses calib calibration intrinsics extrinsics times timestamps trajectory traj \
    groundtruth odometry imu readme license licence";

/// What lies directly in a folder. Hidden files do not count.
#[derive(Clone, Debug)]
pub struct Listing {
    folder: PathBuf,
    /// The clouds and meshes, in order of name.
    pub clouds: Vec<PathBuf>,
    /// Everything else, each with the reason.
    pub skipped: Vec<(PathBuf, &'static str)>,
}

/// The [clouds and meshes](Listing) in a folder.
pub fn files_in(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    Ok(Listing::of(folder, &ReadOptions::default())?.clouds)
}

impl Listing {
    /// A file counts by its extension. Beside other clouds, pictures, `.bin` and `.npz` count only if one of their kind
    /// can be read with these `options`, and a table such as `poses.txt` does not.
    pub fn of(folder: &Path, options: &ReadOptions) -> Result<Self, Error> {
        if folder.is_file() {
            return Err(Error::new(folder, "it is not a folder"));
        }
        let entries = fs::read_dir(folder).and_then(|entries| entries.collect::<io::Result<Vec<_>>>());
        let entries = entries.map_err(|error| Error::new(folder, describe(error)))?;
        let visible = entries.iter().filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
        let mut clouds = Vec::from_iter(BTreeSet::from_iter(visible.map(|entry| entry.path())));
        let mut skipped = Vec::new();
        let mut skip = |clouds: &mut Vec<PathBuf>, reason, is_other: &dyn Fn(&Path) -> bool| {
            skipped.extend(clouds.extract_if(.., |path| is_other(path)).map(|path| (path, reason)));
        };
        let format = |path: &Path| Format::of(&unzipped(path));
        let stem = |path: &Path| unzipped(path).file_stem().unwrap_or_default().to_ascii_lowercase();
        let stems = |clouds: &[PathBuf], wanted: &dyn Fn(Format) -> bool| {
            BTreeSet::from_iter(clouds.iter().filter(|path| format(path).is_some_and(wanted)).map(|path| stem(path)))
        };

        skip(&mut clouds, "folders are not entered", &Path::is_dir);
        let with_prj = stems(&clouds, &Format::takes_prj);
        clouds.retain(|path| !(extension(path) == "prj" && with_prj.contains(&stem(path))));
        skip(&mut clouds, "the format is unknown", &|path| format(path).is_none());
        let is_companion =
            |path: &Path| format(path) == Some(Format::Text) && COMPANIONS.split(' ').any(|name| stem(path) == name);
        if !clouds.iter().all(|path| is_companion(path)) {
            skip(&mut clouds, "such a table holds no cloud", &is_companion);
        }
        let is_doubtful = |path: &Path| format(path).is_some_and(Format::is_seldom_a_cloud);
        let sure = stems(&clouds, &|format| !format.is_seldom_a_cloud() && format != Format::Text);
        skip(&mut clouds, "a cloud has the same name", &|path| is_doubtful(path) && sure.contains(&stem(path)));
        let is_unreadable = |&kind: &Format| {
            let mut own = clouds.iter().filter(|path| format(path) == Some(kind));
            own.clone().count() < clouds.len() && !own.any(|path| read(path, options).is_ok())
        };
        let unreadable = Vec::from_iter([Format::Png, Format::Npz, Format::Kitti].into_iter().filter(is_unreadable));
        let is_no_cloud = |path: &Path| format(path).is_some_and(|kind| unreadable.contains(&kind));
        if !clouds.iter().all(|path| is_no_cloud(path)) {
            skip(&mut clouds, "no file of this kind here reads as a cloud; name one to see why", &is_no_cloud);
        }
        Ok(Self { folder: folder.into(), clouds, skipped })
    }

    /// The same, for a folder that must hold a cloud.
    pub fn with_clouds(folder: &Path, options: &ReadOptions) -> Result<Self, Error> {
        let listing = Some(Self::of(folder, options)?).filter(|listing| !listing.clouds.is_empty());
        listing.ok_or_else(|| Error::new(folder, "the folder holds no cloud or mesh"))
    }

    /// Warnings that name all that was skipped, a line for each reason.
    pub fn notes(&self) -> Vec<String> {
        let mut names: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (path, reason) in &self.skipped {
            names.entry(reason).or_default().push(path.file_name().unwrap_or_default().to_string_lossy());
        }
        let folder = self.folder.display();
        names.iter().map(|(reason, names)| format!("{folder}: skipped {}, since {reason}", names.join(", "))).collect()
    }

    /// Each cloud, with a file of its own in `out`, which is made. That has the `extension` given, or else the input's,
    /// or `ply` where that cannot be written.
    pub fn outputs(&self, out: &Path, extension: Option<&str>) -> Result<Vec<(PathBuf, PathBuf)>, Error> {
        let Self { folder, clouds: inputs, .. } = self;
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
}
