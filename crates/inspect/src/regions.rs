//! The faces of a mesh that does not name them, and the sides between its triangles.

use sfd_cloud::{Groups, Mesh};
use sfd_faces::{CREASE_ANGLE, Surface};
use sfd_mesh::Vector;

use crate::statistics::{Frame, circle};

/// Triangles that turn by less than this, in radians, lie in one plane. STL has only single precision.
const COPLANAR: f64 = 1e-3;
/// A flat piece among curved ones is a face if it has this share of the area, and is so many times a neighbour's size.
const LARGE: [f64; 2] = [0.005, 4.0];

/// A side that two triangles share.
pub(crate) struct Side {
    pub vertices: [u32; 2],
    pub triangles: [usize; 2],
    /// The angle between their normals.
    pub turn: f64,
}

/// The shared sides of a welded mesh.
pub(crate) fn sides(mesh: &Mesh) -> Vec<Side> {
    let of = |(&[a, b, c], triangle): (&[u32; 3], usize)| {
        [[a, b], [b, c], [c, a]].map(|[from, to]| ([from.min(to), from.max(to)], triangle))
    };
    let mut all = Vec::from_iter(mesh.triangles.iter().zip(0..).flat_map(of));
    all.sort_unstable();
    let shared = all.windows(2).filter(|pair| pair[0].0 == pair[1].0).map(|pair| {
        let triangles = [pair[0].1, pair[1].1];
        let [a, b] = triangles.map(|triangle| Vector::from(mesh.area_vector(triangle)));
        Side { vertices: pair[0].0, triangles, turn: a.angle(&b) }
    });
    shared.collect()
}

/// Each triangle's face. A face ends at a crease, and where a large plane runs into a rounding.
pub(crate) fn labels(mesh: &Mesh, sides: &[Side]) -> Vec<u32> {
    let count = mesh.triangles.len();
    let mut groups = Groups::new(count);
    sides
        .iter()
        .filter(|side| side.turn < COPLANAR)
        .for_each(|side| groups.unite(side.triangles[0], side.triangles[1]));
    let (facets, mut areas) = (Vec::from_iter((0..count).map(|triangle| groups.of(triangle))), vec![0.0; count]);
    (0..count).for_each(|triangle| areas[facets[triangle]] += Vector::from(mesh.area_vector(triangle)).norm());

    let smooth = sides.iter().filter(|side| side.turn < CREASE_ANGLE).map(|side| side.triangles.map(|it| facets[it]));
    let (least, mut is_plane) = (LARGE[0] * mesh.area(), vec![false; count]);
    for (own, other) in smooth.clone().flat_map(|[a, b]| [(a, b), (b, a)]) {
        is_plane[own] |= areas[own] > least.max(LARGE[1] * areas[other]);
    }
    smooth.filter(|&[a, b]| !is_plane[a] && !is_plane[b]).for_each(|[a, b]| groups.unite(a, b));

    let (mut numbers, mut next) = (vec![None; count], 0..);
    (0..count).map(|triangle| *numbers[groups.of(triangle)].get_or_insert_with(|| next.next().unwrap_or(0))).collect()
}

/// The plane or the cylinder that has the corners of these triangles, if there is one.
pub(crate) fn surface(mesh: &Mesh, triangles: &[usize]) -> Option<Surface> {
    /// How far from it they may lie, as a share of their extent.
    const EXACT: f64 = 1e-3;
    let corners = || triangles.iter().flat_map(|&triangle| mesh.corners(triangle)).map(Vector::from);
    let frame = Frame::of(corners());
    let fits = |surface: &Surface| corners().all(|at| surface.distance(at).abs() < EXACT * frame.deviations[1]);
    let cylinder = || {
        let normals = triangles.iter().map(|&triangle| Vector::from(mesh.area_vector(triangle)));
        let axis = Frame::of(normals.flat_map(|normal| [normal, -normal])).axes[0];
        circle(corners(), frame.centre, axis).map(|(point, radius)| Surface::Cylinder { point, axis, radius })
    };
    Some(Surface::Plane { point: frame.centre, normal: frame.axes[0] }).filter(fits).or_else(|| cylinder().filter(fits))
}
