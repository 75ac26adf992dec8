//! The object as a depth image, which parts space into what the sensor saw through and the object's shadow.

use sfd_cloud::{KdTree, median, vector::perpendiculars};

use crate::{Error, Plane, Vector};

/// Pixels are no finer than this, in unit lengths at the object. Finer points are averaged.
const FINEST: f64 = 1.0 / 220.0;
/// The radii, in pixels, at which the nearest and the farthest depth around each pixel are kept.
const RADII: [usize; 8] = [1, 2, 3, 5, 8, 12, 18, 26];
/// Depths that differ by more than so many pixels' widths, from one pixel to the next, are of different surfaces.
const STEEPEST: f64 = 5.0;
/// Points this far from the centre, in unit lengths, are stray.
const STRAY: f64 = 0.75;

/// A piece of the seen surface.
#[derive(Clone, Copy, Debug)]
pub struct Surfel {
    /// Where it is.
    pub at: Vector,
    /// It faces the sensor.
    pub normal: Vector,
}

impl Surfel {
    /// Under a linear `motion`.
    pub(crate) fn map(self, motion: impl Fn(Vector) -> Vector) -> Self {
        Self { at: motion(self.at), normal: motion(self.normal) }
    }
}

/// A pinhole camera at the viewpoint, aimed at the object.
pub struct Sight {
    /// The viewpoint.
    pub eye: Vector,
    /// The width of a pixel at the object.
    pub pixel: f64,
    /// The standard deviation of the points about their surface.
    pub noise: f64,
    camera: Camera,
    /// Each pixel's place and normal.
    surfels: Vec<Option<[[f32; 3]; 2]>>,
    /// For each pixel and each of `RADII`.
    nearest: Vec<[f32; RADII.len()]>,
    farthest: Vec<[f32; RADII.len()]>,
    borders: Vec<Vector>,
    /// The floor, and the height up to which the object's points were taken for the floor's.
    floor: Option<(Plane, f64)>,
}

struct Camera {
    /// Right, down and ahead.
    axes: [Vector; 3],
    /// Where the image starts, in pixels from its axis.
    corner: [f64; 2],
    /// The tangent of one pixel.
    step: f64,
    shape: [usize; 2],
}

impl Camera {
    /// The pixel that a ray is in, or the nearest one.
    fn pixel(&self, ray: Vector) -> usize {
        let (depth, [width, height]) = (self.axes[2].dot(&ray), self.shape);
        let scale = if depth > 0.0 { 1.0 / (depth * self.step) } else { 0.0 };
        let along = |axis: usize, count: usize| {
            ((self.axes[axis].dot(&ray) * scale - self.corner[axis]) as i32).clamp(0, count as i32 - 1) as usize
        };
        along(1, height) * width + along(0, width)
    }

    /// The ray of depth 1 through a pixel's centre.
    fn ray(&self, pixel: usize) -> Vector {
        let along = |axis: usize, count: usize| self.axes[axis] * (self.corner[axis] + count as f64 + 0.5) * self.step;
        self.axes[2] + along(0, pixel % self.shape[0]) + along(1, pixel / self.shape[0])
    }

    fn window(&self, pixel: usize, radius: usize) -> impl Iterator<Item = usize> + use<> {
        let [width, height] = self.shape;
        let span = move |middle: usize, count: usize| middle.saturating_sub(radius)..(middle + radius + 1).min(count);
        span(pixel / width, height).flat_map(move |y| span(pixel % width, width).map(move |x| y * width + x))
    }

    /// The best value within each of `RADII` of each pixel.
    fn spread(&self, mut values: Vec<f32>, best: fn(f32, f32) -> f32) -> Vec<[f32; RADII.len()]> {
        let (mut levels, mut reached) = (vec![[0.0; RADII.len()]; values.len()], 0);
        for (level, radius) in RADII.into_iter().enumerate() {
            for shift in [radius - reached, (radius - reached) * self.shape[0]] {
                // The margin is empty, so rows may run into each other.
                let at = |pixel: usize| values[pixel.min(values.len() - 1)];
                values =
                    (0..values.len()).map(|i| best(at(i), best(at(i.saturating_sub(shift)), at(i + shift)))).collect();
            }
            levels.iter_mut().zip(&values).for_each(|(levels, &value)| levels[level] = value);
            reached = radius;
        }
        levels
    }
}

