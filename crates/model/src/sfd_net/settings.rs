//! The shape of an SFD-Net. The defaults are the paper's.

use serde::{Deserialize, Serialize};
use sfd_lgd::Variant;

use crate::check::require;
use crate::chunks::{Chunking, Inputs, Neighbourhood, Plan};

/// Everything that decides what an SFD-Net computes, but for its weights.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct NetSettings {
    /// The variant of LGD.
    pub descriptor: Variant,
    /// LGD's neighbourhood sizes, if not the variant's own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub descriptor_sizes: Option<[usize; 3]>,
    /// What each point brings besides its coordinates.
    pub inputs: Inputs,
    /// Fields of the user's files that stand in for LGD.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fields: Vec<String>,
    /// Points that the network sees at once.
    pub chunk: usize,
    /// Whether a Transformer follows the first abstraction level.
    pub transformer1: bool,
    /// Whether a Transformer follows the first propagation level.
    pub transformer2: bool,
    /// The two Transformers' heads.
    pub heads: [usize; 2],
    /// The dropout rate in the Transformers.
    pub transformer_dropout: f32,
    /// The dropout rate before the logits.
    pub head_dropout: f32,
    /// The widths of each propagation level, coarsest first.
    pub decoder: Vec<Vec<usize>>,
    /// The abstraction levels, finest first.
    pub levels: Vec<LevelSettings>,
}

/// One set abstraction level.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LevelSettings {
    /// How many centroids are sampled.
    pub centroids: usize,
    /// Their results are joined.
    pub branches: Vec<BranchSettings>,
}

/// One scale of a level.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BranchSettings {
    /// In radii of the cloud.
    pub radius: f64,
    /// Members of a group.
    pub size: usize,
    /// Of its shared layers.
    pub widths: Vec<usize>,
}

impl Default for NetSettings {
    fn default() -> Self {
        let level = |centroids, radius, near: [usize; 3], far: [usize; 3]| LevelSettings {
            centroids,
            branches: vec![
                BranchSettings { radius, size: 16, widths: near.into() },
                BranchSettings { radius: 2.0 * radius, size: 32, widths: far.into() },
            ],
        };
        Self {
            descriptor: Variant::Authors,
            descriptor_sizes: None,
            inputs: Inputs::Lgd,
            fields: Vec::new(),
            chunk: 500,
            transformer1: true,
            transformer2: true,
            heads: [6, 8],
            transformer_dropout: 0.1,
            head_dropout: 0.5,
            decoder: vec![vec![256, 256], vec![256, 256], vec![256, 128], vec![128, 128, 128]],
            levels: vec![
                level(1024, 0.05, [16, 16, 32], [32, 32, 64]),
                level(256, 0.1, [64, 64, 128], [64, 96, 128]),
                level(64, 0.2, [128, 196, 256], [128, 196, 256]),
                level(16, 0.4, [256, 256, 512], [256, 384, 512]),
            ],
        }
    }
}

impl NetSettings {
    /// The usual single-scale PointNet++ for segmentation, which is this network with other levels and no Transformer.
    pub(crate) fn pointnet(inputs: Inputs) -> Self {
        let level = |centroids, radius, width: usize| LevelSettings {
            centroids,
            branches: vec![BranchSettings { radius, size: 32, widths: vec![width, width, 2 * width] }],
        };
        Self {
            inputs,
            transformer1: false,
            transformer2: false,
            levels: vec![level(1024, 0.1, 32), level(256, 0.2, 64), level(64, 0.4, 128), level(16, 0.8, 256)],
            ..Self::default()
        }
    }

    pub(crate) fn chunking(&self) -> Chunking {
        Chunking::new(self.chunk, self.inputs.with(&self.fields), self.descriptor, self.descriptor_sizes)
    }

    pub(super) fn plans(&self) -> Vec<Plan> {
        let ball = |&BranchSettings { radius, size, .. }: &BranchSettings| Neighbourhood::Ball { radius, size };
        let plan = |level: &LevelSettings| Plan {
            centroids: level.centroids,
            branches: level.branches.iter().map(ball).collect(),
        };
        self.levels.iter().map(plan).collect()
    }

    /// At least the numbers in the largest tensor, for a chunk of `size` points.
    pub(super) fn largest_tensor(&self, size: usize) -> usize {
        let widest = |widths: &[usize]| widths.iter().copied().max().unwrap_or(0);
        // A Transformer's hidden layer is four times as wide as its rows, and a skip is joined to the coarser level.
        let (mut rows, mut skip, mut largest) = (size, 0, size * self.chunking().inputs.channels());
        for (level, decoder) in self.levels.iter().zip(self.decoder.iter().rev()) {
            let centroids = level.centroids.min(rows);
            let members = level.branches.iter().map(|branch| branch.size.min(rows) * widest(&branch.widths));
            largest = largest.max(centroids * members.fold(4 * level.width(), usize::max));
            largest =
                largest.max(rows * (4 * widest(decoder)).max(skip + level.width().max(widest(&self.decoder.concat()))));
            (rows, skip) = (centroids, level.width());
        }
        largest
    }

    pub(crate) fn check(&self) -> Result<(), String> {
        self.inputs.check(&self.fields)?;
        let is_stack =
            |widths: &[usize]| (1..=8).contains(&widths.len()) && widths.iter().all(|width| (1..=4096).contains(width));
        let is_branch = |branch: &BranchSettings| branch.radius > 0.0 && branch.size > 0 && is_stack(&branch.widths);
        let is_level = |level: &LevelSettings| {
            (3..=16_384).contains(&level.centroids)
                && (1..=8).contains(&level.branches.len())
                && level.branches.iter().all(is_branch)
        };
        require(
            (1..=8).contains(&self.levels.len()) && self.levels.iter().all(is_level),
            "model.levels needs 1 to 8 levels of 3 to 16384 centroids, whose branches have a radius, a size and widths from 1 to 4096",
        )?;
        require(
            self.decoder.len() == self.levels.len() && self.decoder.iter().all(|widths| is_stack(widths)),
            "model.decoder needs one list of widths, from 1 to 4096, for each level",
        )?;
        let divides = |heads: usize, width: usize| width.is_multiple_of(heads);
        require(
            (!self.transformer1 || divides(self.heads[0], self.levels[0].width()))
                && (!self.transformer2 || divides(self.heads[1], last(&self.decoder[0]))),
            "model.heads must divide the Transformers' widths",
        )?;
        let rates = [self.transformer_dropout, self.head_dropout];
        require(rates.iter().all(|rate| (0.0..1.0).contains(rate)), "a dropout rate must be at least 0 and under 1")
    }
}

impl LevelSettings {
    pub(crate) fn width(&self) -> usize {
        self.branches.iter().map(|branch| last(&branch.widths)).sum()
    }
}

pub(super) fn last(widths: &[usize]) -> usize {
    widths[widths.len() - 1]
}
