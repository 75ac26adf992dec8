//! The thresholds that the slider stops at, with the whole cloud's counts at each.

use serde::Serialize;

#[derive(Serialize)]
pub(super) struct Stop {
    pub threshold: f32,
    /// Rows that score above it.
    sharp: usize,
    /// Those of them that are truly sharp.
    hits: usize,
}

/// Every hundredth, and `start`.
pub(super) fn count(start: f32, score: &[f32], truth: Option<&[bool]>) -> Vec<Stop> {
    let mut thresholds: Vec<f32> = hundredths().chain([start]).collect();
    thresholds.sort_by(f32::total_cmp);
    thresholds.dedup();
    let mut stops: Vec<Stop> = thresholds.into_iter().map(|threshold| Stop { threshold, sharp: 0, hits: 0 }).collect();
    for (row, &score) in score.iter().enumerate() {
        if let Some(highest) = level(&stops, score).checked_sub(1) {
            stops[highest].sharp += 1;
            stops[highest].hits += usize::from(truth.is_some_and(|truth| truth[row]));
        }
    }
    for at in (1..stops.len()).rev() {
        stops[at - 1].sharp += stops[at].sharp;
        stops[at - 1].hits += stops[at].hits;
    }
    stops
}

/// How many stops a score is above.
pub(super) fn level(stops: &[Stop], score: f32) -> usize {
    stops.partition_point(|stop| score > stop.threshold)
}

/// A threshold that gives these flags, if any does. Files keep scores and flags, but not the threshold between them.
pub fn threshold_between(score: &[f32], sharp: &[bool]) -> Option<f32> {
    let scores = |wanted: bool| score.iter().zip(sharp).filter(move |(_, flag)| **flag == wanted).map(|(&at, _)| at);
    let gap = scores(false).fold(0.0, f32::max)..scores(true).fold(f32::INFINITY, f32::min);
    let from_half = |threshold: &f32| (threshold - 0.5).abs();
    let round = hundredths().filter(|stop| gap.contains(stop)).min_by(|a, b| from_half(a).total_cmp(&from_half(b)));
    round.or((!gap.is_empty()).then_some(gap.start))
}

fn hundredths() -> impl Iterator<Item = f32> {
    (0..=100u8).map(|step| f32::from(step) / 100.0)
}
