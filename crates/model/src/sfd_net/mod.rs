//! SFD-Net: a PointNet++ with two Transformers, computed on distinct rows only.

mod settings;
mod transformer;

pub use settings::{BranchSettings, LevelSettings, NetSettings};
pub(crate) use transformer::LAYERS as TRANSFORMER_LAYERS;

use burn::prelude::*;

use self::settings::last;
use self::transformer::Transformer;
use crate::chunks::{Backbone, Groups, Inputs, Packed, Plan, Row};
use crate::layers::{Builder, Head, Init, Shared};
use crate::pass::Pass;
use sfd_ops::{self as ops, Activation};

pub(crate) struct SfdNet {
    inputs: Inputs,
    plans: Vec<Plan>,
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
        let mut widths = vec![settings.inputs.channels()];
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
            inputs: settings.inputs,
            plans: settings.plans(),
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
        Packed::new(chunks, self.inputs, &self.plans)
    }

    fn forward(&self, pass: &mut Pass, Packed { features, tiers, levels }: &Packed) -> Tensor<2> {
        let mut x = pass.tensor(features, self.inputs.channels());
        let mut skips = Vec::new();
        for (index, (branches, level)) in self.abstractions.iter().zip(levels).enumerate() {
            let [points, centroids] = [index, index + 1].map(|tier| pass.tensor(&tiers[tier].positions, 3));
            let points = Tensor::cat(vec![x.clone(), points], 1);
            let pooled = branches
                .iter()
                .zip(&level.branches)
                .map(|(layers, groups)| pool(pass, layers, &points, &centroids, groups));
            skips.push(std::mem::replace(&mut x, Tensor::cat(pooled.collect(), 1)));
            if let (0, Some(transformer)) = (index, &self.transformer1) {
                x = transformer.forward(pass, x, &tiers[1].sequences);
            }
        }
        for (layers, (tier, skip)) in self.propagations.iter().zip(skips.into_iter().enumerate().rev()) {
            let sequences = &tiers[tier].sequences;
            x = ops::mix(x, &levels[tier].interpolation);
            if tier > 0 {
                x = Tensor::cat(vec![skip, x], 1);
            }
            x = layers.iter().fold(x, |x, layer| layer.forward(pass, x, &sequences.copies));
            if let (true, Some(transformer)) = (tier + 1 == levels.len(), &self.transformer2) {
                x = transformer.forward(pass, x, sequences);
            }
        }
        self.head.forward(pass, x, &tiers[0].sequences.copies)
    }
}

/// One branch of an abstraction level, from `points` (features, then position) to a row for each centroid.
fn pool(pass: &mut Pass, layers: &[Shared], points: &Tensor<2>, centroids: &Tensor<2>, groups: &Groups) -> Tensor<2> {
    // The first layer is linear in a member's offset, so it runs once a point and once a centroid, not once a member.
    let first = layers[0].linear;
    let [inputs, width] = pass.get(first.weight).dims();
    let offset_weight = pass.get(first.weight).narrow(0, inputs - 3, 3);
    let no_bias = Tensor::zeros([1, width], &centroids.device());
    let table = vec![
        first.forward(pass, points.clone()),
        ops::linear(centroids.clone(), offset_weight, no_bias, Activation::Identity),
    ];
    let members =
        layers[0].finish(pass, ops::mix(Tensor::cat(table, 0), &groups.members), &groups.copies, Activation::Relu);
    let members = layers[1..].iter().fold(members, |x, layer| layer.forward(pass, x, &groups.copies));
    ops::ragged_max(members, &groups.spans)
}
