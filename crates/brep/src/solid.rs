//! The whole method for a solid, a step a line.

use sfd_cloud::{Point, is_finite, median};
use sfd_faces::Segmentation;
use sfd_mesh::Distances;

use crate::face_mesh::CRUMB;
use crate::finish::{Finished, valid_model};
use crate::gaps::{self, Table};
use crate::labelling::{Labelling, Patch};
use crate::meshing::SampleMesh;
use crate::samples::{self, Sample};
use crate::{Error, FaceMesh, Model, Relation, Vector, area_vector};

/// So many of the scan's points are measured against the solid.
const MEASURED: usize = 20_000;

/// A closed solid, and how it came about.
#[derive(Clone, Debug, PartialEq)]
pub struct Solid {
    /// It has no [faults](Model::faults).
    pub model: Model,
    /// Watertight, and with the model's faces. All facets of one piece of surface have the number of the first.
    pub mesh: FaceMesh,
    /// What was found to hold between pairs of faces, and now holds exactly.
    pub relations: Vec<(Relation, [usize; 2])>,
    /// The scan's distances from it: their root mean square, the one that 95% are within, and the greatest.
    pub distances: [f64; 3],
    /// The share of its area that closes gaps in the scan.
    pub unseen: f64,
    /// Whether a table was left out.
    pub had_table: bool,
}

impl Solid {
    /// That of its mesh.
    pub fn volume(&self) -> f64 {
        self.mesh.mesh().volume()
    }
}

/// The solid that `points` with these faces bound. Each row may come with a direction out of the material.
pub fn solid(points: &[Point], outward: Option<&[Point]>, found: &Segmentation) -> Result<Solid, Error> {
    let mut seen = samples::of_cloud(points, outward, found);
    let table = Table::find(&seen, found);
    seen.retain(|sample| table.is_none_or(|table| table.is_under(sample.at)));

    let mut patches = Patch::of_faces(found);
    let mut mesh = SampleMesh::new(samples::thinned(seen.clone()), true).without_crumbs(CRUMB);
    let filling = gaps::fill(&mesh, &seen, table, &mut patches);
    if !filling.is_empty() {
        mesh = SampleMesh::new([mesh.samples.iter().map(Sample::with_known_side).collect(), filling].concat(), true)
            .without_crumbs(CRUMB);
    }
    let unseen = unseen_share(&mesh, &seen)?;

    let mut labelling = Labelling::new(mesh, patches);
    labelling.dissolve_needless();
    labelling.simplify_tori();
    let Finished { model, mesh, relations } = valid_model(&mut labelling).ok_or(Error::Invalid)?;

    let of_part = points
        .iter()
        .filter(|&point| is_finite(point) && table.is_none_or(|table| table.is_under(Vector::from(*point))));
    let distances = distances(&mesh, &Vec::from_iter(of_part.step_by(points.len().div_ceil(MEASURED)).copied()));
    Ok(Solid { model, mesh, relations, distances, unseen, had_table: table.is_some() })
}

/// Refuses a mesh that passes by many of the `seen` samples, or that only doubles a sheet.
fn unseen_share(mesh: &SampleMesh, seen: &[Sample]) -> Result<f64, Error> {
    let (mut area, mut unseen, mut volume) = (0.0, 0.0, 0.0);
    for &triangle in &mesh.triangles {
        let (corners, own) = (mesh.corners(triangle), area_vector(mesh.corners(triangle)));
        area += own.norm();
        unseen += own.norm() * f64::from(triangle.iter().any(|&corner| !mesh.samples[corner as usize].is_seen));
        volume += own.dot(&(corners[0] - mesh.samples[0].at)) / 3.0;
    }
    let spacing = median(mesh.samples.iter().map(|sample| sample.spacing)).ok_or(Error::NoVolume)?;
    let (used, few) =
        (samples::index(mesh.samples.iter().map(|sample| sample.at)), seen.iter().step_by(seen.len().div_ceil(2000)));
    let missed = few.clone().filter(|sample| !used.has_within(sample.at.into(), 4.0 * sample.spacing)).count();
    let is_sheet = 2.0 * volume / area < spacing * if unseen > 0.2 * area { 1.5 } else { 0.1 };
    if is_sheet || 4 * missed > few.count() { Err(Error::NoVolume) } else { Ok(unseen / area) }
}

fn distances(mesh: &FaceMesh, points: &[Point]) -> [f64; 3] {
    let mut all = Distances::new(&mesh.mesh()).map_feet(points, |_, foot| foot.map_or(0.0, |foot| foot.distance.abs()));
    all.sort_unstable_by(f64::total_cmp);
    let mean_square = all.iter().map(|distance| distance * distance).sum::<f64>() / all.len() as f64;
    [mean_square.sqrt(), all[all.len() * 19 / 20], all[all.len() - 1]]
}
