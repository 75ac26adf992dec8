//! SFD-Local on a whole cloud: at the scale that the data supports, and only where there may be something to find.

use rayon::prelude::*;
use sfd_cloud::Point;
use sfd_cloud::vector::{add, scale, sub};
use sfd_local::{Plan, SOURCES, TileGraph};
use sfd_model::{Correction, Frozen, Model};

use crate::{Detection, Error, Options};

/// The points in a tile. Larger tiles spend less on their overlap, and smaller ones take less memory.
const TILE: usize = 100_000;

pub(crate) fn score(model: &Frozen, points: &[Point], options: &Options) -> Result<Detection, Error> {
    options.report(0, points.len());
    let plan = plan(model.model(), points, options)?;
    Ok(score_in_tiles(model, points, &plan, tile_size(model.model()), options))
}

/// For the points and their margin.
pub(crate) fn plan(model: &Model, points: &[Point], options: &Options) -> Result<Plan, Error> {
    let focus = model.spec.focus();
    Ok(match options.margin {
        [] => Plan::new(points, options.scale, focus)?,
        margin => Plan::new(&[points, margin].concat(), options.scale, focus)?,
    })
}

pub(crate) fn tile_size(model: &Model) -> usize {
    // Half of what fits the device is left for the overlap.
    TILE.min(model.most_points() / 2)
}

fn score_in_tiles(model: &Frozen, points: &[Point], plan: &Plan, size: usize, options: &Options) -> Detection {
    let (rows, tiles) = (points.len(), plan.tiles(points.len(), size));
    let mut found = Detection {
        score: vec![0.0; rows],
        boundary: vec![false; rows],
        offset: Some(vec![[0.0; 3]; rows]),
        spacing: Some((0..rows).into_par_iter().with_min_len(4096).map(|row| plan.spacing(row) as f32).collect()),
        ..Detection::default()
    };
    let (mut noise, mut ready) = (Noise([0; _]), None);
    for (number, tile) in tiles.iter().enumerate() {
        options.report(rows * number / tiles.len(), rows);
        let input = ready.take().unwrap_or_else(|| plan.graph(tile, rows));
        input.conditions.iter().for_each(|conditions| noise.add(conditions.noise));
        rayon::in_place_scope(|scope| {
            // While a GPU works, the processor makes the next graph.
            if let Some(next) = tiles.get(number + 1).filter(|_| !model.model().is_on_cpu()) {
                scope.spawn(|_| ready = Some(plan.graph(next, rows)));
            }
            infer(model, input, points, &mut found);
        });
    }
    plan.repeats().take_while(|&(row, _)| row < rows).for_each(|(row, first)| found.copy_row(first, row));
    Detection { noise: Some(noise.median()), ..found }
}

/// Runs the network on a tile, and blends its predictions into the tile's rows.
fn infer(model: &Frozen, tile: TileGraph, points: &[Point], found: &mut Detection) {
    let TileGraph { mut graph, conditions, rows, sources } = tile;
    let (nodes, spacing) = (std::mem::take(&mut graph.points), std::mem::take(&mut graph.spacing));
    let prediction = model.predict(&model.model().link(graph));
    let score = |(node, &conditions)| prediction.score(node, Correction::new(&model.model().spec, conditions));
    let scores: Vec<f32> = conditions.par_iter().enumerate().with_min_len(4096).map(score).collect();
    let blend = |(&row, sources): (&u32, [(u32, f32); SOURCES])| {
        let (mut sharp, mut rim, mut offset) = (0.0, 0.0, [0.0; 3]);
        for (node, weight) in
            sources.map(|(node, weight)| (node as usize, weight)).into_iter().filter(|pair| pair.1 > 0.0)
        {
            let to_node = sub(nodes[node], points[row as usize]).map(|length| length as f32);
            sharp += weight * scores[node];
            rim += weight * prediction.boundary[node];
            offset = add(offset, scale(add(to_node, scale(prediction.offset[node], spacing[node])), weight));
        }
        (row as usize, (sharp.clamp(0.0, 1.0), rim > 0.5, offset))
    };
    let blended: Vec<_> = rows.par_iter().zip(sources).with_min_len(4096).map(blend).collect();
    let offsets = found.offset.as_mut().expect("SFD-Local gives offsets");
    for (row, values) in blended {
        (found.score[row], found.boundary[row], offsets[row]) = values;
    }
}

impl Detection {
    fn copy_row(&mut self, from: usize, to: usize) {
        (self.score[to], self.boundary[to]) = (self.score[from], self.boundary[from]);
        self.offset.iter_mut().for_each(|offsets| offsets[to] = offsets[from]);
    }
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

#[cfg(test)]
mod tests {
    use rand::RngExt;
    use sfd_local::Focus;

    use super::*;

    fn roof() -> (Frozen, Vec<Point>) {
        let mut random = sfd_cloud::seeded(0, "roof");
        let on_roof = |[x, y, noise]: [f64; 3]| [12.0 * x, y, (y - 0.5).abs() + 0.02 * noise];
        let model = crate::load_model("scan".as_ref(), &crate::Device::flex()).unwrap().frozen();
        (model, (0..30_000).map(|_| on_roof(random.random())).collect())
    }

    #[test]
    fn tiles_leave_no_seam() {
        let (model, even) = roof();
        // Sixteen times as dense at one end.
        let uneven: Vec<Point> = even.iter().map(|&[x, y, z]| [x * (0.12 + x * 0.074), y, z]).collect();
        for (points, focus) in [(&even, Focus::FEATURES), (&even, Focus::EVERYTHING), (&uneven, Focus::FEATURES)] {
            let plan = Plan::new(points, None, focus).unwrap();
            let [whole, tiled] =
                [30_000, 6000].map(|size| score_in_tiles(&model, points, &plan, size, &Options::default()));
            assert!(plan.tiles(30_000, 6000).len() > 1);
            let seam = whole.score.iter().zip(&tiled.score).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max);
            assert!(seam < 0.01, "{seam}");
        }
    }

    #[test]
    fn passing_over_plain_surface_keeps_the_labels() {
        let (model, points) = roof();
        let [focused, plain] = [Focus::FEATURES, Focus::EVERYTHING].map(|focus| {
            let plan = Plan::new(&points, None, focus).unwrap();
            (plan.scored_points().count(), score_in_tiles(&model, &points, &plan, 30_000, &Options::default()).score)
        });
        let sharp = plain.1.iter().filter(|&&score| score > 0.5).count();
        let changed = focused.1.iter().zip(&plain.1).filter(|(a, b)| (**a > 0.5) != (**b > 0.5)).count();
        assert!(2 * focused.0 < plain.0 && 50 * changed < sharp, "{} points, {changed} of {sharp}", focused.0);
    }
}
