//! Making messages, in runs of columns that stay in registers. The first run is the one that vectors touch.

use sfd_cloud::simd::{COLUMNS, Lanes, OnLanes, Simd, ZERO};

use crate::cpu::matrix::View;
use crate::cpu::panels::Panels;
use crate::indices::Edges;
use crate::types::{EDGE_FEATURES, EDGE_VALUES};

/// A row's vectors.
pub type Axes = [Lanes; 3];

/// An edge's features and step.
pub type Edge = [f32; EDGE_VALUES];

/// What messages are made from.
pub struct Sender<'a> {
    pub sources: &'a [u32],
    values: &'a [[i16; EDGE_VALUES]],
    unit: f32,
    pub degree: usize,
    own: &'a [Lanes],
    pub own_vectors: &'a [Axes],
    source_scalars: &'a [Lanes],
    pub source_vectors: &'a [Axes],
    weight: Panels,
    pub runs: usize,
}

impl<'a> Sender<'a> {
    pub fn new(edges: &'a Edges, first: usize, inputs: [View<'a>; 5]) -> Self {
        let [own, own_vectors, source_scalars, source_vectors, weight] = inputs;
        let runs = |all: View<'a>| all.values().as_chunks().0;
        let span = first * edges.degree..(first + own.rows) * edges.degree;
        Self {
            sources: &edges.sources.rows[span.clone()],
            values: &edges.values[span],
            unit: edges.unit,
            degree: edges.degree,
            own: runs(own),
            own_vectors: runs(own_vectors).as_chunks().0,
            source_scalars: runs(source_scalars),
            source_vectors: runs(source_vectors).as_chunks().0,
            weight: Panels::new(weight),
            runs: weight.width / COLUMNS,
        }
    }

    #[inline(always)]
    pub fn unpack(&self, row: usize, edges: &mut [Edge]) {
        let fixed = self.values[row * self.degree..][..self.degree].as_flattened();
        for (value, &fixed) in edges.as_flattened_mut().iter_mut().zip(fixed) {
            *value = f32::from(fixed) * self.unit;
        }
    }

    /// Calls `visit` with each of the row's edges, its source, and one run of its message before the ReLU.
    #[inline(always)]
    pub fn send<const FIRST: bool, S: Simd>(
        &self,
        simd: S,
        at: [usize; 2],
        edges: &[Edge],
        visit: impl FnMut(usize, usize, Lanes),
    ) {
        // As many edges at once as the registers hold, so that one sum need not wait for another.
        match self.degree {
            degree if degree.is_multiple_of(8) && S::F32_LANES == COLUMNS => {
                self.send_by::<FIRST, 8>(simd, at, edges, visit)
            }
            degree if degree.is_multiple_of(4) => self.send_by::<FIRST, 4>(simd, at, edges, visit),
            degree if degree.is_multiple_of(6) => self.send_by::<FIRST, 6>(simd, at, edges, visit),
            _ => self.send_by::<FIRST, 1>(simd, at, edges, visit),
        }
    }

    #[inline(always)]
    fn send_by<const FIRST: bool, const N: usize>(
        &self,
        simd: impl Simd,
        [row, run]: [usize; 2],
        edges: &[Edge],
        mut visit: impl FnMut(usize, usize, Lanes),
    ) {
        let (own, own_vectors) = (self.own[row * self.runs + run], &self.own_vectors[row]);
        let (weight, sources) =
            (self.weight.run::<EDGE_FEATURES>(run), &self.sources[row * self.degree..][..self.degree]);
        for (group, (sources, edges)) in sources.as_chunks::<N>().0.iter().zip(edges.as_chunks::<N>().0).enumerate() {
            let mut sums = [ZERO; N];
            for edge in 0..N {
                let source = sources[edge] as usize;
                let mut sum = simd.plus(own, self.source_scalars[source * self.runs + run]);
                for axis in 0..if FIRST { 3 } else { 0 } {
                    let both = simd.plus(own_vectors[axis], self.source_vectors[source][axis]);
                    sum = simd.fused(both, edges[edge][EDGE_FEATURES + axis], sum);
                }
                sums[edge] = sum;
            }
            for feature in 0..EDGE_FEATURES {
                for edge in 0..N {
                    sums[edge] = simd.fused(weight[feature].0, edges[edge][feature], sums[edge]);
                }
            }
            for edge in 0..N {
                visit(group * N + edge, sources[edge] as usize, sums[edge]);
            }
        }
    }
}
