//! Message passing: a message along each edge, aggregated at once so that it is never stored.
//!
//! A node has a thread for each of its vectors, which also takes every sixteenth column. For the backward pass it
//! keeps one word a column, its route: a bit for each message that passed the ReLU, and above those the largest's number.

use std::sync::mpsc::channel;

use burn::tensor::Tensor;
use cubecl::prelude::*;

use super::launch::{Grid, THREADS, launch};
use super::linear::clip;
use super::matrix::Matrix;
use super::sums::add_up;
use super::tiles::Quad;
use crate::indices::Edges;
use crate::types::{Aggregated, EDGE_FEATURES, EDGE_VALUES, SHORTEST, VECTORS};

/// The nodes of a cube.
const NODES: usize = THREADS / VECTORS;
const WINNER_SHIFT: u32 = Edges::MAX_DEGREE as u32;
const QUADS: usize = EDGE_VALUES / 4;
/// A node's quads in shared memory. The spare one keeps neighbouring nodes in different banks.
const LINE: usize = Edges::MAX_DEGREE * QUADS + 1;

pub fn messages(inputs: [Tensor<2>; 5], edges: &Edges, first: usize) -> Aggregated {
    let [own, own_vectors, source, source_vectors, weight] = inputs.each_ref().map(Matrix::of);
    let (gpu, nodes, width, sources, edges) = (own.gpu.clone(), own.rows, own.width, source.rows, edges.clone());
    assert_eq!((first, nodes * edges.degree), (0, edges.values.len()), "a GPU takes all nodes at once");
    let (scalars, vectors, routes) = (gpu.empty(nodes, 2 * width + VECTORS), own_vectors.like(), own.like());
    let (grid, indices) = (Grid::of(nodes.div_ceil(NODES), edges.degree), edges.sources.clone());
    let graph = {
        let gpu = gpu.clone();
        move || GraphLaunch::new(gpu.resident(&edges.values), edges.unit, edges.degree, nodes, width)
    };
    launch!(
        gpu,
        grid,
        aggregate(
            graph(),
            gpu.resident(&indices.rows),
            own.arg(),
            own_vectors.arg(),
            source.arg(),
            source_vectors.arg(),
            weight.arg(),
            scalars.arg(),
            vectors.arg(),
            routes.arg(),
        )
    );

    // A node of Burn's graph has one output. So the vectors count as made from the scalars, and hand their gradient over.
    let ((sender, receiver), kept_vectors) = (channel(), vectors.clone());
    let scalars = scalars.record(inputs, move |gradient, _| {
        let zeros = |_| gpu.matrix(&vec![0.0; kept_vectors.count()], kept_vectors.width);
        let of_vectors: Matrix = receiver.try_recv().unwrap_or_else(zeros);
        let [of_own, of_own_vectors, pulls] = [width, 3 * VECTORS, 3 * VECTORS].map(|width| gpu.empty(nodes, width));
        let blocks = gpu.empty(grid.cubes, EDGE_FEATURES * width);
        launch!(
            gpu,
            grid,
            node_gradients(
                graph(),
                routes.arg(),
                kept_vectors.arg(),
                gradient.arg(),
                of_vectors.arg(),
                pulls.arg(),
                of_own.arg(),
                of_own_vectors.arg(),
                blocks.arg(),
            )
        );
        let (spans, places) = indices.reversed();
        let [of_source, of_source_vectors] = [width, 3 * VECTORS].map(|width| gpu.empty(sources, width));
        launch!(
            gpu,
            Grid::of(sources.div_ceil(NODES), spans.longest()),
            source_gradients(
                graph(),
                gpu.resident(&spans.starts),
                gpu.resident(places),
                routes.arg(),
                gradient.arg(),
                pulls.arg(),
                of_source.arg(),
                of_source_vectors.arg(),
                sources,
                spans.count(),
            )
        );
        let [of_weight, _] = add_up(&blocks, EDGE_FEATURES, width);
        [of_own, of_own_vectors, of_source, of_source_vectors, of_weight].map(Some)
    });
    let vectors = vectors.record([scalars.clone()], move |gradient, _| {
        sender.send(gradient).expect("the scalars' rule runs later");
        [None]
    });
    Aggregated { scalars, vectors }
}

