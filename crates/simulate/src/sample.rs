//! One labelled cloud.

use sfd_cloud::{Point, Random};

use crate::Vector;
use crate::random::gaussian;

/// How far from a crease, in spacings, a point still has an offset to it.
pub(crate) const REACH: f64 = 4.0;

/// A cloud with its truth. Every vector has one entry a point.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sample {
    /// Its file's name, without the extension.
    pub id: String,
    /// All finite.
    pub points: Vec<Point>,
    /// Whether each point counts as lying on a crease.
    pub sharp: Vec<bool>,
    /// Whether each point lies on an open rim. Known for prepared sets only.
    pub boundary: Option<Vec<bool>>,
    /// From each point to the crease point nearest its noise-free position; NaN if none is within four spacings.
    pub to_crease: Option<Vec<[f32; 3]>>,
    /// Whether each point lies on no surface: foliage, wires, strays and mixed pixels. Known for simulated scans only.
    pub clutter: Option<Vec<bool>>,
    /// How finely the surface is shown at each point. Known for simulated scans only.
    pub resolution: Option<Vec<Resolution>>,
    /// The stored `w0 w1 w2`: only in the authors' layout, or when the options name those columns.
    pub descriptor: Option<Vec<[f32; 3]>>,
}

/// What limits the detail that a scan shows around a point, as lengths. In clutter, what a surface there would have.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Resolution {
    /// The larger of the two sampling steps on the surface: the distance between scan lines, or else the spacing.
    pub gap: f32,
    /// The root mean square distance of points from the true surface, away from creases.
    pub noise: f32,
    /// The standard deviation of the kernel that rounds off creases and correlates the noise, or zero.
    pub blur: f32,
}

impl Sample {
    /// At most `count` points, drawn uniformly without replacement, in their order.
    pub fn thinned(&self, count: usize, random: &mut Random) -> Self {
        if count >= self.points.len() {
            return self.clone();
        }
        let mut rows = rand::seq::index::sample(random, self.points.len(), count).into_vec();
        rows.sort_unstable();
        self.select(&rows)
    }

    /// With Gaussian noise of `sigma`, in the cloud's units, on each axis, and so without any stored descriptor.
    pub fn with_noise(&self, sigma: f64, random: &mut Random) -> Self {
        let mut noisy = self.displaced(|_| gaussian(random) * sigma);
        noisy.resolution.iter_mut().flatten().for_each(|local| local.noise = local.noise.hypot(sigma as f32));
        noisy
    }

    /// The given rows, in the given order.
    pub fn select(&self, rows: &[usize]) -> Self {
        fn pick<T: Copy>(values: &[T], rows: &[usize]) -> Vec<T> {
            rows.iter().map(|&row| values[row]).collect()
        }
        Self {
            id: self.id.clone(),
            points: pick(&self.points, rows),
            sharp: pick(&self.sharp, rows),
            boundary: self.boundary.as_ref().map(|values| pick(values, rows)),
            to_crease: self.to_crease.as_ref().map(|values| pick(values, rows)),
            clutter: self.clutter.as_ref().map(|values| pick(values, rows)),
            resolution: self.resolution.as_ref().map(|values| pick(values, rows)),
            descriptor: self.descriptor.as_ref().map(|values| pick(values, rows)),
        }
    }

    /// With each row moved by its `shift`, and its offset still ending on the crease.
    pub(crate) fn displaced(&self, mut shift: impl FnMut(usize) -> Vector) -> Self {
        let mut moved = Self { descriptor: None, ..self.clone() };
        for (row, point) in moved.points.iter_mut().enumerate() {
            let shift = shift(row);
            *point = (Vector::from(*point) + shift).into();
            if let Some(offsets) = &mut moved.to_crease {
                offsets[row] = [0, 1, 2].map(|axis| offsets[row][axis] - shift[axis] as f32);
            }
        }
        moved
    }
}

/// A row of [`Sample::to_crease`].
pub(crate) fn offset(nearest: Option<(usize, Vector)>) -> [f32; 3] {
    nearest.map_or([f32::NAN; 3], |(_, offset)| offset.cast().into())
}
