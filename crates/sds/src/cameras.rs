//! Cameras that start at the sensor's pose, and turn farther about the upright as the run goes on.

use rand::RngExt;
use sfd_cloud::{Random, vector::perpendiculars};
use sfd_complete::{Observation, Vector};

/// From which share of the run the azimuth may be how many degrees: the paper's epochs, out of its 2,000.
const AZIMUTHS: [(f64, f64); 5] = [(0.01, 30.0), (0.025, 45.0), (0.04, 60.0), (0.05, 90.0), (0.06, 180.0)];
/// A picture holds a ball of this radius, which leaves room for the unseen side.
const SHOWN: f64 = 0.75;
/// From nearer than this, pictures would be distorted; and from farther, unlike photographs.
const DISTANCES: [f64; 2] = [1.5, 3.0];

/// It looks at the centre, and is upright.
pub(crate) struct Camera {
    pub eye: Vector,
    up: Vector,
    /// In degrees, from the sensor's side and from level.
    azimuth: f64,
    elevation: f64,
}

impl Camera {
    /// For when a share of the run is `done`.
    pub fn draw(observation: &Observation, done: f64, random: &mut Random) -> Self {
        let (sensor, up) = (observation.sight.eye, observation.up);
        let front = (sensor - up * up.dot(&sensor)).try_normalize(1e-9).unwrap_or(perpendiculars(up.into())[0].into());
        let highest = sensor.normalize().dot(&up).clamp(-1.0, 1.0).asin().to_degrees().clamp(-89.0, 89.0);
        let (azimuth, elevation) = match AZIMUTHS.iter().rfind(|stage| done >= stage.0) {
            Some(&(_, widest)) => (random.random_range(-widest..widest), highest * random.random::<f64>()),
            None => (0.0, highest),
        };
        let [(aside, ahead), (rise, level)] = [azimuth, elevation].map(|angle: f64| angle.to_radians().sin_cos());
        let way = (front * ahead + up.cross(&front) * aside) * level + up * rise;
        Self { eye: way * sensor.norm().clamp(DISTANCES[0], DISTANCES[1]), up, azimuth, elevation }
    }

    /// The unit direction of each pixel of a square picture, row by row from the top.
    pub fn ways(&self, side: usize) -> Vec<Vector> {
        let ahead = -self.eye.normalize();
        let right = ahead.cross(&self.up).normalize();
        let offset = |pixel: usize| SHOWN * ((2 * pixel + 1) as f64 / side as f64 - 1.0);
        let way =
            |pixel| (right * offset(pixel % side) + ahead.cross(&right) * offset(pixel / side) - self.eye).normalize();
        (0..side * side).map(way).collect()
    }

    /// The sensor is taken to have seen the front.
    pub fn name(&self) -> &'static str {
        match self.azimuth.abs() {
            _ if self.elevation > 60.0 => "overhead view",
            ..45.0 => "front view",
            ..135.0 => "side view",
            _ => "back view",
        }
    }
}

#[cfg(test)]
mod tests {
    use sfd_complete::{Floor, View};

    use super::*;

    #[test]
    fn cameras_leave_the_sensor_by_the_schedule() {
        let points = Vec::from_iter((0..900).map(|i| [f64::from(i % 30 - 15), f64::from(i / 30 - 15), 10.0]));
        let view = View { points: &points, viewpoint: [0.0, -60.0, 70.0], frame: None };
        let observation = Observation::new(&view, Floor::try_from([0.0, 0.0, 1.0, 0.0].as_slice()).unwrap()).unwrap();
        let mut random = sfd_cloud::seeded(0, "cameras");
        for (done, widest) in [(0.0, 0.0), (0.02, 30.0), (0.055, 90.0), (0.5, 180.0)] {
            let cameras = Vec::from_iter((0..300).map(|_| Camera::draw(&observation, done, &mut random)));
            let turned = cameras.iter().map(|camera| camera.eye.x.atan2(-camera.eye.y).to_degrees().abs());
            assert!((turned.fold(0.0, f64::max) - widest).abs() < 4.0, "{done}");
            assert!(cameras.iter().all(|camera| (0.0..0.72).contains(&camera.eye.normalize().z)));
            assert_eq!(cameras.iter().any(|camera| camera.name() == "back view"), widest > 135.0);
        }
        let ways = Camera::draw(&observation, 0.0, &mut random).ways(2);
        assert!(ways[0].x < ways[1].x && ways[0].z > ways[2].z, "the first pixel is at the top left");
    }
}
