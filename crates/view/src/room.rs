//! Opening a room. The page's shader has the same rule.

use sfd_cloud::vector::{dot, sub};
use sfd_cloud::{Bounds, Point};

use crate::frame;
use crate::splat::Splat;

/// The box that a cloud's floor, walls and ceiling would have.
pub(crate) struct Room(pub Bounds);

impl Room {
    pub fn of(splats: &[Splat]) -> Self {
        Self(frame::trimmed(splats.iter().map(|splat| splat.centre), 0.02))
    }

    /// The height above which everything is cut away.
    pub fn top(&self) -> f64 {
        self.height(0.85)
    }

    /// Whether the disc is of the top, or of a wall that stands between the middle and the camera.
    pub fn hides(&self, splat: &Splat, to_camera: Point) -> bool {
        let sides = sub(self.0.max, self.0.min);
        let outwards = dot(splat.normal, sub(splat.centre, frame::middle(self.0)));
        let upright = splat.normal[2].abs() < 0.7 && splat.centre[2] > self.height(0.1);
        let is_wall = upright && outwards.abs() > 0.25 * sides[0].min(sides[1]);
        splat.centre[2] > self.top() || (is_wall && outwards * dot(splat.normal, to_camera) > 0.0)
    }

    fn height(&self, share: f64) -> f64 {
        self.0.min[2] + share * (self.0.max[2] - self.0.min[2])
    }
}
