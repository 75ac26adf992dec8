//! Makes a fused operation one node of Burn's autodiff graph.

use burn::backend::autodiff::checkpoint::{base::Checkpointer, strategy::NoCheckpointing};
use burn::backend::autodiff::grads::Gradients;
use burn::backend::autodiff::ops::{Backward, Ops, OpsKind};
use burn::backend::{Autodiff, Backend, DispatchKindConversion, DispatchTensor, tensor::FloatTensor};
use burn::prelude::*;

/// From the output's gradient, and which inputs want one, to the inputs' gradients.
type Rule<B, const N: usize> = Box<dyn FnOnce(FloatTensor<B>, [bool; N]) -> [Option<FloatTensor<B>>; N] + Send>;

/// `output` as a function of `inputs`, recorded for the backward pass if any of them is.
pub fn record<B: Backend, const N: usize>(inputs: [Tensor<2>; N], output: FloatTensor<B>, rule: Rule<B, N>) -> Tensor<2>
where
    DispatchTensor: DispatchKindConversion<B> + DispatchKindConversion<Autodiff<B>>,
{
    if !inputs.iter().any(Tensor::is_autodiff) {
        return Tensor::from_primitive::<B>(output);
    }
    let parents = inputs.map(|input| {
        let recorded = input.autodiff().try_into_primitive::<Autodiff<B>>();
        recorded.expect("the inputs are on one device").into_parts().1
    });
    let node = Node::<B, N>(rule).prepare::<NoCheckpointing>(parents).compute_bound();
    Tensor::from_primitive::<Autodiff<B>>(match node.stateful() {
        OpsKind::Tracked(node) => node.finish((), output),
        OpsKind::UnTracked(node) => node.finish(output),
    })
}

struct Node<B: Backend, const N: usize>(Rule<B, N>);

impl<B: Backend, const N: usize> std::fmt::Debug for Node<B, N> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("fused operation")
    }
}

impl<B: Backend, const N: usize> Backward<B, N> for Node<B, N> {
    type State = ();

    fn backward(self, ops: Ops<(), N>, gradients: &mut Gradients, _: &mut Checkpointer) {
        let results = self.0(gradients.consume::<B>(&ops.node), ops.parents.each_ref().map(Option::is_some));
        for (parent, result) in ops.parents.into_iter().zip(results) {
            if let (Some(parent), Some(result)) = (parent, result) {
                gradients.register::<B>(parent.id, result);
            }
        }
    }
}
