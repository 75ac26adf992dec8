//! Where a scanner stands, where it looks, and what it fails to see.

use std::f64::consts::{FRAC_PI_2, PI};

use nalgebra::Rotation3;
use sfd_cloud::Random;

use crate::random::{Draw, gaussian};
use crate::shape::Shape;
use crate::subject::{Subject, landmark, stand};
use crate::vector::Vector;
use sfd_mesh::Triangles;

/// One position of the scanner.
pub(super) struct Station {
    /// Its place among the survey's stations.
    pub number: usize,
    pub eye: Vector,
    /// From the scanner's axes (ahead, left, up) to the world's.
    pub turn: Rotation3<f64>,
    /// The left, right, bottom and top of its window: angles for a laser, and tangents for a camera.
    pub window: [[f64; 2]; 2],
    /// Its share of the survey's pixels.
    pub share: f64,
    /// Nothing returns from farther away.
    pub reach: f64,
}

/// One instrument at one or more stations.
pub(super) struct Survey {
    /// A laser turns in equal angles about its up axis; otherwise it is a depth camera, with a flat grid of pixels.
    pub laser: bool,
    /// A camera that finds depth by matching windows of pixels.
    pub stereo: bool,
    pub stations: Vec<Station>,
    /// The step between rows over that between columns.
    pub anisotropy: f64,
    /// How far a ray may stray from its place in the grid, in steps.
    pub wobble: f64,
    /// The cosine of the most glancing angle that still returns.
    pub glancing: f64,
    /// The centre and radius of each place that returns nothing, being dark or shiny, or having been cropped.
    pub holes: Vec<(Vector, f64)>,
}

impl Survey {
    /// A random survey; none if a station ended up inside something.
    pub fn plan(
        shape: &Shape,
        surface: &Triangles,
        subject: &Subject,
        stereo: bool,
        random: &mut Random,
    ) -> Option<Self> {
        let laser = !stereo
            && random.chance(match subject {
                Subject::Part => 0.35,
                Subject::Room { .. } => 0.65,
                Subject::Table { .. } => 0.1,
            });
        let mut survey = Self {
            laser,
            stereo,
            stations: Vec::new(),
            anisotropy: if laser && random.chance(0.65) {
                random.log_uniform(1.0, 8.0).powi([1, 1, -1][random.count(0, 2)])
            } else {
                1.0
            },
            wobble: if laser && random.chance(0.5) { random.between(0.0, 0.5) } else { 0.0 },
            glancing: if laser { random.between(0.02, 0.17) } else { random.between(0.08, 0.3) },
            holes: Vec::new(),
        };
        let (target, radius) = match subject {
            Subject::Part => survey.circle(shape, random),
            Subject::Room { eyes } => survey.enter(shape, surface, eyes, None, random)?,
            Subject::Table { eyes } => {
                let target = Vector::new(random.between(-0.3, 0.3), random.between(-0.2, 0.2), 0.05);
                survey.enter(shape, surface, eyes, Some(target), random)?
            }
        };
        survey.punch(surface, (target, radius), random);
        Some(survey)
    }

    /// Stations on all sides of a part, or on one. Gives the centre and radius of what they look at.
    fn circle(&mut self, shape: &Shape, random: &mut Random) -> (Vector, f64) {
        let (centre, diagonal) = shape.extent();
        for _ in 0..[1, 2, 3, 4, 6, 10][random.pick(&[6, 3, 3, 2, 2, 2])] {
            let distance = random.log_uniform(0.9, 4.0);
            let eye = centre + gaussian(random).normalize() * diagonal * distance;
            let half = (0.5 / distance).asin();
            self.aim(eye, centre - eye, gaussian(random).normalize(), [half; 2], f64::INFINITY, random);
        }
        (centre, diagonal / 2.0)
    }

