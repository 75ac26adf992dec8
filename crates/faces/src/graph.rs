//! The points that faces are grown on, each linked to its neighbours.

use std::f64::consts::PI;

use rayon::prelude::*;
use sfd_cloud::vector::distance;
use sfd_cloud::{KdTree, Point};

use crate::fit::{Sample, covariance, subsample};
use crate::tolerance::{Source, Tolerance, tolerances};
use crate::{Kinds, Labelled, Outside, Settings, Vector};

/// The neighbours of a node.
pub(crate) const LINKS: usize = 20;
/// A sensor that smooths moves the points on a crease by about this many spacings.
const ROUNDING: f64 = 0.52;

/// A node's neighbours, nearest first, and the plane through them.
#[derive(Clone, Copy)]
pub(crate) struct Neighbourhood {
    pub links: [u32; LINKS],
    pub normal: Vector,
    /// The root mean square distance from the plane.
    pub thickness: f64,
    /// Whether they lie along a line, as a wire's do, and show no surface.
    pub is_thread: bool,
}

/// Every vector has one entry a node.
pub(crate) struct Graph {
    /// A node's number is its place in this.
    pub tree: KdTree,
    pub points: Vec<Vector>,
    /// The given direction out of the material, of unit length, or zeros.
    pub outward: Vec<Vector>,
    pub near: Vec<Neighbourhood>,
    pub spacing: Vec<f64>,
    pub tolerance: Vec<Tolerance>,
    /// The spacing that the detector worked at, or the node's own if that is wider.
    pub scale: Vec<f64>,
    pub sharp: Vec<bool>,
    pub boundary: Vec<bool>,
    /// The nodes in an order that looks random, and depends on neither pose nor row order.
    pub shuffled: Vec<u32>,
    /// The kinds that its faces may have.
    pub kinds: Kinds,
}

impl Graph {
    /// Also gives, for each place in `cloud`, the node that stands for it. `None` if there are too few points.
    pub fn new(
        cloud: &KdTree,
        labelled: &Labelled,
        outside: &Outside,
        settings: &Settings,
    ) -> Option<(Self, Vec<u32>)> {
        let scale_of = |row: u32| {
            let scale = labelled.spacing.map(|spacing| f64::from(spacing[row as usize]));
            scale.filter(|scale| scale.is_finite()).unwrap_or(0.0)
        };
        let order = shuffled(cloud.points());
        let owners = thinned(cloud, &order, |place| scale_of(cloud.rows()[place]));
        let kept: Vec<u32> = order.into_iter().filter(|&place| owners[place as usize] == place).collect();
        // A file of the sharp points alone shows no face.
        let sharp = cloud.rows().iter().filter(|&&row| labelled.sharp[row as usize]).count();
        if kept.len() <= LINKS || 10 * sharp >= 9 * owners.len() {
            return None;
        }
        let tree = KdTree::new(&kept.iter().map(|&place| cloud.points()[place as usize]).collect::<Vec<_>>());
        let (mut node_at, mut shuffled) = (vec![0; owners.len()], vec![0; kept.len()]);
        for (&rank, node) in tree.rows().iter().zip(0..) {
            (node_at[kept[rank as usize] as usize], shuffled[rank as usize]) = (node, node);
        }
        let rows: Vec<u32> = tree.rows().iter().map(|&rank| cloud.rows()[kept[rank as usize] as usize]).collect();

        let points: Vec<Vector> = tree.points().iter().map(|&point| point.into()).collect();
        let given = |row: &u32| Vector::from(outside.normals?[*row as usize]).try_normalize(0.0);
        let outward = rows.iter().map(|row| given(row).filter(|way| way.sum().is_finite()).unwrap_or_default());
        let outward: Vec<Vector> = outward.collect();
        let near = neighbourhoods(&tree, &outward, |place| place);
        let radius =
            |node: &u32| (points[near[*node as usize].links[LINKS - 1] as usize] - points[*node as usize]).norm();
        let radii: Vec<f64> = (0..points.len() as u32).map(|node| radius(&node)).collect();
        let spacing: Vec<f64> = near.par_iter().map(|near| near.mean(&radii) * (PI / LINKS as f64).sqrt()).collect();
        let flags = |flags: &[bool]| rows.iter().map(|&row| flags[row as usize]).collect();
        let mut graph = Self {
            scale: rows.iter().zip(&spacing).map(|(&row, &own)| scale_of(row).max(own)).collect(),
            sharp: flags(labelled.sharp),
            boundary: flags(labelled.boundary),
            tolerance: Vec::new(),
            kinds: settings.kinds,
            tree,
            outward,
            points,
            near,
            spacing,
            shuffled,
        };
        graph.tolerance = tolerances(&graph, settings.tolerance);
        // No detail is finer than its noise.
        graph.scale.iter_mut().zip(&graph.tolerance).for_each(|(scale, own)| *scale = scale.max(2.0 * own.noise));
        Some((graph, owners.iter().map(|&owner| node_at[owner as usize]).collect()))
    }

