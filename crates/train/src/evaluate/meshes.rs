//! Scoring the faces of scanned meshes, whose truth is whole or partial.

use std::path::{Path, PathBuf};

use serde::Serialize;
use sfd_cloud::{Bounds, KdTree, Point, median};
use sfd_curves::Agreement;
use sfd_io::{Arrays, Document};
use sfdnet::{Face, FaceOptions, Overlap, Scene, Shapes};

use super::faces::Part;
use super::scans::along;
use super::{Evaluator, FaceRow, Subject};
use crate::Result;
use crate::error::At;

/// True faces of fewer vertices do not count towards the IoU.
const FEWEST: usize = 200;
/// A true crease is traced within this share of the diagonal.
const REACH: f64 = 0.015;

/// The meshes of a folder.
pub enum Meshes {
    /// `NAME.npz` has probes on some faces and creases of each.
    Probed(Vec<PathBuf>),
    /// The field `label` is each vertex's true face. A `NAME.npz` may hold the faces' kinds, and the creases.
    Labelled(Vec<PathBuf>),
}

/// A mesh with probes, or all of them.
#[derive(Serialize)]
#[allow(missing_docs)]
pub struct PartRow {
    pub name: String,
    pub model: String,
    /// The percentage of the probed faces that were found whole, with the right kind and radius.
    pub right: f64,
    /// The percentage of the probes on creases that a traced crease passes.
    pub traced: Option<f64>,
    /// The number of faces that were found, or its median.
    pub faces: f64,
}

impl Meshes {
    /// `None` if the folder holds no mesh.
    pub fn in_folder(folder: &Path) -> Option<Self> {
        let is_mesh = |path: &PathBuf| {
            sfd_io::Format::of(path).is_some_and(|format| format.is_mesh() || format == sfd_io::Format::Ply)
        };
        let mut meshes: Vec<PathBuf> =
            folder.read_dir().ok()?.flatten().map(|entry| entry.path()).filter(is_mesh).collect();
        meshes.sort();
        let truth = Arrays::read(&meshes.first()?.with_extension("npz"));
        Some(if truth.is_ok_and(|truth| truth.numbers("probes").is_some()) {
            Self::Probed(meshes)
        } else {
            Self::Labelled(meshes)
        })
    }
}

/// What was found in a mesh.
struct Found {
    shapes: Shapes,
    /// Of the points that stand for it.
    tree: KdTree,
    diagonal: f64,
}

impl Found {
    fn faces_at(&self, places: &[Point]) -> Vec<i32> {
        let face = |_, near: &[u32]| self.shapes.segmentation.labels[self.tree.rows()[near[0] as usize] as usize];
        self.tree.map_nearest(places, 1, face)
    }
}

