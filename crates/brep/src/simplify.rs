//! Fewer triangles, by collapsing edges under Garland and Heckbert's quadrics. The vertices that stay do not move, so
//! they are still on their surfaces, and the faces keep their borders and junctions.

use nalgebra::Matrix4;

use crate::{FaceMesh, Geometry, NONE, Vector, area_vector};

/// A new triangle's area over its longest side squared, unless the old one was thinner still.
const THINNEST: f64 = 0.004;
/// The cosine of the most that a triangle may be turned from its surface.
const TURNED: f64 = 0.6;

/// Each face's mesh may stray by its `errors`, at a triangle's middle and as a root mean square. Vertices keep their numbers.
pub(crate) fn simplify(mesh: &mut FaceMesh, geometries: &[&Geometry], errors: &[f64]) {
    let mut stars = vec![Vec::with_capacity(8); mesh.vertices.len()];
    for (corners, number) in mesh.triangles.iter().zip(0..) {
        corners.iter().for_each(|&vertex| stars[vertex as usize].push(number));
    }
    let mut own = Simplifier { mesh, geometries, stars, quadrics: Vec::new() };
    let count = own.stars.len() as u32;
    own.quadrics = (0..count).map(|vertex| own.quadric(vertex)).collect();
    let (mut pending, mut rounds, mut fan) = ((0..count).collect::<Vec<_>>(), vec![0; count as usize], Vec::new());
    for round in 1.. {
        // What a collapse has changed waits for the next round, so that the mesh thins evenly.
        for vertex in std::mem::take(&mut pending) {
            if rounds[vertex as usize] == round {
                continue;
            }
            own.fill_fan(vertex, &mut fan);
            if let Some(target) = own.target(vertex, &fan, errors) {
                own.collapse(vertex, target);
                let changed = fan.iter().map(|spoke| spoke.vertex);
                pending.extend(changed.filter(|&other| std::mem::replace(&mut rounds[other as usize], round) != round));
            }
        }
        if pending.is_empty() {
            break;
        }
    }
    let kept = mesh.triangles.iter().zip(&mesh.faces).filter(|own| own.0[0] != NONE);
    (mesh.triangles, mesh.faces) = kept.map(|(&corners, &face)| (corners, face)).unzip();
}

struct Simplifier<'a> {
    mesh: &'a mut FaceMesh,
    geometries: &'a [&'a Geometry],
    /// Each vertex's triangles.
    stars: Vec<Vec<u32>>,
    /// About each vertex itself, so that far coordinates lose no digits.
    quadrics: Vec<Matrix4<f64>>,
}

/// An edge from a vertex to one of its neighbours.
#[derive(Clone, Copy)]
struct Spoke {
    vertex: u32,
    /// The face on its left and on its right, or `NONE` at a rim.
    faces: [u32; 2],
    /// The third corners of those triangles.
    apexes: [u32; 2],
}

impl Spoke {
    fn is_border(&self) -> bool {
        self.faces[0] != self.faces[1]
    }
}

