//! SFD-Local: message passing between true neighbours, down a pyramid of coarser levels and up again.

use std::sync::Arc;

use burn::prelude::*;
use serde::{Deserialize, Serialize};
use sfd_local::graph::{EDGE_FEATURES, EDGE_VALUES, Edge, Graph, LEVELS, Links, POINT_FEATURES, POINT_VECTORS};

use crate::check::require;
use crate::chunks::padded_size;
use crate::layers::{Builder, Init, Linear, Norm};
use crate::pass::Pass;
use crate::weights::Id;
use sfd_ops::{self as ops, Activation, Blocks, VECTORS};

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
        Self { widths: [32, 64, 96], rounds_down: [2, 2, 2], rounds_up: [2, 1] }
    }
}

impl LocalSettings {
    pub(crate) fn check(&self) -> Result<(), String> {
        let fits = |width: &usize| (1..=1024).contains(width) && width.is_multiple_of(VECTORS);
        require(self.widths.iter().all(fits), "model.widths must be multiples of 16, up to 1024")?;
        require(
            self.rounds_down.iter().chain(&self.rounds_up).all(|&rounds| rounds <= 16),
            "a level has at most 16 rounds each way",
        )
    }
}

/// SFD-Local's input: a [`Graph`] whose links the backward pass can keep.
pub struct Linked {
    /// Each level's features and vectors.
    rows: Vec<[Vec<f32>; 2]>,
    within: Vec<Arc<Links>>,
    down: Vec<Arc<Links>>,
    up: Vec<Arc<Links>>,
    /// The rows of level 0 that are no padding.
    points: usize,
}

impl Linked {
    /// The graph as it is.
    pub fn new(graph: Graph) -> Self {
        let (points, levels) = (graph.rows.len(), graph.levels.into_iter());
        let (rows, within) = levels.map(|level| ([level.features, level.vectors], Arc::new(level.links))).unzip();
        let [down, up] = [graph.down, graph.up].map(|links| links.into_iter().map(Arc::new).collect());
        Self { rows, within, down, up, points }
    }

    /// With each level's rows rounded up to one of a few sizes, by rows to which no real one links.
    pub fn padded(mut graph: Graph) -> Self {
        let sizes: Vec<usize> = graph.levels.iter().map(|level| padded_size(level.rows())).collect();
        for (level, size) in graph.levels.iter_mut().zip(&sizes) {
            level.features.resize(size * POINT_FEATURES, 0.0);
            level.vectors.resize(size * 3 * POINT_VECTORS, 0.0);
        }
        let within = graph.levels.iter_mut().map(|level| &mut level.links).zip(&sizes);
        for (links, size) in within.chain(graph.down.iter_mut().zip(&sizes[1..])).chain(graph.up.iter_mut().zip(&sizes))
        {
            links.targets.resize(size * links.fan, 0);
            links.features.resize(size * links.fan, Edge::new([0.0; EDGE_VALUES]));
        }
        Self::new(graph)
    }
}

pub(crate) struct SfdLocal {
    levels: Vec<Level>,
    norm: Norm,
    hidden: Linear,
    logits: Linear,
    shares: Linear,
}

struct Level {
    embed: [Linear; 2],
    embed_vectors: Id,
    from_finer: Option<Round>,
    down: Vec<Round>,
    from_coarser: Option<Round>,
    up: Vec<Round>,
}

/// What some rows know.
struct State {
    scalars: Tensor<2>,
    vectors: Tensor<2>,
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
                from_finer: rounds("from_finer", usize::from(finer.is_some()), finer).pop(),
                down: rounds("down", settings.rounds_down[index], None),
                from_coarser: rounds("from_coarser", usize::from(coarser.is_some()), coarser).pop(),
                up: rounds("up", settings.rounds_up.get(index).copied().unwrap_or(0), None),
                embed: [
                    builder.linear(&name("embed.0"), POINT_FEATURES, 2 * width, Init::Default),
                    builder.linear(&name("embed.1"), 2 * width, width, Init::Default),
                ],
                embed_vectors: builder.matrix(name("embed_vectors") + "weight", POINT_VECTORS, VECTORS, Init::Default),
            }
        };
        let (levels, width) = ((0..LEVELS).map(level).collect(), widths[0]);
        Self {
            levels,
            norm: builder.norm("head.norm.", width),
            hidden: builder.linear("head.hidden.", width, 2 * width, Init::Default),
            logits: builder.linear("head.logits.", 2 * width, 2, Init::Default),
            shares: builder.linear("head.shares.", 2 * width, VECTORS, Init::Default),
        }
    }

    /// The logits of sharp and of boundary, `[points, 2]`, and the offset to the crease in spacings, `[points, 3]`.
    pub fn forward(&self, pass: &Pass, input: &Linked) -> (Tensor<2>, Tensor<2>) {
        let within = |rounds: &[Round], index: usize, state| {
            rounds.iter().fold(state, |state, round| round.forward(pass, state, None, &input.within[index]))
        };
        let mut states = Vec::new();
        for (index, level) in self.levels.iter().enumerate() {
            let mut state = level.embed(pass, &input.rows[index]);
            if let Some(round) = &level.from_finer {
                state = round.forward(pass, state, states.last(), &input.down[index - 1]);
            }
            states.push(within(&level.down, index, state));
        }
        let mut coarser = None;
        for (index, (level, mut state)) in self.levels.iter().zip(states).enumerate().rev() {
            if let Some(round) = &level.from_coarser {
                state = round.forward(pass, state, coarser.as_ref(), &input.up[index]);
            }
            coarser = Some(within(&level.up, index, state));
        }
        let both = coarser.expect("there are levels").stack(5, |state| self.head(pass, state));
        let both = both.narrow(0, 0, input.points);
        (both.clone().narrow(1, 0, 2), both.narrow(1, 2, 3))
    }

    /// The logits, and beside them the offset, which is a learned blend of the vectors.
    fn head(&self, pass: &Pass, State { scalars, vectors }: &State) -> Tensor<2> {
        let (rows, hidden) =
            (scalars.dims()[0], self.hidden.forward_relu(pass, self.norm.forward(pass, scalars.clone())));
        let shares = self.shares.forward(pass, hidden.clone()).reshape([rows, 1, VECTORS]);
        let offsets = (vectors.clone().reshape([rows, 3, VECTORS]) * shares).sum_dim(2);
        Tensor::cat(vec![self.logits.forward(pass, hidden), offsets.reshape([rows, 3])], 1)
    }
}

