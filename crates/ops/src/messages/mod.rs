//! Message passing: a message along each link, pooled at once so that it is never stored.

mod backward;
mod forward;
mod sender;

use std::ops::Range;
use std::sync::Arc;

use burn::prelude::*;
use burn::tensor::activation::relu;
use sfd_local::graph::{EDGE_FEATURES, EDGE_VALUES, Edge, Links};

use super::columns::columns;
use super::kernel::{self, Kernel};
use super::lanes::COLUMNS;
use super::matrix::{Matrix, View};
use super::{take, tensor};
use sender::Sender;

/// The vectors that a row has. They lie an axis at a time, as `[rows, 3 × VECTORS]`, and turn with the cloud.
pub const VECTORS: usize = COLUMNS;

/// No vector counts as shorter, since at zero its length has no slope.
pub const SHORTEST: f32 = 0.02;

/// What rows have heard.
pub struct Pooled {
    /// The maximum and the mean of their messages, and the lengths of `vectors`: `[rows, 2 × width + VECTORS]`.
    pub scalars: Tensor<2>,
    /// Their own vectors, plus the means of the targets' and of the steps weighted by the messages' first values.
    pub vectors: Tensor<2>,
}

/// Pools `relu(own[i] + theirs[j] + features[i, j] · weight)` over the links from each row `i`, from `first` on.
///
/// Each end brings scalars, whose width is a multiple of [`VECTORS`], and vectors. Before the ReLU, a message's first
/// values also gain the dot products of both ends' vectors with the link's step.
pub fn messages(
    [own, own_vectors]: [Tensor<2>; 2],
    [theirs, their_vectors]: [Tensor<2>; 2],
    weight: Tensor<2>,
    links: &Arc<Links>,
    first: usize,
) -> Pooled {
    let [rows, width] = own.dims();
    let messages = Messages { links: links.clone(), span: first * links.fan..(first + rows) * links.fan };
    let inputs = [own, own_vectors, theirs, their_vectors, weight];
    let both = if kernel::is_on_cpu(&inputs[0]) { kernel::run(messages, inputs) } else { messages.plain(inputs) };
    let scalars = 2 * width + VECTORS;
    Pooled { scalars: columns(both.clone(), 0..scalars), vectors: columns(both, scalars..scalars + 3 * VECTORS) }
}

pub(super) struct Messages {
    pub links: Arc<Links>,
    /// Those of the links that lead from the rows at hand.
    pub span: Range<usize>,
}

impl Messages {
    /// The scalars and the vectors, side by side.
    pub fn plain(&self, [own, own_vectors, theirs, their_vectors, weight]: [Tensor<2>; 5]) -> Tensor<2> {
        let ([rows, width], fan) = (own.dims(), self.links.fan);
        let targets = || self.links.targets[self.span.clone()].iter().copied();
        let edges = self.links.features[self.span.clone()].iter().flat_map(Edge::values).collect();
        let edges = tensor(edges, EDGE_VALUES, &own.device());
        let steps = edges.clone().narrow(1, EDGE_FEATURES, 3).reshape([rows, fan, 3, 1]);
        let own_vectors = own_vectors.reshape([rows, 1, 3, VECTORS]);
        let their_vectors = take(their_vectors, targets()).reshape([rows, fan, 3, VECTORS]);

        let sent = edges.narrow(1, 0, EDGE_FEATURES).matmul(weight) + take(theirs, targets());
        let dots = ((their_vectors.clone() + own_vectors.clone()) * steps.clone()).sum_dim(2);
        let spread = (0..VECTORS * width).map(|at| f32::from(at / width == at % width)).collect();
        let sent = sent + dots.reshape([rows * fan, VECTORS]).matmul(tensor(spread, width, &own.device()));
        let messages = relu(sent.reshape([rows, fan, width]) + own.reshape([rows, 1, width]));

        let pulls = messages.clone().narrow(2, 0, VECTORS).reshape([rows, fan, 1, VECTORS]) * steps;
        let vectors = ((pulls + their_vectors).mean_dim(1) + own_vectors).reshape([rows, 3, VECTORS]);
        let lengths = (vectors.clone().square().sum_dim(1) + SHORTEST.powi(2)).sqrt();
        let vectors = vectors.reshape([rows, 1, 3 * VECTORS]);
        Tensor::cat(vec![messages.clone().max_dim(1), messages.mean_dim(1), lengths, vectors], 2).squeeze_dim(1)
    }
}

impl Kernel<5> for Messages {
    fn forward(&self, inputs: [View; 5]) -> Matrix {
        Sender::new(self, inputs).forward()
    }

    fn backward(&self, inputs: [View; 5], output: View, gradient: View) -> [Matrix; 5] {
        Sender::new(self, inputs).backward(inputs, [output, gradient])
    }
}
