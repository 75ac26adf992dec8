//! The loops around a plane's nodes: the edge of their alpha shape.

use delaunator::{EMPTY, next_halfedge, triangulate};
use sfd_cloud::Groups;
use sfd_faces::Node;

use super::area;
use crate::Vector;
use crate::primitive::plane_axes;

/// An empty circle of this many spacings is a gap. Random points leave one by chance about once in ten million.
const ALPHA: f64 = 2.5;

/// A closed run of nodes, laid in their plane, with the face on its left as seen against the normal.
pub(super) struct Ring {
    pub nodes: Vec<Node>,
    /// The connected part of the face that it bounds.
    pub island: usize,
    /// Negative around an opening.
    pub area: f64,
}

impl Ring {
    /// Its area in square spacings.
    pub fn size(&self) -> f64 {
        self.area * self.nodes.len() as f64 / self.nodes.iter().map(|node| node.spacing.powi(2)).sum::<f64>()
    }
}

/// The largest first, and openings last.
pub(super) fn rings(nodes: &[Node], origin: Vector, normal: Vector) -> Vec<Ring> {
    let Some(unit) = nodes.first().map(|node| node.spacing) else { return Vec::new() };
    // The triangles come clockwise, so the chart is a mirror image.
    let [y, x] = plane_axes(normal);
    let chart =
        |node: &Node| delaunator::Point { x: x.dot(&(node.at - origin)) / unit, y: y.dot(&(node.at - origin)) / unit };
    let mesh = triangulate(&nodes.iter().map(chart).collect::<Vec<_>>());
    let flat = |node: usize| nodes[node].at - normal * normal.dot(&(nodes[node].at - origin));
    let is_small = |corners: &[usize; 3]| {
        let [a, b, c] = corners.map(flat);
        let radius = (b - a).norm() * (c - b).norm() * (a - c).norm() / (2.0 * (b - a).cross(&(c - a)).norm());
        radius < ALPHA * corners.iter().map(|&node| nodes[node].spacing).fold(0.0, f64::max)
    };
    let kept: Vec<bool> = mesh.triangles.as_chunks().0.iter().map(is_small).collect();
    let spacings = spacings(&mesh.triangles, &kept, &(0..nodes.len()).map(flat).collect::<Vec<_>>());
    let is_inner = |edge: usize| mesh.halfedges[edge] != EMPTY && kept[mesh.halfedges[edge] / 3];
    let edges = || (0..mesh.triangles.len()).filter(|edge| kept[edge / 3]);
    let mut islands = Groups::new(kept.len());
    edges().filter(|&edge| is_inner(edge)).for_each(|edge| islands.unite(edge / 3, mesh.halfedges[edge] / 3));

    let (mut walked, mut rings) = (vec![false; mesh.triangles.len()], Vec::new());
    for first in edges().filter(|&edge| !is_inner(edge)) {
        let (mut edge, mut ring) = (first, Vec::new());
        while !std::mem::replace(&mut walked[edge], true) {
            let node = mesh.triangles[edge];
            ring.push(Node { at: flat(node), spacing: spacings[node].min(nodes[node].spacing), ..nodes[node] });
            edge = next_halfedge(edge);
            while is_inner(edge) {
                edge = next_halfedge(mesh.halfedges[edge]);
            }
        }
        if !ring.is_empty() {
            let area = area(&ring.iter().map(|node| node.at.into()).collect::<Vec<_>>(), normal);
            rings.push(Ring { nodes: ring, island: islands.of(first / 3), area });
        }
    }
    rings.sort_by(|a, b| b.area.total_cmp(&a.area));
    rings
}

/// Each node's spacing, from the `kept` triangles around it. Its neighbours would give too wide a one at a rim.
fn spacings(triangles: &[usize], kept: &[bool], points: &[Vector]) -> Vec<f64> {
    let triangles =
        || triangles.as_chunks::<3>().0.iter().zip(kept).filter(|triangle| *triangle.1).map(|triangle| triangle.0);
    let averaged = |value: &dyn Fn([usize; 3]) -> f64| {
        let mut sums = vec![(0.0, 0.0); points.len()];
        for &corners in triangles() {
            let value = value(corners);
            corners.iter().for_each(|&node| sums[node] = (sums[node].0 + value, sums[node].1 + 1.0));
        }
        sums.into_iter().map(|(sum, count)| sum / count).collect::<Vec<f64>>()
    };
    let areas = averaged(&|[a, b, c]| (points[b] - points[a]).cross(&(points[c] - points[a])).norm());
    let areas =
        (0..6).fold(areas, |areas, _| averaged(&|corners| corners.iter().map(|&node| areas[node]).sum::<f64>() / 3.0));
    areas.into_iter().map(f64::sqrt).collect()
}
