//! The local statistics of a cell, from which the selector judges it. They ignore pose, size and mirroring.

use rayon::prelude::*;
use sfd_cloud::simd::{Simd, Wide};
use sfd_cloud::vector::{cross, dot, scale, sub};
use sfd_cloud::{Number, Point, with_simd};

use super::shape::{Shape, Shapes, spread_out};
use crate::graph::EDGES;
use crate::kernels::{sines, widen, widest_gap};
use crate::level::Level;
use crate::{Error, Pyramid, TASK};

/// The shape around a cell's seed, the shape around the cell itself, and how it differs from its neighbours.
pub type Statistics = [[f32; 16]; 3];

/// A value for each cell: for each point of each level from 1 up.
pub type Cells<T> = Vec<Vec<T>>;

/// A cloud's pyramid, what `each` makes of every cell's statistics, and the spacing of every cell's points.
pub fn describe<T: Send + bytemuck::Zeroable>(
    points: &[Point],
    each: impl Fn(&Statistics) -> T + Sync,
) -> Result<(Pyramid, Cells<T>, Cells<f64>), Error> {
    let describe = |level: &Level, fine: Vec<Shape>| {
        let indices: Vec<u32> = (0..level.points().len() as u32).collect();
        let (coarse, mut described) = (level.measure(&indices, Shapes), bytemuck::zeroed_vec(indices.len()));
        described.par_chunks_mut(TASK).zip(indices.par_chunks(TASK)).for_each(|(described, indices)| {
            with_simd!(|simd| compare(simd, level, [&fine, &coarse], indices, described, &each))
        });
        // Inverse spacings are averaged, so that a stray point's wide one cannot spoil its dense neighbours'.
        let spacings = level.map(|index| {
            let near = level.neighbours[index as usize][..7].iter().chain([&index]);
            8.0 / near.map(|&other| fine[other as usize].spacing.recip()).sum::<f64>()
        });
        (described, spacings)
    };
    let (pyramid, levels) = Pyramid::described(points, |level, seeds| level.measure(seeds, Shapes), describe)?;
    let (described, spacings) = levels.into_iter().unzip();
    Ok((pyramid, described, spacings))
}

/// Gives `each` the statistics of some cells, from the shapes around all the seeds and around all the cells.
#[inline(always)]
fn compare<S: Simd, T>(
    simd: S,
    level: &Level,
    [fine, coarse]: [&[Shape]; 2],
    indices: &[u32],
    described: &mut [T],
    each: impl Fn(&Statistics) -> T,
) {
    let (zero, one) = (Wide::splat(simd, 0.0), Wide::splat(simd, 1.0));
    let (mut steps, [mut turns, mut wide_turns, mut heights, mut depths, mut ratios]) =
        ([[zero; 3]; EDGES], [[zero; EDGES]; 5]);
    for (indices, described) in indices.chunks(S::F64_LANES).zip(described.chunks_mut(S::F64_LANES)) {
        let index = |lane: usize| indices[lane.min(indices.len() - 1)];
        let ((normal, spacing), (wide_normal, wide_spacing)) = (planes(simd, fine, index), planes(simd, coarse, index));
        let (own, unit) = (level.gather(simd, index), wide_spacing.recip());
        for rank in 0..EDGES {
            let other = |lane: usize| level.neighbours[index(lane) as usize][rank];
            let (step, (theirs, their_spacing)) =
                (scale(sub(level.gather(simd, other), own), unit), planes(simd, fine, other));
            (steps[rank], turns[rank]) = (step, sines(normal, theirs));
            wide_turns[rank] = sines(wide_normal, planes(simd, coarse, other).0);
            [heights[rank], depths[rank]] = [dot(step, normal).abs(), dot(step, theirs).abs()];
            ratios[rank] = ((spacing - their_spacing) / (spacing + their_spacing)).abs();
        }
        // Any two directions in the tangent plane will do.
        let u =
            cross(wide_normal, wide_normal[0].abs().at_least(0.6).select_vector([zero, one, zero], [one, zero, zero]));
        let ([least_turn, turn, most_turn], [_, wide_turn, most_wide_turn]) = (summary(&turns), summary(&wide_turns));
        let ([least_depth, depth, _], [_, ratio, most_ratio]) = (summary(&depths), summary(&ratios));
        let differences = [
            spacing * unit,
            Wide::gather(simd, |lane| [level.children(index(lane)).len() as f64])[0],
            sines(normal, wide_normal),
            summary(&turns[..4])[1],
            turn,
            least_turn,
            most_turn,
            wide_turn,
            most_wide_turn,
            summary(&heights[..4])[1],
            summary(&heights)[1],
            depth,
            least_depth,
            ratio,
            most_ratio,
            widest_gap::<1, S>(&steps, [u, cross(wide_normal, u)]),
        ];
        for (lane, (described, &index)) in described.iter_mut().zip(indices).enumerate() {
            let differences = spread_out(Wide::narrow(&differences, lane));
            *described = each(&[fine[index as usize].values(), coarse[index as usize].values(), differences]);
        }
    }
}

/// The normals and the spacings of a shape for each lane.
#[inline(always)]
fn planes<S: Simd>(simd: S, shapes: &[Shape], index: impl Fn(usize) -> u32) -> ([Wide<S>; 3], Wide<S>) {
    let [x, y, z, spacing] = Wide::gather(
        simd,
        #[inline(always)]
        |lane| {
            let shape = &shapes[index(lane) as usize];
            let [x, y, z] = widen(shape.normal);
            [x, y, z, shape.spacing]
        },
    );
    ([x, y, z], spacing)
}

/// The least, the mean and the greatest.
#[inline(always)]
fn summary<S: Simd>(values: &[Wide<S>]) -> [Wide<S>; 3] {
    let [mut least, mut sum, mut most] = [values[0]; 3];
    for &value in &values[1..] {
        (least, sum, most) = (value.min(least), sum + value, value.max(most));
    }
    [least, sum * (values.len() as f64).recip(), most]
}
