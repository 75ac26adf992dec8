//! SFD-Net or a plug-in backbone on a whole cloud, by the paper's protocol: shuffled, and cut into chunks.
//!
//! The last chunk is padded from itself, and a cloud that fits one chunk is not shuffled.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use rand::seq::SliceRandom;
use rayon::prelude::*;
use sfd_cloud::{Field, Point, Values, is_finite, seeded};
use sfd_model::{Architecture, Chunking, Frozen, Input, Row, normalised_rows};

use crate::{Detection, Error, Options};

/// A GPU wants many chunks at once. A core wants one, which stays in its cache.
const CHUNKS_ON_GPU: usize = 32;
/// Interpolation needs this many.
const FEWEST_POINTS: usize = 3;

/// A cloud's usable rows, shuffled.
pub(crate) struct Shuffled<'a> {
    /// Each one's row in the cloud.
    pub rows: Vec<usize>,
    /// What the network is told about each.
    points: Vec<Row>,
    /// The fields that it takes, by the cloud's rows.
    fields: Vec<&'a Values>,
}

impl<'a> Shuffled<'a> {
    pub fn new(model: &Architecture, chunk: usize, points: &[Point], options: &Options<'a>) -> Result<Self, Error> {
        let fields = named_fields(model.fields(), options.fields, points.len())?;
        let (usable, described) = network_rows(model, points, &fields, options)?;
        let mut order: Vec<usize> = (0..usable.len()).collect();
        if usable.len() > chunk {
            order.shuffle(&mut seeded(options.seed, "chunks"));
        }
        let (rows, points) = order.into_iter().map(|index| (usable[index], described[index])).unzip();
        Ok(Self { rows, points, fields })
    }

    /// Some of the points in chunks of `size`, and their fields as `[points, fields]`.
    pub fn chunks(&self, some: Range<usize>, size: usize) -> (Vec<Vec<Row>>, Vec<f32>) {
        let rows = cut(&self.rows[some.clone()], size).into_iter().flatten();
        let fields = rows.flat_map(|row| self.fields.iter().map(move |values| values.get(row) as f32));
        (cut(&self.points[some], size), fields.collect())
    }
}

/// The values of a cloud's `fields` that have these `names`, in any case, and so many `rows`.
pub fn named_fields<'a>(names: &[String], fields: &'a [Field], rows: usize) -> Result<Vec<&'a Values>, Error> {
    let find = |name: &String| {
        let alike = || fields.iter().find(|field| field.name.eq_ignore_ascii_case(name));
        match fields.iter().find(|field| field.name == *name).or_else(alike) {
            Some(Field { values, .. }) if values.len() == rows => Ok(values),
            Some(_) => Err(Error::FieldRows(name.clone())),
            None => Err(Error::NoField(name.clone())),
        }
    };
    names.iter().map(find).collect()
}

/// `values` in chunks of `size`, the last padded from itself.
fn cut<T: Copy>(values: &[T], size: usize) -> Vec<Vec<T>> {
    values.chunks(size).map(|chunk| chunk.iter().copied().cycle().take(size).collect()).collect()
}

pub(crate) fn score(
    model: &Frozen,
    &Chunking { size, .. }: &Chunking,
    cloud: &[Point],
    options: &Options,
) -> Result<Detection, Error> {
    let shuffled = Shuffled::new(&model.model().spec.model, size, cloud, options)?;
    let (rows, done) = (&shuffled.rows, AtomicUsize::new(0));
    let batches =
        |length: usize| (0..rows.len()).step_by(length).map(move |first| first..rows.len().min(first + length));
    let pack = |batch: Range<usize>| {
        let (chunks, fields) = shuffled.chunks(batch.clone(), size);
        (model.model().pack_with(&chunks, &fields), batch.len())
    };
    let predict = |(input, count): (Input, usize)| {
        let mut scores = model.predict(&input).sharp;
        scores.truncate(count);
        options.report(done.fetch_add(count, Ordering::Relaxed) + count, rows.len());
        scores
    };
    let scores: Vec<f32> = if model.model().is_on_cpu() {
        // A thread that waits starts other chunks meanwhile, so they come in waves that bound the memory.
        let chunks = Vec::from_iter(batches(size));
        let waves = chunks.chunks(16 * rayon::current_num_threads());
        waves.flat_map(|wave| wave.par_iter().cloned().map(pack).flat_map_iter(predict).collect::<Vec<_>>()).collect()
    } else {
        let mut batches = batches(model.model().most_points().clamp(size, CHUNKS_ON_GPU * size));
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
fn network_rows(
    model: &Architecture,
    points: &[Point],
    fields: &[&Values],
    options: &Options,
) -> Result<(Vec<usize>, Vec<Row>), Error> {
    let computed;
    let descriptor = match (model.lgd(), options.descriptor) {
        (None, _) => None,
        (Some(_), Some(given)) if given.len() == points.len() => Some(given),
        (Some(_), Some(given)) => return Err(Error::DescriptorRows { found: given.len(), expected: points.len() }),
        (Some(lgd), None) => {
            computed = lgd.compute(points)?;
            Some(&computed[..])
        }
    };
    let is_described = |row: usize| {
        descriptor.is_none_or(|values| values[row].iter().all(|value| value.is_finite()))
            && fields.iter().all(|values| (values.get(row) as f32).is_finite())
    };
    let usable: Vec<usize> = (0..points.len()).filter(|&row| is_finite(&points[row]) && is_described(row)).collect();
    if usable.len() < FEWEST_POINTS {
        return Err(sfd_lgd::Error::TooFewPoints { found: usable.len(), needed: FEWEST_POINTS }.into());
    }
    let points: Vec<Point> = usable.iter().map(|&row| points[row]).collect();
    let descriptor: Option<Vec<_>> = descriptor.map(|values| usable.iter().map(|&row| values[row]).collect());
    let rows = normalised_rows(&points, descriptor.as_deref());
    Ok((usable, rows))
}
