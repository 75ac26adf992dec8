//! The layers that the networks share, and how their weights start.

use std::sync::Arc;

use burn::prelude::*;
use burn::tensor::activation::relu;
use rand::RngExt;
use rand_distr::StandardNormal;
use sfd_cloud::Random;

use crate::ops::{self, Activation, EPSILON};
use crate::pass::Pass;
use crate::weights::{Entry, Id, Role, Weights};

/// How a linear layer starts.
#[derive(Clone, Copy)]
pub(crate) enum Init {
    /// PyTorch's default: weights and biases uniform within `1 / sqrt(inputs)`.
    Default,
    /// Xavier-normal weights and zero biases.
    XavierNormal,
    /// Xavier-uniform weights and zero biases, as PyTorch's attention has.
    XavierUniform,
}

/// Makes layers, and collects their tensors.
pub(crate) struct Builder {
    pub weights: Weights,
    /// Every layer with a batch norm, for folding.
    pub shared: Vec<Shared>,
    pub random: Random,
    pub device: Device,
}

impl Builder {
    fn add(&mut self, name: String, role: Role, [rows, width]: [usize; 2], value: impl Fn(&mut Random) -> f32) -> Id {
        let values = (0..rows * width).map(|_| value(&mut self.random)).collect();
        self.weights.push(Entry { name, role, tensor: ops::tensor(values, width, &self.device) })
    }

    pub fn matrix(&mut self, name: String, inputs: usize, outputs: usize, init: Init) -> Id {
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

    pub fn norm(&mut self, prefix: &str, width: usize) -> Norm {
        let scale = self.add(format!("{prefix}weight"), Role::Vector, [1, width], |_| 1.0);
        Norm { scale, shift: self.add(format!("{prefix}bias"), Role::Vector, [1, width], |_| 0.0) }
    }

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
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Linear {
    pub weight: Id,
    pub bias: Id,
}

impl Linear {
    pub fn forward(self, pass: &Pass, x: Tensor<2>) -> Tensor<2> {
        ops::linear(x, pass.get(self.weight), pass.get(self.bias), Activation::Identity)
    }

    pub fn forward_relu(self, pass: &Pass, x: Tensor<2>) -> Tensor<2> {
        ops::linear(x, pass.get(self.weight), pass.get(self.bias), Activation::Relu)
    }
}

/// A norm's scale and shift. On its own it is a layer norm.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Norm {
    scale: Id,
    shift: Id,
}

impl Norm {
    pub fn forward(self, pass: &Pass, x: Tensor<2>) -> Tensor<2> {
        ops::layer_norm(x, pass.get(self.scale), pass.get(self.shift))
    }
}

/// PointNet's shared layer: linear, batch norm, ReLU.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Shared {
    pub linear: Linear,
    norm: Norm,
    mean: Id,
    variance: Id,
}

impl Shared {
    pub fn forward(self, pass: &mut Pass, x: Tensor<2>, copies: &Arc<[f32]>) -> Tensor<2> {
        match pass.measured {
            None => self.linear.forward_relu(pass, x),
            Some(_) => self.activate(pass, self.linear.forward(pass, x), copies),
        }
    }

    /// Everything after the linear map.
    pub fn activate(self, pass: &mut Pass, x: Tensor<2>, copies: &Arc<[f32]>) -> Tensor<2> {
        if pass.measured.is_none() {
            return relu(x);
        }
        let (y, moments) = ops::batch_norm([x, pass.get(self.norm.scale), pass.get(self.norm.shift)], copies, Activation::Relu);
        pass.record(self.mean, self.variance, moments);
        y
    }

    /// Moves the batch norm, with its running statistics, into the linear map.
    pub fn fold(self, weights: &mut Weights) {
        let get = |id| weights[id].clone();
        let gain = get(self.norm.scale) / (get(self.variance) + EPSILON).sqrt();
        let bias = (get(self.linear.bias) - get(self.mean)) * gain.clone() + get(self.norm.shift);
        weights[self.linear.weight] = get(self.linear.weight) * gain;
        weights[self.linear.bias] = bias;
    }
}
