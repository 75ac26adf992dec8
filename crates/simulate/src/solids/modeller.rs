//! Sweeping outlines into solids that remember their faces.

use std::ops::{Deref, DerefMut};

use manifold_rust::linalg::{Mat3x4, Vec2, Vec3};
use manifold_rust::manifold::Manifold;
use manifold_rust::types::MeshGL64;
use sfd_cloud::{Mesh, Random};

use super::outline::{Corner, Outline, Planar, Span, facets, polar};
use crate::shape::{Edge, Shape};
use crate::vector::{Vector, frame};

pub(crate) type Solid = Manifold;

/// The part of a swept body that one span of its outline leaves along one span of its path.
#[derive(Clone, Copy)]
struct Face {
    body: usize,
    spans: [Span; 2],
}

/// Makes the solids of one model. It derefs to that model's random numbers.
pub(crate) struct Modeller<'a> {
    random: &'a mut Random,
    /// The width of a curved face's facets.
    pub facet: f64,
    /// By the ids that triangles carry through booleans.
    faces: Vec<Face>,
}

impl Deref for Modeller<'_> {
    type Target = Random;

    fn deref(&self) -> &Random {
        self.random
    }
}

impl DerefMut for Modeller<'_> {
    fn deref_mut(&mut self) -> &mut Random {
        self.random
    }
}

impl<'a> Modeller<'a> {
    pub fn new(random: &'a mut Random, facet: f64) -> Self {
        Self { random, facet, faces: Vec::new() }
    }

    /// An outline drawn from `z = 0` up to `height`, with its bottom and top edges worked.
    pub fn prism(&mut self, outline: &Outline, height: f64, [bottom, top]: [Corner; 2]) -> Solid {
        let inset =
            |corner: Corner| corner.setbacks()[0].clamp(1e-3 * self.facet, outline.leeway(-1.0).max(self.facet * 1e-3));
        let mut section = vec![(Planar::new(0.0, 0.0), bottom), (Planar::new(0.0, height), top.reversed())];
        if bottom != Corner::Sharp {
            section.insert(0, (Planar::new(-inset(bottom), 0.0), Corner::Sharp));
        }
        if top != Corner::Sharp {
            section.push((Planar::new(-inset(top), height), Corner::Sharp));
        }
        self.loft(outline, &section)
    }

    /// An outline that is moved outwards and raised by the two coordinates of each corner of `section`.
    pub fn loft(&mut self, outline: &Outline, section: &[(Planar, Corner)]) -> Solid {
        let (mitres, section) = (outline.mitres(), Outline::polygon(section, false, self.facet));
        self.sweep(outline, &section, |point, ring| {
            (outline.points[point] + mitres[point] * section.points[ring].x).push(section.points[ring].y)
        })
    }

    /// A profile of radii and heights, turned about the z axis.
    pub fn lathe(&mut self, profile: &Outline) -> Solid {
        let widest = profile.points.iter().map(|point| point.x).fold(0.0, f64::max);
        let circle = Outline::circle(1.0, self.facet / widest);
        self.sweep(&circle, profile, |point, ring| {
            (circle.points[point] * profile.points[ring].x).push(profile.points[ring].y)
        })
    }

    /// An outline carried along a path in the xy plane.
    pub fn pipe(&mut self, outline: &Outline, path: &Outline) -> Solid {
        let mitres = path.mitres();
        self.sweep(outline, path, |point, ring| {
            (path.points[ring] + mitres[ring] * outline.points[point].x).push(outline.points[point].y)
        })
    }

    /// A unit sphere with each point moved by `mould`, in facets fit for a ball of `radius`.
    pub fn ball(&mut self, radius: f64, mould: impl Fn(Vector) -> Vector) -> Solid {
        let steps = facets(radius, std::f64::consts::PI, 1.5 * self.facet);
        let circle = Outline::smooth(2 * steps, |angle| polar(1.0, angle));
        let meridian = |step| polar(1.0, std::f64::consts::PI * ((step as f64 + 0.5) / steps as f64 - 0.5));
        let path =
            Outline { points: (0..steps).map(meridian).collect(), spans: vec![Span::default(); steps], closed: false };
        self.sweep(&circle, &path, |point, ring| {
            mould((circle.points[point] * path.points[ring].x).push(path.points[ring].y))
        })
    }

