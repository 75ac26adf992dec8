//! What a node's neighbourhood shows of the noise, before there are any faces.

use std::f64::consts::PI;

use nalgebra::{Matrix6, Vector6};
use sfd_cloud::KdTree;
use sfd_cloud::vector::perpendiculars;

use crate::fit::covariance;
use crate::graph::{Graph, LINKS};
use crate::{Surface, Vector};

/// Layers nearer than this to their middle, in spacings, are one surface that was scanned twice.
const OVERLAID: f64 = 0.08;

/// Standard deviations, in spacings.
#[derive(Clone, Copy)]
pub(crate) struct Probe {
    pub node: usize,
    /// About one smooth surface.
    pub roughness: f64,
    /// About the node's own side, if the neighbourhood holds both sides of a thin wall or of a crease.
    pub noise: f64,
}

impl Probe {
    pub fn at(graph: &Graph, node: usize) -> Self {
        let (near, spacing) = (&graph.near[node], graph.spacing[node]);
        let own_side = [node].into_iter().chain(graph.links(node)).filter(|&other| !graph.are_opposed(node, other));
        let ways: Vec<Vector> = own_side.map(|other| (graph.points[other] - graph.points[node]) / spacing).collect();
        let roughness = deviation(&above_quadric(&ways, near.normal)).unwrap_or(near.thickness / spacing);
        // Where the detector looks more coarsely, layers are the sensor's terraces.
        if roughness < OVERLAID || graph.scale[node] > 1.3 * spacing {
            return Self { node, roughness, noise: roughness };
        }
        let flat = flattest_plane(graph, node, &near.links, 8);
        // A scan line lies exactly in a plane too, but that stands across the surface.
        let flat = flat.filter(|(plane, _)| plane.normal(Vector::zeros()).dot(&near.normal).abs() > 0.9);
        let round = deviation(&above_quadric(&own_layer(&ways, &ways, near.normal), near.normal));
        // A few chosen points are far closer to a surface than the noise is.
        let layers = [flat.map(|flat| 12.0 * flat.1 / spacing), round.map(|round| 5.0 * round)];
        Self { node, roughness, noise: layers.into_iter().flatten().fold(roughness, f64::min) }
    }
}

/// The roughness among some `nodes` alone, around each: as a length, and in their own spacings. Noise that is as large as
/// the whole cloud's spacing shows only there.
pub(crate) fn among(graph: &Graph, nodes: &[u32]) -> Vec<[f64; 2]> {
    let places = Vec::from_iter(nodes.iter().map(|&node| graph.points[node as usize].into()));
    let tree = KdTree::new(&places);
    tree.map_nearest(&places, LINKS + 1, |row, near| {
        let way = |&place: &u32| Vector::from(tree.points()[place as usize]) - Vector::from(places[row]);
        let spacing = near.last().map_or(0.0, |last| way(last).norm()) * (PI / LINKS as f64).sqrt();
        let ways = Vec::from_iter(near.iter().map(|place| way(place) / spacing));
        let normal = covariance(ways.iter().copied()).1.axes[0].into();
        let roughness = deviation(&above_quadric(&ways, normal)).unwrap_or(f64::INFINITY);
        [roughness * spacing, roughness]
    })
}

/// The heights, along `normal`, of points near the origin above the quadric that fits them.
pub(crate) fn above_quadric(points: &[Vector], normal: Vector) -> Vec<f64> {
    let axes = perpendiculars(normal.into()).map(Vector::from);
    let row = |point: &Vector| {
        let [x, y] = axes.map(|axis| axis.dot(point));
        Vector6::new(1.0, x, y, x * x, x * y, y * y)
    };
    let (mut matrix, mut right) = (Matrix6::identity() * 1e-9, Vector6::zeros());
    for (row, height) in points.iter().map(|point| (row(point), normal.dot(point))) {
        matrix += row * row.transpose();
        right += row * height;
    }
    let quadric = matrix.cholesky().map_or(Vector6::zeros(), |factors| factors.solve(&right));
    points.iter().map(|point| normal.dot(point) - row(point).dot(&quadric)).collect()
}

/// Those `items` whose points lie on the first one's side of that quadric, as one side of a thin wall does.
pub(crate) fn own_layer<T: Copy>(items: &[T], points: &[Vector], normal: Vector) -> Vec<T> {
    let heights = above_quadric(points, normal);
    items.iter().zip(&heights).filter(|own| own.1 * heights[0] > 0.0).map(|own| *own.0).collect()
}

/// The standard deviation of such heights, if they are enough to tell.
pub(crate) fn deviation(heights: &[f64]) -> Option<f64> {
    let squares: f64 = heights.iter().map(|height| height * height).sum();
    (heights.len() >= 10).then(|| (squares / (heights.len() - 6) as f64).sqrt())
}

/// The plane through a node and two of its nearest `others` that `count` nodes are closest to, and how close.
pub(crate) fn flattest_plane(graph: &Graph, node: usize, others: &[u32], count: usize) -> Option<(Surface, f64)> {
    let point = graph.points[node];
    let ways: Vec<Vector> = others.iter().map(|&other| graph.points[other as usize] - point).collect();
    let pairs = (0..ways.len().min(8)).flat_map(|a| (0..a).map(move |b| (a, b))).filter(|_| ways.len() >= count - 1);
    let mut best: Option<(Surface, f64)> = None;
    for normal in pairs.filter_map(|(a, b)| ways[a].cross(&ways[b]).try_normalize(0.0)) {
        let mut heights = [f64::INFINITY; LINKS];
        heights.iter_mut().zip(&ways).for_each(|(height, way)| *height = way.dot(&normal).abs());
        if best.is_none_or(|best| heights.iter().filter(|&&height| height < best.1).count() >= count - 1) {
            best =
                Some((Surface::Plane { point, normal }, *heights.select_nth_unstable_by(count - 2, f64::total_cmp).1));
        }
    }
    best
}

/// The step of the cubic lattice that the nodes lie on, if they were rounded to one. However that is turned, every
/// squared distance is a whole multiple of the step's square.
pub(crate) fn lattice_step(graph: &Graph) -> Option<f64> {
    let of_node = |&node: &u32| {
        let at = graph.points[node as usize];
        graph.links(node as usize).take(8).map(move |other| (graph.points[other] - at).norm_squared())
    };
    let mut squares: Vec<f64> = graph.shuffled.iter().take(200).flat_map(of_node).collect();
    squares.sort_by(f64::total_cmp);
    // The longest links are those of strays.
    squares.truncate(squares.len() * 3 / 4);
    let same = 2e-3 * squares.last()?;
    let gaps: Vec<f64> = squares.array_windows().map(|[a, b]| b - a).filter(|&gap| gap > same).collect();
    let unit = gaps.iter().copied().min_by(f64::total_cmp).filter(|&unit| unit > 3.0 * same)?;
    gaps.iter().all(|gap| (gap / unit - (gap / unit).round()).abs() < 0.1).then(|| unit.sqrt())
}
