//! What each operation computes. It runs where its inputs are.
//!
//! Shapes and indices are checked here, since a GPU's kernels trust them.

use burn::prelude::*;

use crate::indices::{Blend, Edges, Members, Sequences, Spans};
use crate::resident::Resident;
use crate::types::{Activation, Aggregated, Dropout, EDGE_FEATURES, Loss, Moments, Parameter, Step, Target, VECTORS};

/// Calls the function of this name in `cpu` or in `gpu`.
macro_rules! on {
    ($device:expr, $module:ident::$function:ident($($argument:expr),*)) => {
        match $device == Device::flex() {
            true => crate::cpu::$module::$function($($argument),*),
            #[cfg(feature = "gpu")]
            false => crate::gpu::$module::$function($($argument),*),
            #[cfg(not(feature = "gpu"))]
            false => panic!("a GPU needs the feature `cuda` or `wgpu`"),
        }
    };
}

/// A `[values.len() / width, width]` tensor on `device`.
pub fn tensor(values: Vec<f32>, width: usize, device: &Device) -> Tensor<2> {
    on!(*device, matrix::tensor(values, width, device))
}

/// The tensor's numbers, row by row.
pub fn values<const D: usize>(tensor: Tensor<D>) -> Vec<f32> {
    tensor.into_data().iter().collect()
}

/// The most numbers that one tensor on `device` can hold.
pub fn largest_tensor(device: &Device) -> usize {
    on!(*device, matrix::largest_tensor(device))
}

/// `x · weight`: `[rows, in] · [in, out]`.
pub fn product(x: Tensor<2>, weight: Tensor<2>) -> Tensor<2> {
    assert_eq!(x.dims()[1], weight.dims()[0]);
    on!(x.device(), linear::product([x, weight]))
}

/// `activation(x · weight + addend)`, with a bias `[1, out]` or a residual `[rows, out]`.
pub fn linear(x: Tensor<2>, weight: Tensor<2>, addend: Tensor<2>, activation: Activation) -> Tensor<2> {
    let ([rows, inputs], width) = (x.dims(), weight.dims()[1]);
    assert!(weight.dims()[0] == inputs && [[1, width], [rows, width]].contains(&addend.dims()));
    on!(x.device(), linear::linear([x, weight, addend], activation))
}

/// [`linear`] of each member's row of `x` with its offset beside it, so `weight` is `[in + 3, out]`.
///
/// The part that depends on `x` is computed once a point, and not once a member.
pub fn group_linear([x, weight, bias]: [Tensor<2>; 3], members: &Members, activation: Activation) -> Tensor<2> {
    let ([points, inputs], width) = (x.dims(), weight.dims()[1]);
    assert!(weight.dims()[0] == inputs + 3 && bias.dims() == [1, width]);
    assert!(members.points.bound <= points && members.points.rows.len() == members.offsets.len());
    on!(x.device(), group_linear::group_linear([x, weight, bias], members, activation))
}

/// Normalises `x` as if row `i` were there `copies[i]` times, then scales, shifts and activates.
pub fn batch_norm(
    [x, scale, shift]: [Tensor<2>; 3],
    copies: &Resident<f32>,
    activation: Activation,
) -> (Tensor<2>, Moments) {
    assert!(x.dims()[0] == copies.len() && [scale.dims(), shift.dims()] == [[1, x.dims()[1]]; 2]);
    on!(x.device(), batch_norm::batch_norm([x, scale, shift], copies, activation))
}

/// The [`ragged_max`] of a [`batch_norm`] with a ReLU.
pub fn pooled_batch_norm(
    [x, scale, shift]: [Tensor<2>; 3],
    copies: &Resident<f32>,
    groups: &Spans,
) -> (Tensor<2>, Moments) {
    assert!([copies.len(), groups.rows()] == [x.dims()[0]; 2] && !groups.has_empty);
    assert_eq!([scale.dims(), shift.dims()], [[1, x.dims()[1]]; 2]);
    on!(x.device(), pooled_norm::pooled_batch_norm([x, scale, shift], copies, groups))
}

/// Gives each row a mean of 0 and a variance of 1, then applies `scale` and `shift`, `[1, width]` each.
pub fn layer_norm(x: Tensor<2>, scale: Tensor<2>, shift: Tensor<2>) -> Tensor<2> {
    assert_eq!([scale.dims(), shift.dims()], [[1, x.dims()[1]]; 2]);
    on!(x.device(), layer_norm::layer_norm([x, scale, shift]))
}

/// `x` with some values zeroed and the rest scaled up, or as it is without a draw.
pub fn dropout(x: Tensor<2>, draw: Option<Dropout>) -> Tensor<2> {
    let Some(draw) = draw else { return x };
    on!(x.device(), dropout::dropout(x, draw))
}

