//! The index arrays that tell the operations which rows belong together.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use crate::resident::Resident;
use crate::types::EDGE_VALUES;

/// Consecutive runs of rows, from row 0 on.
#[derive(Clone, Debug)]
pub struct Spans {
    /// Where each begins, and then where the last ends.
    pub(crate) starts: Resident<u32>,
    longest: usize,
    pub(crate) has_empty: bool,
}

impl Spans {
    /// Runs of these lengths.
    pub fn new(lengths: impl IntoIterator<Item = usize>) -> Self {
        let (mut starts, mut longest, mut has_empty) = (vec![0], 0, false);
        for length in lengths {
            starts.push(starts[starts.len() - 1] + length as u32);
            (longest, has_empty) = (longest.max(length), has_empty || length == 0);
        }
        Self { starts: starts.into(), longest, has_empty }
    }

    /// The number of runs.
    pub fn count(&self) -> usize {
        self.starts.len() - 1
    }

    /// The rows of all runs.
    pub fn rows(&self) -> usize {
        self.starts[self.count()] as usize
    }

    /// The rows of the longest run.
    pub fn longest(&self) -> usize {
        self.longest
    }

    /// One run.
    #[inline(always)]
    pub fn get(&self, index: usize) -> Range<usize> {
        self.starts[index] as usize..self.starts[index + 1] as usize
    }

    /// Each run.
    pub fn iter(&self) -> impl Iterator<Item = Range<usize>> {
        (0..self.count()).map(|index| self.get(index))
    }
}

/// Rows, cut into sequences.
#[derive(Clone, Debug)]
pub struct Sequences {
    /// The rows of each sequence.
    pub spans: Spans,
    /// How many identical rows each row stands for.
    pub copies: Resident<f32>,
}

/// The numbers of the rows that an operation gathers.
#[derive(Clone, Debug)]
pub struct Indices {
    /// In the order in which they are gathered.
    pub rows: Resident<u32>,
    /// One more than the highest.
    pub(crate) bound: usize,
    reversed: Arc<OnceLock<(Spans, Resident<u32>)>>,
}

impl From<Vec<u32>> for Indices {
    fn from(rows: Vec<u32>) -> Self {
        let bound = rows.iter().copied().max().map_or(0, |highest| highest as usize + 1);
        Self { rows: rows.into(), bound, reversed: Arc::default() }
    }
}

impl Indices {
    /// For each row up to the last that is gathered, its span of a list of the places where it is.
    ///
    /// By these a GPU sums a row's gradients in a fixed order, with no atomics. They are made once, on first use.
    pub fn reversed(&self) -> &(Spans, Resident<u32>) {
        self.reversed.get_or_init(|| {
            let mut counts = vec![0; self.bound];
            self.rows.iter().for_each(|&row| counts[row as usize] += 1);
            let spans = Spans::new(counts);
            let (mut next, mut places) = (spans.starts.to_vec(), vec![0; self.rows.len()]);
            for (place, &row) in (0..).zip(self.rows.iter()) {
                places[next[row as usize] as usize] = place;
                next[row as usize] += 1;
            }
            (spans, places.into())
        })
    }
}

/// For each output row, `N` input rows with their weights.
#[derive(Clone, Debug)]
pub struct Blend<const N: usize> {
    /// `[rows, N]`.
    pub sources: Indices,
    /// `[rows, N]`.
    pub weights: Resident<f32>,
}

impl<const N: usize> Blend<N> {
    /// The number of output rows.
    pub fn rows(&self) -> usize {
        self.weights.len() / N
    }
}

impl<const N: usize> FromIterator<[(u32, f32); N]> for Blend<N> {
    fn from_iter<I: IntoIterator<Item = [(u32, f32); N]>>(rows: I) -> Self {
        let (sources, weights): (Vec<_>, Vec<_>) = rows.into_iter().flatten().unzip();
        Self { sources: sources.into(), weights: weights.into() }
    }
}

/// The members of groups of points.
#[derive(Clone, Debug)]
pub struct Members {
    /// The point that each is.
    pub points: Indices,
    /// From its group's centroid to each.
    pub offsets: Resident<[f32; 3]>,
}

/// The same number of edges into every node.
#[derive(Clone, Debug)]
pub struct Edges {
    /// `[nodes, degree]`: the node that each comes from.
    pub sources: Indices,
    /// Edges a node, at most [`Self::MAX_DEGREE`].
    pub degree: usize,
    /// `[nodes, degree]`: each one's features and step, in fixed point.
    pub values: Resident<[i16; EDGE_VALUES]>,
    /// What 1 stands for in `values`.
    pub unit: f32,
}

impl Edges {
    /// A GPU keeps a block of nodes' edges in shared memory.
    pub const MAX_DEGREE: usize = 16;
}
