//! The nearest place on a mesh, and the side that a point is on.
//!
//! The side comes from Bærentzen and Aanæs's pseudonormals. A triangle's own normal can give the wrong one where the
//! nearest place is on an edge or a vertex.

use rayon::prelude::*;
use sfd_cloud::{Bounds, Mesh, Point, is_finite};

use crate::{Bvh, Vector};

/// So many points are one task. It is fixed, so that ties fall alike on any number of threads.
const RUN: usize = 1024;

/// A mesh that is ready to be measured against.
pub struct Distances {
    bvh: Bvh,
    corners: Vec<[Vector; 3]>,
    /// For each triangle: its own, those of the sides that start at its three corners, and those of the corners.
    normals: Vec<[Vector; 7]>,
    /// Whether each side is an open rim.
    rims: Vec<[bool; 3]>,
}

/// The place on a mesh that is nearest to a point.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Foot {
    /// The place.
    pub at: Vector,
    /// The triangle that it is on.
    pub triangle: usize,
    /// Positive on the side that the triangles are wound to.
    pub distance: f64,
    /// The way in which the distance rises, of unit length.
    pub normal: Vector,
    /// Whether it lies inside the triangle, and not on a side or a corner.
    pub is_inner: bool,
    /// Whether it lies on an open rim of the mesh, so that the point is beside the surface.
    pub is_on_rim: bool,
}

impl Distances {
    /// Indexes a welded mesh whose triangles are all wound to the outside. Those that are not finite are never found.
    pub fn new(mesh: &Mesh) -> Self {
        let corners: Vec<_> = (0..mesh.triangles.len()).map(|number| mesh.corners(number).map(Vector::from)).collect();
        let unit = |&[a, b, c]: &[Vector; 3]| {
            (b - a).cross(&(c - a)).try_normalize(0.0).filter(|normal| normal.sum().is_finite()).unwrap_or_default()
        };
        let (bvh, (normals, rims)) = rayon::join(
            || Bvh::new(&corners),
            || pseudonormals(mesh, &corners, &Vec::from_iter(corners.iter().map(unit))),
        );
        Self { bvh, corners, normals, rims }
    }

    /// The foot of a point, if one is nearer than `reach`.
    pub fn foot(&self, point: Vector, reach: f64) -> Option<Foot> {
        self.foot_among(point, reach, |_| true)
    }

    /// The same on the triangles that are `wanted`.
    pub fn foot_among(&self, point: Vector, reach: f64, wanted: impl Fn(usize) -> bool) -> Option<Foot> {
        let squared = |triangle: usize| if wanted(triangle) { self.squared(triangle, point) } else { f64::INFINITY };
        let (triangle, _) = self.bvh.nearest_squared(point, reach * reach, squared)?;
        Some(self.foot_on(triangle, point))
    }

    fn squared(&self, triangle: usize, point: Vector) -> f64 {
        (nearest(self.corners[triangle], point).0 - point).norm_squared()
    }

    fn foot_on(&self, triangle: usize, point: Vector) -> Foot {
        let (at, part) = nearest(self.corners[triangle], point);
        let (way, outward) = (point - at, self.normals[triangle][part]);
        let sign = if way.dot(&outward) < 0.0 { -1.0 } else { 1.0 };
        let normal = way.try_normalize(0.0).filter(|_| part > 0).map_or(self.normals[triangle][0], |way| way * sign);
        let rims = self.rims[triangle];
        let is_on_rim = part > 0 && (rims[(part - 1) % 3] || (part > 3 && rims[(part + 1) % 3]));
        Foot { at, triangle, distance: sign * way.norm(), normal, is_inner: part == 0, is_on_rim }
    }

