//! The convex hull of a cloud: roughly, the space that it covers.

use std::f64::consts::PI;

use sfd_cloud::Point;
use sfd_cloud::vector::{add, cross, dot, scale, sub};

/// The hull has a vertex for each of this many directions.
const DIRECTIONS: usize = 200;

/// Planes, each as an outward normal and its product with the plane's points.
pub(super) struct Hull(Vec<(Point, f64)>);

impl Hull {
    /// The hull of the outermost `points`, each pushed out by `margin`. So even a flat cloud's has a volume, and no
    /// three vertices are in line.
    pub fn new(points: &[Point], margin: f64) -> Self {
        let vertex = |number: usize| {
            let height = 1.0 - (2 * number + 1) as f64 / DIRECTIONS as f64;
            let (sine, cosine) = (number as f64 * PI * (3.0 - 5f64.sqrt())).sin_cos();
            let across = (1.0 - height * height).sqrt();
            let direction = [across * cosine, across * sine, height];
            let outermost = points.iter().max_by(|&&a, &&b| dot(a, direction).total_cmp(&dot(b, direction)));
            add(outermost.copied().unwrap_or_default(), scale(direction, margin))
        };
        let vertices: Vec<Point> = (0..DIRECTIONS).map(vertex).collect();
        let plane = |triangle: &[usize; 3]| {
            let [a, b, c] = triangle.map(|corner| vertices[corner]);
            let normal = cross(sub(b, a), sub(c, a));
            (normal, dot(normal, a))
        };
        // Each vertex replaces the triangles that it sees by a fan to their outline.
        let mut triangles = vec![[0, 1, 2], [0, 2, 1]];
        for (number, &vertex) in vertices.iter().enumerate().skip(3) {
            let seen = triangles.extract_if(.., |triangle| is_outside(vertex, &plane(triangle)));
            let edges: Vec<[usize; 2]> = seen.flat_map(|[a, b, c]| [[a, b], [b, c], [c, a]]).collect();
            triangles.extend(edges.iter().filter(|&&[a, b]| !edges.contains(&[b, a])).map(|&[a, b]| [a, b, number]));
        }
        Self(triangles.iter().map(plane).collect())
    }

    pub fn holds(&self, point: Point) -> bool {
        !self.0.iter().any(|plane| is_outside(point, plane))
    }
}

fn is_outside(point: Point, &(normal, offset): &(Point, f64)) -> bool {
    dot(normal, point) > offset
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;

    #[test]
    fn the_hull_of_a_simplex_holds_its_inside_and_nothing_past_the_margin() {
        let mut random = sfd_cloud::seeded(0, "hull");
        for height in [1.0, 0.0] {
            let hull = Hull::new(&[[0.0; 3], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, height]], 0.01);
            for _ in 0..2000 {
                let [x, y, z] = [(); 3].map(|()| random.random_range(-0.2..1.0f64));
                let z = z * height;
                let depth = x.min(y).min(z).min((1.0 - x - y - z) / 3f64.sqrt());
                assert!((-0.01..0.0).contains(&depth) || hull.holds([x, y, z]) == (depth >= 0.0), "{x} {y} {z}");
                assert!(!hull.holds([x, y, height + 0.011]));
            }
        }
    }
}
