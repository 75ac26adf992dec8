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

/// Clouds that share a threshold, from number `first` on.
struct Pool {
    first: usize,
    noise: f32,
    threshold: f32,
    counts: Counts,
}

/// Groups the clouds by noise and gives each group its best threshold. Also returns the counts that these give.
pub(crate) fn calibrate(mut sweeps: Vec<Sweep>, metric: Metric) -> (Threshold, Counts) {
    sweeps.sort_by(|a, b| a.noise.total_cmp(&b.noise));
    let groups = (sweeps.len() / FEWEST_IN_GROUP).clamp(1, MOST_GROUPS);
    let (size, mut pools) = (sweeps.len().div_ceil(groups), Vec::<Pool>::new());
    for (number, group) in sweeps.chunks(size).enumerate() {
        let (mut first, end) = (number * size, number * size + group.len());
        // Noise only lowers a threshold. Where F1 is flat, chance may raise it, and such groups are pooled.
        while let Some(cleaner) = pools.pop_if(|cleaner| cleaner.threshold < best(&sweeps[first..end], metric).0) {
            first = cleaner.first;
        }
        let (threshold, counts) = best(&sweeps[first..end], metric);
        pools.push(Pool { first, noise: group[group.len() / 2].noise, threshold, counts });
    }
    let knots = pools.iter().map(|pool| (pool.noise, pool.threshold)).collect();
    (Threshold { knots, value: None }, pools.iter().map(|pool| pool.counts).sum())
}

/// The one threshold that does best on some clouds, and its counts.
pub(crate) fn best(sweeps: &[Sweep], metric: Metric) -> (f32, Counts) {
    let pooled =
        |hundredths: usize| sweeps.iter().map(|sweep| sweep.counts[hundredths - CANDIDATES.start()]).sum::<Counts>();
    // Among equals, the one nearest to a half.
    let merit = |hundredths: usize| metric.of(&pooled(hundredths).figures()) - 1e-6 * hundredths.abs_diff(50) as f64;
    let chosen = CANDIDATES.max_by(|&a, &b| merit(a).total_cmp(&merit(b))).unwrap_or(50);
    (chosen as f32 / 100.0, pooled(chosen))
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

    #[test]
    fn noise_never_raises_the_threshold() {
        let cloud = |index| match index % 2 {
            0 => Sweep::new(&[0.305, 0.1], &[true, false], 0.1),
            _ => Sweep::new(&[0.9, 0.695], &[true, false], 1.0),
        };
        assert_eq!(calibrate((0..10).map(cloud).collect(), Metric::SharpF1).0.knots, [(1.0, 0.3)]);
    }
}