    /// What `each` makes of every point's row and foot, in parallel. A point that is not finite has no foot.
    pub fn map_feet<T: Send>(&self, points: &[Point], each: impl Fn(usize, Option<Foot>) -> T + Sync) -> Vec<T> {
        // Along the curve a point is near the last, whose triangle then rules out most of the others at once.
        let order = along_curve(points);
        let found = order.par_chunks(RUN).flat_map_iter(|rows| {
            rows.iter().scan(None, |last: &mut Option<usize>, &row| {
                let point = Vector::from(points[row as usize]);
                let limit = last.map_or(f64::INFINITY, |triangle| self.squared(triangle, point));
                let nearer = self.bvh.nearest_squared(point, limit, |triangle| self.squared(triangle, point));
                *last = nearer.map(|(triangle, _)| triangle).or(last.filter(|_| limit.is_finite()));
                Some(last.map(|triangle| triangle as u32))
            })
        });
        let mut triangles = vec![None; points.len()];
        order.iter().zip(found.collect::<Vec<_>>()).for_each(|(&row, triangle)| triangles[row as usize] = triangle);
        let foot = |row: usize| triangles[row].map(|triangle| self.foot_on(triangle as usize, points[row].into()));
        (0..points.len()).into_par_iter().with_min_len(RUN).map(|row| each(row, foot(row))).collect()
    }

    /// A triangle's unit normal, or zeros.
    pub fn normal(&self, triangle: usize) -> Vector {
        self.normals[triangle][0]
    }
}

/// The finite rows, in the order of Morton's curve.
fn along_curve(points: &[Point]) -> Vec<u32> {
    /// Cells along a side, in bits.
    const BITS: u32 = 10;
    let Bounds { min, max } = Bounds::of(points).unwrap_or_default();
    let cells = f64::from(1 << BITS) / (Vector::from(max) - Vector::from(min)).max();
    let spread: [u64; 1 << BITS] =
        std::array::from_fn(|cell| (0..BITS).map(|bit| (cell as u64 >> bit & 1) << (3 * bit)).sum());
    let key = |(row, point): (usize, &Point)| {
        let part = |axis: usize| spread[(((point[axis] - min[axis]) * cells) as usize).min(spread.len() - 1)] << axis;
        is_finite(point).then(|| (part(0) | part(1) | part(2)) << 32 | row as u64)
    };
    let mut keys: Vec<u64> = points.par_iter().enumerate().filter_map(key).collect();
    keys.par_sort_unstable();
    keys.into_iter().map(|key| key as u32).collect()
}

fn pseudonormals(mesh: &Mesh, corners: &[[Vector; 3]], units: &[Vector]) -> (Vec<[Vector; 7]>, Vec<[bool; 3]>) {
    let (mut at_vertices, mut sides) = (vec![Vector::zeros(); mesh.vertices.len()], Vec::new());
    for (triangle, vertices) in mesh.triangles.iter().enumerate().filter(|own| units[own.0] != Vector::zeros()) {
        for corner in 0..3 {
            let [own, next, last] = [0, 1, 2].map(|step| corners[triangle][(corner + step) % 3]);
            let (from, to) = (vertices[corner], vertices[(corner + 1) % 3]);
            at_vertices[from as usize] += units[triangle] * (next - own).angle(&(last - own));
            sides.push((u64::from(from.min(to)) << 32 | u64::from(from.max(to)), triangle as u32, corner as u32));
        }
    }
    sides.sort_unstable_by_key(|side| side.0);
    let of_triangle = |(vertices, &own): (&[u32; 3], &Vector)| {
        let [a, b, c] = vertices.map(|vertex| at_vertices[vertex as usize]);
        [own, own, own, own, a, b, c]
    };
    let mut normals: Vec<_> = mesh.triangles.iter().zip(units).map(of_triangle).collect();
    let mut rims = vec![[false; 3]; units.len()];
    for shared in sides.chunk_by(|a, b| a.0 == b.0) {
        let sum = shared.iter().map(|side| units[side.1 as usize]).sum();
        for &(_, triangle, corner) in shared {
            normals[triangle as usize][1 + corner as usize] = sum;
            rims[triangle as usize][corner as usize] = shared.len() == 1;
        }
    }
    (normals, rims)
}

