//! The operations' plain twins, in Burn's own operations on the CPU.

use burn::prelude::*;
use burn::tensor::activation::{relu, softmax};
use sfd_ops::*;

fn constant(values: impl IntoIterator<Item = f32>, width: usize) -> Tensor<2> {
    tensor(values.into_iter().collect(), width, &Device::flex())
}

/// `x[rows]`.
fn take(x: Tensor<2>, rows: &[u32]) -> Tensor<2> {
    let rows = TensorData::new(rows.iter().map(|&row| row as i32).collect(), [rows.len()]);
    x.select(0, Tensor::<1, Int>::from_data(rows, &Device::flex()))
}

pub fn group_linear([x, weight, bias]: [Tensor<2>; 3], members: &Members, activation: Activation) -> Tensor<2> {
    let offsets = constant(members.offsets.concat(), 3).autodiff();
    activation.apply(Tensor::cat(vec![take(x, &members.points.rows), offsets], 1).matmul(weight) + bias)
}

/// The output, the mean and the unbiased variance.
pub fn batch_norm([x, scale, shift]: [Tensor<2>; 3], copies: &[f32], activation: Activation) -> [Tensor<2>; 3] {
    let total: f32 = copies.iter().sum();
    let share = constant(copies.to_vec(), 1) / total;
    let mean = (x.clone() * share.clone()).sum_dim(0);
    let centred = x - mean.clone();
    let variance = (centred.clone().square() * share).sum_dim(0);
    let output = activation.apply(centred * (scale / (variance.clone() + EPSILON).sqrt()) + shift);
    [output, mean, variance * (total / (total - 1.0))]
}

pub fn layer_norm([x, scale, shift]: [Tensor<2>; 3]) -> Tensor<2> {
    let centred = x.clone() - x.mean_dim(1);
    centred.clone() / (centred.square().mean_dim(1) + EPSILON).sqrt() * scale + shift
}

pub fn mix<const N: usize>(x: Tensor<2>, blend: &Blend<N>) -> Tensor<2> {
    let width = x.dims()[1];
    let weighted = take(x, &blend.sources.rows) * constant(blend.weights.to_vec(), 1);
    weighted.reshape([blend.rows(), N, width]).sum_dim(1).reshape([blend.rows(), width])
}

pub fn ragged_max(x: Tensor<2>, groups: &Spans) -> Tensor<2> {
    let padded = groups.iter().flat_map(|group| group.cycle().take(groups.longest())).map(|row| row as u32);
    let (count, width) = (groups.count(), x.dims()[1]);
    take(x, &Vec::from_iter(padded)).reshape([count, groups.longest(), width]).max_dim(1).reshape([count, width])
}

pub fn attention(x: Tensor<2>, heads: usize, Sequences { spans, copies }: &Sequences) -> Tensor<2> {
    let width = x.dims()[1] / 3;
    let depth = width / heads;
    let sequence = |span: std::ops::Range<usize>| {
        let [queries, keys, values] = [0, 1, 2].map(|part| {
            let part = x.clone().narrow(0, span.start, span.len()).narrow(1, part * width, width);
            part.reshape([span.len(), heads, depth]).swap_dims(0, 1)
        });
        let bias = constant(copies[span.clone()].iter().map(|copies| copies.ln()), span.len()).unsqueeze::<3>();
        let map = softmax(queries.matmul(keys.transpose()) / (depth as f32).sqrt() + bias, 2);
        map.matmul(values).swap_dims(0, 1).reshape([span.len(), width])
    };
    Tensor::cat(spans.iter().map(sequence).collect(), 0)
}

/// The scalars and the vectors, side by side.
pub fn messages([own, own_vectors, source, source_vectors, weight]: [Tensor<2>; 5], edges: &Edges) -> Tensor<2> {
    let ([rows, width], degree, sources) = (own.dims(), edges.degree, &edges.sources.rows);
    let edges = constant(edges.values.iter().flatten().map(|&value| f32::from(value) * edges.unit), EDGE_VALUES);
    let steps = edges.clone().narrow(1, EDGE_FEATURES, 3).reshape([rows, degree, 3, 1]);
    let own_vectors = own_vectors.reshape([rows, 1, 3, VECTORS]);
    let source_vectors = take(source_vectors, sources).reshape([rows, degree, 3, VECTORS]);

    let sent = edges.narrow(1, 0, EDGE_FEATURES).matmul(weight) + take(source, sources);
    let dots = ((source_vectors.clone() + own_vectors.clone()) * steps.clone()).sum_dim(2);
    let spread = constant((0..VECTORS * width).map(|at| f32::from(at / width == at % width)), width);
    let sent = sent + dots.reshape([rows * degree, VECTORS]).matmul(spread);
    let messages = relu(sent.reshape([rows, degree, width]) + own.reshape([rows, 1, width]));

    let pulls = messages.clone().narrow(2, 0, VECTORS).reshape([rows, degree, 1, VECTORS]) * steps;
    let vectors = ((pulls + source_vectors).mean_dim(1) + own_vectors).reshape([rows, 3, VECTORS]);
    let lengths = (vectors.clone().square().sum_dim(1) + SHORTEST.powi(2)).sqrt();
    let vectors = vectors.reshape([rows, 1, 3 * VECTORS]);
    Tensor::cat(vec![messages.clone().max_dim(1), messages.mean_dim(1), lengths, vectors], 2).squeeze_dim(1)
}
