//! The layers that the networks share, and how their weights start.

use burn::prelude::*;
use rand::RngExt;
use rand_distr::StandardNormal;
use sfd_cloud::Random;

use crate::pass::Pass;
use crate::weights::{Entry, Id, Role, Weights};
use sfd_ops::{self as ops, Activation, EPSILON, Members, Resident, Spans};

/// How a linear layer starts.
#[derive(Clone, Copy)]
pub enum Init {
    /// PyTorch's default: weights and biases uniform within `1 / sqrt(inputs)`.
    Default,
    /// Xavier-normal weights and zero biases.
    XavierNormal,
    /// Xavier-uniform weights and zero biases, as PyTorch's attention has.
    XavierUniform,
}

/// Makes layers, and collects their tensors.
pub struct Builder {
    pub(crate) weights: Weights,
    /// Every layer with a batch norm, for folding.
    pub(crate) shared: Vec<Shared>,
    /// Without it all values are zero, since they are about to be loaded.
    pub(crate) random: Option<Random>,
    pub(crate) device: Device,
}

impl Builder {
    fn add(&mut self, name: String, role: Role, [rows, width]: [usize; 2], value: impl Fn(&mut Random) -> f32) -> Id {
        let values = match &mut self.random {
            Some(random) => (0..rows * width).map(|_| value(random)).collect(),
            None => vec![0.0; rows * width],
        };
        self.weights.push(Entry { name, role, tensor: ops::tensor(values, width, &self.device) })
    }

    pub(crate) fn matrix(&mut self, name: String, inputs: usize, outputs: usize, init: Init) -> Id {
        let xavier = (2.0 / (inputs + outputs) as f32).sqrt();
        self.add(name, Role::Matrix, [inputs, outputs], |random| match init {
            Init::Default => random.random_range(-1.0..1.0) / (inputs as f32).sqrt(),
            Init::XavierNormal => random.sample::<f32, _>(StandardNormal) * xavier,
            Init::XavierUniform => random.random_range(-1.0..1.0) * xavier * 3f32.sqrt(),
        })
    }

    /// Tensors named `{prefix}weight` and `{prefix}bias`.
    pub fn linear(&mut self, prefix: &str, inputs: usize, outputs: usize, init: Init) -> Linear {
        let weight = self.matrix(format!("{prefix}weight"), inputs, outputs, init);
        let bias = self.add(format!("{prefix}bias"), Role::Vector, [1, outputs], |random| match init {
            Init::Default => random.random_range(-1.0..1.0) / (inputs as f32).sqrt(),
            Init::XavierNormal | Init::XavierUniform => 0.0,
        });
        Linear { weight, bias }
    }

    /// A layer norm, named like a linear layer.
    pub fn norm(&mut self, prefix: &str, width: usize) -> Norm {
        let scale = self.add(format!("{prefix}weight"), Role::Vector, [1, width], |_| 1.0);
        Norm { scale, shift: self.add(format!("{prefix}bias"), Role::Vector, [1, width], |_| 0.0) }
    }

    /// A linear layer and a batch norm, with these prefixes.
    pub fn shared(&mut self, linear: &str, norm: &str, inputs: usize, outputs: usize, init: Init) -> Shared {
        let shared = Shared {
            linear: self.linear(linear, inputs, outputs, init),
            norm: self.norm(norm, outputs),
            mean: self.add(format!("{norm}running_mean"), Role::Statistic, [1, outputs], |_| 0.0),
            variance: self.add(format!("{norm}running_var"), Role::Statistic, [1, outputs], |_| 1.0),
        };
        self.shared.push(shared);
        shared
    }

    /// Shared layers from `inputs` through `widths`, numbered after `linear` and `norm`.
    pub fn stack(&mut self, linear: &str, norm: &str, inputs: usize, widths: &[usize], init: Init) -> Vec<Shared> {
        let steps = [inputs].into_iter().chain(widths.iter().copied()).zip(widths).enumerate();
        steps
            .map(|(i, (inputs, &outputs))| {
                self.shared(&format!("{linear}.{i}."), &format!("{norm}.{i}."), inputs, outputs, init)
            })
            .collect()
    }

    /// SFD-Net's head, on `width` numbers a point.
    pub fn head(&mut self, width: usize, dropout: f32) -> Head {
        let hidden = self.shared("conv1.", "bn1.", width, width, Init::Default);
        Head { hidden, dropout, logits: self.linear("conv2.", width, 2, Init::Default) }
    }
}

/// A linear map with a bias.
#[derive(Clone, Copy, Debug)]
pub struct Linear {
    weight: Id,
    bias: Id,
}

