//! What a scan should be: a CAD model, a mesh or another scan.

use rayon::prelude::*;
use sfd_cloud::vector::dot;
use sfd_cloud::{Groups, KdTree, Mesh, Point, is_finite, seeded};
use sfd_faces::{CREASE_ANGLE, Surface};
use sfd_features::{NormalSettings, complete_normals};
use sfd_io::{Cad, CadFace, CadShape};
use sfd_mesh::{Distances, Segments, Vector, span};

use crate::bores::Bore;
use crate::regions::{self, Side};
use crate::scan::{Probe, Scan};
use crate::statistics::{Frame, evenly};
use crate::{Error, bores};

/// So many points stand for a mesh in the search for a pose.
const SAMPLES: usize = 60_000;
/// A scanner rounds an edge off over this many spacings.
pub(crate) const MARGIN: f64 = 3.0;
/// The most that a STEP file's mesh strays from its faces, as a share of the diagonal.
const DEFLECTION: f64 = 2e-4;
/// The thickest wall that is thin, as a share of the diagonal.
const THIN: f64 = 0.08;

/// A surface with an outside, in faces.
pub struct Nominal {
    geometry: Geometry,
    pub(crate) faces: Vec<Face>,
    pub(crate) bores: Vec<Bore>,
    /// Even by area and in no order, with outward normals.
    pub(crate) samples: Vec<Probe>,
    /// The diagonal of its box.
    pub(crate) size: f64,
    /// No two of its points are further apart.
    pub(crate) diameter: f64,
    pub(crate) is_closed: bool,
}

enum Geometry {
    Mesh {
        mesh: Mesh,
        distances: Distances,
        labels: Vec<u32>,
        /// The closed shell of each triangle, or nothing if there are not several.
        shells: Vec<usize>,
        creases: Segments,
    },
    /// With outward normals.
    Cloud { index: KdTree, probes: Vec<Probe> },
}

#[derive(Default)]
pub(crate) struct Face {
    pub surface: Option<Surface>,
    /// Its number in a STEP file. The surface is then the nominal itself, and the triangles only stand for it.
    pub entity: Option<u64>,
}

/// The place on the nominal that is nearest to a point.
#[derive(Clone, Copy)]
pub(crate) struct Foot {
    pub at: Vector,
    /// The way in which the distance rises.
    pub normal: Vector,
    /// Positive outside.
    pub distance: f64,
    pub face: u32,
    /// Whether the point is beside an open surface, and not over it.
    pub is_on_rim: bool,
}

impl Nominal {
    /// With the file's own faces.
    pub fn of_cad(cad: Cad) -> Result<Self, Error> {
        let faces = cad.faces.iter().map(|face| Face { surface: surface_of(face), entity: Some(face.entity) });
        let sides = regions::sides(&cad.mesh);
        Self::of_faces(cad.mesh, sides, cad.labels, faces.collect())
    }

    /// A CAD export is cut into faces at its creases. A scanned mesh is one face.
    pub fn of_mesh(mesh: &Mesh) -> Result<Self, Error> {
        let mut mesh = mesh.welded();
        let wound = mesh.outward().into_iter().enumerate().filter_map(|(triangle, outward)| {
            let ([a, b, c], is_outward) = (mesh.triangles[triangle], dot(mesh.area_vector(triangle), outward) >= 0.0);
            let is_proper = a != b && b != c && c != a && mesh.corners(triangle).iter().all(is_finite);
            is_proper.then_some(if is_outward { [a, b, c] } else { [a, c, b] })
        });
        mesh.triangles = wound.collect();
        let sides = regions::sides(&mesh);
        if mesh.is_scanned() {
            let labels = vec![0; mesh.triangles.len()];
            return Self::of_faces(mesh, sides, labels, vec![Face::default()]);
        }
        let labels = regions::labels(&mesh, &sides);
        let face = |triangles: &Vec<usize>| Face { surface: regions::surface(&mesh, triangles), entity: None };
        let faces = members(&labels).iter().map(face).collect();
        Self::of_faces(mesh, sides, labels, faces)
    }

