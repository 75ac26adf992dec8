//! Scanners that merge many views into one evenly sampled, smoothed surface: SLAM, fusion and photogrammetry.

use std::f64::consts::PI;

use nalgebra::Rotation3;
use rand::seq::SliceRandom;
use sfd_cloud::{Point, Random};

use super::rays::{Return, Scene, looking, pixels, spherical};
use super::truth::poisson_disc;
use crate::Vector;
use crate::field::{Field, Octaves};
use crate::random::{Draw, gaussian};
use crate::smoothing::smoothing;

/// Views of the place around `target`, merged at about this `spacing`.
pub(super) struct Survey {
    pub eyes: Vec<Vector>,
    pub target: Vector,
    pub spacing: f64,
}

impl Survey {
    /// The `count` points nearest to the target, or fewer. `blur` is in spacings.
    pub fn scan(&self, scene: &Scene, count: usize, blur: f64, random: &mut Random) -> Vec<Return> {
        // A coarse look first finds how far to go.
        const COARSE: usize = 6;
        let most = 1.3 * self.spacing * (count as f64).sqrt();
        let coarse = self.resampled(scene, most, COARSE as f64 * self.spacing, random);
        let radius = coarse.get(count / COARSE.pow(2)).map_or(most, |hit| (hit.at - self.target).norm());
        let mut returns = self.resampled(scene, radius, self.spacing, random);
        returns.truncate(count);
        self.smooth(&mut returns, blur, random);
        returns
    }

    /// What is seen within `radius` of the target, nearest first.
    fn resampled(&self, scene: &Scene, radius: f64, spacing: f64, random: &mut Random) -> Vec<Return> {
        let (mut returns, glancing) = (Vec::new(), random.between(0.1, 0.3));
        for &eye in &self.eyes {
            let distance = (self.target - eye).norm();
            let half = (radius / distance).min(0.93).asin();
            let pitch = spacing / distance.max(0.7 * radius) * (self.eyes.len() as f64 / 4.5).sqrt();
            let pattern = spherical(eye, looking(self.target - eye, gaussian(random)), [-half; 2], [pitch; 2]);
            let size = (2.0 * half / pitch) as usize;
            for pixel in
                pixels([size; 2]).filter(|pixel| (pixel[0] * pitch - half).hypot(pixel[1] * pitch - half) < half)
            {
                let hit = scene.cast(&pattern, pixel.map(|place| place + random.between(-0.4, 0.4)), 0.0, random);
                returns.extend(hit.filter(|hit| hit.facing() > glancing && (hit.at - self.target).norm() < radius));
            }
        }
        returns.shuffle(random);
        let mut kept = if random.chance(0.5) {
            // Dart throwing leaves a point for about two squares of its radius.
            let owners = poisson_disc(&returns, |_| 0.72 * spacing, |_, _| true);
            (0..returns.len()).filter(|&row| owners[row] == row).map(|row| returns[row]).collect()
        } else {
            one_per_voxel(returns, 1.15 * spacing, random)
        };
        for hit in &mut kept {
            (hit.spacing, hit.gap) = (spacing, spacing);
        }
        kept.sort_by_cached_key(|hit| (hit.at - self.target).norm().to_bits());
        kept
    }

    /// Rounds off the creases, and leaves the surface uneven at several scales, in some places more than in others.
    fn smooth(&self, returns: &mut [Return], blur: f64, random: &mut Random) {
        // Twice a narrow kernel makes a wide one, from as few neighbours.
        let passes = (blur / 1.8).powi(2).ceil();
        for _ in 0..passes as usize {
            project(returns.iter_mut().collect(), self.spacing * blur / passes.sqrt());
        }
        let finest = self.spacing * (1.0 + 0.5 * blur) * random.log_uniform(1.0, 2.4);
        let bumps = Octaves::new(finest, 4, random.between(0.7, 1.6), random);
        let height = self.spacing * random.log_uniform(0.08, 0.75) * (0.4 + 0.5 * blur);
        let white =
            self.spacing * if blur > 0.0 { random.log_uniform(0.01, 0.2) } else { random.log_uniform(0.02, 0.4) };
        let (patches, contrast) =
            (Field::new(self.spacing * random.log_uniform(30.0, 120.0), random), random.between(0.0, 0.5));
        for hit in returns {
            let gain = (contrast * patches.value(hit.at)).exp();
            hit.displace((bumps.vector(hit.at) * height + gaussian(random) * white) * gain, height.hypot(white) * gain);
            hit.blur = blur * self.spacing;
        }
    }
}

/// Smoothing again and again leaves a wall as it is, but draws foliage together into crumpled sheets.
pub(super) fn collapse_clutter(returns: &mut [Return], spacing: f64, random: &mut Random) {
    for _ in 0..random.pick(&[2, 2, 2, 2, 1, 1]) {
        project(returns.iter_mut().filter(|hit| hit.clutter).collect(), 4.0 * spacing);
    }
}

/// Moves each point onto the plane of those within about `blur`.
fn project(returns: Vec<&mut Return>, blur: f64) {
    let points: Vec<Point> = returns.iter().map(|hit| (hit.at + hit.error).into()).collect();
    for (hit, shift) in returns.into_iter().zip(smoothing(&points, blur)) {
        hit.error += shift;
    }
}

/// One return in each voxel: the first, or the mean of those on its face.
fn one_per_voxel(mut returns: Vec<Return>, side: f64, random: &mut Random) -> Vec<Return> {
    let turn = Rotation3::new(gaussian(random) * PI * f64::from(random.chance(0.6)));
    let (offset, averaged) = (gaussian(random), random.chance(0.6));
    let voxel = |hit: &Return| <[i32; 3]>::from((turn * hit.at / side + offset).map(|cell| cell.floor() as i32));
    returns.sort_by_cached_key(voxel);
    let merge = |members: &[Return]| {
        let first = members[0];
        let (sum, count) = (members.iter().filter(|hit| averaged && hit.normal.dot(&first.normal) > 0.9))
            .fold((first.at, 1.0), |(sum, count), hit| (sum + hit.at, count + 1.0));
        Return { at: sum / count, ..first }
    };
    returns.chunk_by(|a, b| voxel(a) == voxel(b)).map(merge).collect()
}
