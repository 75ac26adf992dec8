//! Telling that coordinates were rounded to single precision far from the origin, whatever they were saved as since.

use std::collections::{HashMap, HashSet};

use sfd_cloud::{Bounds, Point, is_finite, median, spacing};

/// Steps of this share of the spacing show as noise.
const HARMFUL: f64 = 0.1;
/// Steps under this share of a cloud's size are what single precision gives around the origin too.
const USUAL: f64 = 1e-6;
/// So many rows are looked at.
const SAMPLE: usize = 10_000;

/// A warning, if the points have lost digits that the detector needs.
pub fn note_on_rounding(points: &[Point]) -> Option<String> {
    let sample: Vec<Point> = points.iter().step_by(points.len() / SAMPLE + 1).copied().filter(is_finite).collect();
    let along = |axis: usize| sample.iter().map(move |point| point[axis]);
    let steps = [0, 1, 2].map(|axis| median(along(axis).map(step_at)).unwrap_or(0.0));
    let farthest = (0..3).max_by(|&a, &b| steps[a].total_cmp(&steps[b]))?;
    let step = steps[farthest];
    // A grid of round numbers fits single precision too, but leaves the last bit alone.
    let uses_last_bit = |axis: usize| [0, 1].iter().all(|&bit| along(axis).any(|at| (at as f32).to_bits() & 1 == bit));
    let is_rounded = step > USUAL * Bounds::of(&sample)?.diagonal()
        && were_single(along(farthest))
        && [0, 1, farthest].into_iter().all(uses_last_bit)
        && !(steps[0] == steps[1] && is_raster(points, step))
        && step > HARMFUL * spacing(points)?;
    is_rounded.then(|| {
        format!(
            "the coordinates were stored in single precision (float32), which rounded them to steps of {step} and \
             makes false creases; export them again in double precision, or nearer to the origin"
        )
    })
}

/// From one number of single precision to the next.
fn step_at(value: f64) -> f64 {
    f64::from((value as f32).abs().next_up() - (value as f32).abs())
}

/// Whether each value is such a number, or the one decimal that was written for it with enough digits to tell it.
fn were_single(mut values: impl Iterator<Item = f64>) -> bool {
    let mut written = HashMap::new();
    values.all(|value| {
        let digit = 10f64.powf(step_at(value).log10().ceil() - 1.0);
        let is_near = (f64::from(value as f32) - value).abs() < 0.501 * digit;
        is_near && *written.entry((value as f32).to_bits()).or_insert(value) == value
    })
}

/// Whether the first rows fill a grid of this `step` in x and y, with one in each cell, as heights in a raster do.
fn is_raster(points: &[Point], step: f64) -> bool {
    let mut cells = HashSet::new();
    points.iter().take(SAMPLE).all(|at| cells.insert([at[0], at[1]].map(f64::to_bits)))
        && spacing(points).is_some_and(|spacing| spacing < 2.0 * step)
}
