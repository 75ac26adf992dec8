//! A depth camera. It works on disparity, the inverse of depth, which is linear across the image of a plane.

use sfd_cloud::{Random, median};

use super::image::Grid;
use super::rays::{Return, Scene, looking, pixels};
use crate::Vector;
use crate::field::Field;
use crate::random::{Draw, gaussian};

/// A crop of a camera's image.
pub(super) struct Camera {
    pub eye: Vector,
    pub target: Vector,
    /// In pixels.
    pub focal: f64,
}

/// What the camera sees, before its errors. A pixel that sees nothing has no return, and a disparity of zero.
struct Image {
    grid: Grid,
    returns: Vec<Option<Return>>,
    disparity: Vec<f64>,
    focal: f64,
    /// The median.
    depth: f64,
}

impl Camera {
    /// An image of at most `count` pixels.
    pub fn scan(&self, scene: &Scene, count: usize, random: &mut Random) -> Option<Vec<Return>> {
        let image = self.render(scene, count, random)?;
        // One pixel's width at the median depth, as a change of disparity.
        let unit = 1.0 / (image.depth * self.focal);
        let blur = if random.chance(0.12) { 0.0 } else { random.log_uniform(0.8, 8.0) };
        let curl = if random.chance(0.5) { 0.0 } else { random.between(0.0, 1.0) };
        let smooth = image.grid.blurred(&image.disparity, blur, curl, |a, b| image.joined(a, b));
        let mixing = image.mixing(random);
        let lost = image.lost(mixing.is_none(), random);
        let (noise, deviation) = image.noise(blur, random);
        let step = unit * random.sometimes(0.75, 0.7, 4.0);
        let rounding = if random.chance(0.7) { 0.001 } else { 0.0 };
        let round = |value: f64, step: f64| if step > 0.0 { (value / step).round() * step } else { value };

        let read = |pixel: usize| {
            let mut hit = image.returns[pixel].filter(|_| !lost[pixel])?;
            let (depth, mixed) = (image.disparity[pixel].recip(), mixing.as_ref().map_or(0.0, |mixing| mixing[pixel]));
            let reported = round(round(smooth[pixel] + mixed + unit * noise[pixel], step).recip(), rounding);
            let spread = ((unit * deviation).powi(2) + step * step / 12.0).sqrt() * depth * depth;
            let (spread, slant) = (spread.hypot(rounding / 12f64.sqrt()), hit.range / depth);
            hit.displace(hit.ray * slant * (reported - depth), spread * slant * hit.facing());
            hit.blur = blur * hit.spacing;
            hit.clutter |= mixed.abs() * depth * depth > (2.0 * spread).max(depth / self.focal);
            (0.2 * depth..5.0 * depth).contains(&reported).then_some(hit)
        };
        Some((0..image.returns.len()).filter_map(read).collect())
    }

    fn render(&self, scene: &Scene, count: usize, random: &mut Random) -> Option<Image> {
        let columns = (count as f64 * random.between(0.9, 1.7)).sqrt() as usize;
        let grid = Grid([columns, count / columns]);
        // The crop lies anywhere in the image, so that the target need not be on the camera's axis.
        let aside = gaussian(random) * 0.12;
        let turn = looking((self.target - self.eye).normalize() + aside, Vector::z() + gaussian(random) * 0.15);
        let middle = turn.inverse() * (self.target - self.eye);
        let pattern = |pixel: [f64; 2]| {
            let tangent =
                |axis: usize| middle[axis + 1] / middle.x + (pixel[axis] - grid.0[axis] as f64 / 2.0) / self.focal;
            (self.eye, turn * Vector::new(1.0, tangent(0), tangent(1)).normalize())
        };
        let (reach, axis) = (middle.norm() * random.log_uniform(1.6, 4.0), turn * Vector::x());
        let cast = |pixel| scene.cast(&pattern, pixel, 0.0, random).filter(|hit| hit.range < reach);
        let returns: Vec<_> = pixels(grid.0).map(cast).collect();
        let depth = |hit: &Return| hit.range * hit.ray.dot(&axis);
        let disparity = returns.iter().map(|hit| hit.as_ref().map_or(0.0, |hit| depth(hit).recip())).collect();
        Some(Image { grid, disparity, focal: self.focal, depth: median(returns.iter().flatten().map(depth))?, returns })
    }
}

