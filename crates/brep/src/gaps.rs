//! What was not seen: the table under a part, and the gaps in its surface.

use std::collections::{BTreeMap, HashMap};
use std::f64::consts::TAU;

use sfd_cloud::{Groups, Mesh, median, seeded};
use sfd_faces::{Segmentation, Surface};

use crate::borders::sides;
use crate::labelling::{Patch, Plan};
use crate::meshing::SampleMesh;
use crate::samples::{Sample, index, thinned};
use crate::{Vector, area_vector};

/// A place this many spacings from every sample is in a gap. Random points leave none so wide by chance.
pub(crate) const BARE: f64 = 2.6;
/// Samples in a gap are this many spacings apart.
const APART: f64 = 2.0;
/// So many samples decide whether a plane is a table.
const PROBES: usize = 4000;

/// The plane that a part stands on.
#[derive(Clone, Copy)]
pub(crate) struct Table {
    /// Its normal points up to the part.
    pub plane: Surface,
    /// How far its own points lie from it.
    pub thickness: f64,
}

impl Table {
    /// A plane that has all the rest on one side, and reaches out beyond that. A part's own face ends at its sides.
    pub fn find(samples: &[Sample], found: &Segmentation) -> Option<Self> {
        let few = || samples.iter().step_by(samples.len().div_ceil(PROBES).max(1));
        found.faces.iter().take(8).find_map(|face| {
            let Some(plane @ Surface::Plane { point, normal }) = face.surface else { return None };
            let thickness = face.tolerance.max(face.form_error);
            let (own, rest): (Vec<&Sample>, Vec<_>) = few().partition(|own| plane.distance(own.at).abs() <= thickness);
            let lead: f64 = rest.iter().map(|sample| plane.distance(sample.at).signum()).sum();
            if lead.abs() <= 0.97 * rest.len() as f64 || rest.len() < PROBES / 100 {
                return None;
            }
            let above = samples.iter().filter(|sample| plane.distance(sample.at).abs() > thickness);
            let [x, y] = sfd_cloud::vector::perpendiculars(normal.into()).map(Vector::from);
            let side = |step: u8| {
                let way = x * (f64::from(step) * TAU / 24.0).cos() + y * (f64::from(step) * TAU / 24.0).sin();
                (way, above.clone().map(|sample| way.dot(&sample.at)).fold(f64::MIN, f64::max))
            };
            let hull: Vec<(Vector, f64)> = (0..24).map(side).collect();
            let is_beside =
                |own: &&&Sample| hull.iter().any(|(way, most)| way.dot(&own.at) > most + 2.0 * BARE * own.spacing);
            let plane = Surface::Plane { point, normal: normal * lead.signum() };
            (4 * own.iter().filter(is_beside).count() > own.len()).then_some(Self { plane, thickness })
        })
    }

    /// Whether it lies under a point, and not around or above it.
    pub fn is_under(&self, at: Vector) -> bool {
        self.plane.distance(at) > self.thickness
    }
}

