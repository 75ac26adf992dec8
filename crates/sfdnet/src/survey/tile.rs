//! One tile with its margin, from the spilled points to its results.

use std::fs::File;

use rayon::prelude::*;
use sfd_cloud::{Point, one_per_voxel};
use sfd_local::{Margin, Mosaic};

use super::marks::Mark;
use super::records::{Findings, read_into, save, save_bytes};
use super::region::Region;
use super::spill::{BEYOND, BOUNDARY, NO_ROW, Row, SHARP, UNUSED};
use super::{Layout, Survey, curves, faces, failure};
use crate::faces::reconstruct;
use crate::{Detection, Error, FaceOptions, Job, Options, Progress, Task};

/// A margin's width, in working spacings. A label hardly depends on points that are farther away.
const WIDTH: f64 = 80.0;
/// Faces and curves within this many spacings of a margin's end may be cut, or lack a neighbour.
const FRINGE: f64 = 24.0;
/// A margin may always have this many points, since a small tile's is larger than the tile.
const LEAST_ROOM: usize = 250_000;
/// A margin is gathered again if it proves this many times too narrow.
const TOO_NARROW: f64 = 1.3;

/// A tile as its faces and curves need it.
pub(super) struct View<'a> {
    pub region: Region,
    pub rows: &'a [Row],
    pub margin: Option<&'a Margin<'a>>,
}

impl View<'_> {
    /// For each point, whether all that bears on it was seen, and the spacing there. A lone tile has no use for that.
    pub fn places(&self, points: &[Point]) -> Vec<(bool, f64)> {
        let Some(margin) = self.margin else { return vec![(true, 0.0); points.len()] };
        let place = |(place, &point): (Option<(f64, f64)>, _)| {
            let (depth, spacing) = place.unwrap_or((f64::INFINITY, 0.0));
            (depth <= margin.width - FRINGE || self.region.holds(point), spacing)
        };
        margin.places(points).into_iter().zip(points).map(place).collect()
    }
}

pub(super) fn work_on(survey: &Survey, tile: usize, progress: Progress) -> Result<(), Error> {
    let (job, region) = (&survey.job, survey.layout()?.regions[tile]);
    progress(job.stage(), 0, 1);
    let (mut rows, margin) = gather(survey, region)?;
    rows.par_sort_by_key(|row| row.number);
    let is_own = |row: &Row| row.flags & BEYOND == 0 && region.holds(row.point);
    let unused = job.subset.voxel.map_or(Vec::new(), |size| thin(&mut rows, size));
    let mut marks = Vec::from_iter(unused.iter().filter(|row| is_own(row)).map(|row| Mark::blank(job, row)));
    let findings = match &job.task {
        _ if !rows.iter().any(is_own) => Findings::default(),
        Task::Reconstruct { options, .. } => {
            let beyond = Vec::from_iter(rows.extract_if(.., |row| row.flags & BEYOND != 0).map(|row| row.point));
            let view = View { region, rows: &rows, margin: margin.as_ref().filter(|_| region != Region::EVERYWHERE) };
            shapes(survey, options, &view, &beyond, &mut marks, progress)?
        }
        _ => {
            let around = Vec::from_iter(rows.extract_if(.., |row| !is_own(row)).map(|row| row.point));
            label(job, rows, &around, &mut marks, progress)?
        }
    };
    marks.retain(|mark| mark.row != NO_ROW);
    marks.par_sort_unstable_by_key(|mark| mark.row);
    save_bytes(&survey.path(tile, "marks"), bytemuck::cast_slice(&marks))?;
    save(&survey.path(tile, "findings"), &findings)
}

/// The rows of a region and of its margin, which is measured in the spacing that they will be looked at with.
fn gather(survey: &Survey, region: Region) -> Result<(Vec<Row>, Option<Margin<'_>>), Error> {
    let (job, Layout { indexes, mosaic, .. }) = (&survey.job, survey.layout()?);
    let own =
        Vec::from_iter(indexes.iter().flat_map(|index| &index.centres[0]).copied().filter(|&at| region.holds(at)));
    if region == Region::EVERYWHERE && job.subset.crop.is_none() {
        return Ok((read(survey, region, None)?, None));
    }
    let most = LEAST_ROOM.max(survey.tile_size() / 2) / Mosaic::CELL;
    let least = job.scale.unwrap_or(0.0).max(job.subset.voxel.unwrap_or(0.0));
    let around = |coarseness: f64| mosaic.around(&own, WIDTH, most, |spacing| least.max(coarseness * spacing));
    let margin = around(1.0);
    let rows = read(survey, region, Some(&margin))?;
    let coarseness =
        job.detector().filter(|_| least == 0.0).map(|_| margin.coarseness(rows.iter().map(|row| row.point)));
    let Some(margin) = coarseness.filter(|&coarseness| coarseness > TOO_NARROW).map(around) else {
        return Ok((rows, Some(margin)));
    };
    drop(rows);
    Ok((read(survey, region, Some(&margin))?, Some(margin)))
}

