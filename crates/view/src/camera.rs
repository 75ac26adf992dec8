//! From the cloud's space to the picture's: x right, y down and z towards the camera, all in samples.

use sfd_cloud::vector::{dot, sub};
use sfd_cloud::{Bounds, Point};

use crate::Picture;
use crate::splat::{Splat, quantiles};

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
        let seen = || splats.iter().map(|splat| axes.map(|axis| dot(axis, splat.centre)));
        let bulk = [0, 1, 2].map(|axis| quantiles(seen().map(|point| point[axis]), [0.01, 0.99]));
        let margin = 0.15 * bulk.iter().map(|[low, high]| high - low).fold(0.0, f64::max);
        let near = |point: &Point| (0..3).all(|i| (bulk[i][0] - margin..=bulk[i][1] + margin).contains(&point[i]));
        let Bounds { min, max } = seen().filter(near).map(Bounds::at).reduce(Bounds::join).unwrap_or_default();
        let zoom = FILL * (size[0] as f64 / (max[0] - min[0])).min(size[1] as f64 / (max[1] - min[1]));
        let middle = [0, 1, 2].map(|axis| (min[axis] + max[axis]) / 2.0);
        Self { axes, middle, zoom: if zoom.is_finite() { zoom } else { 1.0 }, size }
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
            mark: splat.mark,
        }
    }
}