/// Samples for the gaps that a `mesh` of the `seen` samples spans. A gap in one face continues that face, one with a
/// flat rim is a plane, and any other keeps the mesh's shape.
pub(crate) fn fill(mesh: &SampleMesh, seen: &[Sample], table: Option<Table>, patches: &mut Vec<Patch>) -> Vec<Sample> {
    let (cloud, mut random, mut filled) = (index(seen.iter().map(|sample| sample.at)), seeded(0, "gaps"), Vec::new());
    let vertices: Vec<_> = mesh.samples.iter().map(|sample| sample.at.into()).collect();
    let mut gap = Mesh { vertices, triangles: Vec::new() };
    for triangles in spanning(mesh) {
        gap.triangles = triangles;
        let corner = |&vertex: &u32| mesh.samples[vertex as usize];
        let spacing = median(gap.triangles.as_flattened().iter().map(|own| corner(own).spacing)).unwrap_or(1.0);
        let drawn = gap.sample_triangles((gap.area() / spacing.powi(2)).min(1e6) as usize, &mut random);
        let is_bare = |own: &(Vector, usize)| !cloud.has_within(own.0.into(), BARE * spacing);
        let bare: Vec<_> = drawn.into_iter().map(|(at, triangle)| (at.into(), triangle)).filter(is_bare).collect();
        if bare.len() < 4 {
            continue;
        }
        let normal = |triangle: usize| area_vector(mesh.corners(gap.triangles[triangle])).normalize();
        let samples: Vec<_> = bare.iter().map(|&(at, triangle)| (at, normal(triangle))).collect();
        let rim: Vec<Sample> = bare.iter().flat_map(|own| gap.triangles[own.1].iter().map(corner)).collect();
        let is_most = |count: usize, all: usize| 10 * count >= 9 * all;
        let continues = |label: &u32| {
            let surface = patches[*label as usize].measured;
            let is_along = |own: &&(Vector, Vector)| surface.is_some_and(|on| on.normal(own.0).dot(&own.1).abs() > 0.7);
            is_most(rim.iter().filter(|own| own.label == *label).count(), rim.len())
                && is_most(samples.iter().filter(is_along).count(), samples.len())
        };
        let is_on = |plane: &Surface, reach: f64| {
            is_most(samples.iter().filter(|own| plane.distance(own.0).abs() < reach).count(), samples.len())
        };
        let label = [rim[0].label, rim[rim.len() / 2].label].into_iter().find(continues).unwrap_or_else(|| {
            let table = table.filter(|table| is_on(&table.plane, table.thickness + 2.0 * BARE * spacing));
            let flat = || {
                Some(Surface::plane_through(samples.iter().map(|own| own.0)))
                    .filter(|plane| is_on(plane, 1.5 * spacing))
            };
            // The mesh joins the last points of the rim, of which the outermost tell where the faces end.
            let outward: Vector = samples.iter().map(|own| own.1).sum();
            let at_rim = |plane: Surface| {
                let normal = plane.normal(outward) * plane.normal(outward).dot(&outward).signum();
                let mut heights = Vec::from_iter(rim.iter().map(|own| (normal.dot(&(own.at - samples[0].0)), own.at)));
                Surface::Plane {
                    point: heights.select_nth_unstable_by(rim.len() * 9 / 10, |a, b| a.0.total_cmp(&b.0)).1.1,
                    normal,
                }
            };
            let patch = Patch::planned(Plan::AnySurface, spacing);
            patches
                .push(table.map(|table| table.plane).or_else(|| flat().map(at_rim)).into_iter().fold(patch, Patch::on));
            patches.len() as u32 - 1
        });
        let surface = patches[label as usize].measured;
        filled.extend(samples.into_iter().map(|(at, outward)| {
            let (at, normal) = surface.map_or((at, outward), |surface| (surface.project(at), surface.normal(at)));
            let (side, is_fitted) = (normal.dot(&outward).signum(), surface.is_some());
            Sample { at, normal, label, is_fitted, side, spacing, radius: APART * spacing, is_seen: false }
        }));
    }
    thinned(filled)
}

/// The connected sets of triangles that are long enough to span a gap.
fn spanning(mesh: &SampleMesh) -> Vec<Vec<[u32; 3]>> {
    let is_long = |side: &[u32; 2]| {
        let [a, b] = side.map(|vertex| mesh.samples[vertex as usize]);
        (a.at - b.at).norm() > 2.0 * (BARE * a.spacing.max(b.spacing)).max(a.radius + b.radius)
    };
    let (mut groups, mut owners, mut long) = (Groups::new(mesh.triangles.len()), HashMap::new(), Vec::new());
    for (triangle, &corners) in mesh.triangles.iter().enumerate() {
        for [a, b] in sides(corners).into_iter().filter(is_long) {
            groups.unite(*owners.entry([a.min(b), a.max(b)]).or_insert(triangle), triangle);
            long.push(triangle);
        }
    }
    long.dedup();
    let mut sets = BTreeMap::<usize, Vec<_>>::new();
    long.into_iter().for_each(|triangle| sets.entry(groups.of(triangle)).or_default().push(mesh.triangles[triangle]));
    sets.into_values().collect()
}
