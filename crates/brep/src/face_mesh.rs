//! A welded mesh of all faces, with sharp edges.

use std::collections::BTreeMap;
use std::ops::Range;

use rayon::prelude::*;
use sfd_cloud::{Mesh, Point, median};
use sfd_faces::Segmentation;

use crate::borders::{Split, sides, split_sides};
use crate::gaps::BARE;
use crate::meeting::Meeting;
use crate::meshing::SampleMesh;
use crate::simplify::simplify;
use crate::{Error, Geometry, Vector, area_vector, samples};

/// A border is moved by so many spacings at most to where its faces meet.
const REACH: f64 = 3.0;
/// How far a simplified mesh may stray, in spacings.
const SIMPLER: f64 = 0.05;
/// A piece with a smaller share of the samples is no body.
pub(crate) const CRUMB: f64 = 0.003;

/// Triangles that share their vertices, each on one face.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct FaceMesh {
    /// Those on an edge lie on both its faces.
    pub vertices: Vec<Vector>,
    /// Wound to the outside, as far as that is known.
    pub triangles: Vec<[u32; 3]>,
    /// Each triangle's face. The number after the last face's stands for none.
    pub faces: Vec<u32>,
}

/// The mesh of all faces of a scene. It ends where their points do.
pub fn open_mesh(found: &Segmentation) -> FaceMesh {
    let all: Vec<_> = samples::on_faces(found).collect();
    let (seen, mut mesh) =
        (samples::index(all.iter().map(|sample| sample.at)), SampleMesh::new(samples::thinned(all), false));
    let is_covered = |side: [u32; 2]| {
        let [from, to] = side.map(|end| mesh.samples[end as usize]);
        let (reach, length) = (BARE * from.spacing.max(to.spacing), (to.at - from.at).norm());
        let steps = (length / reach) as u32;
        (1..=steps)
            .all(|step| seen.has_within(from.at.lerp(&to.at, f64::from(step) / f64::from(steps + 1)).into(), reach))
    };
    mesh.triangles =
        mesh.triangles.par_iter().copied().filter(|&corners| sides(corners).into_iter().all(is_covered)).collect();
    sharpened(&mesh.without_unused(), found)
}

/// A watertight mesh of `points` that have these faces. Each row may come with a direction out of the material.
pub fn closed_mesh(points: &[Point], outward: Option<&[Point]>, found: &Segmentation) -> Result<FaceMesh, Error> {
    let mesh = SampleMesh::new(samples::thinned(samples::of_cloud(points, outward, found)), true).without_crumbs(CRUMB);
    if mesh.triangles.is_empty() { Err(Error::NoVolume) } else { Ok(sharpened(&mesh, found)) }
}

fn sharpened(source: &SampleMesh, found: &Segmentation) -> FaceMesh {
    let labels: Vec<u32> = source.samples.iter().map(|sample| sample.label).collect();
    let surfaces = Vec::from_iter(found.faces.iter().map(|face| face.surface).chain([None]));
    let geometries = source.facing_out(&surfaces);
    let Split { mut mesh, between, .. } = Split::new(source, &labels);
    mesh.vertices[labels.len()..].par_iter_mut().zip(between).for_each(|(at, between)| {
        let near: Vec<_> = between.into_iter().map(|sample| source.samples[sample as usize]).collect();
        // Where a face has no surface, its sample's tangent plane stands for it.
        let own = |sample: &samples::Sample| match &geometries[sample.label as usize] {
            Geometry::Mesh => {
                Geometry::Analytic(sfd_faces::Surface::Plane { point: sample.at, normal: sample.normal }, true)
            }
            fitted => fitted.clone(),
        };
        let (own, spacing): (Vec<_>, _) = (near.iter().map(own).collect(), near[0].spacing);
        let meeting = Meeting { geometries: own.iter().collect(), tangents: Vec::new(), spacing };
        *at += (meeting.crossing(*at) - *at).cap_magnitude(REACH * spacing);
    });
    let geometries: Vec<&Geometry> = geometries.iter().collect();
    mesh.unfold(labels.len(), &geometries);
    let error = SIMPLER * median(source.samples.iter().map(|sample| sample.spacing)).unwrap_or(0.0);
    mesh.refine(labels.len() as u32..mesh.vertices.len() as u32, &geometries, 2.0 * error);
    simplify(&mut mesh, &geometries, &vec![error; geometries.len()]);
    mesh.without_unused()
}

impl FaceMesh {
    /// Without the faces.
    pub fn mesh(&self) -> Mesh {
        Mesh { vertices: self.vertices.iter().map(|&at| at.into()).collect(), triangles: self.triangles.clone() }
    }

