//! A batch of chunks as index arrays, with each distinct row once. Making it needs no weights and no device.

use std::ops::Range;
use std::sync::Arc;

use sfd_cloud::Point;

use super::sampling::Rows;
use super::settings::{BranchSettings, Inputs, LevelSettings, NetSettings};
use crate::ops::{Blend, Sequences};

/// `x y z w0 w1 w2`.
pub type Row = [f32; 6];

/// A cloud's rows for SFD-Net: centred on its mean and divided by its largest radius. LGD stays as it is.
pub fn normalised_rows(points: &[Point], descriptor: Option<&[[f32; 3]]>) -> Vec<Row> {
    let mean: Point = [0, 1, 2].map(|axis| points.iter().map(|p| p[axis]).sum::<f64>() / points.len() as f64);
    let centred = |point: &Point| [0, 1, 2].map(|axis| point[axis] - mean[axis]);
    let length = |[x, y, z]: Point| (x * x + y * y + z * z).sqrt();
    let radius = points.iter().map(centred).map(length).fold(f64::MIN_POSITIVE, f64::max);
    let row = |(index, point)| {
        let [x, y, z] = centred(point).map(|value| (value / radius) as f32);
        let [w0, w1, w2] = descriptor.map_or([0.0; 3], |descriptor: &[[f32; 3]]| descriptor[index]);
        [x, y, z, w0, w1, w2]
    };
    points.iter().enumerate().map(row).collect()
}

/// SFD-Net's input.
pub struct Packed {
    /// `[points, channels]`.
    pub(super) features: Vec<f32>,
    /// The points, then each level's centroids.
    pub(super) tiers: Vec<Tier>,
    pub(super) levels: Vec<Level>,
}

/// The distinct rows of all chunks at one resolution.
pub(super) struct Tier {
    /// `[rows, 3]`.
    pub positions: Vec<f32>,
    pub sequences: Sequences,
}

/// How one tier is made from the finer one, and given back to it.
pub(super) struct Level {
    pub branches: Vec<Groups>,
    pub interpolation: Blend<3>,
}

pub(super) struct Groups {
    /// Each member is its point less its centroid, in a table of the points followed by the centroids.
    pub members: Blend<2>,
    pub copies: Arc<[f32]>,
    /// Each centroid's members.
    pub spans: Arc<[Range<usize>]>,
}

impl Packed {
    /// `chunks` hold finite rows, and none is empty.
    pub fn new(chunks: &[Vec<Row>], settings: &NetSettings) -> Self {
        let mut features = Vec::new();
        for &[x, y, z, w0, w1, w2] in chunks.iter().flatten() {
            features.extend([x, y, z]);
            match settings.inputs {
                Inputs::Xyz => {}
                Inputs::MeanLgd => features.push((w0 + w1 + w2) / 3.0),
                Inputs::Lgd => features.extend([w0, w1, w2]),
            }
        }
        let mut fine: Vec<Rows> =
            chunks.iter().map(|rows| Rows::new(rows.iter().map(|row| [row[0], row[1], row[2]]))).collect();
        let (mut tiers, mut levels) = (vec![Tier::new(&fine)], Vec::new());
        for level in &settings.levels {
            let coarse: Vec<Rows> = fine.iter().map(|rows| rows.farthest(level.centroids)).collect();
            tiers.push(Tier::new(&coarse));
            levels.push(Level::new(&fine, &coarse, level));
            fine = coarse;
        }
        Self { features, tiers, levels }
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
    fn new(fine: &[Rows], coarse: &[Rows], settings: &LevelSettings) -> Self {
        let coarse_spans = spans(coarse.iter().map(Rows::len));
        let interpolation = each_row(fine).map(|(chunk, row)| {
            let terms = coarse[chunk].interpolation(fine[chunk].position(row));
            terms.map(|(centroid, weight)| ((coarse_spans[chunk].start + centroid) as u32, weight))
        });
        Self {
            branches: settings.branches.iter().map(|branch| Groups::new(fine, coarse, branch)).collect(),
            interpolation: interpolation.collect(),
        }
    }
}

impl Groups {
    fn new(fine: &[Rows], coarse: &[Rows], branch: &BranchSettings) -> Self {
        let (fine_spans, points) = (spans(fine.iter().map(Rows::len)), fine.iter().map(Rows::len).sum::<usize>());
        let (mut members, mut copies, mut sizes) = (Vec::new(), Vec::new(), Vec::new());
        for (centroid, (chunk, row)) in each_row(coarse).enumerate() {
            let distances = fine[chunk].squared_distances(coarse[chunk].position(row));
            let group = fine[chunk].group(&distances, branch.radius, branch.size);
            sizes.push(group.len());
            for (member, count) in group {
                members.push([((fine_spans[chunk].start + member) as u32, 1.0), ((points + centroid) as u32, -1.0)]);
                copies.push((count * coarse[chunk].copies(row)) as f32);
            }
        }
        Self { members: members.into(), copies: copies.into(), spans: spans(sizes) }
    }
}
