//! Which points of a scan are sharp, and which are boundary.

use std::f64::consts::{FRAC_PI_2, PI};

use sfd_cloud::{KdTree, Point, median};

use super::view::{Hit, View};
use crate::folds::folds;
use crate::sample::{REACH, offset};
use crate::shape::Shape;
use crate::{Creases, Resolution, Sample, Vector};
use sfd_mesh::Segments;

/// The local spacing is that of a disc with this many points, enough to hold several scan lines.
const DISC: usize = 24;
/// A face was seen if it has this many points among the `NEARBY` nearest to the crease.
const WITNESSES: usize = 3;
const NEARBY: usize = 48;
/// The noise-free points, and how densely they lie.
struct Seen<'a> {
    hits: &'a [Hit],
    index: KdTree,
    spacings: Vec<f64>,
}

/// The labelled noise-free cloud, the creases that it shows, and its median spacing.
/// `hits` are those of `views`, thinned by `coarsening`.
pub(super) fn label(shape: &Shape, views: &[View], hits: &[Hit], coarsening: f64) -> (Sample, Creases, f64) {
    let points = positions(hits);
    let index = KdTree::new(&points);
    let local = index.map_neighbours(DISC + 1, |row, disc| {
        let spacing = (hits[disc[disc.len() - 1] as usize].at - hits[row].at).norm() * (PI / disc.len() as f64).sqrt();
        // Thinning widens a view's gaps to the spacing, and other views narrow them.
        let gap = |hit: &Hit| (hit.gap * (spacing / hit.spacing).min(1.0)).max(spacing);
        let gap = disc.iter().map(|&other| gap(&hits[other as usize])).sum::<f64>() / disc.len() as f64;
        (spacing, Resolution { gap: gap as f32, ..Resolution::default() })
    });
    let (spacings, resolution) = local.into_iter().unzip();
    let seen = Seen { hits, index, spacings };
    let creases = seen.creases(shape);
    let off_crease = |&at: &Vector| creases.nearest(at, seen.nearest(at).1).is_none();
    let rims = Segments::new(open_rims(views, coarsening).into_iter().filter(off_crease).map(|at| [at; 2]).collect());

    let (mut sharp, mut boundary, mut to_crease) = (Vec::new(), Vec::new(), Vec::new());
    for (hit, &spacing) in hits.iter().zip(&seen.spacings) {
        let nearest = creases.nearest(hit.at, REACH * spacing);
        let is_sharp = nearest.is_some_and(|(_, offset)| offset.norm() <= spacing);
        sharp.push(is_sharp);
        // Half of a disc at a rim is empty, which makes its spacing too long by the root of two.
        boundary.push(!is_sharp && rims.nearest(hit.at, 0.85 * spacing).is_some());
        to_crease.push(offset(nearest));
    }
    let sample = Sample {
        points,
        sharp,
        boundary: Some(boundary),
        to_crease: Some(to_crease),
        clutter: Some(vec![false; hits.len()]),
        resolution: Some(resolution),
        ..Sample::default()
    };
    let shown = Creases::seen(shape, &creases, |corner| seen.nearest(corner).1);
    (sample, shown, median(seen.spacings).expect("the scan has points"))
}

fn positions(hits: &[Hit]) -> Vec<Point> {
    hits.iter().map(|hit| hit.at.into()).collect()
}

impl Seen<'_> {
    /// The distance to the nearest point, and that point's spacing.
    fn nearest(&self, at: Vector) -> (f64, f64) {
        let (row, distance) = self.index.nearest(at.into(), 1)[0];
        (distance, self.spacings[row as usize])
    }

    /// The stretches of creases and narrow fillets that have points on both of their faces.
    fn creases(&self, shape: &Shape) -> Segments {
        let mut stretches = Vec::new();
        for fold in folds(shape) {
            fold.walk(
                |at| self.nearest(at),
                |ends, distance, spacing| {
                    let middle = (ends[0] + ends[1]) / 2.0;
                    if distance < 2.5 * spacing
                        && fold.width < 2.0 * spacing
                        && self.has_both_faces(middle, fold.across, fold.turn, spacing)
                    {
                        stretches.push(ends);
                    }
                },
            );
        }
        Segments::new(stretches)
    }

    /// Whether surfaces that run up to `at` lean to either side of `across`. They need not be the crease's own two
    /// faces: beside a chamfer too narrow to catch a point, the faces beyond it make the crease.
    fn has_both_faces(&self, at: Vector, across: Vector, turn: f64, spacing: f64) -> bool {
        let least_lean = (turn.min(FRAC_PI_2) / 4.0).sin();
        let mut witnesses = [0, 0];
        for (row, distance) in self.index.nearest(at.into(), NEARBY) {
            let hit = &self.hits[row as usize];
            let lean = hit.normal.dot(&across);
            if distance < 4.0 * spacing
                && (hit.at - at).dot(&hit.normal).abs() < 0.8 * spacing
                && lean.abs() > least_lean
            {
                witnesses[usize::from(lean > 0.0)] += 1;
            }
        }
        witnesses.iter().all(|&count| count >= WITNESSES)
    }
}

/// The places where a view ends and no other goes on.
fn open_rims(views: &[View], coarsening: f64) -> Vec<Vector> {
    let breaks: Vec<_> = views.iter().map(|view| view.breaks(coarsening)).collect();
    let inner = |(view, breaks): (&View, &Vec<super::view::Break>)| {
        let mut inner = vec![true; view.hits.len()];
        breaks.iter().for_each(|edge| inner[edge.hit] = false);
        (KdTree::new(&positions(if views.len() > 1 { &view.hits } else { &[] })), inner)
    };
    let insides: Vec<_> = views.iter().zip(&breaks).map(inner).collect();
    let covers = |other: usize, at: Vector, normal: Vector| {
        let (index, inner) = &insides[other];
        index.nearest(at.into(), 1).first().is_some_and(|&(row, distance)| {
            let hit = &views[other].hits[row as usize];
            inner[row as usize] && distance < views[other].stride(hit) && hit.normal.dot(&normal) > 0.3
        })
    };
    let mut rims = Vec::new();
    for (own, breaks) in breaks.iter().enumerate() {
        for edge in breaks {
            let normal = views[own].hits[edge.hit].normal;
            if !(0..views.len()).any(|other| other != own && covers(other, edge.at, normal)) {
                rims.push(edge.at);
            }
        }
    }
    rims
}