impl Sight {
    pub(crate) fn new(
        points: &[Vector],
        eye: Vector,
        borders: Vec<Vector>,
        floor: Option<(Plane, f64)>,
    ) -> Result<Self, Error> {
        let ahead = -eye.try_normalize(0.0).ok_or(Error::NotOneObject)?;
        let [right, down] = perpendiculars(ahead.into()).map(Vector::from);
        let is_usable = |ray: &Vector| (ray + eye).norm() < STRAY && ray.dot(&ahead) > 0.3 * ray.norm();
        let rays: Vec<Vector> = points.iter().map(|point| point - eye).filter(is_usable).collect();
        let tangents: Vec<_> =
            rays.iter().map(|ray| [ray.dot(&right), ray.dot(&down), 0.0].map(|x| x / ray.dot(&ahead))).collect();
        let step = pixel_step(&tangents).ok_or(Error::NoSurface)?.max(FINEST / eye.norm());
        let bounds = sfd_cloud::Bounds::of(&tangents).ok_or(Error::NoSurface)?;
        let bounds = bounds.widened((RADII[RADII.len() - 1] + 3) as f64 * step);
        let shape = [0, 1].map(|axis| ((bounds.max[axis] - bounds.min[axis]) / step) as usize + 1);
        let camera =
            Camera { axes: [right, down, ahead], corner: [bounds.min[0] / step, bounds.min[1] / step], step, shape };

        let pixel = step * eye.norm();
        let surfels = surfels(&camera, &filled(&camera, splat(&camera, &rays, pixel)), pixel);
        let errors = rays
            .iter()
            .step_by(7)
            .filter_map(|&ray| surfels[camera.pixel(ray)].map(|surfel| surfel.normal.dot(&(ray - surfel.at)).abs()));
        let noise = 1.5 * median(errors).ok_or(Error::NoSurface)?;
        let depth = |surfel: &Option<Surfel>| surfel.map_or(f32::INFINITY, |surfel| surfel.at.dot(&ahead) as f32);
        let depths: Vec<f32> = surfels.iter().map(depth).collect();
        let (nearest, farthest) = (camera.spread(depths.clone(), f32::min), camera.spread(depths, f32::max));
        let packed = |Surfel { at, normal }| [at + eye, normal].map(|vector| vector.cast().into());
        let surfels = surfels.into_iter().map(|surfel| surfel.map(packed)).collect();
        let sight = Self { eye, pixel, noise, camera, surfels, nearest, farthest, borders, floor };
        let cores = sight.farthest.iter().filter(|depths| depths[0].is_finite()).count();
        if cores == 0 { Err(Error::NoSurface) } else { Ok(sight) }
    }

    /// The seen surface, evenly over the image.
    pub fn surfels(&self) -> impl Iterator<Item = Surfel> {
        (0..self.surfels.len()).filter_map(|pixel| self.surfel(pixel))
    }

    /// The unit direction of each pixel that is known, and how far away it met the object, if it did.
    pub fn rays(&self) -> impl Iterator<Item = (Vector, Option<f64>)> {
        let ray = |pixel: usize| match self.surfel(pixel) {
            Some(surfel) => ((surfel.at - self.eye).normalize(), Some((surfel.at - self.eye).norm())),
            None => (self.camera.ray(pixel).normalize(), None),
        };
        (0..self.surfels.len()).map(ray).filter(|(way, _)| self.beyond_frame(self.eye + way) < 0.0)
    }

    /// What the sensor saw in the direction of a place.
    pub(crate) fn towards(&self, at: Vector) -> Option<Surfel> {
        self.surfel(self.camera.pixel(at - self.eye))
    }

    fn surfel(&self, pixel: usize) -> Option<Surfel> {
        let vector = |[x, y, z]: [f32; 3]| Vector::new(x.into(), y.into(), z.into());
        self.surfels[pixel].map(|[at, normal]| Surfel { at: vector(at), normal: vector(normal) })
    }

    /// How far a place is outside the image.
    pub(crate) fn beyond_frame(&self, at: Vector) -> f64 {
        self.borders.iter().map(|border| border.dot(&(at - self.eye))).fold(-1.0, f64::max)
    }

    /// How far a place is over the floor, or 1.
    pub(crate) fn height(&self, at: Vector) -> f64 {
        self.floor.map_or(1.0, |(floor, _)| floor.height(at))
    }