    /// Another scan, as one face. `outward` has a direction that leaves the material, or zeros, for each point.
    pub fn of_cloud(points: &[Point], outward: Option<&[Point]>) -> Result<Self, Error> {
        let too_few = Error::TooFew("nominal");
        let Scan { index, mut probes, size, .. } = Scan::new(points).map_err(|_| too_few.clone())?;
        let sides = complete_normals(points, outward, &NormalSettings::default()).map_err(|_| too_few)?;
        for (probe, &row) in probes.iter_mut().zip(index.rows()) {
            probe.normal *= probe.normal.dot(&Vector::from(sides[row as usize])).signum();
        }
        let (samples, faces) = (evenly(&probes, SAMPLES).collect(), vec![Face::default()]);
        let geometry = Geometry::Cloud { index, probes };
        Ok(Self { geometry, faces, bores: Vec::new(), samples, size, diameter: size, is_closed: false })
    }

    fn of_faces(mesh: Mesh, sides: Vec<Side>, labels: Vec<u32>, faces: Vec<Face>) -> Result<Self, Error> {
        let (distances, is_closed) = (Distances::new(&mesh), mesh.is_closed());
        let spacing = (mesh.area() / SAMPLES as f64).sqrt();
        let sample = |(point, on): (Point, usize)| Probe { point: point.into(), normal: distances.normal(on), spacing };
        let samples = Vec::from_iter(mesh.sample_triangles(SAMPLES, &mut seeded(0, "nominal")).into_iter().map(sample));
        if samples.is_empty() {
            return Err(Error::TooFew("nominal"));
        }
        let vertex = |vertex: u32| Vector::from(mesh.vertices[vertex as usize]);
        let corners = || mesh.triangles.as_flattened().iter().copied().map(vertex);
        let (low, high) = span(corners());
        let diameter = 2.0 * corners().map(|at| (at - (low + high) / 2.0).norm()).fold(0.0, f64::max);
        // The slivers of an exact face may turn by any angle, and are no crease.
        let is_crease = |Side { triangles: [a, b], turn, .. }: &&Side| {
            *turn > CREASE_ANGLE && (labels[*a] != labels[*b] || faces[labels[*a] as usize].entity.is_none())
        };
        let creases = Segments::new(sides.iter().filter(is_crease).map(|side| side.vertices.map(vertex)).collect());
        let bores = bores::find(&mesh, &sides, &labels, &faces);
        let mut joined = Groups::new(labels.len());
        sides.iter().for_each(|side| joined.unite(side.triangles[0], side.triangles[1]));
        let shells = Vec::from_iter((0..labels.len()).map(|triangle| joined.of(triangle)));
        let shells = if is_closed && shells.iter().any(|&shell| shell != shells[0]) { shells } else { Vec::new() };
        let geometry = Geometry::Mesh { mesh, distances, labels, shells, creases };
        Ok(Self { geometry, faces, bores, samples, size: (high - low).norm(), diameter, is_closed })
    }

    /// Its triangles, unless it is a cloud.
    pub fn mesh(&self) -> Option<&Mesh> {
        if let Geometry::Mesh { mesh, .. } = &self.geometry { Some(mesh) } else { None }
    }

    /// The foot of a point, if one is nearer than `reach`.
    pub(crate) fn foot(&self, point: Vector, reach: f64) -> Option<Foot> {
        match &self.geometry {
            Geometry::Mesh { distances, labels, .. } => Some(self.exact(point, distances.foot(point, reach)?, labels)),
            Geometry::Cloud { index, probes } => {
                let near = probes[*index.nearest_places(point.into(), 1).first()? as usize];
                let (way, normal) = (point - near.point, near.normal);
                let height = way.dot(&normal);
                // Over a surface the nearest point is beside the foot by a spacing, and by what its normal is off.
                let is_on_rim = (way - normal * height).norm() > 1.5 * near.spacing + 0.5 * height.abs();
                let distance = if is_on_rim { way.norm().copysign(height) } else { height };
                (distance.abs() < reach).then_some(Foot {
                    at: point - normal * height,
                    normal,
                    distance,
                    face: 0,
                    is_on_rim,
                })
            }
        }
    }

