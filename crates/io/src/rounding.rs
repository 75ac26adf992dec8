//! Telling that coordinates were rounded to single precision far from the origin.

use sfd_cloud::{Bounds, Point, is_finite, spacing};

/// Steps of this share of the spacing show as noise.
const HARMFUL: f64 = 0.1;
/// Steps under this share of a cloud's size are what single precision gives around the origin too.
const USUAL: f64 = 1e-6;

/// A warning, if the points have lost digits that the detector needs.
pub fn note_on_rounding(points: &[Point]) -> Option<String> {
    let sample: Vec<Point> = points.iter().step_by(points.len() / 10_000 + 1).copied().filter(is_finite).collect();
    let is_single = sample.as_flattened().iter().all(|&value| f64::from(value as f32) == value);
    // A grid of round numbers fits single precision too, but leaves the last bit alone.
    let uses_last_bit =
        |&axis: &usize| [0, 1].map(|bit| sample.iter().any(|at| (at[axis] as f32).to_bits() & 1 == bit));
    let rounded_axes = [0, 1, 2].iter().filter(|axis| uses_last_bit(axis) == [true; 2]).count();
    let bounds = Bounds::of(&sample).filter(|_| is_single && rounded_axes >= 2)?;
    let farthest = sfd_cloud::median(sample.iter().map(|point| point.iter().fold(0.0, |most, at| at.abs().max(most))))?;
    let step = f64::from((farthest as f32).next_up() - farthest as f32);
    (step > USUAL * bounds.diagonal() && step > HARMFUL * spacing(points)?).then(|| {
        format!(
            "the coordinates were stored in single precision (float32), which rounded them to steps of {step} and \
             makes false creases; export them again in double precision, or nearer to the origin"
        )
    })
}
