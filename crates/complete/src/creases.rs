//! A lattice rounds off creases. Where fitted faces explain a shape, the mesher of solids continues them until they meet.

use sfd_cloud::{Mesh, Point, seeded};
use sfd_faces::{Labelled, Outside, Settings, segment};
use sfd_mesh::Distances;

use crate::{Observation, Vector};

/// Of the rounded surface.
const SAMPLES: usize = 12_000;
/// How far from its face a sample may lie, in unit lengths: the unseen side is known no better.
const TOLERANCE: f64 = 0.004;
/// The faces must hold this share of the samples, and be no more than so many.
const EXPLAINED: f64 = 0.85;
const MOST_FACES: usize = 20;

/// The `rounded` mesh on its fitted faces, unless that would change its shape or leave the seen points.
pub(crate) fn sharpened(rounded: &Mesh, observation: &Observation) -> Option<Mesh> {
    let normal = |triangle| Point::from(Vector::from(rounded.area_vector(triangle)).normalize());
    let samples = rounded.sample_triangles(SAMPLES, &mut seeded(0, "creases"));
    let (points, normals): (Vec<Point>, Vec<Point>) = samples.into_iter().map(|(at, on)| (at, normal(on))).unzip();
    let (unmarked, tolerance) = (vec![false; points.len()], TOLERANCE.max(3.0 * observation.sight.noise));
    let found = segment(
        &Labelled { points: &points, sharp: &unmarked, boundary: &unmarked, spacing: None },
        &Outside { normals: Some(&normals), viewpoint: None },
        &Settings { tolerance: Some(tolerance), ..Settings::default() },
    );
    let fitted = found.faces.iter().take(MOST_FACES).filter(|face| face.surface.is_some());
    let share = fitted.clone().map(|face| face.count).sum::<usize>() as f64 / SAMPLES as f64;
    if share < EXPLAINED {
        return None;
    }
    let mut sharp = sfd_brep::closed_mesh(&points, Some(&normals), &found).ok()?.mesh();
    if let Some(floor) = observation.floor {
        sharp
            .vertices
            .iter_mut()
            .for_each(|at| *at = (Vector::from(*at) - floor.normal * floor.height((*at).into()).min(0.0)).into());
    }

    let [from_sharp, from_rounded] = [&sharp, rounded].map(Distances::new);
    let within = |distances: &Distances, points: &[Point], reach: f64| {
        points.iter().filter(|&&at| distances.foot(at.into(), reach).is_some()).count() as f64 / points.len() as f64
    };
    let seen =
        Vec::from_iter(observation.points.iter().step_by(observation.points.len() / 2000 + 1).map(|&at| at.into()));
    let noise = 0.002 + 2.0 * observation.sight.noise;
    let is_faithful = within(&from_sharp, &seen, noise) >= within(&from_rounded, &seen, noise).min(0.96)
        && within(&from_sharp, &points, 3.0 * tolerance) > 0.99
        && within(&from_rounded, &sharp.sample(2000, &mut seeded(0, "creases")), 3.0 * tolerance) > 0.99;
    (is_faithful && is_one_shell(&sharp)).then_some(sharp)
}

/// Whether a mesh is closed, wound outwards, manifold and in one piece, and stays so when a file rounds its vertices.
fn is_one_shell(mesh: &Mesh) -> bool {
    let mut sides = Vec::from_iter(mesh.triangles.iter().flat_map(|&[a, b, c]| [(a, b), (b, c), (c, a)]));
    sides.sort_unstable();
    let mut pieces = sfd_cloud::Groups::new(mesh.vertices.len());
    sides.iter().for_each(|&(a, b)| pieces.unite(a as usize, b as usize));
    sides.is_sorted_by(|a, b| a < b)
        && mesh.is_closed()
        && mesh.volume() > 0.0
        && (0..mesh.vertices.len()).all(|vertex| pieces.of(vertex) == pieces.of(0))
        && sfd_cloud::KdTree::new(&mesh.vertices)
            .map_neighbours(2, |row, near| {
                sfd_cloud::vector::distance(mesh.vertices[row], mesh.vertices[near[1] as usize]) > 1e-5
            })
            .into_iter()
            .all(|is_apart| is_apart)
}
