//! Message passing: a message along each edge, aggregated at once so that it is never stored.

mod backward;
mod forward;
mod sender;

use burn::prelude::*;

use super::columns::columns;
use super::kernel::{self, Kernel};
use super::matrix::{Matrix, View};
use crate::indices::Edges;
use crate::types::{Aggregated, VECTORS};
use sender::Sender;

pub fn messages(inputs: [Tensor<2>; 5], edges: &Edges, first: usize) -> Aggregated {
    let scalars = 2 * inputs[0].dims()[1] + VECTORS;
    let both = kernel::run(Messages { edges: edges.clone(), first }, inputs);
    Aggregated { scalars: columns(both.clone(), 0..scalars), vectors: columns(both, scalars..scalars + 3 * VECTORS) }
}

/// Its output is the scalars and the vectors, side by side.
struct Messages {
    edges: Edges,
    first: usize,
}

impl Kernel<5> for Messages {
    fn forward(&self, inputs: [View; 5]) -> Matrix {
        Sender::new(&self.edges, self.first, inputs).forward()
    }

    fn backward(&self, inputs: [View; 5], output: View, gradient: View) -> [Matrix; 5] {
        Sender::new(&self.edges, self.first, inputs).backward(inputs, [output, gradient])
    }
}
