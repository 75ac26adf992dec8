//! SFD-Net in ONNX: the dense network, with its sampling and grouping, so that its one input is the authors'.

use super::graph::{Graph, Value};
use super::proto::{Attribute, BOOL, DOUBLE, FLOAT, INT64};
use crate::sfd_net::{BranchSettings, NetSettings, TRANSFORMER_LAYERS};

/// A level's rows. Positions are in double precision, as ours are, so that the same points are picked.
#[derive(Clone, Copy)]
struct Tier {
    /// `[chunks, rows, 3]`.
    positions: Value,
    /// `[chunks, rows, width]`.
    features: Value,
    rows: usize,
}

pub(super) fn describe(graph: &mut Graph, settings: &NetSettings) {
    let shape = format!("chunks {} {}", settings.chunk, settings.chunking().inputs.channels());
    let features = graph.input(Some("points"), FLOAT, &shape);
    let positions = graph.columns(features, 0..3);
    let mut tiers = vec![Tier { positions: graph.cast(positions, DOUBLE), features, rows: settings.chunk }];
    let mut distances = Vec::new();
    for (index, level) in settings.levels.iter().enumerate() {
        let fine = tiers[index];
        let positions = farthest(graph, fine, level.centroids);
        distances.push(squared_distances(graph, positions, fine.positions));
        let branch = |(branch, settings): (usize, &BranchSettings)| {
            let members = ball(graph, distances[index], fine.rows, settings);
            pool(graph, fine, positions, members, &format!("sa{}.conv_blocks.{branch}", index + 1), settings)
        };
        let pooled: Vec<Value> = level.branches.iter().enumerate().map(branch).collect();
        let mut features = graph.join(&pooled);
        if index == 0 && settings.transformer1 {
            features = transformer(graph, features, "transformer1", level.width(), settings.heads[0]);
        }
        tiers.push(Tier { positions, features, rows: level.centroids });
    }
    let mut x = tiers[tiers.len() - 1].features;
    for (tier, widths) in (0..distances.len()).rev().zip(&settings.decoder) {
        x = interpolate(graph, x, distances[tier]);
        if tier > 0 {
            x = graph.join(&[tiers[tier].features, x]);
        }
        x = stack(graph, x, &format!("fp{}.mlp_convs", tier + 1), widths.len());
        if tier + 1 == distances.len() && settings.transformer2 {
            x = transformer(graph, x, "transformer2", widths[widths.len() - 1], settings.heads[1]);
        }
    }
    let hidden = graph.linear_relu(x, "conv1.");
    let logits = graph.linear(hidden, "conv2.");
    let (both, sharp) = (graph.op("Softmax", &[logits]), graph.scalar(INT64, 1i64));
    let score = graph.with("Gather", &[both, sharp], &[("axis", -1)]);
    graph.output(Some("sharp_score"), score, FLOAT, &format!("chunks {}", settings.chunk));
}

fn stack(graph: &mut Graph, x: Value, name: &str, layers: usize) -> Value {
    (0..layers).fold(x, |x, layer| graph.linear_relu(x, &format!("{name}.{layer}.")))
}

/// Each chunk's `rows` of its `x`.
fn take(graph: &mut Graph, x: Value, rows: Value) -> Value {
    let rows = graph.shaped("Unsqueeze", rows, &[-1]);
    graph.with("GatherND", &[x, rows], &[("batch_dims", 1)])
}

fn squared_lengths(graph: &mut Graph, vectors: Value) -> Value {
    let squares = graph.op("Mul", &[vectors, vectors]);
    graph.reduce("Sum", squares, -1)
}

/// `[chunks, rows of from, rows of to]`.
fn squared_distances(graph: &mut Graph, from: Value, to: Value) -> Value {
    let ends = [graph.shaped("Unsqueeze", to, &[1]), graph.shaped("Unsqueeze", from, &[2])];
    let offsets = graph.op("Sub", &ends);
    squared_lengths(graph, offsets)
}

/// The positions that farthest-point sampling picks, `[chunks, count, 3]`.
fn farthest(graph: &mut Graph, fine: Tier, count: usize) -> Value {
    let [near, far, never] = [1e-3, f64::MAX, -1.0].map(|value| graph.scalar(DOUBLE, value));
    let radii = squared_lengths(graph, fine.positions);
    let may_pick = graph.op("Greater", &[radii, near]);
    let (gaps, zero) = (graph.op("Where", &[may_pick, far, never]), graph.scalar(INT64, 0i64));
    let first = graph.with("Gather", &[fine.positions, zero], &[("axis", 1)]);
    let step = graph.body(|graph| {
        let kinds = [(INT64, ""), (BOOL, ""), (DOUBLE, "chunks rows"), (DOUBLE, "chunks 3")];
        let [_, go_on, gaps, last] = kinds.map(|(element, shape)| graph.input(None, element, shape));
        let origin = graph.shaped("Unsqueeze", last, &[1]);
        let offsets = graph.op("Sub", &[fine.positions, origin]);
        let distances = squared_lengths(graph, offsets);
        let gaps = graph.op("Min", &[gaps, distances]);
        let widest = graph.with("ArgMax", &[gaps], &[("axis", 1), ("keepdims", 0)]);
        let next = take(graph, fine.positions, widest);
        for (value, kind) in [(go_on, 1), (gaps, 2), (next, 3), (last, 3)] {
            graph.output(None, value, kinds[kind].0, kinds[kind].1);
        }
    });
    let inputs = [graph.scalar(INT64, count as i64), graph.scalar(BOOL, 1u8), gaps, first];
    let [_, _, picked] = graph.node("Loop", &inputs, vec![step]);
    graph.transpose(picked, &[1, 0, 2])
}

