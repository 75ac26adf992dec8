//! What a real instrument gets wrong.

use std::f64::consts::TAU;

use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_distr::StandardNormal;
use sfd_cloud::{Random, median};

use super::stations::Survey;
use super::view::{Hit, View};
use crate::random::{Draw, gaussian};
use crate::smoothing::fused;
use crate::{Resolution, Sample, Vector};

const WAVES: usize = 12;

/// How a scan's points move at any noise level. All lengths are in standard deviations at the median range.
pub(super) struct Errors {
    /// One for each point on the surface. Stray points come after those, and stay where they are.
    beams: Vec<Beam>,
    /// The independent noise along the ray.
    white: f64,
    /// The independent noise on each axis, from the pointing of the ray.
    lateral: f64,
    /// The step in which a camera reports depth, or zero.
    quantum: f64,
    /// The deviation, in the cloud's units, of the blur that fusion then gives the surface.
    pub(super) blur: Option<f64>,
}

struct Beam {
    /// The movement for one unit of error in the reading: along the ray, and longer at longer range.
    gain: Vector,
    /// What the instrument reads, in the cloud's units at the median range.
    reading: f64,
    /// The error that neighbouring rays share.
    shared: f64,
    /// From the imperfect registration of its view.
    shift: Vector,
    normal: Vector,
    /// The deviation of a stereo camera's matching window on the surface, in the cloud's units.
    window: f64,
}

/// The error of stereo matching. Each pixel has one of its own, and a reading takes their mean over a window.
struct Matching {
    /// `TILE` rows of as many pixels, repeated across the image.
    own: Vec<f64>,
    window: usize,
}

impl Matching {
    const TILE: usize = 128;

    fn draw(random: &mut Random) -> Self {
        // A few strongly textured pixels decide a match, which gives the errors their kinks.
        let textured = random.log_uniform(0.01, 1.0);
        let pixel =
            |_| if random.chance(textured) { random.sample::<f64, _>(StandardNormal) / textured.sqrt() } else { 0.0 };
        Self { own: (0..Self::TILE.pow(2)).map(pixel).collect(), window: random.count(7, 21) }
    }

    /// With a standard deviation of one.
    fn error(&self, hit: &Hit) -> f64 {
        let around =
            |axis: usize| (0..self.window).map(move |step| (hit.pixel[axis] + 37 * hit.station + step) % Self::TILE);
        let sum: f64 = around(1).flat_map(|row| around(0).map(move |column| self.own[row * Self::TILE + column])).sum();
        sum / self.window as f64
    }
}

impl Errors {
    /// `raw` says that points are single readings, which can show depth steps.
    pub(super) fn draw(survey: &Survey, views: &[View], hits: &[Hit], raw: bool, random: &mut Random) -> Self {
        let steps = if survey.stereo { (0.2, 1.3) } else { (1.0, 3.2) };
        let quantum: f64 =
            if !survey.laser && raw && random.chance(0.5) { random.between(steps.0, steps.1) } else { 0.0 };
        let variance = 1.0 - quantum.powi(2) / 12.0;
        let shared = if survey.stereo {
            1.0 - random.log_uniform(0.001, 0.03)
        } else if random.chance(if survey.laser { 0.35 } else { 0.75 }) {
            random.between(0.2, 0.95)
        } else {
            0.0
        };
        let by_line = survey.laser && random.chance(0.5);
        let growth = if survey.laser { random.between(0.0, 1.0) } else { 2.0 };
        let misfit = if views.len() > 1 { random.log_uniform(0.1, 0.8) } else { 0.0 };
        let usual_range = median(hits.iter().map(|hit| hit.range)).expect("the scan has points");
        let (centre, line_axis) = (hits[hits.len() / 2].at, usize::from(survey.anisotropy >= 1.0));
        let extent = median(hits.iter().map(|hit| (hit.at - centre).norm()))
            .expect("the scan has points")
            .max(f64::MIN_POSITIVE);

        let wavelength = random.log_uniform(6.0, 30.0);
        let draw = |view: &View| {
            let wave = |()| (gaussian(random) * TAU / (view.pitch * wavelength * 1.5), random.between(0.0, TAU));
            let waves = [(); WAVES].map(wave);
            let lines: [f64; 64] = std::array::from_fn(|_| random.sample(StandardNormal));
            (waves, lines, gaussian(random) * misfit, gaussian(random) * misfit / (2.0 * extent))
        };
        let faults: Vec<_> = views.iter().map(draw).collect();
        let matching = survey.stereo.then(|| Matching::draw(random));
        let beam = |hit: &Hit| {
            let (waves, lines, shift, twist) = &faults[hit.station];
            let wavy = waves.iter().map(|(wave, phase)| (wave.dot(&hit.ray) + phase).sin()).sum::<f64>()
                * (2.0 / WAVES as f64).sqrt();
            // A camera measures disparity, the inverse of depth along its axis.
            let slant = if survey.laser { 1.0 } else { hit.ray.dot(&views[hit.station].axis()) };
            let depth = hit.range * slant / usual_range;
            Beam {
                gain: hit.ray * depth.powf(growth).min(4.0) / slant,
                reading: -usual_range / depth,
                shared: (variance * shared).sqrt()
                    * match &matching {
                        Some(matching) => matching.error(hit),
                        None if by_line => lines[hit.pixel[line_axis] % lines.len()],
                        None => wavy,
                    },
                shift: shift + twist.cross(&(hit.at - centre).cap_magnitude(3.0 * extent)),
                normal: hit.normal,
                window: matching.as_ref().map_or(0.0, |matching| matching.window as f64 * hit.spacing / 12f64.sqrt()),
            }
        };
        let lateral =
            if quantum == 0.0 && !survey.stereo && random.chance(0.3) { random.between(0.1, 0.7) } else { 0.0 };
        Self {
            beams: hits.iter().map(beam).collect(),
            white: (variance * (1.0 - shared)).sqrt(),
            lateral,
            quantum,
            blur: None,
        }
    }

