//! Counting hits and misses, and the figures made from them.

use std::iter::Sum;

use serde::{Deserialize, Serialize};

/// A confusion matrix, with sharp as the positive class.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Counts {
    pub true_positives: u64,
    pub false_positives: u64,
    pub false_negatives: u64,
    pub true_negatives: u64,
}

/// Percentages. A ratio of nothing to nothing counts as 0.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Figures {
    /// The paper's F1: the mean of both classes'.
    pub macro_f1: f64,
    /// The paper's FPR: the mean of both classes'.
    pub macro_fpr: f64,
    /// Of the sharp class.
    pub precision: f64,
    /// Of the sharp class.
    pub recall: f64,
    /// Of the sharp class.
    pub f1: f64,
    /// Of the sharp class.
    pub iou: f64,
    /// Matthews' correlation, from -100 to 100.
    pub mcc: f64,
    /// The share of plain points that were called sharp.
    pub fpr: f64,
}

impl Counts {
    /// From `(predicted, true)` pairs.
    pub fn of(pairs: impl IntoIterator<Item = (bool, bool)>) -> Self {
        let mut cells = [[0; 2]; 2];
        pairs.into_iter().for_each(|(predicted, truth)| cells[usize::from(predicted)][usize::from(truth)] += 1);
        let [[true_negatives, false_negatives], [false_positives, true_positives]] = cells;
        Self { true_positives, false_positives, false_negatives, true_negatives }
    }

    /// All points counted.
    pub fn points(self) -> u64 {
        self.true_positives + self.false_positives + self.false_negatives + self.true_negatives
    }

    /// The counts, on the same points, of calling none sharp.
    pub fn never_sharp(self) -> Self {
        let sharp = self.true_positives + self.false_negatives;
        Self { false_negatives: sharp, true_negatives: self.points() - sharp, ..Self::default() }
    }

    /// Every figure.
    pub fn figures(self) -> Figures {
        let [hits, alarms, misses, plain] =
            [self.true_positives, self.false_positives, self.false_negatives, self.true_negatives]
                .map(|count| count as f64);
        let percent = |part: f64, whole: f64| if whole == 0.0 { 0.0 } else { 100.0 * part / whole };
        let f1 = |right: f64| percent(2.0 * right, 2.0 * right + alarms + misses);
        let fpr = percent(alarms, alarms + plain);
        let margins = (hits + alarms) * (hits + misses) * (plain + alarms) * (plain + misses);
        Figures {
            macro_f1: (f1(hits) + f1(plain)) / 2.0,
            macro_fpr: (fpr + percent(misses, misses + hits)) / 2.0,
            precision: percent(hits, hits + alarms),
            recall: percent(hits, hits + misses),
            f1: f1(hits),
            iou: percent(hits, hits + alarms + misses),
            mcc: percent(hits * plain - alarms * misses, margins.sqrt()),
            fpr,
        }
    }
}

impl Sum for Counts {
    fn sum<I: Iterator<Item = Self>>(counts: I) -> Self {
        counts.fold(Self::default(), |a, b| Self {
            true_positives: a.true_positives + b.true_positives,
            false_positives: a.false_positives + b.false_positives,
            false_negatives: a.false_negatives + b.false_negatives,
            true_negatives: a.true_negatives + b.true_negatives,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_of_a_known_matrix() {
        let cells = [((true, true), 6), ((true, false), 4), ((false, true), 2), ((false, false), 88)];
        let counts = Counts::of(cells.into_iter().flat_map(|(pair, count)| std::iter::repeat_n(pair, count)));
        let (all, never) = (counts.figures(), counts.never_sharp().figures());
        let actual = [
            all.macro_f1,
            all.macro_fpr,
            all.precision,
            all.recall,
            all.f1,
            all.iou,
            all.mcc,
            all.fpr,
            never.macro_f1,
            never.macro_fpr,
            never.mcc,
        ];
        let expected = [81.685, 14.674, 60.0, 75.0, 66.667, 50.0, 63.892, 4.348, 47.917, 50.0, 0.0];
        assert!(actual.iter().zip(expected).all(|(actual, expected)| (actual - expected).abs() < 1e-3), "{actual:?}");
    }
}
