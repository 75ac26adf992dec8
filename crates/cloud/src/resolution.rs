//! Whether a mesh's vertices make a cloud, and how many samples of its surface do.

use crate::vector::{cross, distance, dot, scale, sub};
use crate::{KdTree, Mesh, Point, seeded};

/// Fewer vertices are no cloud, unless they are all that a scan has.
const FEWEST_VERTICES: usize = 2_000;
/// No scan is reduced to fewer.
const FEWEST_SCANNED: usize = 500;
/// Triangles that fold by under this many radians lie in one plane, but for the rounding of their coordinates.
const COPLANAR: f64 = 1e-4;
/// A triangle is large if a side is this many times the spacing that the vertices would have if spread evenly.
/// A scan's triangles are so alike that far less shows that it was reduced.
const LARGE: f64 = 5.0;
const LARGE_IN_SCANS: f64 = 2.25;
/// A scan is bare where it has no vertex within this share of that spacing.
const BARE: f64 = 0.9;
/// The spacings that a wall or a slot needs for its two creases to be told apart.
const ACROSS: f64 = 4.0;
/// The share of the surface that may be thinner than that.
const THINNER: f64 = 0.02;
const PROBES: usize = 2_000;

impl Mesh {
    /// The samples that [`Mesh::surface`] takes of a part that is nowhere thin.
    pub const USUAL_SAMPLES: usize = 100_000;
    /// The most that it takes unless it is told to.
    pub const MOST_SAMPLES: usize = 2_000_000;

    /// Whether the vertices of a welded mesh leave much of its surface bare, or are a CAD export's and too few.
    pub fn is_coarse(&self) -> bool {
        let (area, vertices) = (self.area(), self.vertices_on_faces());
        // A cloud may have a few faces.
        if 2 * vertices < self.vertices.len() || !area.is_normal() {
            return false;
        }
        let is_bare = |large: f64| {
            let longest = large * (area / vertices as f64).sqrt();
            self.area_where(|triangle| self.sides(triangle).into_iter().any(|side| side > longest)) > area / 3.0
        };
        is_bare(LARGE)
            || (is_bare(LARGE_IN_SCANS) && self.is_scanned())
            || (vertices < FEWEST_VERTICES && !self.is_scanned())
    }

    /// Whether a welded mesh was measured. Most of a CAD export's triangles lie in one plane with a neighbour, on
    /// cylinders and cones too, and few of a scan's do.
    pub fn is_scanned(&self) -> bool {
        let sides = |(&[a, b, c], triangle): (&[u32; 3], usize)| {
            [[a, b], [b, c], [c, a]].map(|[from, to]| ([from.min(to), from.max(to)], triangle))
        };
        let mut sides: Vec<_> = self.triangles.iter().zip(0..).flat_map(sides).collect();
        sides.sort_unstable();
        let mut is_exact = vec![false; self.triangles.len()];
        for &[(_, a), (_, b)] in sides.array_windows().filter(|[first, second]| first.0 == second.0) {
            let fold = cross(self.normal(a), self.normal(b));
            if dot(fold, fold) < COPLANAR.powi(2) {
                (is_exact[a], is_exact[b]) = (true, true);
            }
        }
        self.vertices_on_faces() >= FEWEST_SCANNED && self.area_where(|triangle| is_exact[triangle]) < self.area() / 2.0
    }

    fn vertices_on_faces(&self) -> usize {
        self.used_vertices().into_iter().filter(|&used| used).count()
    }

    fn sides(&self, triangle: usize) -> [f64; 3] {
        let [a, b, c] = self.corners(triangle);
        [distance(a, b), distance(b, c), distance(c, a)]
    }

    fn area_where(&self, is_chosen: impl Fn(usize) -> bool) -> f64 {
        (0..self.triangles.len()).filter(|&triangle| is_chosen(triangle)).map(|triangle| self.area_of(triangle)).sum()
    }