    pub fn len(&self) -> usize {
        self.points.len()
    }

    pub fn links(&self, node: usize) -> impl Iterator<Item = usize> + Clone + '_ {
        self.near[node].links.iter().map(|&other| other as usize)
    }

    pub fn sample(&self, node: usize) -> Sample {
        Sample { at: self.points[node], normal: self.near[node].normal, tolerance: self.tolerance[node] }
    }

    /// Whether two nodes are known to lie on either side of a thin wall.
    pub fn are_opposed(&self, a: usize, b: usize) -> bool {
        are_opposed(&self.outward[a], &self.outward[b])
    }

    /// How far from its face a sensor that smooths may have moved a node, in units of its noise. It rounds off every
    /// crease. A node is `on_edge` to some degree by the faces, and wholly if the detector sees a worn edge.
    pub fn rounding(&self, node: usize, on_edge: f64) -> f64 {
        let (tolerance, on_edge) =
            (self.tolerance[node], if self.sharp[node] { 1.0 } else { on_edge.clamp(0.18, 1.0) });
        if tolerance.source == Source::Rough {
            0.0
        } else {
            ROUNDING * tolerance.smoothing * on_edge * self.scale[node] / tolerance.noise
        }
    }

    /// At most `count` of some nodes.
    pub fn samples(&self, nodes: &[u32], count: usize) -> Vec<Sample> {
        subsample(nodes, count).into_iter().map(|node| self.sample(node as usize)).collect()
    }
}

impl Neighbourhood {
    /// Of one value a node, over the links.
    pub fn mean(&self, values: &[f64]) -> f64 {
        self.links.iter().map(|&other| values[other as usize]).sum::<f64>() / LINKS as f64
    }
}

fn are_opposed(a: &Vector, b: &Vector) -> bool {
    a.dot(b) < -0.5
}

/// For each place in a tree of distinct points. `node` turns a place into what the links hold.
pub(crate) fn neighbourhoods(
    tree: &KdTree,
    outward: &[Vector],
    node: impl Fn(u32) -> u32 + Sync,
) -> Vec<Neighbourhood> {
    tree.map_nearest(tree.points(), LINKS + 1, |_, near| {
        let outward = |place: u32| &outward[node(place) as usize];
        let own_side = near.iter().filter(|&&other| !are_opposed(outward(near[0]), outward(other)));
        let own_side = if own_side.clone().count() > LINKS / 3 { Some(own_side) } else { None };
        let at = |place: &u32| Vector::from(tree.points()[*place as usize]);
        let (_, spread) = own_side.map_or_else(|| covariance(near.iter().map(at)), |own| covariance(own.map(at)));
        Neighbourhood {
            links: std::array::from_fn(|rank| node(near[(rank + 1).min(near.len() - 1)])),
            normal: spread.axes[0].into(),
            thickness: spread.values[0].sqrt(),
            is_thread: spread.values[1] < 0.03 * spread.values[2],
        }
    })
}

/// The points' numbers, ordered by the later digits of their distances from the mean.
fn shuffled(points: &[Point]) -> Vec<u32> {
    let ways = points.iter().map(|&point| Vector::from(point) - Vector::from(points[0]));
    let mean = ways.clone().sum::<Vector>() / points.len() as f64;
    let distances: Vec<f64> = ways.map(|way| (way - mean).norm()).collect();
    let step = 1e-3 * distances.iter().sum::<f64>() / points.len() as f64;
    let mut keyed: Vec<_> = distances.iter().map(|distance| (distance / step).fract().to_bits()).zip(0..).collect();
    keyed.par_sort_unstable();
    keyed.into_iter().map(|(_, number)| number).collect()
}

/// Poisson-disc downsampling of the crowded parts: for each place, the one that is kept for it.
fn thinned(cloud: &KdTree, order: &[u32], scale: impl Fn(usize) -> f64 + Sync) -> Vec<u32> {
    // The detector's spacing holds a dozen points where it is about twice the cloud's own.
    let is_crowded = cloud.map_nearest(cloud.points(), 12, |place, near| {
        near.get(11).is_some_and(|&last| distance(cloud.points()[place], cloud.points()[last as usize]) < scale(place))
    });
    let mut owners = vec![KdTree::ABSENT; order.len()];
    for &place in order {
        let own = place as usize;
        if owners[own] == KdTree::ABSENT {
            owners[own] = place;
            if is_crowded[own] {
                let claim = |other: u32, _| {
                    if owners[other as usize] == KdTree::ABSENT {
                        owners[other as usize] = place;
                    }
                };
                cloud.each_within(cloud.points()[own], 0.55 * scale(own), claim);
            }
        }
    }
    owners
}
