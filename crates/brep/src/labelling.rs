//! A closed mesh whose samples each belong to a patch, and the ways to change that.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};

use sfd_cloud::median;
use sfd_faces::{Errors, Segmentation, Surface};
use sfd_mesh::span;

use crate::borders::{Region, regions, sides, split_sides};
use crate::meshing::SampleMesh;
use crate::samples::Sample;
use crate::{Geometry, SplineSurface, Vector, area_vector};

/// How far an edge may lie from its faces, as a share of the diagonal. CAD's own projection adds to that.
pub(crate) const TOLERANCE: f64 = 6e-5;
/// How far the solid may leave its points for the sake of a simpler shape, as a share of the diagonal.
const SLACK: f64 = 2e-3;
/// A dent is so many slacks deep at most.
const DENT: f64 = 2.5;
/// Normals with a lower cosine belong to the two sides of a wall.
const OPPOSITE: f64 = -0.5;
/// A region of fewer samples shows no surface of its own.
pub(crate) const FEWEST: usize = 5;

/// A surface, which one or more regions lie on.
#[derive(Clone)]
pub(crate) struct Patch {
    pub geometry: Geometry,
    /// What becomes of it if it has no surface.
    pub plan: Plan,
    /// Its analytic surface before any constraint.
    pub measured: Option<Surface>,
    /// Its spline, as it was last bent to its edges.
    pub bent: Option<SplineSurface>,
    /// Whether it is a face of a smoothed scan that is not flat, and so may be no more than a dent or a worn edge.
    pub may_be_wear: bool,
    /// How far its points lie from it.
    pub scatter: f64,
    /// How far from the truth its surface may be.
    pub uncertainty: f64,
}

/// From the best to the last resort.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Plan {
    AnySurface,
    Spline,
    Facets,
}

impl Patch {
    pub fn planned(plan: Plan, scatter: f64) -> Self {
        Self {
            geometry: Geometry::Mesh,
            plan,
            measured: None,
            bent: None,
            may_be_wear: false,
            scatter,
            uncertainty: scatter / 3.0,
        }
    }

    /// Its side is settled once the mesh is made.
    pub fn on(self, surface: Surface) -> Self {
        Self { geometry: Geometry::Analytic(surface, true), measured: Some(surface), ..self }
    }

    /// One a face, and one more for the points on none.
    pub fn of_faces(found: &Segmentation) -> Vec<Self> {
        let usual = median(found.nodes.iter().map(|node| found.faces[node.face].residual)).unwrap_or(0.0);
        let patch = |face: &sfd_faces::Face| {
            let uncertainty = match face.errors {
                Errors::None => face.residual,
                Errors::Independent => 6.0 * face.residual / (face.count as f64).sqrt() + face.uncertainty.radius,
                Errors::Shared => 1.5 * face.residual.max(usual),
            };
            let is_flat = face.surface.is_some_and(|surface| surface.is_plane()) && face.residual < 2.0 * usual;
            let is_worn = face.errors == Errors::Shared && !is_flat;
            let patch = Self { uncertainty, may_be_wear: is_worn, ..Self::planned(Plan::AnySurface, face.tolerance) };
            face.surface.into_iter().fold(patch, Self::on)
        };
        found.faces.iter().map(patch).chain([Self::planned(Plan::AnySurface, 3.0 * usual)]).collect()
    }
}

pub(crate) struct Labelling {
    pub mesh: SampleMesh,
    pub patches: Vec<Patch>,
    /// Of each sample.
    pub neighbours: Vec<Vec<u32>>,
    pub tolerance: f64,
    pub slack: f64,
}

impl Labelling {
    pub fn new(mesh: SampleMesh, mut patches: Vec<Patch>) -> Self {
        let geometries = mesh.facing_out(&Vec::from_iter(patches.iter().map(|patch| patch.measured)));
        patches.iter_mut().zip(geometries).for_each(|(patch, geometry)| patch.geometry = geometry);
        let (low, high) = span(mesh.samples.iter().map(|sample| sample.at));
        let scatter = median(mesh.samples.iter().map(|own| patches[own.label as usize].scatter.max(0.6 * own.spacing)))
            .unwrap_or(0.0);
        let (tolerance, slack) = (TOLERANCE * (high - low).norm(), scatter.max(SLACK * (high - low).norm()));
        let mut own = Self { mesh, patches, neighbours: Vec::new(), tolerance, slack };
        own.link();
        own.free_far_sides();
        own
    }

    /// The far side of a thin wall can lie within a face's tolerance, but is no part of that face.
    fn free_far_sides(&mut self) {
        let free = self.add_patch(Patch::planned(Plan::AnySurface, self.slack));
        for sample in &mut self.mesh.samples {
            let geometry = &self.patches[sample.label as usize].geometry;
            if geometry.measure(sample.at).is_some_and(|(_, normal)| normal.dot(&sample.normal) < OPPOSITE) {
                sample.label = free;
            }
        }
    }

    fn link(&mut self) {
        self.neighbours = vec![Vec::new(); self.mesh.samples.len()];
        let all = self.mesh.triangles.iter().flat_map(|&corners| sides(corners));
        all.for_each(|[from, to]| self.neighbours[from as usize].push(to));
    }

    pub fn sample(&self, number: u32) -> &Sample {
        &self.mesh.samples[number as usize]
    }

    pub fn add_patch(&mut self, patch: Patch) -> u32 {
        self.patches.push(patch);
        self.patches.len() as u32 - 1
    }

    pub fn relabel(&mut self, samples: &[u32], label: u32) {
        samples.iter().for_each(|&sample| self.mesh.samples[sample as usize].label = label);
    }

