//! What can happen to the points of any sensor.

use nalgebra::Rotation3;
use sfd_cloud::Random;

use super::rays::Return;
use crate::Vector;
use crate::field::{Field, Octaves};
use crate::random::{Draw, gaussian};

/// Ragged patches that return little or nothing, being dark, shiny or wet.
pub(super) fn punch_holes(returns: &mut Vec<Return>, spacing: f64, random: &mut Random) {
    let patches = Octaves::new(spacing * random.log_uniform(3.0, 15.0), 3, 2.5, random);
    let (level, left) = (random.between(1.3, 2.4), random.sometimes(0.25, 0.03, 0.3));
    returns.retain(|hit| patches.vector(hit.at).x < level || random.chance(left));
}

/// Makes patches of the ground, which is what lies below `level`, into rough soil and short grass.
pub(super) fn roughen(returns: &mut [Return], level: impl Fn(Vector) -> f64, spacing: f64, random: &mut Random) {
    let (patches, share) = (Field::new(spacing * random.log_uniform(30.0, 150.0), random), random.between(-1.0, 1.5));
    let bumps = Octaves::new(spacing * random.log_uniform(1.5, 4.0), 3, random.between(1.0, 1.8), random);
    let (height, grass) = (spacing * random.log_uniform(0.04, 0.5), spacing * random.log_uniform(0.02, 0.3));
    for hit in returns.iter_mut().filter(|hit| !hit.clutter && hit.normal.z > 0.7 && hit.at.z < level(hit.at)) {
        let gain = (3.0 * (patches.value(hit.at) + share)).clamp(0.0, 1.0);
        let lift = bumps.vector(hit.at).z * height + random.normal() * grass;
        hit.displace(Vector::z() * lift * gain, height.hypot(grass) * gain);
    }
}

/// Rounds the coordinates, along axes that are a little askew, so that level surfaces become terraces.
pub(super) fn round(returns: &mut [Return], step: f64, random: &mut Random) {
    let turn = Rotation3::new(gaussian(random).component_mul(&Vector::new(0.05, 0.05, 2.0)));
    for hit in returns {
        let point = hit.at + hit.error;
        let rounded = turn.inverse() * (turn * point / step).map(f64::round) * step;
        hit.displace(rounded - point, step / 12f64.sqrt());
    }
}

/// Turns some returns into false ones along their rays, dust nearby, and points far from everything.
pub(super) fn scatter(returns: &mut [Return], spacing: f64, random: &mut Random) {
    let near = (returns.len() as f64 * random.sometimes(0.5, 0.0002, 0.01)) as usize;
    let far = (random.sometimes(0.35, 2.0, 80.0) as usize).min(returns.len() / 100);
    let extent = spacing * (returns.len() as f64).sqrt() * random.log_uniform(0.3, 6.0);
    for stray in 0..near + far {
        let hit = &mut returns[random.count(0, returns.len() - 1)];
        let away = (hit.gap + hit.variance.sqrt()) * random.log_uniform(4.0, 40.0) * random.normal().signum();
        hit.error += match stray < near {
            true if random.chance(0.6) => hit.ray * away / hit.facing().max(0.3),
            true => (hit.normal + gaussian(random) * 0.3) * away,
            false => gaussian(random) * extent,
        };
        hit.clutter = true;
    }
}
