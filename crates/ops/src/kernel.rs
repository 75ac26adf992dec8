//! Runs a fused CPU kernel as one node of Burn's autodiff graph.

use std::sync::Arc;

use burn::backend::autodiff::checkpoint::{base::Checkpointer, strategy::NoCheckpointing};
use burn::backend::autodiff::grads::Gradients;
use burn::backend::autodiff::ops::{Backward, Ops, OpsKind};
use burn::backend::{Autodiff, Flex, tensor::FloatTensor};
use burn::prelude::*;

use super::matrix::{Matrix, View};

/// A differentiable function of `N` matrices.
pub trait Kernel<const N: usize>: Send + Sync + 'static {
    fn forward(&self, inputs: [View; N]) -> Matrix;

    /// The gradient of each input, given that of the output.
    fn backward(&self, inputs: [View; N], output: View, gradient: View) -> [Matrix; N];
}

/// Whether the fused kernels can read `x`.
pub fn is_on_cpu(x: &Tensor<2>) -> bool {
    x.device() == Device::flex()
}

/// Applies `kernel`, recording it for the backward pass if any input is recorded.
pub fn run<const N: usize>(kernel: impl Kernel<N>, inputs: [Tensor<2>; N]) -> Tensor<2> {
    let buffers = inputs.each_ref().map(Buffer::of);
    let output = Buffer::from(kernel.forward(buffers.each_ref().map(Buffer::view)));
    if !inputs.iter().any(Tensor::is_autodiff) {
        return Tensor::from_primitive::<Flex>(output.0);
    }
    let parents = inputs.map(|input| {
        let recorded = input.autodiff().try_into_primitive::<Autodiff<Flex>>();
        recorded.expect("the input is on the CPU").into_parts().1
    });
    let node = Node { kernel: Arc::new(kernel), inputs: buffers, output: output.clone() };
    Tensor::from_primitive::<Autodiff<Flex>>(
        match node.prepare::<NoCheckpointing>(parents).compute_bound().stateful() {
            OpsKind::Tracked(node) => node.finish((), output.0),
            OpsKind::UnTracked(node) => node.finish(output.0),
        },
    )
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

struct Node<const N: usize> {
    kernel: Arc<dyn Kernel<N>>,
    inputs: [Buffer; N],
    output: Buffer,
}

impl<const N: usize> std::fmt::Debug for Node<N> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("fused kernel")
    }
}

impl<const N: usize> Backward<Flex, N> for Node<N> {
    type State = ();

    fn backward(self, ops: Ops<(), N>, gradients: &mut Gradients, _: &mut Checkpointer) {
        let gradient = Buffer(gradients.consume::<Flex>(&ops.node).to_contiguous());
        let inputs = self.inputs.each_ref().map(Buffer::view);
        let results = self.kernel.backward(inputs, self.output.view(), gradient.view());
        for (parent, result) in ops.parents.into_iter().zip(results) {
            if let Some(parent) = parent {
                gradients.register::<Flex>(parent.id, Buffer::from(result).0);
            }
        }
    }
}