    /// What `each` makes of every point's number and foot, in parallel.
    pub(crate) fn map_feet<T: Send>(&self, points: &[Point], each: impl Fn(usize, Option<Foot>) -> T + Sync) -> Vec<T> {
        if let Geometry::Mesh { distances, labels, shells, .. } = &self.geometry {
            // Where two solids touch, a point inside one is just as near to the outside of the other.
            let within_other = |point: Vector, foot: &sfd_mesh::Foot| {
                let own = shells.get(foot.triangle).filter(|_| foot.distance > 0.0)?;
                let other =
                    distances.foot_among(point, foot.distance + DEFLECTION * self.size, |it| shells[it] != *own);
                other.filter(|other| other.distance < 0.0)
            };
            return distances.map_feet(points, |at, foot| {
                let point = points[at].into();
                each(at, foot.map(|foot| self.exact(point, within_other(point, &foot).unwrap_or(foot), labels)))
            });
        }
        points.par_iter().enumerate().map(|(at, &point)| each(at, self.foot(point.into(), f64::INFINITY))).collect()
    }

    /// From a foot on a triangle to that on its face's own surface. Beyond an edge the two differ, and the first holds.
    fn exact(&self, point: Vector, foot: sfd_mesh::Foot, labels: &[u32]) -> Foot {
        let sfd_mesh::Foot { at, triangle, distance, normal, is_on_rim, .. } = foot;
        let meshed = Foot { at, normal, distance, face: labels[triangle], is_on_rim };
        let Face { surface: Some(surface), entity: Some(_) } = &self.faces[meshed.face as usize] else { return meshed };
        let (height, way) = surface.measure(point);
        let cosine = way.dot(&normal);
        let (exact, normal) = (height * cosine.signum(), way * cosine.signum());
        let is_over_face = cosine.abs() > CREASE_ANGLE.cos() && (exact - distance).abs() < DEFLECTION * self.size;
        if is_over_face { Foot { at: point - normal * exact, normal, distance: exact, ..meshed } } else { meshed }
    }

    /// Whether a point of a scan lies along its face, and clear of the creases.
    pub(crate) fn is_inner(&self, probe: &Probe, foot: &Foot) -> bool {
        let margin = MARGIN * probe.spacing;
        let is_clear = || match &self.geometry {
            Geometry::Mesh { creases, .. } => creases.nearest(foot.at, margin).is_none(),
            Geometry::Cloud { index, probes } => {
                let mut is_smooth = true;
                index.each_within(foot.at.into(), margin, |place, _| {
                    is_smooth &= probes[place as usize].normal.dot(&foot.normal) > CREASE_ANGLE.cos();
                });
                is_smooth
            }
        };
        !foot.is_on_rim && probe.faces(foot.normal) && is_clear()
    }

    /// The way from a foot through the material to its other side, if that is a thin wall.
    pub(crate) fn across(&self, foot: &Foot) -> Option<Vector> {
        let Geometry::Mesh { distances, .. } = &self.geometry else { return None };
        let is_opposite = |triangle: usize| distances.normal(triangle).dot(&foot.normal) < -CREASE_ANGLE.cos();
        Some(distances.foot_among(foot.at, THIN * self.size, is_opposite)?.at - foot.at)
    }

    pub(crate) fn frame(&self) -> Frame {
        Frame::of(self.samples.iter().map(|sample| sample.point))
    }
}

/// The triangles of each face.
pub(crate) fn members(labels: &[u32]) -> Vec<Vec<usize>> {
    let mut members = vec![Vec::new(); labels.iter().max().map_or(0, |&last| last as usize + 1)];
    labels.iter().enumerate().for_each(|(triangle, &face)| members[face as usize].push(triangle));
    members
}

fn surface_of(face: &CadFace) -> Option<Surface> {
    let (point, axis) = (face.origin.into(), face.axis.into());
    Some(match face.shape {
        CadShape::Plane => Surface::Plane { point, normal: axis },
        CadShape::Cylinder { radius } => Surface::Cylinder { point, axis, radius },
        CadShape::Cone { radius, half_angle } => Surface::Cone { point, axis, radius, half_angle },
        CadShape::Sphere { radius } => Surface::Sphere { centre: point, radius },
        CadShape::Torus { major_radius, radius } => Surface::Torus { centre: point, axis, major_radius, radius },
        CadShape::Freeform => return None,
    })
}
