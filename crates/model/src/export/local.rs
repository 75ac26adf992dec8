//! SFD-Local in ONNX: from a cloud's graph to a score for each of its rows.

use sfd_local::SOURCES;
use sfd_local::graph::{
    DOWN_EDGES, EDGE_FEATURES, EDGE_VALUES, EDGES, Graph as CloudGraph, LEVELS, POINT_FEATURES, POINT_VECTORS, UP_EDGES,
};

use super::graph::{Graph, Value};
use super::proto::{FLOAT, INT64};
use super::{Data, Named};
use crate::sfd_local::score::{FAR, RIM_WEIGHT};
use crate::sfd_local::{Correction, LocalSettings};
use sfd_ops::{SHORTEST, VECTORS};

/// A level's scalars, and its vectors as `[rows, 3, VECTORS]`.
type State = [Value; 2];

/// The ONNX graph's inputs for a graph, its points' corrections, and the points that each row takes its score from.
pub fn graph_inputs(graph: &CloudGraph, corrections: &[Correction], sources: &[[(u32, f32); SOURCES]]) -> Vec<Named> {
    let mut inputs = Vec::new();
    let mut add = |name: String, shape: &[usize], data| inputs.push(Named { name, shape: shape.into(), data });
    for (index, level) in graph.levels.iter().enumerate() {
        add(format!("features{index}"), &[level.rows(), POINT_FEATURES], Data::Floats(level.features.clone()));
        add(format!("vectors{index}"), &[level.rows(), 3, POINT_VECTORS], Data::Floats(level.vectors.clone()));
        let finer = index.checked_sub(1).map(|finer| &graph.down[finer]);
        for (kind, links) in [("within", Some(&level.links)), ("finer", finer), ("coarser", graph.up.get(index))] {
            let Some(links) = links else { continue };
            let targets = Data::Indices(links.targets.iter().map(|&target| target.into()).collect());
            add(format!("{kind}{index}_targets"), &[level.rows(), links.fan], targets);
            add(
                format!("{kind}{index}_features"),
                &[level.rows(), links.fan, EDGE_VALUES],
                Data::Floats(links.values()),
            );
        }
    }
    let values = corrections.iter().flat_map(|own| [own.band, own.fringe, own.gain]).collect();
    add("corrections".into(), &[corrections.len(), 3], Data::Floats(values));
    let (nodes, weights) = sources.as_flattened().iter().map(|&(node, weight)| (i64::from(node), weight)).unzip();
    add("sources".into(), &[sources.len(), SOURCES], Data::Indices(nodes));
    add("weights".into(), &[sources.len(), SOURCES], Data::Floats(weights));
    inputs
}

/// The targets and features of one level's links of one kind.
fn links(graph: &mut Graph, kind: &str, level: usize, fan: usize) -> [Value; 2] {
    [
        graph.input(Some(&format!("{kind}{level}_targets")), INT64, &format!("level{level} {fan}")),
        graph.input(Some(&format!("{kind}{level}_features")), FLOAT, &format!("level{level} {fan} {EDGE_VALUES}")),
    ]
}

pub(super) fn describe(graph: &mut Graph, settings: &LocalSettings) {
    let (mut states, mut within) = (Vec::new(), Vec::new());
    for level in 0..LEVELS {
        let name = |part: &str| format!("levels.{level}.{part}.");
        let features = graph.input(Some(&format!("features{level}")), FLOAT, &format!("level{level} {POINT_FEATURES}"));
        let vectors = graph.input(Some(&format!("vectors{level}")), FLOAT, &format!("level{level} 3 {POINT_VECTORS}"));
        let width = settings.widths[level];
        within.push(links(graph, "within", level, EDGES));
        let hidden = graph.linear_relu(features, &name("embed.0"));
        let mut state = [graph.linear(hidden, &name("embed.1")), graph.product(vectors, &name("embed_vectors"))];
        if let Some(&finer) = states.last() {
            let links = links(graph, "finer", level, DOWN_EDGES);
            state = round(graph, state, finer, width, links, &name("from_finer.0"));
        }
        let down = |state, index| round(graph, state, state, width, within[level], &name(&format!("down.{index}")));
        states.push((0..settings.rounds_down[level]).fold(state, down));
    }
    for level in (0..LEVELS - 1).rev() {
        let name = |part: &str| format!("levels.{level}.{part}.");
        let links = links(graph, "coarser", level, UP_EDGES);
        let width = settings.widths[level];
        let state = round(graph, states[level], states[level + 1], width, links, &name("from_coarser.0"));
        let up = |state, index| round(graph, state, state, width, within[level], &name(&format!("up.{index}")));
        states[level] = (0..settings.rounds_up[level]).fold(state, up);
    }
    let normalised = graph.norm(states[0][0], "head.norm.");
    let hidden = graph.linear_relu(normalised, "head.hidden.");
    let logits = graph.linear(hidden, "head.logits.");
    let both = graph.op("Sigmoid", &[logits]);
    let [sharp, boundary] = [0, 1].map(|column| graph.columns(both, column..column + 1));
    let sharp = unless_rim(graph, sharp, boundary);
    let distance = distance_to_crease(graph, hidden, states[0][1]);
    let sharp = corrected(graph, sharp, distance);

    let shape = format!("rows {SOURCES}");
    let (sources, weights) = (graph.input(Some("sources"), INT64, &shape), graph.input(Some("weights"), FLOAT, &shape));
    for (name, column) in [("sharp_score", sharp), ("boundary_score", boundary)] {
        let values = graph.shaped("Squeeze", column, &[1]);
        let gathered = graph.op("Gather", &[values, sources]);
        let terms = graph.op("Mul", &[gathered, weights]);
        let blended = graph.reduce("Sum", terms, 1);
        graph.output(Some(name), blended, FLOAT, "rows");
    }
}

