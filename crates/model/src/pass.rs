//! One run of a network: the weights that it reads and, in training, what it draws and measures.

use burn::prelude::*;
use rand::RngExt;
use sfd_cloud::Random;

use crate::weights::{Id, Weights};
use sfd_ops::{self as ops, Dropout, Moments};

/// One run of a network, which its layers are handed.
pub struct Pass<'a> {
    weights: &'a Weights,
    device: &'a Device,
    dropout: Option<Random>,
    /// In training, each running statistic's value on this batch. In inference there are none.
    pub(crate) measured: Option<Vec<(Id, Tensor<2>)>>,
}

impl<'a> Pass<'a> {
    /// `folded` must have its batch norms folded into its linear layers.
    pub(crate) fn inference(folded: &'a Weights, device: &'a Device) -> Self {
        Self { weights: folded, device, dropout: None, measured: None }
    }

    pub(crate) fn training(weights: &'a Weights, device: &'a Device, dropout: Option<Random>) -> Self {
        Self { weights, device, dropout, measured: Some(Vec::new()) }
    }

    pub(crate) fn get(&self, id: Id) -> Tensor<2> {
        self.weights[id].clone()
    }

    /// `[values.len() / width, width]`, on the network's device.
    pub fn tensor(&self, values: &[f32], width: usize) -> Tensor<2> {
        ops::tensor(values.to_vec(), width, self.device)
    }

    /// Whether rows may be taken a few at a time, as [`Blocks`](ops::Blocks).
    pub(crate) fn is_cpu_inference(&self) -> bool {
        self.measured.is_none() && *self.device == Device::flex()
    }

    /// A mask for [`ops::dropout`], in training.
    pub fn draw(&mut self, rate: f32) -> Option<Dropout> {
        let random = self.dropout.as_mut().filter(|_| rate > 0.0)?;
        Some(Dropout { rate, seed: random.random() })
    }

    pub(crate) fn record(&mut self, mean: Id, variance: Id, moments: Moments) {
        self.measured.get_or_insert_default().extend([(mean, moments.mean), (variance, moments.variance)]);
    }
}
