//! The last resort: a face without a surface becomes a flat face for each of its triangles.

use std::collections::HashMap;

use sfd_faces::Surface;

use crate::borders::sides;
use crate::draft::Draft;
use crate::{Curve, Edge, Face, FaceMesh, Geometry, Loop, Model, Vector, area_vector};

/// The draft's model with the facets of a simplified `mesh`, and for each of its faces the draft's that it is from.
pub(crate) fn with_facets(draft: &Draft, mesh: &FaceMesh) -> (Model, Vec<usize>) {
    let old = &draft.model;
    let is_meshed = |face: usize| old.faces[face].geometry == Geometry::Mesh;
    let mut new = Builder {
        model: Model { edges: Vec::new(), faces: Vec::new(), ..old.clone() },
        mesh,
        vertices: HashMap::new(),
        runs: HashMap::new(),
    };
    let mut is_kept = vec![false; mesh.vertices.len()];
    mesh.triangles.as_flattened().iter().for_each(|&vertex| is_kept[vertex as usize] = true);
    let replacement = |(edge, &border): (&Edge, &usize)| -> Loop {
        let Some(side) = edge.faces.iter().position(|&face| is_meshed(face)) else {
            new.model.edges.push(edge.clone());
            return vec![(new.model.edges.len() - 1, true)];
        };
        let border = &draft.borders[border];
        let mut path: Vec<u32> = border.path.iter().copied().filter(|&vertex| is_kept[vertex as usize]).collect();
        if !border.is_closed {
            new.vertices.extend(border.ends().into_iter().zip(edge.vertices));
        } else if path[0] != path[path.len() - 1] {
            path.push(path[0]);
        }
        path.array_windows().flat_map(|&ends| new.run(ends, &old.faces[edge.faces[1 - side]].geometry)).collect()
    };
    let replacements: Vec<Loop> = old.edges.iter().zip(&draft.sources).map(replacement).collect();
    let mut sources: Vec<usize> = (0..old.faces.len()).filter(|&face| !is_meshed(face)).collect();
    for face in sources.iter().map(|&face| &old.faces[face]) {
        let replaced = |own: &Loop| {
            own.iter().flat_map(|&(edge, forward)| directed(replacements[edge].clone(), forward)).collect()
        };
        new.model.faces.push(Face { loops: face.loops.iter().map(replaced).collect(), ..face.clone() });
    }
    for (&corners, face) in
        mesh.triangles.iter().zip(mesh.faces.iter().map(|&face| face as usize)).filter(|own| is_meshed(own.1))
    {
        let around: Loop = sides(corners).into_iter().flat_map(|side| new.run(side, &Geometry::Mesh)).collect();
        new.add_facets(around, mesh.corners(corners).iter().sum::<Vector>() / 3.0, old.faces[face].is_seen);
        sources.resize(new.model.faces.len(), face);
    }
    let Model { edges, faces, .. } = &mut new.model;
    for (number, face) in faces.iter().enumerate() {
        face.loops.iter().flatten().for_each(|&(edge, forward)| edges[edge].faces[usize::from(!forward)] = number);
    }
    (new.model, sources)
}

fn directed(edges: Loop, forward: bool) -> Loop {
    if forward { edges } else { edges.into_iter().rev().map(|(edge, forward)| (edge, !forward)).collect() }
}

struct Builder<'a> {
    model: Model,
    mesh: &'a FaceMesh,
    /// The model's vertex for each of the mesh's.
    vertices: HashMap<u32, usize>,
    /// The lines from one of the mesh's vertices to a higher one.
    runs: HashMap<[u32; 2], Loop>,
}

impl Builder<'_> {
    fn add_vertex(&mut self, at: Vector) -> usize {
        self.model.vertices.push(at);
        self.model.vertices.len() - 1
    }

    fn add_line(&mut self, vertices: [usize; 2]) -> (usize, bool) {
        let curve = Curve::Line(vertices.map(|vertex| self.model.vertices[vertex]));
        self.model.edges.push(Edge { vertices, faces: [0; 2], curve, is_tangent: false });
        (self.model.edges.len() - 1, true)
    }

    /// The lines along a side of the mesh: as many as it takes to keep to the surface `beside` it.
    fn run(&mut self, [from, to]: [u32; 2], beside: &Geometry) -> Loop {
        let key = [from.min(to), from.max(to)];
        if !self.runs.contains_key(&key) {
            let [first, last] = key.map(|own| {
                let vertex = self
                    .vertices
                    .get(&own)
                    .copied()
                    .unwrap_or_else(|| self.add_vertex(beside.project(self.mesh.vertices[own as usize])));
                *self.vertices.entry(own).or_insert(vertex)
            });
            let [start, end] = [first, last].map(|vertex| self.model.vertices[vertex]);
            let points = |count: u32| {
                (0..=count).map(move |step| beside.project(start.lerp(&end, f64::from(step) / f64::from(count))))
            };
            let keeps = |&count: &u32| {
                let chords = points(count).zip(points(count).skip(1));
                chords
                    .flat_map(|(a, b)| [0.25, 0.5, 0.75].map(|share| a.lerp(&b, share)))
                    .all(|at| beside.miss(at) < 0.8 * self.model.tolerance)
            };
            let count = (1..24).find(keeps).unwrap_or(24);
            let inner: Vec<usize> = points(count).take(count as usize).skip(1).map(|at| self.add_vertex(at)).collect();
            let lines =
                [&[first], &inner[..], &[last]].concat().array_windows().map(|&ends| self.add_line(ends)).collect();
            self.runs.insert(key, lines);
        }
        directed(self.runs[&key].clone(), from < to)
    }

    /// One facet for a loop of three lines, and a fan about the `middle` for a longer one, which need not be flat.
    fn add_facets(&mut self, around: Loop, middle: Vector, is_seen: bool) {
        let start = |model: &Model, (edge, forward): (usize, bool)| model.edges[edge].vertices[usize::from(!forward)];
        let mut triangles = vec![around.clone()];
        if around.len() > 3 {
            let hub = self.add_vertex(middle);
            let spokes: Vec<usize> =
                around.iter().map(|&own| self.add_line([hub, start(&self.model, own)]).0).collect();
            triangles = (0..around.len())
                .map(|own| vec![(spokes[own], true), around[own], (spokes[(own + 1) % around.len()], false)])
                .collect();
        }
        for own in triangles {
            let corners = [0, 1, 2].map(|side| self.model.vertices[start(&self.model, own[side])]);
            let plane = Surface::Plane { point: corners[0], normal: area_vector(corners).normalize() };
            self.model.faces.push(Face {
                geometry: Geometry::Analytic(plane, true),
                loops: vec![own],
                is_seen,
                is_facet: true,
            });
        }
    }
}
