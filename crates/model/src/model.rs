//! A network with its weights.

use std::sync::Arc;

use burn::prelude::*;
use burn::tensor::activation::sigmoid;
use sfd_cloud::{Random, seeded};
use sfd_local::graph::Graph;

use crate::chunks::{Backbone, Packed, Row};
use crate::layers::{Builder, Shared};
use crate::loss::{Loss, Output, Target};
use crate::pass::Pass;
use crate::sfd_local::{Linked, SfdLocal};
use crate::sfd_net::SfdNet;
use crate::spec::{Architecture, Spec};
use crate::weights::{Id, Role, Weights};
use sfd_ops::values;

/// What a network is given. It must be of the network's own kind.
pub enum Input {
    /// Chunks, for SFD-Net and the plug-in backbones.
    Chunks(Packed),
    /// Linked points, for SFD-Local.
    Graph(Linked),
}

enum Network {
    Chunks(Arc<dyn Backbone>),
    Local(Box<SfdLocal>),
}

/// A model that can be trained and saved. Clones share their memory.
#[derive(Clone)]
pub struct Model {
    /// What it is.
    pub spec: Spec,
    /// What it has learned.
    pub weights: Weights,
    network: Arc<Network>,
    shared: Vec<Shared>,
    device: Device,
}

/// The result of one batch in training mode.
pub struct Backward {
    /// What the network said.
    pub output: Output,
    /// The loss.
    pub loss: Tensor<1>,
    /// Of the loss, for each of the weights; zero for those that it does not depend on.
    pub gradients: Weights,
    measured: Vec<(Id, Tensor<2>)>,
}

impl Model {
    /// An untrained model. The same seed gives the same weights on every device.
    pub fn new(spec: Spec, seed: u64, device: &Device) -> Result<Self, String> {
        Self::build(spec, Some(seeded(seed, "weights")), device)
    }

    /// Without a generator, the weights are all zero.
    pub(crate) fn build(spec: Spec, random: Option<Random>, device: &Device) -> Result<Self, String> {
        spec.model.check()?;
        let mut builder = Builder { weights: Weights::default(), shared: Vec::new(), random, device: device.clone() };
        let network = match &spec.model {
            Architecture::SfdNet(settings) => Network::Chunks(Arc::new(SfdNet::new(&mut builder, settings))),
            Architecture::PlugIn(settings) => Network::Chunks(settings.constructor()?(&mut builder, settings.inputs)),
            Architecture::SfdLocal(settings) => Network::Local(Box::new(SfdLocal::new(&mut builder, settings))),
        };
        Ok(Self {
            spec,
            weights: builder.weights,
            network: Arc::new(network),
            shared: builder.shared,
            device: builder.device,
        })
    }

    /// Where its weights are.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// The input for `chunks` of finite rows, all of one size.
    ///
    /// # Panics
    /// If the network does not take chunks.
    pub fn pack(&self, chunks: &[Vec<Row>]) -> Input {
        let Network::Chunks(backbone) = &*self.network else { panic!("{} takes no chunks", self.spec.model.name()) };
        let packed = backbone.pack(chunks);
        Input::Chunks(if self.is_on_cpu() { packed } else { packed.padded() })
    }

    /// SFD-Local's input.
    pub fn link(&self, graph: Graph) -> Input {
        Input::Graph(if self.is_on_cpu() { Linked::new(graph) } else { Linked::padded(graph) })
    }

    /// Whether it runs on the CPU.
    pub fn is_on_cpu(&self) -> bool {
        self.device == Device::flex()
    }

    fn forward(&self, pass: &mut Pass, input: &Input) -> Output {
        let columns = |x: Tensor<2>| [0, 1].map(|column| x.clone().narrow(1, column, 1));
        match (&*self.network, input) {
            (Network::Chunks(network), Input::Chunks(chunks)) => {
                let [plain, sharp] = columns(network.forward(pass, chunks));
                Output { sharp: sharp - plain, boundary: None, offset: None }
            }
            (Network::Local(network), Input::Graph(graph)) => {
                let (logits, offset) = network.forward(pass, graph);
                let [sharp, boundary] = columns(logits);
                Output { sharp, boundary: Some(boundary), offset: Some(offset) }
            }
            _ => panic!("the input was not made for {}", self.spec.model.name()),
        }
    }

    /// Runs a batch in training mode, with dropout if there is a generator for it, and differentiates the loss.
    pub fn backward(&self, input: &Input, targets: &[Target], loss: &Loss, dropout: Option<Random>) -> Backward {
        let tracked =
            self.weights.map(|entry| entry.tensor.clone().autodiff().set_require_grad(entry.role != Role::Statistic));
        let mut pass = Pass::training(&tracked, &self.device, dropout);
        let output = self.forward(&mut pass, input);
        let loss = loss.of(&output, targets);
        let mut found = loss.backward();
        let zeros = |tensor: &Tensor<2>| Tensor::zeros(tensor.shape(), &self.device);
        let gradients =
            tracked.map(|entry| entry.tensor.grad_remove(&mut found).unwrap_or_else(|| zeros(&entry.tensor)));
        Backward { output, loss: loss.without_autodiff(), gradients, measured: pass.measured.unwrap_or_default() }
    }

    /// Moves the batch norms' running statistics towards those of a batch.
    pub fn track(&mut self, batch: &Backward, momentum: f64) {
        for (id, measured) in &batch.measured {
            self.weights[*id] = self.weights[*id].clone() * (1.0 - momentum) + measured.clone() * momentum;
        }
    }

    /// The model made ready for inference.
    pub fn frozen(&self) -> Frozen {
        let mut folded = self.clone();
        self.shared.iter().for_each(|layer| layer.fold(&mut folded.weights));
        Frozen(folded)
    }
}

/// A model whose batch norms are folded into its linear layers.
#[derive(Clone)]
pub struct Frozen(Model);

/// An [`Output`] in main memory, with probabilities for logits.
pub struct Prediction {
    /// Of lying on a crease.
    pub sharp: Vec<f32>,
    /// Of lying on an open rim. Empty for SFD-Net.
    pub boundary: Vec<f32>,
    /// The way to the nearest crease, in spacings. Empty for SFD-Net.
    pub offset: Vec<[f32; 3]>,
}

impl Frozen {
    /// What it is, where it runs, and how its input is made. Its weights are the folded ones.
    pub fn model(&self) -> &Model {
        &self.0
    }

    /// Runs the network.
    pub fn predict(&self, input: &Input) -> Prediction {
        let Output { sharp, boundary, offset } =
            self.0.forward(&mut Pass::inference(&self.0.weights, &self.0.device), input);
        Prediction {
            sharp: values(sigmoid(sharp)),
            boundary: boundary.map(sigmoid).map(values).unwrap_or_default(),
            offset: offset.map(values).unwrap_or_default().as_chunks().0.to_vec(),
        }
    }
}