    /// A square block of ground around the origin, whose top is at `height` over a grid of `cells` by `cells`.
    pub fn height_field(&mut self, side: f64, cells: usize, height: impl Fn(Vector) -> f64) -> Solid {
        let steps = |count, closed| Outline {
            points: vec![Planar::zeros(); count],
            spans: vec![Span::default(); count],
            closed,
        };
        let across = |step: usize| side * (step as f64 / cells as f64 - 0.5);
        self.sweep(&steps(cells + 3, true), &steps(cells + 1, false), |point, ring| {
            let at = Vector::new(across(if point > cells + 1 { 0 } else { point.min(cells) }), across(ring), 0.0);
            at + Vector::z() * if point > cells { -side } else { height(at) }
        })
    }

    /// The solid with a ring of the outline's points, put by `place`, at each point of `path`. Open ends get caps.
    fn sweep(&mut self, outline: &Outline, path: &Outline, place: impl Fn(usize, usize) -> Vector) -> Solid {
        let (around, rings) = (outline.points.len(), path.points.len());
        let vertices: Vec<Vector> = (0..rings * around).map(|index| place(index % around, index / around)).collect();
        let body = self.faces.len();
        let mut triangles: Vec<([usize; 3], usize)> = Vec::new();
        let mut face_of = |spans: [Span; 2]| {
            let known = self.faces[body..].iter().rposition(|face| face.spans == spans);
            known.map(|index| body + index).unwrap_or_else(|| {
                self.faces.push(Face { body, spans });
                self.faces.len() - 1
            })
        };
        for ring in 0..rings - usize::from(!path.closed) {
            for point in 0..around {
                let at = |up: usize, on: usize| (ring + up) % rings * around + (point + on) % around;
                let face = face_of([outline.spans[point], path.spans[ring]]);
                triangles.extend([([at(0, 0), at(0, 1), at(1, 1)], face), ([at(0, 0), at(1, 1), at(1, 0)], face)]);
            }
        }
        for (ring, order) in [(0, [0, 2, 1]), (rings - 1, [0, 1, 2])].into_iter().filter(|_| !path.closed) {
            let face = face_of([Span { id: usize::MAX - ring, ..Span::default() }; 2]);
            let cap = fill(&vertices[ring * around..][..around]);
            triangles
                .extend(cap.into_iter().map(|corners| (order.map(|corner| ring * around + corners[corner]), face)));
        }
        let volume: f64 =
            triangles.iter().map(|&([a, b, c], _)| vertices[a].cross(&vertices[b]).dot(&vertices[c])).sum();
        let outwards = |&([a, b, c], _): &([usize; 3], usize)| if volume > 0.0 { [a, b, c] } else { [a, c, b] };
        Solid::from_mesh_gl64(&MeshGL64 {
            num_prop: 3,
            vert_properties: vertices.iter().flatten().copied().collect(),
            tri_verts: triangles.iter().flat_map(outwards).map(|vertex| vertex as u64).collect(),
            face_id: triangles.iter().map(|&(_, face)| face as u64).collect(),
            ..MeshGL64::default()
        })
    }

    /// What `make` makes, `size` across and standing on the origin.
    pub fn resized(&mut self, size: f64, facet: f64, make: impl FnOnce(&mut Self) -> Solid) -> Solid {
        let (first, usual) = (self.faces.len(), std::mem::replace(&mut self.facet, facet));
        let solid = make(self);
        self.facet = usual;
        let (low, high) = corners(&solid);
        let scale = size / (high - low).norm();
        let spans = self.faces[first..].iter_mut().flat_map(|face| &mut face.spans);
        spans.filter_map(|span| span.fillet.as_mut()).for_each(|fillet| fillet.width *= scale);
        shifted(&solid, [-(low.x + high.x) / 2.0, -(low.y + high.y) / 2.0, -low.z])
            .scale(Vec3::new(scale, scale, scale))
    }

