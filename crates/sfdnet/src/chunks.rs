//! SFD-Net or a plug-in backbone on a whole cloud, by the paper's protocol: shuffled, and cut into chunks.
//!
//! The last chunk is padded from itself, and a cloud that fits one chunk is not shuffled.

use std::sync::atomic::{AtomicUsize, Ordering};

use rand::seq::SliceRandom;
use rayon::prelude::*;
use sfd_cloud::{Point, is_finite, seeded};
use sfd_model::{Chunking, Frozen, Input, Row, normalised_rows};

use crate::{Detection, Error, Options};

/// A GPU wants many chunks at once. A core wants one, which stays in its cache.
const CHUNKS_ON_GPU: usize = 32;
/// Interpolation needs this many.
const FEWEST_POINTS: usize = 3;

/// A cloud's usable rows, shuffled.
pub(crate) struct Shuffled {
    /// Each one's row in the cloud.
    pub rows: Vec<usize>,
    /// What the network is told about each.
    pub points: Vec<Row>,
}

impl Shuffled {
    pub fn new(chunking: &Chunking, points: &[Point], options: &Options) -> Result<Self, Error> {
        let (usable, described) = network_rows(chunking, points, options)?;
        let mut order: Vec<usize> = (0..usable.len()).collect();
        if usable.len() > chunking.size {
            order.shuffle(&mut seeded(options.seed, "chunks"));
        }
        let (rows, points) = order.into_iter().map(|index| (usable[index], described[index])).unzip();
        Ok(Self { rows, points })
    }
}

/// `values` in chunks of `size`, the last padded from itself.
pub(crate) fn cut<T: Copy>(values: &[T], size: usize) -> Vec<Vec<T>> {
    values.chunks(size).map(|chunk| chunk.iter().copied().cycle().take(size).collect()).collect()
}

pub(crate) fn score(
    model: &Frozen,
    chunking: &Chunking,
    cloud: &[Point],
    options: &Options,
) -> Result<Detection, Error> {
    let (Shuffled { rows, points }, size) = (Shuffled::new(chunking, cloud, options)?, chunking.size);
    let done = AtomicUsize::new(0);
    let pack = |batch: &[Row]| (model.model().pack(&cut(batch, size)), batch.len());
    let predict = |(input, count): (Input, usize)| {
        let mut scores = model.predict(&input).sharp;
        scores.truncate(count);
        options.report(done.fetch_add(count, Ordering::Relaxed) + count, rows.len());
        scores
    };
    let scores: Vec<f32> = if model.model().is_on_cpu() {
        // A thread that waits starts other chunks meanwhile, so they come in waves that bound the memory.
        let waves = points.chunks(16 * rayon::current_num_threads() * size);
        waves.flat_map(|wave| wave.par_chunks(size).map(pack).flat_map_iter(predict).collect::<Vec<_>>()).collect()
    } else {
        let mut batches = points.chunks(model.model().most_points().clamp(size, CHUNKS_ON_GPU * size));
        let (mut next, mut scores) = (batches.next().map(pack), Vec::new());
        while let Some(batch) = next.take() {
            // The pool packs the next batch while this thread waits for the device.
            rayon::in_place_scope(|scope| {
                scope.spawn(|_| next = batches.next().map(pack));
                scores.extend(predict(batch));
            });
        }
        scores
    };
    let mut detection =
        Detection { score: vec![0.0; cloud.len()], boundary: vec![false; cloud.len()], ..Detection::default() };
    rows.iter().zip(scores).for_each(|(&row, score)| detection.score[row] = score);
    Ok(detection)
}

/// The finite rows' numbers, and what the network is told about each.
fn network_rows(chunking: &Chunking, points: &[Point], options: &Options) -> Result<(Vec<usize>, Vec<Row>), Error> {
    let computed;
    let descriptor = match (chunking.lgd(), options.descriptor) {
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
