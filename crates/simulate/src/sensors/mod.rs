//! Real kinds of sensor, each in the scenes that it is used in, and with errors of its own. Lengths are in metres.
//!
//! - `depth` has blur of up to 8 pixels, waves, disparity steps, and ragged shadows or mixed pixels.
//! - `smoothed` merges views, resamples them evenly and blurs them by 0.6 to 2.5 spacings, with uneven walls.
//! - `laser` has lines up to 50 times as far apart as their points, and repeated readings.
//! - `airborne` has 1 to 30 pulses a square metre, in overlapping strips, with up to five returns.
//! - `mobile` is a laser on a vehicle or a tripod, or photogrammetry.
//!
//! Any of them may have holes, far strays, and coordinates rounded to 1.5 spacings. The scenes hold folds under 18° and
//! faceted rounds, which are smooth. A face or fillet that blur and noise hide counts as none.

mod artefacts;
mod depth;
mod image;
mod laser;
mod merged;
pub(crate) mod meshed;
mod rays;
#[cfg(test)]
mod tests;
mod truth;

use sfd_cloud::{Random, median};

use crate::clutter::Clutter;
use crate::random::{Draw, gaussian};
use crate::scenes::{interiors, plants, town};
use crate::subject::{landmark, stand};
use crate::{Draft, Sampling, Vector};
use depth::Camera;
use merged::Survey;
use rays::{Return, Scene};

/// A random scene as one of these sensors sees it, in half of `most` points or more; none if it saw too little.
pub(crate) fn simulate(sampling: Sampling, most: usize, random: &mut Random) -> Option<Draft> {
    let count = (most as f64 * random.between(0.7, 1.0)) as usize;
    let (scene, mut returns) = match sampling {
        Sampling::Depth => depth(count, random),
        Sampling::Smoothed => smoothed(count, random),
        Sampling::Airborne => airborne(count, random),
        Sampling::Mobile => mobile(count, random),
        _ => laser(count, random),
    }?;
    returns.truncate(most);
    if 2 * returns.len() < most {
        return None;
    }
    let spacing = median(returns.iter().map(|hit| hit.spacing))?;
    if random.chance(0.4) {
        artefacts::punch_holes(&mut returns, spacing, random);
    }
    artefacts::scatter(&mut returns, spacing, random);
    if random.chance(0.15) {
        artefacts::round(&mut returns, spacing * random.between(0.3, 1.5), random);
    }
    let (clean, creases) = truth::label(&scene.shape, &returns)?;
    // A noise level of 1.2% adds one spacing.
    Some(Draft::new(clean, creases, spacing / 0.012))
}

/// A room or a table top, with a place to stand and something to look at.
struct Indoors {
    scene: Scene,
    eyes: (Vector, Vector),
    eye: Vector,
    target: Vector,
}

impl Indoors {
    fn new(on_table: bool, random: &mut Random) -> Option<Self> {
        let (shape, eyes) = if on_table { interiors::still_life(random) } else { interiors::office(random) }?;
        let scene = Scene::new(shape, Vec::new());
        let (eye, target) = (0..20).find_map(|_| {
            let eye = stand(&scene.shape, &scene.surface, &eyes, random)?;
            let wanted = if on_table { gaussian(random) * 0.06 } else { landmark(&scene.shape, random) };
            let ray = (wanted - eye).normalize();
            let (_, range) = scene.surface.cast(eye, ray).filter(|hit| hit.1 > if on_table { 0.4 } else { 1.0 })?;
            Some((eye, eye + ray * range))
        })?;
        Some(Self { scene, eyes, eye, target })
    }

    /// Puts small-leaved plants up to the `most`, `broad`-leaved ones, and cables in the view of `count` points that
    /// are this `spacing` apart.
    fn decorate(&mut self, most: usize, broad: usize, spacing: f64, count: usize, random: &mut Random) {
        let (width, mut elements) = (spacing * (count as f64).sqrt(), Vec::new());
        let place = |random: &mut Random| {
            let ray = (self.target + gaussian(random) * 0.3 * width - self.eye).normalize();
            self.scene.surface.cast(self.eye, ray).map(|(_, range)| (self.eye + ray * range, ray))
        };
        for number in 0..broad + random.count(0, most) {
            let plant = if number < broad { plants::broad_leaved } else { plants::houseplant };
            let radius = (width * random.log_uniform(if number < broad { 0.08 } else { 0.05 }, 0.2)).min(0.6);
            let Some((at, ray)) = place(random) else { continue };
            elements.extend(plant(at - ray * radius * random.between(0.4, 1.5), radius, spacing, random));
        }
        for _ in 0..random.pick(&[6, 2, 1, 1]) {
            let (Some((start, _)), Some((end, ray))) = (place(random), place(random)) else { continue };
            elements.extend(plants::wire(
                [start, end - ray * 0.2 * width],
                spacing * random.log_uniform(0.3, 1.2),
                random,
            ));
        }
        self.scene.clutter = Clutter::new(elements);
    }
}

