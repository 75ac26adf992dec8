//! SFD-Local: message passing between true neighbours, down a pyramid of coarser levels and up again.

use std::sync::Arc;

use burn::prelude::*;
use serde::{Deserialize, Serialize};
use sfd_lgd::graph::{EDGE_FEATURES, EDGES, Edge, Graph, LEVELS, Links, POINT_FEATURES};

use crate::chunks::padded_size;
use crate::layers::{Builder, Init, Linear, Norm};
use crate::ops::{self, Activation};
use crate::pass::Pass;
use crate::spec::require;
use crate::weights::Id;

/// Numbers that a point shows its neighbours, for them to find which way the crease lies.
const KEYS: usize = 8;

/// The shape of an SFD-Local. Each list runs from the finest level to the coarsest.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LocalSettings {
    /// Numbers in a point's state.
    pub widths: [usize; LEVELS],
    /// Rounds of messages within a level, on the way down.
    pub rounds_down: [usize; LEVELS],
    /// The same on the way up, after a level has heard from the coarser one.
    pub rounds_up: [usize; LEVELS - 1],
}

impl Default for LocalSettings {
    fn default() -> Self {
        Self { widths: [32, 48, 64], rounds_down: [2, 2, 2], rounds_up: [2, 1] }
    }
}

impl LocalSettings {
    pub(crate) fn check(&self) -> Result<(), String> {
        require(self.widths.iter().all(|width| (2..=1024).contains(width)), "model.widths must be from 2 to 1024")?;
        require(
            self.rounds_down.iter().chain(&self.rounds_up).all(|&rounds| rounds <= 16),
            "a level has at most 16 rounds each way",
        )
    }
}

/// SFD-Local's input: a [`Graph`] whose links the backward pass can keep.
pub struct Linked {
    features: Vec<Tensor<2>>,
    within: Vec<Arc<Links>>,
    down: Vec<Arc<Links>>,
    up: Vec<Arc<Links>>,
    steps: Arc<Vec<[f32; 3]>>,
    /// The rows of level 0 that are no padding.
    points: usize,
}

impl Linked {
    /// The graph as it is.
    pub fn new(graph: Graph) -> Self {
        let (points, levels) = (graph.rows.len(), graph.levels.into_iter());
        let (features, within) = levels
            .map(|level| (ops::tensor(level.features, POINT_FEATURES, &Device::flex()), Arc::new(level.links)))
            .unzip();
        let [down, up] = [graph.down, graph.up].map(|links| links.into_iter().map(Arc::new).collect());
        Self { features, within, down, up, steps: Arc::new(graph.steps), points }
    }

    /// With each level's rows rounded up to one of a few sizes, by rows to which no real one links.
    pub fn padded(mut graph: Graph) -> Self {
        let sizes: Vec<usize> = graph.levels.iter().map(|level| padded_size(level.rows())).collect();
        graph.levels.iter_mut().zip(&sizes).for_each(|(level, size)| level.features.resize(size * POINT_FEATURES, 0.0));
        graph.steps.resize(sizes[0] * EDGES, [0.0; 3]);
        let within = graph.levels.iter_mut().map(|level| &mut level.links).zip(&sizes);
        for (links, size) in within.chain(graph.down.iter_mut().zip(&sizes[1..])).chain(graph.up.iter_mut().zip(&sizes))
        {
            links.targets.resize(size * links.fan, 0);
            links.features.resize(size * links.fan, Edge::new([0.0; EDGE_FEATURES]));
        }
        Self::new(graph)
    }
}

pub(crate) struct SfdLocal {
    levels: Vec<Level>,
    norm: Norm,
    hidden: Linear,
    logits: Linear,
    query: Linear,
    keys: Linear,
}

struct Level {
    width: usize,
    embed: [Linear; 2],
    from_finer: Option<Round>,
    down: Vec<Round>,
    from_coarser: Option<Round>,
    up: Vec<Round>,
}

impl SfdLocal {
    pub fn new(builder: &mut Builder, settings: &LocalSettings) -> Self {
        let widths = settings.widths;
        let level = |index: usize| {
            let (width, name) = (widths[index], |part: &str| format!("levels.{index}.{part}."));
            let mut rounds = |part: &str, count: usize, source: Option<usize>| -> Vec<Round> {
                (0..count).map(|round| Round::new(builder, &name(&format!("{part}.{round}")), width, source)).collect()
            };
            let (finer, coarser) = (index.checked_sub(1).map(|finer| widths[finer]), widths.get(index + 1).copied());
            Level {
                width,
                from_finer: rounds("from_finer", usize::from(finer.is_some()), finer).pop(),
                down: rounds("down", settings.rounds_down[index], None),
                from_coarser: rounds("from_coarser", usize::from(coarser.is_some()), coarser).pop(),
                up: rounds("up", settings.rounds_up.get(index).copied().unwrap_or(0), None),
                embed: [
                    builder.linear(&name("embed.0"), POINT_FEATURES, 2 * width, Init::Default),
                    builder.linear(&name("embed.1"), 2 * width, width, Init::Default),
                ],
            }
        };
        let (levels, width) = ((0..LEVELS).map(level).collect(), widths[0]);
        Self {
            levels,
            norm: builder.norm("head.norm.", width),
            hidden: builder.linear("head.hidden.", width, 2 * width, Init::Default),
            logits: builder.linear("head.logits.", 2 * width, 2, Init::Default),
            query: builder.linear("head.query.", 2 * width, EDGE_FEATURES + KEYS, Init::Default),
            keys: builder.linear("head.keys.", 2 * width, KEYS, Init::Default),
        }
    }

