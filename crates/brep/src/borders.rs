//! The topology that the samples' labels give. Two labels make a border, three a junction, and nothing is sewn.

use std::collections::HashMap;

use sfd_cloud::Groups;

use crate::meshing::SampleMesh;
use crate::{FaceMesh, Loop, NONE};

/// A connected set of samples with one label.
pub(crate) struct Region {
    pub label: usize,
    pub samples: Vec<u32>,
}

/// The regions, and each sample's.
pub(crate) fn regions(mesh: &SampleMesh) -> (Vec<Region>, Vec<u32>) {
    let (samples, mut groups) = (&mesh.samples, Groups::new(mesh.samples.len()));
    for [a, b] in mesh.triangles.iter().flat_map(|&corners| sides(corners)).map(|side| side.map(|own| own as usize)) {
        if samples[a].label == samples[b].label {
            groups.unite(a, b);
        }
    }
    let (mut regions, mut numbers) = (Vec::<Region>::new(), vec![NONE; samples.len()]);
    for (sample, own) in samples.iter().enumerate() {
        let first = groups.of(sample);
        if numbers[first] == NONE {
            numbers[first] = regions.len() as u32;
            regions.push(Region { label: own.label as usize, samples: Vec::new() });
        }
        numbers[sample] = numbers[first];
        regions[numbers[sample] as usize].samples.push(sample as u32);
    }
    (regions, numbers)
}

pub(crate) fn sides([a, b, c]: [u32; 3]) -> [[u32; 2]; 3] {
    [[a, b], [b, c], [c, a]]
}

/// Cuts the sides that have `middles`, by their ends in rising order. `each` is told of every triangle that is halved:
/// its number, the middle and its corners. The second half goes last.
pub(crate) fn split_sides(
    triangles: &mut Vec<[u32; 3]>,
    middles: &HashMap<[u32; 2], u32>,
    mut each: impl FnMut(usize, u32, [u32; 3]),
) {
    let mut next = 0;
    while let Some(&corners) = triangles.get(next).filter(|_| !middles.is_empty()) {
        let middle = |turn: usize| {
            let [a, b, c] = [0, 1, 2].map(|step| corners[(turn + step) % 3]);
            Some((*middles.get(&[a.min(b), a.max(b)])?, [a, b, c]))
        };
        let Some((middle, [a, b, c])) = (0..3).find_map(middle) else {
            next += 1;
            continue;
        };
        each(next, middle, corners);
        triangles[next] = [a, middle, c];
        triangles.push([middle, b, c]);
    }
}

/// A mesh that is cut along the borders, so that each triangle has one face.
pub(crate) struct Split {
    /// Its first vertices are the samples.
    pub mesh: FaceMesh,
    /// For each of the others, the samples that it lies between: two on a border, and three at a junction.
    pub between: Vec<Vec<u32>>,
    /// For a vertex of a border and a face: the next vertex, with that face on the left.
    next: HashMap<(u32, u32), u32>,
}

/// The vertices of a border from one junction to the next, or once round with the first repeated.
pub(crate) struct Border {
    /// On its left and on its right.
    pub faces: [usize; 2],
    pub path: Vec<u32>,
    pub is_closed: bool,
}

