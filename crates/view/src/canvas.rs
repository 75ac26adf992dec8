//! Drawing discs into samples, and shading samples into pixels.

use rayon::prelude::*;
use sfd_cloud::vector::dot;

use crate::splat::Splat;
use crate::{Mark, SAMPLES};

const WHITE: [f32; 3] = [255.0; 3];
const RED: [f32; 3] = [226.0, 26.0, 34.0];
const BLUE: [f32; 3] = [28.0, 104.0, 224.0];
const BLACK: [f32; 3] = [20.0, 26.0, 36.0];
/// Towards the light, which is above the camera and to its left.
const LIGHT: [f64; 3] = [-0.36, -0.66, 0.66];
/// A mark's radius over its disc's.
const DOT: f64 = 0.4;

#[derive(Clone, Copy)]
struct Sample {
    /// Of the nearest disc. It grows towards the camera.
    depth: f32,
    /// Sums over the discs of the nearest surface.
    weight: f32,
    weighted_colour: [f32; 3],
    weighted_depth: f32,
    mark: Mark,
}

pub(crate) struct Canvas {
    samples: Vec<Sample>,
    size: [usize; 2],
}

impl Canvas {
    pub fn draw(splats: &[Splat], size: [usize; 2]) -> Self {
        let empty = Sample {
            depth: f32::NEG_INFINITY,
            weight: 0.0,
            weighted_colour: [0.0; 3],
            weighted_depth: 0.0,
            mark: Mark::Plain,
        };
        let mut canvas = Self { samples: vec![empty; size[0] * size[1]], size };
        for splat in splats {
            canvas.cover(splat, |sample, depth, _| sample.depth = sample.depth.max(depth));
        }
        for splat in splats {
            let light = (0.62 + 0.38 * dot(splat.normal, LIGHT).max(0.0)) as f32;
            canvas.cover(splat, |sample, depth, closeness| {
                if depth + splat.radius as f32 >= sample.depth {
                    let weight = closeness.powi(3) + 1e-6;
                    sample.weight += weight;
                    sample.weighted_colour =
                        [0, 1, 2].map(|at| sample.weighted_colour[at] + weight * light * f32::from(splat.colour[at]));
                    sample.weighted_depth += weight * depth;
                }
            });
        }
        for splat in splats.iter().filter(|splat| splat.mark != Mark::Plain) {
            // A thin line of dots must still show in a dense cloud.
            canvas.dot(splat, (DOT * splat.radius).max(canvas.hairline()));
        }
        canvas
    }

    /// Draws a step of a curve, or a corner, with a radius of so many hairlines.
    pub fn stroke(&mut self, splat: &Splat, width: f64) {
        self.dot(splat, self.hairline() * width);
    }

    fn hairline(&self) -> f64 {
        (self.size[0].max(self.size[1]) as f64 / 900.0).max(1.0)
    }

    /// Marks a disc's centre, unless another surface stands in front.
    fn dot(&mut self, splat: &Splat, radius: f64) {
        self.cover(&Splat { normal: [0.0, 0.0, 1.0], radius, ..*splat }, |sample, depth, _| {
            if depth + (1.5 * splat.radius + radius) as f32 >= sample.depth {
                sample.mark = splat.mark;
            }
        });
    }

    /// Visits the samples under a disc, with its depth there, and a closeness from 1 at its centre to 0 at its rim.
    fn cover(&mut self, splat: &Splat, mut visit: impl FnMut(&mut Sample, f32, f32)) {
        let Splat { centre: [x, y, z], normal, radius, .. } = *splat;
        // A disc seen edge on keeps some width, or thin things would vanish.
        let slope = [0, 1].map(|axis| -normal[axis] / normal[2].max(0.3));
        let span =
            |centre: f64, length: usize| (centre - radius) as usize..((centre + radius + 1.0) as usize).min(length);
        for row in span(y, self.size[1]) {
            for column in span(x, self.size[0]) {
                let (dx, dy) = (column as f64 + 0.5 - x, row as f64 + 0.5 - y);
                let dz = slope[0] * dx + slope[1] * dy;
                let closeness = 1.0 - (dx * dx + dy * dy + dz * dz) / (radius * radius);
                if closeness > 0.0 || dx.abs().max(dy.abs()) <= 0.5 {
                    visit(&mut self.samples[row * self.size[0] + column], (z + dz) as f32, closeness.max(0.0) as f32);
                }
            }
        }
    }

    /// The picture, row by row.
    pub fn pixels(&self) -> Vec<[u8; 3]> {
        let [width, height] = self.size.map(|side| side / SAMPLES);
        let pixel = |at: usize| {
            let mut sum = [0.0; 3];
            for part in 0..SAMPLES * SAMPLES {
                let colour = self.colour(at % width * SAMPLES + part % SAMPLES, at / width * SAMPLES + part / SAMPLES);
                sum = [0, 1, 2].map(|channel| sum[channel] + colour[channel]);
            }
            sum.map(|sum| (sum / (SAMPLES * SAMPLES) as f32).round() as u8)
        };
        (0..width * height).into_par_iter().map(pixel).collect()
    }

    fn colour(&self, x: usize, y: usize) -> [f32; 3] {
        let sample = &self.samples[y * self.size[0] + x];
        match sample.mark {
            Mark::Sharp => RED,
            Mark::Boundary => BLUE,
            Mark::Corner => BLACK,
            Mark::Plain if sample.weight == 0.0 => WHITE,
            Mark::Plain => {
                let light = self.eye_dome(x, y) / sample.weight;
                sample.weighted_colour.map(|channel| channel * light)
            }
        }
    }

    /// The depth of the blended surface, if there is any at this sample.
    fn depth(&self, x: usize, y: usize) -> Option<f32> {
        let sample = self.samples.get(y.checked_mul(self.size[0])?.checked_add(x)?).filter(|_| x < self.size[0])?;
        (sample.weight > 0.0).then(|| sample.weighted_depth / sample.weight)
    }

    /// How much light is left by what stands in front nearby. Opposite neighbours are averaged, so a slope casts none.
    fn eye_dome(&self, x: usize, y: usize) -> f32 {
        const REACHES: [f32; 4] = [0.0015, 0.004, 0.009, 0.018];
        let (here, longest) = (self.depth(x, y).unwrap_or(0.0), self.size[0].max(self.size[1]) as f32);
        let mut shadow = 0.0;
        for reach in REACHES.map(|reach| (reach * longest).max(1.0)) {
            for [dx, dy] in [[1.0, 0.0], [0.7, 0.7], [0.0, 1.0], [-0.7, 0.7]] {
                let at = |side: f32| {
                    let step = |from: usize, by: f32| from.wrapping_add_signed((side * by * reach).round() as isize);
                    self.depth(step(x, dx), step(y, dy))
                };
                if let (Some(a), Some(b)) = (at(1.0), at(-1.0)) {
                    shadow += (((a + b) / 2.0 - here) / (2.0 * reach)).clamp(0.0, 1.0);
                }
            }
        }
        1.0 - 0.55 * shadow / (4 * REACHES.len()) as f32
    }
}