/// Without a `margin`, all rows of the region.
fn read(survey: &Survey, region: Region, margin: Option<&Margin>) -> Result<Vec<Row>, Error> {
    /// So many rows are sorted out at a time.
    const BATCH: usize = 1 << 16;
    let (mut rows, mut batch, bounds) = (Vec::new(), Vec::<Row>::new(), margin.and_then(|margin| margin.bounds));
    let mut sort_out = |batch: &mut Vec<Row>| {
        rows.extend(batch.extract_if(.., |row| row.flags & BEYOND == 0 && region.holds(row.point)));
        batch.retain(|row| region.holds(row.point) || bounds.is_some_and(|bounds| bounds.holds(row.point)));
        let places = margin.map(|margin| margin.places(&Vec::from_iter(batch.iter().map(|row| row.point))));
        rows.extend(batch.drain(..).zip(places.unwrap_or_default()).filter_map(|(row, place)| place.map(|_| row)));
    };
    for (file, index) in survey.layout()?.indexes.iter().enumerate() {
        let is_near = |own| region.meets(own) || bounds.is_some_and(|bounds| bounds.squared_gap(own) == 0.0);
        let blocks = Vec::from_iter(index.blocks.iter().filter(|block| is_near(&block.bounds)));
        if blocks.is_empty() {
            continue;
        }
        let path = survey.path(file, "rows");
        let mut spill = File::open(&path).map_err(failure(&path))?;
        for block in blocks {
            read_into(&mut batch, &mut spill, block.first, block.count).map_err(failure(&path))?;
            if batch.len() >= BATCH {
                sort_out(&mut batch);
            }
        }
    }
    sort_out(&mut batch);
    rows.shrink_to_fit();
    Ok(rows)
}

/// Keeps one row in each voxel. Those that are not used are thinned apart, and returned.
fn thin(rows: &mut Vec<Row>, size: f64) -> Vec<Row> {
    let mut unused = Vec::from_iter(rows.extract_if(.., |row| row.flags & UNUSED != 0));
    let samples = Vec::from_iter(rows.extract_if(.., |row| row.number == NO_ROW));
    for rows in [&mut *rows, &mut unused] {
        let mut kept = one_per_voxel(&Vec::from_iter(rows.iter().map(|row| row.point)), size).into_iter();
        rows.retain(|_| kept.next() == Some(true));
    }
    rows.extend(samples);
    unused
}

/// Detects or describes the `rows`, among the points `around` them.
fn label(
    job: &Job,
    rows: Vec<Row>,
    around: &[Point],
    marks: &mut Vec<Mark>,
    progress: Progress,
) -> Result<Findings, Error> {
    let (mut points, numbers): (Vec<Point>, Vec<u64>) = rows.into_iter().map(|row| (row.point, row.number)).unzip();
    let report = |done, total| progress(job.stage(), done, total);
    if let Task::Describe(lgd) = &job.task {
        points.extend(around);
        let descriptor = lgd.compute_with(&points, &report)?;
        marks.extend(numbers.into_iter().zip(descriptor).map(|(row, values)| Mark { row, values, label: 0 }));
        return Ok(Findings::default());
    }
    let detector = job.detector().expect("a task that does not describe, detects");
    let found = detector.detect_with(&points, &Options { margin: around, progress: Some(&report), ..job.options() })?;
    let mark = |(at, row): (usize, u64)| {
        let flags = (SHARP * u8::from(found.sharp[at])) | (BOUNDARY * u8::from(found.boundary[at]));
        // Most rows are plain, and need no mark unless that says that they are kept.
        let is_needed = flags != 0 || found.score[at] != 0.0 || job.subset.voxel.is_some();
        is_needed.then_some(Mark { row, values: [found.score[at], 0.0, 0.0], label: flags.into() })
    };
    marks.extend(numbers.into_iter().enumerate().filter_map(mark));
    Ok(Findings { noise: found.noise, ..Findings::default() })
}

/// Finds the faces and curves of a tile and its margin, and keeps those that reach into the tile.
fn shapes(
    survey: &Survey,
    options: &FaceOptions,
    view: &View,
    beyond: &[Point],
    marks: &mut Vec<Mark>,
    progress: Progress,
) -> Result<Findings, Error> {
    let (job, rows) = (&survey.job, view.rows);
    let points = Vec::from_iter(rows.iter().map(|row| row.point));
    // Detecting is about a third of the work.
    let report = |done, total| progress(job.stage(), done, 3 * total);
    let flags = |flag: u8| Vec::from_iter(rows.iter().map(|row| row.flags & flag != 0));
    let detection = match job.detector() {
        Some(detector) => {
            detector.detect_with(&points, &Options { margin: beyond, progress: Some(&report), ..job.options() })?
        }
        None => {
            let score = rows.iter().map(|row| row.score).collect();
            Detection { score, sharp: flags(SHARP), boundary: flags(BOUNDARY), ..Detection::default() }
        }
    };
    let has_sides = rows.iter().any(|row| row.outward != [0; 3]);
    let outward = has_sides
        .then(|| Vec::from_iter(rows.iter().map(|row| row.outward.map(|part| f64::from(part) / f64::from(i8::MAX)))));
    let height_scale = survey.layout()?.system.height_scale();
    let found = reconstruct(&detection, &points, outward.as_deref(), beyond, height_scale, options)?;
    drop((detection, outward));
    let own = rows.iter().zip(&found.segmentation.labels).filter(|(row, _)| view.region.holds(row.point));
    let count = own.clone().count() * found.segmentation.count / rows.len();
    marks.extend(own.map(|(row, &label)| Mark { row: row.number, values: [0.0; 3], label }));
    let (faces, seam) = faces::seen(&found, view, &points);
    Ok(Findings { noise: None, count, faces, seam, curves: curves::seen(found.wireframe, view) })
}
