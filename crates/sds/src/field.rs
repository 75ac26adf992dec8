//! Two perceptrons over space: the signed distance, and the colour.

use std::f64::consts::PI;

use burn::prelude::*;
use burn::tensor::activation::sigmoid;
use rand::RngExt;
use rand_distr::StandardNormal;
use sfd_cloud::Random;
use sfd_complete::Vector;
use sfd_ops::{Activation, linear, product, tensor, values};

const WIDTH: usize = 96;
const HIDDEN_LAYERS: usize = 4;
/// The octaves of the positional encoding.
const OCTAVES: usize = 6;
/// A place, then the sines of its coordinates octave by octave, and then the cosines.
const ENCODED: usize = 3 + 6 * OCTAVES;
/// Of the sphere that the distance starts as.
const RADIUS: f64 = 0.5;
/// So many places are evaluated at once, when there are many.
const CHUNK: usize = 16_384;

/// The two networks.
#[derive(Clone, Debug)]
pub struct Fields {
    /// Each layer's `[in, out]` weight and `[1, out]` bias: the distance's layers, and then the colour's.
    pub tensors: Vec<Tensor<2>>,
}

impl Fields {
    /// A grey sphere, by the geometric initialisation of Atzmon and Lipman.
    pub(crate) fn new(random: &mut Random, device: &Device) -> Self {
        let mut tensors = Vec::new();
        for outputs in [1, 3] {
            for layer in 0..=HIDDEN_LAYERS {
                let (inputs, is_last) = (if layer == 0 { ENCODED } else { WIDTH }, layer == HIDDEN_LAYERS);
                let (width, mean, deviation, bias) = match (is_last, outputs) {
                    (false, _) => (WIDTH, 0.0, (2.0 / WIDTH as f64).sqrt(), 0.0),
                    (true, 1) => (1, (PI / WIDTH as f64).sqrt(), 1e-4, -RADIUS),
                    (true, _) => (outputs, 0.0, 0.01, 0.0),
                };
                let is_wave = |i: usize| layer == 0 && i >= 3 * width;
                let draw =
                    |i| if is_wave(i) { 0.0 } else { mean + deviation * random.sample::<f64, _>(StandardNormal) };
                tensors.push(tensor((0..inputs * width).map(draw).map(|x| x as f32).collect(), width, device));
                tensors.push(tensor(vec![bias as f32; width], width, device));
            }
        }
        Self { tensors }
    }

    /// The same, recorded for a backward pass.
    pub fn tracked(&self) -> Self {
        Self { tensors: self.tensors.iter().map(|tensor| tensor.clone().autodiff().require_grad()).collect() }
    }

    /// The gradient of a `loss` for each of the tensors, which are [tracked](Self::tracked).
    pub fn gradients(&self, loss: Tensor<1>) -> Vec<Tensor<2>> {
        let mut found = loss.backward();
        let zeros = |tensor: &Tensor<2>| tensor.clone().without_autodiff().zeros_like();
        self.tensors.iter().map(|tensor| tensor.grad_remove(&mut found).unwrap_or_else(|| zeros(tensor))).collect()
    }

    /// `numbers` as rows on the fields' device.
    pub(crate) fn constant(&self, numbers: &[f32], width: usize) -> Tensor<2> {
        let constant = tensor(numbers.to_vec(), width, &self.tensors[0].device().without_autodiff());
        if self.tensors[0].is_autodiff() { constant.autodiff() } else { constant }
    }

    /// `[places, 3]` to `[places, 1]`, negative inside.
    pub(crate) fn distance(&self, places: Tensor<2>) -> Tensor<2> {
        self.layers(0, self.encoded(places)).pop().expect("there are layers")
    }

    /// The distance at each of any number of places.
    pub(crate) fn distances(&self, places: &[Vector]) -> Vec<f32> {
        let chunk = |places: &[Vector]| values(self.distance(self.constant(flat(places).as_flattened(), 3)));
        places.chunks(CHUNK).flat_map(chunk).collect()
    }

    /// The distance and its gradient in space, `[places, 3]`. Burn has no second derivatives, so the chain rule is
    /// written out here, and the losses' gradients then flow through it.
    pub(crate) fn distance_and_gradient(&self, places: Tensor<2>) -> (Tensor<2>, Tensor<2>) {
        let encoded = self.encoded(places);
        let mut outputs = self.layers(0, encoded.clone());
        let distance = outputs.pop().expect("there are layers");
        let mut slope = self.tensors[2 * HIDDEN_LAYERS].clone().transpose();
        for (layer, output) in outputs.into_iter().enumerate().rev() {
            slope = product(output.detach().sign() * slope, self.tensors[2 * layer].clone().transpose());
        }
        let part = |of: &Tensor<2>, wave: usize| of.clone().narrow(1, 3 + 3 * OCTAVES * wave, 3 * OCTAVES);
        let of_angles = part(&slope, 0) * part(&encoded, 1) - part(&slope, 1) * part(&encoded, 0);
        (distance, slope.narrow(1, 0, 3) + product(of_angles, self.frequencies().transpose()))
    }

    /// `[places, 3]`, from 0 to 1.
    pub(crate) fn colour(&self, places: Tensor<2>) -> Tensor<2> {
        sigmoid(self.layers(1, self.encoded(places)).pop().expect("there are layers"))
    }

    /// `[3, 3 × OCTAVES]`, from a place to its angles.
    fn frequencies(&self) -> Tensor<2> {
        let each = (0..3).flat_map(|axis| (0..3 * OCTAVES).map(move |i| f32::from(u8::from(i % 3 == axis) << (i / 3))));
        self.constant(&Vec::from_iter(each), 3 * OCTAVES)
    }

    fn encoded(&self, places: Tensor<2>) -> Tensor<2> {
        let angles = product(places.clone(), self.frequencies());
        Tensor::cat(vec![places, angles.clone().sin(), angles.cos()], 1)
    }

    /// The output of each of one network's layers.
    fn layers(&self, network: usize, mut x: Tensor<2>) -> Vec<Tensor<2>> {
        let layers = self.tensors.chunks(2).skip(network * (HIDDEN_LAYERS + 1)).take(HIDDEN_LAYERS + 1);
        let apply = |(layer, pair): (usize, &[Tensor<2>])| {
            let activation = if layer < HIDDEN_LAYERS { Activation::Relu } else { Activation::Identity };
            x = linear(x.clone(), pair[0].clone(), pair[1].clone(), activation);
            x.clone()
        };
        layers.enumerate().map(apply).collect()
    }
}

pub(crate) fn flat(vectors: &[Vector]) -> Vec<[f32; 3]> {
    vectors.iter().map(|vector| vector.cast().into()).collect()
}
