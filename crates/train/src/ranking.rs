//! How well scores rank the sharp points above the rest, whatever the threshold.

/// The scores of the plain points, and of the sharp ones.
#[derive(Clone, Debug, Default)]
pub struct Ranking([Vec<f32>; 2]);

impl Ranking {
    /// From finite scores and their truth.
    pub fn of(scores: &[f32], truth: &[bool]) -> Self {
        let mut ranking = Self::default();
        scores.iter().zip(truth).for_each(|(&score, &sharp)| ranking.0[usize::from(sharp)].push(score));
        ranking
    }

    /// Pools another cloud's.
    pub fn add(&mut self, other: &Self) {
        self.0.iter_mut().zip(&other.0).for_each(|(own, other)| own.extend(other));
    }

    /// Recall and precision, in percent, as the threshold falls past each sharp point's score.
    pub fn curve(&mut self) -> impl Iterator<Item = [f64; 2]> + '_ {
        self.0.iter_mut().for_each(|scores| scores.sort_unstable_by(|a, b| b.total_cmp(a)));
        let ([plain, sharp], mut hits) = (&self.0, 0);
        sharp.chunk_by(|a, b| a == b).map(move |tied| {
            hits += tied.len();
            let alarms = plain.partition_point(|&score| score >= tied[0]);
            [sharp.len(), hits + alarms].map(|whole| 100.0 * hits as f64 / whole as f64)
        })
    }

    /// The area under that curve, in percent. It is 0 if no point is sharp.
    pub fn average_precision(&mut self) -> f64 {
        area(self.curve())
    }
}

/// Under a curve of rising recall and precision.
pub(crate) fn area(curve: impl Iterator<Item = [f64; 2]>) -> f64 {
    let step = |(area, before), [recall, precision]: [f64; 2]| (area + (recall - before) / 100.0 * precision, recall);
    curve.fold((0.0, 0.0), step).0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tied_scores_pass_the_threshold_together() {
        let mut ranking = Ranking::of(&[0.5, 0.9, 0.1, 0.5], &[true, true, true, false]);
        ranking.add(&Ranking::of(&[0.9, 0.1, 0.3], &[true, false, false]));
        assert_eq!(Vec::from_iter(ranking.curve()), [[50.0, 100.0], [75.0, 75.0], [100.0, 400.0 / 7.0]]);
        assert!((ranking.average_precision() - (50.0 + 18.75 + 100.0 / 7.0)).abs() < 1e-9);
    }
}
