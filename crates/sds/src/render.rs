//! Volume rendering of a signed distance, as in VolSDF.

use burn::prelude::*;
use rand::RngExt;
use serde::Serialize;
use sfd_cloud::Random;
use sfd_complete::Vector;
use sfd_ops::{product, values};

use crate::field::flat;
use crate::{Fields, Settings};

/// The density well inside the object.
const DENSITY: f32 = 100.0;
/// Rays are followed this far before and after their nearest approach to the centre.
pub(crate) const REACH: f64 = 0.9;
/// The share of light that comes from everywhere.
const AMBIENT: f32 = 0.1;

/// Rays from one place, with the places where each is sampled.
#[derive(Clone, Debug, Serialize)]
pub struct Rays {
    eye: [f32; 3],
    /// Of unit length.
    ways: Vec<[f32; 3]>,
    /// From the eye, rising, and as many for each ray.
    depths: Vec<f32>,
    softness: f32,
}

/// What rays met, each `[rays, 1]`.
pub(crate) struct Met {
    pub opacity: Tensor<2>,
    /// The sum of the depths, each weighed by the light that stops there.
    pub depth: Tensor<2>,
}

/// How a render is coloured.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Lighting {
    pub(crate) background: [f32; 3],
    /// The way to the light, unless there is no shading.
    pub(crate) light: Option<[f32; 3]>,
    /// Whether the colour field is used, or else white.
    pub(crate) is_coloured: bool,
}

impl Rays {
    /// Samples evenly, and then again where the field so far stops the light.
    pub(crate) fn new(fields: &Fields, eye: Vector, ways: &[Vector], settings: &Settings, random: &mut Random) -> Self {
        let (count, mut depths) = (settings.samples, Vec::new());
        for way in ways {
            let (near, shift) = ((-eye.dot(way) - REACH).max(0.0), random.random::<f64>());
            depths.extend((0..count).map(|i| (near + 2.0 * REACH * (i as f64 + shift) / count as f64) as f32));
        }
        let even = Self { eye: eye.cast().into(), ways: flat(ways), depths, softness: settings.softness as f32 };
        let distances = values(fields.distance(even.places(fields)));
        let each = even.depths.chunks(count).zip(distances.chunks(count));
        let depths = each.flat_map(|(depths, distances)| refined(depths, distances, random.random())).collect();
        Self { depths, ..even }
    }

    fn samples(&self) -> usize {
        self.depths.len() / self.ways.len()
    }

    /// `[rays × samples, 3]`.
    fn places(&self, fields: &Fields) -> Tensor<2> {
        let along = self.ways.iter().zip(self.depths.chunks(self.samples()));
        let places = along.flat_map(|(way, depths)| depths.iter().map(|depth| self.at(way, *depth)));
        fields.constant(Vec::from_iter(places).as_flattened(), 3)
    }

    fn at(&self, way: &[f32; 3], depth: f32) -> [f32; 3] {
        [0, 1, 2].map(|axis| self.eye[axis] + depth * way[axis])
    }

    pub(crate) fn trace(&self, fields: &Fields) -> Met {
        let count = self.samples();
        let distance = fields.distance(self.places(fields)).reshape([self.ways.len(), count]);
        // Laplace's distribution function of minus the distance.
        let tail = (distance.clone().abs() / -self.softness).clamp_min(-30.0).exp() * 0.5;
        let side = distance.detach().sign();
        let density = (side * (tail - 0.5) + 0.5) * DENSITY;
        let lengths = self.depths.chunks(count).flat_map(|d| (0..count).map(|i| d[(i + 1).min(count - 1)] - d[i]));
        let thickness = density * fields.constant(&Vec::from_iter(lengths), count);
        // As a product, the running sum is fast on every device.
        let before = Vec::from_iter((0..count * count).map(|i| f32::from(i / count < i % count)));
        let passed = product(thickness.clone(), fields.constant(&before, count)).clamp_max(30.0).neg().exp();
        let stopped = passed * (thickness.neg().exp().neg() + 1.0);
        Met { opacity: stopped.clone().sum_dim(1), depth: (stopped * fields.constant(&self.depths, count)).sum_dim(1) }
    }

    /// `[rays, 3]`. A ray is coloured and shaded once, where its light stops on average.
    pub(crate) fn colours(&self, fields: &Fields, lighting: &Lighting) -> Tensor<2> {
        let Met { opacity, depth } = self.trace(fields);
        let depth = (depth / (opacity.clone() + 1e-6)).detach();
        let places = fields.constant(&self.eye, 3) + fields.constant(self.ways.as_flattened(), 3) * depth;
        let mut colour = if lighting.is_coloured { fields.colour(places.clone()) } else { places.ones_like() };
        if let Some(light) = lighting.light {
            let (_, gradient) = fields.distance_and_gradient(places);
            let facing = product(gradient.clone(), fields.constant(&light, 1)) / length(gradient);
            colour = colour * (facing.clamp_min(0.0) * (1.0 - AMBIENT) + AMBIENT);
        }
        colour * opacity.clone() + fields.constant(&lighting.background, 3) * (opacity.neg() + 1.0)
    }
}

/// Of each row.
pub(crate) fn length(vectors: Tensor<2>) -> Tensor<2> {
    ((vectors.clone() * vectors).sum_dim(1) + 1e-12).sqrt()
}

/// The even `depths`, and half as many more around where the ray first enters the object or else comes nearest to it.
fn refined(depths: &[f32], distances: &[f32], shift: f32) -> Vec<f32> {
    let (step, count) = (depths[1] - depths[0], depths.len() / 2);
    let middle = match distances.iter().position(|&distance| distance < 0.0) {
        Some(0) => depths[0],
        Some(i) => depths[i] + step * distances[i] / (distances[i - 1] - distances[i]),
        None => depths.iter().zip(distances).min_by(|a, b| a.1.total_cmp(b.1)).map_or(0.0, |nearest| *nearest.0),
    };
    // Light goes on into the object for a few times the inverse of the density.
    let (start, length) = (middle - step, 2.0 * step + 3.0 / DENSITY);
    let mut all = Vec::from_iter((0..count).map(|i| start + length * (i as f32 + shift) / count as f32));
    all.extend(depths);
    all.sort_unstable_by(f32::total_cmp);
    all
}
