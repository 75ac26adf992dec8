//! How far a pooled figure depends on which parts were tested: Efron's percentile bootstrap.
//!
//! Parts are drawn again, and not points, since one part's points stand or fall together.

use std::collections::BTreeMap;
use std::fmt;

use rand::RngExt;
use serde::{Deserialize, Serialize};
use sfd_cloud::{Random, seeded};

use crate::Counts;

/// With so many, an interval's ends vary by about 2% of its width.
const DRAWS: usize = 2000;
/// The share of the draws beyond each end of a 95% interval.
const TAIL: f64 = 0.025;
/// Fewer parts give intervals that are far too narrow.
const FEWEST_PARTS: usize = 10;

/// One model's counts on each part, by its id.
pub type Parts = BTreeMap<String, Counts>;

/// A figure, in percent.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Estimate {
    /// On the parts as they are.
    pub value: f64,
    /// The 95% interval, if there are enough parts for one.
    pub interval: Option<[f64; 2]>,
}

/// The two F1 scores, or their differences.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Estimates {
    /// The paper's.
    pub macro_f1: Estimate,
    /// Of the sharp class.
    pub f1: Estimate,
}

impl Estimates {
    /// The mean over some `models`, which differ by their seed and are drawn again too.
    /// There is none unless all were scored on the same parts.
    pub fn of(models: &[&Parts]) -> Option<Self> {
        Self::of_sum(&[(1.0, models)])
    }

    /// By how much those lie above `others`. Each draw has the same parts for both, so what they share cancels.
    pub fn difference(models: &[&Parts], others: &[&Parts]) -> Option<Self> {
        Self::of_sum(&[(1.0, models), (-1.0, others)])
    }

    fn of_sum(terms: &[(f64, &[&Parts])]) -> Option<Self> {
        let first = terms[0].1.first().filter(|parts| !parts.is_empty())?;
        let mut sides = Vec::new();
        for &(sign, models) in terms {
            if models.is_empty() || !models.iter().all(|parts| parts.keys().eq(first.keys())) {
                return None;
            }
            sides.push((sign, Vec::from_iter(models.iter().map(|parts| Vec::from_iter(parts.values().copied())))));
        }
        // Without a generator, each part and each model counts once.
        let sum = |mut random: Option<&mut Random>| {
            let mut draw = |count: usize| {
                Vec::from_iter(
                    (0..count).map(|own| random.as_mut().map_or(own, |random| random.random_range(0..count))),
                )
            };
            let (parts, mut sum) = (draw(first.len()), [0.0; 2]);
            for (sign, models) in &sides {
                for model in draw(models.len()) {
                    let figures = parts.iter().map(|&part| models[model][part]).sum::<Counts>().figures();
                    let weight = sign / models.len() as f64;
                    sum = [sum[0] + weight * figures.macro_f1, sum[1] + weight * figures.f1];
                }
            }
            sum
        };
        let (values, mut random) = (sum(None), seeded(0, "bootstrap"));
        let count = if first.len() < FEWEST_PARTS { 0 } else { DRAWS };
        let mut draws = Vec::from_iter((0..count).map(|_| sum(Some(&mut random))));
        let [macro_f1, f1] = [0, 1].map(|figure| {
            draws.sort_by(|a, b| a[figure].total_cmp(&b[figure]));
            let tail = (TAIL * DRAWS as f64) as usize;
            let interval = (count > 0).then(|| [tail, count - 1 - tail].map(|rank| draws[rank][figure]));
            Estimate { value: values[figure], interval }
        });
        Some(Self { macro_f1, f1 })
    }
}

/// As in `59.05 [57.61, 60.49]`. With `{:+}`, every number has its sign.
impl fmt::Display for Estimate {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let signed = formatter.sign_plus();
        let number = |value: f64| if signed { format!("{value:+.2}") } else { format!("{value:.2}") };
        match self.interval.map(|ends| ends.map(number)) {
            Some([low, high]) => write!(formatter, "{} [{low}, {high}]", number(self.value)),
            None => formatter.write_str(&number(self.value)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Parts with 100 sharp points each, whose sharp F1 is their number of `hits`. Pooled, it is the mean of those.
    fn parts(hits: impl IntoIterator<Item = u64>) -> Parts {
        let counts = |hits| Counts {
            true_positives: hits,
            false_positives: 100 - hits,
            false_negatives: 100 - hits,
            true_negatives: 800 + hits,
        };
        hits.into_iter().enumerate().map(|(id, hits)| (format!("{id:03}"), counts(hits))).collect()
    }

    #[test]
    fn an_interval_holds_the_truth_95_times_in_100() {
        let mut random = seeded(0, "parts");
        let holds = |_: &usize| {
            let tested = parts((0..60).map(|_| random.random_range(10..=50)));
            Estimates::of(&[&tested]).unwrap().f1.interval.is_some_and(|[low, high]| (low..=high).contains(&30.0))
        };
        let count = (0..400).filter(holds).count();
        assert!((366..=392).contains(&count), "{count} of 400");
    }

    #[test]
    fn pairing_shows_a_gain_that_the_two_intervals_hide() {
        let [worse, better] = [0, 1].map(|gain| parts((0..30).map(|part| 2 * part + gain * (1 + part % 2))));
        let [low, high] = [&worse, &better].map(|parts| Estimates::of(&[parts]).unwrap().f1.interval.unwrap());
        let Estimate { value, interval } = Estimates::difference(&[&better], &[&worse]).unwrap().f1;
        assert!(low[1] > high[0] + 5.0 && (value - 1.5).abs() < 1e-9);
        assert!(interval.is_some_and(|[low, high]| 1.2 < low && high < 1.8), "{interval:?}");
    }

    #[test]
    fn seeds_that_disagree_widen_it() {
        let [low, high] = [20, 40].map(|hits| parts([hits; 12]));
        assert_eq!(Estimates::of(&[&low, &high]).unwrap().f1, Estimate { value: 30.0, interval: Some([20.0, 40.0]) });
    }

    #[test]
    fn few_parts_have_no_interval_and_other_parts_no_difference() {
        assert_eq!(Estimates::of(&[&parts([20; 9])]).unwrap().f1, Estimate { value: 20.0, interval: None });
        assert_eq!(Estimates::difference(&[&parts([20; 12])], &[&parts([20; 11])]), None);
        assert_eq!(Estimates::of(&[&Parts::new()]), None);
    }
}
