//! SFD-Local on a whole cloud: at the scale that the data supports, a tile at a time.

use rayon::prelude::*;
use sfd_cloud::Point;
use sfd_cloud::vector::{add, scale, sub};
use sfd_lgd::graph::Pyramid;
use sfd_lgd::{Support, tiles};
use sfd_model::{Frozen, Input};

use crate::{Detection, Error, Options};

/// Points that a tile owns. With its margin it takes about 2 GB.
const TILE: usize = 300_000;

/// What the network says about a support point.
#[derive(Clone, Copy, Default)]
struct Verdict {
    sharp: f32,
    boundary: f32,
    offset: [f32; 3],
    noise: f32,
}

pub(crate) fn score(model: &Frozen, points: &[Point], options: &Options) -> Result<Detection, Error> {
    let support = Support::new(points, options.scale)?;
    let verdicts = judge(model, &support.points, options)?;
    let rows = || (0..points.len()).into_par_iter().with_min_len(4096);
    let blend = |row, value: fn(&Verdict) -> f32| {
        support
            .sources(row)
            .fold(0.0, |sum, (source, weight)| sum + weight * value(&verdicts[source as usize]))
            .clamp(0.0, 1.0)
    };
    let offset = |row: usize| {
        let share = |(source, weight): (u32, f32)| {
            let to_source = sub(support.points[source as usize], points[row]).map(|length| length as f32);
            scale(add(to_source, verdicts[source as usize].offset), weight)
        };
        support.sources(row).map(share).fold([0.0; 3], add)
    };
    let mut noise: Vec<f32> = verdicts.iter().map(|verdict| verdict.noise).collect();
    Ok(Detection {
        score: rows().map(|row| blend(row, |verdict| verdict.sharp)).collect(),
        boundary: rows().map(|row| blend(row, |verdict| verdict.boundary) > 0.5).collect(),
        offset: Some(rows().map(offset).collect()),
        noise: Some(*noise.select_nth_unstable_by(verdicts.len() / 2, f32::total_cmp).1),
        ..Detection::default()
    })
}

fn judge(model: &Frozen, points: &[Point], options: &Options) -> Result<Vec<Verdict>, Error> {
    let (mut verdicts, mut done) = (vec![Verdict::default(); points.len()], 0);
    for tile in tiles(points, TILE) {
        options.report(done, points.len());
        let mut graph = Pyramid::new(&tile.rows.iter().map(|&row| points[row as usize]).collect::<Vec<_>>())?.graph();
        let noise: Vec<f32> =
            graph.levels[0].features.chunks(48).map(|row| ((row[40] * 1.1 - 1.3).exp() - 0.01).max(0.0)).collect();
        let (rows, spacing) = (std::mem::take(&mut graph.rows), std::mem::take(&mut graph.spacing));
        let prediction = model.predict(&Input::Graph(graph.into()));
        for (place, &row) in rows.iter().enumerate().filter(|&(_, &row)| (row as usize) < tile.core) {
            verdicts[tile.rows[row as usize] as usize] = Verdict {
                sharp: prediction.sharp[place],
                boundary: prediction.boundary[place],
                offset: scale(prediction.offset[place], spacing[place]),
                noise: noise[place],
            };
        }
        done += tile.core;
    }
    Ok(verdicts)
}
