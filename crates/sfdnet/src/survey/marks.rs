//! The tiles' results for each row, and a file's rows written out with them.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::path::Path;

use bytemuck::{Pod, Zeroable};
use sfd_io::{Document, Sink};

use super::records::read_into;
use super::spill::{BOUNDARY, Row, SHARP, UNUSED, first_row};
use super::{LARGEST_PART, Survey, failure};
use crate::{Detection, Error, Job, Progress, Tally, Task};

/// What a tile found for a row. Each tile's are on disk in the order of their rows.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Mark {
    pub row: u64,
    /// The score, or the descriptor.
    pub values: [f32; 3],
    /// A detection's flags, or the face.
    pub label: i32,
}

/// The `label` of a row that is not used. It is no face, and has neither of a detection's flags.
const NOT_USED: i32 = i32::MIN | UNUSED as i32;

impl Mark {
    /// For a row that nothing was found for.
    pub fn blank(job: &Job, row: &Row) -> Self {
        let value = if matches!(job.task, Task::Describe(_)) { f32::NAN } else { 0.0 };
        Self { row: row.number, values: [value; 3], label: NOT_USED }
    }

    fn has(&self, flag: u8) -> bool {
        self.label & i32::from(flag) != 0
    }
}

/// Where a tile's marks for one file are.
struct Cursor {
    tile: usize,
    left: Range<usize>,
}

pub(super) fn write(
    survey: &Survey,
    file: usize,
    output: &Path,
    progress: Progress,
) -> Result<(Tally, Vec<String>), Error> {
    let (job, index) = (&survey.job, &survey.layout()?.indexes[file]);
    if index.rows == 0 {
        let empty = sfd_io::Error::NoPoints(survey.files[file].clone());
        return Err(if index.is_empty { empty.into() } else { Error::OutsideCrop });
    }
    sfd_io::check_output(&survey.files[file], output)?;
    let tally = tally(survey, file)?;
    let rows = if matches!(job.task, Task::Detect { sharp_only: true, .. }) { tally.sharp } else { tally.points };
    let parts = |sink: Sink| {
        let (mut cursors, mut first, mut done, mut outcome) = (cursors(survey, file)?, first_row(file), 0, Ok(()));
        let mut complete = |mut part: Document| {
            progress("writing", done, rows);
            job.make_rows(&mut part)?;
            let numbers = first..first + part.cloud.len() as u64;
            first = numbers.end;
            add_fields(job, &mut part, marks_of(survey, &mut cursors, numbers)?);
            done += part.cloud.len();
            Ok(part)
        };
        let mut take = |part| complete(part).map_err(|error: Error| outcome = Err(error)).is_ok_and(&mut *sink);
        survey.parts(file).each(&mut take)?;
        outcome
    };
    Ok((tally, sfd_io::write_parts(output, rows, parts)?))
}

fn tally(survey: &Survey, file: usize) -> Result<Tally, Error> {
    let (job, index) = (&survey.job, &survey.layout()?.indexes[file]);
    let (mut marked, mut marks) = (Tally::default(), Vec::<Mark>::new());
    let needs_marks = matches!(job.task, Task::Detect { .. }) || job.subset.voxel.is_some();
    for Cursor { tile, left } in cursors(survey, file)?.into_iter().filter(|_| needs_marks) {
        let path = survey.path(tile, "marks");
        for first in left.clone().step_by(LARGEST_PART) {
            marks.clear();
            let count = LARGEST_PART.min(left.end - first);
            File::open(&path)
                .and_then(|mut own| read_into(&mut marks, &mut own, first, count))
                .map_err(failure(&path))?;
            marked.points += count;
            marked.unused += marks.iter().filter(|mark| mark.label == NOT_USED).count();
            if matches!(job.task, Task::Detect { .. }) {
                marked.sharp += marks.iter().filter(|mark| mark.has(SHARP)).count();
                marked.boundary += marks.iter().filter(|mark| mark.has(BOUNDARY)).count();
            }
        }
    }
    let all = Tally { points: index.rows, not_finite: index.not_finite, unused: index.unused, ..marked };
    Ok(if job.subset.voxel.is_some() { marked } else { all })
}

fn cursors(survey: &Survey, file: usize) -> Result<Vec<Cursor>, Error> {
    let cursor = |tile: usize| {
        let path = survey.path(tile, "marks");
        let find = || -> io::Result<_> {
            let mut marks = File::open(&path)?;
            let all = 0..marks.metadata()?.len() as usize / size_of::<Mark>();
            Ok(position(&mut marks, all.clone(), first_row(file))?..position(&mut marks, all, first_row(file + 1))?)
        };
        Ok(Cursor { tile, left: find().map_err(failure(&path))? })
    };
    survey.tiles_of(&[file])?.into_iter().map(cursor).collect()
}

/// Of the first mark `among` some that is not for an earlier row, by bisection.
fn position(marks: &mut File, mut among: Range<usize>, row: u64) -> io::Result<usize> {
    let mut probes = Vec::<Mark>::new();
    while !among.is_empty() {
        let middle = among.start.midpoint(among.end);
        read_into(&mut probes, marks, middle, 1)?;
        among = if probes[probes.len() - 1].row < row { middle + 1..among.end } else { among.start..middle };
    }
    Ok(among.start)
}

/// The mark of each of the next `rows`, if it has one. Faces get their numbers in the whole.
fn marks_of(survey: &Survey, cursors: &mut [Cursor], rows: Range<u64>) -> Result<Vec<Option<Mark>>, Error> {
    let (mut placed, mut marks) = (vec![None; (rows.end - rows.start) as usize], Vec::<Mark>::new());
    for Cursor { tile, left } in cursors.iter_mut().filter(|cursor| !cursor.left.is_empty()) {
        let path = survey.path(*tile, "marks");
        let read = File::open(&path).and_then(|mut file| {
            let end = position(&mut file, left.clone(), rows.end)?;
            let first = std::mem::replace(&mut left.start, end);
            read_into(&mut marks, &mut file, first, end - first)
        });
        read.map_err(failure(&path))?;
        for mut mark in marks.drain(..) {
            if let (Some(numbers), Ok(face)) = (survey.numbers.get(), usize::try_from(mark.label)) {
                mark.label = numbers[*tile][face];
            }
            placed[(mark.row - rows.start) as usize] = Some(mark);
        }
    }
    Ok(placed)
}

/// Drops the rows that a crop or voxels leave out, and gives the others the task's fields.
fn add_fields(job: &Job, part: &mut Document, marks: Vec<Option<Mark>>) {
    let is_kept = |(mark, &point): (&Option<Mark>, _)| match job.subset.voxel {
        Some(_) => mark.is_some(),
        None => job.subset.crop.is_none_or(|crop| crop.holds(point)),
    };
    let keep = Vec::from_iter(marks.iter().zip(&part.cloud.points).map(is_kept));
    part.retain(&keep);
    let blank = Mark::blank(job, &Row::zeroed());
    let marks = marks.iter().zip(&keep).filter(|(_, keep)| **keep).map(|(mark, _)| mark.unwrap_or(blank));
    match job.task {
        Task::Detect { .. } => {
            let (score, sharp, boundary) =
                marks.map(|mark| (mark.values[0], mark.has(SHARP), mark.has(BOUNDARY))).collect();
            job.add_detection(part, &Detection { score, sharp, boundary, ..Detection::default() });
        }
        Task::Describe(_) => part.add_descriptor(&Vec::from_iter(marks.map(|mark| mark.values))),
        Task::Reconstruct { .. } => part.set_faces(marks.map(|mark| mark.label.max(-1)).collect()),
    }
}
