//! Samples of two surfaces whose histograms are alike.

use rayon::prelude::*;
use sfd_cloud::vectorised;

use super::surface::{Sample, Surface};
use crate::histograms::unsigned_fpfh;

const LANES: usize = 16;

/// Some samples of a surface, with their FPFH.
pub(super) struct Described {
    samples: Vec<Sample>,
    /// Square roots, whose Euclidean distance is Hellinger's.
    histograms: Vec<[f32; 33]>,
}

impl Described {
    pub fn new(surface: &Surface, radius: f64, places: &[usize]) -> Self {
        let normals: Vec<_> = surface.samples.iter().map(|sample| sample.normal).collect();
        let all = unsigned_fpfh(&surface.index, &normals, radius);
        let (samples, histograms) = places.iter().map(|&at| (surface.samples[at], all[at].map(f32::sqrt))).unzip();
        Self { samples, histograms }
    }

    /// Each sample with its most alike in the target, and each of the target's with its most alike here.
    pub fn matches(&self, target: &Self) -> Vec<[Sample; 2]> {
        let forth = nearest(&self.histograms, &target.histograms).into_iter().enumerate();
        let back = nearest(&target.histograms, &self.histograms).into_iter().zip(0..);
        let mut pairs: Vec<(usize, usize)> = forth.chain(back).collect();
        pairs.sort_unstable();
        pairs.dedup();
        pairs.into_iter().map(|(ours, theirs)| [self.samples[ours], target.samples[theirs]]).collect()
    }
}

/// For each query, the number of the nearest of `known`, if there is any. In 33 dimensions a tree saves little.
fn nearest(queries: &[[f32; 33]], known: &[[f32; 33]]) -> Vec<usize> {
    let by_bin = |block: &[[f32; 33]]| -> [[f32; LANES]; 33] {
        std::array::from_fn(|bin| std::array::from_fn(|lane| block.get(lane).map_or(0.0, |query| query[bin])))
    };
    let search = |block: &[[f32; 33]]| {
        let queries = by_bin(block);
        let found = vectorised(
            #[inline(always)]
            || nearest_to_block(&queries, known),
        );
        found.into_iter().take(if known.is_empty() { 0 } else { block.len() }).map(|number| number as usize)
    };
    queries.par_chunks(LANES).flat_map_iter(search).collect()
}

#[inline(always)]
fn nearest_to_block(queries: &[[f32; LANES]; 33], known: &[[f32; 33]]) -> [u32; LANES] {
    let (mut least, mut found) = ([f32::INFINITY; LANES], [0; LANES]);
    for (number, histogram) in known.iter().enumerate() {
        let mut squares = [0.0; LANES];
        for (values, value) in queries.iter().zip(histogram) {
            for lane in 0..LANES {
                squares[lane] += (values[lane] - value) * (values[lane] - value);
            }
        }
        for lane in 0..LANES {
            found[lane] = if squares[lane] < least[lane] { number as u32 } else { found[lane] };
            least[lane] = least[lane].min(squares[lane]);
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;

    #[test]
    fn the_nearest_histogram_is_that_of_a_plain_search() {
        let mut random = sfd_cloud::seeded(0, "histograms");
        let all: Vec<[f32; 33]> = (0..150).map(|_| std::array::from_fn(|_| random.random())).collect();
        let (queries, known) = all.split_at(37);
        let plain = queries.iter().map(|query| {
            let squared = |&at: &usize| query.iter().zip(known[at]).map(|(a, b)| (a - b).powi(2)).sum::<f32>();
            (0..known.len()).min_by(|a, b| squared(a).total_cmp(&squared(b))).unwrap()
        });
        assert_eq!(nearest(queries, known), plain.collect::<Vec<_>>());
        assert!(nearest(queries, &[]).is_empty());
    }
}
