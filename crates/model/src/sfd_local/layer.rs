//! A message-passing layer.

use burn::prelude::*;
use sfd_ops::{self as ops, Activation, Blocks, EDGE_FEATURES, Edges, VECTORS};

use crate::layers::{Builder, Init, Linear, Norm};
use crate::pass::Pass;
use crate::weights::Id;

/// Node features: scalars `[rows, width]` and vectors `[rows, 3 × VECTORS]`.
pub(super) struct Nodes {
    pub scalars: Tensor<2>,
    pub vectors: Tensor<2>,
}

/// New vectors from old, by one matrix for all three axes and with no bias, so that they turn with the cloud.
pub(super) fn map_vectors(pass: &Pass, vectors: Tensor<2>, weight: Id) -> Tensor<2> {
    let [rows, width] = vectors.dims();
    ops::product(vectors.reshape([3 * rows, width / 3]), pass.get(weight)).reshape([rows, 3 * VECTORS])
}

/// Messages along every edge, and the residual update that they lead to.
pub(super) struct MessagePassing {
    width: usize,
    norm: Norm,
    source_norm: Norm,
    own: Linear,
    own_vectors: Id,
    source: Linear,
    source_vectors: Id,
    edge: Id,
    /// The hidden layer's term from the node itself.
    from_self: Linear,
    /// Its term from the aggregated messages.
    from_messages: Id,
    update: Id,
}

impl MessagePassing {
    /// The messages come from the layer's own level, unless it has a `source_width`. The names are those in checkpoints.
    pub fn new(builder: &mut Builder, prefix: &str, width: usize, source_width: Option<usize>) -> Self {
        let (name, source_width) = (|part: &str| format!("{prefix}{part}"), source_width.unwrap_or(width));
        Self {
            width,
            norm: builder.norm(&name("norm."), width),
            source_norm: builder.norm(&name("source_norm."), source_width),
            own: builder.linear(&name("own."), width, width, Init::Default),
            own_vectors: builder.matrix(name("own_vectors.weight"), VECTORS, VECTORS, Init::Default),
            source: builder.linear(&name("theirs."), source_width, width, Init::Default),
            source_vectors: builder.matrix(name("their_vectors.weight"), VECTORS, VECTORS, Init::Default),
            edge: builder.matrix(name("along.weight"), EDGE_FEATURES, width, Init::XavierUniform),
            from_self: builder.linear(&name("recall."), width, width, Init::Default),
            from_messages: builder.matrix(name("hear.weight"), 2 * width + VECTORS, width, Init::Default),
            update: builder.matrix(name("update.weight"), width, width, Init::Default),
        }
    }

    /// The edges come from `sources`, or else from `nodes` themselves.
    pub fn forward(
        &self,
        pass: &Pass,
        nodes: Blocks<Nodes>,
        sources: Option<&Blocks<Nodes>>,
        edges: &Edges,
    ) -> Blocks<Nodes> {
        let sources = sources.unwrap_or(&nodes);
        let sent = [
            sources.stack(self.width, |rows| {
                self.source.forward(pass, self.source_norm.forward(pass, rows.scalars.clone()))
            }),
            sources.stack(3 * VECTORS, |rows| map_vectors(pass, rows.vectors.clone(), self.source_vectors)),
        ];
        nodes.map(|first, Nodes { scalars, vectors }| {
            let x = self.norm.forward(pass, scalars.clone());
            let own = [self.own.forward(pass, x.clone()), map_vectors(pass, vectors, self.own_vectors)];
            let aggregated = ops::messages(own, sent.clone(), pass.get(self.edge), edges, first);
            let from_self = self.from_self.forward(pass, x);
            let hidden = ops::linear(aggregated.scalars, pass.get(self.from_messages), from_self, Activation::Relu);
            Nodes {
                scalars: ops::linear(hidden, pass.get(self.update), scalars, Activation::Identity),
                vectors: aggregated.vectors,
            }
        })
    }
}
