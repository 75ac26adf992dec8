//! What SFD-Local should say about the points that it sees.

use sfd_cloud::vector::{add, distance, dot, scale, sub};
use sfd_cloud::{KdTree, Point};
use sfd_dataset::Sample;
use sfd_local::graph::Graph;
use sfd_model::Target;

use super::origins::{Origins, labels};

/// The offset is taught where the crease is within this many spacings.
const OFFSET_REACH: f32 = 2.5;
/// Where blur keeps the points away from a crease, the band still reaches this many spacings along the surface.
const LEAST_BAND: f64 = 0.8;
/// At a coarser level, a point this many spacings from a boundary point is on the rim.
const RIM: f64 = 1.0;

/// A sample's labels, carried to the points of any level.
pub(super) struct Truth<'a> {
    sample: &'a Sample,
    /// Points on the creases and on the rims, if the labels are a band around them.
    features: Option<[KdTree; 2]>,
    origins: Option<Origins>,
}

impl<'a> Truth<'a> {
    pub fn new(sample: &'a Sample, is_band: bool, origins: Option<Origins>) -> Self {
        let features = sample.to_crease.as_ref().filter(|_| is_band).map(|offsets| {
            let labelled = |label: usize| (0..offsets.len()).filter(move |&row| labels(sample, row)[label] > 0.0);
            let creases = labelled(0).map(|row| add(sample.points[row], offsets[row].map(f64::from))).collect();
            let rims = labelled(1).map(|row| sample.points[row]).collect();
            [creases, rims].map(|points: Vec<Point>| KdTree::distinct(&points).0)
        });
        Self { sample, features, origins }
    }

    /// For the points of a graph that starts at this `level`.
    pub fn targets(&self, graph: &Graph, level: usize) -> Vec<Target> {
        let rows = || graph.rows.iter().map(|&row| row as usize);
        let coarse =
            self.features.as_ref().filter(|_| level > 0).map(|features| (features, KdTree::new(&graph.points)));
        let chances = match self.origins.as_ref().filter(|_| coarse.is_none()) {
            Some(origins) => origins.chances(&rows().map(|row| self.sample.points[row]).collect::<Vec<_>>()),
            None => rows().map(|row| labels(self.sample, row)).collect(),
        };
        let target = |(node, row): (usize, usize)| {
            let (point, spacing) = (graph.points[node], f64::from(graph.spacing[node]));
            let stored =
                self.sample.to_crease.as_ref().map(|all| add(self.sample.points[row], all[row].map(f64::from)));
            let ([sharp, rim], crease) = match &coarse {
                Some(_) if self.sample.clutter.as_ref().is_some_and(|clutter| clutter[row]) => ([0.0; 2], None),
                Some((features, nodes)) => in_band(features, nodes, point, spacing),
                None => (chances[node], stored),
            };
            let offset = crease.map(|crease| scale(sub(crease, point), spacing.recip()).map(|length| length as f32));
            Target {
                sharp,
                boundary: self.sample.boundary.as_ref().map(|_| rim),
                offset: offset.filter(|&offset| dot(offset, offset) < OFFSET_REACH.powi(2)),
            }
        };
        rows().enumerate().map(target).collect()
    }
}

/// The labels of one of a coarser level's `nodes`, whose bands are as wide as its spacing, and its nearest crease point.
fn in_band([creases, rims]: &[KdTree; 2], nodes: &KdTree, point: Point, spacing: f64) -> ([f32; 2], Option<Point>) {
    let nearest = |tree: &KdTree, to: Point| Some(tree.points()[*tree.nearest_places(to, 1).first()? as usize]);
    let crease = nearest(creases, point);
    let is_sharp = crease.is_some_and(|crease| {
        let away = distance(crease, point) / spacing;
        let gap = || nearest(nodes, crease).map_or(0.0, |node| distance(node, crease) / spacing);
        away < 1.0 || away < 1.6 && away < LEAST_BAND.hypot(gap())
    });
    let is_rim = !is_sharp && nearest(rims, point).is_some_and(|rim| distance(rim, point) < RIM * spacing);
    ([is_sharp.into(), is_rim.into()], crease)
}

#[cfg(test)]
mod tests {
    use sfd_local::Pyramid;

    use super::*;

    #[test]
    fn the_band_widens_with_the_level() {
        let points: Vec<Point> = (0..10_000).map(|i| [f64::from(i % 100) - 49.5, f64::from(i / 100), 0.0]).collect();
        let to_crease = Some(points.iter().map(|point| [-point[0] as f32, 0.0, 0.0]).collect());
        let sharp = points.iter().map(|point| point[0].abs() < 1.0).collect();
        let sample = Sample { sharp, points, to_crease, ..Sample::default() };
        let (pyramid, truth) = (Pyramid::new(&sample.points).unwrap(), Truth::new(&sample, true, None));
        for level in [0, 2] {
            let graph = pyramid.patch(level, 0, 10_000);
            for (node, target) in truth.targets(&graph, level).into_iter().enumerate() {
                let across = -graph.points[node][0] as f32 / graph.spacing[node];
                assert!(
                    target.sharp == f32::from(across.abs() < 1.0) || (0.98..1.2).contains(&across.abs()),
                    "{across}"
                );
                assert!(
                    target.offset.map_or(across.abs() > 2.4, |offset| (offset[0] - across).abs() < 1e-5),
                    "{across}"
                );
            }
        }
    }
}
