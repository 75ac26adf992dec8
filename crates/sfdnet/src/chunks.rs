//! SFD-Net on a whole cloud, by the paper's protocol: shuffled, and cut into chunks.

use std::sync::atomic::{AtomicUsize, Ordering};

use rand::seq::SliceRandom;
use rayon::prelude::*;
use sfd_cloud::{Point, is_finite, seeded};
use sfd_model::{Device, Frozen, Input, NetSettings, Packed, Row, normalised_rows};

use crate::{Detection, Error, Options};

/// A GPU wants many chunks at once. A core wants one, which stays in its cache.
const CHUNKS_ON_GPU: usize = 32;
/// Interpolation needs this many.
const FEWEST_POINTS: usize = 3;

pub(crate) fn score(
    model: &Frozen,
    settings: &NetSettings,
    points: &[Point],
    options: &Options,
) -> Result<Detection, Error> {
    let (usable, rows) = network_rows(settings, points, options)?;
    let mut order: Vec<usize> = (0..rows.len()).collect();
    if rows.len() > settings.chunk {
        order.shuffle(&mut seeded(options.seed, "chunks"));
    }
    let done = AtomicUsize::new(0);
    let predict = |batch: &[usize]| {
        let padded = |chunk: &[usize]| chunk.iter().cycle().take(settings.chunk).map(|&row| rows[row]).collect();
        let chunks: Vec<Vec<Row>> = batch.chunks(settings.chunk).map(padded).collect();
        let mut scores = model.predict(&Input::Chunks(Packed::new(&chunks, settings))).sharp;
        scores.truncate(batch.len());
        options.report(done.fetch_add(batch.len(), Ordering::Relaxed) + batch.len(), rows.len());
        scores
    };
    let scores: Vec<f32> = if *model.device() == Device::flex() {
        // A thread that waits starts other chunks meanwhile, so they come in waves that bound the memory.
        let waves = order.chunks(8 * rayon::current_num_threads() * settings.chunk);
        waves.flat_map(|wave| wave.par_chunks(settings.chunk).flat_map_iter(predict).collect::<Vec<_>>()).collect()
    } else {
        order.chunks(CHUNKS_ON_GPU * settings.chunk).flat_map(predict).collect()
    };
    let mut detection =
        Detection { score: vec![0.0; points.len()], boundary: vec![false; points.len()], ..Detection::default() };
    order.iter().zip(scores).for_each(|(&row, score)| detection.score[usable[row]] = score);
    Ok(detection)
}

/// The finite rows' numbers, and what the network is told about each.
fn network_rows(settings: &NetSettings, points: &[Point], options: &Options) -> Result<(Vec<usize>, Vec<Row>), Error> {
    let computed;
    let descriptor = match (settings.lgd(), options.descriptor) {
        (None, _) => None,
        (Some(_), Some(given)) if given.len() == points.len() => Some(given),
        (Some(_), Some(given)) => return Err(Error::DescriptorRows { found: given.len(), expected: points.len() }),
        (Some(lgd), None) => {
            computed = lgd.compute(points)?;
            Some(&computed[..])
        }
    };
    let is_described = |row: usize| descriptor.is_none_or(|values| values[row].iter().all(|value| value.is_finite()));
    let usable: Vec<usize> = (0..points.len()).filter(|&row| is_finite(&points[row]) && is_described(row)).collect();
    if usable.len() < FEWEST_POINTS {
        return Err(sfd_lgd::Error::TooFewPoints { found: usable.len(), needed: FEWEST_POINTS }.into());
    }
    let points: Vec<Point> = usable.iter().map(|&row| points[row]).collect();
    let descriptor: Option<Vec<_>> = descriptor.map(|values| usable.iter().map(|&row| values[row]).collect());
    let rows = normalised_rows(&points, descriptor.as_deref());
    Ok((usable, rows))
}
