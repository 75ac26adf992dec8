//! A file's points on disk, in blocks that each lie close together, so that a tile reads little more than it needs.

use std::io::Write;

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};
use sfd_cloud::vector::distance;
use sfd_cloud::{Bounds, Point, is_finite};
use sfd_io::Document;
use sfd_local::Mosaic;

use super::records::{BoundsFields, Draft, System, save};
use super::region::widest_axis;
use super::{Survey, failure};
use crate::{Detection, Error, Job, Progress, Tally, Task};

/// The most rows in a block. Smaller ones would make the index large.
const BLOCK: usize = 2048;
/// A row's number has its file's above so many bits.
const ROW_BITS: u32 = 40;
/// The number of a mesh's sample, which is seen but is no row.
pub(super) const NO_ROW: u64 = u64::MAX;

/// It lies outside the crop.
pub(super) const BEYOND: u8 = 1;
/// It is withheld, noise or not chosen. Only voxels need such rows.
pub(super) const UNUSED: u8 = 2;
pub(super) const SHARP: u8 = 4;
pub(super) const BOUNDARY: u8 = 8;

/// What a tile needs of a row.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Row {
    /// As it is computed with.
    pub point: Point,
    pub number: u64,
    /// The file's own, where no model is run.
    pub score: f32,
    /// A direction that leaves the material, or zeros.
    pub outward: [i8; 3],
    pub flags: u8,
}

/// Some rows of a file's spill.
#[derive(Serialize, Deserialize)]
pub(super) struct Block {
    #[serde(with = "BoundsFields")]
    pub bounds: Bounds,
    pub first: usize,
    pub count: usize,
}

/// What is known of a spilled file. Its counts are of the rows in the crop.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Index {
    pub blocks: Vec<Block>,
    /// A sample of the points inside the crop, and one of those beyond.
    pub centres: [Vec<Point>; 2],
    pub spilled: usize,
    pub rows: usize,
    pub not_finite: usize,
    pub unused: usize,
    /// Whether the file holds no points at all.
    pub is_empty: bool,
    pub system: Option<System>,
    pub notes: Vec<String>,
}

/// The number of a file's first row.
pub(super) fn first_row(file: usize) -> u64 {
    (file as u64) << ROW_BITS
}

pub(super) fn spill(survey: &Survey, file: usize, progress: Progress) -> Result<(), Error> {
    let (input, path) = (&survey.files[file], survey.path(file, "rows"));
    let (mut out, total) = (Draft::new(&path)?, sfd_io::promised_rows(input).unwrap_or(1));
    let (mut index, mut read, mut seen, mut outcome) = (Index::default(), 0, [0; 2], Ok(()));
    progress("reading", 0, total);
    let mut add = |mut part: Document| -> Result<(), Error> {
        let samples = survey.job.make_rows(&mut part).map_err(Error::in_file(input))?;
        let mut rows =
            rows_of(&survey.job, &part, &samples, first_row(file) + read as u64).map_err(Error::in_file(input))?;
        read += part.cloud.len();
        index.count(&survey.job, part);
        let mut first = index.blocks.last().map_or(0, |last| last.first + last.count);
        for (count, bounds) in sort_into_blocks(&mut rows) {
            index.blocks.push(Block { bounds, first, count });
            first += count;
        }
        for row in &rows {
            let side = usize::from(row.flags & BEYOND != 0);
            index.centres[side].extend((seen[side] % Mosaic::CELL == 0).then_some(row.point));
            seen[side] += 1;
        }
        progress("reading", read.min(total), total);
        out.write_all(bytemuck::cast_slice(&rows)).map_err(failure(&path))
    };
    let read = survey.parts(file).each(&mut |part| {
        outcome = add(part);
        outcome.is_ok()
    });
    // A file that cannot be read stops the work, since it would leave a false hole.
    match read {
        Ok(()) => outcome?,
        Err(sfd_io::Error::NoPoints(_)) => index.is_empty = true,
        Err(error) => return Err(error.into()),
    }
    out.finish()?;
    save(&survey.path(file, "index"), &Index { spilled: seen[0], ..index })
}