    /// The logits of sharp and of boundary, `[points, 2]`, and the offset to the crease in spacings, `[points, 3]`.
    pub fn forward(&self, pass: &Pass, input: &Linked, device: &Device) -> (Tensor<2>, Tensor<2>) {
        let mut states: Vec<Tensor<2>> = Vec::new();
        for (index, level) in self.levels.iter().enumerate() {
            let features = input.features[index].clone().to_device(device);
            let embed = |_, [features]: [_; 1]| level.embed[1].forward(pass, level.embed[0].forward_relu(pass, features));
            let mut state = pass.by_rows([features], level.width, embed);
            if let Some(round) = &level.from_finer {
                state = round.forward(pass, state, states.last(), &input.down[index - 1]);
            }
            states.push(
                level.down.iter().fold(state, |state, round| round.forward(pass, state, None, &input.within[index])),
            );
        }
        let mut coarser = None;
        for (index, (level, mut state)) in self.levels.iter().zip(states).enumerate().rev() {
            if let Some(round) = &level.from_coarser {
                state = round.forward(pass, state, coarser.as_ref(), &input.up[index]);
            }
            coarser = Some(
                level.up.iter().fold(state, |state, round| round.forward(pass, state, None, &input.within[index])),
            );
        }
        let hidden = |_, [state]: [_; 1]| self.hidden.forward_relu(pass, self.norm.forward(pass, state));
        let hidden = pass.by_rows([coarser.expect("there are levels")], 2 * self.levels[0].width, hidden);
        let [logits, query, keys] =
            [self.logits, self.query, self.keys].map(|layer| layer.forward(pass, hidden.clone()));
        let offsets = ops::offset(query, keys, &input.within[0], &input.steps);
        (logits.narrow(0, 0, input.points), offsets.narrow(0, 0, input.points))
    }
}

/// A rim must be likelier than a crease by the inverse of this to halve its score.
pub(crate) const RIM_WEIGHT: f32 = 0.4;

/// Under heavy noise an open rim and a thin plate's edge look alike, and the threshold is low enough to pass both.
/// This leaves a score alone where the crease is the likelier, and takes it away where the rim is far likelier.
pub fn unless_rim(sharp: f32, boundary: f32) -> f32 {
    sharp.powi(3) / (sharp.powi(2) + (RIM_WEIGHT * boundary).powi(2) + f32::MIN_POSITIVE)
}

/// One round of messages, and the residual update that they lead to.
struct Round {
    norm: Norm,
    /// Where the messages come from another level.
    source_norm: Option<Norm>,
    own: Linear,
    theirs: Linear,
    along: Id,
    recall: Linear,
    hear: Id,
    update: Id,
}

impl Round {
    fn new(builder: &mut Builder, prefix: &str, width: usize, source_width: Option<usize>) -> Self {
        let name = |part: &str| format!("{prefix}{part}");
        Self {
            norm: builder.norm(&name("norm."), width),
            source_norm: source_width.map(|width| builder.norm(&name("source_norm."), width)),
            own: builder.linear(&name("own."), width, width, Init::Default),
            theirs: builder.linear(&name("theirs."), source_width.unwrap_or(width), width, Init::Default),
            along: builder.matrix(name("along.weight"), EDGE_FEATURES, width, Init::XavierUniform),
            recall: builder.linear(&name("recall."), width, width, Init::Default),
            hear: builder.matrix(name("hear.weight"), 2 * width, width, Init::Default),
            update: builder.matrix(name("update.weight"), width, width, Init::Default),
        }
    }

    fn forward(&self, pass: &Pass, state: Tensor<2>, source: Option<&Tensor<2>>, links: &Arc<Links>) -> Tensor<2> {
        let x = self.norm.forward(pass, state.clone());
        let source =
            self.source_norm.zip(source).map_or(x.clone(), |(norm, source)| norm.forward(pass, source.clone()));
        let (theirs, width) = (self.theirs.forward(pass, source), x.dims()[1]);
        pass.by_rows([state, x], width, |first, [state, x]| {
            let own = self.own.forward(pass, x.clone());
            let heard = ops::messages(own, theirs.clone(), pass.get(self.along), links, first);
            let hidden = ops::linear(heard, pass.get(self.hear), self.recall.forward(pass, x), Activation::Relu);
            ops::linear(hidden, pass.get(self.update), state, Activation::Identity)
        })
    }
}
