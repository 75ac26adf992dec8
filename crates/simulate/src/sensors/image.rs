//! Filters on a depth camera's pixels.

use sfd_cloud::Random;

use crate::random::Draw;

/// The columns and rows of an image that is stored row by row.
#[derive(Clone, Copy)]
pub(super) struct Grid(pub [usize; 2]);

impl Grid {
    /// A Gaussian blur that stays within runs of pixels that are `joined` to the next. Past a run's ends the
    /// image goes on at its slope if `curl` is 0, which keeps planes flat, and level if it is 1.
    pub fn blurred(self, image: &[f64], sigma: f64, curl: f64, joined: impl Fn(usize, usize) -> bool) -> Vec<f64> {
        let ([columns, rows], kernel) = (self.0, kernel(sigma));
        let (mut image, mut padded, half) = (image.to_vec(), Vec::new(), kernel.len() / 2);
        let across = (0..rows).map(|row| (row * columns, 1, columns));
        for (first, stride, length) in across.chain((0..columns).map(|column| (column, columns, rows))) {
            let line: Vec<usize> = (0..length).map(|step| first + step * stride).collect();
            for run in line.chunk_by(|&a, &b| joined(a, b)) {
                let (last, value) = (run.len() - 1, |step: usize| image[run[step]]);
                let beyond = |end: usize, mirror: usize| value(end) + (1.0 - curl) * (value(end) - value(mirror));
                padded.clear();
                padded.extend((1..=half).rev().map(|step| beyond(0, step.min(last))));
                padded.extend((0..=last).map(value));
                padded.extend((1..=half).map(|step| beyond(last, last.saturating_sub(step))));
                for (&pixel, window) in run.iter().zip(padded.windows(kernel.len())) {
                    image[pixel] = window.iter().zip(&kernel).map(|(value, weight)| value * weight).sum();
                }
            }
        }
        image
    }

    /// A plain Gaussian blur.
    pub fn smoothed(self, image: &[f64], sigma: f64) -> Vec<f64> {
        self.blurred(image, sigma, 1.0, |_, _| true)
    }

    /// Noise with a deviation of one, blurred by `sigma`. The smaller the `share` of pixels that it stems from,
    /// the more it is single bumps.
    pub fn noise(self, sigma: f64, share: f64, random: &mut Random) -> Vec<f64> {
        // A margin keeps the noise as strong at the border as within.
        let (margin, [columns, rows]) = (kernel(sigma).len() / 2, self.0);
        let wider = Self(self.0.map(|size| size + 2 * margin));
        let pixel = |_| if random.chance(share) { random.normal() } else { 0.0 };
        let noise = wider.smoothed(&(0..wider.0[0] * wider.0[1]).map(pixel).collect::<Vec<_>>(), sigma);
        let deviation = share.sqrt() * kernel(sigma).iter().map(|weight| weight * weight).sum::<f64>();
        let lines = noise.chunks(wider.0[0]).skip(margin).take(rows);
        lines.flat_map(|line| &line[margin..][..columns]).map(|value| value / deviation).collect()
    }

    /// Each pixel with the one to its right, and with the one below it.
    pub fn pairs(self) -> impl Iterator<Item = [usize; 2]> {
        let [columns, rows] = self.0;
        let across =
            (0..columns * rows).filter(move |pixel| (pixel + 1) % columns != 0).map(|pixel| [pixel, pixel + 1]);
        across.chain((columns..columns * rows).map(move |pixel| [pixel - columns, pixel]))
    }
}

fn kernel(sigma: f64) -> Vec<f64> {
    let half = (2.8 * sigma).round() as i32;
    let weight = |step: i32| if step == 0 { 1.0 } else { (-0.5 * (f64::from(step) / sigma).powi(2)).exp() };
    let total: f64 = (-half..=half).map(weight).sum();
    (-half..=half).map(|step| weight(step) / total).collect()
}