impl Split {
    /// `faces` has one entry a sample.
    pub fn new(source: &SampleMesh, faces: &[u32]) -> Self {
        let vertices = source.samples.iter().map(|sample| sample.at).collect();
        let mut split =
            Self { mesh: FaceMesh { vertices, ..FaceMesh::default() }, between: Vec::new(), next: HashMap::new() };
        let (face, mut middles) = (|sample: u32| faces[sample as usize], HashMap::new());
        for &corners in &source.triangles {
            let mut middle = |[a, b]: [u32; 2]| match face(a) == face(b) {
                true => NONE,
                false => *middles.entry([a.min(b), a.max(b)]).or_insert_with(|| split.add_vertex(vec![a, b])),
            };
            let cuts = sides(corners).map(&mut middle);
            let junction = (!cuts.contains(&NONE)).then(|| split.add_vertex(corners.to_vec()));
            if cuts == [NONE; 3] {
                split.mesh.push(corners, face(corners[0]));
            }
            for turn in (0..3).filter(|&turn| cuts[turn] != NONE) {
                // The part before this cut, from the cut at which its face begins.
                let (own, last, [leaving, entering, opposite]) =
                    (corners[turn], corners[(turn + 2) % 3], [0, 2, 1].map(|step| cuts[(turn + step) % 3]));
                let outline = match junction {
                    Some(junction) => vec![own, leaving, junction, entering],
                    None if entering != NONE => vec![own, leaving, entering],
                    None => vec![own, leaving, opposite, last],
                };
                outline[1..].windows(2).for_each(|pair| split.mesh.push([own, pair[0], pair[1]], face(own)));
                let steps = outline[1..].windows(2).filter(|pair| pair[1] != last);
                split.next.extend(steps.map(|pair| ((pair[0], face(own)), pair[1])));
            }
        }
        split
    }

    fn add_vertex(&mut self, samples: Vec<u32>) -> u32 {
        let sum: crate::Vector = samples.iter().map(|&sample| self.mesh.vertices[sample as usize]).sum();
        self.mesh.vertices.push(sum / samples.len() as f64);
        self.between.push(samples);
        self.mesh.vertices.len() as u32 - 1
    }

    /// The samples that a vertex of a border lies between.
    pub fn samples(&self, vertex: u32) -> &[u32] {
        &self.between[vertex as usize + self.between.len() - self.mesh.vertices.len()]
    }

    /// The borders of a closed mesh, and the loops of each of its `count` faces.
    pub fn borders(&self, faces: &[u32], count: usize) -> (Vec<Border>, Vec<Vec<Loop>>) {
        let (mut borders, mut loops) = (Vec::<Border>::new(), vec![Vec::new(); count]);
        let (mut owners, mut unwalked) = (HashMap::new(), self.next.clone());
        let is_junction = |vertex: &u32| self.samples(*vertex).len() == 3;
        let vertices = (self.mesh.vertices.len() - self.between.len()) as u32..self.mesh.vertices.len() as u32;
        let starts =
            vertices.flat_map(|vertex| self.samples(vertex).iter().map(move |&own| (vertex, faces[own as usize])));
        for (mut vertex, face) in starts {
            let mut cycle = Vec::new();
            while let Some(next) = unwalked.remove(&(vertex, face)) {
                cycle.push(std::mem::replace(&mut vertex, next));
            }
            if cycle.is_empty() {
                continue;
            }
            let first = cycle.iter().position(is_junction);
            cycle.rotate_left(first.unwrap_or(0));
            cycle.push(cycle[0]);
            let stops: Vec<usize> =
                (0..cycle.len()).filter(|&at| at % (cycle.len() - 1) == 0 || is_junction(&cycle[at])).collect();
            let mut border = |stops: &[usize]| {
                let path = &cycle[stops[0]..=stops[1]];
                owners.get(&path[1]).map(|&known| (known, false)).unwrap_or_else(|| {
                    let other = self.samples(path[1]).iter().map(|&own| faces[own as usize]).sum::<u32>() - face;
                    owners.extend(path.iter().map(|&vertex| (vertex, borders.len())));
                    let faces = [face, other].map(|face| face as usize);
                    borders.push(Border { faces, path: path.to_vec(), is_closed: first.is_none() });
                    (borders.len() - 1, true)
                })
            };
            loops[face as usize].push(stops.windows(2).map(&mut border).collect());
        }
        (borders, loops)
    }
}

impl Border {
    pub fn ends(&self) -> [u32; 2] {
        [self.path[0], self.path[self.path.len() - 1]]
    }

    /// Its vertices that lie between two samples.
    pub fn inner(&self) -> &[u32] {
        &self.path[usize::from(!self.is_closed)..self.path.len() - 1]
    }
}
