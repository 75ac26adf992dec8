//! The points that faces are grown on, each linked to its neighbours.

use std::f64::consts::PI;

use rayon::prelude::*;
use sfd_cloud::{KdTree, Point};

use crate::fit::{Sample, spread, spread_over};
use crate::{Labelled, Vector, noise};

/// The neighbours of a node.
pub(crate) const LINKS: usize = 20;
/// A cloud is thinned where more points than this lie within the detector's spacing: where that is about twice its own.
const CROWD: usize = 11;
/// Thinned points are this share of the detector's spacing apart at least.
const APART: f64 = 0.55;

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
    pub points: Vec<Vector>,
    pub near: Vec<Neighbourhood>,
    pub spacing: Vec<f64>,
    /// How far from its surface a node may lie. It is 0 where there is no surface, as in foliage.
    pub tolerance: Vec<f64>,
    /// The spacing that the detector worked at, or the node's own if that is wider.
    pub scale: Vec<f64>,
    pub sharp: Vec<bool>,
    pub boundary: Vec<bool>,
    /// The nodes in an order that looks random, and depends on neither pose nor row order.
    pub shuffled: Vec<u32>,
    /// Each node's row.
    pub rows: Vec<u32>,
    /// Whether the cloud has no noise.
    pub is_clean: bool,
    /// The standard deviation that rounding its coordinates to a coarse step has added.
    pub rounding: f64,
}

impl Graph {
    /// Also gives, for each place in `cloud`, the node that stands for it. `None` if there are too few points.
    pub fn new(cloud: &KdTree, labelled: &Labelled) -> Option<(Self, Vec<u32>)> {
        let scale_of = |row: u32| {
            let scale = labelled.spacing.map(|spacing| f64::from(spacing[row as usize]));
            scale.filter(|scale| scale.is_finite()).unwrap_or(0.0)
        };
        let order = shuffled(cloud.points());
        let owners = thinned(cloud, &order, |place| scale_of(cloud.rows()[place]));
        let kept: Vec<u32> = order.into_iter().filter(|&place| owners[place as usize] == place).collect();
        if kept.len() <= LINKS {
            return None;
        }
        let tree = KdTree::new(&kept.iter().map(|&place| cloud.points()[place as usize]).collect::<Vec<_>>());
        let (mut node_at, mut shuffled) = (vec![0; owners.len()], vec![0; kept.len()]);
        for (&rank, node) in tree.rows().iter().zip(0..) {
            (node_at[kept[rank as usize] as usize], shuffled[rank as usize]) = (node, node);
        }
        let rows: Vec<u32> = tree.rows().iter().map(|&rank| cloud.rows()[kept[rank as usize] as usize]).collect();

        let points: Vec<Vector> = tree.points().iter().map(|&point| point.into()).collect();
        let near = neighbourhoods(&tree, |place| place);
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
            is_clean: false,
            rounding: 0.0,
            points,
            near,
            spacing,
            shuffled,
            rows,
        };
        noise::measure(&mut graph);
        Some((graph, owners.iter().map(|&owner| node_at[owner as usize]).collect()))
    }

    pub fn len(&self) -> usize {
        self.points.len()
    }

    pub fn links(&self, node: usize) -> impl Iterator<Item = usize> + Clone + '_ {
        self.near[node].links.iter().map(|&other| other as usize)
    }

    pub fn sample(&self, node: usize) -> Sample {
        Sample {
            at: self.points[node],
            normal: self.near[node].normal,
            tolerance: self.tolerance[node],
            rounding: self.rounding,
        }
    }

    /// At most `count` of some nodes.
    pub fn samples(&self, nodes: &[u32], count: usize) -> Vec<Sample> {
        spread_over(nodes, count).into_iter().map(|node| self.sample(node as usize)).collect()
    }
}

impl Neighbourhood {
    /// Of one value a node, over the links.
    pub fn mean(&self, values: &[f64]) -> f64 {
        self.links.iter().map(|&other| values[other as usize]).sum::<f64>() / LINKS as f64
    }
}

/// For each place in a tree of distinct points. `node` turns a place into what the links hold.
pub(crate) fn neighbourhoods(tree: &KdTree, node: impl Fn(u32) -> u32 + Sync) -> Vec<Neighbourhood> {
    tree.map_nearest(tree.points(), LINKS + 1, |_, near| {
        let (_, spread) = spread(near.iter().map(|&other| tree.points()[other as usize].into()));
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
fn thinned(cloud: &KdTree, order: &[u32], scale: impl Fn(usize) -> f64) -> Vec<u32> {
    let (mut owners, mut near) = (vec![KdTree::ABSENT; order.len()], Vec::new());
    for &place in order {
        if owners[place as usize] != KdTree::ABSENT {
            continue;
        }
        owners[place as usize] = place;
        let (at, scale) = (cloud.points()[place as usize], scale(place as usize));
        near.clear();
        cloud.each_within(at, APART * scale, |other, _| near.push(other as usize));
        // The wider search is only needed where this one has found some points, and few.
        let mut count = near.len();
        if (2..=CROWD).contains(&count) {
            count = 0;
            cloud.each_within(at, scale, |_, _| count += 1);
        }
        for &other in near.iter().filter(|_| count > CROWD) {
            if owners[other] == KdTree::ABSENT {
                owners[other] = place;
            }
        }
    }
    owners
}
