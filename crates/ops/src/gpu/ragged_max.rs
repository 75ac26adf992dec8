//! The maximum over groups of unequal size. A thread has one column of one group.

use burn::tensor::Tensor;
use cubecl::prelude::*;

use super::launch::{Grid, launch};
use super::matrix::Matrix;
use crate::indices::Spans;

pub fn ragged_max(input: Tensor<2>, groups: &Spans) -> Tensor<2> {
    let (x, starts, count) = (Matrix::of(&input), groups.starts.clone(), groups.count());
    let (gpu, rows, width) = (x.gpu.clone(), x.rows, x.width);
    let [output, winners] = [(); 2].map(|()| gpu.empty(count, width));
    let grid = Grid { longest_loop: groups.longest(), ..Grid::each(output.count()) };
    launch!(gpu, grid, group_max(x.arg(), gpu.resident(&starts), output.arg(), winners.arg(), count, width));
    output.record([input], move |gradient, _| {
        let of_x = gpu.empty(rows, width);
        launch!(
            gpu,
            grid,
            group_max_backward(gradient.arg(), gpu.resident(&starts), winners.arg(), of_x.arg(), count, width)
        );
        [Some(of_x)]
    })
}

#[cube(launch, create_dummy_kernel)]
fn group_max(x: &[f32], starts: &[u32], output: &mut [f32], winners: &mut [u32], groups: usize, width: usize) {
    let group = ABSOLUTE_POS / width;
    let column = ABSOLUTE_POS % width;
    if group < groups {
        let mut winner = starts[group];
        let mut largest = x[winner as usize * width + column];
        for row in starts[group] + 1..starts[group + 1] {
            let value = x[row as usize * width + column];
            if value > largest {
                largest = value;
                winner = row;
            }
        }
        output[ABSOLUTE_POS] = largest;
        winners[ABSOLUTE_POS] = winner;
    }
}

#[cube(launch, create_dummy_kernel)]
fn group_max_backward(
    gradient: &[f32],
    starts: &[u32],
    winners: &[u32],
    of_x: &mut [f32],
    groups: usize,
    width: usize,
) {
    let group = ABSOLUTE_POS / width;
    if group < groups {
        let winner = winners[ABSOLUTE_POS];
        let share = gradient[ABSOLUTE_POS];
        for row in starts[group]..starts[group + 1] {
            of_x[row as usize * width + ABSOLUTE_POS % width] = select(row == winner, share, 0.0f32);
        }
    }
}
