//! A cloud of any size, from one file or from adjacent ones, worked on a tile at a time.
//!
//! Each file is read once, and its points are [spilled](spill) to disk in blocks. Space is [cut](region) into tiles of
//! equal counts. Each [tile](tile) takes its points and a margin from the blocks, and leaves its results on disk. Then
//! the files are read again, and their rows written in order with the new [fields](marks), or else the tiles'
//! [faces](faces) and [curves](curves) are joined.
//!
//! Every step leaves a whole file or none, and is not done twice. So any process that sees the folder can do any step.

mod curves;
mod faces;
mod marks;
mod outlines;
mod records;
mod region;
mod spill;
mod tile;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use sfd_cloud::{CoordinateSystem, median};
use sfd_curves::Reconstruction;
use sfd_io::{NONE_USED, Scratch};
use sfd_local::Mosaic;

use self::marks::Mark;
use self::records::{Findings, load};
use self::region::Region;
use self::spill::{Index, Row};
use crate::{CommonSystem, Error, Job, Memory, Progress, Shapes, Tally, Task};

/// A tile takes no more, since a larger one would save little on its margin.
const LARGEST_TILE: Memory = Memory(1_600_000_000);
/// One of fewer points is nearly all margin.
const SMALLEST_TILE: usize = 10_000;
/// The most rows that are read or written at a time: ten of LAZ's chunks, which are unpacked side by side.
const LARGEST_PART: usize = 500_000;

/// A job on files that are one cloud, and the folder that holds its work in progress.
pub struct Survey {
    files: Vec<PathBuf>,
    job: Job,
    folder: PathBuf,
    _scratch: Option<Scratch>,
    layout: OnceLock<Layout>,
    /// For each tile, the number in the whole of each of its faces, or -1.
    numbers: OnceLock<Vec<Vec<i32>>>,
}

/// What follows from the files' indexes.
struct Layout {
    indexes: Vec<Index>,
    system: CoordinateSystem,
    mosaic: Mosaic,
    regions: Vec<Region>,
}

impl Survey {
    /// Its work is kept in a hidden folder beside `output`, which goes when it is dropped.
    pub fn new(files: Vec<PathBuf>, job: Job, output: &Path) -> Result<Self, Error> {
        let scratch = Scratch::beside(output).map_err(|cause| Error::Write { path: output.into(), cause })?;
        let survey = Self::in_folder(files, job, scratch.path().into())?;
        Ok(Self { _scratch: Some(scratch), ..survey })
    }

    /// Its work is kept in a `folder` that stays, and that only surveys of the same files and job may share.
    pub fn in_folder(files: Vec<PathBuf>, job: Job, folder: PathBuf) -> Result<Self, Error> {
        job.check_tiles()?;
        job.subset.check()?;
        Ok(Self { files, job, folder, _scratch: None, layout: OnceLock::new(), numbers: OnceLock::new() })
    }

    /// Its files, which the steps take by their places.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// Does every step here, but for [`Self::write`] or [`Self::shapes`]. Returns warnings.
    pub fn run(&self, progress: Progress) -> Result<Vec<String>, Error> {
        self.check_room()?;
        let within = |number: usize, count: usize| {
            move |stage: &str, done: usize, total: usize| {
                progress(stage, 1000 * number + 1000 * done / total.max(1), 1000 * count)
            }
        };
        (0..self.files.len()).try_for_each(|file| self.spill(file, &within(file, self.files.len())))?;
        let tiles = self.tiles_of(&Vec::from_iter(0..self.files.len()))?;
        tiles.iter().enumerate().try_for_each(|(number, &tile)| self.work_on(tile, &within(number, tiles.len())))?;
        self.notes()
    }

    /// Refuses to start if the disk lacks room for the spilled points, their results, and outputs of the inputs' size.
    pub fn check_room(&self) -> Result<(), Error> {
        // A crop may take any share of the points.
        let is_due = |&file: &usize| self.job.subset.crop.is_none() && !self.path(file, "index").exists();
        let bytes = |file: usize| {
            let size = self.files[file].metadata().map_or(0, |metadata| metadata.len());
            // A header may be damaged, which its reader will say. No real point takes under a byte.
            let rows = sfd_io::promised_rows(&self.files[file]).map_or(size / 16, |rows| size.min(rows as u64));
            size + rows * (size_of::<Row>() + size_of::<Mark>()) as u64
        };
        let needed: u64 = (0..self.files.len()).filter(is_due).map(bytes).sum();
        match fs4::available_space(&self.folder) {
            Ok(free) if free < needed => Err(Error::NoRoom { folder: self.folder.with_file_name(""), needed, free }),
            _ => Ok(()),
        }
    }

    /// The first step, for each file: reads it, and spills its points.
    pub fn spill(&self, file: usize, progress: Progress) -> Result<(), Error> {
        if self.path(file, "index").exists() { Ok(()) } else { spill::spill(self, file, progress) }
    }

    /// Once all are spilled: the tiles that may hold points of some files.
    pub fn tiles_of(&self, files: &[usize]) -> Result<Vec<usize>, Error> {
        let Layout { indexes, regions, .. } = self.layout()?;
        let blocks = || files.iter().flat_map(|&file| &indexes[file].blocks);
        Ok((0..regions.len()).filter(|&tile| blocks().any(|block| regions[tile].meets(&block.bounds))).collect())
    }

