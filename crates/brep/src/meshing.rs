//! From samples to triangles: the facets of their Delaunay cells that part the inside from the outside.

use rand::RngExt;
use rayon::prelude::*;
use sfd_cloud::{Groups, median, seeded};
use sfd_faces::Surface;

use crate::delaunay::{Cell, Delaunay, FACETS};
use crate::orient::{facing, orient};
use crate::samples::Sample;
use crate::{Geometry, Vector, cut};

/// Samples are moved by this many spacings at most, since exact predicates are slow on points of one plane.
const JITTER: f64 = 1e-3;
/// The cut counts in this many parts of a square radius.
const UNITS: f64 = 1000.0;
/// After so many rounds, a vertex at which the surface touches itself is cut out.
const ROUNDS: usize = 12;

/// Triangles over samples, wound to the outside. The surface touches itself nowhere.
#[derive(Clone)]
pub(crate) struct SampleMesh {
    /// With their normals turned outwards.
    pub samples: Vec<Sample>,
    pub triangles: Vec<[u32; 3]>,
}

impl SampleMesh {
    /// A closed surface spans each gap with the least area. An open one may end at a gap, or span it in any way.
    pub fn new(mut samples: Vec<Sample>, is_closed: bool) -> Self {
        let Some(radius) = median(samples.iter().map(|sample| sample.radius)).filter(|_| samples.len() > 3) else {
            return Self { samples: Vec::new(), triangles: Vec::new() };
        };
        let mut random = seeded(0, "jitter");
        let moved = |own: &Sample| own.at + Vector::from(random.random::<[f64; 3]>()) * (JITTER * own.spacing);
        let delaunay = Delaunay::new(&samples.iter().map(moved).collect::<Vec<_>>());
        orient(&mut samples, &delaunay, is_closed);

        let terms = Terms { delaunay: &delaunay, samples: &samples, is_closed, unit: radius * radius / UNITS };
        let (outside, costs): (Vec<i64>, Vec<[i64; 4]>) =
            delaunay.cells.par_iter().map(|cell| (terms.outside(cell), terms.costs(cell))).unzip();
        let mut inside = cut::inside(&delaunay.cells, outside.clone(), costs);
        make_manifold(&delaunay, &outside, &mut inside);

        let mut triangles = Vec::new();
        for (cell, _) in delaunay.cells.iter().zip(&inside).filter(|own| *own.1) {
            let outer = (0..4).filter(|&facet| inside.get(cell.neighbours[facet] as usize) == Some(&false));
            let outer = outer.map(|facet| FACETS[facet].map(|corner| cell.corners[corner]));
            triangles.extend(outer.filter(|corners| !corners.iter().any(|&corner| delaunay.is_far(corner))));
        }
        Self { samples, triangles }.without_unused()
    }

    pub fn corners(&self, triangle: [u32; 3]) -> [Vector; 3] {
        triangle.map(|vertex| self.samples[vertex as usize].at)
    }

    /// The surface of each label, with the side that most of its samples face.
    pub fn facing_out(&self, surfaces: &[Option<Surface>]) -> Vec<Geometry> {
        let mut votes = vec![0.0; surfaces.len()];
        for &Sample { at, normal, label, .. } in &self.samples {
            votes[label as usize] += surfaces[label as usize].map_or(0.0, |surface| surface.normal(at).dot(&normal));
        }
        let geometry = |(surface, vote): (&Option<Surface>, f64)| {
            surface.map_or(Geometry::Mesh, |own| Geometry::Analytic(own, vote > 0.0))
        };
        surfaces.iter().zip(votes).map(geometry).collect()
    }

    /// For each sample, the first of its connected piece.
    pub fn pieces(&self) -> Vec<usize> {
        let mut groups = Groups::new(self.samples.len());
        for &[a, b, c] in &self.triangles {
            [b, c].into_iter().for_each(|other| groups.unite(a as usize, other as usize));
        }
        (0..self.samples.len()).map(|sample| groups.of(sample)).collect()
    }

    /// Without the pieces that have under this share of the samples.
    pub fn without_crumbs(mut self, share: f64) -> Self {
        let (pieces, mut sizes) = (self.pieces(), vec![0.0; self.samples.len()]);
        pieces.iter().for_each(|&piece| sizes[piece] += 1.0 / pieces.len() as f64);
        self.triangles.retain(|corners| sizes[pieces[corners[0] as usize]] >= share);
        self.without_unused()
    }

    /// Samples come in the order of the triangles, so that neighbours are near in memory too.
    pub fn without_unused(mut self) -> Self {
        Self { samples: crate::used(&self.samples, &mut self.triangles), ..self }
    }
}

