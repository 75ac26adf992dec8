//! From the cloud's space to the picture's: x right, y down and z towards the camera, all in samples.

use sfd_cloud::vector::{add, distance, dot, scale, sub};
use sfd_cloud::{Bounds, Point};

use crate::splat::Splat;
use crate::{Picture, frame};

/// How much of the picture the cloud spans.
const FILL: f64 = 0.92;

pub(crate) struct Camera {
    axes: [Point; 3],
    /// What the middle of the picture shows, along the axes.
    middle: Point,
    zoom: f64,
    size: [usize; 2],
}

impl Camera {
    /// Right, down and towards the camera.
    pub fn axes(picture: &Picture) -> [Point; 3] {
        let (sin, cos) = picture.azimuth_deg.to_radians().sin_cos();
        let (up, level) = picture.elevation_deg.to_radians().sin_cos();
        [[-sin, cos, 0.0], [up * cos, up * sin, -level], [level * cos, level * sin, up]]
    }

    /// A camera that shows all but the far outliers.
    pub fn framing(picture: &Picture, splats: &[Splat], size: [usize; 2]) -> Self {
        let axes = Self::axes(picture);
        let seen = frame::without_outliers(splats.iter().map(|splat| axes.map(|axis| dot(axis, splat.centre))));
        let Bounds { min, max } = seen;
        let zoom = FILL * (size[0] as f64 / (max[0] - min[0])).min(size[1] as f64 / (max[1] - min[1]));
        Self { axes, middle: frame::middle(seen), zoom: if zoom.is_finite() { zoom } else { 1.0 }, size }
    }

    /// Places along a segment, about a sample apart.
    pub fn along(&self, [from, to]: [Point; 2]) -> impl Iterator<Item = Point> + use<> {
        let steps = ((distance(from, to) * self.zoom) as usize).clamp(1, 2 * (self.size[0] + self.size[1]));
        (0..=steps).map(move |step| add(from, scale(sub(to, from), step as f64 / steps as f64)))
    }

    /// The disc in the picture's space, facing the camera.
    pub fn project(&self, splat: &Splat) -> Splat {
        let [x, y, z] = sub(self.axes.map(|axis| dot(axis, splat.centre)), self.middle).map(|v| v * self.zoom);
        let normal = self.axes.map(|axis| dot(axis, splat.normal));
        let longest = self.size[0].max(self.size[1]) as f64;
        Splat {
            centre: [x + self.size[0] as f64 / 2.0, y + self.size[1] as f64 / 2.0, z],
            normal: normal.map(|value| value * normal[2].signum()),
            radius: (splat.radius * self.zoom).min(longest / 30.0).max(1.5),
            ..*splat
        }
    }
}