    /// The triangles of a solid that `keep` accepts, with their creases, seams and fillets; none if nothing is left.
    pub fn finish(&self, solid: &Solid, keep: impl Fn([Vector; 3]) -> bool) -> Option<Shape> {
        let (mut mesh, ids) = mesh_of(solid);
        let kept = (0..ids.len()).filter(|&triangle| keep(mesh.corners(triangle).map(Vector::from)));
        let (triangles, faces): (_, Vec<Face>) =
            kept.map(|kept| (mesh.triangles[kept], self.faces[ids[kept] as usize])).unzip();
        mesh.triangles = triangles;
        let mut shape = Shape::by_angle(Some(mesh).filter(|mesh| mesh.area() > 0.0)?);
        for side in 0..shape.edges.len() {
            let Some(twin) = shape.twins[side].filter(|_| shape.edges[side] == Edge::Inner) else { continue };
            let (a, b) = (faces[side / 3], faces[twin as usize / 3]);
            let differing = (0..2).find(|&way| a.spans[way] != b.spans[way]).map(|way| (a.spans[way], b.spans[way]));
            shape.edges[side] = match differing {
                _ if a.body != b.body => Edge::Seam,
                Some((a, b)) if a.id == b.id => a.fillet.map_or(Edge::Inner, Edge::Fillet),
                Some(_) if shape.angle(side) > 1e-6 => Edge::Seam,
                _ => Edge::Inner,
            };
        }
        Some(shape)
    }
}

/// Triangles that fill a flat ring, and run the same way round.
fn fill(ring: &[Vector]) -> Vec<[usize; 3]> {
    let normal: Vector = ring.windows(2).map(|pair| (pair[0] - ring[0]).cross(&(pair[1] - ring[0]))).sum();
    let [x, y, _] = frame(normal.normalize());
    let polygon = ring.iter().map(|point| Vec2::new(point.dot(&x), point.dot(&y))).collect();
    let triangles = manifold_rust::polygon::triangulate(&vec![polygon], -1.0, false);
    triangles.iter().map(|triangle| [triangle.x, triangle.y, triangle.z].map(|corner| corner as usize)).collect()
}

/// A solid's triangles, and the id of each one's face.
pub(crate) fn mesh_of(solid: &Solid) -> (Mesh, Vec<u64>) {
    let raw = solid.get_mesh_gl64(-1);
    let triangles =
        raw.tri_verts.as_chunks::<3>().0.iter().map(|corners| corners.map(|vertex| vertex as u32)).collect();
    (Mesh { vertices: raw.vert_properties.as_chunks().0.to_vec(), triangles }, raw.face_id)
}

/// A solid with its origin moved to `at`, and its z axis turned to the unit vector `up`.
pub(crate) fn placed(solid: &Solid, at: Vector, up: Vector) -> Solid {
    let ([x, y, z], column) = (frame(up), |v: Vector| Vec3::new(v.x, v.y, v.z));
    solid.transform(&Mat3x4::from_cols(column(x), column(y), column(z), column(at)))
}

pub(crate) fn shifted(solid: &Solid, [x, y, z]: [f64; 3]) -> Solid {
    solid.translate(Vec3::new(x, y, z))
}

/// The lowest and highest corners of a solid's box.
pub(crate) fn corners(solid: &Solid) -> (Vector, Vector) {
    let bounds = solid.bounding_box();
    (Vector::new(bounds.min.x, bounds.min.y, bounds.min.z), Vector::new(bounds.max.x, bounds.max.y, bounds.max.z))
}

/// Joins solids in halves, which is much quicker than one by one.
pub(crate) fn union(solids: &[Solid]) -> Solid {
    match solids {
        [] => Solid::empty(),
        [only] => only.clone(),
        _ => union(&solids[..solids.len() / 2]).union(&union(&solids[solids.len() / 2..])),
    }
}
