//! The rooms of S3DIS, and labels that stand in for their creases.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use ndarray::ArrayViewD;
use ndarray_npy::{ViewElement, ViewNpyExt};
use sfd_cloud::{KdTree, Point, is_finite};
use sfd_io::ReadOptions;

use crate::error::At;
use crate::store::{entries, name, stem};
use crate::{Error, Result};

/// The semantic classes, in the order of their numbers.
pub const CLASSES: [&str; 13] = [
    "ceiling", "floor", "wall", "beam", "column", "window", "door", "table", "chair", "sofa", "bookcase", "board",
    "clutter",
];
const CLUTTER: u8 = 12;
/// The area that the paper tests on.
pub const TEST_AREA: u8 = 5;
/// By default, a point counts as sharp if any of so many nearest neighbours has another class.
pub const NEIGHBOURS: u16 = 16;

/// A room that has not been read yet.
#[derive(Clone, Debug)]
pub struct Room {
    /// With its area, such as `Area_5_office_1`.
    pub name: String,
    /// Its file or folder.
    pub path: PathBuf,
    layout: Layout,
}

#[derive(Clone, Copy, Debug)]
enum Layout {
    /// `Area_5/<room>/Annotations/<class>_<n>.txt`
    Raw,
    /// `Area_5_<room>.npy`
    PointNet,
    /// `Area_5/<room>/coord.npy` and `segment.npy`
    Pointcept,
}

/// A room's points.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RoomCloud {
    /// In metres; all finite.
    pub points: Vec<Point>,
    /// Each point's index in [`CLASSES`].
    pub classes: Vec<u8>,
    /// Warnings for the user, one line each.
    pub notes: Vec<String>,
}

/// Whether `path` is S3DIS in one of its three layouts: the whole set, one area, or one room.
pub fn recognise(path: &Path) -> bool {
    find(path, |_| true).is_ok_and(|rooms| !rooms.is_empty())
}

/// The rooms of an area, in order of name. A `path` that is itself one area or one room overrides `area`.
pub fn rooms(path: &Path, area: u8) -> Result<Vec<Room>> {
    let rooms = find(path, |found| found == area)?;
    if rooms.is_empty() {
        let mut areas: Vec<_> = find(path, |_| true)?.iter().filter_map(|room| area_of(&room.name)).collect();
        areas.dedup();
        return Err(Error::at(path, format!("has no rooms of S3DIS area {area}; the areas here are {areas:?}")));
    }
    Ok(rooms)
}

fn find(path: &Path, wanted: impl Fn(u8) -> bool) -> Result<Vec<Room>> {
    let path = &path.canonicalize().at(path)?;
    if let Some(room) = Room::at(path) {
        return Ok(vec![room]);
    }
    let is_area = area_of(&name(path)).is_some();
    let mut rooms = Vec::new();
    for entry in entries(path)?.into_iter().filter(|entry| is_area || area_of(&name(entry)).is_some_and(&wanted)) {
        match Room::at(&entry) {
            Some(room) => rooms.push(room),
            None if entry.is_dir() && !is_area => {
                rooms.extend(entries(&entry)?.iter().filter_map(|room| Room::at(room)))
            }
            None => {}
        }
    }
    Ok(rooms)
}

/// The 5 of `Area_5` or `Area_5_office_1.npy`.
fn area_of(name: &str) -> Option<u8> {
    name.strip_prefix("Area_")?.split('_').next()?.parse().ok()
}

impl Room {
    fn at(path: &Path) -> Option<Self> {
        let in_area = || format!("{}_{}", name(path.parent().unwrap_or(path)), name(path));
        let (layout, name) = if path.join("Annotations").is_dir() {
            (Layout::Raw, in_area())
        } else if path.join("coord.npy").is_file() || path.join("segment.npy").is_file() {
            (Layout::Pointcept, in_area())
        } else if area_of(&name(path)).is_some() && path.extension()? == "npy" {
            (Layout::PointNet, stem(path))
        } else {
            return None;
        };
        Some(Self { name, path: path.to_owned(), layout })
    }

