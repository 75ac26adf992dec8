//! A batch of chunks as index arrays, with each distinct row once. Making it needs no weights and no device.

use rayon::prelude::*;
use sfd_cloud::vector::sub;
use sfd_ops::{Blend, Members, Resident, Sequences, Spans};

use super::rows::{Inputs, Row};
use super::sampling::{Rows, nearest};

/// What one level samples and groups.
#[derive(Clone, Debug, PartialEq)]
pub struct Plan {
    /// How many centroids a chunk gets, by farthest-point sampling.
    pub centroids: usize,
    /// Each gives every centroid a group.
    pub branches: Vec<Neighbourhood>,
}

/// The points around a centroid.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Neighbourhood {
    /// The first rows within a radius, padded with the first of them.
    Ball {
        /// In radii of the cloud.
        radius: f64,
        /// Members of a group.
        size: usize,
    },
    /// This many of the nearest, or all that there are.
    Nearest(usize),
}

/// The input of a network for chunks.
#[derive(Clone)]
pub struct Packed {
    /// `[points, channels]`. A backbone may append numbers of its own.
    pub features: Vec<f32>,
    /// The points, then each level's centroids.
    pub tiers: Vec<Tier>,
    /// `levels[l]` joins tiers `l` and `l + 1`.
    pub levels: Vec<Level>,
}

/// The distinct rows of all chunks at one resolution.
#[derive(Clone)]
pub struct Tier {
    /// Each chunk's rows, and the copies that each row stands for.
    pub sequences: Sequences,
}

/// How one tier is made from the finer one, and given back to it.
#[derive(Clone)]
pub struct Level {
    /// The finer row that each centroid is.
    pub picks: Blend<1>,
    /// One for each of the plan's.
    pub branches: Vec<Groups>,
    /// For each finer row, its three nearest centroids, weighted by the inverse of distance.
    pub interpolation: Blend<3>,
}

/// Every centroid's group, end to end.
#[derive(Clone)]
pub struct Groups {
    /// Each one's point, and its offset from the centroid.
    pub members: Members,
    /// How many identical members each stands for.
    pub copies: Resident<f32>,
    /// Each centroid's members.
    pub spans: Spans,
}

impl Packed {
    /// `chunks` hold finite rows, and none is empty.
    pub fn new(chunks: &[Vec<Row>], inputs: Inputs, plans: &[Plan]) -> Self {
        let mut fine: Vec<Rows> = chunks.iter().map(|rows| Rows::of(rows)).collect();
        let (mut tiers, mut levels) = (vec![Tier::new(&fine)], Vec::new());
        for plan in plans {
            let coarse: Vec<Rows> = fine.par_iter().map(|rows| rows.farthest(plan.centroids)).collect();
            tiers.push(Tier::new(&coarse));
            levels.push(Level::new(&fine, &coarse, plan));
            fine = coarse;
        }
        Self { features: inputs.features(chunks), tiers, levels }
    }

    /// Makes the reversed lists that a GPU's backward pass would otherwise wait for.
    pub(crate) fn reverse_indices(&self) {
        self.levels.par_iter().for_each(|level| {
            level.interpolation.sources.reversed();
            level.branches.iter().for_each(|groups| _ = groups.members.points.reversed());
        });
    }
}

/// The rows of each chunk.
fn spans(chunks: &[Rows]) -> Spans {
    Spans::new(chunks.iter().map(Rows::len))
}

/// Each row of each chunk, as `(chunk, row)`.
fn each_row(chunks: &[Rows]) -> impl Iterator<Item = (usize, usize)> {
    chunks.iter().enumerate().flat_map(|(chunk, rows)| (0..rows.len()).map(move |row| (chunk, row)))
}

/// `make(chunk, row)` for the same, chunks in parallel.
fn map_rows<T: Send>(chunks: &[Rows], make: impl Fn(usize, usize) -> T + Sync) -> Vec<T> {
    let (make, chunks) = (&make, chunks.par_iter().enumerate());
    chunks.flat_map_iter(|(chunk, rows)| (0..rows.len()).map(move |row| make(chunk, row))).collect()
}

impl Tier {
    fn new(chunks: &[Rows]) -> Self {
        let copies = each_row(chunks).map(|(chunk, row)| chunks[chunk].copies(row) as f32).collect();
        Self { sequences: Sequences { spans: spans(chunks), copies } }
    }
}

impl Level {
    fn new(fine: &[Rows], coarse: &[Rows], plan: &Plan) -> Self {
        let [fine_spans, coarse_spans] = [fine, coarse].map(spans);
        let pick = |(chunk, row)| [((fine_spans.get(chunk).start + coarse[chunk].picks[row]) as u32, 1.0)];
        let interpolation = map_rows(fine, |chunk, row| {
            let terms = coarse[chunk].interpolation(fine[chunk].position(row));
            terms.map(|(centroid, weight)| ((coarse_spans.get(chunk).start + centroid) as u32, weight))
        });
        Self {
            picks: each_row(coarse).map(pick).collect(),
            branches: plan.branches.par_iter().map(|&branch| Groups::new(fine, coarse, branch)).collect(),
            interpolation: interpolation.into_iter().collect(),
        }
    }
}

impl Groups {
    fn new(fine: &[Rows], coarse: &[Rows], branch: Neighbourhood) -> Self {
        let groups: Vec<Vec<(usize, usize)>> = map_rows(coarse, |chunk, row| {
            let distances = fine[chunk].squared_distances(coarse[chunk].position(row));
            match branch {
                Neighbourhood::Ball { radius, size } => fine[chunk].group(&distances, radius, size),
                Neighbourhood::Nearest(count) => nearest(&distances, count).into_iter().map(|row| (row, 1)).collect(),
            }
        });
        let (fine_spans, mut points, mut offsets, mut copies) = (spans(fine), Vec::new(), Vec::new(), Vec::new());
        for ((chunk, row), group) in each_row(coarse).zip(&groups) {
            let (first, centroid) = (fine_spans.get(chunk).start, coarse[chunk].position(row));
            points.extend(group.iter().map(|&(member, _)| (first + member) as u32));
            offsets.extend(group.iter().map(|&(member, _)| sub(fine[chunk].position(member), centroid)));
            copies.extend(group.iter().map(|&(_, count)| (count * coarse[chunk].copies(row)) as f32));
        }
        Self {
            members: Members { points: points.into(), offsets: offsets.into() },
            copies: copies.into(),
            spans: Spans::new(groups.iter().map(Vec::len)),
        }
    }

    /// Each member's point alone.
    pub fn points(&self) -> Blend<1> {
        Blend { sources: self.members.points.clone(), weights: vec![1.0; self.copies.len()].into() }
    }
}