#[derive(CubeType, CubeLaunch)]
struct Graph {
    /// Two of an edge's values a word.
    values: Box<[u32]>,
    unit: f32,
    degree: usize,
    nodes: usize,
    width: usize,
}

/// Number `index` of all edges' values.
#[cube]
fn edge_value(graph: &Graph, index: usize) -> f32 {
    let bits = (graph.values[index / 2] >> (index % 2 * 16) as u32) & 0xffffu32;
    ((bits ^ 0x8000u32) as f32 - 32768.0) * graph.unit
}

/// The edges of the cube's nodes, decoded once for all columns. Those beyond the last node are zeros.
#[cube]
fn stage_edges(graph: &Graph) -> Shared<[Quad]> {
    let mut staged = Shared::<[Quad]>::new_slice(comptime![NODES * LINE]);
    let node = ABSOLUTE_POS / VECTORS;
    for quad in range_stepped(ABSOLUTE_POS % VECTORS, graph.degree * QUADS, VECTORS) {
        let mut decoded = Quad::new(0.0f32);
        if node < graph.nodes {
            #[unroll]
            for index in 0..4usize {
                decoded.insert(index, edge_value(graph, node * graph.degree * EDGE_VALUES + 4 * quad + index));
            }
        }
        staged[UNIT_POS as usize / VECTORS * LINE + quad] = decoded;
    }
    sync_cube();
    staged
}

/// The values of one of the edges into the thread's node.
#[cube]
fn staged_edge(staged: &Shared<[Quad]>, edge: usize) -> Array<f32> {
    let mut values = Array::<f32>::new(EDGE_VALUES);
    #[unroll]
    for quad in 0..QUADS {
        let four = staged[UNIT_POS as usize / VECTORS * LINE + edge * QUADS + quad];
        #[unroll]
        for index in 0..4usize {
            values[4 * quad + index] = four.extract(index);
        }
    }
    values
}

/// The thread's vector of `node`.
#[cube]
fn read_vector(vectors: &[f32], node: usize) -> Array<f32> {
    let mut vector = Array::<f32>::new(3usize);
    #[unroll]
    for axis in 0..3usize {
        vector[axis] = vectors[vector_index(node, axis)];
    }
    vector
}

#[cube]
fn vector_index(node: usize, axis: usize) -> usize {
    (3 * node + axis) * VECTORS + ABSOLUTE_POS % VECTORS
}

#[cube]
fn length(vector: &Array<f32>) -> f32 {
    (vector[0] * vector[0] + vector[1] * vector[1] + vector[2] * vector[2] + SHORTEST * SHORTEST).sqrt()
}

