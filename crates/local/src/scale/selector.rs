//! A small network over a pyramid's cells, which says at what scale a cloud shows its surface, and where to look.
//!
//! `scripts/train/selector.py` trains it, and is its plain twin.

use std::sync::LazyLock;

use safetensors::SafeTensors;
use sfd_cloud::{KdTree, Point, vectorised};

use super::statistics::{Cells, describe};
use crate::level::Level;
use crate::{Error, Pyramid};

const WIDTH: usize = 16;
const HIDDEN: usize = 48;
const LAYERS: usize = 3;

/// A cell's features.
type State = [f32; WIDTH];

/// What the selector says about a cell.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    /// The spacing of its points, in the cloud's units.
    pub spacing: f64,
    /// How many times that must double before blur, noise and scan lines no longer hide the surface.
    pub doublings: f32,
    /// The logit of lying on no surface, as foliage, wires and stray points do.
    pub clutter: f32,
    /// The logit of lying near a crease or an open rim.
    pub feature: f32,
}

struct Selector {
    embed: Perceptron,
    layers: [Perceptron; LAYERS],
    head: Perceptron,
}

static SELECTOR: LazyLock<Selector> = LazyLock::new(|| {
    let bytes = include_bytes!("../../../../checkpoints/selector.safetensors");
    let tensors = SafeTensors::deserialize(bytes).expect("the built-in weights are whole");
    Selector {
        embed: Perceptron::read(&tensors, "embed"),
        layers: std::array::from_fn(|layer| Perceptron::read(&tensors, &format!("layers.{layer}"))),
        head: Perceptron::read(&tensors, "head"),
    }
});

/// A cloud's pyramid, and an estimate for each of its cells.
pub fn estimate(points: &[Point]) -> Result<(Pyramid, Cells<Estimate>), Error> {
    let Selector { embed, layers, head } = &*SELECTOR;
    let (pyramid, states, spacings) = describe(points, |statistics| embed.apply(statistics))?;
    let levels = &pyramid.levels[1..];
    let states = layers.iter().fold(states, |states, layer| pass_messages(layer, levels, &states));
    let estimates = levels.iter().zip(states).zip(spacings).map(|((level, states), spacings)| {
        level.map(|index| {
            let [doublings, clutter, feature, ..] = head.apply(&[states[index as usize]]);
            Estimate { spacing: spacings[index as usize], doublings, clutter, feature }
        })
    });
    let estimates = estimates.collect();
    Ok((pyramid, estimates))
}

/// Updates each cell from its neighbours, its children and its parent's neighbours.
fn pass_messages(layer: &Perceptron, levels: &[Level], states: &Cells<State>) -> Cells<State> {
    let around =
        |(level, states): (&Level, &Vec<State>)| level.map(|index| mean(states, &level.neighbours[index as usize]));
    let around: Cells<State> = levels.iter().zip(states).map(around).collect();
    let update = |(depth, level): (usize, &Level)| {
        level.map(|index| {
            let (mut own, parent) = (states[depth][index as usize], level.parents[index as usize]);
            let below = depth.checked_sub(1).map_or([0.0; WIDTH], |finer| mean(&states[finer], level.children(index)));
            let above = if parent == KdTree::ABSENT { [0.0; WIDTH] } else { around[depth + 1][parent as usize] };
            let change = layer.apply(&[own, around[depth][index as usize], below, above]);
            own.iter_mut().zip(change).for_each(|(own, change)| *own += change);
            own
        })
    };
    levels.iter().enumerate().map(update).collect()
}

fn mean(states: &[State], indices: &[u32]) -> State {
    vectorised(
        #[inline(always)]
        || {
            let (mut sum, share) = ([0.0; WIDTH], (indices.len() as f32).recip());
            for &index in indices {
                for (sum, value) in sum.iter_mut().zip(&states[index as usize]) {
                    *sum += value * share;
                }
            }
            sum
        },
    )
}

/// Two linear layers with a ReLU between. Each matrix is `[inputs, outputs]`, with its bias as a last row.
struct Perceptron {
    first: Vec<Weights<HIDDEN>>,
    second: Vec<Weights<WIDTH>>,
}

/// A matrix's row, placed so that no load crosses a cache line.
#[repr(align(64))]
struct Weights<const N: usize>([f32; N]);

impl Perceptron {
    fn read(tensors: &SafeTensors, name: &str) -> Self {
        fn matrix<const N: usize>(tensors: &SafeTensors, name: String) -> Vec<Weights<N>> {
            let tensor = tensors.tensor(&name).expect("the built-in weights are whole");
            let rows = tensor.data().as_chunks().0.as_chunks().0.iter();
            rows.map(|row| Weights(row.map(f32::from_le_bytes))).collect()
        }
        Self { first: matrix(tensors, format!("{name}.first")), second: matrix(tensors, format!("{name}.second")) }
    }

    fn apply(&self, inputs: &[State]) -> State {
        vectorised(
            #[inline(always)]
            || {
                let mut hidden = linear(inputs.as_flattened(), &self.first);
                for value in &mut hidden {
                    *value = if *value > 0.0 { *value } else { 0.0 };
                }
                linear(&hidden, &self.second)
            },
        )
    }
}

/// Takes four inputs at a time, so that one sum need not wait for another.
#[inline(always)]
#[expect(clippy::needless_range_loop, reason = "indices of a fixed range vectorise")]
fn linear<const N: usize>(inputs: &[f32], weights: &[Weights<N>]) -> [f32; N] {
    let mut sums = [weights[inputs.len()].0, [0.0; N], [0.0; N], [0.0; N]];
    for (inputs, weights) in inputs.as_chunks::<4>().0.iter().zip(weights.as_chunks::<4>().0) {
        for part in 0..4 {
            for output in 0..N {
                sums[part][output] = inputs[part].mul_add(weights[part].0[output], sums[part][output]);
            }
        }
    }
    let [mut a, b, c, d] = sums;
    for output in 0..N {
        a[output] = (a[output] + b[output]) + (c[output] + d[output]);
    }
    a
}