fn depth(count: usize, random: &mut Random) -> Option<(Scene, Vec<Return>)> {
    let mut place = Indoors::new(random.chance(0.65), random)?;
    // A crop of 80,000 pixels from a camera with a focal length of 400 to 850.
    let focal = (count as f64).sqrt() * random.log_uniform(1.4, 3.0);
    place.decorate(usize::from(random.chance(0.5)), 0, (place.target - place.eye).norm() / focal, count, random);
    let returns = Camera { eye: place.eye, target: place.target, focal }.scan(&place.scene, count, random)?;
    Some((place.scene, returns))
}

fn smoothed(count: usize, random: &mut Random) -> Option<(Scene, Vec<Return>)> {
    let mut place = Indoors::new(false, random)?;
    let spacing = random.log_uniform(2.5, 40.0).sqrt() / (count as f64).sqrt();
    place.decorate(1, random.pick(&[2, 1, 4, 4, 3]), spacing, count, random);
    let Indoors { scene, eyes, eye, target } = place;
    let views = random.count(2, 5);
    let others = (0..40).filter_map(|_| stand(&scene.shape, &scene.surface, &eyes, random));
    let sees = |eye: &Vector| scene.surface.cast(*eye, target - eye).is_none_or(|(_, share)| share > 0.7);
    let eyes = [eye].into_iter().chain(others.filter(sees)).take(views).collect();
    let blur = random.between(0.6, 2.5);
    let mut returns = Survey { eyes, target, spacing }.scan(&scene, count, blur, random);
    merged::collapse_clutter(&mut returns, spacing, random);
    Some((scene, returns))
}

fn laser(count: usize, random: &mut Random) -> Option<(Scene, Vec<Return>)> {
    let mut place = Indoors::new(false, random)?;
    place.decorate(4, 0, 4.0 / (count as f64).sqrt(), count, random);
    let returns = laser::standing(&place.scene, place.eye, place.target, count, random);
    Some((place.scene, returns))
}

fn airborne(count: usize, random: &mut Random) -> Option<(Scene, Vec<Return>)> {
    // Later returns make up the rest.
    let (pulses, spacing) = (0.85 * count as f64, random.log_uniform(1.0, 30.0).sqrt().recip());
    let side = spacing * pulses.sqrt();
    let (shape, elements, terrain) = town::district(side, spacing, random)?;
    let scene = Scene::new(shape, elements);
    let mut returns = laser::flying(&scene, side, pulses, random);
    artefacts::roughen(&mut returns, |at| terrain.height(at) + 0.5, spacing, random);
    Some((scene, returns))
}

fn mobile(count: usize, random: &mut Random) -> Option<(Scene, Vec<Return>)> {
    let width = random.log_uniform(5.0, 45.0);
    let spacing = width / (count as f64).sqrt();
    let (shape, elements, kerb) = town::street(width.max(20.0), spacing, random)?;
    let scene = Scene::new(shape, elements);
    let eye = Vector::new(0.0, kerb * random.between(-0.3, 0.3), random.between(1.7, 2.8));
    let ray = Vector::new(random.between(-0.7, 0.7), 1.0, random.between(-0.3, 0.8)).normalize();
    let target = eye + ray * scene.surface.cast(eye, ray).filter(|hit| hit.1 > 2.0)?.1;
    let mut returns = match random.pick(&[3, 3, 4]) {
        0 => laser::driving(&scene, eye, 0.6 * width, count, random),
        1 => laser::standing(&scene, eye, target, count, random),
        _ => {
            let view = |view: usize| {
                let height = if view < 2 { eye.z } else { random.between(0.2, 1.5) * width.max(15.0) };
                Vector::new(target.x + width * random.between(-0.6, 0.6), eye.y, height)
            };
            let mut eyes: Vec<_> = (0..5).map(view).collect();
            eyes.truncate(random.count(2, 5));
            let blur = random.sometimes(0.5, 0.5, 1.5);
            Survey { eyes, target, spacing }.scan(&scene, count, blur, random)
        }
    };
    if random.chance(0.5) {
        artefacts::roughen(&mut returns, |_| 0.3, spacing.min(0.05), random);
    }
    Some((scene, returns))
}