    /// Reads the room. Damaged rows are left out, with a note.
    pub fn load(&self) -> Result<RoomCloud> {
        let read = |path: &Path| sfd_io::read(path, &ReadOptions::default()).map(|document| document.cloud);
        let room = match self.layout {
            Layout::Raw => read_annotations(&self.path.join("Annotations"))?,
            Layout::PointNet => {
                let cloud = read(&self.path)?;
                let [_, _, _, classes] = &cloud.fields[..] else {
                    return Err(Error::at(&self.path, "expected the seven columns x y z r g b class"));
                };
                classify(&cloud.points, classes.values.to_f64(), &self.path)?
            }
            Layout::Pointcept => {
                let path = self.path.join("segment.npy");
                let bytes = fs::read(&path).at(&path)?;
                let classes =
                    integers::<i16>(&bytes).or_else(|| integers::<i32>(&bytes)).or_else(|| integers::<i64>(&bytes));
                let classes = classes.ok_or_else(|| Error::at(&path, "is not a whole NPY array of signed integers"))?;
                classify(&read(&self.path.join("coord.npy"))?.points, classes, &path)?
            }
        };
        if room.points.is_empty() { Err(Error::at(&self.path, "the room has no points")) } else { Ok(room) }
    }
}

fn integers<T: ViewElement + Copy + Into<i64>>(npy: &[u8]) -> Option<Vec<f64>> {
    Some(ArrayViewD::<T>::view_npy(npy).ok()?.iter().map(|&value| value.into() as f64).collect())
}

fn classify(points: &[Point], classes: Vec<f64>, path: &Path) -> Result<RoomCloud> {
    if classes.len() != points.len() {
        return Err(Error::at(path, format!("has {} classes for {} points", classes.len(), points.len())));
    }
    if let Some(class) = classes.iter().find(|&&class| f64::from((class as u8).min(CLUTTER)) != class) {
        return Err(Error::at(path, format!("{class} is not one of the classes, 0 to {CLUTTER}")));
    }
    let finite = points.iter().zip(classes).filter(|(point, _)| is_finite(point));
    let (kept, classes): (Vec<Point>, _) = finite.map(|(&point, class)| (point, class as u8)).unzip();
    let lost = points.len() - kept.len();
    let note = (lost > 0).then(|| format!("{}: left out {lost} row(s) that are not finite", path.display()));
    Ok(RoomCloud { points: kept, classes, notes: note.into_iter().collect() })
}

fn read_annotations(folder: &Path) -> Result<RoomCloud> {
    let mut room = RoomCloud::default();
    for path in sfd_io::files_in(folder)?.iter().filter(|path| path.extension().is_some_and(|own| own == "txt")) {
        let stem = stem(path);
        let word = stem.split('_').next().unwrap_or_default();
        let class = CLASSES.iter().position(|&class| class == word).map(|class| class as u8);
        if class.is_none() && word != "stairs" {
            room.notes.push(format!("{}: {word:?} is not a class, and counts as clutter", path.display()));
        }
        let (before, mut damaged) = (room.points.len(), Vec::new());
        for (number, line) in BufReader::new(File::open(path).at(path)?).split(b'\n').enumerate() {
            let line = line.at(path)?;
            match position(&String::from_utf8_lossy(&line)) {
                Some(point) => room.points.push(point),
                None if line.trim_ascii().is_empty() => {}
                None => damaged.push(number + 1),
            }
        }
        room.classes.resize(room.points.len(), class.unwrap_or(CLUTTER));
        if let Some(first) = damaged.first() {
            let count = damaged.len();
            if count > 1 + (room.points.len() - before) / 100 {
                return Err(Error::at(path, format!("{count} rows are not `x y z r g b`, the first on line {first}")));
            }
            room.notes.push(format!("{}: skipped {count} damaged row(s), the first on line {first}", path.display()));
        }
    }
    Ok(room)
}

/// Colours are not read, so damage to them costs nothing. A seventh value means that damage split a number in two.
fn position(row: &str) -> Option<Point> {
    let mut values = row.split_ascii_whitespace();
    let mut next = || values.next()?.parse().ok();
    let point = [next()?, next()?, next()?];
    (is_finite(&point) && values.count() <= 3).then_some(point)
}

/// For each point, whether any of its nearest `neighbours`, not counting itself, has another class.
///
/// # Panics
/// If there is not one class a point.
pub fn proxy_labels(points: &[Point], classes: &[u8], neighbours: usize) -> Vec<bool> {
    assert_eq!(points.len(), classes.len(), "one class a point");
    let differs = |row: usize, near: &[u32]| near.iter().any(|&other| classes[other as usize] != classes[row]);
    KdTree::new(points).map_neighbours(neighbours.saturating_add(1).min(points.len()), differs)
}
