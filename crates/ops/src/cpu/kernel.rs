//! Runs a fused CPU kernel as one node of Burn's autodiff graph.

use burn::backend::{Flex, tensor::FloatTensor};
use burn::prelude::*;

use super::matrix::{Matrix, View};
use crate::autodiff::record;

/// A differentiable function of `N` matrices.
pub trait Kernel<const N: usize>: Send + Sync + 'static {
    fn forward(&self, inputs: [View; N]) -> Matrix;

    /// The gradient of each input, given that of the output.
    fn backward(&self, inputs: [View; N], output: View, gradient: View) -> [Matrix; N];
}

/// Applies `kernel`, recording it for the backward pass if any input is recorded.
pub fn run<const N: usize>(kernel: impl Kernel<N>, inputs: [Tensor<2>; N]) -> Tensor<2> {
    let buffers = inputs.each_ref().map(Buffer::of);
    let output = Buffer::from(kernel.forward(buffers.each_ref().map(Buffer::view)));
    let result = output.0.clone();
    let rule = move |gradient: FloatTensor<Flex>, _| {
        let gradient = Buffer(gradient.to_contiguous());
        let results = kernel.backward(buffers.each_ref().map(Buffer::view), output.view(), gradient.view());
        results.map(|result| Some(Buffer::from(result).0))
    };
    record::<Flex, N>(inputs, result, Box::new(rule))
}

/// A CPU tensor's memory, shared with it unless it had to be made contiguous.
#[derive(Clone)]
pub struct Buffer(FloatTensor<Flex>);

impl Buffer {
    pub fn of(x: &Tensor<2>) -> Self {
        let primitive = x.clone().without_autodiff().try_into_primitive::<Flex>();
        Self(primitive.expect("the tensor is on the CPU").to_contiguous())
    }

    pub fn view(&self) -> View<'_> {
        View::new(self.0.as_slice().expect("contiguous f32"), self.0.layout().shape()[1])
    }
}

impl From<Matrix> for Buffer {
    fn from(Matrix { values, width }: Matrix) -> Self {
        let rows = values.len() / width;
        Self(FloatTensor::<Flex>::from_data(TensorData::new(values, [rows, width])))
    }
}
