//! Drafting a model, and changing the labels where it has faults, until it has none.

use sfd_cloud::Groups;
use sfd_mesh::span;

use crate::constraints::Rejected;
use crate::draft::Draft;
use crate::facets::with_facets;
use crate::labelling::{Labelling, Patch, Plan};
use crate::repair::History;
use crate::simplify::simplify;
use crate::{FaceMesh, Fault, Geometry, Model, Relation, Vector, area_vector};

/// The rounds of repair with every remedy, and those with facets alone. After them the whole solid is facets.
const ROUNDS: [usize; 2] = [22, 20];
/// How far a face's mesh may stray, in tolerances, and how far facets may, in slacks.
const SIMPLER: [f64; 2] = [2.0, 0.7];

/// A model without faults.
pub(crate) struct Finished {
    pub model: Model,
    pub mesh: FaceMesh,
    pub relations: Vec<(Relation, [usize; 2])>,
}

pub(crate) fn valid_model(labelling: &mut Labelling) -> Option<Finished> {
    let (mut rejected, mut history) = (Rejected::default(), History::default());
    for round in 0..=ROUNDS[0] + ROUNDS[1] {
        if round == ROUNDS[0] + ROUNDS[1] {
            labelling.patches.fill(Patch::planned(Plan::Facets, 0.0));
        }
        labelling.fit_charts();
        let mut draft = Draft::new(labelling, &mut rejected);
        if draft.faults.is_empty() {
            match finished(&draft, labelling) {
                Ok(finished) => return Some(finished),
                Err(places) => draft.failed_facets = places,
            }
        }
        history.repair(labelling, &draft, round >= ROUNDS[0]);
    }
    None
}

/// With its mesh and its facets, or else the draft's faces and the places where those have faults.
fn finished(draft: &Draft, labelling: &Labelling) -> Result<Finished, Vec<(usize, Vector)>> {
    let (mut mesh, error) = (draft.mesh.clone(), SIMPLER[0] * labelling.tolerance);
    let geometries: Vec<&Geometry> = draft.model.faces.iter().map(|face| &face.geometry).collect();
    let errors =
        geometries.iter().map(|&own| if *own == Geometry::Mesh { SIMPLER[1] * labelling.slack } else { error });
    mesh.refine(labelling.mesh.samples.len() as u32..mesh.vertices.len() as u32, &geometries, 2.0 * error);
    simplify(&mut mesh, &geometries, &Vec::from_iter(errors));

    let (mut model, sources) = with_facets(draft, &mesh);
    let faults = if model.faces.iter().any(|face| face.is_facet) { model.faults() } else { Vec::new() };
    if !faults.is_empty() {
        return Err(faults
            .into_iter()
            .map(|fault| place(fault, &model))
            .map(|(face, at)| (sources[face], at))
            .collect());
    }
    let mut numbers = vec![0; draft.regions.len()];
    sources.iter().enumerate().rev().for_each(|(face, &source)| numbers[source] = face as u32);
    mesh.faces.iter_mut().for_each(|face| *face = numbers[*face as usize]);
    model.bodies = bodies(&model, &mesh);
    Ok(Finished { relations: relations(draft, &model, &sources), mesh: mesh.without_unused(), model })
}

/// A face near a fault, and where that is.
fn place(fault: Fault, model: &Model) -> (usize, Vector) {
    match fault {
        Fault::Crossing { face, at, .. } => (face, at),
        Fault::Edge(edge, at) => (model.edges[edge].faces[0], at),
        Fault::Vertex(vertex) => (0, model.vertices[vertex]),
        Fault::Face(face) => (face, model.edges[model.faces[face].loops[0][0].0].curve.at(0.0)),
    }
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
