//! The points that a mesh is made of: all near the borders of faces, and few inside them.

use std::f64::consts::PI;

use sfd_cloud::{Eigen, KdTree, Moments, Point, median};
use sfd_faces::{Errors, Segmentation};

use crate::Vector;

/// A point is near a border if one of so many neighbours has another label.
const NEIGHBOURS: usize = 16;
/// The least and the most distance between samples, in spacings.
const RADII: [f64; 2] = [0.6, 3.0];
/// Samples of a free-form face are this many spacings apart at most, since only they tell its shape.
const FREE_FORM: f64 = 1.3;
/// Samples of a round face are this many radians apart at most.
const TURN: f64 = 0.3;
/// How sure a face's side is. A closed surface is taken for a solid there, also if it is a void.
const GUESSED: f64 = 0.1;

/// A point of the surface.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sample {
    /// On its face's surface, if that has one.
    pub at: Vector,
    /// That surface's own, or else a local one of either sign. Meshing turns it outwards.
    pub normal: Vector,
    /// Its face, or the number of faces if it has none. In a solid it is its patch.
    pub label: u32,
    /// Whether it lies on a fitted surface, so that its normal agrees with those of the same label.
    pub is_fitted: bool,
    /// From 1 if the normal is known to point outwards, to -1 if inwards.
    pub side: f64,
    /// Of the cloud around it.
    pub spacing: f64,
    /// The distance to the next samples of its face.
    pub radius: f64,
    /// Whether it was measured, and does not fill a gap.
    pub is_seen: bool,
}

impl Sample {
    /// After meshing has turned it outwards.
    pub fn with_known_side(&self) -> Self {
        Self { side: 1.0, is_fitted: false, ..*self }
    }
}

/// The nodes of the faces, laid on their surfaces.
pub(crate) fn on_faces(found: &Segmentation) -> impl Iterator<Item = Sample> {
    found.nodes.iter().map(|node| {
        let surface = found.faces[node.face].surface;
        let normal = surface.map_or(node.normal, |surface| surface.normal(node.at));
        let widest = surface.map_or(FREE_FORM * node.spacing, |surface| TURN * surface.radius());
        Sample {
            at: surface.map_or(node.at, |surface| surface.project(node.at)),
            normal,
            label: node.face as u32,
            is_fitted: surface.is_some(),
            side: if node.is_oriented { GUESSED * normal.dot(&node.normal).signum() } else { 0.0 },
            spacing: node.spacing,
            radius: widest.clamp(RADII[0] * node.spacing, RADII[1] * node.spacing),
            is_seen: true,
        }
    })
}

/// The nodes of the faces, and the points that are on none but for strays. Each row may come with a way outwards.
///
/// Where a scanner has smoothed the surface, the points show it better than the faces do: laid on those, the ones on a
/// rounded edge or in a dent would pass through each other. So they stay as they are.
pub(crate) fn of_cloud(points: &[Point], outward: Option<&[Point]>, found: &Segmentation) -> Vec<Sample> {
    let (cloud, _) = KdTree::distinct(points);
    let usual = median(found.nodes.iter().map(|node| node.spacing)).or_else(|| sfd_cloud::spacing(points));
    let Some(usual) = usual else { return Vec::new() };
    let local = |at: Vector, label: u32, near: &[u32]| {
        let mut moments = Moments::default();
        let way = |place: u32| Vector::from(cloud.points()[place as usize]) - at;
        near.iter().for_each(|&place| moments.add(way(place).into()));
        let normal = Vector::from(Eigen::of([moments.covariance()])[0].axes[0]);
        let given = outward.map_or(0.0, |all| normal.dot(&Vector::from(all[cloud.rows()[near[0] as usize] as usize])));
        let spacing = usual.max(way(near[near.len() - 1]).norm() * (PI / near.len() as f64).sqrt());
        let side = f64::from(given > 0.0) - f64::from(given < 0.0);
        Sample { at, normal, label, is_fitted: false, side, spacing, radius: FREE_FORM * spacing, is_seen: true }
    };
    let mut all: Vec<Sample> = on_faces(found).collect();
    let smoothed: Vec<usize> =
        (0..all.len()).filter(|&node| found.faces[found.nodes[node].face].errors == Errors::Shared).collect();
    let free = cloud
        .points()
        .iter()
        .zip(cloud.rows())
        .filter(|own| found.labels[*own.1 as usize] < 0)
        .map(|own| Vector::from(*own.0));
    let asked = index(smoothed.iter().map(|&node| found.nodes[node].at).chain(free));
    let locals = cloud.map_nearest(asked.points(), NEIGHBOURS * 2 / 3, |place, near| {
        local(asked.points()[place].into(), found.faces.len() as u32, near)
    });
    for (own, &row) in locals.into_iter().zip(asked.rows()) {
        match smoothed.get(row as usize).map(|&node| &mut all[node]) {
            Some(node)
                if own.normal.dot(&node.normal).abs() < 0.95 || (own.at - node.at).norm() > 0.1 * node.spacing =>
            {
                *node = Sample {
                    label: node.label,
                    spacing: node.spacing,
                    radius: node.radius.min(FREE_FORM * node.spacing),
                    ..own
                };
            }
            Some(_) => {}
            None => all.extend((own.spacing < RADII[1] * usual).then_some(own)),
        }
    }
    all
}

/// Poisson-disc downsampling within each label. Samples keep their order, and the first have their way.
pub(crate) fn thinned(mut samples: Vec<Sample>) -> Vec<Sample> {
    let tree = index(samples.iter().map(|sample| sample.at));
    let is_at_border = tree.map_neighbours(NEIGHBOURS, |own, near| {
        near.iter().any(|&other| samples[other as usize].label != samples[own].label)
    });
    let (mut is_covered, mut kept) = (vec![false; samples.len()], Vec::new());
    for wanted in [true, false] {
        for number in (0..samples.len()).filter(|&number| is_at_border[number] == wanted) {
            if is_covered[number] {
                continue;
            }
            if wanted {
                samples[number].radius = RADII[0] * samples[number].spacing;
            }
            let own = samples[number];
            tree.each_within(own.at.into(), own.radius, |place, _| {
                let row = tree.rows()[place as usize] as usize;
                is_covered[row] |= samples[row].label == own.label;
            });
            kept.push(Sample { radius: own.radius.max(own.spacing), ..own });
        }
    }
    kept
}

pub(crate) fn index(points: impl Iterator<Item = Vector>) -> KdTree {
    KdTree::new(&points.map(Point::from).collect::<Vec<_>>())
}
