//! STEP. Its solids are meshed face by face, in millimetres, and placed as the assembly says.

mod hyperbolas;

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::Path;

use rayon::prelude::*;
use sfd_cloud::vector::sub;
use sfd_cloud::{Bounds, Cloud, Mesh, Point, is_finite};
use stepmesh::internals::{
    Brep, Face, FaceMesh, Frame, Loop, Model, Surface, Transform, Units, VRef, decode_brep, decode_model,
    discretize_edge, edge_polylines, tessellate_face,
};
use stepmesh::{Options, p21};

use self::hyperbolas::Hyperbolas;
use crate::error::Outcome;
use crate::faces::Element;
use crate::{Document, Error};

/// How far a mesh may stray from its solid, as a share of the solid's diagonal: 0.01 mm on a part of 100 mm.
const DEFLECTION: f64 = 1e-4;
/// The most that a curve turns from one side of a triangle to the next, in radians. It is well under a crease's angle.
const TURN: f64 = 0.25;
/// How often the edges of a face are sampled more finely. Those of a thin face can cross where its curves do not.
const REFINEMENTS: i32 = 4;
/// An assembly's triangles take about 1 GB at this limit.
const MAX_TRIANGLES: usize = 30_000_000;

/// The solids of a STEP file.
#[derive(Clone, Debug, Default)]
pub struct Cad {
    /// In millimetres, and wound to the outside. Each solid is closed, and shares no vertex with another.
    pub mesh: Mesh,
    /// The face of each triangle.
    pub labels: Vec<u32>,
    /// In the order of the file's shells.
    pub faces: Vec<CadFace>,
}

/// A face of a STEP file.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CadFace {
    /// The number that the file writes after `#`.
    pub entity: u64,
    /// What it is cut from.
    pub shape: CadShape,
    /// A point of a plane or of an axis, or a centre. Zeros for a free-form face, as is the axis.
    pub origin: Point,
    /// Of unit length: a plane's normal, of either sign, or an axis.
    pub axis: Point,
}

/// A kind of surface, with its sizes. A cone has its `radius` at the origin, and widens along the axis.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum CadShape {
    Plane,
    Cylinder { radius: f64 },
    Cone { radius: f64, half_angle: f64 },
    Sphere { radius: f64 },
    Torus { major_radius: f64, radius: f64 },
    Freeform,
}

/// Reads a STEP file with its faces. [`read`](crate::read) gives the same mesh without them.
pub fn read_cad(path: &Path) -> Result<Cad, Error> {
    crate::files::load(path).and_then(|(_, bytes)| Cad::parse(&bytes)).map_err(|cause| Error::new(path, cause))
}

pub(crate) fn read(bytes: &[u8]) -> Outcome<Document> {
    Ok(Cad::parse(bytes)?.document())
}

impl Cad {
    /// The mesh, in millimetres.
    pub fn document(&self) -> Document {
        let corners = self.mesh.triangles.as_flattened().iter().map(|&vertex| vertex as i32).collect();
        let mut document = Document::new(Cloud::new(self.mesh.vertices.clone()));
        (document.elements, document.degrees) = (vec![Element::triangles(corners)], Some(false));
        document.system.unit = Some(0.001);
        document
    }

    fn parse(bytes: &[u8]) -> Outcome<Self> {
        Self::assemble(bytes).map_err(|cause| format!("{cause}; export it again as solids, or as STL"))
    }

