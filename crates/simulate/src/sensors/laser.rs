//! Lasers that scan in lines: from a tripod, a vehicle or an aircraft.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use nalgebra::Rotation3;
use sfd_cloud::{Random, median};

use super::rays::{Pattern, Return, Scene, looking, pixels, spherical};
use crate::Vector;
use crate::random::{Draw, gaussian};

/// Nothing returns to a laser on the ground from farther away, in metres.
const REACH: f64 = 45.0;

/// About `count` returns of a laser that stands at `eye`: a whole sweep, a few rings, or a window around `target`.
pub(super) fn standing(scene: &Scene, eye: Vector, target: Vector, count: usize, random: &mut Random) -> Vec<Return> {
    let ahead = (target - eye).normalize();
    let (tilt, elevation) = (if random.chance(0.25) { 0.5 } else { 0.02 }, ahead.z.asin());
    let turn = looking(Vector::new(ahead.x, ahead.y, 0.0), Vector::z() + gaussian(random) * tilt);
    // The azimuth to either side, the lowest and highest elevation, and the step between rows over that along them.
    let (around, heights, anisotropy) = match random.pick(&[4, 2, 4]) {
        0 => (PI, [random.between(-1.3, -0.6), random.between(1.2, FRAC_PI_2)], random.log_uniform(0.3, 4.0)),
        1 => (PI, [-random.between(0.25, 0.8), random.between(0.1, 0.8)], random.log_uniform(3.0, 20.0)),
        _ => {
            let half = random.log_uniform(0.2, 0.9);
            let anisotropy =
                if random.chance(0.4) { random.log_uniform(0.5, 2.0) } else { random.log_uniform(2.0, 50.0) };
            (half * random.between(1.0, 1.5), [-half, half].map(|side| (elevation + side).clamp(-1.5, 1.5)), anisotropy)
        }
    };
    let (start, spans) = ([-around, heights[0]], [2.0 * around, heights[1] - heights[0]]);
    let repeats = 1 + random.pick(&[7, 2, 1]);
    let coverage = scene.coverage(&spherical(eye, turn, start, spans), [1.0; 2], REACH, random).max(0.2);
    let rays = count as f64 / (coverage * repeats as f64);
    let rows = (rays * spans[1] / (spans[0] * anisotropy)).sqrt().ceil();
    let size = [(rays / rows).ceil(), rows];
    let pattern = spherical(eye, turn, start, [spans[0] / size[0], spans[1] / size[1]]);
    let mut returns = lines(scene, &pattern, size, random);
    add_range_noise(&mut returns, random);
    // A head that turns slowly measures each place several times, and some loggers store a reading twice.
    let scatter = if random.chance(0.4) { 0.0 } else { random.log_uniform(0.1, 1.0) };
    let mut repeat = |mut hit: Return| {
        let deviation = scatter * hit.variance.sqrt();
        hit.displace(hit.ray * deviation * random.normal() / hit.facing().max(0.3), deviation);
        hit
    };
    returns.into_iter().flat_map(|hit| std::iter::repeat_n(hit, repeats)).map(&mut repeat).collect()
}

/// About `count` returns of a profile scanner that drives past `eye` along the x axis.
pub(super) fn driving(scene: &Scene, eye: Vector, length: f64, count: usize, random: &mut Random) -> Vec<Return> {
    let turn = Rotation3::from_euler_angles(0.0, random.between(-0.7, 0.7), random.between(-0.8, 0.8));
    let (from, sweep) = if random.chance(0.6) { (-FRAC_PI_2, PI) } else { (0.0, TAU) };
    let helix = |[columns, rows]: [f64; 2]| {
        move |[column, row]: [f64; 2]| {
            let (z, y) = (from + sweep * column / columns).sin_cos();
            (eye + Vector::x() * length * ((row + column / columns) / rows - 0.5), turn * Vector::new(0.0, y, z))
        }
    };
    let rays = count as f64 / scene.coverage(&helix([1.0; 2]), [1.0; 2], REACH, random).max(0.2);
    // Lines are up to eight times as far apart as their points, at a range of six metres.
    let rows = (rays * length / (6.0 * sweep * random.log_uniform(0.8, 8.0))).sqrt().ceil();
    let size = [(rays / rows).ceil(), rows];
    let mut returns = lines(scene, &helix(size), size, random);
    add_range_noise(&mut returns, random);
    returns
}

