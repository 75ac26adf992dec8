//! Values on a cubic lattice.

use rayon::prelude::*;

use crate::Vector;

/// A value at each node of a lattice, with x running fastest.
#[derive(Clone, Debug)]
pub struct Grid<T> {
    /// The first node.
    pub origin: Vector,
    /// From one node to the next.
    pub step: f64,
    /// The nodes along each axis.
    pub shape: [usize; 3],
    /// One a node.
    pub values: Vec<T>,
}

impl<T: Copy + Send + Sync> Grid<T> {
    /// The `value` of each node's place, on a lattice that covers a box.
    pub fn over([low, high]: [Vector; 2], step: f64, value: impl Fn(Vector) -> T + Sync) -> Self {
        let shape = [0, 1, 2].map(|axis| ((high[axis] - low[axis]) / step).ceil().max(1.0) as usize + 1);
        let empty = Grid { origin: low, step, shape, values: Vec::<()>::new() };
        empty.with(|node| value(empty.place(node)))
    }

    /// The same lattice with the `value` of each node's number.
    pub fn with<U: Send>(&self, value: impl Fn(usize) -> U + Sync + Send) -> Grid<U> {
        self.holding((0..self.shape.iter().product()).into_par_iter().with_min_len(1024).map(value).collect())
    }

    /// The same lattice with other values.
    pub fn holding<U>(&self, values: Vec<U>) -> Grid<U> {
        Grid { origin: self.origin, step: self.step, shape: self.shape, values }
    }

    /// Where a node is.
    pub fn place(&self, node: usize) -> Vector {
        self.origin + Vector::from(self.indices(node).map(|index| index as f64)) * self.step
    }

    pub(crate) fn indices(&self, node: usize) -> [usize; 3] {
        [node % self.shape[0], node / self.shape[0] % self.shape[1], node / (self.shape[0] * self.shape[1])]
    }

    pub(crate) fn strides(&self) -> [usize; 3] {
        [1, self.shape[0], self.shape[0] * self.shape[1]]
    }

    /// Whether a node is on the lattice's outside.
    pub(crate) fn is_outermost(&self, node: usize) -> bool {
        self.indices(node).iter().zip(self.shape).any(|(&index, count)| index == 0 || index == count - 1)
    }

    /// The up to six nodes next to one.
    pub(crate) fn neighbours(&self, node: usize) -> impl Iterator<Item = usize> + use<T> {
        let (indices, strides, shape) = (self.indices(node), self.strides(), self.shape);
        (0..6).filter_map(move |way| match (way / 2, way % 2) {
            (axis, 0) => (indices[axis] > 0).then(|| node - strides[axis]),
            (axis, _) => (indices[axis] + 1 < shape[axis]).then(|| node + strides[axis]),
        })
    }

    /// The node nearest to a place.
    pub(crate) fn node(&self, at: Vector) -> usize {
        let index =
            |axis: usize| (((at[axis] - self.origin[axis]) / self.step + 0.5) as usize).min(self.shape[axis] - 1);
        (index(2) * self.shape[1] + index(1)) * self.shape[0] + index(0)
    }

    /// The eight nodes around a place, with their trilinear weights.
    fn corners(&self, at: Vector) -> [(usize, f32); 8] {
        let scaled = [0, 1, 2].map(|i| ((at[i] - self.origin[i]) / self.step).clamp(0.0, self.shape[i] as f64 - 1.001));
        let strides = self.strides();
        std::array::from_fn(|corner| {
            (0..3).fold((0, 1.0), |(node, weight), axis| {
                let (index, upper) = (scaled[axis] as usize, corner >> axis & 1);
                let part = (scaled[axis] - index as f64) as f32;
                (node + (index + upper) * strides[axis], weight * if upper == 1 { part } else { 1.0 - part })
            })
        })
    }

    /// Calls `visit` with each node and the one before it, in one of six ways: -x, +x, -y and so on, where it is from.
    pub(crate) fn sweep(&mut self, way: usize, mut visit: impl FnMut(&mut Self, usize, usize)) {
        let (stride, count) = (self.strides()[way / 2], self.shape[way / 2]);
        for start in (0..self.values.len()).step_by(stride * count) {
            for i in stride..stride * count {
                let node = if way.is_multiple_of(2) { start + i } else { start + stride * count - 1 - i };
                visit(self, node, if way.is_multiple_of(2) { node - stride } else { node + stride });
            }
        }
    }
}

impl Grid<f32> {
    /// Interpolated.
    pub fn at(&self, at: Vector) -> f32 {
        self.corners(at).iter().map(|&(node, weight)| weight * self.values[node]).sum()
    }
}

impl<const N: usize> Grid<[f32; N]> {
    /// Interpolated.
    pub(crate) fn each_at(&self, at: Vector) -> [f32; N] {
        let mut sums = [0.0; N];
        for (node, weight) in self.corners(at) {
            sums.iter_mut().zip(&self.values[node]).for_each(|(sum, value)| *sum += weight * value);
        }
        sums
    }

    /// Smoothed exponentially, over about a `length`.
    pub(crate) fn blurred(&self, length: f64) -> Self {
        let (mut blurred, kept) = (self.clone(), (-self.step / length).exp() as f32);
        for way in 0..6 {
            blurred.sweep(way, |Self { values, .. }, node, before| {
                values[node] = std::array::from_fn(|i| (1.0 - kept) * values[node][i] + kept * values[before][i]);
            });
        }
        blurred
    }
}