impl Image {
    fn joined(&self, a: usize, b: usize) -> bool {
        matches!((&self.returns[a], &self.returns[b]), (Some(a), Some(b)) if !a.jumps_to(b))
    }

    /// What mixed pixels add to the disparity beside jumps, if the camera has them.
    fn mixing(&self, random: &mut Random) -> Option<Vec<f64>> {
        let sigma = random.chance(0.4).then(|| random.log_uniform(0.4, 2.0))?;
        let both = |a: usize, b: usize| self.returns[a].is_some() && self.returns[b].is_some();
        let across = self.grid.blurred(&self.disparity, sigma, 0.0, both);
        let within = self.grid.blurred(&self.disparity, sigma, 0.0, |a, b| self.joined(a, b));
        let scatter = if random.chance(0.5) { 0.0 } else { random.between(0.0, 0.5) };
        let mixed = |(across, within)| (across - within) * (1.0 + scatter * random.normal());
        Some(across.into_iter().zip(within).map(mixed).collect())
    }

    /// The pixels without a reading: at glancing angles, and if there are `shadows`, beside silhouettes.
    fn lost(&self, shadows: bool, random: &mut Random) -> Vec<bool> {
        let ragged = self.grid.noise(random.log_uniform(0.8, 3.0), 1.0, random);
        let glancing = random.between(0.06, 0.3);
        let is_lost = |(hit, ragged): (&Option<Return>, &f64)| {
            hit.is_none_or(|hit| hit.facing() < glancing * (1.0 + 0.15 * ragged))
        };
        let mut lost: Vec<bool> = self.returns.iter().zip(&ragged).map(is_lost).collect();
        if !shadows {
            return lost;
        }
        let mut silhouettes = vec![0.0; lost.len()];
        for [a, b] in self.grid.pairs().filter(|&[a, b]| !self.joined(a, b)) {
            (silhouettes[a], silhouettes[b]) = (1.0, 1.0);
        }
        let width = random.log_uniform(0.6, 3.0);
        for (pixel, nearness) in self.grid.smoothed(&silhouettes, width).into_iter().enumerate() {
            lost[pixel] |= nearness * width > 0.45 * (0.7 * ragged[pixel]).exp();
        }
        // The projector stands beside the camera, and does not light what is hidden from there.
        let baseline = random.between(0.0, 0.09) * self.focal;
        for (row, line) in self.disparity.chunks(self.grid.0[0]).enumerate() {
            let mut lit = f64::NEG_INFINITY;
            for (column, disparity) in line.iter().enumerate() {
                let (pixel, projected) = (row * line.len() + column, column as f64 + baseline * disparity);
                lost[pixel] |= projected < lit - 1.5 + 0.5 * ragged[pixel];
                lit = lit.max(projected);
            }
        }
        lost
    }

    /// Each pixel's error and their deviation, in pixel widths: bumps as wide as the blur, wider waves, stripes
    /// along the rows, and white noise.
    fn noise(&self, blur: f64, random: &mut Random) -> (Vec<f64>, f64) {
        let mut part = |odds, low, high| random.sometimes(odds, low, high);
        let heights = [
            part(1.0, 0.2 + 0.05 * blur, 1.2 + 0.15 * blur),
            part(0.6, 0.15, 0.7),
            part(0.3, 0.05, 0.3),
            part(0.5, 0.05, 0.5),
        ];
        let sigma = blur * random.between(0.5, 1.1);
        let bumps = self.grid.noise(sigma, random.log_uniform(0.1 / (1.0 + sigma * sigma), 1.0), random);
        let waves = Field::new((2.0 + blur) * random.between(3.0, 8.0), random);
        let stripes: Vec<f64> = (0..self.grid.0[1]).map(|_| random.normal()).collect();
        let error = |([column, row], bump): ([f64; 2], f64)| {
            let parts = [bump, waves.value(Vector::new(column, row, 0.0)), stripes[row as usize], random.normal()];
            parts.iter().zip(heights).map(|(part, height)| part * height).sum()
        };
        (
            pixels(self.grid.0).zip(bumps).map(error).collect(),
            heights.iter().map(|height| height * height).sum::<f64>().sqrt(),
        )
    }
}
