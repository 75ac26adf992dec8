//! From a labelling to a model: its regions are the faces, its borders the edges, and its junctions the vertices.

use std::collections::HashMap;

use rayon::prelude::*;
use sfd_cloud::{Groups, KdTree, median};

use crate::borders::{Border, Region, Split, regions};
use crate::constraints::{Contact, Rejected};
use crate::labelling::Labelling;
use crate::relations::Relation;
use crate::samples::index;
use crate::tracing::{length, places, smoothed};
use crate::{Edge, Face, FaceMesh, Fault, Geometry, Loop, Model, Vector};

/// An edge or a vertex lies within this many spacings of where the labels put it.
const REACH: f64 = 14.0;
/// Surfaces that meet more spacings away from their junction are brought to it.
const PINNED: f64 = 3.0;
/// An opening with no wall is none if it is fewer spacings round.
const PINHOLE: f64 = 12.0;
/// The sine of the angle within which two normals count as one.
const TANGENT: f64 = 0.1;
/// Vertices that are nearer than this many spacings may be one.
const SHORT: f64 = 0.7;
/// The points of its edges that a spline passes through are this many spacings apart.
const PINS: f64 = 0.12;
/// A border is judged at so many places.
const PROBES: usize = 7;

/// A model whose faces may still lack a surface, and the labelling's topology that it came from.
pub(crate) struct Draft {
    /// One a face.
    pub regions: Vec<Region>,
    pub split: Split,
    pub borders: Vec<Border>,
    /// The border of each edge. Those that have shrunk to a vertex have none.
    pub sources: Vec<usize>,
    /// The vertices at each border's ends.
    pub ends: Vec<[usize; 2]>,
    /// How far each border's edge is from it, in spacings, and whether that edge has left its surfaces.
    pub shifts: Vec<f64>,
    pub is_open: Vec<bool>,
    pub model: Model,
    /// The split mesh, laid on the model.
    pub mesh: FaceMesh,
    pub relations: Vec<(Relation, [usize; 2])>,
    pub faults: Vec<Fault>,
    /// The faces and the places at which the model has faults only once it has its facets.
    pub failed_facets: Vec<(usize, Vector)>,
}

/// A border, as a rough curve between two patches.
struct Path {
    patches: [usize; 2],
    points: Vec<Vector>,
    spacing: f64,
    is_tangent: bool,
}

/// One or more junctions that are one vertex.
#[derive(Clone, Default)]
struct Corner {
    patches: Vec<usize>,
    tangents: Vec<[usize; 2]>,
    seed: Vector,
    spacing: f64,
}

impl Draft {
    /// Moves the analytic surfaces to meet their constraints, and bends the splines to their edges.
    pub fn new(labelling: &mut Labelling, rejected: &mut Rejected) -> Self {
        let (regions, faces) = regions(&labelling.mesh);
        let split = Split::new(&labelling.mesh, &faces);
        let (borders, loops) = split.borders(&faces, regions.len());
        let paths: Vec<Path> =
            borders.par_iter().map(|border| Path::new(border, &regions, &split, labelling, rejected)).collect();

        let (corners, ends, is_edge) = corners(&borders, &paths, &split, labelling, rejected);
        let sources: Vec<usize> = (0..borders.len()).filter(|&border| is_edge[border]).collect();
        let tangent = sources.iter().map(|&border| &paths[border]).filter(|path| path.is_tangent).map(Path::contact);
        let contacts: Vec<Contact> = tangent.chain(corners.iter().filter_map(|own| own.contact(labelling))).collect();
        let relations = labelling.constrain(&contacts, rejected);

        let mut vertices: Vec<Vector> = corners.par_iter().map(|corner| corner.place(labelling)).collect();
        let edge = |&border: &usize| {
            let (path, own) = (&paths[border], ends[border]);
            let meeting = labelling.meeting(&path.patches, path.tangents(), path.spacing);
            let points =
                meeting.follow(&path.points, (!borders[border].is_closed).then(|| own.map(|end| vertices[end])));
            let curve = meeting.curve(&points, labelling.tolerance);
            Edge { vertices: own, faces: borders[border].faces, curve, is_tangent: path.is_tangent }
        };
        let edges: Vec<Edge> = sources.par_iter().map(edge).collect();
        let closed = edges.iter().zip(&sources).filter(|own| borders[*own.1].is_closed);
        closed.for_each(|(edge, _)| vertices[edge.vertices[0]] = edge.curve.at(0.0));

        let faces = faces_of(&regions, loops, &sources, &edges, labelling);
        let model = Model { vertices, edges, faces, bodies: Vec::new(), tolerance: labelling.tolerance };
        let (mesh, faults) = (split.mesh.clone(), model.faults());
        let (shifts, is_open) = (vec![0.0; borders.len()], vec![false; borders.len()]);
        let mut draft = Self {
            shifts,
            is_open,
            regions,
            split,
            borders,
            sources,
            ends,
            model,
            mesh,
            relations,
            faults,
            failed_facets: Vec::new(),
        };
        draft.lay_mesh(&paths, labelling);
        draft
    }