/// The nearest place of a triangle, and its part: 0 inside, 1 to 3 on a side, and 4 to 6 at a corner.
#[inline(always)]
fn nearest([a, b, c]: [Vector; 3], point: Vector) -> (Vector, usize) {
    let (ab, ac, way) = (b - a, c - a, point - a);
    let (along_b, along_c, bb, bc, cc) = (ab.dot(&way), ac.dot(&way), ab.dot(&ab), ab.dot(&ac), ac.dot(&ac));
    let (u, v, whole) = (cc * along_b - bc * along_c, bb * along_c - bc * along_b, bb * cc - bc * bc);
    if u > 0.0 && v > 0.0 && u + v < whole {
        return (a + (ab * u + ac * v) / whole, 0);
    }
    let on_side = |side: usize, from: Vector, along: Vector, dot: f64, squared: f64| match dot {
        _ if dot <= 0.0 => (from, 4 + side),
        _ if dot >= squared => (from + along, 4 + (side + 1) % 3),
        _ => (from + along * (dot / squared), 1 + side),
    };
    let sides = [
        on_side(0, a, ab, along_b, bb),
        on_side(1, b, c - b, along_c - along_b + bb - bc, bb + cc - 2.0 * bc),
        on_side(2, c, -ac, cc - along_c, cc),
    ];
    let [first, second, third] = sides.map(|foot| (foot.0 - point).norm_squared());
    sides[if first <= second.min(third) { 0 } else { 1 + usize::from(third < second) }]
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;

    /// A sliver of a tetrahedron: beyond its acute edges, the nearest triangle's normal often points the wrong way.
    #[test]
    fn distances_and_sides_agree_with_dense_samples_and_half_spaces() {
        let vertices = vec![[0.0; 3], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.3, 0.3, 0.08]];
        let mesh = Mesh { vertices, triangles: vec![[0, 2, 1], [0, 1, 3], [1, 2, 3], [2, 0, 3]] };
        let (distances, mut random) = (Distances::new(&mesh), sfd_cloud::seeded(0, "distances"));
        let samples = sfd_cloud::KdTree::new(&mesh.sample(100_000, &mut random));
        let mut inside = 0;
        for _ in 0..2000 {
            let point = Vector::from([(-0.3, 1.2), (-0.3, 1.2), (-0.05, 0.1)].map(|(a, b)| random.random_range(a..b)));
            let foot = distances.foot(point, f64::INFINITY).unwrap();
            let is_behind = |own: usize| distances.normal(own).dot(&(point - distances.corners[own][0])) < 0.0;
            let excess = samples.nearest(point.into(), 1)[0].1 - foot.distance.abs();
            assert!((-1e-12..0.012).contains(&excess) && (foot.distance < 0.0) == (0..4).all(is_behind), "{foot:?}");
            assert!((foot.at + foot.normal * foot.distance - point).norm() < 1e-12 && !foot.is_on_rim);
            inside += usize::from(foot.distance < 0.0);
        }
        assert!(inside > 30);
    }

    #[test]
    fn many_feet_at_once_are_those_of_each_point() {
        let mut random = sfd_cloud::seeded(0, "feet");
        let mut point = || [(); 3].map(|()| random.random_range(-1.0..1.0));
        let vertices = Vec::from_iter((0..600).map(|_| point()));
        let distances = Distances::new(&Mesh {
            vertices,
            triangles: (0..200).map(|it| [3 * it, 3 * it + 1, 3 * it + 2]).collect(),
        });
        let mut points = Vec::from_iter((0..3 * RUN).map(|_| point()));
        points[..3].copy_from_slice(&[[f64::NAN; 3], [1e300; 3], [50.0, 0.0, 0.0]]);
        let each = Vec::from_iter(points.iter().map(|&point| distances.foot(point.into(), f64::INFINITY)));
        assert_eq!(distances.map_feet(&points, |_, foot| foot), each);
    }

    #[test]
    fn a_point_beside_an_open_mesh_is_on_its_rim() {
        let vertices = vec![[0.0; 3], [1.0, 0.0, 0.0], [1.0, 1.0, 0.0], [0.0, 1.0, 0.0]];
        let distances = Distances::new(&Mesh { vertices, triangles: vec![[0, 1, 2], [0, 2, 3]] });
        let points = [[0.5, 0.5, 1.0], [2.0, 0.5, 0.0], [-1.0, -1.0, 0.0], [f64::NAN; 3]];
        let on_rim = distances.map_feet(&points, |_, foot| foot.map(|foot| foot.is_on_rim));
        assert_eq!(on_rim, [Some(false), Some(true), Some(true), None]);
    }
}