impl Linear {
    /// `[rows, in]` to `[rows, out]`.
    pub fn forward(self, pass: &Pass, x: Tensor<2>) -> Tensor<2> {
        ops::linear(x, pass.get(self.weight), pass.get(self.bias), Activation::Identity)
    }

    /// The same, and a ReLU.
    pub fn forward_relu(self, pass: &Pass, x: Tensor<2>) -> Tensor<2> {
        ops::linear(x, pass.get(self.weight), pass.get(self.bias), Activation::Relu)
    }
}

/// A norm's scale and shift. On its own it is a layer norm.
#[derive(Clone, Copy, Debug)]
pub struct Norm {
    scale: Id,
    shift: Id,
}

impl Norm {
    /// Normalises each row.
    pub fn forward(self, pass: &Pass, x: Tensor<2>) -> Tensor<2> {
        ops::layer_norm(x, pass.get(self.scale), pass.get(self.shift))
    }
}

/// PointNet's shared layer: linear, batch norm, ReLU.
#[derive(Clone, Copy, Debug)]
pub struct Shared {
    /// Its first step.
    pub linear: Linear,
    norm: Norm,
    mean: Id,
    variance: Id,
}

impl Shared {
    /// All three steps, on rows that each stand for some `copies`.
    pub fn forward(self, pass: &mut Pass, x: Tensor<2>, copies: &Resident<f32>) -> Tensor<2> {
        match pass.measured {
            None => self.linear.forward_relu(pass, x),
            Some(_) => self.finish(pass, self.linear.forward(pass, x), copies, Activation::Relu),
        }
    }

    /// The same on the members of groups: each one's row of `x`, with its offset beside it.
    pub fn on_members(self, pass: &mut Pass, x: Tensor<2>, members: &Members, copies: &Resident<f32>) -> Tensor<2> {
        let inputs = [x, pass.get(self.linear.weight), pass.get(self.linear.bias)];
        match pass.measured {
            None => ops::group_linear(inputs, members, Activation::Relu),
            Some(_) => {
                self.finish(pass, ops::group_linear(inputs, members, Activation::Identity), copies, Activation::Relu)
            }
        }
    }

    /// All three steps, and then the maximum over each of some runs of rows.
    pub fn pooled(self, pass: &mut Pass, x: Tensor<2>, copies: &Resident<f32>, groups: &Spans) -> Tensor<2> {
        if pass.measured.is_none() {
            return ops::ragged_max(self.linear.forward_relu(pass, x), groups);
        }
        let inputs = [self.linear.forward(pass, x), pass.get(self.norm.scale), pass.get(self.norm.shift)];
        let (y, moments) = ops::pooled_batch_norm(inputs, copies, groups);
        pass.record(self.mean, self.variance, moments);
        y
    }

    /// A linear map and a batch norm, without the ReLU.
    pub fn normalised(self, pass: &mut Pass, x: Tensor<2>, copies: &Resident<f32>) -> Tensor<2> {
        self.finish(pass, self.linear.forward(pass, x), copies, Activation::Identity)
    }

    /// Everything after the linear map.
    pub fn finish(self, pass: &mut Pass, x: Tensor<2>, copies: &Resident<f32>, activation: Activation) -> Tensor<2> {
        if pass.measured.is_none() {
            return activation.apply(x);
        }
        let (y, moments) =
            ops::batch_norm([x, pass.get(self.norm.scale), pass.get(self.norm.shift)], copies, activation);
        pass.record(self.mean, self.variance, moments);
        y
    }

    /// Moves the batch norm, with its running statistics, into the linear map.
    pub(crate) fn fold(self, weights: &mut Weights) {
        // On the CPU, so that a GPU compiles no kernels for it.
        let device = weights[self.mean].device();
        let moved = |x: Tensor<2>, to: &Device| ops::tensor(ops::values(x.clone()), x.dims()[1], to);
        let get = |id| moved(weights[id].clone(), &Device::flex());
        let gain = get(self.norm.scale) / (get(self.variance) + EPSILON).sqrt();
        let bias = (get(self.linear.bias) - get(self.mean)) * gain.clone() + get(self.norm.shift);
        weights[self.linear.weight] = moved(get(self.linear.weight) * gain, &device);
        weights[self.linear.bias] = moved(bias, &device);
    }
}

/// A shared layer, dropout, and the logits of plain and sharp.
#[derive(Clone, Copy, Debug)]
pub struct Head {
    hidden: Shared,
    dropout: f32,
    logits: Linear,
}

impl Head {
    /// `[points, width]` to `[points, 2]`.
    pub fn forward(self, pass: &mut Pass, x: Tensor<2>, copies: &Resident<f32>) -> Tensor<2> {
        let hidden = ops::dropout(self.hidden.forward(pass, x, copies), pass.draw(self.dropout));
        self.logits.forward(pass, hidden)
    }
}
