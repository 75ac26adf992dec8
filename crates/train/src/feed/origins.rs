//! The chance that a noisy point began on a crease, or on a rim.
//!
//! Under heavy noise a point's own label is largely luck. This chance has the same mean, and far less scatter, so a
//! network learns from it in fewer steps.
//!
//! It is the target where fresh noise is over 0.2% of the diagonal. Validation and tests use the labels themselves.

use sfd_cloud::vector::squared_distance;
use sfd_cloud::{KdTree, Point, Search};
use sfd_dataset::Sample;

/// The clean points that a noisy one may have come from.
const CANDIDATES: usize = 96;

/// A cloud before Gaussian noise was added to it.
pub(super) struct Origins {
    clean: KdTree,
    /// By place.
    labels: Vec<[f32; 2]>,
    sigma: f64,
}

/// Whether a row is sharp and whether it is on a rim, as chances.
pub(super) fn labels(sample: &Sample, row: usize) -> [f32; 2] {
    [sample.sharp[row], sample.boundary.as_ref().is_some_and(|boundary| boundary[row])].map(f32::from)
}

impl Origins {
    pub fn new(sample: &Sample, sigma: f64) -> Self {
        let clean = KdTree::new(&sample.points);
        Self { labels: clean.rows().iter().map(|&row| labels(sample, row as usize)).collect(), clean, sigma }
    }

    /// For each of the noisy `points`, the clean ones' [`labels`], weighted by how likely each was to land there.
    pub fn chances(&self, points: &[Point]) -> Vec<[f32; 2]> {
        let (mut search, per_square) = (Search::new(&self.clean, points, CANDIDATES), 0.5 / self.sigma.powi(2));
        let chance = |query: usize| {
            let away = |place: u32| squared_distance(self.clean.points()[place as usize], points[query]);
            let near = search.nearest(query);
            let (nearest, mut sharp, mut rim, mut total) = (away(near[0]), 0.0, 0.0, 0.0);
            for &place in near {
                let weight = (((nearest - away(place)) * per_square) as f32).exp();
                let [is_sharp, is_rim] = self.labels[place as usize];
                (sharp, rim, total) = (sharp + weight * is_sharp, rim + weight * is_rim, total + weight);
            }
            [sharp / total, rim / total]
        };
        (0..points.len()).map(chance).collect()
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;

    #[test]
    fn a_chance_is_the_share_of_such_points_that_were_sharp() {
        let mut random = sfd_cloud::seeded(0, "strip");
        let points: Vec<Point> =
            (0..60_000).map(|_| [random.random_range(-6.0..6.0), random.random_range(0.0..5000.0), 0.0]).collect();
        let clean = Sample { sharp: points.iter().map(|[x, ..]| x.abs() < 1.0).collect(), points, ..Sample::default() };
        let noisy = clean.with_noise(1.0, &mut random).points;
        let chances = Origins::new(&clean, 1.0).chances(&noisy);
        // How often a standard normal step from 0, 1 and 2 ends between -1 and 1.
        for (x, expected) in [(0.0, 0.683), (1.0, 0.477), (2.0, 0.157)] {
            let there = || (0..noisy.len()).filter(|&row| (noisy[row][0].abs() - x).abs() < 0.1);
            let mean = there().map(|row| chances[row][0]).sum::<f32>() / there().count() as f32;
            let scatter = there().map(|row| (chances[row][0] - mean).powi(2)).sum::<f32>() / there().count() as f32;
            assert!((mean - expected).abs() < 0.02 && scatter < 0.2 * expected * (1.0 - expected), "{mean} {scatter}");
        }
    }
}
