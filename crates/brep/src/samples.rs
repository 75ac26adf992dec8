//! The points that a mesh is made of: all near the borders of faces, and few inside them.

use std::f64::consts::PI;

use sfd_cloud::{Eigen, KdTree, Moments, Point, median};
use sfd_faces::{Errors, Face, Segmentation};

use crate::Vector;

/// A point is near a border if one of so many neighbours has another label.
const NEIGHBOURS: usize = 16;
/// The least and the most distance between samples, in spacings.
const RADII: [f64; 2] = [0.6, 3.0];
/// Samples of a free-form face are this many spacings apart at most, since only they tell its shape.
const FREE_FORM: f64 = 1.3;
/// Samples of a round face are this many radians apart at most.
const TURN: f64 = 0.3;
/// Noise of one deviation blurs where a face ends as much as a spacing of so many does.
const BLUR: f64 = 2.5;
/// A cloud is smooth if the usual one of so many nodes has neighbours that are under so many spacings thick.
const PROBES: usize = 2000;
const SMOOTH: f64 = 0.22;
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
        let Face { surface, residual, .. } = found.faces[node.face];
        let (normal, spacing) =
            (surface.map_or(node.normal, |surface| surface.normal(node.at)), node.spacing.max(BLUR * residual));
        let widest = surface.map_or(FREE_FORM * spacing, |surface| TURN * surface.radius());
        Sample {
            at: surface.map_or(node.at, |surface| surface.project(node.at)),
            normal,
            label: node.face as u32,
            is_fitted: surface.is_some(),
            side: if node.is_oriented { GUESSED * normal.dot(&node.normal).signum() } else { 0.0 },
            spacing,
            radius: widest.clamp(RADII[0] * spacing, RADII[1] * spacing),
            is_seen: true,
        }
    })
}

/// The nodes of the faces, and the points that are on none but for strays. Each row may come with a way outwards.
///
/// Where a scanner has smoothed the surface, the points show it better than the faces do: laid on those, the ones on a
/// rounded edge or in a dent would pass through each other. So they stay as they are. Noisy points that have no surface are
/// laid level with their neighbours.
pub(crate) fn of_cloud(points: &[Point], outward: Option<&[Point]>, found: &Segmentation) -> Vec<Sample> {
    let (mut all, (tree, _)): (Vec<Sample>, _) = (on_faces(found).collect(), KdTree::distinct(points));
    let Some(spacing) = median(all.iter().map(|own| own.spacing)).or_else(|| sfd_cloud::spacing(points)) else {
        return all;
    };
    let cloud = Cloud { tree, outward, found, spacing };
    let few = index(found.nodes.iter().take(PROBES).map(|node| node.at));
    let thickness = median(cloud.locals(&few, NEIGHBOURS).into_iter().map(|own| own.thickness)).unwrap_or(0.0);
    let is_smooth = thickness < SMOOTH;

    let is_doubtful = |&node: &usize| match is_smooth {
        true => found.faces[found.nodes[node].face].errors == Errors::Shared,
        false => !all[node].is_fitted,
    };
    let nodes: Vec<usize> = (0..all.len()).filter(is_doubtful).collect();
    let free = cloud.tree.points().iter().zip(cloud.tree.rows()).filter(|own| found.labels[*own.1 as usize] < 0);
    let asked = index(nodes.iter().map(|&node| found.nodes[node].at).chain(free.map(|own| Vector::from(*own.0))));
    let locals = cloud.locals(&asked, if is_smooth { NEIGHBOURS * 2 / 3 } else { 3 * NEIGHBOURS });
    for (Local { sample: own, middle, free, .. }, &row) in locals.into_iter().zip(asked.rows()) {
        let level = |normal: Vector| own.at + normal * normal.dot(&(middle - own.at));
        match nodes.get(row as usize).map(|&node| &mut all[node]) {
            Some(node) if !is_smooth => node.at = level(node.normal),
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
            None if is_smooth && own.spacing < RADII[1] * spacing => all.push(own),
            // Under noise, a free point among those of a face is only the tail of that noise.
            None if !is_smooth && free > 0.5 && own.spacing < 2.0 * RADII[1] * spacing => {
                all.push(Sample { at: level(own.normal), ..own });
            }
            _ => {}
        }
    }
    all
}

struct Cloud<'a> {
    tree: KdTree,
    outward: Option<&'a [Point]>,
    found: &'a Segmentation,
    /// The usual one of its samples.
    spacing: f64,
}

/// A point, as its neighbours show it.
struct Local {
    /// On no face.
    sample: Sample,
    /// Of the neighbours: their mean, their root mean square distance from their plane in their own spacings,
    /// and the share on no face.
    middle: Vector,
    thickness: f64,
    free: f64,
}

impl Cloud<'_> {
    /// By so many `neighbours`, for each place of an index of some of its points.
    fn locals(&self, asked: &KdTree, neighbours: usize) -> Vec<Local> {
        self.tree.map_nearest(asked.points(), neighbours, |place, near| {
            let (at, mut moments) = (Vector::from(asked.points()[place]), Moments::default());
            let (way, row) = (
                |place: u32| Vector::from(self.tree.points()[place as usize]) - at,
                |place: u32| self.tree.rows()[place as usize] as usize,
            );
            near.iter().for_each(|&place| moments.add(way(place).into()));
            let [Eigen { values, axes: [normal, ..] }] = Eigen::of([moments.covariance()]);
            let given = self.outward.map_or(0.0, |all| sfd_cloud::vector::dot(normal, all[row(near[0])]));
            let own = way(near[near.len() - 1]).norm() * (PI / near.len() as f64).sqrt();
            let spacing = self.spacing.max(own);
            let (label, side, radius) =
                (self.found.faces.len() as u32, f64::from(given > 0.0) - f64::from(given < 0.0), FREE_FORM * spacing);
            Local {
                sample: Sample {
                    at,
                    normal: normal.into(),
                    label,
                    is_fitted: false,
                    side,
                    spacing,
                    radius,
                    is_seen: true,
                },
                middle: at + Vector::from(moments.centroid()),
                thickness: values[0].sqrt() / own,
                free: near.iter().filter(|&&place| self.found.labels[row(place)] < 0).count() as f64
                    / near.len() as f64,
            }
        })
    }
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
