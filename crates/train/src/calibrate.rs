//! Choosing a threshold for each amount of noise, on validation clouds.

use sfd_model::Threshold;

use crate::{Counts, Metric};

/// The candidates, in hundredths. Far lower ones would flood plain surfaces that no validation cloud resembles.
const CANDIDATES: std::ops::RangeInclusive<usize> = 10..=90;
const MOST_GROUPS: usize = 4;
const FEWEST_IN_GROUP: usize = 5;

/// How one cloud fares at each candidate threshold.
pub(crate) struct Sweep {
    noise: f32,
    counts: Vec<Counts>,
}

impl Sweep {
    pub fn new(scores: &[f32], truth: &[bool], noise: f32) -> Self {
        let at = |hundredths| {
            Counts::of(scores.iter().zip(truth).map(|(&score, &truth)| (score > hundredths as f32 / 100.0, truth)))
        };
        Self { noise, counts: CANDIDATES.map(at).collect() }
    }
}

/// Groups the clouds by noise and gives each group its best threshold. Also returns the counts that these give.
pub(crate) fn calibrate(mut sweeps: Vec<Sweep>, metric: Metric) -> (Threshold, Counts) {
    sweeps.sort_by(|a, b| a.noise.total_cmp(&b.noise));
    let groups = (sweeps.len() / FEWEST_IN_GROUP).clamp(1, MOST_GROUPS);
    let best = |group: &[Sweep]| {
        let pooled =
            |hundredths: usize| group.iter().map(|sweep| sweep.counts[hundredths - CANDIDATES.start()]).sum::<Counts>();
        // Among equals, the one nearest to a half.
        let merit =
            |hundredths: usize| metric.of(&pooled(hundredths).figures()) - 1e-6 * hundredths.abs_diff(50) as f64;
        let chosen = CANDIDATES.max_by(|&a, &b| merit(a).total_cmp(&merit(b))).unwrap_or(50);
        ((group[group.len() / 2].noise, chosen as f32 / 100.0), pooled(chosen))
    };
    let (knots, counts): (_, Vec<Counts>) = sweeps.chunks(sweeps.len().div_ceil(groups)).map(best).unzip();
    (Threshold { knots }, counts.into_iter().sum())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn noisy_clouds_get_their_own_threshold() {
        let cloud = |index| match index % 2 {
            0 => Sweep::new(&[0.9, 0.695], &[true, false], 0.1),
            _ => Sweep::new(&[0.305, 0.1], &[true, false], 1.0),
        };
        let (threshold, counts) = calibrate((0..10).map(cloud).collect(), Metric::SharpF1);
        assert_eq!(threshold.knots, [(0.1, 0.7), (1.0, 0.3)]);
        assert_eq!(counts.figures().f1, 100.0);
    }
}