/// What the cut weighs.
struct Terms<'a> {
    delaunay: &'a Delaunay,
    samples: &'a [Sample],
    is_closed: bool,
    unit: f64,
}

impl Terms<'_> {
    /// Each corner speaks for the area around it.
    fn outside(&self, cell: &Cell) -> i64 {
        let cosines = facing(cell, self.delaunay, self.samples);
        if self.is_closed && cosines.contains(&None) {
            return 1 << 44;
        }
        let evidence = |(cosine, &corner): (Option<f64>, &u32)| Some(cosine? * self.radius(corner).powi(2));
        (cosines.into_iter().zip(&cell.corners).filter_map(evidence).sum::<f64>() / self.unit) as i64
    }

    /// A facet costs its area, but no more than a usual one where an open surface has ended. Long ones cost up to twice
    /// as much, since on a plane or a cylinder they span the same area as short ones, and pass samples by.
    fn costs(&self, cell: &Cell) -> [i64; 4] {
        FACETS.map(|facet| {
            let mut corners = facet.map(|corner| cell.corners[corner]);
            corners.sort_unstable();
            let Some(&Sample { radius, .. }) = self.samples.get(corners[0] as usize) else { return 0 };
            let points @ [a, b, c] = corners.map(|corner| self.delaunay.points[corner as usize]);
            let longest = (a - b).norm_squared().max((b - c).norm_squared()).max((c - a).norm_squared()).sqrt();
            let area = crate::area_vector(points).norm() + 0.2 * radius * longest;
            let area = if self.is_closed { area } else { area.min(radius * radius) };
            1 + (area * (0.6 + 0.6 * (longest / (8.0 * radius)).min(1.0)) / self.unit).min(1e11) as i64
        })
    }

    fn radius(&self, corner: u32) -> f64 {
        self.samples[corner as usize].radius
    }
}

/// Around each vertex, leaves one connected set of cells inside and one outside. The set with the least evidence yields.
fn make_manifold(delaunay: &Delaunay, outside: &[i64], inside: &mut [bool]) {
    let cells = &delaunay.cells;
    let mut stars = vec![Vec::with_capacity(32); delaunay.points.len()];
    cells
        .iter()
        .zip(0u32..)
        .for_each(|(cell, number)| cell.corners.iter().for_each(|&own| stars[own as usize].push(number)));
    let mut doubtful: Vec<u32> = (0..delaunay.points.len() as u32 - 4).collect();
    for round in 0.. {
        doubtful =
            doubtful.into_par_iter().filter(|&own| sets(cells, &stars[own as usize], inside).len() > 2).collect();
        let mut changed = Vec::new();
        for star in doubtful.iter().map(|&vertex| &stars[vertex as usize]) {
            let sets = sets(cells, star, inside);
            let is_inside = |set: &Vec<u32>| inside[set[0] as usize];
            let has_rival =
                |set: &&Vec<u32>| sets.iter().filter(|other| is_inside(other) == is_inside(set)).count() > 1;
            let evidence = |set: &&Vec<u32>| set.iter().map(|&cell| outside[cell as usize].abs()).sum::<i64>();
            let Some(weakest) = sets.iter().filter(has_rival).min_by_key(evidence) else { continue };
            // Filling and emptying can undo each other for ever, and emptying alone cannot.
            let (turned, side) = if round < ROUNDS { (weakest, !is_inside(weakest)) } else { (star, false) };
            turned.iter().for_each(|&cell| inside[cell as usize] = side && outside[cell as usize] < 1 << 44);
            changed.extend(turned.iter().flat_map(|&cell| cells[cell as usize].corners));
        }
        changed.sort_unstable();
        changed.dedup();
        doubtful = changed.into_iter().filter(|&vertex| !delaunay.is_far(vertex)).collect();
        if doubtful.is_empty() {
            return;
        }
    }
}

/// The connected sets of a vertex's cells that are on one side. The `star` is sorted.
fn sets(cells: &[Cell], star: &[u32], inside: &[bool]) -> Vec<Vec<u32>> {
    let (mut is_taken, mut sets) = (vec![false; star.len()], Vec::new());
    for first in 0..star.len() {
        if std::mem::replace(&mut is_taken[first], true) {
            continue;
        }
        let (mut set, mut done) = (vec![star[first]], 0);
        while let Some(&cell) = set.get(done) {
            done += 1;
            let alike = |other: &u32| inside.get(*other as usize) == Some(&inside[cell as usize]);
            let places =
                cells[cell as usize].neighbours.into_iter().filter(alike).flat_map(|own| star.binary_search(&own));
            set.extend(places.filter(|&place| !std::mem::replace(&mut is_taken[place], true)).map(|place| star[place]));
        }
        sets.push(set);
    }
    sets
}