    /// The scan with noise whose standard deviation at the median range is `sigma`.
    pub fn apply(&self, clean: &Sample, sigma: f64, random: &mut Random) -> Sample {
        let mut noisy = clean.displaced(|row| {
            let Some(beam) = self.beams.get(row) else { return Vector::zeros() };
            let mut error = sigma * (beam.shared + self.white * random.sample::<f64, _>(StandardNormal));
            let step = sigma * self.quantum;
            if step > 0.0 {
                error = ((beam.reading + error) / step).round() * step - beam.reading;
            }
            beam.gain * error + (beam.shift + gaussian(random) * self.lateral) * sigma
        });
        let beams = self.beams.iter().chain(std::iter::repeat(&self.beams[0]));
        for (local, beam) in noisy.resolution.iter_mut().flatten().zip(beams) {
            local.noise = (sigma * self.deviation(beam, local.gap.into())) as f32;
            local.blur = self.blur.unwrap_or(if sigma > 0.0 { beam.window } else { 0.0 }) as f32;
        }
        match self.blur {
            Some(blur) => fused(&noisy, blur),
            None => noisy,
        }
    }

    /// The root mean square of a beam's error across the surface. Fusion averages most of the independent part away.
    fn deviation(&self, beam: &Beam, gap: f64) -> f64 {
        let left = self.blur.map_or(1.0, |blur| (gap * gap / (2.0 * TAU * blur * blur)).min(1.0));
        let along = 1.0 - self.white.powi(2) * (1.0 - left);
        let [gain, shift] = [beam.gain, beam.shift].map(|vector| vector.dot(&beam.normal).powi(2));
        (gain * along + shift + self.lateral.powi(2) * left).sqrt()
    }
}

/// Adds `count` points that lie on no surface: mixed pixels behind silhouettes, false returns, and dust.
pub(super) fn add_strays(sample: &mut Sample, views: &[View], count: usize, spacing: f64, random: &mut Random) {
    let hits: Vec<&Hit> = views.iter().flat_map(|view| &view.hits).collect();
    let mut jumps = Vec::new();
    for view in views {
        jumps.extend(
            view.breaks(1.0).iter().filter_map(|edge| Some([edge.hit, edge.beyond?].map(|hit| view.hits[hit].at))),
        );
    }
    let (mixed, dust) = (random.between(0.0, 1.0), random.between(0.0, 0.6));
    for _ in 0..count {
        let at = match (jumps.choose(random), hits.choose(random)) {
            (Some([near, far]), _) if random.chance(mixed) => near.lerp(far, random.between(0.1, 0.9)),
            (_, Some(hit)) if random.chance(dust) => hit.at + gaussian(random) * 20.0 * spacing,
            (_, Some(hit)) => {
                hit.at + hit.ray * spacing * random.log_uniform(3.0, 30.0) * [-1.0, 1.0][random.count(0, 1)]
            }
            (_, None) => return,
        };
        sample.points.push(at.into());
        sample.sharp.push(false);
        sample.clutter.get_or_insert_default().push(true);
        sample.resolution.get_or_insert_default().push(Resolution { gap: spacing as f32, ..Resolution::default() });
        sample.boundary.get_or_insert_default().push(false);
        sample.to_crease.get_or_insert_default().push([f32::NAN; 3]);
    }
}