    fn assemble(bytes: &[u8]) -> Outcome<Self> {
        let mut file = p21::parse(bytes).map_err(describe)?;
        let mut records = file.entities.values().flat_map(|entity| &entity.records);
        if records.any(|record| record.name == "SHELL_BASED_SURFACE_MODEL") {
            return Err("it holds surfaces that are no solid, and so have no inside".into());
        }
        let hyperbolas = Hyperbolas::disguise(&mut file);
        let model = decode_model(&file).map_err(describe)?;
        let (mut whole, mut solids) = (Self::default(), HashMap::new());
        for (id, units, placement) in placed_solids(&model) {
            let solid = match solids.entry((id, units.length_mm.to_bits(), units.angle_rad.to_bits())) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(entry) => {
                    let mut solid = decode_brep(&file, id, units).map_err(describe)?;
                    hyperbolas.restore(&mut solid);
                    entry.insert(Self::of_solid(&solid)?)
                }
            };
            whole.append(solid, &placement);
            if whole.labels.len() > MAX_TRIANGLES {
                return Err(format!("its mesh would have over {MAX_TRIANGLES} triangles"));
            }
        }
        whole.mesh.vertices.iter().all(is_finite).then_some(whole).ok_or("a placement is out of range".into())
    }

    fn append(&mut self, solid: &Self, placement: &Transform) {
        let (vertices, faces) = (self.mesh.vertices.len() as u32, self.faces.len() as u32);
        self.mesh.vertices.extend(solid.mesh.vertices.iter().map(|&vertex| placement.apply(vertex)));
        self.mesh.triangles.extend(solid.mesh.triangles.iter().map(|corners| corners.map(|at| at + vertices)));
        self.labels.extend(solid.labels.iter().map(|label| label + faces));
        self.faces.extend(solid.faces.iter().map(|&face| {
            let axis = sub(placement.apply(face.axis), placement.apply([0.0; 3]));
            CadFace { origin: placement.apply(face.origin), axis, ..face }
        }));
    }

    fn of_solid(solid: &Brep) -> Outcome<Self> {
        let faces = Vec::from_iter(solid.shells.iter().flat_map(|shell| &shell.faces));
        let (edges, meshes) = mesh_faces(solid, &faces)?;
        let (mut cad, mut meshes) = (Self::default(), meshes.iter());
        for shell in &solid.shells {
            let (mut corners, mut labels) = (Vec::new(), Vec::new());
            for (face, mesh) in shell.faces.iter().zip(meshes.by_ref()) {
                corners.extend(mesh.tris.as_flattened().iter().map(|corner| match *corner {
                    VRef::Edge { edge, i } => edges[&edge][i],
                    VRef::Inner(i) => mesh.inner[i],
                }));
                labels.resize(corners.len() / 3, cad.faces.len() as u32);
                cad.faces.push(CadFace::of(face));
            }
            let order = if shell.reversed { [0, 2, 1] } else { [0, 1, 2] };
            let triangles = (0..labels.len() as u32).map(|number| order.map(|corner| 3 * number + corner)).collect();
            let Mesh { vertices, triangles } = Mesh { vertices: corners, triangles }.welded();
            let proper = triangles.into_iter().zip(labels).filter(|([a, b, c], _)| a != b && b != c && a != c);
            let (triangles, labels) = proper.unzip();
            let mesh = Mesh { vertices, triangles };
            if !mesh.is_closed() || (mesh.volume() < 0.0) != shell.void {
                return Err(format!("the faces of shell #{} enclose no solid", shell.id));
            }
            let first = cad.mesh.vertices.len() as u32;
            cad.mesh.triangles.extend(mesh.triangles.iter().map(|corners| corners.map(|at| at + first)));
            cad.mesh.vertices.extend(mesh.vertices);
            cad.labels.extend::<Vec<u32>>(labels);
        }
        Ok(cad)
    }
}

impl CadFace {
    fn of(face: &Face) -> Self {
        let at = |frame: &Frame, shape| Self { entity: face.id, shape, origin: frame.origin, axis: frame.z };
        match face.surface {
            Surface::Plane(ref frame) => at(frame, CadShape::Plane),
            Surface::Cylinder { ref frame, r } => at(frame, CadShape::Cylinder { radius: r }),
            Surface::Cone { ref frame, r, half_angle } => at(frame, CadShape::Cone { radius: r, half_angle }),
            Surface::Sphere { ref frame, r } => at(frame, CadShape::Sphere { radius: r }),
            Surface::Torus { ref frame, major, minor } => {
                at(frame, CadShape::Torus { major_radius: major, radius: minor })
            }
            _ => Self { entity: face.id, shape: CadShape::Freeform, origin: [0.0; 3], axis: [0.0; 3] },
        }
    }
}

