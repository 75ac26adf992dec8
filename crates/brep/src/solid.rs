//! The whole method for a solid, a step a line.

use sfd_cloud::{Groups, Point, is_finite, median};
use sfd_faces::Segmentation;
use sfd_mesh::{Distances, span};

use crate::constraints::Rejected;
use crate::draft::Draft;
use crate::face_mesh::CRUMB;
use crate::facets::with_facets;
use crate::gaps::{self, Table};
use crate::labelling::{Labelling, Patch, Plan};
use crate::meshing::SampleMesh;
use crate::repair::History;
use crate::samples::{self, Sample};
use crate::simplify::simplify;
use crate::{Error, FaceMesh, Fault, Geometry, Model, Relation, Vector, area_vector};

/// The rounds of repair with every remedy, and those with facets alone. After them the whole solid is facets.
const ROUNDS: [usize; 2] = [12, 20];
/// How far a face's mesh may stray, in tolerances, and how far facets may, in slacks.
const SIMPLER: [f64; 2] = [2.0, 0.25];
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
        let (mesh, origin) = (&self.mesh, self.mesh.vertices[0]);
        mesh.triangles
            .iter()
            .map(|&own| area_vector(mesh.corners(own)).dot(&(mesh.corners(own)[0] - origin)))
            .sum::<f64>()
            / 3.0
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
    let (model, mesh, relations) = valid_model(&mut labelling)?;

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
    let missed = few.clone().filter(|sample| used.nearest(sample.at.into(), 1)[0].1 > 4.0 * sample.spacing).count();
    let is_sheet = 2.0 * volume / area < spacing * if unseen > 0.2 * area { 1.5 } else { 0.1 };
    if is_sheet || 4 * missed > few.count() { Err(Error::NoVolume) } else { Ok(unseen / area) }
}

/// Drafts a model, and changes the labels where it has faults, until it has none.
#[allow(clippy::type_complexity)]
fn valid_model(labelling: &mut Labelling) -> Result<(Model, FaceMesh, Vec<(Relation, [usize; 2])>), Error> {
    let (mut rejected, mut history) = (Rejected::default(), History::default());
    for round in 0..=ROUNDS[0] + ROUNDS[1] {
        if round == ROUNDS[0] + ROUNDS[1] {
            labelling.patches.iter_mut().for_each(|patch| *patch = Patch::planned(Plan::Facets, 0.0));
        }
        labelling.fit_charts();
        let mut draft = Draft::new(labelling, &mut rejected);
        if draft.faults.is_empty() {
            let geometries: Vec<&Geometry> = draft.model.faces.iter().map(|face| &face.geometry).collect();
            let error = |own: &&Geometry| {
                if **own == Geometry::Mesh { SIMPLER[1] * labelling.slack } else { SIMPLER[0] * labelling.tolerance }
            };
            let mut mesh = draft.mesh.clone();
            mesh.refine(
                labelling.mesh.samples.len() as u32..mesh.vertices.len() as u32,
                &geometries,
                2.0 * SIMPLER[0] * labelling.tolerance,
            );
            simplify(&mut mesh, &geometries, &Vec::from_iter(geometries.iter().map(error)));
            let (mut model, sources) = with_facets(&draft, &mesh);
            let faults = if model.faces.iter().any(|face| face.is_facet) { model.faults() } else { Vec::new() };
            if faults.is_empty() {
                let mut numbers = vec![0; draft.regions.len()];
                sources.iter().enumerate().rev().for_each(|(face, &source)| numbers[source] = face as u32);
                mesh.faces.iter_mut().for_each(|face| *face = numbers[*face as usize]);
                model.bodies = bodies(&model, &mesh);
                let relations = relations(&draft, &model, &sources);
                return Ok((model, mesh.without_unused(), relations));
            }
            let source = |fault: Fault| {
                let (face, at) = match fault {
                    Fault::Crossing { face, at, .. } => (face, at),
                    Fault::Edge(edge, at) => (model.edges[edge].faces[0], at),
                    Fault::Vertex(vertex) => (0, model.vertices[vertex]),
                    Fault::Face(face) => {
                        (face, model.vertices[model.edges[model.faces[face].loops[0][0].0].vertices[0]])
                    }
                };
                (sources[face], at)
            };
            draft.failed_facets = faults.into_iter().map(source).collect();
        }
        history.repair(labelling, &draft, round >= ROUNDS[0]);
    }
    Err(Error::Invalid)
}

/// By the model's faces. Those between a patch and one of its tangent neighbours are among them.
fn relations(draft: &Draft, model: &Model, sources: &[usize]) -> Vec<(Relation, [usize; 2])> {
    let face = |label: usize| sources.iter().position(|&source| draft.regions[source].label == label);
    let found = draft.relations.iter().filter_map(|&(relation, [a, b])| Some((relation, [face(a)?, face(b)?])));
    let tangent = model.edges.iter().filter(|edge| edge.is_tangent).map(|edge| (Relation::Tangent, edge.faces));
    let mut all: Vec<_> = found.chain(tangent).map(|(relation, [a, b])| (relation, [a.min(b), a.max(b)])).collect();
    all.sort_unstable();
    all.dedup();
    all
}

/// The connected shells. One that is wound inwards is a void of the smallest body around it.
fn bodies(model: &Model, mesh: &FaceMesh) -> Vec<Vec<Vec<usize>>> {
    let mut groups = Groups::new(model.faces.len());
    model.edges.iter().for_each(|edge| groups.unite(edge.faces[0], edge.faces[1]));
    let shells: Vec<usize> = (0..model.faces.len()).map(|face| groups.of(face)).collect();
    let shell = |first: usize| {
        let own = mesh
            .triangles
            .iter()
            .zip(&mesh.faces)
            .filter(|own| shells[*own.1 as usize] == first)
            .map(|own| mesh.corners(*own.0));
        let (low, high) = span(own.clone().flatten());
        let volume: f64 = own.map(|corners| area_vector(corners).dot(&(corners[0] - low))).sum();
        (volume, low, high, Vec::from_iter((0..shells.len()).filter(|&face| shells[face] == first)))
    };
    let mut all: Vec<_> = (0..shells.len()).filter(|&face| shells[face] == face).map(shell).collect();
    all.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut bodies: Vec<Vec<Vec<usize>>> = Vec::new();
    for (volume, low, high, faces) in &all {
        let around = all[..bodies.len()].iter().rposition(|outer| outer.1 <= *low && *high <= outer.2);
        match around.filter(|_| *volume < 0.0) {
            Some(body) => bodies[body].push(faces.clone()),
            None => bodies.push(vec![faces.clone()]),
        }
    }
    bodies
}

fn distances(mesh: &FaceMesh, points: &[Point]) -> [f64; 3] {
    let mut all = Distances::new(&mesh.mesh()).map_feet(points, |_, foot| foot.map_or(0.0, |foot| foot.distance.abs()));
    all.sort_unstable_by(f64::total_cmp);
    let mean_square = all.iter().map(|distance| distance * distance).sum::<f64>() / all.len() as f64;
    [mean_square.sqrt(), all[all.len() * 19 / 20], all[all.len() - 1]]
}
