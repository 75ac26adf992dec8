//! The local statistics of a cell, from which the selector judges it. They ignore pose, size and mirroring.

use sfd_cloud::vector::{cross, dot, scale, sub};
use sfd_cloud::{Point, vectorised};

use super::shape::{Shape, sum};
use crate::graph::EDGES;
use crate::kernels::{narrow, sine, widest_gap};
use crate::level::Level;
use crate::{Error, Pyramid};

/// The shape around a cell's seed, the shape around the cell itself, and how it differs from its neighbours.
pub type Statistics = [[f32; 16]; 3];

/// A value for each cell: for each point of each level from 1 up.
pub type Cells<T> = Vec<Vec<T>>;

/// A cloud's pyramid, what `each` makes of every cell's statistics, and the spacing of every cell's points.
pub fn describe<T: Send>(
    points: &[Point],
    each: impl Fn(&Statistics) -> T + Sync,
) -> Result<(Pyramid, Cells<T>, Cells<f64>), Error> {
    let (pyramid, seeds) = Pyramid::with_seeds(points, Shape::new)?;
    let describe = |(level, fine): (&Level, Vec<Shape>)| {
        let coarse = level.map(|index| Shape::new(level, index));
        let described = level.map(|index| {
            each(&vectorised(
                #[inline(always)]
                || statistics(level, &fine, &coarse, index),
            ))
        });
        // Inverse spacings are averaged, so that a stray point's wide one cannot spoil its dense neighbours'.
        let spacings = level.map(|index| {
            let near = level.neighbours[index as usize][..7].iter().chain([&index]);
            8.0 / near.map(|&other| fine[other as usize].spacing.recip()).sum::<f64>()
        });
        (described, spacings)
    };
    let (described, spacings) = pyramid.levels[1..].iter().zip(seeds).map(describe).unzip();
    Ok((pyramid, described, spacings))
}

#[inline(always)]
fn statistics(level: &Level, fine: &[Shape], coarse: &[Shape], index: u32) -> Statistics {
    let (own, wide) = (&fine[index as usize], &coarse[index as usize]);
    // Any two directions in the tangent plane will do.
    let u = cross(wide.normal, if wide.normal[0].abs() < 0.6 { [1.0, 0.0, 0.0] } else { [0.0, 1.0, 0.0] });
    let (v, unit) = (cross(wide.normal, u), wide.spacing.recip());
    let [mut turns, mut wide_turns, mut heights, mut depths, mut ratios, mut xs, mut ys] = [[0.0; EDGES]; 7];
    for (lane, &other) in level.neighbours[index as usize].iter().enumerate() {
        let (step, theirs) = (narrow(scale(sub(level.point(other), level.point(index)), unit)), &fine[other as usize]);
        turns[lane] = sine(own.normal, theirs.normal);
        wide_turns[lane] = sine(wide.normal, coarse[other as usize].normal);
        [heights[lane], depths[lane]] = [dot(step, own.normal).abs(), dot(step, theirs.normal).abs()];
        ratios[lane] = ((own.spacing - theirs.spacing) as f32 / (own.spacing + theirs.spacing) as f32).abs();
        [xs[lane], ys[lane]] = [dot(step, u), dot(step, v)];
    }
    let mean = |lanes| sum(lanes) / EDGES as f32;
    let nearest = |lanes: [f32; EDGES]| lanes[..4].iter().sum::<f32>() / 4.0;
    let [least, most] =
        [f32::min, f32::max].map(|pick| move |lanes: [f32; EDGES]| lanes.into_iter().fold(lanes[0], pick));
    let differences = [
        (own.spacing * unit) as f32,
        level.children(index).len() as f32,
        sine(own.normal, wide.normal),
        nearest(turns),
        mean(turns),
        least(turns),
        most(turns),
        mean(wide_turns),
        most(wide_turns),
        nearest(heights),
        mean(heights),
        mean(depths),
        least(depths),
        mean(ratios),
        most(ratios),
        widest_gap(&xs, &ys, EDGES),
    ];
    // The fourth root spreads out the small values of smooth surfaces. What overflowed becomes the largest value.
    let mut all = [own.values, wide.values, differences];
    for value in all.as_flattened_mut() {
        *value = (value.min(16.0) + 1e-3).sqrt().sqrt();
    }
    all
}
