//! Many tensors in one buffer, so that one launch can work on them all.

use burn::tensor::Tensor;
use cubecl::prelude::*;

use super::launch::{Grid, launch};
use super::matrix::Matrix;

/// Each tensor begins at a multiple of this many values, as a buffer that is bound on its own must.
const ALIGNMENT: usize = 128;
/// The tensors that one launch copies. Metal binds at most 31 buffers.
const GROUP: usize = 24;

/// Where some tensors lie in a buffer. What lies between them means nothing.
pub struct Layout {
    /// Each one's first value and shape.
    pub tensors: Vec<(usize, [usize; 2])>,
    length: usize,
}

impl Layout {
    pub fn of<'a>(tensors: impl Iterator<Item = &'a Tensor<2>>) -> Self {
        let mut layout = Self { tensors: Vec::new(), length: 0 };
        for [rows, width] in tensors.map(Tensor::dims) {
            layout.tensors.push((layout.length, [rows, width]));
            layout.length += (rows * width).next_multiple_of(ALIGNMENT);
        }
        layout
    }

    /// The buffer that holds `tensors`: the one that they were split from, or else a copy.
    pub fn join<'a>(&self, tensors: impl Iterator<Item = &'a Tensor<2>>) -> Matrix {
        let parts: Vec<Matrix> = tensors.map(Matrix::of).collect();
        assert!(parts.iter().map(|part| [part.rows, part.width]).eq(self.tensors.iter().map(|tensor| tensor.1)));
        let (first, gpu) = (&parts[0], &parts[0].gpu);
        let offset = |part: &Matrix| part.handle.offset_start.unwrap_or(0) as usize;
        let is_in_place = |(part, &(start, _)): (&Matrix, &(usize, _))| {
            part.handle.memory.descriptor().id == first.handle.memory.descriptor().id && offset(part) == 4 * start
        };
        if first.handle.size() >= 4 * self.length as u64 && parts.iter().zip(&self.tensors).all(is_in_place) {
            let mut handle = first.handle.clone();
            handle.offset_end = Some(handle.size() - 4 * self.length as u64);
            return Matrix { gpu: gpu.clone(), handle, rows: 1, width: self.length };
        }

        let whole = gpu.empty(1, self.length);
        let group = GROUP.min(gpu.client.properties().hardware.max_bindings as usize - 1);
        for (parts, places) in parts.chunks(group).zip(self.tensors.chunks(group)) {
            let (first, last) = (places[0].0, places.len() - 1);
            // The last group is filled up with its last tensor, so that one kernel serves all.
            let arguments = || {
                let mut arguments = SequenceArg::new();
                for index in (0..group).map(|index| index.min(last)) {
                    arguments.push(PartLaunch::new(parts[index].arg(), places[index].0, parts[index].count()));
                }
                arguments
            };
            let grid = Grid::each(places[last].0 + parts[last].count() - first);
            launch!(gpu, grid, copy_parts(arguments(), whole.arg(), first));
        }
        whole
    }

    /// The tensors in `whole`, sharing its memory.
    pub fn split(&self, whole: &Matrix) -> impl Iterator<Item = Tensor<2>> {
        self.tensors.iter().map(|&(start, [rows, width])| {
            let after = self.length - start - rows * width;
            let handle = whole.handle.clone().offset_start(4 * start as u64).offset_end(4 * after as u64);
            Matrix { gpu: whole.gpu.clone(), handle, rows, width }.tensor()
        })
    }
}

#[derive(CubeType, CubeLaunch)]
struct Part {
    values: Box<[f32]>,
    start: usize,
    count: usize,
}

#[cube(launch, create_dummy_kernel)]
fn copy_parts(parts: &Sequence<Part>, whole: &mut [f32], first: usize) {
    let at = first + ABSOLUTE_POS;
    #[unroll]
    for index in 0..parts.len() {
        let part = &parts[index];
        if at >= part.start && at < part.start + part.count {
            whole[at] = part.values[at - part.start];
        }
    }
}