    /// Lays the mesh on the model, and adds the faults that this shows: edges far from the points, and faces inside out.
    fn lay_mesh(&mut self, paths: &[Path], labelling: &Labelling) {
        let (Model { vertices, edges, faces, .. }, samples) = (&self.model, &labelling.mesh.samples);
        let cloud: KdTree = index(samples.iter().map(|sample| sample.at));
        for (number, (edge, &border)) in edges.iter().zip(&self.sources).enumerate() {
            let Path { points, spacing, .. } = &paths[border];
            let laid: Vec<Vector> = places(&edge.curve, points).into_iter().map(|place| edge.curve.at(place)).collect();
            let is_astray = |&step: &usize| {
                let moved = (laid[step] - points[step]).norm();
                let is_bare =
                    |&(row, away): &(u32, f64)| away > samples[row as usize].radius + 1.5 * spacing + labelling.slack;
                moved.is_nan()
                    || moved > REACH * spacing
                    || (moved > 2.0 * spacing && cloud.nearest(laid[step].into(), 1).iter().all(is_bare))
            };
            let misses = laid
                .iter()
                .filter(|&&at| edge.faces.iter().any(|&face| faces[face].geometry.miss(at) > labelling.tolerance));
            self.is_open[border] = 2 * misses.count() > laid.len();
            self.shifts[border] = laid.iter().zip(points).map(|(a, b)| (a - b).norm() / spacing).fold(0.0, f64::max);
            let last = if self.borders[border].is_closed { usize::MAX } else { laid.len() - 1 };
            let ends = [0, last].into_iter().zip(edge.vertices).filter(|own| last != usize::MAX && is_astray(&own.0));
            let fault = ends.map(|own| Fault::Vertex(own.1)).next();
            self.faults.extend(
                fault.or_else(|| (0..laid.len()).find(is_astray).map(|step| Fault::Edge(number, points[step]))),
            );
            self.borders[border]
                .path
                .iter()
                .zip(laid)
                .for_each(|(&vertex, at)| self.mesh.vertices[vertex as usize] = at);
        }
        // A border that is no edge keeps a trace of its length, so that the mesh stays a manifold in a file.
        for border in (0..self.borders.len()).filter(|border| self.sources.binary_search(border).is_err()) {
            let (at, path) =
                (vertices[self.ends[border][0]], self.borders[border].path.iter().map(|&own| own as usize));
            let at = if self.borders[border].is_closed { paths[border].points[0] } else { at };
            path.for_each(|own| self.mesh.vertices[own] = at.lerp(&self.split.mesh.vertices[own], 0.003));
        }
        for (region, face) in self.regions.iter().zip(faces) {
            region
                .samples
                .iter()
                .map(|&own| own as usize)
                .for_each(|own| self.mesh.vertices[own] = face.geometry.project(samples[own].at));
        }
        let (geometries, mut areas) = (Vec::from_iter(faces.iter().map(|face| &face.geometry)), vec![0.0; faces.len()]);
        self.mesh.unfold(samples.len(), &geometries);
        (0..self.mesh.faces.len())
            .for_each(|own| areas[self.mesh.faces[own] as usize] += self.mesh.signed_area(own, &geometries));
        let is_inside_out = |&face: &usize| areas[face].is_nan() || areas[face] < (4.0 * labelling.tolerance).powi(2);
        self.faults.extend((0..faces.len()).filter(is_inside_out).map(Fault::Face));
    }
}