/// Each use of a solid: its entity, its units and its place in the whole.
fn placed_solids(model: &Model) -> Vec<(u64, Units, Transform)> {
    let mut open = Vec::from_iter(model.roots.iter().rev().map(|root| (root.part, root.transform.clone())));
    let mut placed = Vec::new();
    while let Some((part, placement)) = open.pop() {
        let part = &model.parts[part];
        placed.extend(part.breps.iter().map(|&(id, units)| (id, units, placement.clone())));
        open.extend(part.children.iter().rev().map(|child| (child.part, placement.compose(&child.transform))));
    }
    placed
}

/// The points along each edge, by its entity.
type Polylines = HashMap<u64, Vec<Point>>;

/// The edges, and the mesh of each face between them.
fn mesh_faces(solid: &Brep, faces: &[&Face]) -> Outcome<(Polylines, Vec<FaceMesh>)> {
    let options = |linear_deflection| Options { linear_deflection, angular_deflection: TURN, max_triangles: None };
    let deflection = DEFLECTION * size(solid, faces)?;
    let mut edges = edge_polylines(solid, &options(deflection)).map_err(describe)?;
    let mut meshes: Vec<Result<FaceMesh, _>> = faces.iter().map(|_| Err(String::new())).collect();
    for round in 1.. {
        // A file's edges may miss their faces by more than the deflection, which is then raised up to fourfold.
        let loose = options(deflection * f64::from(round.min(4)));
        meshes.par_iter_mut().zip(faces).filter(|(mesh, _)| mesh.is_err()).for_each(|(mesh, face)| {
            *mesh = tessellate_face(face, &edges, &loose).map_err(describe);
        });
        let failed = faces.iter().zip(&meshes).filter(|(_, mesh)| mesh.is_err());
        let finer = Vec::from_iter(failed.flat_map(|(face, _)| edges_of(face)));
        if finer.is_empty() || round > REFINEMENTS {
            break;
        }
        for id in &finer {
            let points = discretize_edge(&solid.edges[id], &options(deflection / 4f64.powi(round)));
            edges.insert(*id, points.map_err(describe)?);
        }
        let touched = faces.iter().zip(&mut meshes).filter(|(face, _)| edges_of(face).any(|id| finer.contains(&id)));
        touched.for_each(|(_, mesh)| *mesh = Err(String::new()));
    }
    Ok((edges, meshes.into_iter().collect::<Outcome<_>>()?))
}

fn edges_of(face: &Face) -> impl Iterator<Item = u64> {
    face.loops
        .iter()
        .flat_map(|(bound, _)| if let Loop::Edges(edges) = bound { &edges[..] } else { &[] })
        .map(|it| it.0)
}

/// About a solid's diagonal, from a rough mesh.
fn size(solid: &Brep, faces: &[&Face]) -> Outcome<f64> {
    let rough = Options { linear_deflection: f64::MAX.sqrt(), angular_deflection: 1.0, max_triangles: None };
    let edges = edge_polylines(solid, &rough).map_err(describe)?;
    let inner = faces.par_iter().flat_map_iter(|face| tessellate_face(face, &edges, &rough).unwrap_or_default().inner);
    let points = [inner.collect(), edges.values().flatten().copied().collect::<Vec<_>>()].concat();
    let size = Bounds::of(&points).map(|bounds| bounds.diagonal());
    size.filter(|size| (size * size).is_normal()).ok_or(format!("solid #{} has no size", solid.id))
}

fn describe(error: stepmesh::Error) -> String {
    error.to_string()
}