fn smallest(graph: &mut Graph, x: Value, count: usize) -> [Value; 2] {
    let count = graph.integers(&[count as i64]);
    graph.node("TopK", &[x, count], vec![Attribute::integer("largest", 0)])
}

/// The first rows within the radius, padded with the first of them. A maximum does not count the padding.
fn ball(graph: &mut Graph, squared_distances: Value, rows: usize, branch: &BranchSettings) -> Value {
    let (limit, none) = (graph.scalar(DOUBLE, branch.radius * branch.radius), graph.scalar(INT64, rows as i64));
    let inside = graph.op("Less", &[squared_distances, limit]);
    let numbers = graph.integers(&Vec::from_iter(0..rows as i64));
    let ranks = graph.op("Where", &[inside, numbers, none]);
    let [members, _] = smallest(graph, ranks, branch.size.min(rows));
    let (is_free, first) = (graph.op("Equal", &[members, none]), graph.columns(members, 0..1));
    graph.op("Where", &[is_free, first, members])
}

fn pool(graph: &mut Graph, fine: Tier, centroids: Value, members: Value, name: &str, branch: &BranchSettings) -> Value {
    let ends = [take(graph, fine.positions, members), graph.shaped("Unsqueeze", centroids, &[2])];
    let offsets = graph.op("Sub", &ends);
    let parts = [take(graph, fine.features, members), graph.cast(offsets, FLOAT)];
    let joined = graph.join(&parts);
    let described = stack(graph, joined, name, branch.widths.len());
    graph.reduce("Max", described, 2)
}

/// From the centroids' `x` to the finer rows, given the squared distances from the former to the latter.
fn interpolate(graph: &mut Graph, x: Value, squared_distances: Value) -> Value {
    let from_fine = graph.transpose(squared_distances, &[0, 2, 1]);
    let [squares, nearest] = smallest(graph, from_fine, 3);
    let squares = graph.cast(squares, FLOAT);
    let distances = graph.op("Sqrt", &[squares]);
    let distances = graph.by("Add", distances, 1e-8);
    let weights = graph.op("Reciprocal", &[distances]);
    let total = graph.shaped("ReduceSum", weights, &[-1]);
    let shares = graph.op("Div", &[weights, total]);
    let factors = [take(graph, x, nearest), graph.shaped("Unsqueeze", shares, &[-1])];
    let terms = graph.op("Mul", &factors);
    graph.reduce("Sum", terms, 2)
}

fn transformer(graph: &mut Graph, mut x: Value, name: &str, width: usize, heads: usize) -> Value {
    for layer in 0..TRANSFORMER_LAYERS {
        let name = |part: &str| format!("{name}.layers.{layer}.{part}");
        let projected = graph.linear(x, &name("self_attn.in_proj_"));
        let attended = attention(graph, projected, width, heads);
        let attended = graph.linear(attended, &name("self_attn.out_proj."));
        let sum = graph.op("Add", &[attended, x]);
        x = graph.norm(sum, &name("norm1."));
        let hidden = graph.linear_relu(x, &name("linear1."));
        let fed = graph.linear(hidden, &name("linear2."));
        let sum = graph.op("Add", &[fed, x]);
        x = graph.norm(sum, &name("norm2."));
    }
    x
}

fn attention(graph: &mut Graph, projected: Value, width: usize, heads: usize) -> Value {
    let depth = width / heads;
    let [queries, keys, values] = [(0, [0, 2, 1, 3]), (1, [0, 2, 3, 1]), (2, [0, 2, 1, 3])].map(|(part, order)| {
        let columns = graph.columns(projected, part * width..(part + 1) * width);
        let by_head = graph.shaped("Reshape", columns, &[0, 0, heads as i64, depth as i64]);
        graph.transpose(by_head, &order)
    });
    let queries = graph.by("Div", queries, (depth as f32).sqrt());
    let logits = graph.op("MatMul", &[queries, keys]);
    let map = graph.op("Softmax", &[logits]);
    let results = graph.op("MatMul", &[map, values]);
    let by_row = graph.transpose(results, &[0, 2, 1, 3]);
    graph.shaped("Reshape", by_row, &[0, 0, width as i64])
}
