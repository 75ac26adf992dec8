//! A network with its weights.

use std::collections::HashMap;
use std::sync::Arc;

use burn::prelude::*;
use sfd_cloud::{Random, seeded};
use sfd_local::graph::Graph;

use crate::chunks::{Backbone, Chunking, Packed, Row};
use crate::layers::{Builder, Shared};
use crate::pass::Pass;
use crate::sfd_local::{Linked, SfdLocal};
use crate::sfd_net::SfdNet;
use crate::spec::{Architecture, Family, Spec};
use crate::weights::{Id, Role, Weights};
use sfd_ops::{self as ops, Loss, Target, values};

/// What a network is given. It must be of the network's own kind.
pub enum Input {
    /// Chunks, for SFD-Net and the plug-in backbones.
    Chunks(Packed),
    /// Linked points, for SFD-Local.
    Graph(Linked),
}

impl Input {
    /// Does now, on any thread, the work on indices that a GPU's backward pass would otherwise wait for.
    pub fn prepare_backward(&self) {
        match self {
            Self::Chunks(packed) => packed.reverse_indices(),
            Self::Graph(linked) => linked.reverse_indices(),
        }
    }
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
    /// What the network said, as [`Loss::of`] takes it.
    pub output: Tensor<2>,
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
            Architecture::PlugIn(settings) => {
                Network::Chunks(settings.constructor()?(&mut builder, settings.chunking().inputs))
            }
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
    /// If the network does not take chunks, or takes [fields](Architecture::fields) too.
    pub fn pack(&self, chunks: &[Vec<Row>]) -> Input {
        self.pack_with(chunks, &[])
    }

    /// The same with the values of the network's `fields`, `[points, fields]`.
    ///
    /// # Panics
    /// If the network does not take chunks, or not so many values.
    pub fn pack_with(&self, chunks: &[Vec<Row>], fields: &[f32]) -> Input {
        let (Network::Chunks(backbone), Family::Chunks(chunking)) = (&*self.network, self.spec.model.family()) else {
            panic!("{} takes no chunks", self.spec.model.name())
        };
        let points: usize = chunks.iter().map(Vec::len).sum();
        assert_eq!(fields.len(), points * self.spec.model.fields().len(), "a value of each field for each point");
        let mut packed = backbone.pack(chunks);
        chunking.inputs.fill(&mut packed.features, fields);
        Input::Chunks(packed)
    }

    /// SFD-Local's input.
    pub fn link(&self, graph: Graph) -> Input {
        Input::Graph(Linked::new(graph))
    }

    /// The most points that one input may have, so that each of its tensors fits a buffer of the device.
    pub fn most_points(&self) -> usize {
        let limit = ops::largest_tensor(&self.device);
        match (&*self.network, self.spec.model.family()) {
            (Network::Chunks(backbone), Family::Chunks(Chunking { size, .. })) => {
                limit / backbone.largest_tensor(size) * size
            }
            (Network::Local(network), _) => limit / network.settings.largest_tensor(),
            (Network::Chunks(_), Family::Graph) => unreachable!("the network was built from the spec"),
        }
    }

    /// Whether it runs on the CPU.
    pub fn is_on_cpu(&self) -> bool {
        self.device == Device::flex()
    }

    fn forward(&self, pass: &mut Pass, input: &Input) -> Tensor<2> {
        match (&*self.network, input) {
            // The logit of sharp, less that of plain.
            (Network::Chunks(network), Input::Chunks(chunks)) => {
                ops::product(network.forward(pass, chunks), pass.tensor(&[-1.0, 1.0], 1))
            }
            (Network::Local(network), Input::Graph(graph)) => network.forward(pass, graph),
            _ => panic!("the input was not made for {}", self.spec.model.name()),
        }
    }

    /// Runs a batch in training mode, with dropout if there is a generator for it, and differentiates the loss.
    pub fn backward(&self, input: &Input, targets: &[Target], loss: &Loss, dropout: Option<Random>) -> Backward {
        let tracked =
            self.weights.map(|entry| entry.tensor.clone().autodiff().set_require_grad(entry.role != Role::Statistic));
        let mut pass = Pass::training(&tracked, &self.device, dropout);
        let output = self.forward(&mut pass, input);
        let loss = loss.of(output.clone(), targets);
        let mut found = loss.backward();
        let mut zeros = HashMap::new();
        let gradients = tracked.map(|entry| {
            let zeros = || zeros.entry(entry.tensor.dims()).or_insert_with(|| entry.zeros()).clone();
            entry.tensor.grad_remove(&mut found).unwrap_or_else(zeros)
        });
        Backward { output, loss: loss.without_autodiff(), gradients, measured: pass.measured.unwrap_or_default() }
    }

    /// Moves the batch norms' running statistics towards those of a batch.
    pub fn track(&mut self, batch: &Backward, momentum: f64) {
        self.blend(&batch.measured, momentum);
    }

    /// Replaces the batch norms' running statistics by their means over `batches`, without dropout, as in inference.
    pub fn gather_statistics<'a>(&mut self, batches: impl IntoIterator<Item = &'a Input>) {
        for (count, input) in (1..).zip(batches) {
            let mut pass = Pass::training(&self.weights, &self.device, None);
            self.forward(&mut pass, input);
            let measured = pass.measured.unwrap_or_default();
            self.blend(&measured, f64::from(count).recip());
        }
    }

    fn blend(&mut self, measured: &[(Id, Tensor<2>)], momentum: f64) {
        let (averages, latest): (Vec<_>, Vec<_>) =
            measured.iter().map(|(id, measured)| (&self.weights[*id], measured)).unzip();
        for (average, (id, _)) in ops::moving_averages(&averages, &latest, momentum).into_iter().zip(measured) {
            self.weights[*id] = average;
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

/// What a network says about each point, in main memory.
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
        let output = self.0.forward(&mut Pass::inference(&self.0.weights, &self.0.device), input);
        let (width, output) = (output.dims()[1], values(output));
        let (rows, sigmoid) = (|| output.chunks_exact(width), |logit: &f32| (1.0 + (-logit).exp()).recip());
        Prediction {
            sharp: rows().map(|row| sigmoid(&row[0])).collect(),
            boundary: rows().filter_map(|row| row.get(1)).map(sigmoid).collect(),
            offset: rows().filter_map(|row| row.last_chunk().copied()).collect(),
        }
    }
}