/// A spline is bent to pass through its edges.
fn faces_of(
    regions: &[Region],
    loops: Vec<Vec<Loop>>,
    sources: &[usize],
    edges: &[Edge],
    labelling: &mut Labelling,
) -> Vec<Face> {
    let face = |(region, loops): (&Region, Vec<Loop>)| {
        let edge = |(border, forward): (usize, bool)| Some((sources.binary_search(&border).ok()?, forward));
        let loops = loops.into_iter().map(|own| own.into_iter().filter_map(edge).collect::<Loop>());
        let (loops, patch): (Vec<Loop>, _) =
            (loops.filter(|own| !own.is_empty()).collect(), &labelling.patches[region.label]);
        let mut geometry = patch.geometry.clone();
        if let Geometry::Spline(spline) = &patch.geometry {
            let mut sheet = labelling.sheet(&region.samples, Vec::new());
            let points =
                |&(edge, _): &(usize, bool)| edges[edge].curve.points(PINS * sheet.spacing, labelling.tolerance);
            (sheet.pins, sheet.up) = (loops.iter().flatten().flat_map(points).collect(), spline.up());
            let tries = patch.bent.clone().into_iter().chain(sheet.ever_finer(PINS * sheet.spacing * 1.5));
            for own in tries {
                let is_wide = sheet.pins.iter().all(|&pin| own.holds(pin));
                geometry = Geometry::Spline(own);
                if is_wide && sheet.pins.iter().all(|&pin| geometry.miss(pin) < 0.7 * labelling.tolerance) {
                    break;
                }
            }
        }
        Face {
            geometry,
            loops,
            is_seen: region.samples.iter().any(|&sample| labelling.sample(sample).is_seen),
            is_facet: false,
        }
    };
    let faces: Vec<Face> = regions.par_iter().zip(loops).map(face).collect();
    for (region, face) in regions.iter().zip(&faces) {
        if let Geometry::Spline(spline) = &face.geometry {
            labelling.patches[region.label].bent = Some(spline.clone());
        }
    }
    faces
}

