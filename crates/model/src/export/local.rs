//! SFD-Local in ONNX: from a cloud's graph to a score for each of its rows.

use sfd_lgd::Support;
use sfd_lgd::graph::{DOWN_EDGES, EDGE_FEATURES, EDGES, Graph as CloudGraph, LEVELS, POINT_FEATURES, UP_EDGES};

use super::graph::{Graph, Value};
use super::proto::{FLOAT, INT64};
use super::{Data, Named};
use crate::local::{LocalSettings, RIM_WEIGHT};

/// The ONNX graph's inputs for a cloud of `rows`, given its support and the graph of that.
pub fn graph_inputs(rows: usize, support: &Support, graph: &CloudGraph) -> Vec<Named> {
    let mut inputs = Vec::new();
    let mut add = |name: String, shape: &[usize], data| inputs.push(Named { name, shape: shape.into(), data });
    for (index, level) in graph.levels.iter().enumerate() {
        add(format!("features{index}"), &[level.rows(), POINT_FEATURES], Data::Floats(level.features.clone()));
        let finer = index.checked_sub(1).map(|finer| &graph.down[finer]);
        for (kind, links) in [("within", Some(&level.links)), ("finer", finer), ("coarser", graph.up.get(index))] {
            let Some(links) = links else { continue };
            let targets = Data::Indices(links.targets.iter().map(|&target| target.into()).collect());
            add(format!("{kind}{index}_targets"), &[level.rows(), links.fan], targets);
            add(
                format!("{kind}{index}_features"),
                &[level.rows(), links.fan, EDGE_FEATURES],
                Data::Floats(links.values()),
            );
        }
    }
    let mut places = vec![0; graph.rows.len()];
    graph.rows.iter().zip(0..).for_each(|(&point, place)| places[point as usize] = place);
    let sources = |row| support.sources(row).chain(std::iter::repeat((0, 0.0))).take(Support::SOURCES);
    let (sources, weights) =
        (0..rows).flat_map(sources).map(|(point, weight)| (places[point as usize], weight)).unzip();
    add("sources".into(), &[rows, Support::SOURCES], Data::Indices(sources));
    add("weights".into(), &[rows, Support::SOURCES], Data::Floats(weights));
    inputs
}

/// The targets and features of one level's links of one kind.
fn links(graph: &mut Graph, kind: &str, level: usize, fan: usize) -> [Value; 2] {
    [
        graph.input(Some(&format!("{kind}{level}_targets")), INT64, &format!("level{level} {fan}")),
        graph.input(Some(&format!("{kind}{level}_features")), FLOAT, &format!("level{level} {fan} {EDGE_FEATURES}")),
    ]
}

pub(super) fn describe(graph: &mut Graph, settings: &LocalSettings) {
    let (mut states, mut within) = (Vec::new(), Vec::new());
    for level in 0..LEVELS {
        let name = |part: &str| format!("levels.{level}.{part}.");
        let features = graph.input(Some(&format!("features{level}")), FLOAT, &format!("level{level} {POINT_FEATURES}"));
        within.push(links(graph, "within", level, EDGES));
        let hidden = graph.linear_relu(features, &name("embed.0"));
        let mut state = graph.linear(hidden, &name("embed.1"));
        if let Some(&finer) = states.last() {
            let links = links(graph, "finer", level, DOWN_EDGES);
            state = round(graph, state, Some(finer), links, &name("from_finer.0"));
        }
        let down = |state, index| round(graph, state, None, within[level], &name(&format!("down.{index}")));
        states.push((0..settings.rounds_down[level]).fold(state, down));
    }
    for level in (0..LEVELS - 1).rev() {
        let name = |part: &str| format!("levels.{level}.{part}.");
        let links = links(graph, "coarser", level, UP_EDGES);
        let state = round(graph, states[level], Some(states[level + 1]), links, &name("from_coarser.0"));
        let up = |state, index| round(graph, state, None, within[level], &name(&format!("up.{index}")));
        states[level] = (0..settings.rounds_up[level]).fold(state, up);
    }
    let normalised = graph.norm(states[0], "head.norm.");
    let hidden = graph.linear_relu(normalised, "head.hidden.");
    let logits = graph.linear(hidden, "head.logits.");
    let both = graph.op("Sigmoid", &[logits]);
    let [sharp, boundary] = [0, 1].map(|column| graph.columns(both, column..column + 1));
    let sharp = unless_rim(graph, sharp, boundary);

    let shape = format!("rows {}", Support::SOURCES);
    let (sources, weights) = (graph.input(Some("sources"), INT64, &shape), graph.input(Some("weights"), FLOAT, &shape));
    for (name, column) in [("sharp_score", sharp), ("boundary_score", boundary)] {
        let values = graph.shaped("Squeeze", column, &[1]);
        let gathered = graph.op("Gather", &[values, sources]);
        let terms = graph.op("Mul", &[gathered, weights]);
        let blended = graph.reduce("Sum", terms, 1);
        graph.output(Some(name), blended, FLOAT, "rows");
    }
}

fn round(
    graph: &mut Graph,
    state: Value,
    source: Option<Value>,
    [targets, features]: [Value; 2],
    prefix: &str,
) -> Value {
    let name = |part: &str| format!("{prefix}{part}.");
    let x = graph.norm(state, &name("norm"));
    let source = source.map_or(x, |source| graph.norm(source, &name("source_norm")));
    let (own, theirs) = (graph.linear(x, &name("own")), graph.linear(source, &name("theirs")));
    let terms = [
        graph.shaped("Unsqueeze", own, &[1]),
        graph.op("Gather", &[theirs, targets]),
        graph.product(features, &name("along")),
    ];
    let sum = graph.op("Sum", &terms);
    let messages = graph.op("Relu", &[sum]);
    let pooled = ["Max", "Mean"].map(|kind| graph.reduce(kind, messages, 1));
    let heard = graph.join(&pooled);
    let terms = [graph.product(heard, &name("hear")), graph.linear(x, &name("recall"))];
    let sum = graph.op("Add", &terms);
    let hidden = graph.op("Relu", &[sum]);
    let update = graph.product(hidden, &name("update"));
    graph.op("Add", &[update, state])
}

fn unless_rim(graph: &mut Graph, sharp: Value, boundary: Value) -> Value {
    let rim = graph.by("Mul", boundary, RIM_WEIGHT);
    let squares = [sharp, rim].map(|score| graph.by("Pow", score, 2.0));
    let sum = graph.op("Add", &squares);
    let ratio = [graph.by("Pow", sharp, 3.0), graph.by("Add", sum, f32::MIN_POSITIVE)];
    graph.op("Div", &ratio)
}
