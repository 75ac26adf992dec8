//! What SFD-Local should say about the points that it sees.

use sfd_cloud::vector::{add, dot, scale, sub};
use sfd_cloud::{KdTree, Point};
use sfd_dataset::Sample;
use sfd_local::Support;
use sfd_model::Target;

use super::origins::{Origins, labels};

/// The offset is taught where the crease is within this many spacings.
const OFFSET_REACH: f32 = 2.5;

/// A sample's labels, carried to its support points.
pub(super) struct Truth<'a> {
    sample: &'a Sample,
    support: &'a Support,
    /// Points on the creases, if the labels are a band around them and the support is coarser than the sample.
    creases: Option<KdTree>,
    origins: Option<Origins>,
}

impl<'a> Truth<'a> {
    pub fn new(sample: &'a Sample, support: &'a Support, is_band: bool, origins: Option<Origins>) -> Self {
        let offsets = sample.to_crease.as_ref().filter(|_| is_band && support.points.len() < sample.points.len());
        let creases = offsets.map(|offsets| {
            let rows = (0..offsets.len()).filter(|&row| sample.sharp[row]);
            KdTree::distinct(
                &rows.map(|row| add(sample.points[row], offsets[row].map(f64::from))).collect::<Vec<Point>>(),
            )
            .0
        });
        Self { sample, support, creases, origins }
    }

    /// For some support points, around which the support has these `spacings`.
    pub fn targets(&self, indices: &[u32], spacings: &[f32]) -> Vec<Target> {
        let rows = || indices.iter().map(|&index| self.support.rows[index as usize] as usize);
        let chances = match &self.origins {
            Some(origins) => origins.chances(&rows().map(|row| self.sample.points[row]).collect::<Vec<_>>()),
            None => rows().map(|row| labels(self.sample, row)).collect(),
        };
        (0..indices.len()).map(|at| self.target(indices[at] as usize, spacings[at], chances[at])).collect()
    }

    fn target(&self, index: usize, spacing: f32, [mut sharp, rim]: [f32; 2]) -> Target {
        let (row, point) = (self.support.rows[index] as usize, self.support.points[index]);
        let in_spacings = |crease: Point| scale(sub(crease, point).map(|length| length as f32), spacing.recip());
        let mut offset = self
            .sample
            .to_crease
            .as_ref()
            .map(|offsets| in_spacings(add(self.sample.points[row], offsets[row].map(f64::from))));
        // Where the cloud was thinned, the band is as wide as the coarser spacing.
        if let Some(creases) =
            self.creases.as_ref().filter(|creases| point != self.sample.points[row] && !creases.points().is_empty())
        {
            let nearest = in_spacings(creases.points()[creases.nearest_places(point, 1)[0] as usize]);
            (sharp, offset) = ((dot(nearest, nearest) < 1.0).into(), Some(nearest));
        }
        Target {
            sharp,
            boundary: self.sample.boundary.as_ref().map(|_| rim),
            offset: offset.filter(|&offset| dot(offset, offset) < OFFSET_REACH.powi(2)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_band_widens_with_the_support() {
        let points: Vec<Point> = (0..10_000).map(|i| [f64::from(i % 100) - 49.5, f64::from(i / 100), 0.0]).collect();
        let to_crease = Some(points.iter().map(|point| [-point[0] as f32, 0.0, 0.0]).collect());
        let sample = Sample {
            sharp: points.iter().map(|point| point[0].abs() < 1.0).collect(),
            points,
            to_crease,
            ..Sample::default()
        };
        for (scale, spacing) in [(None, 1.0), (Some(4.0), 4.0)] {
            let support = Support::new(&sample.points, scale).unwrap();
            let truth = Truth::new(&sample, &support, true, None);
            for (index, point) in support.points.iter().enumerate() {
                let (target, across) = (truth.targets(&[index as u32], &[spacing])[0], -point[0] as f32 / spacing);
                assert!(
                    target.sharp == f32::from(across.abs() < 1.0) || (across.abs() - 1.0).abs() < 0.02,
                    "at {point:?}"
                );
                assert!(
                    target.offset.map_or(across.abs() > 2.4, |offset| (offset[0] - across).abs() < 1e-5),
                    "at {point:?}"
                );
            }
        }
    }
}