    /// Stations in a scene that all look at the same place. Gives the centre and radius of that place.
    fn enter(
        &mut self,
        shape: &Shape,
        surface: &Triangles,
        eyes: &(Vector, Vector),
        target: Option<Vector>,
        random: &mut Random,
    ) -> Option<(Vector, f64)> {
        let stand = |random: &mut Random| stand(shape, surface, eyes, random);
        let first = (0..20).find_map(|_| stand(random))?;
        let overhead = self.laser && target.is_none() && random.chance(0.22);
        let ahead = match target {
            Some(target) => target - first,
            None if overhead => Vector::z() + gaussian(random) * 0.3,
            None => landmark(shape, random) - first,
        };
        let ahead = ahead.normalize();
        let range = surface.cast(first, ahead)?.1;
        let half = match self.laser {
            true if overhead => random.between(0.3, 1.3),
            true if random.chance(0.12) => 1.5,
            true => random.log_uniform(0.15, 1.0),
            false => random.between(0.2, 0.6),
        };
        let (target, wide) = (first + ahead * range, random.log_uniform(0.8, 1.25));
        let radius = range * half.min(1.0).tan();
        let reach = if self.laser { f64::INFINITY } else { random.between(1.3, 3.0) };
        let mut up = Vector::z();
        if self.laser && !overhead && random.chance(0.15) {
            up = Vector::x();
        }
        let up = (up + gaussian(random) * if self.laser { 0.02 } else { 0.15 }).normalize();
        self.aim(first, ahead, up, [half * wide, half / wide], reach * range.max(1.0), random);
        for _ in 0..random.pick(&[11, 4, 3, 2]) {
            let Some(eye) = (0..20).find_map(|_| stand(random)) else { break };
            let range = (target - eye).norm();
            let half = (radius / range).atan().clamp(0.1, if self.laser { 1.2 } else { 0.6 });
            self.aim(eye, target - eye, up, [half * wide, half / wide], reach * range.max(1.0), random);
        }
        Some((target, radius))
    }

    /// Adds a station whose window reaches `half` an angle to the sides of `ahead`, and above and below it.
    fn aim(&mut self, eye: Vector, ahead: Vector, up: Vector, half: [f64; 2], reach: f64, random: &mut Random) {
        let (ahead, share) = (ahead.normalize(), random.log_uniform(0.6, 1.6));
        let left = up.cross(&ahead).normalize();
        let (axes, window) = if self.laser {
            let elevation = ahead.dot(&up).asin();
            let heights = [-1.0, 1.0].map(|way| (elevation + way * half[1]).clamp(-FRAC_PI_2, FRAC_PI_2));
            // A window that holds the pole goes all the way round it.
            let around = if elevation.abs() + half[1] > FRAC_PI_2 { PI } else { (half[0] / elevation.cos()).min(PI) };
            ([left.cross(&up), left, up], [[-around, around], heights])
        } else {
            ([ahead, left, ahead.cross(&left)], half.map(|half| [-half.tan(), half.tan()]))
        };
        let turn = Rotation3::from_basis_unchecked(&axes);
        self.stations.push(Station { number: self.stations.len(), eye, turn, window, share, reach });
    }

    fn punch(&mut self, surface: &Triangles, (target, radius): (Vector, f64), random: &mut Random) {
        let eye = self.stations[0].eye;
        for _ in 0..if random.chance(0.5) { random.count(1, 8) } else { 0 } {
            let ray = target + gaussian(random) * radius * 0.5 - eye;
            let Some((_, range)) = surface.cast(eye, ray) else { continue };
            let size = radius * range * random.log_uniform(0.03, 0.15);
            // A few balls that overlap make a ragged patch.
            for _ in 0..random.count(1, 5) {
                self.holes.push((eye + ray * range + gaussian(random) * size * 0.6, size * random.between(0.5, 1.0)));
            }
        }
        if random.chance(0.12) {
            // So large a ball is a cropping plane.
            self.holes
                .push((target + gaussian(random).normalize() * radius * random.between(50.1, 50.6), 50.0 * radius));
        }
    }
}