/// The vertices, those at each border's ends, and whether each border is an edge. One is not if its ends are one point,
/// as where four faces meet.
fn corners(
    borders: &[Border],
    paths: &[Path],
    split: &Split,
    labelling: &Labelling,
    rejected: &Rejected,
) -> (Vec<Corner>, Vec<[usize; 2]>, Vec<bool>) {
    let (mut numbers, mut corners, mut ends) = (HashMap::new(), Vec::<Corner>::new(), Vec::new());
    for (border, path) in borders.iter().zip(paths) {
        ends.push(border.ends().map(|vertex| {
            let number = *numbers.entry(vertex).or_insert(corners.len());
            let own = Corner { seed: split.mesh.vertices[vertex as usize], spacing: path.spacing, ..Corner::default() };
            corners.extend((number == corners.len()).then(|| own.clone()));
            corners[number] = corners[number].with(&Corner {
                patches: path.patches.to_vec(),
                tangents: path.tangents().to_vec(),
                ..own
            });
            number
        }));
    }
    let places: Vec<Vector> = corners.par_iter().map(|corner| corner.place(labelling)).collect();
    let apart = |border: usize| (places[ends[border][0]] - places[ends[border][1]]).norm() / paths[border].spacing;
    let is_short = |&border: &usize| {
        let Path { points, spacing, .. } = &paths[border];
        !borders[border].is_closed
            && length(points) < REACH * spacing
            && (apart(border) < 2.0 * SHORT || points.len() < 8)
    };
    let mut short: Vec<usize> = (0..borders.len()).filter(is_short).collect();
    short.sort_by(|&a, &b| apart(a).total_cmp(&apart(b)));
    let (mut groups, mut is_edge) = (Groups::new(corners.len()), vec![true; borders.len()]);
    for (border, path) in paths.iter().enumerate().filter(|own| borders[own.0].is_closed) {
        // A thin wall may have a pinhole where its samples are sparse.
        let [a, b] =
            path.patches.map(|patch| labelling.patches[patch].geometry.measure(path.points[0]).unwrap_or_default().1);
        let is_elsewhere = |face: &usize| borders.iter().any(|other| !other.is_closed && other.faces.contains(face));
        is_edge[border] = a.dot(&b) > -0.9
            || length(&path.points) > PINHOLE * path.spacing
            || !borders[border].faces.iter().all(is_elsewhere);
    }
    for border in short {
        let [a, b] = ends[border].map(|end| groups.of(end));
        let mut both = corners[a].with(&corners[b]);
        let patches = || both.patches.iter().map(|&patch| &labelling.patches[patch]);
        let allowed = patches().map(|patch| patch.uncertainty).fold(labelling.tolerance, f64::max);
        let is_meshed = patches().any(|patch| patch.geometry == Geometry::Mesh);
        let (tangents, fitted) = (both.tangents.len(), patches().filter(|patch| patch.measured.is_some()).count());
        // Beside tangents, surfaces meet nearly everywhere, so only the ends' own places tell.
        let is_loose = tangents > 0 || fitted < 4;
        let reach = if is_loose { SHORT * (1.0 + (allowed * 30.0 / both.spacing).min(1.0)) } else { f64::INFINITY };
        both.tangents.retain(|&pair| pair != paths[border].patches);
        let meets = || labelling.meeting(&both.patches, &[], both.spacing).miss(both.place(labelling)) < allowed;
        let is_rejected = both.contact(labelling).is_some_and(|own| rejected.contacts.contains(&own.patches));
        if a != b
            && !is_meshed
            && !is_rejected
            && (apart(border) < reach || !is_near(&places, ends[border], &paths[border]))
            && meets()
        {
            (corners[a], is_edge[border]) = (both, false);
            groups.unite(a, b);
        }
    }
    let kept: Vec<usize> = (0..corners.len()).filter(|&corner| groups.of(corner) == corner).collect();
    let ends = ends
        .iter()
        .map(|own| own.map(|end| kept.binary_search(&groups.of(end)).expect("it leads its group")))
        .collect();
    (kept.into_iter().map(|corner| corners[corner].clone()).collect(), ends, is_edge)
}

/// Whether a path's vertices were found near its ends, and in its order.
fn is_near(places: &[Vector], [from, to]: [usize; 2], Path { points, spacing, .. }: &Path) -> bool {
    let (first, last) = (points[0], points[points.len() - 1]);
    (places[from] - first).norm().max((places[to] - last).norm()) < 0.5 * REACH * spacing
        && (places[to] - places[from]).dot(&(last - first)) > 0.0
}

impl Corner {
    fn with(&self, other: &Self) -> Self {
        fn united<T: Ord + Clone>(a: &[T], b: &[T]) -> Vec<T> {
            std::collections::BTreeSet::from_iter(a.iter().chain(b)).into_iter().cloned().collect()
        }
        let (patches, tangents) = (united(&self.patches, &other.patches), united(&self.tangents, &other.tangents));
        Self { patches, tangents, seed: self.seed.lerp(&other.seed, 0.5), spacing: self.spacing }
    }