/// `[blend.rows(), width]`: each row is its weighted sum of rows of `x`.
pub fn mix<const N: usize>(x: Tensor<2>, blend: &Blend<N>) -> Tensor<2> {
    assert!(blend.sources.bound <= x.dims()[0] && blend.sources.rows.len() == blend.weights.len());
    on!(x.device(), mix::mix(x, blend))
}

/// `[groups.count(), width]`: the largest value of each column in each run of rows. No run may be empty.
pub fn ragged_max(x: Tensor<2>, groups: &Spans) -> Tensor<2> {
    assert!(x.dims()[0] == groups.rows() && !groups.has_empty);
    on!(x.device(), ragged_max::ragged_max(x, groups))
}

/// The columns of `left`, and then those of `right`.
pub fn join(left: Tensor<2>, right: Tensor<2>) -> Tensor<2> {
    assert_eq!(left.dims()[0], right.dims()[0]);
    on!(left.device(), columns::join([left, right]))
}

/// From queries, keys and values side by side, `[rows, 3 × width]`, to the heads' results, `[rows, width]`.
///
/// A key's logit gains `ln(copies)`. Dropout spares a repeated key, as it would on average spare its copies.
pub fn attention(x: Tensor<2>, heads: usize, sequences: &Sequences, dropout: Option<Dropout>) -> Tensor<2> {
    assert!(
        [sequences.spans.rows(), sequences.copies.len()] == [x.dims()[0]; 2] && x.dims()[1].is_multiple_of(3 * heads)
    );
    on!(x.device(), attention::attention(x, heads, sequences, dropout))
}

/// Aggregates `relu(own[i] + source[j] + features[i, j] · weight)` over the edges into each node `i`, from `first` on.
///
/// Each end brings scalars, whose width is a multiple of [`VECTORS`], and vectors. Before the ReLU, a
/// message's first values also gain the dot products of both ends' vectors with the edge's step.
/// A GPU takes all nodes at once.
pub fn messages(
    [own, own_vectors]: [Tensor<2>; 2],
    [source, source_vectors]: [Tensor<2>; 2],
    weight: Tensor<2>,
    edges: &Edges,
    first: usize,
) -> Aggregated {
    let ([rows, width], sources) = (own.dims(), source.dims()[0]);
    let shapes = [[rows, 3 * VECTORS], [sources, width], [sources, 3 * VECTORS], [EDGE_FEATURES, width]];
    assert!(
        [&own_vectors, &source, &source_vectors, &weight].map(Tensor::dims) == shapes && width.is_multiple_of(VECTORS)
    );
    assert!(
        edges.degree <= Edges::MAX_DEGREE
            && edges.sources.bound <= sources
            && edges.sources.rows.len() == edges.values.len()
    );
    on!(own.device(), messages::messages([own, own_vectors, source, source_vectors, weight], edges, first))
}

/// `[rows, 3]`: the sum of each row's vectors, `[rows, 3 × VECTORS]`, times their `weights`, `[rows, VECTORS]`.
pub fn weighted_vectors(vectors: Tensor<2>, weights: Tensor<2>) -> Tensor<2> {
    assert_eq!([vectors.dims(), weights.dims()], [3 * VECTORS, VECTORS].map(|width| [vectors.dims()[0], width]));
    on!(vectors.device(), vectors::weighted_vectors([vectors, weights]))
}

impl Loss {
    /// The weighted sum of the terms, for one target a row of `output`.
    ///
    /// A row is the logit of lying on a crease. It may go on with that of an open rim, and the offset to the crease.
    pub fn of(&self, output: Tensor<2>, targets: &[Target]) -> Tensor<1> {
        assert!(matches!(output.dims(), [rows, 1 | 5] if rows == targets.len()));
        on!(output.device(), loss::loss(output, targets, self))
    }
}

/// A step of Adam for all `parameters`.
pub fn adam(parameters: &mut [Parameter], step: Step) {
    let Some(first) = parameters.first() else { return };
    on!(first.weight.device(), optimizer::adam(parameters, step))
}

/// A step of Muon for all `parameters`: momentum, with every singular value brought near 1.
pub fn muon(parameters: &mut [Parameter], step: Step) {
    let Some(first) = parameters.first() else { return };
    on!(first.weight.device(), optimizer::muon(parameters, step))
}

/// Each of `averages`, moved by the share `momentum` of the way to its one of `latest`.
pub fn moving_averages(averages: &[&Tensor<2>], latest: &[&Tensor<2>], momentum: f64) -> Vec<Tensor<2>> {
    let Some(first) = averages.first() else { return Vec::new() };
    on!(first.device(), optimizer::moving_averages(averages, latest, momentum))
}