impl Simplifier<'_> {
    fn at(&self, vertex: u32) -> Vector {
        self.mesh.vertices[vertex as usize]
    }

    /// Each of a vertex's triangles, as its face and its other two corners.
    fn star(&self, vertex: u32) -> impl Iterator<Item = (u32, [u32; 2])> {
        self.stars[vertex as usize].iter().map(move |&triangle| {
            let [a, b, c] = self.mesh.triangles[triangle as usize];
            (
                self.mesh.faces[triangle as usize],
                if a == vertex {
                    [b, c]
                } else if b == vertex {
                    [c, a]
                } else {
                    [a, b]
                },
            )
        })
    }

    fn fill_fan(&self, vertex: u32, fan: &mut Vec<Spoke>) {
        fan.clear();
        for ((face, others), side) in self.star(vertex).flat_map(|own| [(own, 0), (own, 1)]) {
            let known = fan.iter().position(|spoke| spoke.vertex == others[side]).unwrap_or_else(|| {
                fan.push(Spoke { vertex: others[side], faces: [NONE; 2], apexes: [NONE; 2] });
                fan.len() - 1
            });
            (fan[known].faces[side], fan[known].apexes[side]) = (face, others[1 - side]);
        }
    }

    /// Of its triangles' planes by their areas, and of planes that stand on its borders.
    fn quadric(&self, vertex: u32) -> Matrix4<f64> {
        let mut sum = Matrix4::zeros();
        for (face, [b, c]) in self.star(vertex) {
            let area = area_vector([vertex, b, c].map(|own| self.at(own)));
            let own = self.geometries[face as usize].measure(self.at(vertex)).map(|own| own.1);
            let Some(normal) = own.or(area.try_normalize(0.0)) else { continue };
            let is_border =
                |&(other, side): &(u32, usize)| !self.star(vertex).any(|own| own.0 == face && own.1[side] == other);
            let across = |(other, _)| (self.at(other) - self.at(vertex)).cross(&normal).try_normalize(0.0);
            for normal in [(b, 1), (c, 0)].into_iter().filter(is_border).filter_map(across).chain([normal]) {
                sum += normal.push(0.0) * normal.push(0.0).transpose() * area.norm();
            }
        }
        sum
    }

    /// The nearest neighbour that a vertex may be moved onto.
    fn target(&self, vertex: u32, fan: &[Spoke], errors: &[f64]) -> Option<u32> {
        let (borders, quadric) = (fan.iter().filter(|spoke| spoke.is_border()).count(), self.quadrics[vertex as usize]);
        let allowed = self.star(vertex).map(|own| errors[own.0 as usize]).fold(0.0, f64::max);
        let limit = allowed * allowed * quadric.fixed_view::<3, 3>(0, 0).trace();
        let way = |spoke: &Spoke| self.at(spoke.vertex) - self.at(vertex);
        let is_cheap = |spoke: &&Spoke| way(spoke).push(1.0).dot(&(quadric * way(spoke).push(1.0))) <= limit;
        let is_free = |spoke: &&Spoke| borders == 0 || (borders == 2 && spoke.is_border());
        let mut spokes: Vec<&Spoke> = fan.iter().filter(is_free).filter(is_cheap).collect();
        spokes.sort_unstable_by(|a, b| way(a).norm_squared().total_cmp(&way(b).norm_squared()));
        let keeps_topology = |spoke: &Spoke| {
            let is_shared = |other: &&Spoke| self.star(spoke.vertex).any(|own| own.1.contains(&other.vertex));
            let is_apex = |other: &Spoke| spoke.apexes.contains(&other.vertex) && !other.is_border();
            (borders > 0 || fan.len() > 3 || self.stars[spoke.vertex as usize].len() > 3)
                && fan.iter().filter(is_shared).all(is_apex)
        };
        spokes
            .into_iter()
            .find(|spoke| self.keeps_shape(vertex, spoke.vertex, allowed) && keeps_topology(spoke))
            .map(|own| own.vertex)
    }

    fn keeps_shape(&self, vertex: u32, target: u32, allowed: f64) -> bool {
        self.star(vertex).filter(|own| !own.1.contains(&target)).all(|(face, [b, c])| {
            let [old, new] = [vertex, target].map(|own| [own, b, c].map(|corner| self.at(corner)));
            let fullness = |corners @ [a, b, c]: [Vector; 3], normal: Vector| {
                area_vector(corners).dot(&normal)
                    / (a - b).norm_squared().max((b - c).norm_squared()).max((c - a).norm_squared())
            };
            let own = self.geometries[face as usize].measure(new.iter().sum::<Vector>() / 3.0);
            let (normal, area) = (own.map_or_else(|| area_vector(old).normalize(), |own| own.1), area_vector(new));
            let (before, after) = (fullness(old, normal), fullness(new, normal));
            let is_near = own.is_none_or(|own| own.0.abs() < allowed);
            (after >= THINNEST && area.dot(&normal) > TURNED * area.norm() && is_near)
                || (before < THINNEST.min(after) && (is_near || before < 0.0))
        })
    }

    fn collapse(&mut self, vertex: u32, target: u32) {
        let shift = Matrix4::new_translation(&(self.at(target) - self.at(vertex)));
        let moved = shift.transpose() * self.quadrics[vertex as usize] * shift;
        self.quadrics[target as usize] += moved;
        for triangle in std::mem::take(&mut self.stars[vertex as usize]) {
            let corners = &mut self.mesh.triangles[triangle as usize];
            if corners.contains(&target) {
                let old = std::mem::replace(corners, [NONE; 3]);
                old.into_iter().for_each(|own| self.stars[own as usize].retain(|&other| other != triangle));
            } else {
                *corners = corners.map(|own| if own == vertex { target } else { own });
                self.stars[target as usize].push(triangle);
            }
        }
    }
}