fn round(graph: &mut Graph, state: State, source: State, width: usize, links: [Value; 2], prefix: &str) -> State {
    let name = |part: &str| format!("{prefix}{part}.");
    let (x, from) = (graph.norm(state[0], &name("norm")), graph.norm(source[0], &name("source_norm")));
    let own = [graph.linear(x, &name("own")), graph.product(state[1], &name("own_vectors"))];
    let theirs = [graph.linear(from, &name("theirs")), graph.product(source[1], &name("their_vectors"))];
    let [heard, vectors] = messages(graph, own, theirs, width, links, &name("along"));
    let terms = [graph.product(heard, &name("hear")), graph.linear(x, &name("recall"))];
    let sum = graph.op("Add", &terms);
    let hidden = graph.op("Relu", &[sum]);
    let update = graph.product(hidden, &name("update"));
    [graph.op("Add", &[update, state[0]]), vectors]
}

fn messages(
    graph: &mut Graph,
    own: State,
    theirs: State,
    width: usize,
    [targets, edges]: [Value; 2],
    along: &str,
) -> State {
    let [own_here, own_vectors] = own.map(|value| graph.shaped("Unsqueeze", value, &[1]));
    let [theirs, their_vectors] = theirs.map(|value| graph.op("Gather", &[value, targets]));
    let [features, steps] = [0..EDGE_FEATURES, EDGE_FEATURES..EDGE_VALUES].map(|part| graph.columns(edges, part));
    let steps = graph.shaped("Unsqueeze", steps, &[3]);

    let both = graph.op("Add", &[own_vectors, their_vectors]);
    let products = graph.op("Mul", &[both, steps]);
    let dots = graph.reduce("Sum", products, 2);
    let dots = graph.shaped("Pad", dots, &[0, 0, 0, 0, 0, (width - VECTORS) as i64]);
    let terms = [own_here, theirs, graph.product(features, along), dots];
    let sum = graph.op("Sum", &terms);
    let messages = graph.op("Relu", &[sum]);

    let first = graph.columns(messages, 0..VECTORS);
    let first = graph.shaped("Unsqueeze", first, &[2]);
    let pulls = graph.op("Mul", &[first, steps]);
    let terms = graph.op("Add", &[pulls, both]);
    let vectors = graph.reduce("Mean", terms, 1);
    let squares = graph.op("Mul", &[vectors, vectors]);
    let squares = graph.reduce("Sum", squares, 1);
    let squares = graph.by("Add", squares, SHORTEST.powi(2));
    let [largest, mean] = ["Max", "Mean"].map(|kind| graph.reduce(kind, messages, 1));
    let lengths = graph.op("Sqrt", &[squares]);
    [graph.join(&[largest, mean, lengths]), vectors]
}

fn unless_rim(graph: &mut Graph, sharp: Value, boundary: Value) -> Value {
    let rim = graph.by("Mul", boundary, RIM_WEIGHT);
    let squares = [sharp, rim].map(|score| graph.by("Pow", score, 2.0));
    let sum = graph.op("Add", &squares);
    let ratio = [graph.by("Pow", sharp, 3.0), graph.by("Add", sum, f32::MIN_POSITIVE)];
    graph.op("Div", &ratio)
}

/// `[rows, 1]`: the length of the head's offset.
fn distance_to_crease(graph: &mut Graph, hidden: Value, vectors: Value) -> Value {
    let shares = graph.linear(hidden, "head.shares.");
    let shares = graph.shaped("Unsqueeze", shares, &[2]);
    let offset = graph.op("MatMul", &[vectors, shares]);
    let squares = graph.op("Mul", &[offset, offset]);
    let square = graph.reduce("Sum", squares, 1);
    let distance = graph.op("Sqrt", &[square]);
    graph.by("Min", distance, FAR)
}

/// The twin of what [`Prediction::score`](crate::Prediction::score) does with a correction.
fn corrected(graph: &mut Graph, score: Value, distance: Value) -> Value {
    let corrections = graph.input(Some("corrections"), FLOAT, "level0 3");
    let [band, fringe, gain] = [0, 1, 2].map(|column| graph.columns(corrections, column..column + 1));
    let [outside, usual] = [graph.op("Sub", &[distance, band]), graph.by("Sub", distance, 1.0)].map(|beyond| {
        let logit = graph.op("Div", &[beyond, fringe]);
        let odds = graph.op("Exp", &[logit]);
        graph.by("Add", odds, 1.0)
    });
    let ratio = graph.op("Div", &[usual, outside]);
    let score = graph.op("Mul", &[score, ratio]);
    let score = graph.by("Min", score, 1.0);
    let raised = graph.op("Mul", &[score, gain]);
    let excess = graph.op("Sub", &[raised, score]);
    let total = graph.by("Add", excess, 1.0);
    graph.op("Div", &[raised, total])
}