impl Level {
    fn embed(&self, pass: &Pass, [features, vectors]: &[Vec<f32>; 2]) -> Blocks<State> {
        Blocks::new(features.len() / POINT_FEATURES, pass.is_cpu_inference(), |rows| {
            let take = |values: &[f32], width| pass.tensor(&values[rows.start * width..rows.end * width], width);
            State {
                scalars: self.embed[1].forward(pass, self.embed[0].forward_relu(pass, take(features, POINT_FEATURES))),
                vectors: blend(pass, take(vectors, 3 * POINT_VECTORS), self.embed_vectors),
            }
        })
    }
}

/// New vectors from old, by one matrix for all three axes and with no bias, so that they turn with the cloud.
fn blend(pass: &Pass, vectors: Tensor<2>, weight: Id) -> Tensor<2> {
    let ([rows, width], no_bias) = (vectors.dims(), pass.tensor(&[0.0; VECTORS], VECTORS));
    let by_axis = ops::linear(vectors.reshape([3 * rows, width / 3]), pass.get(weight), no_bias, Activation::Identity);
    by_axis.reshape([rows, 3 * VECTORS])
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
    width: usize,
    norm: Norm,
    source_norm: Norm,
    own: Linear,
    own_vectors: Id,
    theirs: Linear,
    their_vectors: Id,
    along: Id,
    recall: Linear,
    hear: Id,
    update: Id,
}

impl Round {
    /// The messages come from the round's own level, unless it has a `source_width`.
    fn new(builder: &mut Builder, prefix: &str, width: usize, source_width: Option<usize>) -> Self {
        let (name, source_width) = (|part: &str| format!("{prefix}{part}"), source_width.unwrap_or(width));
        Self {
            width,
            norm: builder.norm(&name("norm."), width),
            source_norm: builder.norm(&name("source_norm."), source_width),
            own: builder.linear(&name("own."), width, width, Init::Default),
            own_vectors: builder.matrix(name("own_vectors.weight"), VECTORS, VECTORS, Init::Default),
            theirs: builder.linear(&name("theirs."), source_width, width, Init::Default),
            their_vectors: builder.matrix(name("their_vectors.weight"), VECTORS, VECTORS, Init::Default),
            along: builder.matrix(name("along.weight"), EDGE_FEATURES, width, Init::XavierUniform),
            recall: builder.linear(&name("recall."), width, width, Init::Default),
            hear: builder.matrix(name("hear.weight"), 2 * width + VECTORS, width, Init::Default),
            update: builder.matrix(name("update.weight"), width, width, Init::Default),
        }
    }

    fn forward(
        &self,
        pass: &Pass,
        state: Blocks<State>,
        source: Option<&Blocks<State>>,
        links: &Arc<Links>,
    ) -> Blocks<State> {
        let source = source.unwrap_or(&state);
        let theirs = [
            source.stack(self.width, |rows| {
                self.theirs.forward(pass, self.source_norm.forward(pass, rows.scalars.clone()))
            }),
            source.stack(3 * VECTORS, |rows| blend(pass, rows.vectors.clone(), self.their_vectors)),
        ];
        state.map(|first, State { scalars, vectors }| {
            let x = self.norm.forward(pass, scalars.clone());
            let own = [self.own.forward(pass, x.clone()), blend(pass, vectors, self.own_vectors)];
            let heard = ops::messages(own, theirs.clone(), pass.get(self.along), links, first);
            let hidden =
                ops::linear(heard.scalars, pass.get(self.hear), self.recall.forward(pass, x), Activation::Relu);
            State {
                scalars: ops::linear(hidden, pass.get(self.update), scalars, Activation::Identity),
                vectors: heard.vectors,
            }
        })
    }
}