/// The first returns of a pattern, with each line's own bias in range, and mixed returns where a beam grazes a rim.
fn lines(scene: &Scene, pattern: &impl Pattern, size: [f64; 2], random: &mut Random) -> Vec<Return> {
    let (glancing, wobble) = (random.between(0.02, 0.15), random.sometimes(0.5, 0.05, 0.5));
    let (mixed, bias) = (random.sometimes(0.5, 0.1, 1.0), random.sometimes(0.35, 0.001, 0.008));
    let (mut returns, mut last, mut offset) = (Vec::new(), None::<Return>, 0.0);
    for [column, row] in pixels(size.map(|size| size as usize)) {
        if column == 0.0 {
            (last, offset) = (None, bias * random.normal());
        }
        let hit = scene.cast(pattern, [column + wobble * random.between(-1.0, 1.0), row], 0.0, random);
        let before = std::mem::replace(&mut last, hit);
        let Some(mut hit) = hit.filter(|hit| hit.range < REACH && hit.facing() > glancing) else { continue };
        hit.displace(hit.ray * offset, bias * hit.facing());
        if let Some(before) = before.filter(|before| (before.range - hit.range).abs() < 2.0 && before.jumps_to(&hit))
            && random.chance(mixed)
        {
            hit.error += hit.ray * (before.range - hit.range) * random.between(0.15, 0.85);
            hit.clutter = true;
        }
        returns.push(hit);
    }
    returns
}

fn add_range_noise(returns: &mut [Return], random: &mut Random) {
    if returns.is_empty() {
        return;
    }
    let (gap, range) =
        median(returns.iter().map(|hit| hit.gap)).zip(median(returns.iter().map(|hit| hit.range))).unwrap_or_default();
    let sigma = (gap * random.log_uniform(0.04, 1.3)).min(random.between(0.015, 0.04));
    let (growth, lateral) = (random.between(0.0, 0.8), random.sometimes(0.5, 0.05, 0.4));
    for hit in returns {
        let sigma = sigma * (1.0 - growth + growth * (hit.range / range).min(4.0));
        hit.displace(
            (hit.ray * random.normal() + gaussian(random) * lateral) * sigma,
            sigma * hit.facing().hypot(lateral),
        );
    }
}

/// The returns of about `pulses` pulses from the air, in strips over a square of this `side` around the origin.
pub(super) fn flying(scene: &Scene, side: f64, pulses: f64, random: &mut Random) -> Vec<Return> {
    const HEIGHT: f64 = 400.0;
    let (strips, heading) = (1 + random.pick(&[4, 4, 2]), random.between(0.0, TAU));
    let (sigma, lateral, misfit) =
        (random.log_uniform(0.006, 0.06), random.log_uniform(0.01, 0.08), random.log_uniform(0.004, 0.04));
    let (anisotropy, wobble) = (random.log_uniform(1.0, 4.0), random.log_uniform(0.03, 0.5));
    let (echoes, dead_zone, onward) = (random.count(1, 5), random.log_uniform(0.4, 2.5), random.between(0.4, 0.9));
    // The first strip covers the square, and the others overlap it in part or wholly.
    let widths: Vec<f64> =
        (0..strips).map(|strip| if strip == 0 { 1.0 } else { random.between(0.3, 1.5).min(1.0) }).collect();
    let cell = side * (widths.iter().sum::<f64>() / pulses).sqrt();
    let steps = [cell / anisotropy.sqrt(), cell * anisotropy.sqrt()];
    let mut returns = Vec::new();
    for width in widths {
        let turn = Rotation3::new(Vector::z() * (heading + FRAC_PI_2 * random.count(0, 3) as f64));
        let (aside, skew) = (random.between(-0.5, 0.5), random.between(-0.1, 0.1));
        let (ahead, zigzag) = (random.sometimes(0.5, 0.05, 0.35), random.sometimes(0.5, 0.1, 0.9));
        let pattern = |[column, row]: [f64; 2]| {
            let x = column * steps[0] - side / 2.0;
            let ground = Vector::new(x, row * steps[1] - side / 2.0 + skew * x, 0.0);
            let eye = Vector::new(aside * HEIGHT, ground.y - ahead * HEIGHT, HEIGHT);
            (turn * eye, turn * (ground - eye).normalize())
        };
        let misfit = if strips > 1 { misfit } else { 0.0 };
        let shift = gaussian(random).map(f64::signum) * misfit;
        for [column, row] in pixels([width * side / steps[0], side / steps[1]].map(|size| size as usize)) {
            // A mirror that swings to and fro draws its lines in pairs.
            let row = row + row % 2.0 * zigzag * column * steps[0] / side;
            let pixel =
                [column + wobble * random.between(-1.0, 1.0), row + wobble * random.between(-1.0, 1.0) / anisotropy];
            let mut blind = 0.0;
            for _ in 0..echoes {
                let Some(mut hit) = scene.cast(&pattern, pixel, blind, random) else { break };
                let deviations = Vector::new(lateral, lateral, sigma);
                let across = deviations.component_mul(&hit.normal).norm().hypot(misfit);
                hit.displace(gaussian(random).component_mul(&deviations) + shift, across);
                returns.push(hit);
                blind = hit.range + dead_zone;
                if !(hit.clutter && random.chance(onward)) {
                    break;
                }
            }
        }
    }
    returns
}