impl Index {
    fn count(&mut self, job: &Job, mut part: Document) {
        crop(job, &mut part);
        let Tally { points, not_finite, unused, .. } = Tally::of(&part);
        (self.rows, self.not_finite, self.unused) =
            (self.rows + points, self.not_finite + not_finite, self.unused + unused);
        self.system = Some(System(part.coordinate_system()));
        for note in part.notes {
            self.notes.extend((!self.notes.contains(&note)).then_some(note));
        }
    }
}

fn crop(job: &Job, part: &mut Document) {
    if let Some(bounds) = job.subset.crop {
        part.retain(&Vec::from_iter(part.cloud.points.iter().map(|&point| bounds.holds(point))));
    }
}

/// The rows that bear on the job, numbered from `first`, and then a coarse mesh's `samples`.
fn rows_of(job: &Job, part: &Document, samples: &[Point], first: u64) -> Result<Vec<Row>, Error> {
    let (points, height_scale) = (part.points()?, part.height_scale());
    let outward = matches!(job.task, Task::Reconstruct { .. }).then(|| part.outward()).flatten();
    let stored = match job.task {
        Task::Reconstruct { detector: None, .. } => {
            Some(Detection::stored_in(&part.cloud, job.threshold)?.ok_or(Error::NotStored)?)
        }
        _ => None,
    };
    let near = job.subset.crop.and_then(|crop| {
        // As for a cloud in memory, nothing over three times a crop's size away bears on it.
        let sides = (0..3).map(|axis| crop.max[axis] - crop.min[axis]).filter(|side| side.is_finite());
        Some(crop.widened(3.0 * sides.reduce(f64::hypot)?))
    });
    let row = |point: Point, in_file: Point, number: u64, flags: u8| {
        let flags = flags | (BEYOND * u8::from(job.subset.crop.is_some_and(|crop| !crop.holds(in_file))));
        let is_wanted = is_finite(&point) && near.is_none_or(|near| near.holds(in_file));
        is_wanted.then_some(Row { point, number, flags, ..Row::zeroed() })
    };
    let own = part.cloud.points.iter().enumerate().filter_map(|(at, &[x, y, z])| {
        let is_used = is_finite(&points[at]);
        let mut row = row([x, y, z * height_scale], [x, y, z], first + at as u64, UNUSED * u8::from(!is_used))?;
        if let Some(way) = outward.as_ref().map(|outward| outward[at]) {
            row.outward = way.map(|part| (f64::from(i8::MAX) * part / distance(way, [0.0; 3])).round() as i8);
        }
        if let Some(Detection { score, sharp, boundary, .. }) = &stored {
            (row.score, row.flags) =
                (score[at], row.flags | (SHARP * u8::from(sharp[at])) | (BOUNDARY * u8::from(boundary[at])));
        }
        (is_used || job.subset.voxel.is_some()).then_some(row)
    });
    Ok(own.chain(samples.iter().filter_map(|&[x, y, z]| row([x, y, z], [x, y, z / height_scale], NO_ROW, 0))).collect())
}

/// Halves the rows until each run is a block, and gives each one's count and box.
fn sort_into_blocks(rows: &mut [Row]) -> Vec<(usize, Bounds)> {
    if rows.len() <= BLOCK {
        let bounds = rows.iter().map(|row| Bounds::at(row.point)).reduce(Bounds::join);
        return Vec::from_iter(bounds.map(|bounds| (rows.len(), bounds)));
    }
    let (axis, middle) = (widest_axis(rows, |row| row.point), rows.len() / 2);
    rows.select_nth_unstable_by(middle, |a, b| a.point[axis].total_cmp(&b.point[axis]));
    let (lower, upper) = rows.split_at_mut(middle);
    let (lower, upper) = rayon::join(|| sort_into_blocks(lower), || sort_into_blocks(upper));
    [lower, upper].concat()
}
