//! SFD-Net: a PointNet++ with two Transformers, computed on distinct rows only.
//!
//! The dense network samples 1,024 centroids from 500 points, so most of its rows are copies. This one is packed:
//!
//! - Sampling, groups and interpolation are worked out first, as index arrays, with the authors' quirks.
//! - A row carries its number of copies, by which batch norm weights its mean and variance.
//! - Attention adds `ln(copies)` to a key's logit. Its dropout spares the repeated key, as dense dropout would on
//!   average, and a repeated row shares one dropout mask.
//! - A group's first layer is linear, so its features' part runs once a point. Only the three offsets' part runs once a
//!   member.
//! - For inference, batch norm is folded into the weights, and each core takes one chunk at a time.

mod settings;
mod transformer;

pub use settings::{BranchSettings, LevelSettings, NetSettings};
pub(crate) use transformer::LAYERS as TRANSFORMER_LAYERS;

use burn::prelude::*;

use self::settings::last;
use self::transformer::Transformer;
use crate::chunks::{Backbone, Groups, Packed, Row};
use crate::layers::{Builder, Head, Init, Shared};
use crate::pass::Pass;
use sfd_ops as ops;

pub(crate) struct SfdNet {
    settings: NetSettings,
    /// For each level, each branch's layers.
    abstractions: Vec<Vec<Vec<Shared>>>,
    /// Coarsest first.
    propagations: Vec<Vec<Shared>>,
    transformer1: Option<Transformer>,
    transformer2: Option<Transformer>,
    head: Head,
}

impl SfdNet {
    pub fn new(builder: &mut Builder, settings: &NetSettings) -> Self {
        let mut widths = vec![settings.chunking().inputs.channels()];
        let mut abstractions = Vec::new();
        for (index, level) in settings.levels.iter().enumerate() {
            let branch = |(branch, BranchSettings { widths: layers, .. }): (usize, &BranchSettings)| {
                let [linear, norm] = ["conv", "bn"].map(|kind| format!("sa{}.{kind}_blocks.{branch}", index + 1));
                builder.stack(&linear, &norm, widths[index] + 3, layers, Init::XavierNormal)
            };
            abstractions.push(level.branches.iter().enumerate().map(branch).collect());
            widths.push(level.width());
        }
        let (mut width, mut propagations) = (last(&widths), Vec::new());
        for (tier, layers) in (0..settings.levels.len()).rev().zip(&settings.decoder) {
            let [linear, norm] = ["convs", "bns"].map(|kind| format!("fp{}.mlp_{kind}", tier + 1));
            let skip = if tier == 0 { 0 } else { widths[tier] };
            propagations.push(builder.stack(&linear, &norm, skip + width, layers, Init::Default));
            width = last(layers);
        }
        let mut transformer =
            |name, width, heads| Transformer::new(builder, name, width, heads, settings.transformer_dropout);
        Self {
            settings: settings.clone(),
            abstractions,
            propagations,
            transformer1: settings.transformer1.then(|| transformer("transformer1", widths[1], settings.heads[0])),
            transformer2: settings
                .transformer2
                .then(|| transformer("transformer2", last(&settings.decoder[0]), settings.heads[1])),
            head: builder.head(width, settings.head_dropout),
        }
    }
}

impl Backbone for SfdNet {
    fn pack(&self, chunks: &[Vec<Row>]) -> Packed {
        Packed::new(chunks, self.settings.chunking().inputs, &self.settings.plans())
    }

    fn forward(&self, pass: &mut Pass, Packed { features, tiers, levels }: &Packed) -> Tensor<2> {
        let mut x = pass.tensor(features, self.settings.chunking().inputs.channels());
        let mut skips = Vec::new();
        for (index, (branches, level)) in self.abstractions.iter().zip(levels).enumerate() {
            let pooled = branches.iter().zip(&level.branches).map(|(layers, groups)| pool(pass, layers, &x, groups));
            let joined = pooled.reduce(ops::join).expect("a level has branches");
            skips.push(std::mem::replace(&mut x, joined));
            if let (0, Some(transformer)) = (index, &self.transformer1) {
                x = transformer.forward(pass, x, &tiers[1].sequences);
            }
        }
        for (layers, (tier, skip)) in self.propagations.iter().zip(skips.into_iter().enumerate().rev()) {
            let sequences = &tiers[tier].sequences;
            x = ops::mix(x, &levels[tier].interpolation);
            if tier > 0 {
                x = ops::join(skip, x);
            }
            x = layers.iter().fold(x, |x, layer| layer.forward(pass, x, &sequences.copies));
            if let (true, Some(transformer)) = (tier + 1 == levels.len(), &self.transformer2) {
                x = transformer.forward(pass, x, sequences);
            }
        }
        self.head.forward(pass, x, &tiers[0].sequences.copies)
    }

    fn largest_tensor(&self, size: usize) -> usize {
        self.settings.largest_tensor(size)
    }
}

/// One branch of an abstraction level, from the points' features to a row for each centroid.
fn pool(pass: &mut Pass, layers: &[Shared], x: &Tensor<2>, Groups { members, copies, spans }: &Groups) -> Tensor<2> {
    let first = layers[0].on_members(pass, x.clone(), members, copies);
    let Some((last, middle)) = layers[1..].split_last() else { return ops::ragged_max(first, spans) };
    let hidden = middle.iter().fold(first, |x, layer| layer.forward(pass, x, copies));
    last.pooled(pass, hidden, copies, spans)
}
