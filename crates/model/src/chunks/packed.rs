//! A batch of chunks as index arrays, with each distinct row once. Making it needs no weights and no device.

use std::ops::Range;
use std::sync::Arc;

use super::rows::{Inputs, Row};
use super::sampling::{Rows, nearest};
use sfd_ops::{Blend, Sequences};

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
    /// `[points, channels]`.
    pub features: Vec<f32>,
    /// The points, then each level's centroids.
    pub tiers: Vec<Tier>,
    /// `levels[l]` joins tiers `l` and `l + 1`.
    pub levels: Vec<Level>,
}

/// The distinct rows of all chunks at one resolution.
#[derive(Clone)]
pub struct Tier {
    /// `[rows, 3]`.
    pub positions: Vec<f32>,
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
    /// Each member is its point less its centroid, in a table of the points followed by the centroids.
    pub members: Blend<2>,
    /// How many identical members each stands for.
    pub copies: Arc<[f32]>,
    /// Each centroid's members.
    pub spans: Arc<[Range<usize>]>,
}

impl Packed {
    /// `chunks` hold finite rows, and none is empty.
    pub fn new(chunks: &[Vec<Row>], inputs: Inputs, plans: &[Plan]) -> Self {
        let mut fine: Vec<Rows> = chunks.iter().map(|rows| Rows::of(rows)).collect();
        let (mut tiers, mut levels) = (vec![Tier::new(&fine)], Vec::new());
        for plan in plans {
            let coarse: Vec<Rows> = fine.iter().map(|rows| rows.farthest(plan.centroids)).collect();
            tiers.push(Tier::new(&coarse));
            levels.push(Level::new(&fine, &coarse, plan));
            fine = coarse;
        }
        Self { features: inputs.features(chunks), tiers, levels }
    }
}

/// Consecutive ranges of these lengths.
fn spans(lengths: impl IntoIterator<Item = usize>) -> Arc<[Range<usize>]> {
    let next = |end: &mut usize, length| Some(std::mem::replace(end, *end + length)..*end);
    lengths.into_iter().scan(0, next).collect()
}

/// Each row of each chunk, as `(chunk, row)`.
fn each_row(chunks: &[Rows]) -> impl Iterator<Item = (usize, usize)> {
    chunks.iter().enumerate().flat_map(|(chunk, rows)| (0..rows.len()).map(move |row| (chunk, row)))
}

impl Tier {
    fn new(chunks: &[Rows]) -> Self {
        let copies = each_row(chunks).map(|(chunk, row)| chunks[chunk].copies(row) as f32).collect();
        Self {
            positions: each_row(chunks).flat_map(|(chunk, row)| chunks[chunk].position(row)).collect(),
            sequences: Sequences { spans: spans(chunks.iter().map(Rows::len)), copies },
        }
    }
}

impl Level {
    fn new(fine: &[Rows], coarse: &[Rows], plan: &Plan) -> Self {
        let [fine_spans, coarse_spans] = [fine, coarse].map(|tier| spans(tier.iter().map(Rows::len)));
        let pick = |(chunk, row): (usize, usize)| [((fine_spans[chunk].start + coarse[chunk].picks[row]) as u32, 1.0)];
        let interpolation = each_row(fine).map(|(chunk, row)| {
            let terms = coarse[chunk].interpolation(fine[chunk].position(row));
            terms.map(|(centroid, weight)| ((coarse_spans[chunk].start + centroid) as u32, weight))
        });
        Self {
            picks: each_row(coarse).map(pick).collect(),
            branches: plan.branches.iter().map(|&branch| Groups::new(fine, coarse, branch)).collect(),
            interpolation: interpolation.collect(),
        }
    }
}

impl Groups {
    fn new(fine: &[Rows], coarse: &[Rows], branch: Neighbourhood) -> Self {
        let (fine_spans, points) = (spans(fine.iter().map(Rows::len)), fine.iter().map(Rows::len).sum::<usize>());
        let (mut members, mut copies, mut sizes) = (Vec::new(), Vec::new(), Vec::new());
        for (centroid, (chunk, row)) in each_row(coarse).enumerate() {
            let distances = fine[chunk].squared_distances(coarse[chunk].position(row));
            let group = match branch {
                Neighbourhood::Ball { radius, size } => fine[chunk].group(&distances, radius, size),
                Neighbourhood::Nearest(count) => nearest(&distances, count).into_iter().map(|row| (row, 1)).collect(),
            };
            sizes.push(group.len());
            for (member, count) in group {
                members.push([((fine_spans[chunk].start + member) as u32, 1.0), ((points + centroid) as u32, -1.0)]);
                copies.push((count * coarse[chunk].copies(row)) as f32);
            }
        }
        Self { members: members.into(), copies: copies.into(), spans: spans(sizes) }
    }

    /// Each member's point alone.
    pub fn points(&self) -> Blend<1> {
        self.members.iter().map(|&[point, _]| [point]).collect()
    }
}
