//! A small network over a pyramid's cells, which says at what scale a cloud shows its surface, and where to look.
//!
//! `scripts/train/selector.py` trains it, and is its plain twin.

use std::sync::LazyLock;

use rayon::prelude::*;
use safetensors::SafeTensors;
use sfd_cloud::simd::{COLUMNS, Lanes, Line, OnLanes, Simd, ZERO};
use sfd_cloud::{KdTree, Point, with_simd};

use super::statistics::{Cells, describe};
use crate::level::Level;
use crate::{Error, Pyramid, TASK};

/// The hidden layers' width, in runs of 16.
const HIDDEN: usize = 3;
const LAYERS: usize = 3;
/// The cells that share one reading of the weights.
const CELLS: usize = 4;

/// A cell's features.
type State = Lanes;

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
    /// In spacings. Thin walls and fine detail are none.
    pub noise: f32,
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
    let (pyramid, mut states, spacings) = describe(points, |statistics| embed.apply(statistics))?;
    let levels = &pyramid.levels[1..];
    let mut around: Cells<State> = states.iter().map(|states| bytemuck::zeroed_vec(states.len())).collect();
    layers.iter().for_each(|layer| pass_messages(layer, levels, &mut states, &mut around));
    drop(around);
    let estimates = levels.iter().zip(states).zip(spacings).map(|((level, states), spacings)| {
        level.map(|index| {
            let [doublings, clutter, feature, noise, ..] = head.apply(&[states[index as usize]]);
            Estimate { spacing: spacings[index as usize], doublings, clutter, feature, noise }
        })
    });
    let estimates = estimates.collect();
    Ok((pyramid, estimates))
}

/// Updates each cell from its neighbours, its children and its parent's neighbours. `around` is room for the first.
fn pass_messages(layer: &Perceptron, levels: &[Level], states: &mut Cells<State>, around: &mut Cells<State>) {
    // From the top down, so that a cell's children still have their old states.
    for (depth, level) in levels.iter().enumerate().rev() {
        let (finer, [states, ..]) = states.split_at_mut(depth) else { unreachable!("each level has states") };
        let cells = around[depth].par_iter_mut().zip(&level.neighbours).with_min_len(TASK);
        cells.for_each(|(around, neighbours)| *around = with_simd!(|simd| mean(simd, states, neighbours)));
        states.par_chunks_mut(TASK).enumerate().for_each(|(task, states)| {
            with_simd!(|simd| {
                for (first, states) in (task * TASK..).step_by(CELLS).zip(states.chunks_mut(CELLS)) {
                    let mut inputs = [[ZERO; 4]; CELLS];
                    for ((inputs, &own), index) in inputs.iter_mut().zip(&*states).zip(first..) {
                        let (parent, children) = (level.parents[index], level.children(index as u32));
                        let below = if let Some(finer) = finer.last() { mean(simd, finer, children) } else { ZERO };
                        let above = if parent == KdTree::ABSENT { ZERO } else { around[depth + 1][parent as usize] };
                        *inputs = [own, around[depth][index], below, above];
                    }
                    for (own, change) in states.iter_mut().zip(layer.forward(simd, &inputs)) {
                        *own = simd.plus(*own, change);
                    }
                }
            })
        });
    }
}

#[inline(always)]
fn mean(simd: impl Simd, states: &[State], indices: &[u32]) -> State {
    let mut sum = ZERO;
    for &index in indices {
        sum = simd.plus(sum, states[index as usize]);
    }
    simd.fused(sum, (indices.len().max(1) as f32).recip(), ZERO)
}

/// Two linear layers with a ReLU between. Each matrix is `[inputs, outputs]`, with its bias as a last row.
struct Perceptron {
    first: Vec<[Line; HIDDEN]>,
    second: Vec<[Line; 1]>,
}

impl Perceptron {
    fn read(tensors: &SafeTensors, name: &str) -> Self {
        fn matrix<const RUNS: usize>(tensors: &SafeTensors, name: String) -> Vec<[Line; RUNS]> {
            let tensor = tensors.tensor(&name).expect("the built-in weights are whole");
            let rows = tensor.data().as_chunks().0.as_chunks::<COLUMNS>().0.as_chunks().0.iter();
            rows.map(|row| row.map(|run| Line(run.map(f32::from_le_bytes)))).collect()
        }
        Self { first: matrix(tensors, format!("{name}.first")), second: matrix(tensors, format!("{name}.second")) }
    }

    fn apply<const N: usize>(&self, inputs: &[State; N]) -> State {
        with_simd!(|simd| self.forward(simd, std::array::from_ref(inputs))[0])
    }

    /// For each of a few cells.
    #[inline(always)]
    fn forward<const N: usize, const ROWS: usize>(
        &self,
        simd: impl Simd,
        inputs: &[[State; N]; ROWS],
    ) -> [State; ROWS] {
        let mut hidden = linear::<N, HIDDEN, 2, ROWS>(simd, inputs, &self.first);
        for run in hidden.as_flattened_mut() {
            *run = simd.larger(*run, ZERO);
        }
        linear::<HIDDEN, 1, 6, ROWS>(simd, &hidden, &self.second).map(|[state]| state)
    }
}

/// Takes several inputs at a time, so that one sum need not wait for another.
#[inline(always)]
fn linear<const N: usize, const RUNS: usize, const AT_ONCE: usize, const ROWS: usize>(
    simd: impl Simd,
    inputs: &[[Lanes; N]; ROWS],
    weights: &[[Line; RUNS]],
) -> [[Lanes; RUNS]; ROWS] {
    let (mut sums, (weights, bias)) = ([[[ZERO; RUNS]; AT_ONCE]; ROWS], weights.split_at(N * COLUMNS));
    for (step, weights) in weights.as_chunks::<AT_ONCE>().0.iter().enumerate() {
        for part in 0..AT_ONCE {
            for (sums, inputs) in sums.iter_mut().zip(inputs) {
                for run in 0..RUNS {
                    sums[part][run] =
                        simd.fused(weights[part][run].0, inputs.as_flattened()[step * AT_ONCE + part], sums[part][run]);
                }
            }
        }
    }
    let mut outputs = [[ZERO; RUNS]; ROWS];
    for (outputs, sums) in outputs.iter_mut().zip(&sums) {
        for (run, output) in outputs.iter_mut().enumerate() {
            *output = bias[0][run].0;
            for part in sums {
                *output = simd.plus(*output, part[run]);
            }
        }
    }
    outputs
}
