//! From a labelling to a model: its regions are the faces, its borders the edges, and its junctions the vertices.

use rayon::prelude::*;
use sfd_cloud::KdTree;

use crate::borders::{Border, Region, Split, regions};
use crate::constraints::{Contact, Rejected};
use crate::corners::corners;
use crate::labelling::Labelling;
use crate::paths::{Path, REACH};
use crate::relations::Relation;
use crate::samples::index;
use crate::tracing::places;
use crate::{Edge, Face, FaceMesh, Fault, Geometry, Loop, Model, Vector};

/// The points of its edges that a spline passes through are this many spacings apart.
const PINS: f64 = 0.12;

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