    /// Points that stand for the surface: `count` samples, or else a scan's vertices with samples where it is bare, or
    /// as many samples as a CAD export's thin walls and slots need. Each comes with its triangle. None if it has no area.
    pub fn surface(&self, count: Option<usize>, seed: u64) -> Option<Vec<(Point, usize)>> {
        let draw = |count: usize| self.sample_triangles(count, &mut seeded(seed, "surface"));
        let samples = match count {
            Some(count) => draw(count),
            None if self.is_scanned() => self.vertices_among(draw(8 * self.vertices.len())),
            None => draw(self.samples_needed()),
        };
        (!samples.is_empty()).then_some(samples)
    }

    /// The vertices, and a Poisson-disc choice of the `samples` that are far from them. More would show a scan's facets
    /// as creases, and its flat triangles as exact planes.
    fn vertices_among(&self, samples: Vec<(Point, usize)>) -> Vec<(Point, usize)> {
        let mut owners = vec![None; self.vertices.len()];
        for (corners, triangle) in self.triangles.iter().zip(0..).filter(|own| self.area_of(own.1).is_normal()) {
            corners.iter().for_each(|&vertex| owners[vertex as usize] = Some(triangle));
        }
        let mut all = Vec::from_iter(self.vertices.iter().zip(owners).filter_map(|(&at, on)| Some((at, on?))));
        let (vertices, radius) = (all.len(), BARE * (self.area() / all.len() as f64).sqrt());
        all.extend(samples);
        let tree = KdTree::new(&Vec::from_iter(all.iter().map(|&(point, _)| point)));
        let (mut is_covered, mut kept) = (vec![false; all.len()], Vec::new());
        for (row, (point, triangle)) in all.into_iter().enumerate() {
            if row < vertices || !is_covered[row] {
                tree.each_within(point, radius, |place, _| is_covered[tree.rows()[place as usize] as usize] = true);
                kept.push((point, triangle));
            }
        }
        kept
    }

    fn samples_needed(&self) -> usize {
        let (area, samples) = (self.area(), self.sample_triangles(Self::USUAL_SAMPLES, &mut seeded(0, "thickness")));
        let tree = KdTree::new(&samples.iter().map(|&(point, _)| point).collect::<Vec<_>>());
        let reach = ACROSS * (area / Self::USUAL_SAMPLES as f64).sqrt();
        let thickness = |&(point, triangle): &(Point, usize)| {
            let (normal, mut nearest) = (self.normal(triangle), (f64::INFINITY, f64::INFINITY));
            tree.each_within(point, 1.5 * reach, |place, squared| {
                let (other, its_triangle) = samples[tree.rows()[place as usize] as usize];
                if squared < nearest.0 && dot(normal, self.normal(its_triangle)) < -0.98 {
                    nearest = (squared, dot(normal, sub(other, point)).abs());
                }
            });
            // Faces that touch, or the two sides of a surface, have nothing between them to resolve.
            if nearest.1 < 0.005 * reach { f64::INFINITY } else { nearest.1 }
        };
        let mut thicknesses: Vec<f64> = samples.iter().take(PROBES).map(thickness).collect();
        thicknesses.sort_by(f64::total_cmp);
        let thin = thicknesses.get((THINNER * PROBES as f64) as usize).copied().unwrap_or(f64::INFINITY);
        ((area * (ACROSS / thin).powi(2)).round() as usize).clamp(Self::USUAL_SAMPLES, Self::MOST_SAMPLES)
    }