    /// The loops around each of `count` faces and around their openings, with the face on the left.
    pub fn loops(&self, count: usize) -> Vec<Vec<Vec<u32>>> {
        let all = self.triangles.iter().zip(&self.faces).flat_map(|(&own, &face)| sides(own).map(|side| (face, side)));
        let mut all: Vec<_> = all.filter(|own| (own.0 as usize) < count).collect();
        all.par_sort_unstable();
        let mut next = BTreeMap::<_, Vec<u32>>::new();
        for &(face, [from, to]) in
            all.iter().filter(|&&(face, [from, to])| all.binary_search(&(face, [to, from])).is_err())
        {
            next.entry((face, from)).or_default().push(to);
        }
        let mut loops = vec![Vec::new(); count];
        for (face, mut vertex) in next.keys().copied().collect::<Vec<_>>() {
            let mut path = Vec::new();
            while let Some(to) = next.get_mut(&(face, vertex)).and_then(Vec::pop) {
                path.push(std::mem::replace(&mut vertex, to));
                // A face may touch itself at a vertex, and a loop must not.
                if next.get(&(face, to)).is_some_and(|more| more.len() <= 1)
                    && let Some(start) = path.iter().position(|&own| own == to)
                {
                    loops[face as usize].push(path.split_off(start));
                }
            }
        }
        loops
    }

    pub(crate) fn push(&mut self, triangle: [u32; 3], face: u32) {
        self.triangles.push(triangle);
        self.faces.push(face);
    }

    pub(crate) fn corners(&self, triangle: [u32; 3]) -> [Vector; 3] {
        triangle.map(|vertex| self.vertices[vertex as usize])
    }

    /// A triangle's area, which is negative if it is folded over on its face's surface.
    pub(crate) fn signed_area(&self, triangle: usize, geometries: &[&Geometry]) -> f64 {
        let (corners, geometry) = (self.corners(self.triangles[triangle]), geometries[self.faces[triangle] as usize]);
        let (area, middle) = (area_vector(corners), corners.iter().sum::<Vector>() / 3.0);
        geometry.measure(middle).map_or(area.norm(), |(_, normal)| area.dot(&normal))
    }

    /// An edge may pass behind some of its face's samples, which are the first `count` vertices. This draws them back.
    pub(crate) fn unfold(&mut self, count: usize, geometries: &[&Geometry]) {
        let mut stars = vec![Vec::new(); count];
        for (number, corners) in self.triangles.iter().enumerate() {
            corners.iter().for_each(|&own| stars.get_mut(own as usize).into_iter().for_each(|star| star.push(number)));
        }
        let mut doubtful: Vec<usize> = (0..self.triangles.len()).collect();
        for _ in 0..12 {
            let folded = doubtful.iter().filter(|&&triangle| self.signed_area(triangle, geometries) <= 0.0);
            let mut moved: Vec<usize> = folded.flat_map(|&own| self.triangles[own]).map(|own| own as usize).collect();
            moved.retain(|&vertex| vertex < count);
            moved.sort_unstable();
            moved.dedup();
            for (star, &vertex) in moved.iter().map(|vertex| (&stars[*vertex], vertex)) {
                let sum: Vector = star.iter().flat_map(|&own| self.corners(self.triangles[own])).sum();
                self.vertices[vertex] = geometries[self.faces[star[0]] as usize].project(sum / (3 * star.len()) as f64);
            }
            doubtful = moved.iter().flat_map(|&vertex| &stars[vertex]).copied().collect();
        }
    }

    /// Halves the sides that stray from their surface by over `error`, since samples are sparse inside a face. The
    /// vertices of `borders` are near enough to each other, and must stay on two surfaces.
    pub(crate) fn refine(&mut self, borders: Range<u32>, geometries: &[&Geometry], error: f64) {
        for _ in 0..3 {
            let stray = |(&corners, &face): (&[u32; 3], &u32)| {
                let (geometry, vertices) = (geometries[face as usize], &self.vertices);
                let inner = sides(corners)
                    .into_iter()
                    .filter(|side| side[0] < side[1] && !side.iter().all(|end| borders.contains(end)));
                let middles =
                    inner.map(move |side| (side, vertices[side[0] as usize].lerp(&vertices[side[1] as usize], 0.5)));
                middles
                    .filter(move |own| geometry.miss(own.1) > error)
                    .map(move |(side, at)| (side, geometry.project(at)))
            };
            let (halved, places): (Vec<_>, Vec<Vector>) =
                self.triangles.par_iter().zip(&self.faces).flat_map_iter(stray).unzip();
            let middles = halved.into_iter().zip(self.vertices.len() as u32..).collect();
            self.vertices.extend(places);
            split_sides(&mut self.triangles, &middles, |triangle, _, _| self.faces.push(self.faces[triangle]));
        }
    }

    pub(crate) fn without_unused(mut self) -> Self {
        let vertices = crate::used(&self.vertices, &mut self.triangles);
        Self { vertices, ..self }
    }
}