    /// The readers' warnings, each with its file's name.
    pub fn notes(&self) -> Result<Vec<String>, Error> {
        let own = |(file, index): (&PathBuf, &Index)| {
            let is_unused = index.rows > 0 && index.unused == index.rows;
            let unused =
                (is_unused && !index.notes.iter().any(|note| note.starts_with(NONE_USED))).then_some(NONE_USED);
            Vec::from_iter(
                index.notes.iter().map(String::as_str).chain(unused).map(|note| format!("{}: {note}", file.display())),
            )
        };
        Ok(self.files.iter().zip(&self.layout()?.indexes).flat_map(own).collect())
    }

    /// The files that hold no points, and so take no part.
    pub fn empty_files(&self) -> Result<Vec<&Path>, Error> {
        let files = self.files.iter().zip(&self.layout()?.indexes);
        Ok(files.filter(|(_, index)| index.is_empty).map(|(file, _)| file.as_path()).collect())
    }

    /// The second step, for each tile: does the job's task.
    pub fn work_on(&self, tile: usize, progress: Progress) -> Result<(), Error> {
        if self.path(tile, "findings").exists() { Ok(()) } else { tile::work_on(self, tile, progress) }
    }

    /// The last step, for each file: writes its rows with the task's fields. Returns their tally, and warnings.
    pub fn write(&self, file: usize, output: &Path, progress: Progress) -> Result<(Tally, Vec<String>), Error> {
        if matches!(self.job.task, Task::Reconstruct { .. }) && self.numbers.get().is_none() {
            self.shapes()?;
        }
        let (mut tally, notes) = marks::write(self, file, output, progress)?;
        if let Task::Detect { detector, .. } = &self.job.task {
            let findings = self.tiles_of(&[file])?.into_iter().map(|tile| load(&self.path(tile, "findings")));
            let findings: Vec<Findings> = findings.collect::<Result<_, _>>()?;
            tally.threshold = self.job.threshold.unwrap_or(detector.spec().threshold.value());
            tally.noise = median(findings.iter().filter_map(|own| own.noise.map(f64::from))).map(|noise| noise as f32);
        }
        Ok((tally, notes))
    }

    /// Or else, once for all: joins the tiles' faces and curves. There are no labels or borders, and one node a face.
    pub fn shapes(&self) -> Result<Shapes, Error> {
        let Layout { regions, system, indexes, .. } = self.layout()?;
        if self.job.subset.crop.is_some() && indexes.iter().all(|index| index.rows == 0) {
            return Err(Error::OutsideCrop);
        }
        let held = self.tiles_of(&Vec::from_iter(0..self.files.len()))?;
        let findings =
            |tile| if held.contains(&tile) { load(&self.path(tile, "findings")) } else { Ok(Findings::default()) };
        let mut tiles: Vec<Findings> = (0..regions.len()).map(findings).collect::<Result<_, _>>()?;
        let (segmentation, outlines, numbers) = faces::join(&mut tiles, regions);
        let wireframe = curves::join(tiles.into_iter().map(|tile| tile.curves), regions, &numbers);
        drop(self.numbers.set(numbers));
        let found = Reconstruction { segmentation, outlines, wireframe };
        Ok(Shapes { found: found.with_heights_over(system.height_scale()), system: system.clone() })
    }

    fn layout(&self) -> Result<&Layout, Error> {
        if let Some(layout) = self.layout.get() {
            return Ok(layout);
        }
        let indexes = (0..self.files.len()).map(|file| load(&self.path(file, "index")));
        let (indexes, mut common): (Vec<Index>, _) = (indexes.collect::<Result<_, _>>()?, CommonSystem::default());
        for (file, index) in self.files.iter().zip(&indexes) {
            index.system.iter().try_for_each(|system| common.admit(file, system.0.clone()))?;
        }
        let mut inside = Vec::from_iter(indexes.iter().flat_map(|index| &index.centres[0]).copied());
        let mosaic =
            Mosaic::new(&Vec::from_iter(indexes.iter().flat_map(|index| index.centres.iter().flatten()).copied()));
        let points: usize = indexes.iter().map(|index| index.spilled).sum();
        let count = if points <= self.job.most_points() { 1 } else { points.div_ceil(self.tile_size()) };
        let layout =
            Layout { regions: Region::EVERYWHERE.cut(&mut inside, count), indexes, system: common.system(), mosaic };
        Ok(self.layout.get_or_init(|| layout))
    }

    /// It leaves a third of the budget for the margin.
    fn tile_size(&self) -> usize {
        SMALLEST_TILE.max(self.job.most_points().min(self.job.points_in(LARGEST_TILE)) * 2 / 3)
    }

    /// A file, some rows at a time.
    fn parts(&self, file: usize) -> sfd_io::Parts<'_> {
        let rows = LARGEST_PART.min(self.tile_size());
        sfd_io::Parts { path: &self.files[file], options: &self.job.reading, rows, near: self.job.subset.crop }
    }

    /// Of what is kept for a file or a tile.
    fn path(&self, number: usize, kind: &str) -> PathBuf {
        self.folder.join(format!("{number}.{kind}"))
    }
}

fn failure(path: &Path) -> impl Fn(io::Error) -> Error {
    move |cause| Error::Spill { path: path.into(), cause }
}