    /// Gives up each region that its neighbours explain as well, the smallest first.
    pub fn dissolve_needless(&mut self) {
        let mut regions = regions(&self.mesh).0;
        regions.sort_by_key(|region| region.samples.len());
        let mut has_grown = vec![false; self.patches.len()];
        for Region { label, samples } in regions {
            let patch = &self.patches[label];
            let is_shown = samples.len() >= FEWEST && patch.measured.is_some();
            let limit = if is_shown && !patch.may_be_wear {
                patch.scatter.min(self.slack)
            } else if samples.len() < FEWEST {
                2.0 * self.slack
            } else {
                self.slack
            };
            if !has_grown[label] || !is_shown {
                let may_be_dent = patch.may_be_wear;
                let taken = self.dissolve(&samples, limit).or_else(|| may_be_dent.then(|| self.fill_dent(&samples))?);
                taken.into_iter().flatten().for_each(|label| has_grown[label as usize] |= is_shown);
            }
        }
    }

    /// Gives samples to the bent face that has nearly all their border, if they differ from it only gently.
    fn fill_dent(&mut self, samples: &[u32]) -> Option<Vec<u32>> {
        let around =
            samples.iter().flat_map(|&sample| &self.neighbours[sample as usize]).map(|&other| self.sample(other).label);
        let mut around: Vec<u32> = around.filter(|&label| label != self.sample(samples[0]).label).collect();
        around.sort_unstable();
        let main = around
            .chunk_by(|a, b| a == b)
            .max_by_key(|same| same.len())
            .filter(|same| 4 * same.len() > 3 * around.len())?[0];
        let Patch { geometry, may_be_wear, .. } = &self.patches[main as usize];
        let is_gentle = |&&sample: &&u32| {
            let Sample { at, normal, .. } = self.sample(sample);
            geometry.measure(*at).is_some_and(|own| own.0.abs() < DENT * self.slack && own.1.dot(normal) > 0.9)
        };
        (*may_be_wear && 10 * samples.iter().filter(is_gentle).count() > 9 * samples.len()).then(|| {
            self.relabel(samples, main);
            vec![main]
        })
    }

    /// Lets the patches around some samples of one label spread over them, if nearly all lie within `limit` of those and
    /// most face their way. Returns the new labels.
    pub fn dissolve(&mut self, samples: &[u32], limit: f64) -> Option<Vec<u32>> {
        self.spread_over(samples, limit, if samples.len() < FEWEST { samples.len() } else { samples.len() / 2 })
    }

    /// The same if no more than `most_turned` face another way.
    pub fn spread_over(&mut self, samples: &[u32], limit: f64, most_turned: usize) -> Option<Vec<u32>> {
        let old = self.sample(samples[0]).label;
        let offer = |sample: u32, label: u32| {
            let own = self.sample(sample);
            let unknown = if samples.len() < FEWEST { 0.9 * limit } else { f64::INFINITY };
            let (miss, normal) = self.patches[label as usize].geometry.measure(own.at).unwrap_or((unknown, own.normal));
            let cost = miss.abs() + 0.2 * own.spacing * (1.0 - normal.dot(&own.normal)).max(0.0);
            Reverse((cost.to_bits(), sample, label, miss.abs() > limit, normal.dot(&own.normal) < 0.4))
        };
        let around = |&sample: &u32| {
            let labels = self.neighbours[sample as usize].iter().map(|&other| self.sample(other).label);
            labels.filter(|&label| label != old).map(move |label| offer(sample, label))
        };
        let mut queue: BinaryHeap<_> = samples.iter().flat_map(around).collect();
        let mut labels: HashMap<u32, Option<u32>> = samples.iter().map(|&sample| (sample, None)).collect();
        let (mut far, mut turned) = (0, 0);
        while let Some(Reverse((_, sample, label, is_far, is_turned))) = queue.pop() {
            if labels[&sample].is_none() {
                labels.insert(sample, Some(label));
                (far, turned) = (far + usize::from(is_far), turned + usize::from(is_turned));
                if 20 * far > samples.len() || turned > most_turned {
                    return None;
                }
                let open = self.neighbours[sample as usize].iter().filter(|other| labels.get(other) == Some(&None));
                queue.extend(open.map(|&other| offer(other, label)));
            }
        }
        let labels: Vec<u32> = samples.iter().map(|sample| labels[sample]).collect::<Option<_>>()?;
        samples.iter().zip(&labels).for_each(|(&sample, &label)| self.relabel(&[sample], label));
        Some(labels)
    }

    /// Puts a new sample with a label in the middle of each of some sides, which parts the regions at their ends.
    pub fn insert(&mut self, middles: &[([u32; 2], u32)]) {
        let (SampleMesh { samples, triangles }, mut numbers) = (&mut self.mesh, HashMap::new());
        for &([a, b], label) in middles {
            numbers.entry([a.min(b), a.max(b)]).or_insert_with(|| {
                let at = samples[a as usize].at.lerp(&samples[b as usize].at, 0.5);
                samples.push(Sample { at, normal: Vector::zeros(), label, is_seen: false, ..samples[a as usize] });
                samples.len() as u32 - 1
            });
        }
        let first = samples.len() - numbers.len();
        split_sides(triangles, &numbers, |_, middle, corners| {
            let area = area_vector(corners.map(|own| samples[own as usize].at));
            samples[middle as usize].normal += area;
        });
        samples[first..].iter_mut().for_each(|own| own.normal = own.normal.try_normalize(0.0).unwrap_or(Vector::z()));
        self.link();
    }
}
