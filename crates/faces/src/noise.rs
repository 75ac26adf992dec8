//! How far points stray from their surface.

use std::f64::consts::PI;

use nalgebra::{Matrix6, Vector6};
use rayon::prelude::*;
use sfd_cloud::vector::distance;
use sfd_cloud::{KdTree, Point};

use crate::fit::quantile;
use crate::graph::{Graph, LINKS};
use crate::{Surface, Vector, rounding};

/// The noise is measured at one node in so many.
const PROBED: usize = 8;
/// Each probe's is a low quantile over this many probes, most of which lie away from creases.
const REGION: usize = 48;
/// A tolerance is this many of those.
pub(crate) const DEVIATIONS: f64 = 2.7;
/// The least tolerance, in spacings. It covers the facets of a fine mesh.
const LEAST: f64 = 0.03;
/// The least tolerance as a share of what the detector's spacing exceeds the cloud's by. A detector that looks more
/// coarsely has seen bumps or terraces, which are too wide to show among neighbours.
const BUMPS: f64 = 0.4;
/// The least tolerance, in standard deviations of a rounding. It is just over a step, so as to reach the next terrace.
pub(crate) const TERRACES: f64 = 3.7;
/// A volume with more noise than this, in spacings, is no surface.
const FOLIAGE: f64 = 0.42;
/// Probes that reach less far than this share of what they would on a surface fill a volume.
const VOLUME: f64 = 0.8;

/// Sets each node's tolerance, whether the cloud is clean, and the noise that rounding has added.
pub(crate) fn measure(graph: &mut Graph) {
    let probes = &graph.shuffled[..graph.len().div_ceil(PROBED)];
    let tree = KdTree::new(&probes.iter().map(|&node| graph.points[node as usize].into()).collect::<Vec<Point>>());
    let nodes: Vec<usize> = tree.rows().iter().map(|&row| probes[row as usize] as usize).collect();
    let measured: Vec<f64> = nodes.par_iter().map(|&node| roughness(graph, node) / graph.spacing[node]).collect();

    // The two sides of a thin wall look like noise, but some neighbours then lie exactly in a plane. So does a laser's
    // scan line, but that plane stands across the surface.
    let is_exact = |&(&node, &roughness): &(&usize, &f64)| {
        let (near, tolerance) = (&graph.near[node], 0.002 * graph.spacing[node]);
        let is_layer = |(plane, count): (Surface, usize)| {
            count >= 8 && plane.normal(Vector::zeros()).dot(&near.normal).abs() > 0.9
        };
        let is_coarsened = graph.scale[node] > 1.3 * graph.spacing[node];
        !is_coarsened && (roughness < 0.01 || consensus(graph, node, &near.links, tolerance).is_some_and(is_layer))
    };
    // A regular grid on a clean solid is a lattice too, but is rough only at its creases.
    let rough = nodes.iter().zip(&measured).filter(|&(&node, &roughness)| roughness > LEAST && !graph.sharp[node]);
    let step = rounding::step(graph).filter(|_| 4 * rough.count() > nodes.len());
    let rounding = step.map_or(0.0, |step| step / 12f64.sqrt());
    let is_clean = step.is_none() && 5 * nodes.par_iter().zip(&measured).filter(is_exact).count() > 2 * nodes.len();

    let regional = tree.map_nearest(tree.points(), REGION, |probe, near| {
        let noise =
            quantile(near.iter().map(|&other| measured[other as usize]), 0.3).filter(|_| !is_clean).unwrap_or(0.0);
        let spacing = near.iter().map(|&other| graph.spacing[nodes[other as usize]]).sum::<f64>() / near.len() as f64;
        let radius = distance(tree.points()[probe], tree.points()[near[near.len() - 1] as usize]) / spacing;
        // A thin wall is as rough as foliage, but spreads out like any surface.
        let is_volume = radius < VOLUME * ((PROBED * near.len()) as f64 / PI).sqrt();
        (noise < if is_volume { FOLIAGE } else { 1.6 * FOLIAGE }).then_some(noise)
    });
    let points: Vec<Point> = graph.points.iter().map(|&point| point.into()).collect();
    graph.tolerance = tree.map_nearest(&points, 1, |node, nearest| {
        let (noise, spacing) = (regional[nearest[0] as usize], graph.spacing[node]);
        let bumps = if is_clean { 0.0 } else { BUMPS * (graph.scale[node] - spacing) };
        let tolerance =
            noise.map(|noise| ((DEVIATIONS * noise).max(LEAST) * spacing).max(bumps).max(TERRACES * rounding));
        tolerance.filter(|tolerance| tolerance.is_normal() && !graph.near[node].is_thread).unwrap_or(0.0)
    });
    (graph.is_clean, graph.rounding) = (is_clean, rounding);
}

/// The standard deviation of a node's neighbours about a quadric.
fn roughness(graph: &Graph, node: usize) -> f64 {
    let (normal, spacing) = (graph.near[node].normal, graph.spacing[node]);
    let across = normal.cross(&Vector::ith(normal.abs().imin(), 1.0)).normalize();
    let (mut matrix, mut right, mut total) = (Matrix6::identity() * 1e-9, Vector6::zeros(), 0.0);
    for other in graph.links(node).chain([node]) {
        let way = (graph.points[other] - graph.points[node]) / spacing;
        let [x, y, z] = [across, normal.cross(&across), normal].map(|axis| axis.dot(&way));
        let row = Vector6::new(1.0, x, y, x * x, x * y, y * y);
        matrix += row * row.transpose();
        right += row * z;
        total += z * z;
    }
    let explained = matrix.cholesky().map_or(0.0, |factors| factors.solve(&right).dot(&right));
    ((total - explained).max(0.0) / (LINKS + 1 - 6) as f64).sqrt() * spacing
}

/// The plane through a node and two of its nearest `others` that most of them lie in, and how many that is.
pub(crate) fn consensus(graph: &Graph, node: usize, others: &[u32], tolerance: f64) -> Option<(Surface, usize)> {
    let point = graph.points[node];
    let ways: Vec<Vector> = others.iter().map(|&other| graph.points[other as usize] - point).collect();
    let pairs = (0..ways.len().min(8)).flat_map(|a| (0..a).map(move |b| (a, b)));
    let normals = pairs.filter_map(|(a, b)| ways[a].cross(&ways[b]).try_normalize(0.0));
    let count = |normal: &Vector| ways.iter().filter(|way| way.dot(normal).abs() < tolerance).count();
    normals.map(|normal| (Surface::Plane { point, normal }, 1 + count(&normal))).max_by_key(|plane| plane.1)
}