impl Evaluator<'_> {
    /// A row for all the meshes, after any for each.
    pub fn labelled_meshes(&self, meshes: &[PathBuf]) -> Result<Vec<FaceRow>> {
        let (mut rows, mut parts) = (Vec::new(), Vec::new());
        for (index, path) in meshes.iter().enumerate() {
            (self.progress)("fitting", index, Some(meshes.len()));
            parts.push(self.labelled_mesh(path)?);
            rows.extend(self.per_cloud.then(|| self.face_row(name(path), &parts[index..])));
        }
        rows.push(self.face_row("all".into(), &parts));
        Ok(rows)
    }

    fn labelled_mesh(&self, path: &Path) -> Result<Part> {
        let (document, beside) = (sfd_io::read(path, &Default::default())?, path.with_extension("npz"));
        let labels = document.cloud.field("label").ok_or("it has no true faces: a field `label`, or probes in an NPZ");
        let rows = labels.at(path)?.numbers().zip(&document.cloud.points).filter(|row| sfd_cloud::is_finite(row.1));
        let (labels, vertices): (Vec<i32>, Vec<Point>) = rows.map(|(label, at)| (label as i32, *at)).unzip();
        let truth = beside.is_file().then(|| Arrays::read(&beside)).transpose().at(&beside)?;
        let found = self.find(path, document)?;

        let kinds: Vec<&str> = found.shapes.segmentation.faces.iter().map(Face::kind).collect();
        let true_kinds = truth.as_ref().and_then(|truth| truth.texts("kind"));
        let seen = || std::collections::BTreeSet::from_iter(labels.iter().filter(|&&label| label >= 0)).len();
        let names: Vec<&str> = true_kinds.iter().flatten().map(String::as_str).collect();
        let wireframe = |truth: Arrays| {
            let (wireframe, ends) = (&found.shapes.wireframe, points(&truth.numbers("v")?));
            let ends: Vec<Point> =
                truth.numbers("edges")?.iter().map(|&row| ends.get(row as usize).copied()).collect::<Option<_>>()?;
            Some([
                Agreement::of_curves(&wireframe.curves, ends.as_chunks().0, found.diagonal),
                Agreement::of_corners(&wireframe.corners, &points(&truth.numbers("corners")?), found.diagonal),
            ])
        };
        Ok(Part {
            faces: Overlap::of((&found.faces_at(&vertices), &kinds), (&labels, &names), FEWEST),
            faces_ratio: kinds.len() as f64 / true_kinds.as_ref().map_or_else(seen, Vec::len) as f64,
            has_kinds: true_kinds.is_some(),
            wireframe: truth.and_then(wireframe),
        })
    }

    /// A row for each mesh, and one for all.
    pub fn probed_meshes(&self, meshes: &[PathBuf]) -> Result<Vec<PartRow>> {
        let row = |name: String, [right, probed, traced, creases]: [usize; 4], faces: f64| PartRow {
            name,
            model: self.model.clone(),
            right: 100.0 * right as f64 / probed.max(1) as f64,
            traced: (creases > 0).then(|| 100.0 * traced as f64 / creases as f64),
            faces,
        };
        let (mut rows, mut totals) = (Vec::new(), [0; 4]);
        for (index, path) in meshes.iter().enumerate() {
            (self.progress)("fitting", index, Some(meshes.len()));
            let beside = path.with_extension("npz");
            let truth = Arrays::read(&beside).at(&beside)?;
            let found = self.find(path, sfd_io::read(path, &Default::default())?)?;
            let counts =
                probe(&found, &truth).ok_or("it needs `probes`, `face`, `kind`, `radius` and `creases`").at(&beside)?;
            totals = std::array::from_fn(|column| totals[column] + counts[column]);
            rows.push(row(name(path), counts, found.shapes.segmentation.faces.len() as f64));
        }
        // Of an even number, the mean of the middle two.
        let middle = |sign: f64| sign * median(rows.iter().map(|row| sign * row.faces)).unwrap_or(0.0);
        rows.push(row("all".into(), totals, middle(1.0).midpoint(middle(-1.0))));
        Ok(rows)
    }

    fn find(&self, path: &Path, document: Document) -> Result<Found> {
        let (scene, id) = (Scene::of(document).at(path)?, path.file_stem().unwrap_or_default().to_string_lossy());
        let detection = self.detect(&Subject::new(path, &id, None), &scene.points, &self.options)?;
        Ok(Found {
            shapes: scene.reconstruct(&detection, &FaceOptions::default()).at(path)?,
            diagonal: Bounds::of(&scene.points).ok_or("it has no finite point").at(path)?.diagonal(),
            tree: KdTree::distinct(&scene.points).0,
        })
    }
}

/// The right faces and the probed ones, and the traced probes on creases and all of those.
fn probe(found: &Found, truth: &Arrays) -> Option<[usize; 4]> {
    let (faces, kinds, radii) = (&found.shapes.segmentation.faces, truth.texts("kind")?, truth.numbers("radius")?);
    let (at_probes, true_faces) = (found.faces_at(&points(&truth.numbers("probes")?)), truth.numbers("face")?);
    // The share of a true face's probes that lie on a found one.
    let share = |true_face: usize, face: usize| {
        let own = at_probes.iter().zip(&true_faces).filter(|probe| *probe.1 == true_face as f64);
        own.clone().filter(|probe| *probe.0 == face as i32).count() as f64 / own.count() as f64
    };
    let is_right = |&(true_face, (kind, radius)): &(usize, (&String, &f64))| {
        (0..faces.len()).find(|&face| share(true_face, face) >= 0.8).is_some_and(|face| {
            let own = faces[face].surface.filter(|surface| !surface.is_plane()).map_or(0.0, |round| round.radius());
            let is_alone = (0..kinds.len()).all(|other| other == true_face || share(other, face) <= 0.2);
            is_alone && faces[face].kind() == kind && (own - radius).abs() <= 0.02 * radius
        })
    };
    let (reach, creases) = (REACH * found.diagonal, points(&truth.numbers("creases")?));
    let traced =
        found.shapes.wireframe.curves.iter().filter(|curve| !curve.boundary).flat_map(|curve| curve.segments());
    let traced = KdTree::new(&along(traced, reach / 2.0));
    let is_traced = |probe: &&Point| traced.has_within(**probe, reach);
    let right = kinds.iter().zip(&radii).enumerate().filter(is_right).count();
    Some([right, kinds.len(), creases.iter().filter(is_traced).count(), creases.len()])
}

fn points(numbers: &[f64]) -> Vec<Point> {
    numbers.as_chunks().0.iter().copied().filter(sfd_cloud::is_finite).collect()
}

fn name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into()
}
