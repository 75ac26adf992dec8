//! One run of a network: the weights that it reads and, in training, what it draws and measures.

use burn::prelude::*;
use rand::RngExt;
use sfd_cloud::Random;

use crate::ops::{Dropout, Moments};
use crate::weights::{Id, Weights};

pub(crate) struct Pass<'a> {
    weights: &'a Weights,
    dropout: Option<Random>,
    /// In training, each running statistic's value on this batch. In inference there are none.
    pub measured: Option<Vec<(Id, Tensor<2>)>>,
}

impl<'a> Pass<'a> {
    /// `folded` must have its batch norms folded into its linear layers.
    pub fn inference(folded: &'a Weights) -> Self {
        Self { weights: folded, dropout: None, measured: None }
    }

    pub fn training(weights: &'a Weights, dropout: Option<Random>) -> Self {
        Self { weights, dropout, measured: Some(Vec::new()) }
    }

    pub fn get(&self, id: Id) -> Tensor<2> {
        self.weights[id].clone()
    }

    pub fn draw(&mut self, rate: f32) -> Option<Dropout> {
        let random = self.dropout.as_mut().filter(|_| rate > 0.0)?;
        Some(Dropout { rate, seed: random.random() })
    }

    pub fn record(&mut self, mean: Id, variance: Id, moments: Moments) {
        self.measured.get_or_insert_default().extend([(mean, moments.mean), (variance, moments.variance)]);
    }
}
