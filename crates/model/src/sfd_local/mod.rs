//! SFD-Local: message passing between true neighbours, down a pyramid of coarser levels and up again.

mod input;
mod layer;
pub(crate) mod score;
mod settings;

pub use input::Linked;
pub use score::Correction;
pub use settings::LocalSettings;

use burn::prelude::*;
use sfd_local::graph::{LEVELS, POINT_FEATURES, POINT_VECTORS};
use sfd_ops::{self as ops, Blocks, VECTORS};

use self::layer::{MessagePassing, Nodes, map_vectors};
use crate::layers::{Builder, Init, Linear, Norm};
use crate::pass::Pass;
use crate::weights::Id;

pub(crate) struct SfdLocal {
    pub settings: LocalSettings,
    levels: Vec<Level>,
    norm: Norm,
    hidden: Linear,
    logits: Linear,
    shares: Linear,
}

struct Level {
    embed: [Linear; 2],
    embed_vectors: Id,
    from_finer: Option<MessagePassing>,
    down: Vec<MessagePassing>,
    from_coarser: Option<MessagePassing>,
    up: Vec<MessagePassing>,
}

impl SfdLocal {
    pub fn new(builder: &mut Builder, settings: &LocalSettings) -> Self {
        let widths = settings.widths;
        let level = |index: usize| {
            let (width, name) = (widths[index], |part: &str| format!("levels.{index}.{part}."));
            let mut layers = |part: &str, count: usize, source: Option<usize>| -> Vec<MessagePassing> {
                (0..count)
                    .map(|layer| MessagePassing::new(builder, &name(&format!("{part}.{layer}")), width, source))
                    .collect()
            };
            let (finer, coarser) = (index.checked_sub(1).map(|finer| widths[finer]), widths.get(index + 1).copied());
            Level {
                from_finer: layers("from_finer", usize::from(finer.is_some()), finer).pop(),
                down: layers("down", settings.rounds_down[index], None),
                from_coarser: layers("from_coarser", usize::from(coarser.is_some()), coarser).pop(),
                up: layers("up", settings.rounds_up.get(index).copied().unwrap_or(0), None),
                embed: [
                    builder.linear(&name("embed.0"), POINT_FEATURES, 2 * width, Init::Default),
                    builder.linear(&name("embed.1"), 2 * width, width, Init::Default),
                ],
                embed_vectors: builder.matrix(name("embed_vectors") + "weight", POINT_VECTORS, VECTORS, Init::Default),
            }
        };
        let (levels, width) = ((0..LEVELS).map(level).collect(), widths[0]);
        Self {
            settings: settings.clone(),
            levels,
            norm: builder.norm("head.norm.", width),
            hidden: builder.linear("head.hidden.", width, 2 * width, Init::Default),
            logits: builder.linear("head.logits.", 2 * width, 2, Init::Default),
            shares: builder.linear("head.shares.", 2 * width, VECTORS, Init::Default),
        }
    }

    /// `[points, 5]`: the logits of sharp and of boundary, and the offset to the crease in spacings.
    pub fn forward(&self, pass: &Pass, input: &Linked) -> Tensor<2> {
        let within = |layers: &[MessagePassing], index: usize, state| {
            layers.iter().fold(state, |state, layer| layer.forward(pass, state, None, &input.within[index]))
        };
        let mut states = Vec::new();
        for (index, level) in self.levels.iter().enumerate() {
            let mut state = level.embed(pass, &input.nodes[index]);
            if let Some(layer) = &level.from_finer {
                state = layer.forward(pass, state, states.last(), &input.down[index - 1]);
            }
            states.push(within(&level.down, index, state));
        }
        let mut coarser = None;
        for (index, (level, mut state)) in self.levels.iter().zip(states).enumerate().rev() {
            if let Some(layer) = &level.from_coarser {
                state = layer.forward(pass, state, coarser.as_ref(), &input.up[index]);
            }
            coarser = Some(within(&level.up, index, state));
        }
        coarser.expect("there are levels").stack(5, |state| self.head(pass, state))
    }

    /// The logits, and beside them the offset, which is a learned blend of the vectors.
    fn head(&self, pass: &Pass, Nodes { scalars, vectors }: &Nodes) -> Tensor<2> {
        let hidden = self.hidden.forward_relu(pass, self.norm.forward(pass, scalars.clone()));
        let offsets = ops::weighted_vectors(vectors.clone(), self.shares.forward(pass, hidden.clone()));
        ops::join(self.logits.forward(pass, hidden), offsets)
    }
}

impl Level {
    fn embed(&self, pass: &Pass, [features, vectors]: &[Vec<f32>; 2]) -> Blocks<Nodes> {
        Blocks::new(features.len() / POINT_FEATURES, pass.is_cpu_inference(), |rows| {
            let take = |values: &[f32], width| pass.tensor(&values[rows.start * width..rows.end * width], width);
            Nodes {
                scalars: self.embed[1].forward(pass, self.embed[0].forward_relu(pass, take(features, POINT_FEATURES))),
                vectors: map_vectors(pass, take(vectors, 3 * POINT_VECTORS), self.embed_vectors),
            }
        })
    }
}
