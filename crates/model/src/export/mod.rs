//! Models for other programs.

mod graph;
mod local;
mod net;
mod proto;
mod pytorch;

pub use local::graph_inputs;

use crate::checkpoint::Precision;
use crate::model::Model;
use crate::spec::Architecture;

/// An input of an ONNX graph.
pub struct Named {
    /// As the graph knows it.
    pub name: String,
    /// Its axes' lengths.
    pub shape: Vec<usize>,
    /// Row by row.
    pub data: Data,
}

/// An array's values.
pub enum Data {
    /// Features and weights.
    Floats(Vec<f32>),
    /// Row numbers.
    Indices(Vec<i64>),
}

impl Model {
    /// The bytes of an ONNX file, with batch norms folded. The plug-in backbones have none.
    pub fn to_onnx(&self, precision: Precision) -> Option<Vec<u8>> {
        let arrays = self.frozen().model().weights.to_arrays("");
        let mut graph = graph::Graph::new(&arrays, precision);
        match &self.spec.model {
            Architecture::SfdNet(settings) => net::describe(&mut graph, settings),
            Architecture::SfdLocal(settings) => local::describe(&mut graph, settings),
            Architecture::PlugIn(_) => return None,
        }
        Some(graph.into_bytes(&self.spec))
    }
}
