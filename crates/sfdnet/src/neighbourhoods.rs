//! SFD-Local on a whole cloud: at the scale that the data supports, a tile at a time.

use rayon::prelude::*;
use sfd_cloud::Point;
use sfd_cloud::vector::{add, scale, sub};
use sfd_local::graph::Pyramid;
use sfd_local::{Support, tiles};
use sfd_model::{Frozen, unless_rim};

use crate::{Detection, Error, Options};

/// The points that a tile owns. Larger tiles spend less on margins, but ten million points must fit in 2 GB.
const TILE_ON_CPU: usize = 1 << 18;
/// A GPU holds every link's message at once.
const TILE_ON_GPU: usize = 40_000;

/// What the network says about a support point.
#[derive(Clone, Copy, Default)]
struct Verdict {
    sharp: f32,
    boundary: f32,
    offset: [f32; 3],
}

/// How many points have each amount of noise, from 0 to 1 spacing in thousandths. It levels off below that.
struct Noise([usize; 1001]);

impl Noise {
    fn add(&mut self, noise: f32) {
        self.0[(noise.min(1.0) * 1000.0).round() as usize] += 1;
    }

    fn median(&self) -> f32 {
        let (half, mut seen) = (self.0.iter().sum::<usize>() / 2, 0);
        let is_past_half = |count: &usize| {
            seen += count;
            seen > half
        };
        self.0.iter().position(is_past_half).unwrap_or(0) as f32 / 1000.0
    }
}

pub(crate) fn score(model: &Frozen, points: &[Point], options: &Options) -> Result<Detection, Error> {
    let mut support = match options.margin {
        [] => Support::new(points, options.scale)?,
        margin => Support::new(&[points, margin].concat(), options.scale)?,
    };
    support.rows = Vec::new(); // Only training needs them, and memory is short.
    let tile = if model.model().is_on_cpu() { TILE_ON_CPU } else { TILE_ON_GPU };
    let (verdicts, noise) = judge(model, &support.points, tile, options)?;
    let rows = || (0..points.len()).into_par_iter().with_min_len(4096);
    let blend =
        |row, value: fn(&Verdict) -> f32| support.interpolate(row, |source| value(&verdicts[source])).clamp(0.0, 1.0);
    let offset = |row: usize| {
        let share = |(source, weight): (u32, f32)| {
            let to_source = sub(support.points[source as usize], points[row]).map(|length| length as f32);
            scale(add(to_source, verdicts[source as usize].offset), weight)
        };
        support.sources(row).map(share).fold([0.0; 3], add)
    };
    Ok(Detection {
        score: rows().map(|row| blend(row, |verdict| verdict.sharp)).collect(),
        boundary: rows().map(|row| blend(row, |verdict| verdict.boundary) > 0.5).collect(),
        offset: Some(rows().map(offset).collect()),
        noise: Some(noise.median()),
        ..Detection::default()
    })
}

fn judge(model: &Frozen, points: &[Point], tile: usize, options: &Options) -> Result<(Vec<Verdict>, Noise), Error> {
    let (mut verdicts, mut all_noise, mut done) = (vec![Verdict::default(); points.len()], Noise([0; _]), 0);
    for tile in tiles(points, tile) {
        options.report(done, points.len());
        let seen: Vec<Point> = tile.rows.iter().map(|&row| points[row as usize]).collect();
        let mut graph = Pyramid::new(&seen)?.first_rows(tile.heard);
        let noise = graph.noise();
        let (rows, spacing) = (graph.rows.clone(), std::mem::take(&mut graph.spacing));
        let prediction = model.predict(&model.model().link(graph));
        for (place, &row) in rows.iter().enumerate().filter(|&(_, &row)| (row as usize) < tile.core) {
            verdicts[tile.rows[row as usize] as usize] = Verdict {
                sharp: unless_rim(prediction.sharp[place], prediction.boundary[place]),
                boundary: prediction.boundary[place],
                offset: scale(prediction.offset[place], spacing[place]),
            };
            all_noise.add(noise[place]);
        }
        done += tile.core;
    }
    Ok((verdicts, all_noise))
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;

    #[test]
    fn tiles_leave_no_seam() {
        let mut random = sfd_cloud::seeded(0, "roof");
        let on_roof = |[x, y, noise]: [f64; 3]| [12.0 * x, y, (y - 0.5).abs() + 0.02 * noise];
        let points: Vec<Point> = (0..30_000).map(|_| on_roof(random.random())).collect();
        let model = crate::load_model("scan".as_ref(), &crate::Device::flex()).unwrap().frozen();
        let [whole, tiled] = [30_000, 11_000].map(|tile| judge(&model, &points, tile, &Options::default()).unwrap().0);
        assert!(tiles(&points, 11_000).all(|tile| tile.rows.len() < 25_000));
        let seam = whole.iter().zip(&tiled).map(|(a, b)| (a.sharp - b.sharp).abs()).fold(0.0, f32::max);
        assert!(seam < 0.01, "{seam}");
    }
}