    fn normal(&self, triangle: usize) -> Point {
        let [a, b, c] = self.corners(triangle);
        scale(cross(sub(b, a), sub(c, a)), 0.5 / self.area_of(triangle))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Adds a box whose sides are cut into `across` × `along` rectangles.
    fn with_box(mut mesh: Mesh, corner: Point, size: Point, [across, along]: [u32; 2]) -> Mesh {
        for (axis, side) in (0..3).flat_map(|axis| [(axis, 0), (axis, 1)]) {
            let first = mesh.vertices.len() as u32;
            for (i, j) in (0..=across).flat_map(|i| (0..=along).map(move |j| (i, j))) {
                let mut unit = [f64::from(side), f64::from(i) / f64::from(across), f64::from(j) / f64::from(along)];
                unit.swap(1, 2 - side as usize);
                unit.rotate_right(axis);
                mesh.vertices.push([0, 1, 2].map(|axis| corner[axis] + size[axis] * unit[axis]));
                let (at, below) = (first + i * (along + 1) + j, along + 1);
                if i < across && j < along {
                    mesh.triangles.extend([[at, at + below, at + 1], [at + 1, at + below, at + below + 1]]);
                }
            }
        }
        mesh
    }

    fn block(size: Point, cuts: [u32; 2]) -> Mesh {
        with_box(Mesh::default(), [0.0; 3], size, cuts)
    }

    #[test]
    fn few_vertices_or_long_triangles_are_coarse() {
        assert!(block([1.0; 3], [1, 1]).is_coarse() && block([1.0; 3], [1, 500]).is_coarse());
        let fine = block([1.0; 3], [30, 30]);
        assert!(!fine.is_coarse() && !with_box(fine.clone(), [2.0; 3], [0.3; 3], [1, 1]).is_coarse());
        assert!(!Mesh { triangles: vec![[0, 1000, 2000]], ..fine }.is_coarse());
    }

    fn measured(mut mesh: Mesh) -> Mesh {
        let error = |[x, y, z]: Point| 1e-3 * (900.0 * x * y + 700.0 * y * z + 500.0 * z * x).sin();
        mesh.vertices.iter_mut().for_each(|vertex| *vertex = vertex.map(|value| value + error(*vertex)));
        mesh
    }

    #[test]
    fn a_scan_keeps_its_vertices_and_gains_samples_only_where_it_is_bare() {
        let scan = measured(with_box(block([1.0; 3], [20, 20]), [2.0; 3], [1.0; 3], [4, 4]));
        assert!(scan.is_scanned() && scan.is_coarse());
        let points = Vec::from_iter(scan.surface(None, 0).unwrap().into_iter().map(|(point, _)| point));
        let (vertices, added) = points.split_at(scan.vertices.len());
        assert!(vertices == scan.vertices && added.iter().all(|point| point[0] > 1.9));
        let (tree, spacing) = (KdTree::new(&points), (scan.area() / vertices.len() as f64).sqrt());
        assert!(scan.sample(2000, &mut seeded(1, "probes")).iter().all(|&at| tree.nearest(at, 1)[0].1 < 1.5 * spacing));
    }

    #[test]
    fn an_evenly_reduced_scan_is_not_coarse() {
        let reduced = block([1.0; 3], [15, 15]);
        assert!(reduced.is_coarse() && !measured(reduced).is_coarse() && measured(block([1.0; 3], [2, 2])).is_coarse());
    }

    #[test]
    fn thin_parts_get_more_samples_up_to_the_limit() {
        let needed = |size| block(size, [1, 1]).samples_needed();
        assert_eq!(needed([300.0, 200.0, 50.0]), Mesh::USUAL_SAMPLES);
        assert_eq!(needed([300.0, 200.0, 2.0]), 122_000 * 4);
        assert_eq!(needed([300.0, 200.0, 0.1]), Mesh::MOST_SAMPLES);
        let cube = block([100.0; 3], [1, 1]);
        let with_fin = with_box(cube.clone(), [100.0, 50.0, 0.0], [40.0, 1.0, 100.0], [1, 1]);
        assert_eq!(with_fin.samples_needed(), 68_280 * 16);
        assert_eq!(with_box(cube, [100.0, 0.0, 0.0], [100.0; 3], [1, 1]).samples_needed(), Mesh::USUAL_SAMPLES);
        assert_eq!(Mesh::default().surface(None, 0), None);
    }
}