    fn place(&self, labelling: &Labelling) -> Vector {
        labelling.meeting(&self.patches, &self.tangents, self.spacing).vertex(self.seed)
    }

    /// Three surfaces meet by themselves, unless they cross so gently that they do so far away. More must be made to.
    fn contact(&self, labelling: &Labelling) -> Option<Contact> {
        let patches: Vec<usize> =
            self.patches.iter().copied().filter(|&own| labelling.patches[own].measured.is_some()).collect();
        let meeting = labelling.meeting(&patches, &self.tangents, self.spacing);
        let (near, exact) = (meeting.crossing(self.seed), meeting.place(self.seed));
        let is_apart = self.tangents.is_empty() && patches.len() < 4 && meeting.miss(exact) > labelling.tolerance;
        let is_far = (exact - near).norm() > self.spacing * if self.tangents.is_empty() { PINNED } else { 0.5 * REACH };
        let is_pinned = (is_apart || is_far) && self.patches.len() > 2 && meeting.miss(near) < 0.4 * labelling.slack;
        let (tangents, places) = (if is_pinned { Vec::new() } else { self.tangents.clone() }, vec![near]);
        (patches.len() > 3 || is_pinned).then_some(Contact {
            patches,
            tangents,
            places,
            spacing: self.spacing,
            is_pinned,
        })
    }
}

impl Path {
    fn new(border: &Border, regions: &[Region], split: &Split, labelling: &Labelling, rejected: &Rejected) -> Self {
        let points = border.path.iter().map(|&vertex| split.mesh.vertices[vertex as usize]).collect();
        let spacings = border.path.iter().map(|&vertex| labelling.sample(split.samples(vertex)[0]).spacing);
        let mut patches = border.faces.map(|face| regions[face].label);
        patches.sort_unstable();
        let (points, spacing) = (smoothed(points, border.is_closed, 3), median(spacings).unwrap_or(labelling.slack));
        let path = Self { patches, points, spacing, is_tangent: false };
        Self { is_tangent: !rejected.contacts.contains(&patches[..]) && path.touches(labelling), ..path }
    }

    fn tangents(&self) -> &[[usize; 2]] {
        &std::slice::from_ref(&self.patches)[..usize::from(self.is_tangent)]
    }

    fn contact(&self) -> Contact {
        let count = PROBES.min(self.points.len().div_ceil(4));
        let steps = (0..count).map(|probe| (2 * probe + 1) * self.points.len() / (2 * count));
        let places = steps.map(|step| self.points[step]).collect();
        Contact {
            patches: self.patches.to_vec(),
            tangents: vec![self.patches],
            places,
            spacing: self.spacing,
            is_pinned: false,
        }
    }

    /// Whether two analytic surfaces have one normal along it, and so small a gap there that it may be none.
    fn touches(&self, labelling: &Labelling) -> bool {
        let [a, b] = self.patches.map(|patch| &labelling.patches[patch]);
        if a.measured.zip(b.measured).is_none_or(|(a, b)| a.is_plane() && b.is_plane()) {
            return false;
        }
        let [touching, crossing] =
            [&[self.patches][..], &[]].map(|tangents| labelling.meeting(&self.patches, tangents, self.spacing));
        let is_tangent = |&&seed: &&Vector| {
            let (at, cut) = (touching.place(seed), crossing.place(seed));
            let [first, second] = [a, b].map(|patch| patch.geometry.measure(at).unwrap_or_default());
            let crosses =
                crossing.miss(cut) < labelling.tolerance && (cut - seed).norm() < (at - seed).norm() + self.spacing;
            let allowed = if crosses { a.scatter.max(b.scatter).min(labelling.slack) } else { labelling.slack };
            (first.1 - second.1).norm() < TANGENT
                && (first.0 - second.0).abs() < allowed
                && (at - seed).norm() < REACH * self.spacing
        };
        let places = self.contact().places;
        4 * places.iter().filter(is_tangent).count() >= 3 * places.len()
    }
}