    /// About how deep a place is in the space that may hold the object: its shadow, over the floor.
    pub fn room(&self, at: Vector) -> f64 {
        self.shadow(at).min(self.height(at))
    }

    /// About how deep a place is in the space that the sensor did not see through. It is negative in the space that it did.
    pub fn shadow(&self, at: Vector) -> f64 {
        let at = self.floor.map_or(at, |(floor, band)| match floor.height(at) {
            height if band > 0.0 => at + floor.normal * (band + self.pixel - height).max(0.0),
            _ => at,
        });
        let pixel = self.camera.pixel(at - self.eye);
        let depth = self.camera.axes[2].dot(&(at - self.eye)).max(1e-6);
        let behind = self.surfel(pixel).map_or(-1.0, |surfel| surfel.normal.dot(&(surfel.at - at)));
        let width = (depth * self.camera.step) as f32;
        let reach = |depths: &[f32; RADII.len()], sign: f32| {
            let mut least = RADII[RADII.len() - 1] as f32 * width;
            for (radius, other) in RADII.into_iter().zip(depths) {
                let aside = (radius as f32 - 0.5) * width;
                // Next to a slanted surface its own plane tells more than the pixels beside it.
                let ahead = sign * (depth as f32 - other) + if radius <= 2 { 2.0 * aside } else { 0.0 };
                let reach = if ahead > aside { ahead } else { aside };
                least = if reach < least { reach } else { least };
            }
            f64::from(least)
        };
        let inside = if behind > 0.0 {
            behind.min(reach(&self.farthest[pixel], 1.0))
        } else {
            behind.max(-reach(&self.nearest[pixel], -1.0))
        };
        if behind > 0.0 { inside } else { inside.max(self.beyond_frame(at)) }
    }
}

/// A little more than the spacing of the rays, so that few pixels are empty.
fn pixel_step(tangents: &[[f64; 3]]) -> Option<f64> {
    let (tree, _) = KdTree::distinct(tangents);
    let queries = tree.points().iter().step_by(tangents.len() / 200 + 1);
    median(queries.filter_map(|&query| Some(1.15 * tree.nearest(query, 5).get(4)?.1)))
}

/// The mean of each pixel's points on its nearest surface.
fn splat(camera: &Camera, rays: &[Vector], width: f64) -> Vec<Option<Vector>> {
    let mut pixels = vec![(f64::INFINITY, Vector::zeros(), 0.0); camera.shape[0] * camera.shape[1]];
    for &ray in rays {
        let nearest = &mut pixels[camera.pixel(ray)].0;
        *nearest = nearest.min(ray.norm());
    }
    for &ray in rays {
        let (nearest, sum, count) = &mut pixels[camera.pixel(ray)];
        if ray.norm() < *nearest + STEEPEST * width {
            (*sum, *count) = (*sum + ray, *count + 1.0);
        }
    }
    pixels.into_iter().map(|(_, sum, count)| (count > 0.0).then(|| sum / count)).collect()
}

/// Closes gaps of a pixel or two, which no ray passed through.
fn filled(camera: &Camera, mut pixels: Vec<Option<Vector>>) -> Vec<Option<Vector>> {
    for _ in 0..2 {
        let fill = |pixel: usize| {
            let around = || camera.window(pixel, 1).filter_map(|other| pixels[other]);
            let depths = (around().count() >= 5).then(|| around().map(|ray| ray.dot(&camera.axes[2])))?;
            Some(camera.ray(pixel) * median(depths)?)
        };
        pixels = (0..pixels.len()).map(|pixel| pixels[pixel].or_else(|| fill(pixel))).collect();
    }
    pixels
}

fn surfels(camera: &Camera, pixels: &[Option<Vector>], width: f64) -> Vec<Option<Surfel>> {
    let surfel = |(pixel, at): (usize, &Option<Vector>)| {
        let at = (*at)?;
        let around = || {
            let others = camera.window(pixel, 2).filter_map(|other| pixels[other]);
            others.filter(|other| (other - at).norm_squared() < (1.5 * STEEPEST * width).powi(2))
        };
        let back = -at.normalize();
        let normal = if around().count() < 6 { back } else { Plane::fitted(around(), at).normal };
        // A surface that was seen is not quite edge on.
        Some(Surfel { at, normal: (normal + back * (0.15 - normal.dot(&back)).max(0.0)).normalize() })
    };
    pixels.iter().enumerate().map(surfel).collect()
}
