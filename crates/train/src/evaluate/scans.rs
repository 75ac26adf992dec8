//! Scoring real scans, whose truth is partial: some creases, some flat surface and some foliage.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use sfd_cloud::vector::{add, distance, scale, sub};
use sfd_cloud::{Cloud, KdTree, Point, is_finite};
use sfd_curves::Filter;

use super::{Evaluator, Subject};
use crate::error::At;
use crate::{Error, Result};

/// The zones of the fourth column.
const FLAT: f64 = 1.0;
const FOLIAGE: f64 = 2.0;
/// The most steps that a true crease may be long, which bounds the work.
const LONGEST: f64 = 1e6;

/// `NAME.json`, beside `NAME.npy`.
#[derive(Deserialize)]
struct Truth {
    /// The unit of the tolerances: a few spacings.
    step: f64,
    segments: Vec<[Point; 2]>,
}

/// Of each of [`ScanRow::COLUMNS`], a count and its total.
type Tallies = [[usize; 2]; 6];

/// A scan, or all scans of a kind.
#[derive(Clone, Debug, Serialize)]
pub struct ScanRow {
    /// The file's stem, or `all` and the part of the stems before their first hyphen.
    pub name: String,
    /// Whose predictions they were.
    pub model: String,
    /// Percentages by column. One whose total is zero is left out.
    #[serde(flatten)]
    pub figures: BTreeMap<&'static str, f64>,
}

impl ScanRow {
    /// True crease length that has a sharp point, or a traced crease, near it; flat surface that is called sharp or
    /// boundary; foliage that is called sharp; and traced length in foliage or far from any point.
    pub const COLUMNS: [&str; 6] = ["found", "traced", "flat_sharp", "flat_rim", "foliage_sharp", "phantom"];

    fn new(name: String, model: &str, tallies: Tallies) -> Self {
        let counted = Self::COLUMNS.into_iter().zip(tallies).filter(|(_, [_, total])| *total > 0);
        Self {
            name,
            model: model.into(),
            figures: counted.map(|(column, [count, total])| (column, 100.0 * count as f64 / total as f64)).collect(),
        }
    }
}

/// The NPY files of a folder, if each has its truth beside it.
pub fn scans_in(folder: &Path) -> Option<Vec<PathBuf>> {
    let files = std::fs::read_dir(folder).ok()?.flatten().map(|entry| entry.path());
    let mut scans: Vec<PathBuf> =
        files.filter(|path| path.extension().is_some_and(|extension| extension == "npy")).collect();
    scans.sort();
    let has_truth = |scan: &PathBuf| truth(scan).is_ok_and(|truth| truth.get("segments").is_some());
    (!scans.is_empty() && scans.iter().any(has_truth)).then_some(scans)
}

fn truth(scan: &Path) -> Result<serde_json::Value> {
    let path = scan.with_extension("json");
    serde_json::from_slice(&std::fs::read(&path).at(&path)?).at(&path)
}

impl Evaluator<'_> {
    /// A row for each scan, then one for each kind.
    pub fn scans(&self, scans: &[PathBuf]) -> Result<Vec<ScanRow>> {
        let (mut rows, mut kinds) = (Vec::new(), BTreeMap::<String, Tallies>::new());
        for (index, scan) in scans.iter().enumerate() {
            (self.progress)("evaluating scans", index, Some(scans.len()));
            let (name, tallies) = (scan.file_stem().unwrap_or_default().to_string_lossy(), self.scan(scan)?);
            let kind = kinds.entry(format!("all {}", name.split('-').next().unwrap_or_default())).or_default();
            kind.as_flattened_mut().iter_mut().zip(tallies.as_flattened()).for_each(|(sum, count)| *sum += count);
            rows.push(ScanRow::new(name.into(), &self.model, tallies));
        }
        Ok(rows
            .into_iter()
            .chain(kinds.into_iter().map(|(name, tallies)| ScanRow::new(name, &self.model, tallies)))
            .collect())
    }

    fn scan(&self, path: &Path) -> Result<Tallies> {
        let Truth { step, segments } = serde_json::from_value(truth(path)?).at(&path.with_extension("json"))?;
        if !(step > 0.0 && segments.iter().all(|&[from, to]| distance(from, to) < LONGEST * step)) {
            let cause = "its step must be positive, and no segment over a million steps long".into();
            return Err(Error::At { path: path.with_extension("json"), cause });
        }
        let (document, id) =
            (sfd_io::read(path, &Default::default())?, path.file_stem().unwrap_or_default().to_string_lossy());
        let (cloud, subject) =
            (Cloud { points: document.points()?.into_owned(), ..document.cloud }, Subject::new(path, &id, None));
        let zones = cloud.fields.last().ok_or("it has no fourth column, for the zone").at(path)?.values.to_f64();
        let found = self.detect(&subject, &cloud.points, &self.options)?;
        let curves = found.curves(&cloud.points, &Filter::default())?.curves;
        self.write_labelled(&subject, cloud.clone(), &found)?;

        let rows = || (0..cloud.len()).filter(|&row| is_finite(&cloud.points[row]));
        let sharp: Vec<Point> = rows().filter(|&row| found.sharp[row]).map(|row| cloud.points[row]).collect();
        let creases = along(segments.into_iter(), step);
        let traced = along(curves.iter().filter(|curve| !curve.boundary).flat_map(|curve| curve.segments()), step);
        let near = |points: &[Point], reach: f64| {
            let tree = KdTree::new(points);
            tally(creases.iter().map(|&mark| tree.has_within(mark, reach)))
        };
        let among = |zone: f64, flags: &[bool]| tally(rows().filter(|&row| zones[row] == zone).map(|row| flags[row]));
        let (all, _) = KdTree::distinct(&cloud.points);
        let is_phantom = |&mark: &Point| {
            let (row, away) = all.nearest(mark, 1)[0];
            away > 3.0 * step || zones[row as usize] == FOLIAGE
        };
        Ok([
            near(&sharp, 1.25 * step),
            near(&traced, step),
            among(FLAT, &found.sharp),
            among(FLAT, &found.boundary),
            among(FOLIAGE, &found.sharp),
            tally(traced.iter().map(is_phantom)),
        ])
    }
}

/// Points along some segments, about four to a `step`.
pub(super) fn along(segments: impl Iterator<Item = [Point; 2]>, step: f64) -> Vec<Point> {
    let marks = |[from, to]: [Point; 2]| {
        let count = (4.0 * distance(from, to) / step).ceil().clamp(1.0, 4.0 * LONGEST);
        (0..count as usize).map(move |mark| add(from, scale(sub(to, from), mark as f64 / count)))
    };
    segments.flat_map(marks).collect()
}

fn tally(flags: impl Iterator<Item = bool>) -> [usize; 2] {
    flags.fold([0, 0], |[count, total], flag| [count + usize::from(flag), total + 1])
}