#[cube(launch, create_dummy_kernel)]
fn aggregate(
    graph: &Graph,
    sources: &[u32],
    own: &[f32],
    own_vectors: &[f32],
    source: &[f32],
    source_vectors: &[f32],
    weight: &[f32],
    scalars: &mut [f32],
    vectors: &mut [f32],
    routes: &mut [u32],
) {
    let staged = stage_edges(graph);
    let node = ABSOLUTE_POS / VECTORS;
    if node < graph.nodes {
        let width = graph.width;
        let row = node * (2 * width + VECTORS);
        let share = 1.0 / graph.degree as f32;
        let own_vector = read_vector(own_vectors, node);
        let mut vector = Array::<f32>::new(3usize);
        for column in range_stepped(ABSOLUTE_POS % VECTORS, width, VECTORS) {
            let mut along = Array::<f32>::new(EDGE_FEATURES);
            #[unroll]
            for feature in 0..EDGE_FEATURES {
                along[feature] = weight[feature * width + column];
            }
            let base = own[node * width + column];
            let mut largest = 0.0f32;
            let mut sum = 0.0f32;
            let mut passed = 0u32;
            let mut winner = 0u32;
            for edge in 0..graph.degree {
                let from = sources[node * graph.degree + edge] as usize;
                let values = staged_edge(&staged, edge);
                let mut message = base + source[from * width + column];
                #[unroll]
                for feature in 0..EDGE_FEATURES {
                    message = fma(along[feature], values[feature], message);
                }
                if column < VECTORS {
                    let source_vector = read_vector(source_vectors, from);
                    #[unroll]
                    for axis in 0..3usize {
                        message += (own_vector[axis] + source_vector[axis]) * values[EDGE_FEATURES + axis];
                    }
                    #[unroll]
                    for axis in 0..3usize {
                        vector[axis] += clip(message, 0.0f32) * values[EDGE_FEATURES + axis] + source_vector[axis];
                    }
                }
                sum += clip(message, 0.0f32);
                passed |= select(message > 0.0, 1u32, 0u32) << edge as u32;
                if message > largest {
                    largest = message;
                    winner = edge as u32;
                }
            }
            scalars[row + column] = largest;
            scalars[row + width + column] = sum * share;
            routes[node * width + column] = passed | (winner << WINNER_SHIFT);
        }
        #[unroll]
        for axis in 0..3usize {
            vector[axis] = vector[axis] * share + own_vector[axis];
            vectors[vector_index(node, axis)] = vector[axis];
        }
        scalars[row + 2 * width + ABSOLUTE_POS % VECTORS] = length(&vector);
    }
}

/// What the messages into one column of a node get back from its aggregates.
#[derive(CubeType)]
struct Upstream {
    route: u32,
    of_largest: f32,
    of_each: f32,
}

#[cube]
impl Upstream {
    fn at(graph: &Graph, routes: &[u32], gradient: &[f32], node: usize, column: usize) -> Upstream {
        let row = node * (2 * graph.width + VECTORS);
        Upstream {
            route: routes[node * graph.width + column],
            of_largest: gradient[row + column],
            of_each: gradient[row + graph.width + column] / graph.degree as f32,
        }
    }

    /// The gradient of an edge's message before its ReLU, given what the message gets back from the node's vector.
    fn of_message(&self, edge: usize, through_vector: f32) -> f32 {
        let of_largest = select(self.route >> WINNER_SHIFT == edge as u32, self.of_largest, 0.0f32);
        select((self.route >> edge as u32) & 1u32 == 1u32, self.of_each + of_largest + through_vector, 0.0f32)
    }
}

/// `pulls` gets the gradient of each term of a vector's mean, and `blocks` each cube's term of the weight's gradient.
#[cube(launch, create_dummy_kernel)]
fn node_gradients(
    graph: &Graph,
    routes: &[u32],
    vectors: &[f32],
    gradient: &[f32],
    of_vectors: &[f32],
    pulls: &mut [f32],
    of_own: &mut [f32],
    of_own_vectors: &mut [f32],
    blocks: &mut [f32],
) {
    let staged = stage_edges(graph);
    let mut terms = Shared::<[f32]>::new_slice(comptime![EDGE_FEATURES * THREADS]);
    let unit = UNIT_POS as usize;
    let lane = unit % VECTORS;
    let width = graph.width;
    let is_inside = ABSOLUTE_POS / VECTORS < graph.nodes;
    let node = select(is_inside, ABSOLUTE_POS / VECTORS, 0usize);

    let vector = read_vector(vectors, node);
    let of_length = gradient[node * (2 * width + VECTORS) + 2 * width + lane] / length(&vector);
    let mut of_vector = read_vector(of_vectors, node);
    let mut pull = Array::<f32>::new(3usize);
    #[unroll]
    for axis in 0..3usize {
        of_vector[axis] += of_length * vector[axis];
        pull[axis] = of_vector[axis] / graph.degree as f32;
    }
    for run in 0..width / VECTORS {
        let column = run * VECTORS + lane;
        let upstream = Upstream::at(graph, routes, gradient, node, column);
        let mut of_weight = Array::<f32>::new(EDGE_FEATURES);
        #[unroll]
        for feature in 0..EDGE_FEATURES {
            of_weight[feature] = 0.0;
        }
        let mut sum = 0.0f32;
        for edge in 0..graph.degree {
            let values = staged_edge(&staged, edge);
            let mut through_vector = 0.0f32;
            #[unroll]
            for axis in 0..3usize {
                through_vector += pull[axis] * values[EDGE_FEATURES + axis];
            }
            let of_message = upstream.of_message(edge, select(run == 0, through_vector, 0.0f32));
            sum += of_message;
            #[unroll]
            for feature in 0..EDGE_FEATURES {
                of_weight[feature] = fma(of_message, values[feature], of_weight[feature]);
            }
            #[unroll]
            for axis in 0..3usize {
                of_vector[axis] += select(run == 0, of_message, 0.0f32) * values[EDGE_FEATURES + axis];
            }
        }
        if is_inside {
            of_own[node * width + column] = sum;
        }
        #[unroll]
        for feature in 0..EDGE_FEATURES {
            terms[feature * THREADS + unit] = of_weight[feature];
        }
        sync_cube();
        let feature = unit / VECTORS;
        if feature < EDGE_FEATURES && CUBE_POS * NODES < graph.nodes {
            let mut total = 0.0f32;
            #[unroll]
            for other in 0..NODES {
                total += terms[feature * THREADS + other * VECTORS + lane];
            }
            blocks[(CUBE_POS * EDGE_FEATURES + feature) * width + column] = total;
        }
        sync_cube();
    }
    if is_inside {
        #[unroll]
        for axis in 0..3usize {
            pulls[vector_index(node, axis)] = pull[axis];
            of_own_vectors[vector_index(node, axis)] = of_vector[axis];
        }
    }
}

/// A source goes through the edges that leave it, of which the first `listed` sources have lists.
#[cube(launch, create_dummy_kernel)]
fn source_gradients(
    graph: &Graph,
    starts: &[u32],
    places: &[u32],
    routes: &[u32],
    gradient: &[f32],
    pulls: &[f32],
    of_source: &mut [f32],
    of_source_vectors: &mut [f32],
    sources: usize,
    listed: usize,
) {
    let source = ABSOLUTE_POS / VECTORS;
    if source < sources {
        let mut of_vector = Array::<f32>::new(3usize);
        for column in range_stepped(ABSOLUTE_POS % VECTORS, graph.width, VECTORS) {
            let mut sum = 0.0f32;
            for entry in starts[source.min(listed)] as usize..starts[(source + 1).min(listed)] as usize {
                let place = places[entry] as usize;
                let node = place / graph.degree;
                let upstream = Upstream::at(graph, routes, gradient, node, column);
                if column < VECTORS {
                    let pull = read_vector(pulls, node);
                    let mut step = Array::<f32>::new(3usize);
                    let mut through_vector = 0.0f32;
                    #[unroll]
                    for axis in 0..3usize {
                        step[axis] = edge_value(graph, place * EDGE_VALUES + EDGE_FEATURES + axis);
                        through_vector += pull[axis] * step[axis];
                    }
                    let of_message = upstream.of_message(place % graph.degree, through_vector);
                    sum += of_message;
                    #[unroll]
                    for axis in 0..3usize {
                        of_vector[axis] += pull[axis] + of_message * step[axis];
                    }
                } else {
                    sum += upstream.of_message(place % graph.degree, 0.0f32);
                }
            }
            of_source[source * graph.width + column] = sum;
        }
        #[unroll]
        for axis in 0..3usize {
            of_source_vectors[vector_index(source, axis)] = of_vector[axis];
        }
    }
}
